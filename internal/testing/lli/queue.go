package lli

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/device"
)

// base is the address of the device's memory in the process that runs a kernel. Nothing else is mapped there.
const base = 0x2000_0000_0000

const (
	wordSize  = 8
	alignment = 256 // of every allocation, as on a GPU
	logSize   = 1 << 16
)

// The offsets of what the device's memory starts with. Allocations follow, and during a launch its frame and extras.
const (
	contextAt = 0 // a record.Context

	// Words that tell the main function about the launch.
	gridAt         = 128 // X, Y and Z
	blockAt        = gridAt + 3*wordSize
	frameOffsetAt  = blockAt + 3*wordSize
	extrasOffsetAt = frameOffsetAt + wordSize
	tagAt          = extrasOffsetAt + wordSize

	reportAt  = 256 // a record.Report
	logAt     = reportAt + (int(unsafe.Sizeof(record.Report{}))+alignment-1)&^(alignment-1)
	firstFree = logAt + logSize
)

// queue implements [device.Queue].
type queue struct {
	*Device
	device.Refuser // for all that tests of the compiler do not need
}

func (q queue) Alloc(size int64) (device.Ptr, error) {
	offset := len(q.memory)
	padded := (max(size, 1) + alignment - 1) &^ (alignment - 1)
	q.memory = append(q.memory, make([]byte, padded)...)
	q.ends[device.Ptr(base+offset)] = len(q.memory)
	return device.Ptr(base + offset), nil
}

// Free implements [device.Device], and serves the queue too. It takes back the memory after the last that is in use.
func (d *Device) Free(p device.Ptr) error {
	delete(d.ends, p)
	end := firstFree
	for _, inUse := range d.ends {
		end = max(end, inUse)
	}
	d.memory = d.memory[:end]
	return nil
}

func (q queue) Fill(p device.Ptr, size int64, pattern []byte) error {
	device.Repeat(q.memory[p-base:][:size], pattern)
	return nil
}

func (q queue) Upload(dst device.Ptr, src []byte) error {
	copy(q.memory[dst-base:], src)
	return nil
}

func (q queue) Download(dst []byte, src device.Ptr) error {
	if uint64(src-base) > uint64(len(q.memory)) {
		if copy(dst, findText(q.texts, uint64(src))) < len(dst) {
			return errors.New("lli: the address is not in the device's memory")
		}
		return nil
	}
	copy(dst, q.memory[src-base:])
	return nil
}

func (q queue) Launch(l *device.Launch) error {
	if q.failure != nil { // as on a GPU, the kernels after a panic are skipped
		return nil
	}
	k := l.Kernel.(*kernel)
	q.prepare(l)
	arguments, _ := binary.Append(slices.Clone(l.Frame), binary.NativeEndian, l.Extras) // which cannot fail for words
	if err := q.run(k, arguments); err != nil {
		return err
	}
	q.readRecords(k.table)
	return nil
}

// context returns the context that kernels get, in place.
func (d *Device) context() *record.Context {
	return (*record.Context)(unsafe.Pointer(&d.memory[contextAt]))
}

// prepare fills in the start of memory for a launch.
func (d *Device) prepare(l *device.Launch) {
	clear(d.memory[:logAt])
	put := func(offset int, word uint64) { binary.NativeEndian.PutUint64(d.memory[offset:], word) }

	var c record.Context
	put(contextAt+int(unsafe.Offsetof(c.Failed)), record.NoFailure)
	put(contextAt+int(unsafe.Offsetof(c.Report)), base+reportAt)
	put(contextAt+int(unsafe.Offsetof(c.Log)), uint64(base+logAt))
	put(contextAt+int(unsafe.Offsetof(c.LogSize)), logSize)

	for axis := range 3 {
		put(gridAt+axis*wordSize, uint64(l.Grid[axis]))
		put(blockAt+axis*wordSize, uint64(l.Block[axis]))
	}
	put(frameOffsetAt, uint64(len(d.memory)))
	put(extrasOffsetAt, uint64(len(d.memory)+len(l.Frame)))

	tag := uint64(1) // the number of the launch, which matters only among several that run at once
	if l.Tracing {
		tag |= record.Tracing
	}
	put(tagAt, tag)
}

// run runs a kernel in a process of its own, on a file that holds the memory and then the frame.
func (d *Device) run(k *kernel, frame []byte) error {
	path := filepath.Join(d.dir, "memory")
	if err := os.WriteFile(path, slices.Concat(d.memory, frame), 0o600); err != nil {
		return err
	}
	// The flag keeps the machine code beside the bitcode, so that only a kernel's first launch waits for it.
	lli := exec.Command("lli", "-enable-cache-manager", k.path, path)
	var log bytes.Buffer
	lli.Stderr = &log
	texts, err := lli.Output()
	d.texts = texts
	if lli.ProcessState.ExitCode() == misalignedStatus {
		return errors.New("lli: an address is not as aligned as its access claims")
	}
	if err != nil {
		return fmt.Errorf("lli: %w\n%s", err, &log)
	}
	after, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	copy(d.memory, after)
	return nil
}

// readRecords prints what the kernel has printed, and notes its panic if it has had one.
func (d *Device) readRecords(table *record.Table) {
	log := d.memory[logAt:][:min(d.context().LogUsed, logSize)]
	record.PrintLog(log, d.context().Dropped, func(uint32) *record.Table { return table })

	report := (*record.Report)(unsafe.Pointer(&d.memory[reportAt]))
	if report.Module != 0 {
		d.failure = record.DecodePanic(report, table)
	}
}

func (q queue) HasReport() bool { return q.failure != nil }

func (q queue) Collect() error {
	failure := q.failure
	q.failure = nil
	return failure
}

func (q queue) Mark(bool) (device.Event, error) { return event(time.Now()), nil }
func (q queue) After(device.Event) error        { return nil }
func (q queue) Close() error                    { return nil }

// event is the time at which it was marked. All earlier work was done by then.
type event time.Time

func (event) Done() (bool, error)                { return true, nil }
func (event) Wait(context.Context, func()) error { return nil }
func (event) Release()                           {}

func (e event) Since(start device.Event) (time.Duration, error) {
	return time.Time(e).Sub(time.Time(start.(event))), nil
}
