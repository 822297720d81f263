package driver

import (
	"errors"
	"runtime"
	"unsafe"

	"github.com/weft-gpu/weft/internal/nvidia/native"
)

var (
	cuMemHostAlloc            = bind("cuMemHostAlloc")
	cuMemHostRegister         = bind("cuMemHostRegister_v2")
	cuMemHostUnregister       = bind("cuMemHostUnregister")
	cuMemHostGetDevicePointer = bind("cuMemHostGetDevicePointer_v2")
)

// Flags for pinned memory, which are the same for allocating and for registering it.
const (
	hostPortable  = 0x1 // CU_MEMHOSTALLOC_PORTABLE, CU_MEMHOSTREGISTER_PORTABLE: it is pinned for every device
	hostDeviceMap = 0x2 // CU_MEMHOSTALLOC_DEVICEMAP, CU_MEMHOSTREGISTER_DEVICEMAP: kernels can reach it
)

// AllocPinned returns pinned memory: host memory that the system keeps in place, so that every device can read and
// write it. It is not cleared, is not part of Go's heap, and is never freed.
func (c *Context) AllocPinned(bytes int) ([]byte, error) {
	var address uintptr
	err := c.call(cuMemHostAlloc, uintptr(unsafe.Pointer(&address)), uintptr(bytes), hostPortable|hostDeviceMap)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(native.Pointer(address)), bytes), nil
}

// Pinned returns the address of memory from [Context.AllocPinned], which is the same for the host and the device.
func Pinned(memory []byte) Ptr {
	return Ptr(unsafe.Pointer(unsafe.SliceData(memory)))
}

// Register pins host memory, and returns its address for the device. The memory must be writable. It need not be
// aligned, and may share a page with other pinned memory, but no byte.
// The caller keeps it alive and in place until [Context.Unregister] has returned.
func (c *Context) Register(memory []byte) (Ptr, error) {
	defer runtime.KeepAlive(memory)
	host := Pinned(memory)
	if err := c.call(cuMemHostRegister, uintptr(host), uintptr(len(memory)), hostPortable|hostDeviceMap); err != nil {
		return 0, err
	}

	var p Ptr
	if err := c.call(cuMemHostGetDevicePointer, uintptr(unsafe.Pointer(&p)), uintptr(host), noFlags); err != nil {
		return 0, errors.Join(err, c.Unregister(host))
	}
	return p, nil
}

// Unregister undoes [Context.Register], given the host's address of the memory. It waits for the whole device.
func (c *Context) Unregister(host Ptr) error {
	return c.call(cuMemHostUnregister, uintptr(host))
}
