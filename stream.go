package weft

import (
	"context"
	"errors"
	"log"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft-gpu/weft/internal/backend"
)

// Stream is a queue of work for a device, which does it in order while the program goes on.
// Its methods are safe for concurrent use.
type Stream struct {
	device *Device

	mutex   sync.Mutex // held while work is queued
	queue   backend.Queue
	queued  uint64        // counts the work
	drained atomic.Uint64 // how much of it is known to be done
	closed  bool

	lifetime sync.RWMutex // held for reading by those who use the queue without the mutex
}

// NewStream returns an empty stream.
func (d *Device) NewStream() (*Stream, error) {
	if d == nil {
		return nil, failure(errNoDevice, "making a stream")
	}
	q, err := d.backend.NewQueue()
	if err != nil {
		return nil, failure(err, "making a stream")
	}
	return &Stream{device: d, queue: q}, nil
}

// Launch queues a kernel. If it panics, the stream's later kernels do nothing until [Stream.Wait] has reported that.
func (s *Stream) Launch(k *Kernel, g Grid, args ...any) error { return k.launch(s.device, s, &g, args) }

// add queues work that uses the given memory.
func (s *Stream) add(uses []*allocation, work func(q backend.Queue) error) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.closed {
		return ErrClosed
	}
	s.queued++
	for _, a := range uses {
		a.queuedOn(streamUse{s, s.queued})
	}
	return work(s.queue)
}

// precede makes q wait for all that s has queued.
func (s *Stream) precede(q backend.Queue) error {
	s.lifetime.RLock()
	defer s.lifetime.RUnlock()
	if s.queue == nil {
		return nil
	}
	done, err := s.queue.Mark(false)
	if err != nil {
		return err
	}
	defer done.Release()
	return q.After(done)
}

// Wait waits for the work that is queued, and returns the panic of a kernel, if any.
// If ctx ends first it returns ctx's error; the work goes on, and a later Wait reports on it.
func (s *Stream) Wait(ctx context.Context) error {
	var done backend.Event
	var number uint64
	err := s.add(nil, func(q backend.Queue) (err error) {
		number = s.queued
		done, err = q.Mark(false)
		return err
	})
	if err != nil {
		return failure(err, "waiting for a stream")
	}
	if err = await(ctx, done, done.Release); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.drained.Store(max(s.drained.Load(), number)); s.closed {
		return nil
	}
	return failure(s.queue.Collect(), "waiting for a stream")
}

// await waits for an event or for ctx, and calls finished when it no longer needs the event.
func await(ctx context.Context, e backend.Event, finished func()) error {
	if err := ctx.Err(); err != nil {
		finished()
		return err
	}
	wait := func() error {
		defer finished()
		return failure(e.Wait(), "waiting")
	}
	if ctx.Done() == nil {
		return wait()
	}
	result := make(chan error, 1)
	go func() { result <- wait() }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close ends the use of the stream. It does not wait: queued work goes on, and if a kernel's panic has not
// been reported by [Stream.Wait], it is logged.
func (s *Stream) Close() error {
	return failure(s.add(nil, func(q backend.Queue) error {
		s.closed = true
		go s.retire(q)
		return nil
	}), "closing a stream")
}

func (s *Stream) retire(q backend.Queue) {
	if err := errors.Join(backend.Drain(q), q.Collect()); err != nil {
		log.Printf("%v\n(in a stream that was closed without a Wait)", failure(err, "closing a stream"))
	}
	s.drained.Store(s.queued)
	s.lifetime.Lock()
	defer s.lifetime.Unlock()
	s.queue = nil
	if err := q.Close(); err != nil {
		log.Print(failure(err, "closing a stream"))
	}
}

// Event is a point in a stream's work.
type Event struct {
	device *Device
	event  backend.Event
}

// Record returns an event that happens when the work that is queued now is done.
func (s *Stream) Record() (*Event, error) {
	e := &Event{device: s.device}
	err := s.add(nil, func(q backend.Queue) (err error) {
		e.event, err = q.Mark(true)
		return err
	})
	if err != nil {
		return nil, failure(err, "recording an event")
	}
	runtime.AddCleanup(e, backend.Event.Release, e.event)
	return e, nil
}

// Wait waits until the event has happened, or ctx has ended. Panics are left for [Stream.Wait].
func (e *Event) Wait(ctx context.Context) error {
	return await(ctx, e.event, func() { runtime.KeepAlive(e) })
}

// Since waits for both events, and returns the time from start to e by the device's clock.
func (e *Event) Since(start *Event) (time.Duration, error) {
	defer runtime.KeepAlive(e)
	defer runtime.KeepAlive(start)
	if start == nil || start.device != e.device {
		return 0, errors.New("weft: timing needs two events of one device")
	}
	if err := errors.Join(start.event.Wait(), e.event.Wait()); err != nil {
		return 0, failure(err, "timing")
	}
	elapsed, err := e.event.Since(start.event)
	return elapsed, failure(err, "timing")
}
