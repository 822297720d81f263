package passes_test

import (
	"math"
	"math/bits"

	"github.com/weft-gpu/weft/gpu"
)

var arithmeticCases = []passCase{{
	pass: "gather-warp-once", claim: "products share a test of their warp, unless a lane may panic between them",
	kernel: multiplyThrice, holds: hasExactly(ptx, 2, `activemask`),
}, {
	pass: "chain-carries", claim: "a long sum takes one instruction for 32 bits",
	kernel: addLong, holds: hasExactly(sass, 11, `IADD3\.X R|IMAD\.X R`),
}, {
	pass: "narrow-floats", claim: "package math takes no float64 for a float32",
	kernel: throughMath, holds: lacks(ptx, `f64`),
}, {
	pass: "narrow-conversions", claim: "a clamped position needs no check",
	kernel: lookUpPosition, holds: lacks(checks, "index out of range"),
}, {
	pass: "narrow-conversions", claim: "a conversion that is then clamped takes 32 bits",
	kernel: binOf, holds: lacks(ptx, `cvt\.rzi\.s64`),
}, {
	pass: "narrow-tested-conversions", claim: "so does one that is tested",
	kernel: countInRange, holds: lacks(ptx, `cvt\.rzi\.s64`),
}, {
	pass: "simplify-shifts", claim: "a shift by a variable is one instruction",
	kernel: shiftBoth, holds: lacks(ptx, `selp|setp`),
}}

func throughMath(x, y float32) float32 {
	length := float32(math.Sqrt(math.Abs(float64(x))))
	return length + float32(math.Max(math.Floor(float64(x)), float64(y)))
}

func lookUpPosition(_ gpu.Thread, table *[100]float32, x *float32) {
	*x = table[int(math.Max(0, math.Min(float64(*x), 99)))]
}

func binOf(x float32) int { return min(max(int(x), 0), 255) }

func shiftBoth(x uint32, y uint64, n uint32, m uint8) (uint32, uint64) { return x << n, y >> m }

func addLong(_ gpu.Thread, x, y *[6]uint64) {
	var carry uint64
	sum, other := *x, *y
	for i := range sum {
		sum[i], carry = bits.Add64(sum[i], other[i], carry)
	}
	*x = sum
}

func countInRange(_ gpu.Thread, x float32, counts []int32) {
	if bin := int(x); bin >= 0 && bin < len(counts) {
		counts[bin]++
	}
}

func multiplyThrice(t gpu.Thread, a gpu.FragmentA[int8], b gpu.FragmentB[int8], x []int32) {
	sum := gpu.MulAddInt8(t, a, b, gpu.MulAddInt8(t, a, b, gpu.Accumulator[int32]{}))
	x[sum[0]] = 1
	x[0] = gpu.MulAddInt8(t, a, b, sum)[1]
}
