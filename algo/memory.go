package algo

import (
	"errors"
	"reflect"
	"unsafe"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/host"
)

// An array in this file is an [Array] of T. Once a call has failed, the buffers that these functions return may be nil.
// They can still be asked their length, and passed to [call.launch].

// length returns the number of elements of an array.
func length[T any](array any) int {
	if slice, ok := array.([]T); ok {
		return len(slice)
	}
	return array.(*weft.Buffer[T]).Len()
}

// scratch returns zeroed memory that lasts for the call.
func scratch[T any](c *call, n int) *weft.Buffer[T] {
	if c.err != nil {
		return nil
	}
	b, err := weft.AllocAsync[T](c.stream, n)
	if c.check(err) {
		c.cleanups = append(c.cleanups, b.Free)
	}
	return b
}

// uncleared is [scratch] for memory that is written before it is read.
func uncleared[T any](c *call, n int) *weft.Buffer[T] {
	if c.err != nil {
		return new(weft.Buffer[T])
	}
	untyped, isGraphs, err := host.AllocUncleared((*host.Stream)(c.stream), reflect.TypeFor[T](), n)
	b := (*weft.Buffer[T])(untyped)
	if c.check(err) && !isGraphs {
		c.cleanups = append(c.cleanups, b.Free)
	}
	return b
}

// input returns an array that is only read, as a buffer. A host slice is copied to the device.
func input[T any](c *call, array any) *weft.Buffer[T] {
	slice, onHost := array.([]T)
	if !onHost {
		return array.(*weft.Buffer[T])
	}
	b := scratch[T](c, len(slice))
	if c.err == nil {
		start := (*byte)(unsafe.Pointer(unsafe.SliceData(slice)))
		c.err = (*host.Stream)(c.stream).FollowHost(unsafe.Slice(start, len(slice)*sizeOf[T]()))
	}
	if c.err == nil {
		c.err = b.CopyFromAsync(c.stream, slice)
	}
	return b
}

// output returns an array of which every element will be written, as a buffer.
// A host slice is copied only back, when the call ends.
func output[T any](c *call, array any) *weft.Buffer[T] {
	slice, onHost := array.([]T)
	if !onHost {
		return array.(*weft.Buffer[T])
	}
	b := scratch[T](c, len(slice))
	c.results = append(c.results, func() error { return b.CopyTo(slice) })
	return b
}

// inputAndOutput is [output] for an array that is also read, or is written only in part.
// A host slice is copied both ways.
func inputAndOutput[T any](c *call, array any) *weft.Buffer[T] {
	b := input[T](c, array)
	if slice, onHost := array.([]T); onHost {
		c.results = append(c.results, func() error { return b.CopyTo(slice) })
	}
	return b
}

// result returns a buffer of one element, which is copied to *to when the call ends. If it fits, the element lies in
// the worker's pinned memory. A kernel writes straight to that, which spares an allocation and a copy from the device.
func result[T any](c *call, to *T) *weft.Buffer[T] {
	if sizeOf[T]() > pinnedBytes || c.err != nil {
		return output[T](c, unsafe.Slice(to, 1))
	}
	address, err := (*host.Buffer)(c.pinned).Address()
	b, wrapErr := weft.WrapPointer[T](c.device, address, 1)
	c.check(errors.Join(err, wrapErr))
	c.results = append(c.results, func() error {
		*to = *(*T)(unsafe.Pointer(&c.pinned.Host()[0]))
		return nil
	})
	return b
}

// addressOf returns where a buffer starts. It ignores that one may be freed, which the launch reports.
func addressOf[T any](b *weft.Buffer[T]) uintptr {
	address, _ := (*host.Buffer)(b).Address()
	return address
}

// overlap reports whether two buffers share memory.
func overlap[A, B any](a *weft.Buffer[A], b *weft.Buffer[B]) bool {
	aStart, bStart := addressOf(a), addressOf(b)
	aEnd := aStart + uintptr(a.Len()*sizeOf[A]())
	bEnd := bStart + uintptr(b.Len()*sizeOf[B]())
	return aStart < bEnd && bStart < aEnd
}

// apart returns src, or a copy of it if it overlaps dst. Otherwise one block could overwrite what another has yet to
// read.
func apart[A, R any](c *call, dst *weft.Buffer[R], src *weft.Buffer[A]) *weft.Buffer[A] {
	if c.err != nil {
		return nil
	}
	if !overlap(dst, src) {
		return src
	}
	copied := scratch[A](c, src.Len())
	if c.err == nil {
		c.err = copied.CopyFromBufferAsync(c.stream, src)
	}
	return copied
}

// apartOrSame is [apart] for a kernel that can work in place, because it reads each element before it writes the one
// of that index. No copy is made if the two are the very same elements.
func apartOrSame[A, R any](c *call, dst *weft.Buffer[R], src *weft.Buffer[A]) *weft.Buffer[A] {
	if c.err == nil && addressOf(dst) == addressOf(src) && sizeOf[A]() == sizeOf[R]() {
		return src
	}
	return apart(c, dst, src)
}
