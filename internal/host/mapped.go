package host

import (
	"cmp"
	"errors"
	"os"
	"reflect"
	"slices"
	"unsafe"
	"weak"

	"github.com/weft-gpu/weft/internal/device"
)

// Reserve returns a zeroed buffer of pinned, managed or shareable memory. These do not come from the pool.
func Reserve(d *Device, kind device.MemoryKind, elem reflect.Type, n int) (*Buffer, error) {
	return newBuffer(d, elem, n, func(size int64) (*allocation, error) {
		if d.postponed.isFull() {
			d.releasePostponed()
		}
		if kind == device.Pinned {
			return d.pin(size)
		}

		a, err := d.reserve(kind, size)
		if kind == device.Managed && errors.Is(err, errors.ErrUnsupported) {
			return d.pin(size) // slower for kernels, but both sides reach it at any time
		}
		return a, err
	})
}

// reserve returns managed or shareable memory.
func (d *Device) reserve(kind device.MemoryKind, size int64) (*allocation, error) {
	var memory *device.Memory
	err := d.retryIfShort(size, func() (err error) {
		memory, err = d.backend.Reserve(kind, size)
		return err
	})
	if err != nil {
		return nil, err
	}

	a := d.newAllocation(memory.Address, size, memory)
	a.host = memory.Host
	if size == 0 {
		return a, nil
	}
	err = d.wait(nil, func(q device.Queue) error { return fillWithZeros(q, a) })
	if err != nil {
		return nil, errors.Join(err, a.giveBack())
	}
	return a, nil
}

// pin returns pinned pages of Go's heap. With the driver's own pinned memory, a slice that the program has kept
// would point to nothing once the buffer is freed. This one stays valid, as ordinary memory.
func (d *Device) pin(size int64) (*allocation, error) {
	var block []byte
	var a *allocation
	err := d.retryIfShort(size, func() (err error) {
		if size > device.HostMemory()*3/4 { // if make fails, Go ends the process
			return device.ErrOutOfMemory
		}
		if block == nil {
			block = make([]byte, blockSize(size))
		}
		a, err = d.pinBytes(pagesIn(&block[0], size))
		return err
	})
	if err != nil {
		return nil, err
	}

	a.pinned = true
	a.size = size
	a.host = a.host[:size]
	a.block = &block[0]
	return a, nil
}

// blockSize returns the bytes to allocate for [pagesIn]. Go promises no alignment, so that is one page more.
func blockSize(size int64) int64 {
	page := int64(os.Getpagesize())
	return (size+page)&^(page-1) + page
}

// pagesIn returns whole pages that hold more than size bytes, and so at least one, from a block of [blockSize].
func pagesIn(block *byte, size int64) []byte {
	page := int64(os.Getpagesize())
	all := unsafe.Slice(block, blockSize(size))
	skip := -int64(hostAddress(all)) & (page - 1)
	return all[skip:][:int64(len(all))-page]
}

// Host returns the host's bytes of a pinned or managed buffer, from its first element to the end of its allocation.
// It returns nil for any other buffer, and for one that is freed.
func (b *Buffer) Host() []byte {
	if b.acquire() != nil {
		return nil
	}
	a := b.memory
	defer a.release()

	if a.host == nil {
		return nil
	}
	if !a.pinned && !a.borrowed {
		a.exposed.Store(true) // the program may drop the buffer and keep the slice, which Go does not follow
	}
	return a.host[b.offset:]
}

// mapping is where the host reaches a piece of memory. A device keeps a list of these, because a copy or a launch is
// handed a plain Go slice, and must find out whether the device can use that in place.
type mapping struct {
	start  uintptr
	piece  *piece
	memory weak.Pointer[allocation] // a strong one would keep a forgotten buffer from ever being collected
}

// searchMapped returns the index in d.mapped of the mapping that begins at start, or else where it would go.
// The caller holds d.mutex.
func (d *Device) searchMapped(start uintptr) (index int, found bool) {
	return slices.BinarySearchFunc(d.mapped, start, func(m mapping, start uintptr) int {
		return cmp.Compare(m.start, start)
	})
}

// findMapped returns the place in a pinned or managed buffer at which all of some host memory lies, or nil.
// The result has no length, as the type of the elements is not known here.
func (d *Device) findMapped(host []byte) *Buffer {
	if len(host) == 0 {
		return nil
	}
	start := hostAddress(host)

	d.mutex.Lock()
	defer d.mutex.Unlock()
	i, found := d.searchMapped(start)
	if !found {
		i-- // only the last mapping that begins earlier can hold it
	}
	if i < 0 {
		return nil
	}

	m := &d.mapped[i]
	offset := int64(start - m.start)
	if offset+int64(len(host)) > m.piece.size {
		return nil
	}

	a := m.memory.Value()
	if a == nil && m.piece.borrowed { // the buffer is forgotten, and the slice is about to be unpinned
		return nil
	}
	if a == nil { // the program has dropped the buffer, and kept only its slice
		first := (*byte)(unsafe.Add(unsafe.Pointer(&host[0]), -offset))
		a = &allocation{piece: m.piece, host: unsafe.Slice(first, m.piece.size)}
		m.memory = weak.Make(a)
	}
	return &Buffer{memory: a, offset: offset}
}

// mapsAnyOf reports whether any byte of some host memory is in a pinned or managed buffer.
func (d *Device) mapsAnyOf(host []byte) bool {
	start := hostAddress(host)

	d.mutex.Lock()
	defer d.mutex.Unlock()
	after, _ := d.searchMapped(start + uintptr(len(host)))
	if after == 0 {
		return false
	}
	last := d.mapped[after-1]
	return last.start+uintptr(last.piece.size) > start
}

func hostAddress(host []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(host))) }

// addMapping lets [Device.findMapped] find the allocation, if the host reaches it.
func (a *allocation) addMapping() {
	if len(a.host) == 0 {
		return
	}
	d := a.device
	start := hostAddress(a.host)

	d.mutex.Lock()
	defer d.mutex.Unlock()
	i, _ := d.searchMapped(start)
	d.mapped = slices.Insert(d.mapped, i, mapping{start: start, piece: a.piece, memory: weak.Make(a)})
}

// removeMapping undoes addMapping, for memory that is on its way back.
func (a *allocation) removeMapping() {
	if a.claim != nil {
		a.claim.ending.Store(true)
	}
	if len(a.host) == 0 {
		return
	}
	d := a.device

	d.mutex.Lock()
	defer d.mutex.Unlock()
	if i, found := d.searchMapped(hostAddress(a.host)); found {
		d.mapped = slices.Delete(d.mapped, i, i+1)
	}
}
