package host

import (
	"errors"
	"fmt"

	"github.com/weft-gpu/weft/internal/device"
)

// Each copy and fill is queued on s, which must be a stream of the buffer's device. If s is nil, it waits.

// CopyTo copies the buffer to dst, which is the bytes of a slice of n elements.
func (b *Buffer) CopyTo(s *Stream, dst []byte, n int) error {
	return failure(b.download(s, dst, n), "copying from a buffer")
}

// CopyFrom sets the buffer from src, which is the bytes of a slice of n elements.
func (b *Buffer) CopyFrom(s *Stream, src []byte, n int) error {
	return failure(b.upload(s, src, n), "copying to a buffer")
}

// CopyFromBuffer sets the buffer from src, which may be on another device, or overlap it.
func (b *Buffer) CopyFromBuffer(s *Stream, src *Buffer, elemSize int64) error {
	return failure(b.copyBuffer(s, src, elemSize), "copying between buffers")
}

// Fill sets every element to the one whose bytes are given.
func (b *Buffer) Fill(s *Stream, element []byte) error {
	size := int64(b.Len()) * int64(len(element))
	fill := func(q device.Queue) error {
		if size == 0 {
			return nil
		}
		return q.Fill(b.address(), size, element)
	}
	return failure(submitOnBuffers(s, fill, b), "filling a buffer")
}

func (b *Buffer) download(s *Stream, dst []byte, n int) error {
	if err := b.checkSliceLength(n); err != nil {
		return err
	}
	if mapped := b.memory.device.findMapped(dst); mapped != nil {
		return copyOnDevice(s, mapped, b, int64(len(dst)))
	}

	download := func(q device.Queue) error {
		if len(dst) == 0 {
			return nil
		}
		if s != nil { // ordinary Go memory is never touched after a call has returned
			return errors.New("a queued copy can write only pinned memory of the same device; " +
				"use AllocPinned or Pin, or copy and wait")
		}
		return q.Download(dst, b.address())
	}
	return submitOnBuffers(s, download, b)
}

func (b *Buffer) upload(s *Stream, src []byte, n int) error {
	if err := b.checkSliceLength(n); err != nil {
		return err
	}
	if mapped := b.memory.device.findMapped(src); mapped != nil {
		return copyOnDevice(s, b, mapped, int64(len(src)))
	}

	upload := func(q device.Queue) error {
		if len(src) == 0 {
			return nil
		}
		return q.Upload(b.address(), src)
	}
	return submitOnBuffers(s, upload, b)
}

// checkSliceLength makes sure that b can be copied to or from a host slice of n elements.
func (b *Buffer) checkSliceLength(n int) error {
	if !b.valid() {
		return errNoBuffer
	}
	if n != b.length {
		return fmt.Errorf("the buffer has length %d, and the slice %d", b.length, n)
	}
	return nil
}

func (b *Buffer) copyBuffer(s *Stream, src *Buffer, elemSize int64) error {
	if !b.valid() || !src.valid() {
		return errNoBuffer
	}
	if b.length != src.length {
		return fmt.Errorf("the buffer has length %d, and its source %d", b.length, src.length)
	}

	size := int64(b.length) * elemSize
	if b.memory.device.properties.Simulated == src.memory.device.properties.Simulated {
		return copyOnDevice(s, b, src, size)
	}

	// The simulator and a GPU cannot reach each other's memory, so the data goes through the host.
	data := make([]byte, size)
	if err := src.CopyTo(nil, data, src.length); err != nil {
		return err
	}
	return b.upload(s, data, b.length)
}

// copyOnDevice has dst's device copy size bytes from src, which it must be able to reach.
func copyOnDevice(s *Stream, dst, src *Buffer, size int64) error {
	work := func(q device.Queue) error {
		sameMemory := dst.memory == src.memory
		distance := max(dst.offset-src.offset, src.offset-dst.offset)
		switch {
		case size == 0, sameMemory && distance == 0:
			return nil
		case sameMemory && distance < size:
			return copyOverlapping(q, dst, src, size)
		}
		return q.Copy(dst.address(), src.address(), size, src.memory.device.backend)
	}
	return submitOnBuffers(s, work, dst, src)
}

// copyOverlapping goes through a temporary, as a queue copies only memory that does not overlap.
func copyOverlapping(q device.Queue, dst, src *Buffer, size int64) error {
	d := dst.memory.device
	temporary, err := d.takeFromPool(q, size)
	if err != nil {
		return err
	}
	return errors.Join(
		q.Copy(temporary, src.address(), size, d.backend),
		q.Copy(dst.address(), temporary, size, d.backend),
		q.Free(temporary),
	)
}

// submitOnBuffers is [Device.submit] for work on some buffers, on the device of the first.
func submitOnBuffers(s *Stream, work func(q device.Queue) error, buffers ...*Buffer) error {
	var uses []*allocation
	for _, b := range buffers {
		if !b.valid() {
			return errNoBuffer
		}
		uses = append(uses, b.memory)
	}

	d := uses[0].device
	if s.valid() && s.device != d {
		return fmt.Errorf("the buffer is on another device (%s) than the stream (%s)", d, s.device)
	}
	return holding(uses, func() error { return d.submit(s, uses, work) })
}
