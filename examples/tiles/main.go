// Command tiles runs a fused layer, attention and a softmax, which are functions of tiles, and compares each with
// plain Go.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/examples/tiles/kernels"
	"github.com/weft-gpu/weft/gpu"
)

type bf16 = gpu.BFloat16

// sizes are those of all three problems.
type sizes struct{ rows, width, heads int }

func normal[T any](random *rand.Rand, n int, convert func(float32) T) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = convert(float32(random.NormFloat64()))
	}
	return x
}

func same(x float32) float32 { return x }

// gap is the largest difference between two results, as a fraction of the largest number in the right one.
type gap struct{ difference, size float64 }

func (g *gap) add(got float32, want float64) {
	g.difference, g.size = max(g.difference, math.Abs(float64(got)-want)), max(g.size, math.Abs(want))
}

func (g *gap) fraction() float64 { return g.difference / g.size }

func dot(a, b gpu.View1[bf16]) (sum float64) {
	for i := range a.Len() {
		sum += float64(a.At(i).Float32()) * float64(b.At(i).Float32())
	}
	return sum
}

// softmaxOf replaces scores by their softmax.
func softmaxOf(scores []float64) {
	peak, total := math.Inf(-1), 0.0
	for _, s := range scores {
		peak = max(peak, s)
	}
	for i, s := range scores {
		scores[i] = math.Exp(s - peak)
		total += scores[i]
	}
	for i := range scores {
		scores[i] /= total
	}
}

func checkLayer(dev *weft.Device, random *rand.Rand, s sizes) (g gap, err error) {
	matrix := func(rows, cols int) gpu.View2[bf16] {
		return gpu.NewView2(normal(random, rows*cols, gpu.NewBFloat16), rows, cols)
	}
	cols := s.heads * s.width
	y, x, w, bias := matrix(s.rows, cols), matrix(s.rows, s.width), matrix(s.width, cols), normal(random, cols, same)
	err = dev.Launch(kernels.Layer, kernels.LayerGrid(s.rows, cols), y, x, w, bias)

	for row := range s.rows {
		for col := range cols {
			g.add(y.At(row, col).Float32(), max(dot(x.Row(row), w.Col(col))+float64(bias[col]), 0))
		}
	}
	return g, err
}

func checkAttention(dev *weft.Device, random *rand.Rand, s sizes, causal bool) (g gap, err error) {
	tensor := func() gpu.View3[bf16] {
		return gpu.NewView3(normal(random, s.heads*s.rows*s.width, gpu.NewBFloat16), s.heads, s.rows, s.width)
	}
	out, q, k, v := tensor(), tensor(), tensor(), tensor()
	err = dev.Launch(kernels.Attention, kernels.AttentionGrid(s.heads, s.rows), out, q, k, v, causal)

	for head := range s.heads {
		for row := range s.rows {
			weights := make([]float64, s.rows)
			if causal {
				weights = weights[:row+1]
			}
			for key := range weights {
				weights[key] = dot(q.Plane(head).Row(row), k.Plane(head).Row(key)) / math.Sqrt(float64(s.width))
			}
			softmaxOf(weights)
			for col := range s.width {
				var want float64
				for key, weight := range weights {
					want += weight * float64(v.At(head, key, col).Float32())
				}
				g.add(out.At(head, row, col).Float32(), want)
			}
		}
	}
	return g, err
}

func checkSoftmax(dev *weft.Device, random *rand.Rand, s sizes) (g gap, err error) {
	rows, cols := s.heads, s.rows*s.width
	x, y := normal(random, rows*cols, same), make([]float32, rows*cols)
	err = dev.Launch(kernels.Softmax, weft.Blocks(rows), gpu.NewView2(y, rows, cols), gpu.NewView2(x, rows, cols))

	want := make([]float64, cols)
	for row := range rows {
		for col := range want {
			want[col] = float64(x[row*cols+col])
		}
		softmaxOf(want)
		for col := range want {
			g.add(y[row*cols+col], want[col])
		}
	}
	return g, err
}

// run prints how far each kernel is from plain Go, and fails if that is more than its rounding explains.
func run(dev *weft.Device, s sizes) error {
	if min(s.rows, s.width, s.heads) < 1 {
		return fmt.Errorf("the sizes are %+v, and must be positive", s)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		name      string
		tolerance float64
		check     func() (gap, error)
	}{
		{"layer", 1.0 / 256, func() (gap, error) { return checkLayer(dev, random, s) }},
		{"attention", 1.0 / 128, func() (gap, error) { return checkAttention(dev, random, s, false) }},
		{"causal attention", 1.0 / 128, func() (gap, error) { return checkAttention(dev, random, s, true) }},
		{"softmax", 1e-5, func() (gap, error) { return checkSoftmax(dev, random, s) }},
	} {
		g, err := c.check()
		if err != nil {
			return err
		}
		if !(g.fraction() <= c.tolerance) {
			return fmt.Errorf("%s differs from plain Go by %.1e of its largest number", c.name, g.fraction())
		}
		fmt.Printf("%s agrees with plain Go, to %.1e of its largest number\n", c.name, g.fraction())
	}
	return nil
}

func main() {
	var s sizes
	flag.IntVar(&s.rows, "rows", 300, "the positions of a sequence")
	flag.IntVar(&s.width, "width", 128, "the numbers for each position and head, up to 128")
	flag.IntVar(&s.heads, "heads", 3, "the heads")
	flag.Parse()

	dev, err := weft.Default()
	if err == nil {
		err = run(dev, s)
	}
	if err != nil {
		log.Fatal(err)
	}
}
