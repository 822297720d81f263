package host

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Pin returns a pinned buffer whose memory is data, which is the bytes of n elements.
func Pin(d *Device, elem reflect.Type, n int, data []byte) (*Buffer, error) {
	b, err := borrowedBuffer(d, elem, n, data)
	return b, failure(err, fmt.Sprintf("pinning %d elements of %v", n, elem))
}

// borrowedBuffer is the [newBuffer] of [Pin], and has the same place in a leak's stack.
func borrowedBuffer(d *Device, elem reflect.Type, n int, data []byte) (*Buffer, error) {
	if err := checkNewBuffer(d, elem, n); err != nil {
		return nil, err
	}
	memory, err := d.borrow(data)
	if err != nil {
		return nil, err
	}
	memory.track()
	return &Buffer{memory: memory, length: n}, nil
}

var errPinnedAlready = errors.New("some of the slice is pinned or managed already; " +
	"use a Slice of the buffer that has it, or free that first")

// borrow pins the program's own memory.
//
// It pins just those bytes, and not the whole pages around them. Go puts small objects side by side, and the driver
// takes two ranges on one page, but no byte twice.
func (d *Device) borrow(data []byte) (*allocation, error) {
	if d.postponed.isFull() {
		d.releasePostponed()
	}
	if len(data) == 0 { // the driver pins no empty range, but even an empty buffer needs an address
		return d.pin(0)
	}
	if d.mapsAnyOf(data) {
		return nil, errPinnedAlready
	}

	var a *allocation
	err := d.retryIfShort(int64(len(data)), func() (err error) {
		a, err = d.pinBytes(data)
		return err
	})
	if err != nil {
		return nil, err
	}
	a.borrowed = true
	return a, nil
}

// pinBytes returns an allocation that is some host memory, which it pins.
func (d *Device) pinBytes(host []byte) (*allocation, error) {
	c, err := claims.add(d, host)
	if err != nil {
		return nil, err
	}
	memory, err := d.backend.Pin(host)
	if err != nil {
		claims.remove(c)
		return nil, err
	}

	unpin := memory.Release
	memory.Release = func() error {
		defer claims.remove(c)
		return unpin()
	}
	a := d.newAllocation(memory.Address, int64(len(host)), memory)
	a.host = host
	a.claim = c
	return a, nil
}

// claim is a range of host memory that is pinned. It lasts until the driver has let go of the range, which may be long
// after the buffer was freed.
type claim struct {
	start, end uintptr
	device     *Device
	ending     atomic.Bool   // its buffer is freed or forgotten
	ended      chan struct{} // is closed when the claim is removed
}

// claimList is some claims, none of which overlap.
type claimList struct {
	mutex  sync.Mutex
	sorted []*claim
}

// claims are those of all devices, as the driver pins memory for the whole process.
var claims claimList

// add claims some memory. If a buffer that has been freed still has a part of that, it waits for its release.
func (l *claimList) add(d *Device, host []byte) (*claim, error) {
	start := hostAddress(host)
	c := &claim{start: start, end: start + uintptr(len(host)), device: d, ended: make(chan struct{})}
	for {
		other := l.tryAdd(c)
		if other == nil {
			return c, nil
		}
		if !other.ending.Load() {
			return nil, errPinnedAlready
		}

		// A device that is never idle would postpone the release for ever.
		other.device.releasePostponed()
		select {
		case <-other.ended:
		case <-time.After(idlePause):
		}
	}
}

// tryAdd adds c, or else returns a claim that overlaps it.
func (l *claimList) tryAdd(c *claim) (other *claim) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	i := l.firstEndingAfter(c.start)
	if i < len(l.sorted) && l.sorted[i].start < c.end {
		return l.sorted[i]
	}
	l.sorted = slices.Insert(l.sorted, i, c)
	return nil
}

func (l *claimList) remove(c *claim) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	i := l.firstEndingAfter(c.start)
	l.sorted = slices.Delete(l.sorted, i, i+1)
	close(c.ended)
}

// firstEndingAfter returns the index of the first claim with a byte at that address or above. The caller holds l.mutex.
func (l *claimList) firstEndingAfter(address uintptr) int {
	i, _ := slices.BinarySearchFunc(l.sorted, address, func(c *claim, address uintptr) int {
		return cmp.Compare(c.end-1, address)
	})
	return i
}
