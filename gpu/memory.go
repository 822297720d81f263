package gpu

import "unsafe"

// Vec2 is two values that a GPU loads or stores with one instruction, if the pair is aligned to its size.
// The elements of a buffer, a host slice or a shared array of Vec2 are so aligned, as are those that [AsVec2] returns.
type Vec2[T any] struct{ X, Y T }

// Vec4 is a [Vec2] of four values. One instruction moves at most 16 bytes.
type Vec4[T any] struct{ X, Y, Z, W T }

// AsVec2 returns the elements of s as pairs, in the same memory. An element that is left over is not in the result.
//
// It panics unless s starts at a multiple of a pair's size, or of 16 bytes. Buffers, host slices and shared arrays do;
// local arrays, and what a kernel allocates, may not.
func AsVec2[T any](s []T) []Vec2[T] { return unsafe.Slice(aligned[Vec2[T]](s), len(s)/2) }

// AsVec4 is [AsVec2] for groups of four.
func AsVec4[T any](s []T) []Vec4[T] { return unsafe.Slice(aligned[Vec4[T]](s), len(s)/4) }

// aligned returns the start of s as a vector V, and panics if one instruction could not reach it there.
func aligned[V, T any](s []T) *V {
	p := unsafe.Pointer(unsafe.SliceData(s))

	// The alignment is the greatest power of two, up to 16, that divides the size: the lowest bit set in either.
	size := unsafe.Sizeof(*new(V)) | 16
	alignment := size & -size

	// A slice without capacity points to no element, and where it does point differs between Go and a GPU.
	if uintptr(p)&(alignment-1) != 0 && cap(s) > 0 {
		panic("gpu: the slice is not aligned for vectors")
	}
	return assumeAligned[V](p)
}

// assumeAligned converts p. The compiler knows it by name, and learns from it that p is aligned for a V.
//
// A short slice has too few bytes for one V. None of them is then read, so Go's check of pointers must not object.
//
//go:nocheckptr
func assumeAligned[V any](p unsafe.Pointer) *V { return (*V)(p) }

// LoadStreaming returns *p, and hints that it will not be read again soon (PTX's ld.cs).
// Like the other hints it changes no result, and applies to each number in a T by itself.
func LoadStreaming[T any](p *T) T { return *p }

// LoadL2 returns *p, and does not keep it in the multiprocessor's own cache (ld.cg).
func LoadL2[T any](p *T) T { return *p }

// LoadLastUse returns *p, and hints that its cache line is no longer needed (ld.lu).
func LoadLastUse[T any](p *T) T { return *p }

// LoadUncached returns *p, fetched again if it is host memory (ld.cv). So a loop can poll with it.
func LoadUncached[T any](p *T) T { return *p }

// StoreStreaming sets *p, and hints that it will not be read soon (st.cs).
func StoreStreaming[T any](p *T, v T) { *p = v }

// StoreL2 sets *p, and does not keep it in the multiprocessor's own cache (st.cg).
func StoreL2[T any](p *T, v T) { *p = v }

// StoreWriteThrough sets *p, and writes it through to host memory (st.wt).
func StoreWriteThrough[T any](p *T, v T) { *p = v }
