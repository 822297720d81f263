package gpu

import (
	"sync/atomic"
	"unsafe"
)

// Atomic is the set of types that atomic operations work on.
type Atomic interface {
	Integer | Float
}

// Integer is the set of 32- and 64-bit integer types.
type Integer interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | ~uintptr
}

// update replaces *p by next(*p) in one step, and returns what it was.
func update[T Atomic](p *T, next func(old T) T) T {
	if unsafe.Sizeof(*p) == 4 {
		return updateBits(p, next, atomic.LoadUint32, atomic.CompareAndSwapUint32)
	}
	return updateBits(p, next, atomic.LoadUint64, atomic.CompareAndSwapUint64)
}

func updateBits[T Atomic, B uint32 | uint64](p *T, next func(T) T, load func(*B) B, swap func(*B, B, B) bool) T {
	for word := (*B)(unsafe.Pointer(p)); ; {
		bits := load(word)
		old := *(*T)(unsafe.Pointer(&bits))
		updated := next(old)
		if swap(word, bits, *(*B)(unsafe.Pointer(&updated))) {
			return old
		}
	}
}

// AtomicAdd adds v to *p in one step, and returns the old value.
func AtomicAdd[T Atomic](p *T, v T) (old T) { return update(p, func(old T) T { return old + v }) }
