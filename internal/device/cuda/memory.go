package cuda

import (
	"errors"
	"fmt"
	"unicode/utf8"
	"unsafe"

	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/nvidia/driver"
	"github.com/weft-gpu/weft/internal/nvidia/native"
)

// errTooLarge is for more memory than the device has.
var errTooLarge = fmt.Errorf("%w (%w)", device.ErrOutOfMemory, driver.OutOfMemory)

// Pin implements [device.Device].
func (d *Device) Pin(memory []byte) (*device.Memory, error) {
	if err := d.start(); err != nil {
		return nil, err
	}
	p, err := d.context.Register(memory)
	if err != nil {
		return nil, err
	}

	host := driver.Pinned(memory)
	return &device.Memory{
		Address: device.Ptr(p),
		Release: func() error { return d.context.Unregister(host) },
		Stalls:  true,
	}, nil
}

// Reserve implements [device.Device].
func (d *Device) Reserve(kind device.MemoryKind, size int64) (*device.Memory, error) {
	if err := d.start(); err != nil {
		return nil, err
	}
	switch {
	case size > d.properties.Memory:
		// The driver would grant that much managed memory, but using it all can hang the GPU.
		return nil, device.ErrOutOfMemory
	case kind == device.Managed:
		return d.reserveManaged(size)
	default:
		return d.reserveShareable(size)
	}
}

// reserveManaged returns memory that has the same address for the host and the device.
func (d *Device) reserveManaged(size int64) (*device.Memory, error) {
	// On Windows, WSL and Tegra, the process crashes if it touches any managed memory while any kernel runs.
	if !d.concurrentManaged {
		return nil, errors.ErrUnsupported
	}
	// The driver grants managed memory that it has no room for, so no failure would get the pool to make some.
	if size > keptBytes {
		d.Reclaim()
	}

	p, err := d.context.AllocManaged(max(size, 1)) // the driver refuses a size of 0
	if err != nil {
		return nil, err
	}
	return &device.Memory{
		Address: device.Ptr(p),
		Host:    unsafe.Slice((*byte)(native.Pointer(uintptr(p))), size),
		Release: func() error { return d.context.Free(p) },
		Stalls:  true,
	}, nil
}

// reserveShareable returns memory with a handle for other processes. The driver gives none for memory of the pool.
func (d *Device) reserveShareable(size int64) (*device.Memory, error) {
	p, err := d.context.Alloc(max(size, 1)) // the driver refuses a size of 0
	if err != nil {
		return nil, err
	}
	release := func() error { return d.context.Free(p) }

	handle, err := d.context.Export(p)
	if err != nil {
		return nil, errors.Join(err, release())
	}
	return &device.Memory{Address: device.Ptr(p), Handle: handle[:], Release: release, Stalls: true}, nil
}

// Open implements [device.Device].
func (d *Device) Open(handle []byte, _ int64) (*device.Memory, error) {
	if !isGPUHandle(handle) {
		return nil, errors.New("the handle is not of a GPU's memory")
	}
	if err := d.start(); err != nil {
		return nil, err
	}

	p, err := d.context.Import(driver.IPCHandle(handle))
	if err != nil {
		return nil, fmt.Errorf("%w; the buffer must belong to another process, and not be freed", err)
	}
	return &device.Memory{
		Address: device.Ptr(p),
		Release: func() error { return d.context.CloseImport(p) },
		Stalls:  true,
	}, nil
}

// isGPUHandle tells the driver's handles from the simulator's. Those are paths, which may happen to be just as long.
func isGPUHandle(handle []byte) bool {
	if len(handle) != len(driver.IPCHandle{}) {
		return false
	}
	isPath := handle[0] == '/' && utf8.Valid(handle)
	return !isPath
}
