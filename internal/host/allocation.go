package host

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/device"
)

// allocation is the program's hold on a piece of memory. When no buffer, graph or call has it, the memory is
// forgotten, unless the program still has the host's slice of it.
type allocation struct {
	*piece
	host  []byte // the memory itself, if the host reaches it
	block *byte  // for pinned memory, the start of the object of Go's heap that host lies in
}

// piece is some device memory, and who uses it. It refers to no pinned page, so that it does not keep those alive.
//
// A program may free a buffer at any time, even while another goroutine launches a kernel on it. So the memory is
// given back only when two kinds of user are done with it:
//
//   - Calls that are running on the host. Each acquires the allocation, and releases it before it returns.
//   - Work that such calls have queued on streams, which goes on after they have returned.
type piece struct {
	device   *Device
	address  device.Ptr
	size     int64          // in bytes
	reserved *device.Memory // nil if the memory is from the device's pool
	ofGraph  bool           // it is a graph's copy of the host's data, and ends with that
	pinned   bool           // the memory is Go's own, and outlives its buffer
	borrowed bool           // the memory is the program's own slice, and is pinned only while it has the buffer
	claim    *claim         // for both of those

	stack   []uintptr   // of the call that made it, if leaks were reported then
	exposed atomic.Bool // the program has had its address, and so may use it without the buffer

	// state counts the calls that have acquired the allocation, and has freedBit once it is freed. As the two share
	// a word, no call can acquire it after Free, and just one call finds that it was the last user.
	state atomic.Int64

	mutex   sync.Mutex  // guards streams
	streams []streamUse // the last work of each stream on the memory
}

// freedBit is the part of a piece's state that says that it has been freed.
const freedBit = 1 << 62

func (d *Device) newAllocation(address device.Ptr, size int64, reserved *device.Memory) *allocation {
	return &allocation{piece: &piece{device: d, address: address, size: size, reserved: reserved}}
}

// filler gives new memory its first content.
type filler func(q device.Queue, a *allocation) error

func fillWithZeros(q device.Queue, a *allocation) error { return q.Fill(a.address, a.size, []byte{0}) }

// allocate takes memory from the pool and fills it: in a stream's order, or if s is nil, at once.
func (d *Device) allocate(s *Stream, size int64, fill filler) (*allocation, error) {
	a := d.newAllocation(0, size, nil)
	work := func(q device.Queue) (err error) {
		a.address, err = d.takeFromPool(q, size)
		if err != nil || size == 0 {
			return err
		}
		if err := fill(q, a); err != nil {
			return errors.Join(err, q.Free(a.address))
		}
		return nil
	}
	if s == nil {
		return a, d.wait(nil, work)
	}
	return a, s.add([]*allocation{a}, work)
}

// takeFromPool returns memory that q's later work can use. Even an empty piece gets an address of its own.
func (d *Device) takeFromPool(q device.Queue, size int64) (address device.Ptr, err error) {
	err = d.retryIfShort(size, func() (err error) {
		address, err = q.Alloc(max(size, 1))
		return err
	})
	return address, err
}

// acquire keeps the memory from being given back until release is called. It fails if the memory has been freed.
func (a *allocation) acquire() error {
	for {
		state := a.state.Load()
		if state&freedBit != 0 {
			return ErrFreed
		}
		if a.state.CompareAndSwap(state, state+1) {
			return nil
		}
	}
}

// isGone reports whether the memory has been freed, and no call or stream may be using it.
func (a *allocation) isGone() bool { return a.state.Load() == freedBit && len(a.pending()) == 0 }

// release undoes acquire. If the memory has been freed meanwhile, the last user gives it back.
func (a *allocation) release() {
	if a.state.Add(-1) == freedBit {
		a.giveBackSoon()
	}
}

// holding runs work with all of the given memory acquired.
func holding(uses []*allocation, work func() error) error {
	for _, a := range uses {
		if err := a.acquire(); err != nil {
			return err
		}
		defer a.release()
	}
	return work()
}

// queuedOn notes that a stream has queued more work on the memory.
func (a *allocation) queuedOn(use streamUse) {
	a.mutex.Lock()
	defer a.mutex.Unlock()

	// Every queued launch comes here, and most memory is used by one stream only.
	if len(a.streams) == 1 && a.streams[0].backlog == use.backlog {
		a.streams[0].number = use.number
		return
	}

	outdated := func(old streamUse) bool { return old.backlog == use.backlog || old.done() }
	a.streams = append(slices.DeleteFunc(a.streams, outdated), use)
}

// pending returns the streams that may still be using the memory.
func (a *allocation) pending() []streamUse {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.streams = slices.DeleteFunc(a.streams, streamUse.done)
	return slices.Clone(a.streams)
}

// orderAfterStreams makes q wait for the streams that may still be using some memory. It returns their work that
// is so over when q's is.
func orderAfterStreams(q device.Queue, uses ...*allocation) (awaited []streamUse, err error) {
	for _, a := range uses {
		for _, use := range a.pending() {
			last, err := use.backlog.precede(q)
			if err != nil {
				return nil, err
			}
			awaited = append(awaited, last)
		}
	}
	return awaited, nil
}

// free ends the program's use of the memory. It does not wait for other users.
func (a *allocation) free() error {
	before := a.state.Or(freedBit)
	if before&freedBit != 0 {
		return ErrFreed
	}
	a.untrack()

	switch {
	case before > 0:
		return nil // some calls have acquired it, and the last to release it gives it back
	case len(a.pending()) > 0:
		a.giveBackSoon()
		return nil
	}
	return a.giveBack()
}
