package language_test

import (
	"math"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// floatExtremes has the shapes that an assembler could take for a saturation, or for a number that is never NaN.
func floatExtremes[T float32 | float64](x, y T) [8]T {
	return [8]T{
		min(x, y), max(x, -y, 2), min(max(x, 0), 1), max(min(x*y, 1), 0),
		max(x*x, 0), min(x, -x), max(x, -x), min(x, T(math.Inf(1))),
	}
}

// A GPU before sm_80 has no instruction that keeps a NaN, and gets a test for one.
func TestFloatMinAndMax(t *testing.T) {
	Binary(t, "float32", floatExtremes[float32], Floats[float32](), Floats[float32]())
	Binary(t, "float64", floatExtremes[float64], Floats[float64](), Floats[float64]())

	WantText(t, PTX(t, floatExtremes[float32], weft.Arch("sm_80")), "min.NaN.f32", "max.NaN.f32", "!setp", "!selp")
	WantText(t, PTX(t, floatExtremes[float32], weft.Arch("sm_75")), "setp.nan.f32", "!.NaN")
}

// widenedForMath calls package math as a program does that has only float32.
func widenedForMath(x, y float32) (out struct {
	narrow [8]float32
	wide   [4]float64
	less   [2]bool
}) {
	a, b := float64(x), float64(y)
	out.narrow = [8]float32{
		float32(math.Sqrt(a)), float32(math.Max(a, b)), float32(math.Min(a, 0)), float32(math.Max(a, 0.1)),
		float32(math.Round(a)), float32(math.RoundToEven(math.Abs(b))), float32(math.Copysign(a, b)),
		float32(math.Sqrt(math.Sqrt(a))),
	}
	out.wide = [4]float64{math.Sqrt(a), math.Floor(a) + math.Ceil(b), math.Min(math.Trunc(a), 1e300), math.Max(b, 0.1)}
	out.less = [2]bool{math.Abs(a) < b, a <= 0.1}
	return out
}

func TestFloat32ThroughPackageMath(t *testing.T) {
	inputs := append(Floats[float32](), 0.1, 2.5, -3.5)
	Binary(t, "widened", widenedForMath, inputs, inputs)
}

// clampedToInt has clamps on both sides of a conversion, and some that do not limit it to 32 bits.
func clampedToInt[T float32 | float64](x T, size int16) [8]int {
	n := int(size)
	return [8]int{
		int(min(max(x, 0), T(n-1))),
		int(max(min(x, T(n)), -5)),
		int(math.Floor(float64(min(max(x, -7), 9)))),
		int(min(max(x, 0.5), 9.5)),
		int(min(max(x, 0), 1<<40)),
		min(max(int(x), 0), n-1),
		max(min(int(x), math.MaxInt32), math.MinInt32),
		min(int(x), n) + min(max(int(x), 0), 1<<31),
	}
}

// seenBothWays uses one integer with and without a clamp.
func seenBothWays(x float32) [2]int {
	i := int(x)
	return [2]int{i, min(max(i, -5), 5)}
}

// A GPU converts a float32 NaN to the least int64, but to the int32 0. Two conversions would give -2⁶³ and 0 here.
func TestNaNBecomesOneInteger(t *testing.T) {
	WantText(t, PTX(t, seenBothWays), "cvt.rzi.s64.f32", "!cvt.rzi.s32")
}

func TestClampedConversions(t *testing.T) {
	inputs := []float64{0, -0.5, 0.75, -6.5, 8.5, 99, 100.5, 1 << 31, -1 << 31, 1 << 33, -1 << 33, 1e18, -1e18}
	narrow := Fill(len(inputs), func(i int) float32 { return float32(inputs[i]) })
	sizes := []int16{-9, 0, 1, 100, math.MaxInt16}
	Binary(t, "float32", clampedToInt[float32], narrow, sizes)
	Binary(t, "float64", clampedToInt[float64], inputs, sizes)
}

// Go leaves int(NaN) open. But programs count on its being no index, as on amd64, and a GPU's own conversion agrees.
func TestTestedConversionsKeepTheirValue(t *testing.T) {
	dev := GPU(t)
	count := weft.JIT(func(t gpu.Thread, narrow []float32, wide []float64, counts []int32) {
		if bin := int(gpu.Sqrt(narrow[t.Lane()])); bin >= 0 && bin < len(counts) {
			gpu.AtomicAdd(&counts[bin], 1)
		}
		if bin := int(wide[t.Lane()]); bin >= 0 && bin < len(counts) {
			gpu.AtomicAdd(&counts[bin], 10)
		}
	})
	counts := make([]int32, 3)
	OK(t, dev.Launch(count, weft.Blocks(1).Threads(4),
		[]float32{-1, 4, 1e30, 0.5}, []float64{math.NaN(), 1.5, 1 << 32, -0.5}, counts))
	Same(t, counts, []int32{11, 10, 1})

	index := weft.JIT(func(_ gpu.Thread, x float32, counts []int32) { counts[int(x)]++ })
	WantError(t, dev.Launch(index, One, float32(1<<40), counts), "index out of range [1099511627776]")
}
