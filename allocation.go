package weft

import (
	"errors"
	"fmt"
	"log"
	"slices"
	"sync"

	"github.com/weft-gpu/weft/internal/backend"
)

// allocation is a piece of device memory, and who uses it.
type allocation struct {
	device  *Device
	address backend.Ptr
	size    int64

	mutex   sync.Mutex
	calls   int // that are using it now
	freed   bool
	streams []streamUse
}

// streamUse is the last work that a stream has queued on some memory.
type streamUse struct {
	stream *Stream
	number uint64
}

func (u streamUse) done() bool { return u.stream.drained.Load() >= u.number }

func (d *Device) allocate(size int64, fill func(q backend.Queue, a *allocation) error) (*allocation, error) {
	a := &allocation{device: d, size: size}
	return a, d.wait(nil, func(q backend.Queue) (err error) {
		if a.address, err = d.alloc(q, size); err != nil || size == 0 {
			return err
		}
		if err = fill(q, a); err != nil {
			return errors.Join(err, q.Free(a.address))
		}
		return nil
	})
}

func (d *Device) alloc(q backend.Queue, size int64) (backend.Ptr, error) {
	p, err := q.Alloc(max(size, 1))
	if errors.Is(err, ErrOutOfMemory) {
		err = fmt.Errorf("%w: %d bytes were asked for, and %s has %d in all", err, size, d.Name(), d.properties.Memory)
	}
	return p, err
}

func (a *allocation) acquire() error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.freed {
		return ErrFreed
	}
	a.calls++
	return nil
}

func (a *allocation) release() {
	a.mutex.Lock()
	a.calls--
	last := a.freed && a.calls == 0
	a.mutex.Unlock()
	if last {
		go a.giveBackLater()
	}
}

func (a *allocation) queuedOn(use streamUse) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.streams = append(slices.DeleteFunc(a.streams, func(u streamUse) bool { return u.stream == use.stream || u.done() }), use)
}

func (a *allocation) pending() []streamUse {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.streams = slices.DeleteFunc(a.streams, streamUse.done)
	return slices.Clone(a.streams)
}

// orderAfterStreams makes q wait for the streams that may still be using a.
func (a *allocation) orderAfterStreams(q backend.Queue) error {
	for _, use := range a.pending() {
		if err := use.stream.precede(q); err != nil {
			return err
		}
	}
	return nil
}

func (a *allocation) free() error {
	a.mutex.Lock()
	wasFreed, inUse := a.freed, a.calls > 0
	a.freed = true
	a.mutex.Unlock()
	switch {
	case wasFreed:
		return ErrFreed
	case inUse: // the last call releases it
	case len(a.pending()) > 0:
		go a.giveBackLater()
	default:
		return a.giveBack()
	}
	return nil
}

func (a *allocation) giveBack() error {
	return a.device.wait([]*allocation{a}, func(q backend.Queue) error { return q.Free(a.address) })
}

func (a *allocation) giveBackLater() {
	if err := a.giveBack(); err != nil {
		log.Print(failure(err, "freeing a buffer"))
	}
}
