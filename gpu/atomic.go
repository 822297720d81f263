package gpu

import (
	"sync/atomic"
	"unsafe"
)

// Atomic is the set of types that atomic operations work on.
//
// The operations work on any memory. They are relaxed, as CUDA's are: each is one step for all threads of
// the device, but orders no other access. For that use a fence, or package sync/atomic.
type Atomic interface {
	Integer | Float
}

// Integer is the set of 32- and 64-bit integer types.
type Integer interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | ~uintptr
}

func isFloat[T Atomic]() bool { return T(1)/2 != 0 }

// bitsOf returns the encoding of x.
func bitsOf[T Atomic](x T) uint64 {
	if unsafe.Sizeof(x) == 4 {
		return uint64(*(*uint32)(unsafe.Pointer(&x)))
	}
	return *(*uint64)(unsafe.Pointer(&x))
}

// AtomicLoad returns *p, which other threads may be changing.
func AtomicLoad[T Atomic](p *T) T {
	if unsafe.Sizeof(*p) == 4 {
		bits := atomic.LoadUint32((*uint32)(unsafe.Pointer(p)))
		return *(*T)(unsafe.Pointer(&bits))
	}
	bits := atomic.LoadUint64((*uint64)(unsafe.Pointer(p)))
	return *(*T)(unsafe.Pointer(&bits))
}

// AtomicStore sets *p, which other threads may be reading.
func AtomicStore[T Atomic](p *T, v T) { AtomicSwap(p, v) }

// AtomicCompareAndSwap sets *p to v if it has the bits of expected, and returns what it was.
func AtomicCompareAndSwap[T Atomic](p *T, expected, v T) (old T) {
	for {
		if old = AtomicLoad(p); bitsOf(old) != bitsOf(expected) {
			return old
		}
		if unsafe.Sizeof(*p) == 4 && atomic.CompareAndSwapUint32((*uint32)(unsafe.Pointer(p)), uint32(bitsOf(old)), uint32(bitsOf(v))) ||
			unsafe.Sizeof(*p) == 8 && atomic.CompareAndSwapUint64((*uint64)(unsafe.Pointer(p)), bitsOf(old), bitsOf(v)) {
			return old
		}
	}
}

// update replaces *p by next(*p) in one step, and returns what it was.
func update[T Atomic](p *T, next func(old T) T) T {
	for old := AtomicLoad(p); ; {
		seen := AtomicCompareAndSwap(p, old, next(old))
		if bitsOf(seen) == bitsOf(old) {
			return old
		}
		old = seen
	}
}

// AtomicSwap sets *p to v. Like all that follow, it takes one step and returns the old value.
func AtomicSwap[T Atomic](p *T, v T) (old T) { return update(p, func(T) T { return v }) }

// AtomicAdd adds v to *p. For float32 outside shared memory, a GPU flushes subnormal numbers to zero.
func AtomicAdd[T Atomic](p *T, v T) (old T) { return update(p, func(old T) T { return old + v }) }

// AtomicSub subtracts v from *p.
func AtomicSub[T Atomic](p *T, v T) (old T) { return AtomicAdd(p, -v) }

// AtomicAnd sets *p to *p & v.
func AtomicAnd[T Integer](p *T, v T) (old T) { return update(p, func(old T) T { return old & v }) }

// AtomicOr sets *p to *p | v.
func AtomicOr[T Integer](p *T, v T) (old T) { return update(p, func(old T) T { return old | v }) }

// AtomicXor sets *p to *p ^ v.
func AtomicXor[T Integer](p *T, v T) (old T) { return update(p, func(old T) T { return old ^ v }) }

// AtomicInc adds 1 to *p, or sets it to 0 if it has reached limit.
func AtomicInc[T ~uint | ~uint32 | ~uint64](p *T, limit T) (old T) {
	if unsafe.Sizeof(*p) == 4 {
		return T(inc32((*uint32)(unsafe.Pointer(p)), uint32(limit)))
	}
	return inc(p, limit)
}

// AtomicDec subtracts 1 from *p, or sets it to limit if it is 0 or above that.
func AtomicDec[T ~uint | ~uint32 | ~uint64](p *T, limit T) (old T) {
	if unsafe.Sizeof(*p) == 4 {
		return T(dec32((*uint32)(unsafe.Pointer(p)), uint32(limit)))
	}
	return dec(p, limit)
}

func inc[T Integer](p *T, limit T) T {
	return update(p, func(old T) T {
		if old >= limit {
			return 0
		}
		return old + 1
	})
}

func dec[T Integer](p *T, limit T) T {
	return update(p, func(old T) T { return min(old-1, limit) })
}

// AtomicMin sets *p to min(*p, v), which as in Go is NaN if either is.
func AtomicMin[T Atomic](p *T, v T) (old T) {
	if isFloat[T]() {
		return update(p, func(old T) T { return min(old, v) })
	}
	return integerMin(p, v)
}

// AtomicMax sets *p to max(*p, v), which as in Go is NaN if either is.
func AtomicMax[T Atomic](p *T, v T) (old T) {
	if isFloat[T]() {
		return update(p, func(old T) T { return max(old, v) })
	}
	return integerMax(p, v)
}

// AtomicNanMin is [AtomicMin], but takes the other number where one is NaN.
func AtomicNanMin[T Float](p *T, v T) (old T) {
	return update(p, func(old T) T { return min(numberOr(old, v), numberOr(v, old)) })
}

// AtomicNanMax is [AtomicMax], but takes the other number where one is NaN.
func AtomicNanMax[T Float](p *T, v T) (old T) {
	return update(p, func(old T) T { return max(numberOr(old, v), numberOr(v, old)) })
}

func numberOr[T Float](x, other T) T {
	if x != x {
		return other
	}
	return x
}

// These are the cases for which a GPU has an instruction.

func inc32(p *uint32, limit uint32) uint32 { return inc(p, limit) }
func dec32(p *uint32, limit uint32) uint32 { return dec(p, limit) }
func integerMin[T Atomic](p *T, v T) T     { return update(p, func(old T) T { return min(old, v) }) }
func integerMax[T Atomic](p *T, v T) T     { return update(p, func(old T) T { return max(old, v) }) }

// FenceBlock keeps the thread's memory accesses before it ahead of those after it, as its block sees them.
// On the simulator the atomics themselves order memory, so it does not notice a missing fence.
func FenceBlock() {}

// FenceDevice is [FenceBlock] for all threads of the device.
func FenceDevice() {}

// FenceSystem is [FenceBlock] for the host and all devices.
func FenceSystem() {}
