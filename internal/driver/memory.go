package driver

import (
	"unsafe"

	"github.com/weft-gpu/weft/internal/native"
)

var (
	cuMemAlloc              = bind("cuMemAlloc_v2")
	cuMemFree               = bind("cuMemFree_v2")
	cuMemPoolCreate         = bind("cuMemPoolCreate")
	cuMemPoolSetAttribute   = bind("cuMemPoolSetAttribute")
	cuMemAllocFromPoolAsync = bind("cuMemAllocFromPoolAsync")
	cuMemFreeAsync          = bind("cuMemFreeAsync")
	cuMemHostAlloc          = bind("cuMemHostAlloc")
	cuMemFreeHost           = bind("cuMemFreeHost")
	cuMemcpyAsync           = bind("cuMemcpyAsync")
	cuMemsetD8Async         = bind("cuMemsetD8Async")
)

// Ptr is an address that the device can use. Pinned host memory has the same one on both sides.
type Ptr uintptr

// Alloc returns device memory.
func (c *Context) Alloc(bytes int64) (p Ptr, err error) {
	err = c.call(cuMemAlloc, uintptr(unsafe.Pointer(&p)), uintptr(bytes))
	return p, err
}

// Free releases what [Context.Alloc] gave. It waits for the whole device.
func (c *Context) Free(p Ptr) error { return c.call(cuMemFree, uintptr(p)) }

// Pool is device memory that is handed out and taken back in stream order.
type Pool uintptr

// NewPool returns a pool that holds on to at most keep unused bytes.
func (c *Context) NewPool(keep uint64) (pool Pool, err error) {
	const pinned, onDevice, releaseThreshold, internalDependencies = 1, 1, 4, 3
	properties := [22]int32{pinned, 0, onDevice, int32(c.Device)}
	if err := c.call(cuMemPoolCreate, uintptr(unsafe.Pointer(&pool)), uintptr(unsafe.Pointer(&properties))); err != nil {
		return 0, err
	}
	var off int32 // or the driver may make one stream wait for another, to reuse its memory
	if err := c.call(cuMemPoolSetAttribute, uintptr(pool), internalDependencies, uintptr(unsafe.Pointer(&off))); err != nil {
		return 0, err
	}
	return pool, c.call(cuMemPoolSetAttribute, uintptr(pool), releaseThreshold, uintptr(unsafe.Pointer(&keep)))
}

// Alloc returns memory that the stream's later work may use.
func (s Stream) Alloc(pool Pool, bytes int64) (p Ptr, err error) {
	err = s.call(cuMemAllocFromPoolAsync, uintptr(unsafe.Pointer(&p)), uintptr(bytes), uintptr(pool), s.Handle)
	return p, err
}

// Free gives memory back to its pool after the stream's earlier work.
func (s Stream) Free(p Ptr) error { return s.call(cuMemFreeAsync, uintptr(p), s.Handle) }

// AllocPinned returns host memory that every device can reach.
func (c *Context) AllocPinned(bytes int) ([]byte, error) {
	const portable, mapped = 1, 2
	var p uintptr
	if err := c.call(cuMemHostAlloc, uintptr(unsafe.Pointer(&p)), uintptr(bytes), portable|mapped); err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(native.Pointer(p)), bytes), nil
}

// FreePinned releases what [Context.AllocPinned] gave. It waits for the whole device.
func (c *Context) FreePinned(memory []byte) error {
	return c.call(cuMemFreeHost, uintptr(Pinned(memory)))
}

// Pinned returns the address of pinned memory.
func Pinned(memory []byte) Ptr { return Ptr(unsafe.Pointer(unsafe.SliceData(memory))) }

// Copy queues a copy between device memory or pinned memory.
func (s Stream) Copy(dst, src Ptr, bytes int64) error {
	return s.call(cuMemcpyAsync, uintptr(dst), uintptr(src), uintptr(bytes), s.Handle)
}

// Set queues filling memory with a byte.
func (s Stream) Set(p Ptr, value byte, bytes int64) error {
	return s.call(cuMemsetD8Async, uintptr(p), uintptr(value), uintptr(bytes), s.Handle)
}
