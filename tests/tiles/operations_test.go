package tiles_test

import (
	"math"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/tile"
)

func copying[T tile.Element](b tile.Block, out, in gpu.View2[T]) {
	i, j := b.Index2()
	tile.Store(out, j-1, i-1, tile.Load(in, 16, 32, i-1, j-1).Transpose())
}

// testCopy also runs blocks whose tiles lie before the view, and after it.
func testCopy[T tile.Element](t *testing.T, name string, fn func(tile.Block, gpu.View2[T], gpu.View2[T])) {
	t.Run(name, func(t *testing.T) {
		kernel := weft.JIT(fn)
		everywhere(t, func(t *testing.T, dev *weft.Device) {
			for i, p := range placements {
				random := newRandom()
				in, out := newMatrix[T](random, 19, 48, p), newMatrix[T](random, 48, 19, placements[i^1])
				OK(t, dev.Launch(kernel, weft.Blocks(4, 4), out.View2, in.View2))
				out.check(t, matrix[T]{View2: in.Transpose()}.float64s(), 0)
			}
		})
	})
}

func TestLoadTransposeAndStore(t *testing.T) {
	t.Parallel()
	testCopy(t, "int8", copying[int8])
	testCopy(t, "bfloat16", copying[bf16])
	testCopy(t, "float64", copying[float64])
}

func TestOperations(t *testing.T) {
	t.Parallel()
	gives(t, "Full", func(_ tile.Block, out, in ints) {
		tile.Store(out, 0, 0, tile.Full(64, 64, int32(in.Cols())))
	}, func(_, _ int) int32 { return width })
	gives(t, "Map3", func(_ tile.Block, out, in ints) {
		top, left := tile.Load(in, 1, width, 0, 0), tile.Load(in, height, 1, 0, 0)
		half := tile.Full(1, 1, 0.5)
		tile.Store(out, 0, 0, tile.Map3(top, left, half, func(row, _ int, x, y int32, z float64) int32 {
			return x*y + int32(z*float64(row))
		}))
	}, func(row, col int) int32 { return input(0, col)*input(row, 0) + int32(row/2) })
	gives(t, "Gather", func(_ tile.Block, out, in ints) {
		rows := tile.Generate(height, 1, func(row, _ int) int8 { return int8(3 - row) })
		cols := tile.Generate(1, width, func(_, col int) uint64 { return uint64(2 * col) })
		tile.Store(out, 0, 0, tile.Gather(in, rows, cols))
	}, func(row, col int) int32 {
		if row > 3 || 2*col >= width {
			return 0
		}
		return input(3-row, 2*col)
	})
	gives(t, "Convert", func(_ tile.Block, out, in ints) {
		tile.Store(out, 0, 0, tile.Convert[int32](tile.Convert[f16](tile.Convert[int8](whole(in)))))
	}, func(row, col int) int32 { return int32(int8(input(row, col))) })
	gives(t, "Reduce", func(_ tile.Block, out, in ints) {
		t := tile.Load(in, 64, 64, 0, 0)
		greatest := tile.Reduce(t, 1, func(a, b int32) int32 { return max(a, b) })
		tile.Store(out, 0, 0, plus(tile.Reduce(t, 0, add), greatest))
	}, func(row, col int) int32 { return (input(0, col)+input(height-1, col))*height/2 + input(row, width-1) })
	gives(t, "Scan", func(_ tile.Block, out, in ints) {
		lastOdd := func(a, b int32) int32 { return b*(b%2) + a*(1-b%2) }
		odd := tile.Map(tile.Load(in, 64, 64, 0, 0), func(_, _ int, x int32) int32 { return x * (x % 2) })
		tile.Store(out, 0, 0, tile.Scan(tile.Scan(odd, 1, lastOdd), 0, add))
	}, func(row, col int) int32 { return (input(0, col&^1) + input(row, col&^1)) * int32(row+1) / 2 })
	gives(t, "At", func(_ tile.Block, out, in ints) {
		t := whole(in)
		for i := range out.Len() {
			out.Set(i/width, i%width, t.At(i%height, i/height))
		}
	}, func(row, col int) int32 { return input((row*width+col)%height, (row*width+col)/height) })
}

func TestBlocksAddAtomically(t *testing.T) {
	kernel := weft.JIT(func(b tile.Block, sums gpu.View2[float64]) {
		i, j, k := b.Index3()
		rows, cols, _ := b.Grid()
		tile.AtomicAdd(sums, 0, 0, tile.Full(2, 4, float64((k*cols+j)*rows+i)))
	})
	onHopper(t, func(t *testing.T, dev *weft.Device) {
		const blocks = 19 * 3 * 2
		sums := gpu.NewView2(make([]float64, 3), 1, 3)
		OK(t, dev.Launch(kernel, weft.Blocks(19, 3, 2), sums))
		Same(t, elementsOf(sums), Fill(3, func(int) float64 { return blocks * (blocks - 1) / 2 }))
	})
}

func TestSpecialFloats(t *testing.T) {
	kernel := weft.JIT(func(_ tile.Block, out, in floats) {
		t := tile.Load(in, 4, 64, 0, 0)
		tile.Store(out, 0, 0, tile.Reduce(t, 1, add))
		tile.Store(out, 0, 1, tile.Reduce(t, 1, func(a, b float32) float32 { return max(a, b) }))
		// Sums that start as -0 stay so only if all products are.
		one := tile.Full[float32](64, 1, 1)
		tile.Store(out, 0, 2, tile.MulAdd(tile.Full(4, 1, float32(math.Copysign(0, -1))), t, one))
	})
	nan, inf, minusZero := float32(math.NaN()), float32(math.Inf(1)), float32(math.Copysign(0, -1))
	onHopper(t, func(t *testing.T, dev *weft.Device) {
		in, out := numbered(4, 64, func(_, _ int) float32 { return minusZero }), ones(4, 3)
		in.Set(1, 40, 0)
		in.Set(2, 33, nan)
		in.Set(3, 7, inf)
		OK(t, dev.Launch(kernel, weft.Blocks(1), out, in))
		Same(t, elementsOf(out), Fill(12, func(i int) float32 { return []float32{minusZero, 0, nan, inf}[i/3] }))
	})
}

func TestProductWithoutFMA(t *testing.T) {
	t.Parallel()
	ptx := PTX(t, func(_ tile.Block, x floats) {
		t := tile.Load(x, 1, 1, 0, 0)
		tile.Store(x, 0, 0, tile.MulAdd(tile.Full[float32](1, 1, -1), t, t))
	}, weft.FMA(false))
	WantText(t, ptx, "mul.rn.f32", "!fma.")
}
