package device_test

import (
	"math"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

type sumType interface{ float32 | float64 | int32 }

type product[T gpu.Factor, S sumType] = func(
	gpu.Thread, gpu.FragmentA[T], gpu.FragmentB[T], gpu.Accumulator[S],
) gpu.Accumulator[S]

// A placement says where the factors lie in their memory, whose lines are 48 elements apart.
type placement struct {
	InShared, Transposed bool
	Row, Col             int
}

const (
	factorSide = 48
	factorSize = factorSide * factorSide
)

// multiplyAt makes one product for each placement, each in a block of its own. Both factors start at the same place.
func multiplyAt[T gpu.Factor, S sumType](t gpu.Thread, mulAdd product[T, S], at []placement, x []T, out []S) {
	place := at[t.BlockIdx().X]
	held := gpu.Shared[[factorSize]T](t)
	for i := t.Lane(); i < factorSize; i += gpu.WarpSize {
		held[i] = x[i]
	}
	t.Sync()
	if place.InShared {
		x = held[:]
	}
	v := gpu.NewView2(x, factorSide, factorSide)
	if place.Transposed {
		v = v.Transpose()
	}

	sums, first := gpu.NewView2(out, len(at)*16, 8), t.BlockIdx().X*16
	a, b := gpu.LoadA(t, v, place.Row, place.Col), gpu.LoadB(t, v, place.Row, place.Col)
	mulAdd(t, a, b, gpu.LoadAccumulator(t, sums, first, 0)).Store(t, sums, first, 0)
}

// testProduct uses whole numbers so small that every type holds them, and every sum is exact.
func testProduct[T gpu.Factor, S sumType](
	t *testing.T, name string, mulAdd product[T, S], depth int, of func(float32) T,
) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		number := func(i int) int { return int(uint32(i*i)*0x9E3779B9>>16)%15 - 7 }
		var at []placement
		for _, start := range [][2]int{{0, 0}, {16, 16}, {3, 5}} { // the last is not aligned for ldmatrix
			for i := range 4 {
				at = append(at, placement{InShared: i&1 != 0, Transposed: i&2 != 0, Row: start[0], Col: start[1]})
			}
		}
		want := Fill(len(at)*16*8, func(i int) S {
			place, row, col := at[i/(16*8)], i/8%16, i%8
			factor := func(row, col int) int {
				if place.Transposed {
					return number((place.Col+col)*factorSide + place.Row + row)
				}
				return number((place.Row+row)*factorSide + place.Col + col)
			}
			sum := i
			for k := range depth {
				sum += factor(row, k) * factor(k, col)
			}
			return S(sum)
		})

		kernel := weft.JIT(multiplyAt[T, S])
		x := Fill(factorSize, func(i int) T { return of(float32(number(i))) })
		OnDevices(t, func(t *testing.T, dev *weft.Device) {
			out := Fill(len(want), func(i int) S { return S(i) })
			OK(t, dev.Launch(kernel, weft.Blocks(len(at)).Threads(32), mulAdd, at, x, out))
			Same(t, out, want)

			outside := []placement{{InShared: true, Row: factorSide - 15}}
			WantError(t, dev.Launch(kernel, weft.Blocks(1).Threads(32), mulAdd, outside, x, out),
				"slice bounds out of range [:49] with capacity 48")
		})
	})
}

func TestMatrixProducts(t *testing.T) {
	t.Parallel()
	testProduct(t, "Float16", gpu.MulAdd[gpu.Float16], 16, gpu.NewFloat16)
	testProduct(t, "BFloat16", gpu.MulAdd[gpu.BFloat16], 16, gpu.NewBFloat16)
	testProduct(t, "Float8E4M3", gpu.MulAdd[gpu.Float8E4M3], 32, gpu.NewFloat8E4M3)
	testProduct(t, "Float8E5M2", gpu.MulAdd[gpu.Float8E5M2], 32, gpu.NewFloat8E5M2)
	testProduct(t, "TF32", gpu.MulAddTF32, 8, func(x float32) float32 { return x })
	testProduct(t, "float64", gpu.MulAddFloat64, 4, func(x float32) float64 { return float64(x) })
	testProduct(t, "int8", gpu.MulAddInt8, 32, func(x float32) int8 { return int8(x) })
}

// The ways in which a lane can miss a product.
const (
	noneMissing = iota
	laneReturns
	lanePanics
	lanesPart
)

// roundToTF32 multiplies x, of 16 rows and 8 columns, by the identity. It makes the fragments element by element.
func roundToTF32(t gpu.Thread, missing int, x []float32) {
	v := gpu.NewView2(x, 16, 8)
	var a gpu.FragmentA[float32]
	for i := range a.Len() {
		a.Set(i, v.At(a.Position(t, i)))
	}
	var b gpu.FragmentB[float32]
	for i := range b.Len() {
		if row, col := b.Position(t, i); row == col {
			b.Set(i, b.At(i)+1)
		}
	}

	var sum gpu.Accumulator[float32]
	switch {
	case missing == laneReturns && t.Lane() == 7:
		return
	case missing == lanePanics && t.Lane() == 7:
		panic("lane 7 gives up")
	case missing == lanesPart && t.Lane() >= 16:
		x[0] = gpu.MulAddTF32(t, gpu.FragmentA[float32]{}, b, sum)[1]
		return
	}
	sum = gpu.MulAddTF32(t, a, b, sum)
	for i := range sum {
		row, col := sum.Position(t, i)
		v.Set(row, col, sum[i])
	}
}

func TestProductNeedsItsWarp(t *testing.T) {
	t.Parallel()
	kernel, warp := weft.JIT(roundToTF32), weft.Blocks(1).Threads(32)
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		x := Fill(16*8, func(i int) float32 { return float32(i) })
		const needsAll = "needs all 32 lanes"
		WantError(t, dev.Launch(kernel, weft.Blocks(1).Threads(20), noneMissing, x), needsAll)
		WantError(t, dev.Launch(kernel, warp, laneReturns, x), needsAll, "roundToTF32")
		WantError(t, dev.Launch(kernel, warp, lanePanics, x), "lane 7 gives up")
		WantError(t, dev.Launch(kernel, warp, lanesPart, x), needsAll)

		want := Fill(16*8, func(i int) float32 { return float32(i) })
		copy(x, []float32{1 + 0x1p-11, -1 - 0x1p-11, 1 + 0x1p-12, 2 - 0x1p-12})
		copy(want, []float32{1 + 0x1p-10, -1 - 0x1p-10, 1, 2})
		x[15*8] = math.Float32frombits(0x7F800001) // without its last bits, this NaN would be infinite
		OK(t, dev.Launch(kernel, warp, noneMissing, x))
		Same(t, x[:15*8], want[:15*8])
		Same(t, math.IsNaN(float64(x[15*8])), true)
	})
}

func multiplyShared[T gpu.Factor, S sumType](t gpu.Thread, mulAdd product[T, S], out gpu.View2[S]) {
	v := gpu.NewView2(gpu.Shared[[32 * 32]T](t)[:], 32, 32)
	mulAdd(t, gpu.LoadA(t, v, 0, 0), gpu.LoadB(t, v, 0, 0), gpu.Accumulator[S]{}).Store(t, out, 0, 0)
}

func useSm80Products(t gpu.Thread, single gpu.View2[float32], double gpu.View2[float64], whole gpu.View2[int32]) {
	multiplyShared(t, gpu.MulAdd[gpu.Float16], single)
	multiplyShared(t, gpu.MulAdd[gpu.BFloat16], single)
	multiplyShared(t, gpu.MulAddTF32, single)
	multiplyShared(t, gpu.MulAddFloat64, double)
	multiplyShared(t, gpu.MulAddInt8, whole)
}

func useAllProducts(t gpu.Thread, single gpu.View2[float32], double gpu.View2[float64], whole gpu.View2[int32]) {
	useSm80Products(t, single, double, whole)
	multiplyShared(t, gpu.MulAdd[gpu.Float8E4M3], single)
	multiplyShared(t, gpu.MulAdd[gpu.Float8E5M2], single)
}

func TestProductsAssemble(t *testing.T) {
	t.Parallel()
	wantInstructions(t, useSm80Products, "sm_80", "LDSM.16.M88.4", "LDSM.16.MT88.2",
		"HMMA.16816.F32 ", "HMMA.16816.F32.BF16", "HMMA.1688.F32.TF32", "DMMA.884", "IMMA.16832.S8.S8", "!STL")
	for _, arch := range []string{"sm_90", "sm_100", "sm_120"} {
		wantInstructions(t, useAllProducts, arch, "LDSM", "HMMA", "DMMA", "IMMA", "E4M3", "E5M2")
	}
}
