package tiles_test

import (
	"fmt"
	"iter"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/tile"
)

type intTile = tile.Tile[int32]

func times(t intTile, n int32) intTile {
	return tile.Map(t, func(_, _ int, x int32) int32 { return n * x })
}

func plus(a, b intTile) intTile {
	return tile.Map2(a, b, func(_, _ int, x, y int32) int32 { return x + y })
}

func sumOfAll(first intTile, rest ...intTile) intTile {
	for _, t := range rest {
		first = plus(first, t)
	}
	return first
}

func multiple(n int32) func(row, col int) int32 {
	return func(row, col int) int32 { return n * input(row, col) }
}

type weighted struct {
	tile   intTile
	weight int32
}

func TestArraysAndStructsOfTiles(t *testing.T) {
	t.Parallel()
	gives(t, "carried", func(_ tile.Block, out, in ints) {
		var sums [3]intTile
		for i := range sums {
			sums[i] = tile.Zeros[int32](height, width)
		}
		for range in.Rows() {
			for i, sum := range sums {
				sums[i] = plus(sum, times(whole(in), int32(i)))
			}
		}
		tile.Store(out, 0, 0, sumOfAll(sums[0], sums[1:]...))
	}, multiple(3*height))
	gives(t, "nested", func(_ tile.Block, out, in ints) {
		var parts [2][2]intTile
		for i := range 2 {
			for j := range 2 {
				parts[i][j] = tile.Load(in, height/2, width/2, i, j)
			}
		}
		for i := range 4 {
			tile.Store(out, i/2, i%2, parts[1-i/2][i%2])
		}
	}, func(row, col int) int32 { return input(row^height/2, col) })
	gives(t, "structs", func(_ tile.Block, out, in ints) {
		sum := weighted{whole(in), 1}
		for _, each := range []weighted{{whole(in), 2}, {whole(in), int32(in.Rows())}} {
			sum.tile = plus(sum.tile, times(each.tile, each.weight))
		}
		tile.Store(out, 0, 0, sum.tile)
	}, multiple(3+height))
}

type layer interface{ apply(intTile) intTile }

type (
	scaling struct{ by int32 }
	adding  struct{ other intTile }
	nothing struct{}
)

func (s scaling) apply(t intTile) intTile { return times(t, s.by) }
func (a adding) apply(t intTile) intTile  { return plus(t, a.other) }
func (nothing) apply(t intTile) intTile   { return t }

func rowsOf(v ints) iter.Seq2[int, intTile] {
	return func(yield func(int, intTile) bool) {
		for i := range v.Rows() {
			if !yield(i, tile.Load(v, 1, width, i, 0)) {
				return
			}
		}
	}
}

func depth(n int32) int32 {
	if n == 0 {
		return 0
	}
	return depth(n-1)*3%5 + 1
}

func quotientOr(x, y, otherwise int32) (q int32) {
	defer func() {
		if recover() != nil {
			q = otherwise
		}
	}()
	return x / y
}

func TestCallsWithTiles(t *testing.T) {
	t.Parallel()
	gives(t, "func values", func(_ tile.Block, out, in ints) {
		f := func(t intTile) intTile { return t }
		if in.At(0, 0) == 1 {
			f = func(t intTile) intTile { return plus(t, t) }
		}
		tile.Store(out, 0, 0, f(whole(in)))
	}, multiple(2))
	gives(t, "interfaces", func(_ tile.Block, out, in ints) {
		var chosen layer = nothing{}
		if in.At(0, 0) == 1 {
			chosen = scaling{5}
		}
		t := whole(in)
		for _, each := range [...]layer{chosen, scaling{2}} {
			t = each.apply(t)
		}
		tile.Store(out, 0, 0, adding{whole(in)}.apply(t))
	}, multiple(11))
	gives(t, "range over a function", func(_ tile.Block, out, in ints) {
		sum := tile.Zeros[int32](1, width)
		for i, row := range rowsOf(in) {
			if i == 3 {
				break
			}
			sum = plus(sum, row)
		}
		tile.Store(out, 0, 0, tile.Broadcast(sum, height, width))
	}, func(_, col int) int32 { return 3 * input(1, col) })
	gives(t, "recursion", func(_ tile.Block, out, in ints) {
		n := depth(in.At(0, 3))
		mapping(func(x int32) int32 { return n + depth(x%4) }, out, in)
	}, func(row, col int) int32 { return depth(4) + depth(input(row, col)%4) })
	gives(t, "defer", func(_ tile.Block, out, in ints) {
		t := whole(in)
		defer func() { tile.Store(out, 0, 0, t) }()
		t = times(t, in.At(0, 2))
	}, multiple(3))
	gives(t, "recover in an applied function", func(_ tile.Block, out, in ints) {
		mapping(func(x int32) int32 { return quotientOr(12, x%4, -1) }, out, in)
	}, func(row, col int) int32 { return []int32{-1, 12, 6, 4}[input(row, col)%4] })
	gives(t, "recover in scalar code", func(_ tile.Block, out, in ints) {
		tile.Store(out, 0, 0, times(whole(in), quotientOr(1, in.At(0, 0)-1, 7)))
	}, multiple(7))
	gives(t, "recover around tiles", func(_ tile.Block, out, in ints) {
		defer func() {
			if recover() != nil {
				tile.Store(out, 0, 0, whole(in))
			}
		}()
		tile.Store(out, 0, 0, times(whole(in), in.At(height, 0)))
	}, multiple(1))
}

func TestScalarsAreReadAndWrittenOnce(t *testing.T) {
	kernel := weft.JIT(func(_ tile.Block, flags []bool, counts []int32, half []float32, p *struct{ A, B, C int8 }) {
		flags[0] = !flags[0]
		counts[0]++
		half[0] /= 2
		p.A, p.C = p.C, p.A
		counts[2] = gpu.AtomicAdd(&counts[1], 5) + tile.Full(128, 128, counts[0]).At(100, 7)
		copy(counts[3:], counts)
	})
	onHopper(t, func(t *testing.T, dev *weft.Device) {
		flags, counts, half := []bool{false}, []int32{1, 10, 0, 0, 0}, []float32{3}
		p := &struct{ A, B, C int8 }{1, 2, 3}
		OK(t, dev.Launch(kernel, weft.Blocks(1), flags, counts, half, p))
		Same(t, []any{flags, counts, half, *p},
			[]any{[]bool{true}, []int32{2, 15, 12, 2, 15}, []float32{1.5}, struct{ A, B, C int8 }{3, 2, 1}})
	})
}

func printing(_ tile.Block, in ints) {
	t := tile.Map(tile.Load(in, 64, 64, 0, 0), func(_, _ int, x int32) int32 { return 1000 / (x - 1) })
	fmt.Println("element", t.At(0, 1))
}

func TestLinesArePrintedOnce(t *testing.T) {
	test := func(t *testing.T, dev *weft.Device) {
		launch := func(first int32) (text string, err error) {
			in := numbered(1, 2, func(_, col int) int32 { return first + int32(col) })
			text = Output(t, func() { err = dev.Launch(weft.JIT(printing), weft.Blocks(1), in) })
			return text, err
		}
		text, err := launch(10)
		OK(t, err)
		Same(t, text, "element 100\n")

		text, err = launch(1)
		WantError(t, err, "divide by zero")
		Same(t, text, "")
	}
	OnDevices(t, test)
	t.Run("emulated_sm_90", func(t *testing.T) { test(t, Emulated("sm_90")) })
}
