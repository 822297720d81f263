package host

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/host/pack"
)

// Buffer is a run of elements in an allocation. It does not know their type: that is the T of weft.Buffer[T], and
// callers pass the type or its size where it matters.
//
// A program can pass a nil *Buffer or a zero one, and gets errNoBuffer for them.
type Buffer struct {
	memory   *allocation
	offset   int64 // of the first element in memory, in bytes
	length   int   // in elements
	elemSize int64
	isSlice  bool // it was made by Slice, and so may not be freed
}

// Alloc returns a buffer of n zeroed elements.
func Alloc(d *Device, elem reflect.Type, n int) (*Buffer, error) {
	return newBuffer(d, elem, n, func(size int64) (*allocation, error) {
		return d.allocate(nil, size, fillWithZeros)
	})
}

// AllocAsync is [Alloc] in a stream's order.
func AllocAsync(s *Stream, elem reflect.Type, n int) (*Buffer, error) {
	if s == nil {
		return nil, failure(errNoStream, "allocating")
	}
	return newBuffer(s.device, elem, n, func(size int64) (*allocation, error) {
		return s.device.allocate(s, size, fillWithZeros)
	})
}

// AllocUncleared is [AllocAsync] for Weft's own library, which needs no zeros in memory that it writes first.
// Nothing is checked, and the caller must free the buffer: it is not watched for leaks.
// With an error, the buffer has its length but must not be used otherwise.
//
// If the stream is being captured, the memory is the graph's, and the caller must not free it.
func AllocUncleared(s *Stream, elem reflect.Type, n int) (b *Buffer, isGraphs bool, err error) {
	b = &Buffer{length: n, elemSize: int64(elem.Size())}
	if s.capture != nil {
		b.memory, err = s.capture.allocate(s.device, int64(n)*b.elemSize)
	} else {
		b.memory, err = s.device.allocate(s, int64(n)*b.elemSize, leaveAsIs)
	}
	return b, s.capture != nil, err
}

func leaveAsIs(device.Queue, *allocation) error { return nil }

// Upload returns a buffer with a copy of data, which is the bytes of n elements.
func Upload(d *Device, elem reflect.Type, n int, data []byte) (*Buffer, error) {
	return newBuffer(d, elem, n, func(size int64) (*allocation, error) {
		return d.allocate(nil, size, func(q device.Queue, a *allocation) error {
			return q.Upload(a.address, data)
		})
	})
}

// newBuffer checks a request for n elements, gets their memory from allocate, and watches it for leaks.
// For the sake of a leak's stack, its caller must be called straight from package weft; see [framesInHost].
func newBuffer(d *Device, elem reflect.Type, n int, allocate func(size int64) (*allocation, error)) (*Buffer, error) {
	var memory *allocation
	err := checkNewBuffer(d, elem, n)
	if err == nil {
		memory, err = allocate(int64(n) * int64(elem.Size()))
	}
	if err != nil {
		return nil, failure(err, fmt.Sprintf("allocating %d elements of %v", n, elem))
	}

	memory.track()
	return &Buffer{memory: memory, length: n, elemSize: int64(elem.Size())}, nil
}

func checkNewBuffer(d *Device, elem reflect.Type, n int) error {
	if d == nil {
		return errNoDevice
	}
	if part := abi.NotPlain(abi.TypeOf(elem)); part != nil {
		return fmt.Errorf("a buffer holds only plain data, and %v is not: it has no form on a GPU", part)
	}
	if n < 0 {
		return errors.New("the length is negative")
	}
	if size := int64(elem.Size()); size > 0 && int64(n) > math.MaxInt64/size {
		return device.ErrOutOfMemory // the number of bytes would overflow
	}
	return nil
}

// valid reports whether b has been allocated. It may have been freed since.
func (b *Buffer) valid() bool { return b != nil && b.memory != nil }

// address returns where the first element is on the device.
func (b *Buffer) address() device.Ptr { return b.memory.address + device.Ptr(b.offset) }

// acquire keeps the memory from being given back until b.memory.release is called.
func (b *Buffer) acquire() error {
	if !b.valid() {
		return errNoBuffer
	}
	return b.memory.acquire()
}

// Len returns the number of elements.
func (b *Buffer) Len() int {
	if b == nil {
		return 0
	}
	return b.length
}

// Device returns the device that holds the buffer, or nil if it was never allocated.
func (b *Buffer) Device() *Device {
	if !b.valid() {
		return nil
	}
	return b.memory.device
}

// Address returns where the buffer starts on its device, for Weft's own library. Unlike [Buffer.Pointer], it
// leaves the memory free to be collected if the buffer is forgotten.
func (b *Buffer) Address() (uintptr, error) {
	if err := b.acquire(); err != nil {
		return 0, err
	}
	defer b.memory.release()
	return uintptr(b.address()), nil
}

// First returns the address of the first element, for a loop or a kernel that runs on the host.
// It panics if the host cannot reach that.
func (b *Buffer) First() unsafe.Pointer {
	switch {
	case !b.valid():
		panic(failure(errNoBuffer, "Elems"))
	case b.length == 0:
		return pack.Nowhere()
	case b.memory.device.properties.Simulated && !b.memory.isGone():
		address := uintptr(b.address()) // which is the host's, and which the simulator keeps alive
		return *(*unsafe.Pointer)(unsafe.Pointer(&address))
	}
	if host := b.Host(); host != nil {
		return unsafe.Pointer(unsafe.SliceData(host))
	}
	panic("weft: Elems: the buffer is freed, or is on a GPU and this code runs on the host; use Download")
}

// Slice returns the elements from lo up to hi, in the same memory. It panics if they are out of range.
func (b *Buffer) Slice(lo, hi int, elemSize int64) *Buffer {
	// Slicing empty structs takes no memory, and panics in the words of Go's own check.
	length := len(make([]struct{}, b.Len())[lo:hi])
	return &Buffer{
		memory:   b.memory,
		offset:   b.offset + int64(lo)*elemSize,
		length:   length,
		elemSize: elemSize,
		isSlice:  true,
	}
}

// Free ends the use of the buffer and of its slices. It does not wait for the work that is queued on them.
func (b *Buffer) Free() error {
	var err error
	switch {
	case !b.valid():
		err = errNoBuffer
	case b.isSlice:
		err = errors.New("it is a Slice; free the buffer that it is part of")
	default:
		err = b.memory.free()
	}
	return failure(err, "freeing a buffer")
}
