package tile

import (
	"fmt"
	"math"

	"github.com/weft-gpu/weft/gpu"
)

// Sum is the set of types in which products are added up.
type Sum interface{ float32 | float64 | int32 }

// Factor is the set of types that can be multiplied.
type Factor interface {
	Sum | int8 | uint8 | gpu.Float16 | gpu.BFloat16 | gpu.Float8E4M3 | gpu.Float8E5M2
}

// MulAdd returns sum + a×b, for a matrix product. The sum is of int32 for integers, of float64 for float64, and of
// float32 for all other floats. Integers wrap. Floats are added in an order of the device's choice.
//
// Tensor cores take all factors but float32 and int32. They are fastest if the sum has at least 64 rows, and a's rows
// have at least 128 bytes.
func MulAdd[S Sum, T Factor](sum Tile[S], a, b Tile[T]) Tile[S] {
	if !sums[S, T]() {
		panic(fmt.Sprintf("tile: products of %T cannot be added to %T", *new(T), *new(S)))
	}
	return mulAdd(sum, Convert[S](a), Convert[S](b))
}

// MulAddTF32 is [MulAdd] on tensor cores, for which each factor is rounded or cut to as few as 10 bits of digits.
func MulAddTF32(sum, a, b Tile[float32]) Tile[float32] {
	return mulAdd(sum, Map(a, roundToTF32), Map(b, roundToTF32))
}

func roundToTF32(_, _ int, x float32) float32 {
	const dropped = 1<<13 - 1
	if math.IsNaN(float64(x)) {
		return x
	}
	return math.Float32frombits((math.Float32bits(x) + dropped/2 + 1) &^ dropped)
}

// sums reports whether products of T are added up in S.
func sums[S Sum, T Factor]() (fits bool) {
	switch any(*new(T)).(type) {
	case int8, uint8, int32:
		_, fits = any(*new(S)).(int32)
	case float64:
		_, fits = any(*new(S)).(float64)
	default:
		_, fits = any(*new(S)).(float32)
	}
	return fits
}

func mulAdd[S Sum](sum, a, b Tile[S]) Tile[S] {
	rows, cols := sum.Shape()
	aRows, depth := a.Shape()
	bRows, bCols := b.Shape()
	if aRows != rows || bRows != depth || bCols != cols {
		panic(fmt.Sprintf("tile: a product of %d×%d and %d×%d cannot be added to %d×%d",
			aRows, depth, bRows, bCols, rows, cols))
	}

	out := newTile[S](rows, cols)
	copy(out.state.data, sum.state.data)
	for row := range rows {
		sums := out.state.data[row*cols:][:cols]
		for k, x := range a.state.data[row*depth:][:depth] {
			for col, y := range b.state.data[k*cols:][:cols] {
				sums[col] += x * y
			}
		}
	}
	return out
}
