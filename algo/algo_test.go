package algo_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// everywhere runs a test with each device as the default, and with lengths around those of tiles.
func everywhere(t *testing.T, test func(t *testing.T, dev *weft.Device, n int)) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		lengths := []int{0, 1, 33, 1024, 8193, 20001}
		if dev == weft.Simulator() {
			t.Setenv("WEFT_DEVICE", "sim")
		} else {
			lengths = append(lengths, 3_000_001)
		}
		for _, n := range lengths {
			t.Run(fmt.Sprint(n), func(t *testing.T) { test(t, dev, n) })
		}
	})
}

func scrambled[T algo.Number](n int) []T {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	return Fill(n, func(int) T { return T(int64(random.Uint64()) >> random.IntN(64)) })
}

// line is the map x → a*x + b. Composing two does not commute.
type line struct{ a, b uint32 }

func compose(f, g line) line { return line{f.a * g.a, f.b*g.a + g.b} }
func lineOf(x int32) line    { return line{uint32(x) | 1, uint32(x) >> 3} }

type affine struct{ scale, shift float32 }

func (a affine) Apply(x float32) float32 { return a.scale*x + a.shift }

type clamp struct{ most int }

func (c clamp) Apply(a, b int) int { return min(a+b, c.most) }

type chooser struct{ flipped bool }

func (c chooser) Apply(first bool, a, b int) int {
	if first != c.flipped {
		return a
	}
	return b
}

func plus(a, b int) int { return a + b }

func TestMap(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *weft.Device, n int) {
		x, halves := Count(0, n), make([]float32, n)
		buffer := Must(weft.Upload(dev, x))(t)
		OK(t, algo.Map(halves, func(i int) float32 { return float32(i) / 2 }, buffer))
		OK(t, algo.MapOp(halves, affine{4, 1}, halves))
		Same(t, halves, Fill(n, func(i int) float32 { return float32(2*i + 1) }))
		OK(t, algo.Map3(buffer, func(a int, b int8, c float32) int { return a*int(b) + int(c) }, buffer, -3, halves))
		Same(t, Must(buffer.Download())(t), Fill(n, func(i int) int { return 1 - i }))
		OK(t, algo.MapOp2(x, clamp{50}, x, x))
		OK(t, algo.MapOp3(x, chooser{true}, Fill(n, func(i int) bool { return i%2 == 0 }), x, 7))
		Same(t, x, Fill(n, func(i int) int { return []int{7, min(2*i, 50)}[i%2] }))
		if n > 1 { // an input that overlaps the result counts as read first
			OK(t, algo.Map2(buffer.Slice(1, n), plus, buffer.Slice(0, n-1), buffer.Slice(0, 1)))
			Same(t, Must(buffer.Slice(1, n).Download())(t), Fill(n-1, func(i int) int { return 2 - i }))
		}
	})
}

// lookup is an operator with a field of each kind that is not plain data.
type lookup struct {
	table  []int
	offset *int
	then   func(a, b int) int
	last   algo.Binary[int, int, int]
}

func (l lookup) Apply(i int) int { return l.last.Apply(l.then(l.table[i], *l.offset), 0) }

type recorder struct{ seen []int }

func (r recorder) Apply(i int) int {
	r.seen[i]++
	return i
}

func TestOperatorsThatHoldMemory(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		x, got, offset := Must(weft.Upload(dev, []int{2, 0, 1}))(t), make([]int, 3), 5
		OK(t, algo.MapOp(got, lookup{[]int{10, 20, 30}, &offset, plus, clamp{32}}, x))
		Same(t, got, []int{32, 15, 25})
		seen := []int{0, 10, 20}
		OK(t, algo.MapOp(got, recorder{seen}, x))
		Same(t, seen, []int{1, 11, 21})
	})
}

func TestNilFunctions(t *testing.T) {
	x := []int{1, 2}
	matrix := gpu.NewView2(x, 1, 2)
	_, reduceErr := algo.Reduce(x, 0, nil)
	_, mapReduceErr := algo.MapReduce[int](x, nil, 0, plus)
	_, filterErr := algo.Filter[int](x, x, nil)
	for name, err := range map[string]error{
		"Map":           algo.MapOp[int, int](x, nil, x),
		"MapRows":       algo.MapRows[int, int](matrix, nil, matrix),
		"MapRows2":      algo.MapRows2[int, int, int](matrix, nil, matrix, matrix),
		"MapPlanes":     algo.MapPlanes[int, int](matrix, nil, matrix),
		"MapPlanes2":    algo.MapPlanes2[int, int, int](matrix, nil, matrix, matrix),
		"Reduce":        reduceErr,
		"MapReduce":     mapReduceErr,
		"InclusiveScan": algo.InclusiveScan[int](x, x, nil),
		"ExclusiveScan": algo.ExclusiveScan(x, x, 0, nil),
		"Filter":        filterErr,
		"HistogramFunc": algo.HistogramFunc[int](x, x, nil),
	} {
		WantError(t, err, "algo."+name+": the function is nil")
	}
}

func dot(dst, a, b gpu.View1[int]) {
	for i := range a.Len() {
		*dst.Ptr(0) += a.At(i) * b.At(i)
	}
}

func TestViews(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		matrix, out := weft.View2(Must(weft.Upload(dev, Count(1, 7)))(t), 2, 3), make([]int, 12)
		OK(t, algo.Map2(gpu.NewView2(out, 3, 4).Step(1, -2), plus, matrix.Transpose(), []int{10, 20}))
		Same(t, out, []int{0, 24, 0, 11, 0, 25, 0, 12, 0, 26, 0, 13})
		OK(t, algo.Map2(gpu.NewView3(out, 2, 2, 3), plus, matrix, gpu.NewView3([]int{0, 100}, 2, 1, 1)))
		Same(t, out, []int{1, 2, 3, 4, 5, 6, 101, 102, 103, 104, 105, 106})

		sums := make([]int, 2)
		OK(t, algo.MapRows2(gpu.NewView2(sums, 2, 1), dot, matrix, []int{1, 10, 100}))
		Same(t, sums, []int{321, 654})
		OK(t, algo.MapRows(matrix, func(dst, a gpu.View1[int]) { dst.Set(0, a.At(2)); dst.Set(2, a.At(0)) }, matrix))
		productOfEnds := func(dst, a gpu.View2[int]) { dst.Set(0, 0, a.At(0, 0)*a.At(0, 2)) }
		OK(t, algo.MapPlanes(gpu.NewView3(sums, 2, 1, 1), productOfEnds, matrix.Reshape(2, 1, 3)))
		addProduct := func(dst, a, b gpu.View2[int]) { *dst.Ptr(0, 0) += a.At(1, 0) * b.At(1, 1) }
		OK(t, algo.MapPlanes2(gpu.NewView3(sums, 2, 1, 1), addProduct, matrix, gpu.NewView3(out, 2, 2, 3)))
		Same(t, sums, []int{3 + 6*5, 24 + 6*105})

		WantError(t, algo.Map2(matrix, plus, matrix, []int{1, 2}), "input 2 has shape [2]", "[2 3]")
		WantError(t, algo.Map2(matrix, plus, matrix, []int8{1}), "input 2", "of int", "[]int8")
		WantError(t, algo.Map2(3, plus, matrix, matrix), "the result must be")
		WantError(t, algo.Map2[int, int, int](matrix, nil, 1, 2), "nil")
		divisors := weft.View1(Must(weft.Upload(dev, []int{1, 0}))(t))
		err := algo.Map2(sums, func(a, b int) int { return a / b }, 1, divisors)
		failed, ok := errors.AsType[*weft.PanicError](err)
		if !ok || failed.Message != "integer divide by zero" || sums[0] != 33 {
			t.Errorf("got %v and %v", err, sums)
		}
	})
}

func TestReduceAndScan(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *weft.Device, n int) {
		x, start := scrambled[int32](n), line{3, 4}
		lines := Fill(n, func(i int) line { return lineOf(x[i]) })
		sum, inclusive, exclusive := int32(0), slices.Clone(lines), append([]line{start}, lines...)
		for i := range n {
			sum += x[i]
			exclusive[i+1] = compose(exclusive[i], lines[i])
			if i > 0 {
				inclusive[i] = compose(inclusive[i-1], lines[i])
			}
		}
		buffer, got := Must(weft.Upload(dev, lines))(t), make([]line, n)
		Same(t, Must(algo.Sum[int32](x))(t), sum)
		Same(t, Must(algo.Reduce(buffer, start, compose))(t), exclusive[n])
		Same(t, Must(algo.MapReduce(x, lineOf, start, compose))(t), exclusive[n])
		OK(t, algo.InclusiveScan(got, buffer, compose))
		Same(t, got, inclusive)
		OK(t, algo.ExclusiveScan(buffer, buffer, start, compose))
		Same(t, Must(buffer.Download())(t), exclusive[:n])
		bytes := slices.Repeat([]uint8{1}, n)
		OK(t, algo.InclusiveScan(bytes, bytes, func(a, b uint8) uint8 { return a + b }))
		Same(t, bytes, Fill(n, func(i int) uint8 { return uint8(i + 1) }))
		WantError(t, algo.InclusiveScan(make([]line, n+1), lines, compose), "length")
	})
}

func TestExtremes(t *testing.T) {
	everywhere(t, func(t *testing.T, _ *weft.Device, n int) {
		x := Fill(n, func(i int) float32 { return float32((i*37 + 11) % 1001) })
		if n == 0 {
			_, _, argErr := algo.ArgMax[float32](x)
			_, err := algo.Min[float32](x)
			Same(t, errors.Is(err, algo.ErrEmpty) && errors.Is(argErr, algo.ErrEmpty), true)
			return
		}
		firstEqual := func(v float32) int { return slices.Index(x, v) }
		firstNaN := func(float32) int { return n / 2 } // the first round puts it there
		for _, first := range []func(float32) int{firstEqual, firstNaN} {
			low, least, lowErr := algo.ArgMin[float32](x)
			high, greatest, highErr := algo.ArgMax[float32](x)
			OK(t, errors.Join(lowErr, highErr))
			Same(t, []any{low, least, Must(algo.Min[float32](x))(t)},
				[]any{first(slices.Min(x)), slices.Min(x), slices.Min(x)})
			Same(t, []any{high, greatest, Must(algo.Max[float32](x))(t)},
				[]any{first(slices.Max(x)), slices.Max(x), slices.Max(x)})
			x[n/2], x[n-1] = float32(math.NaN()), float32(math.NaN())
		}
	})
}

func TestFloatsGiveTheSameBits(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *weft.Device, n int) {
		buffer := Must(weft.Upload(dev, scrambled[float32](n)))(t)
		var runs [3][]float32
		for i := range runs {
			runs[i] = make([]float32, n)
			OK(t, algo.InclusiveScan(runs[i], buffer, func(a, b float32) float32 { return a + b }))
			runs[i] = append(runs[i], Must(algo.Sum[float32](buffer))(t))
			Same(t, runs[i], runs[0])
		}
	})
}

func isOdd(x int32) bool { return x%2 != 0 }

func TestFilterAndHistogram(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *weft.Device, n int) {
		x := scrambled[int32](n)
		want := slices.DeleteFunc(slices.Clone(x), func(v int32) bool { return !isOdd(v) })
		buffer := Must(weft.Upload(dev, x))(t)
		Same(t, Must(algo.Filter(buffer, buffer, isOdd))(t), len(want))
		Same(t, Must(buffer.Download())(t), append(want, x[len(want):]...))
		if short := []int32{8}; len(want) > 1 {
			count, err := algo.Filter(short, x, isOdd)
			WantError(t, err, "has length 1")
			Same(t, []int{count, int(short[0])}, []int{len(want), 8})
		}
		for _, bins := range []int{10, 10000} {
			even, own, wantEven, wantOwn := Count(0, bins), Count(0, bins), make([]int, bins), make([]int, bins)
			floats := Fill(n, func(i int) float64 { return float64(x[i]) / float64(i%9) })
			for i, v := range floats {
				if v >= -5 && v < float64(2*bins-5) {
					wantEven[int(v+5)/2]++
				}
				if x[i] >= 0 && int(x[i]) < bins {
					wantOwn[x[i]]++
				}
			}
			OK(t, algo.Histogram[float64](even, floats, -5, float64(2*bins-5)))
			OK(t, algo.HistogramFunc(own, x, func(v int32) int { return int(v) }))
			Same(t, [][]int{even, own}, [][]int{wantEven, wantOwn})
		}
		WantError(t, algo.Histogram[int32]([]int{0}, x, 1, 1), "empty")
	})
}

func sorts[K algo.Number, V any](t *testing.T, keys []K, value func(i int) V) {
	t.Helper()
	order := Count(0, len(keys))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	want := Fill(len(keys), func(i int) K { return keys[order[i]] })
	values, alone := Fill(len(keys), value), slices.Clone(keys)
	OK(t, errors.Join(algo.SortPairs[K, V](keys, values), algo.Sort[K](alone)))
	Same(t, [][]K{keys, alone}, [][]K{want, want})
	Same(t, values, Fill(len(keys), func(i int) V { return value(order[i]) }))
}

func TestSort(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *weft.Device, n int) {
		sorts(t, scrambled[int8](n), func(i int) int { return i })
		if dev == weft.Simulator() && n != 33 && n != 8193 {
			return
		}
		floats := append(scrambled[float32](n), slices.Repeat(Floats[float32](), 2)...)
		sorts(t, floats, func(i int) [3]int32 { return [3]int32{1, int32(i), 2} })
		if dev == weft.Simulator() && n != 33 {
			return
		}
		sorts(t, scrambled[uint32](n), func(i int) uint16 { return uint16(i) })
		sorts(t, scrambled[int](n), func(i int) int32 { return int32(i) })
		sorts(t, append(scrambled[float64](n), Floats[float64]()...), func(i int) int { return i })
		WantError(t, algo.SortPairs[int, int](Count(0, n), Count(0, n+1)), "keys and")
	})
}

func TestTranspose(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		for _, shape := range [][2]int{{0, 5}, {1, 1}, {1, 70}, {33, 65}} {
			rows, cols := shape[0], shape[1]
			small := Must(weft.Upload(dev, Count(0, rows*cols)))(t)
			large := Must(weft.Upload(dev, Fill(rows*cols, func(i int) [5]int { return [5]int{4: i} })))(t)
			OK(t, algo.Transpose[int](small, small, rows, cols))
			OK(t, algo.Transpose[[5]int](large, large, rows, cols))
			Same(t, Must(small.Download())(t), Fill(rows*cols, func(i int) int { return i%rows*cols + i/rows }))
			Same(t, Must(large.Download())(t),
				Fill(rows*cols, func(i int) [5]int { return [5]int{4: i%rows*cols + i/rows} }))
		}
		WantError(t, algo.Transpose[int](Count(0, 5), Count(0, 5), 2, 3), "2×3")
	})
}

func fillBytes(t gpu.Thread, x []uint8) {
	for i := range t.Stride(len(x)) {
		x[i] = uint8(i)
	}
}

func TestMoreThanTwoBillionElements(t *testing.T) {
	const n = 1<<32 + 259
	dev, stream := GPU(t), Must(GPU(t).NewStream())(t)
	x, y := Must(weft.Alloc[uint8](dev, n))(t), Must(weft.Alloc[uint8](dev, n))(t)
	defer func() { OK(t, errors.Join(x.Free(), y.Free(), stream.Close())) }()
	tail := func(b *weft.Buffer[uint8], end int) []uint8 { return Must(b.Slice(end-4, end).Download())(t) }
	OK(t, stream.Launch(weft.JIT(fillBytes), weft.Blocks(4096), x))
	Same(t, Must(algo.MapReduce(x, func(v uint8) int { return int(v) }, 0, plus))(t), (1<<24+1)*255*128+3)
	OK(t, algo.Map(y, func(v uint8) uint8 { return v | 1 }, x))
	Same(t, tail(y, n), []uint8{255, 1, 1, 3})
	OK(t, y.Slice(n-1, n).Fill(0))
	index, _, err := algo.ArgMin[uint8](y)
	Same(t, []any{index, err}, []any{n - 1, nil})
	OK(t, algo.InclusiveScan(y, x, func(a, b uint8) uint8 { return a + b }))
	Same(t, tail(y, n), []uint8{128, 128, 129, 131})
	kept := Must(algo.Filter(y, x, func(v uint8) bool { return v != 1 }))(t)
	Same(t, []any{kept, tail(y, kept)}, []any{n - 1<<24 - 2, []uint8{254, 255, 0, 2}})
	counts := make([]int, 1)
	OK(t, algo.Histogram[uint8](counts, x, 0, 256))
	Same(t, counts[0], n)
	OK(t, algo.Transpose[uint8](y.Slice(0, 1<<32), x.Slice(0, 1<<32), 1<<24, 256))
	Same(t, []uint8{tail(y, 255<<24)[3], tail(y, 1<<32)[3]}, []uint8{254, 255})
	OK(t, algo.Sort[uint8](x))
	Same(t, tail(x, n-1<<24+1), []uint8{254, 254, 255, 255})
}
