package emulate

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/device"
)

// queue implements [device.Queue].
type queue struct {
	*Device
	failure error // the panic that has yet to be collected
}

// NewQueue implements [device.Device].
func (d *Device) NewQueue() (device.Queue, error) { return &queue{Device: d}, nil }

func (q *queue) Alloc(size int64) (device.Ptr, error) { return q.alloc(size) }

// with gives use some bytes of one allocation.
func (d *Device) with(p device.Ptr, size int64, use func(bytes []byte)) error {
	if size == 0 {
		return nil
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	bytes, _ := d.memory.find(uint64(p), uint64(size))
	if bytes == nil {
		return fmt.Errorf("emulate: the %d bytes at %#x are not within an allocation", size, p)
	}
	use(bytes)
	return nil
}

func (q *queue) Fill(p device.Ptr, size int64, pattern []byte) error {
	return q.with(p, size, func(bytes []byte) { device.Repeat(bytes, pattern) })
}

func (q *queue) Upload(dst device.Ptr, src []byte) error {
	return q.with(dst, int64(len(src)), func(bytes []byte) { copy(bytes, src) })
}

func (q *queue) Download(dst []byte, src device.Ptr) error {
	return q.with(src, int64(len(dst)), func(bytes []byte) { copy(dst, bytes) })
}

func (q *queue) Copy(dst, src device.Ptr, size int64, from device.Device) error {
	owner, ok := from.(*Device)
	if from == nil {
		owner = q.Device
	} else if !ok {
		return errors.ErrUnsupported
	}
	var source []byte
	if err := owner.with(src, size, func(bytes []byte) { source = bytes }); err != nil {
		return err
	}
	return q.Upload(dst, source)
}

func (q *queue) Launch(l *device.Launch) error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.failure != nil { // as on a GPU, the kernels after a panic are skipped
		return nil
	}
	running := &launch{kernel: l.Kernel.(*kernel), memory: &q.memory}
	defer running.release()

	records := running.newRecords(l.Info.Prints)
	err := running.run(l, q.properties.MaxShared)
	panicked := records.read(running.table)
	if err != nil && panicked != nil { // the threads that have left may well be the cause
		return fmt.Errorf("%w\nafter a panic: %s", err, panicked.Error())
	}
	q.failure = panicked
	return err
}

// records is the memory in which a launch reports its panic and its output.
type records struct{ context, report, log []byte }

func (l *launch) newRecords(prints bool) records {
	var c record.Context
	r := records{context: make([]byte, unsafe.Sizeof(c)), report: make([]byte, unsafe.Sizeof(record.Report{}))}
	if prints {
		r.log = make([]byte, 1<<20)
	}
	put := func(offset uintptr, word uint64) { binary.NativeEndian.PutUint64(r.context[offset:], word) }
	put(unsafe.Offsetof(c.Failed), record.NoFailure)
	put(unsafe.Offsetof(c.Report), l.borrow(region{data: r.report}))
	put(unsafe.Offsetof(c.Log), l.borrow(region{data: r.log}))
	put(unsafe.Offsetof(c.LogSize), uint64(len(r.log)))
	l.context = l.borrow(region{data: r.context})
	return r
}

// read prints what the kernel has printed, and returns its panic if it has had one.
func (r records) read(table *record.Table) error {
	c := (*record.Context)(unsafe.Pointer(&r.context[0]))
	record.PrintLog(r.log[:min(c.LogUsed, c.LogSize)], c.Dropped, func(uint32) *record.Table { return table })
	if report := (*record.Report)(unsafe.Pointer(&r.report[0])); report.Module != 0 {
		return record.DecodePanic(report, table)
	}
	return nil
}

func (q *queue) HasReport() bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.failure != nil
}

func (q *queue) Collect() error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	failure := q.failure
	q.failure = nil
	return failure
}

func (q *queue) Callback(f func()) error {
	f()
	return nil
}

func (q *queue) Replay(r *device.Recording) error { return r.Play(q) }
func (q *queue) Native(func(uintptr) error) error { return errors.ErrUnsupported }
func (q *queue) Mark(bool) (device.Event, error)  { return event(time.Now()), nil }
func (q *queue) After(device.Event) error         { return nil }
func (q *queue) Close() error                     { return nil }

// event is the time at which it was marked. All earlier work was done by then.
type event time.Time

func (event) Done() (bool, error) { return true, nil }
func (event) Release()            {}

func (event) Wait(_ context.Context, finished func()) error {
	finished()
	return nil
}

func (e event) Since(start device.Event) (time.Duration, error) {
	return time.Time(e).Sub(time.Time(start.(event))), nil
}
