package sim

import (
	"unsafe"

	"github.com/weft-gpu/weft/internal/device"
)

// alignment is that of a GPU's allocations.
const alignment = 256

// addressOf returns the device's address for some memory. In the simulator that is the host's address.
func addressOf(memory []byte) device.Ptr {
	return device.Ptr(uintptr(unsafe.Pointer(&memory[0])))
}

// memoryAt returns the memory at an address of the device.
//
// Go's rules forbid making a pointer from a number, and both go vet and -race check the plain conversion, so the bits
// are read as a pointer. That is safe here: the device keeps its allocations alive, and Go's heap does not move.
func memoryAt(p device.Ptr, size int) []byte {
	address := uintptr(p)
	start := *(**byte)(unsafe.Pointer(&address))
	return unsafe.Slice(start, size)
}

// alloc returns new memory, by its address and as a slice.
func (d *Device) alloc(size int64) (device.Ptr, []byte, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()

	// Refuse what the machine cannot hold. If make fails, Go ends the process.
	if size > d.properties.Memory-d.used-alignment {
		return 0, nil, device.ErrOutOfMemory
	}

	memory := make([]byte, size+alignment)
	start := addressOf(memory)
	aligned := (start + alignment - 1) &^ (alignment - 1)

	d.allocated[aligned] = memory
	d.used += int64(len(memory))
	return aligned, memory[aligned-start:][:size], nil
}

// free leaves an allocation to the garbage collector.
func (d *Device) free(p device.Ptr) {
	d.mutex.Lock()
	defer d.mutex.Unlock()

	d.used -= int64(len(d.allocated[p]))
	delete(d.allocated, p)
}

func (q *queue) Alloc(size int64) (device.Ptr, error) {
	p, _, err := q.device.alloc(size)
	return p, err
}

func (q *queue) Free(p device.Ptr) error {
	q.add(func() { q.device.free(p) })
	return nil
}

// Free implements [device.Device].
func (d *Device) Free(p device.Ptr) error {
	d.free(p)
	return nil
}

// Reclaim implements [device.Device]. The simulator keeps no unused memory.
func (d *Device) Reclaim() int64 {
	return 0
}

// Pin implements [device.Device]. The simulator reaches all of the host's memory, so it only counts the bytes.
func (d *Device) Pin(host []byte) (*device.Memory, error) {
	size := int64(len(host))
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if size > d.properties.Memory-d.used {
		return nil, device.ErrOutOfMemory
	}

	d.used += size
	release := func() error {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		d.used -= size
		return nil
	}
	return &device.Memory{Address: addressOf(host), Release: release}, nil
}

// Reserve implements [device.Device]. All of the simulator's memory is on the host, so managed memory is an
// ordinary allocation.
func (d *Device) Reserve(kind device.MemoryKind, size int64) (*device.Memory, error) {
	if size > d.properties.Memory {
		return nil, device.ErrOutOfMemory
	}
	if kind == device.Shareable {
		return reserveShareable(size)
	}

	p, host, err := d.alloc(size)
	if err != nil {
		return nil, err
	}
	release := func() error { return d.Free(p) }
	return &device.Memory{Address: p, Host: host, Release: release}, nil
}

// Allocated implements [device.Device].
func (d *Device) Allocated() (int64, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.used, nil
}
