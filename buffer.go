package weft

import (
	"reflect"
	"unsafe"

	"github.com/weft-gpu/weft/internal/host"
)

// Buffer is an array of plain data in a device's memory. Its methods are safe for concurrent use.
//
// Each copy and fill has two forms. The plain one waits for its result. The one whose name ends in Async is queued
// on a stream, which must be of the buffer's device.
type Buffer[T any] host.Buffer

func (b *Buffer[T]) impl() *host.Buffer { return (*host.Buffer)(b) }

// AnyBuffer is a [*Buffer] of any type.
type AnyBuffer interface {
	untyped() (b *host.Buffer, elem reflect.Type)
}

func (b *Buffer[T]) untyped() (*host.Buffer, reflect.Type) {
	return (*host.Buffer)(b), reflect.TypeFor[T]()
}

// typed gives the results of one of package host's allocations their public types.
func typed[T any](b *host.Buffer, err error) (*Buffer[T], error) {
	return (*Buffer[T])(b), publicError(err)
}

func sizeOf[T any]() int64 { return int64(unsafe.Sizeof(*new(T))) }

// bytesOf returns the memory of a slice, not a copy of it.
func bytesOf[T any](s []T) []byte {
	start := (*byte)(unsafe.Pointer(unsafe.SliceData(s)))
	return unsafe.Slice(start, int64(len(s))*sizeOf[T]())
}

// Alloc returns a buffer of n zeroed elements. T must be plain data.
func Alloc[T any](dev *Device, n int) (*Buffer[T], error) {
	return typed[T](host.Alloc(dev.impl(), reflect.TypeFor[T](), n))
}

// AllocAsync is [Alloc] without a wait: the buffer is ready for the stream's later work, and for calls that wait.
// Memory that has been freed after the stream's earlier work can serve again at once.
func AllocAsync[T any](s *Stream, n int) (*Buffer[T], error) {
	return typed[T](host.AllocAsync(s.impl(), reflect.TypeFor[T](), n))
}

// Upload returns a buffer with a copy of data.
func Upload[T any](dev *Device, data []T) (*Buffer[T], error) {
	return typed[T](host.Upload(dev.impl(), reflect.TypeFor[T](), len(data), bytesOf(data)))
}

// Len returns the number of elements.
func (b *Buffer[T]) Len() int { return b.impl().Len() }

// Elems returns the elements, inside a loop or a kernel that captures the buffer or reaches it through its data.
// Nothing is copied. Elsewhere it panics, unless the host can reach the memory.
func (b *Buffer[T]) Elems() []T { return unsafe.Slice((*T)(b.impl().First()), b.Len()) }

// Slice returns the elements from lo up to hi, in the same memory. It panics if they are out of range.
func (b *Buffer[T]) Slice(lo, hi int) *Buffer[T] {
	return (*Buffer[T])(b.impl().Slice(lo, hi, sizeOf[T]()))
}

// Device returns the device that holds the buffer.
func (b *Buffer[T]) Device() *Device { return (*Device)(b.impl().Device()) }

// Free ends the use of the buffer and of its slices. It does not wait: the memory is released when the work
// that is queued on it is done. Freeing a [Buffer.Slice] is an error.
// A buffer that is forgotten is freed some time after it becomes unreachable; see [ReportLeaks].
func (b *Buffer[T]) Free() error { return publicError(b.impl().Free()) }

// Download returns a copy of the elements.
func (b *Buffer[T]) Download() ([]T, error) {
	data := make([]T, b.Len())
	if err := b.CopyTo(data); err != nil {
		return nil, err
	}
	return data, nil
}

// CopyTo copies the elements to dst, which must have the same length.
func (b *Buffer[T]) CopyTo(dst []T) error {
	return publicError(b.impl().CopyTo(nil, bytesOf(dst), len(dst)))
}

// CopyToAsync queues [Buffer.CopyTo]. Dst must be part of a pinned buffer, as Weft touches no other Go memory
// after a call has returned.
func (b *Buffer[T]) CopyToAsync(s *Stream, dst []T) error {
	return publicError(b.impl().CopyTo(s.orInvalid(), bytesOf(dst), len(dst)))
}

// CopyFrom sets the elements from src, which must have the same length.
func (b *Buffer[T]) CopyFrom(src []T) error {
	return publicError(b.impl().CopyFrom(nil, bytesOf(src), len(src)))
}

// CopyFromAsync queues [Buffer.CopyFrom]. If src is part of a pinned buffer, it is read in the stream's order.
// Other memory is read before the call returns.
func (b *Buffer[T]) CopyFromAsync(s *Stream, src []T) error {
	return publicError(b.impl().CopyFrom(s.orInvalid(), bytesOf(src), len(src)))
}

// CopyFromBuffer sets the elements from src, which must have the same length.
// It may be on another device, or overlap b.
func (b *Buffer[T]) CopyFromBuffer(src *Buffer[T]) error {
	return publicError(b.impl().CopyFromBuffer(nil, src.impl(), sizeOf[T]()))
}

// CopyFromBufferAsync queues [Buffer.CopyFromBuffer]. Between the simulator and a GPU it reads src before it returns.
func (b *Buffer[T]) CopyFromBufferAsync(s *Stream, src *Buffer[T]) error {
	return publicError(b.impl().CopyFromBuffer(s.orInvalid(), src.impl(), sizeOf[T]()))
}

// Fill sets every element to v.
func (b *Buffer[T]) Fill(v T) error {
	return publicError(b.impl().Fill(nil, bytesOf([]T{v})))
}

// FillAsync queues [Buffer.Fill].
func (b *Buffer[T]) FillAsync(s *Stream, v T) error {
	return publicError(b.impl().Fill(s.orInvalid(), bytesOf([]T{v})))
}
