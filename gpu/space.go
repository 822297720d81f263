package gpu

import "unsafe"

// Some instructions take only addresses in one kind of memory, or aligned ones, and any other ruins the CUDA context.
// So the functions that use them ask first. The compiler replaces those below, and knows most answers beforehand.

// isShared reports whether p points into the shared memory of the thread's own block.
func isShared[T any](t Thread, p *T) bool { return t.sim().IsShared(unsafe.Pointer(p)) }

// isGlobal reports whether p points into global memory. The simulator cannot tell that from a thread's own.
func isGlobal[T any](t Thread, p *T) bool { return !t.sim().IsInCluster(unsafe.Pointer(p)) }

// address returns p as a number, of which only the lowest bits are of use.
func address[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

// sizeOf returns the bytes of a T.
func sizeOf[T any]() int {
	var x T
	return int(unsafe.Sizeof(x))
}

// bytesAt returns the memory from p on, for the simulator.
func bytesAt[T any](p *T, size int) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), size) }
