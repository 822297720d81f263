package gpu

import "math"

// ShortFloat is the types that [MulAdd] takes.
type ShortFloat interface {
	Float16 | BFloat16 | Float8E4M3 | Float8E5M2
	Float32() float32
	mulAdd(t Thread, a [4]uint32, b [2]uint32, c Accumulator[float32]) Accumulator[float32]
}

// MulAdd returns a×b + c, which the tensor cores compute for a whole warp. It needs sm_80, and for 8-bit floats sm_89.
//
// All 32 lanes must make the call together, or it panics. A GPU adds the terms in an order and with a rounding of its
// own, so the last bits may differ from the simulator's.
func MulAdd[T ShortFloat](t Thread, a FragmentA[T], b FragmentB[T], c Accumulator[float32]) Accumulator[float32] {
	t.checkWholeWarp()
	var kind T
	return kind.mulAdd(t, a.words, b.words, c)
}

// MulAddTF32 is [MulAdd] for float32 factors, which it first rounds to the 11 leading bits, with ties away from zero.
func MulAddTF32(t Thread, a FragmentA[float32], b FragmentB[float32], c Accumulator[float32]) Accumulator[float32] {
	t.checkWholeWarp()
	left := [4]uint32{toTF32(a.words[0]), toTF32(a.words[1]), toTF32(a.words[2]), toTF32(a.words[3])}
	return mmaTF32(t, left, [2]uint32{toTF32(b.words[0]), toTF32(b.words[1])}, c)
}

// MulAddFloat64 is [MulAdd] at the full precision of float64.
func MulAddFloat64(t Thread, a FragmentA[float64], b FragmentB[float64], c Accumulator[float64]) Accumulator[float64] {
	t.checkWholeWarp()
	return mmaFloat64(t, [2]float64{a.At(0), a.At(1)}, b.At(0), c)
}

// MulAddInt8 is [MulAdd] for integers. It is exact, and a sum that is too large wraps around.
func MulAddInt8(t Thread, a FragmentA[int8], b FragmentB[int8], c Accumulator[int32]) Accumulator[int32] {
	t.checkWholeWarp()
	return mmaInt8(t, a.words, b.words, c)
}

// checkWholeWarp panics unless all 32 lanes are at this call. Without that, a GPU's product hangs or gives junk.
func (t Thread) checkWholeWarp() {
	if gatherWarp(t) != FullMask {
		panic("gpu: a matrix product needs all 32 lanes of the warp at the same call")
	}
}

// toTF32 rounds the bits of a float32. The tensor cores would just drop the last 13, which can make a NaN infinite.
func toTF32(bits uint32) uint32 {
	const dropped, infinity = 1<<13 - 1, 0xFF << 23
	rounded := bits + (dropped+1)/2
	if bits<<1 > infinity<<1 {
		rounded = math.MaxInt32
	}
	return rounded &^ dropped
}

// A method chooses the instruction. After a type switch, code that is not optimised would hold all four.

func (Float16) mulAdd(t Thread, a [4]uint32, b [2]uint32, c Accumulator[float32]) Accumulator[float32] {
	return mmaFloat16(t, a, b, c)
}

func (BFloat16) mulAdd(t Thread, a [4]uint32, b [2]uint32, c Accumulator[float32]) Accumulator[float32] {
	return mmaBFloat16(t, a, b, c)
}

func (Float8E4M3) mulAdd(t Thread, a [4]uint32, b [2]uint32, c Accumulator[float32]) Accumulator[float32] {
	return mmaE4M3(t, a, b, c)
}

func (Float8E5M2) mulAdd(t Thread, a [4]uint32, b [2]uint32, c Accumulator[float32]) Accumulator[float32] {
	return mmaE5M2(t, a, b, c)
}

// The compiler replaces gatherWarp and the functions whose names start with mma. Their bodies are the simulator's.

// gatherWarp waits for the lanes that have not ended, and returns those that are then at the same place.
func gatherWarp(t Thread) uint32 {
	t.sim().Meet("matrix product", FullMask, nil)
	return ActiveMask(t)
}

func mmaFloat16(t Thread, a [4]uint32, b [2]uint32, c Accumulator[float32]) Accumulator[float32] {
	return floatProduct(t, a, b, c, Float16.Float32)
}

func mmaBFloat16(t Thread, a [4]uint32, b [2]uint32, c Accumulator[float32]) Accumulator[float32] {
	return floatProduct(t, a, b, c, BFloat16.Float32)
}

func mmaE4M3(t Thread, a [4]uint32, b [2]uint32, c Accumulator[float32]) Accumulator[float32] {
	return floatProduct(t, a, b, c, Float8E4M3.Float32)
}

func mmaE5M2(t Thread, a [4]uint32, b [2]uint32, c Accumulator[float32]) Accumulator[float32] {
	return floatProduct(t, a, b, c, Float8E5M2.Float32)
}

func mmaTF32(t Thread, a [4]uint32, b [2]uint32, c Accumulator[float32]) Accumulator[float32] {
	return floatProduct(t, a, b, c, func(x float32) float32 { return x })
}

func mmaInt8(t Thread, a [4]uint32, b [2]uint32, c Accumulator[int32]) Accumulator[int32] {
	eachTerm(t, a, b, func(i int, x, y int8) { c[i] += int32(x) * int32(y) })
	return c
}

func mmaFloat64(t Thread, a [2]float64, b float64, c Accumulator[float64]) Accumulator[float64] {
	var left FragmentA[float64]
	var right FragmentB[float64]
	left.Set(0, a[0])
	left.Set(1, a[1])
	right.Set(0, b)
	eachTerm(t, left.words, right.words, func(i int, x, y float64) { c[i] = math.FMA(x, y, c[i]) })
	return c
}

func floatProduct[T Factor](t Thread, a [4]uint32, b [2]uint32, c [4]float32, widen func(T) float32) [4]float32 {
	var sums [4]float64
	eachTerm(t, a, b, func(i int, x, y T) { sums[i] += float64(widen(x)) * float64(widen(y)) })
	for i, sum := range sums {
		c[i] = float32(float64(c[i]) + sum)
	}
	return c
}

// eachTerm meets the other lanes, and gives add the factors of each term of the thread's four sums.
func eachTerm[T Factor](t Thread, a [4]uint32, b [2]uint32, add func(i int, x, y T)) {
	type factors struct {
		a [4]uint32
		b [2]uint32
	}
	lanes := &t.sim().Meet("matrix product", FullMask, &factors{a, b}).Values

	// line returns a line of either matrix, which four lanes have between them.
	line := func(wanted, lines int, wordsOf func(*factors) []uint32) (elements [lineBytes]T) {
		first := wanted % 8 * 4
		for lane := first; lane < first+4; lane++ {
			for i := range elementsOfLane[T](lines) {
				if line, along := placeInLines[T](lane, i, lines); line == wanted {
					elements[along] = unpack[T](wordsOf(lanes[lane].(*factors)), i)
				}
			}
		}
		return elements
	}
	for i := range 4 {
		row, col := placeInAccumulator(t.Lane(), i)
		x := line(row, linesOfA, func(f *factors) []uint32 { return f.a[:] })
		y := line(col, linesOfB, func(f *factors) []uint32 { return f.b[:] })
		for k := range lineBytes / sizeOf[T]() {
			add(i, x[k], y[k])
		}
	}
}
