package main

import (
	"fmt"
	"math"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/examples/tiles/kernels"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/gpu/rand"
	"github.com/weft-gpu/weft/tile"
)

type bf16 = gpu.BFloat16

// work is Weft's side of a case.
type work struct {
	dev     *weft.Device
	buffers []interface{ Free() error }

	queue func(s *weft.Stream) error
	// verify compares a few elements of the result with plain Go, once the work has run.
	verify func() error
}

func (w *work) free() {
	for _, b := range w.buffers {
		check(b.Free())
	}
}

func workFor(dev *weft.Device, c benchCase) *work {
	w := &work{dev: dev}
	switch {
	case c.Kind == "attention":
		w.attention(c)
	case c.Kind == "softmax":
		w.softmax(c)
	case c.Type == "bfloat16":
		multiply[bf16, bf16](w, c)
	case c.Type == "float16":
		multiply[gpu.Float16, gpu.Float16](w, c)
	case c.Type == "fp8":
		multiply[gpu.Float8E4M3, bf16](w, c)
	case c.Type == "int8":
		multiply[int8, int32](w, c)
	case c.Type == "float64":
		multiply[float64, float64](w, c)
	default:
		multiply[float32, float32](w, c)
	}
	return w
}

const drawnAtOnce = 4096

func draw[T tile.Element](b tile.Block, x []T, seed uint64, isUniform bool) {
	first := b.Index() * drawnAtOnce
	numbers := tile.Generate(1, drawnAtOnce, func(_, col int) float32 {
		random := rand.NewPhilox(seed, uint64(first+col))
		if isUniform {
			return 255*random.Float32() - 127.5
		}
		return random.NormFloat32()
	})
	tile.Store(gpu.NewView2(x, 1, len(x)), 0, b.Index(), tile.Convert[T](numbers))
}

func randomBuffer[T tile.Element](w *work, n int) *weft.Buffer[T] {
	b := must(weft.Alloc[T](w.dev, n))
	w.buffers = append(w.buffers, b)
	_, isUniform := any(b).(*weft.Buffer[int8])
	grid, seed := weft.Blocks(tile.Count(n, drawnAtOnce)), uint64(len(w.buffers))
	check(w.dev.Launch(weft.JIT(draw[T]), grid, b, seed, isUniform))
	return b
}

// tensor is a batch of matrices on the device.
type tensor[T tile.Element] struct {
	*weft.Buffer[T]
	planes, rows, cols int
	byCols             bool
}

func randomTensor[T tile.Element](w *work, planes, rows, cols int, byCols bool) tensor[T] {
	return tensor[T]{randomBuffer[T](w, planes*rows*cols), planes, rows, cols, byCols}
}

func (t tensor[T]) view() weft.View[T] {
	if t.byCols {
		return weft.View3(t.Buffer, t.planes, t.cols, t.rows).SwapAxes(1, 2)
	}
	return weft.View3(t.Buffer, t.planes, t.rows, t.cols)
}

// lastPlane downloads that, and returns what gives its elements.
func (t tensor[T]) lastPlane() func(row, col int) float64 {
	data := must(t.Slice(t.Len()-t.rows*t.cols, t.Len()).Download())
	plane := gpu.NewView2(data, t.rows, t.cols)
	if t.byCols {
		plane = gpu.NewView2(data, t.cols, t.rows).Transpose()
	}
	return func(row, col int) float64 { return tile.Convert[float64](tile.Full(1, 1, plane.At(row, col))).At(0, 0) }
}

// compare checks some elements along the diagonal of a matrix, to a tolerance that is a fraction of the largest.
func compare(c benchCase, rows, cols int, tolerance float64, got, want func(row, col int) float64) error {
	const samples = 12
	var difference, size float64
	for i := range samples {
		row, col := i*(rows-1)/(samples-1), i*(cols-1)/(samples-1)
		right := want(row, col)
		difference, size = max(difference, math.Abs(got(row, col)-right)), max(size, math.Abs(right))
	}
	if !(difference <= tolerance*size) {
		return fmt.Errorf("%v differs from plain Go by %g, where its numbers reach %g", c, difference, size)
	}
	return nil
}

var tolerances = map[string]float64{
	"bfloat16": 1.0 / 256, "fp8": 1.0 / 128, "float16": 1.0 / 1024, "tf32": 1.0 / 512,
	"float32": 1e-5, "float64": 1e-13,
}

func multiply[T, R tile.Element](w *work, c benchCase) {
	a, b := randomTensor[T](w, c.Batches, c.M, c.K, c.AByCols), randomTensor[T](w, c.Batches, c.K, c.N, c.BByCols)
	dst := randomTensor[R](w, c.Batches, c.M, c.N, false)
	finish := func(_ int, sum float64) float64 { return sum }
	w.queue = func(s *weft.Stream) error {
		if c.Type == "tf32" {
			return algo.MatMul(algo.On(s, dst.view()), algo.TF32(a.view()), b.view())
		}
		return algo.MatMul(algo.On(s, dst.view()), a.view(), b.view())
	}

	if c.Kind == "layer" {
		bias := randomTensor[float32](w, 1, 1, c.N, false)
		biasAt := bias.lastPlane()
		finish = func(col int, sum float64) float64 { return max(sum+biasAt(0, col), 0) }
		w.queue = func(s *weft.Stream) error {
			y, x, weights := dst.view().Reshape(c.M, c.N), a.view().Reshape(c.M, c.K), b.view().Reshape(c.K, c.N)
			return s.Launch(kernels.Layer, kernels.LayerGrid(c.M, c.N), y, x, weights, bias.Buffer)
		}
	}

	w.verify = func() error {
		x, y := a.lastPlane(), b.lastPlane()
		return compare(c, c.M, c.N, tolerances[c.Type], dst.lastPlane(), func(row, col int) (sum float64) {
			for k := range c.K {
				sum += x(row, k) * y(k, col)
			}
			return finish(col, sum)
		})
	}
}

func (w *work) attention(c benchCase) {
	next := func() tensor[bf16] { return randomTensor[bf16](w, c.Batches, c.M, c.K, false) }
	out, q, k, v := next(), next(), next(), next()
	w.queue = func(s *weft.Stream) error {
		grid := kernels.AttentionGrid(c.Batches, c.M)
		return s.Launch(kernels.Attention, grid, out.view(), q.view(), k.view(), v.view(), c.Causal)
	}
	w.verify = func() error {
		queries, keys, values := q.lastPlane(), k.lastPlane(), v.lastPlane()
		return compare(c, c.M, c.K, 1.0/64, out.lastPlane(), func(row, col int) float64 {
			var sum, total float64
			for key := 0; key < c.M && (!c.Causal || key <= row); key++ {
				var score float64
				for i := range c.K {
					score += queries(row, i) * keys(key, i)
				}
				weight := math.Exp(score / math.Sqrt(float64(c.K)))
				sum, total = sum+weight*values(key, col), total+weight
			}
			return sum / total
		})
	}
}

func (w *work) softmax(c benchCase) {
	x, y := randomTensor[float32](w, 1, c.M, c.N, false), randomTensor[float32](w, 1, c.M, c.N, false)
	w.queue = func(s *weft.Stream) error {
		return s.Launch(kernels.Softmax, weft.Blocks(c.M), y.view().Reshape(c.M, c.N), x.view().Reshape(c.M, c.N))
	}
	w.verify = func() error {
		at := x.lastPlane()
		return compare(c, c.M, c.N, 1e-5, y.lastPlane(), func(row, col int) float64 {
			var total float64
			for i := range c.N {
				total += math.Exp(at(row, i))
			}
			return math.Exp(at(row, col)) / total
		})
	}
}

// timeFirstProduct returns the time of a first call, which compiles unless the disk cache has the code.
func timeFirstProduct(dev *weft.Device) time.Duration {
	const side = 4096
	next := func() *weft.Buffer[bf16] { return must(weft.Alloc[bf16](dev, side*side)) }
	dst, a, b := next(), next(), next()
	start := time.Now()
	check(algo.MatMul(weft.View2(dst, side, side), weft.View2(a, side, side), weft.View2(b, side, side)))
	taken := time.Since(start)
	for _, x := range []*weft.Buffer[bf16]{dst, a, b} {
		check(x.Free())
	}
	return taken
}
