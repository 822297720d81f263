package weft

import (
	"fmt"
	"log"
	"os"
	"reflect"
	"runtime"
	"strconv"
	"unsafe"

	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/host"
)

// This file has the buffers whose memory is shared with the host, with other libraries or with other processes;
// the reports of those that are forgotten; and mirrors.

// AllocPinned returns a zeroed buffer in host memory that is pinned, and mapped for the device.
// Its [Buffer.Host] slice can take part in queued copies, which are then fastest and overlap with kernels.
// A kernel reaches it in place, over the bus, if it is given the buffer, or in a queued launch, the slice.
// It stays pinned for as long as the program has the buffer or the slice. After Free, it is ordinary Go memory.
func AllocPinned[T any](dev *Device, n int) (*Buffer[T], error) {
	return typed[T](host.Reserve(dev.impl(), device.Pinned, reflect.TypeFor[T](), n))
}

// Pin is [AllocPinned] for a slice that the program has already: [Buffer.Host] is data itself, and nothing is copied.
// Free unpins it, and leaves its elements as they are. So does forgetting the buffer, even if the slice is kept.
//
// The slice may be any writable memory, on Go's heap or not. Memory that the program unmaps itself must stay until the
// buffer is freed and its work is done. No element can be in two pinned buffers at a time, even of two devices. To pin
// again what has been freed waits for the device.
func Pin[T any](dev *Device, data []T) (*Buffer[T], error) {
	return typed[T](host.Pin(dev.impl(), reflect.TypeFor[T](), len(data), bytesOf(data)))
}

// AllocManaged returns a zeroed buffer whose pages the driver moves to whoever uses them.
// Its [Buffer.Host] slice must not be used after Free. Where the host must not touch such memory while a kernel
// runs, as on Windows, WSL and Tegra, it is [AllocPinned].
func AllocManaged[T any](dev *Device, n int) (*Buffer[T], error) {
	return typed[T](host.Reserve(dev.impl(), device.Managed, reflect.TypeFor[T](), n))
}

// Host returns the elements of a pinned or managed buffer, and nil for any other, or for one that is freed.
// Wait for the work that uses them before touching them.
func (b *Buffer[T]) Host() []T {
	bytes := b.impl().Host()
	if bytes == nil {
		return nil
	}
	first := (*T)(unsafe.Pointer(unsafe.SliceData(bytes)))
	return unsafe.Slice(first, b.Len())
}

// Pointer returns the buffer's address on its device, for other libraries. They must be done with it before Free.
// [Stream.Native] sees to that by itself.
func (b *Buffer[T]) Pointer() (uintptr, error) { return b.impl().Pointer() }

// WrapPointer returns a buffer for n elements of device memory that others own. Free only ends Weft's use of it.
func WrapPointer[T any](dev *Device, pointer uintptr, n int) (*Buffer[T], error) {
	return typed[T](host.WrapPointer(dev.impl(), reflect.TypeFor[T](), pointer, n))
}

// AllocShareable is [Alloc] for a buffer that other processes can open with its [Buffer.IPCHandle].
func AllocShareable[T any](dev *Device, n int) (*Buffer[T], error) {
	return typed[T](host.Reserve(dev.impl(), device.Shareable, reflect.TypeFor[T](), n))
}

// IPCHandle returns bytes with which another process of this machine can [OpenIPC] the buffer. That process must
// have freed it before this one does. Weft does not order work between processes.
func (b *Buffer[T]) IPCHandle() ([]byte, error) { return b.impl().IPCHandle(sizeOf[T]()) }

// OpenIPC returns another process's buffer. Free ends only this process's use of it.
func OpenIPC[T any](dev *Device, handle []byte) (*Buffer[T], error) {
	return typed[T](host.OpenIPC(dev.impl(), reflect.TypeFor[T](), handle))
}

// Leak is a buffer that became unreachable without a Free.
type Leak struct {
	Device *Device
	Bytes  int64
	Stack  []runtime.Frame // of its allocation, if leaks were reported then
	// Kept says that the memory is not released, since the program has had its address and may still use that.
	Kept bool
}

// String describes the leak, with its stack.
func (l Leak) String() string {
	return fmt.Sprintf("a buffer of %d bytes on %s was never freed%s", l.Bytes, l.Device, host.StackText(l.Stack))
}

// ReportLeaks has report called, on a goroutine of its own, for each buffer that the garbage collector finds
// forgotten. Nil stops that. With WEFT_LEAKS=1 a program starts with a report that logs.
func ReportLeaks(report func(Leak)) {
	if report == nil {
		host.ReportLeaks(nil)
		return
	}
	host.ReportLeaks(func(l host.Leak) {
		report(Leak{Device: (*Device)(l.Device), Bytes: l.Bytes, Stack: l.Stack, Kept: l.Kept})
	})
}

func init() {
	if on, _ := strconv.ParseBool(os.Getenv("WEFT_LEAKS")); on {
		ReportLeaks(func(l Leak) { log.Print("weft: ", l) })
	}
}

// Mirror is a copy of Go data that stays on a device, so that loops and kernels need not copy it each time.
// They go on using the data's own pointers and slices: whatever leads into a mirror leads to the copy.
//
// Code on the device may change the copy's numbers, but not its pointers, slices, strings or interfaces.
// The two sides agree only after [Mirror.Refresh] or [Mirror.Fetch]. Without a GPU they are the same memory.
// Its methods are safe for concurrent use.
type Mirror host.Mirror

func (m *Mirror) impl() *host.Mirror { return (*host.Mirror)(m) }

// NewMirror copies all that root leads to, which is usually a pointer or a slice. The mirror lasts until it is freed.
func NewMirror(dev *Device, root any) (*Mirror, error) {
	m, err := host.NewMirror(dev.impl(), root)
	return (*Mirror)(m), err
}

// Refresh copies the host's data to the device again, after the work that is queued on the mirror.
// The graphs that use it stay valid if the data has the same objects as before.
func (m *Mirror) Refresh() error { return m.impl().Refresh() }

// Fetch waits for the work that is queued on the mirror, and copies to the host what the device has changed.
func (m *Mirror) Fetch() error { return m.impl().Fetch() }

// Free ends the mirror, and drops the changes that have not been fetched. Launches copy the data again afterwards.
func (m *Mirror) Free() error { return m.impl().Free() }
