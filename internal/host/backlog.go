package host

import (
	"context"
	"errors"
	"log"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/device"
)

// backlog is a stream's queue, and how far its work has come. Memory refers to this and not to the [Stream], which
// can so be collected when the program forgets it.
//
// It numbers its work. An allocation remembers the number of the last work that has used it, and the backlog how
// far its work is known to be done. So it takes no call to the device to see that some memory is idle.
type backlog struct {
	device  *Device
	queue   device.Queue
	wrapped bool // others own the stream, and may queue work that gets no number

	// mutex is held while work is queued. That can take as long as a kernel does, if the driver's queue is full.
	mutex   sync.Mutex
	latest  uint64 // the number of the latest work, which may be in the middle of being queued
	repeats repeats

	queued  atomic.Uint64 // the work up to this number is in the queue
	drained atomic.Uint64 // the work up to this number is known to be done
	closed  atomic.Bool   // whoever finds it false with the mutex held may use the queue

	marking  sync.Mutex // guards the fields below
	lastMark *mark
	retired  bool // all work is done, and the queue is released
}

// streamUse is some work that a stream has queued.
type streamUse struct {
	backlog *backlog
	number  uint64
}

// done reports whether the work is known to be over. That is learnt only when someone waits for it.
func (u streamUse) done() bool { return u.backlog.drained.Load() >= u.number }

// setDone notes that the work is over, and with it all before it.
func (u streamUse) setDone() {
	drained := &u.backlog.drained
	for before := drained.Load(); before < u.number; before = drained.Load() {
		drained.CompareAndSwap(before, u.number)
	}
}

// next returns the place of the work that the caller is about to queue. The caller holds the mutex, and gives it up
// with [backlog.unlock].
func (b *backlog) next() streamUse {
	b.latest++
	return streamUse{backlog: b, number: b.latest}
}

// unlock notes that the latest work is in the queue, and releases the mutex.
func (b *backlog) unlock() {
	b.queued.Store(b.latest)
	b.mutex.Unlock()
}

// isDrained reports whether all that is queued is known to be done.
func (b *backlog) isDrained() bool { return b.drained.Load() >= b.queued.Load() }

// mark is an event that happens when some work is over. All who wait for that work share it: each event takes a
// place in the driver's queue, and a program that polls would fill that.
type mark struct {
	streamUse
	event device.Event
	users atomic.Int64
}

// release ends one use of the mark, which may be nil.
func (m *mark) release() {
	if m != nil && m.users.Add(-1) == 0 {
		m.event.Release()
	}
}

// markEnd returns a mark for all that is queued, which the caller must release, or nil if the backlog is retired.
// It does without the mutex, as Mark may be called while another goroutine uses the queue.
func (b *backlog) markEnd() (*mark, error) {
	b.marking.Lock()
	defer b.marking.Unlock()
	if b.retired {
		return nil, nil
	}

	end := streamUse{backlog: b, number: b.queued.Load()}
	lastServes := b.lastMark != nil && b.lastMark.streamUse == end && !end.done() && !b.wrapped
	if !lastServes {
		event, err := b.queue.Mark(false)
		if err != nil {
			return nil, err
		}
		b.lastMark.release()
		b.lastMark = &mark{streamUse: end, event: event}
		b.lastMark.users.Store(1)
	}
	b.lastMark.users.Add(1)
	return b.lastMark, nil
}

// drain waits for all that is queued, or for ctx to end.
func (b *backlog) drain(ctx context.Context) error {
	m, err := b.markEnd()
	if m == nil {
		return err
	}
	if err := m.event.Wait(ctx, m.release); err != nil {
		return err
	}
	m.setDone()
	return nil
}

// poll finds out whether all that is queued is done, without a wait.
func (b *backlog) poll() {
	if b.isDrained() || b.wrapped { // the owner of a wrapped stream may have destroyed it
		return
	}
	m, _ := b.markEnd() // the program's own calls report a failure
	if m == nil {
		return
	}
	defer m.release()
	if done, _ := m.event.Done(); done {
		m.setDone()
	}
}

// precede makes q wait for all that is queued, and returns the last of that work.
func (b *backlog) precede(q device.Queue) (streamUse, error) {
	m, err := b.markEnd()
	if m == nil {
		return streamUse{backlog: b}, err
	}
	defer m.release()
	return m.streamUse, q.After(m.event)
}

// close takes no more work, and has the queue released when its work is done.
func (b *backlog) close() error {
	if b.closed.Swap(true) {
		return ErrClosed
	}
	go b.retire()
	return nil
}

// retire waits for the work of a closed stream, and then releases its queue.
func (b *backlog) retire() {
	const doing = "closing a stream"

	b.mutex.Lock() // some work may be in the middle of being queued
	last := streamUse{backlog: b, number: b.latest}
	b.repeats = repeats{} // memory may refer to b for long, and must not keep their kernels alive
	b.mutex.Unlock()

	drainErr := device.Drain(b.queue)
	if err := errors.Join(drainErr, b.queue.Collect()); err != nil {
		log.Printf("%s\n(in a stream that was closed without a Wait)", failureText(err, doing))
	}
	last.setDone()

	b.device.mutex.Lock()
	delete(b.device.backlogs, b)
	b.device.mutex.Unlock()

	b.marking.Lock()
	defer b.marking.Unlock()
	b.retired = true
	b.lastMark.release()
	if err := b.queue.Close(); err != nil {
		log.Print(failureText(err, doing))
	}
}
