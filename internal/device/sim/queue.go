package sim

import (
	"bytes"
	"context"
	"encoding/binary"
	"runtime"
	"sync"
	"time"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/device"
)

// queue implements [device.Queue]. It does its work on a goroutine that exists only while there is some, so a queue
// that is dropped leaves nothing behind.
type queue struct {
	device *Device

	mutex   sync.Mutex // guards the rest
	work    []func()   // what the goroutine has not taken yet
	running bool       // the goroutine exists
	failure error      // of a kernel, until Collect returns it
}

// add queues a piece of work.
func (q *queue) add(work func()) {
	q.mutex.Lock()
	defer q.mutex.Unlock()

	q.work = append(q.work, work)
	if !q.running {
		q.running = true
		go q.run()
	}
}

// run is the queue's goroutine.
func (q *queue) run() {
	for {
		batch := q.takeWork()
		if len(batch) == 0 {
			return
		}
		for _, work := range batch {
			work()
		}
	}
}

// takeWork removes all the work that is queued. If there is none, the goroutine counts as ended from then on.
func (q *queue) takeWork() []func() {
	q.mutex.Lock()
	defer q.mutex.Unlock()

	batch := q.work
	q.work = nil
	q.running = len(batch) > 0
	return batch
}

// idle reports whether all the work is done.
func (q *queue) idle() bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return !q.running
}

func (q *queue) Fill(p device.Ptr, size int64, pattern []byte) error {
	pattern = bytes.Clone(pattern)
	q.add(func() { device.Repeat(memoryAt(p, int(size)), pattern) })
	return nil
}

func (q *queue) Copy(dst, src device.Ptr, size int64, _ device.Device) error {
	q.add(func() { copy(memoryAt(dst, int(size)), memoryAt(src, int(size))) })
	return nil
}

// Upload must be done with src when it returns. If earlier work has to come first, that takes a second copy.
func (q *queue) Upload(dst device.Ptr, src []byte) error {
	if q.idle() {
		copy(memoryAt(dst, len(src)), src)
		return nil
	}
	snapshot := bytes.Clone(src)
	q.add(func() { copy(memoryAt(dst, len(snapshot)), snapshot) })
	return nil
}

func (q *queue) Download(dst []byte, src device.Ptr) error {
	q.add(func() { copy(dst, memoryAt(src, len(dst))) })
	return device.Drain(q)
}

func (q *queue) Replay(r *device.Recording) error {
	return r.Play(q)
}

func (q *queue) Callback(f func()) error {
	q.add(f)
	return nil
}

func (q *queue) Native(func(uintptr) error) error {
	return errNoCUDA
}

func (q *queue) Launch(l *device.Launch) error {
	if l.Cooperative {
		if err := device.CheckResident(l, residentPerDevice(l)); err != nil {
			return err
		}
	}

	run := runnerFor(l)                                                   // at once, as the caller may reuse l
	if l.IsAwaited && l.Options.Loop.IsSet() && q.idle() && !q.failed() { // waking a goroutine would delay a short loop
		q.setFailure(run())
		return nil
	}
	data := l.Data
	q.add(func() {
		if !q.failed() {
			q.setFailure(run())
		}
		runtime.KeepAlive(data)
	})
	return nil
}

func runnerFor(l *device.Launch) func() error {
	if !l.Options.Loop.IsSet() {
		if abi.IsOfTiles(abi.TypeOf(l.Func.Type())) {
			return tileRunner(l)
		}
		return newLaunch(l).run
	}
	body, literals := l.Func.Interface(), l.Info.Funcs
	size := func(offset int) int { return int(binary.NativeEndian.Uint64(l.Frame[offset:])) }
	planes, rows, cols := size(abi.LoopPlanes), size(abi.LoopRows), size(abi.LoopCols)
	if body, ok := body.(func(p, r, c int)); ok {
		return func() error { return (&loop{body3: body, height: rows, literals: literals}).runOver(planes*rows, cols) }
	}
	return func() error { return RunLoop(body, rows, cols, literals...) }
}

func (q *queue) HasReport() bool {
	return q.failed()
}

func (q *queue) Collect() error {
	if !q.failed() {
		return nil
	}
	// As on a GPU, every kernel that is queued by now is to be skipped. So the failure stays until they are through.
	_ = device.Drain(q) // it cannot fail

	q.mutex.Lock()
	defer q.mutex.Unlock()
	failure := q.failure
	q.failure = nil
	return failure
}

// failed reports whether a kernel has failed since the last Collect.
func (q *queue) failed() bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.failure != nil
}

// setFailure keeps the outcome of a kernel, which may be nil.
func (q *queue) setFailure(failure error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.failure = failure
}

func (q *queue) Close() error {
	return nil
}

// event implements [device.Event]. Every event is timed.
type event struct {
	done chan struct{} // closed when it happens
	when time.Time     // set before that
}

func (q *queue) Mark(bool) (device.Event, error) {
	e := &event{done: make(chan struct{})}
	happen := func() {
		e.when = time.Now()
		close(e.done)
	}
	if q.idle() {
		happen()
	} else {
		q.add(happen)
	}
	return e, nil
}

func (q *queue) After(e device.Event) error {
	q.add(func() { <-e.(*event).done })
	return nil
}

func (e *event) Done() (bool, error) {
	select {
	case <-e.done:
		return true, nil
	default:
		return false, nil
	}
}

func (e *event) Wait(ctx context.Context, finished func()) error {
	defer finished()
	select {
	case <-e.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (e *event) Since(start device.Event) (time.Duration, error) {
	return e.when.Sub(start.(*event).when), nil
}

func (e *event) Release() {}
