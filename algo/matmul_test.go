package algo_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/tile"
)

var productRounds = flag.Int("products", 0, "how many random products of each type to compare, if not a few")

// withTensorCores is [OnDevices], and runs the test on an emulated sm_90 too.
func withTensorCores(t *testing.T, test func(t *testing.T, dev *weft.Device)) {
	t.Helper()
	t.Parallel()
	OnDevices(t, test)
	t.Run("emulated", func(t *testing.T) { test(t, Emulated("sm_90")) })
}

// converted converts each number as [tile.Convert] does.
func converted[R, T tile.Element](x []T) []R {
	const chunk = 1024
	out := make([]R, len(x))
	for i := range tile.Count(len(x), chunk) {
		part := tile.Load(gpu.NewView2(x, 1, len(x)), 1, chunk, 0, i)
		tile.Store(gpu.NewView2(out, 1, len(x)), 0, i, tile.Convert[R](part))
	}
	return out
}

// batch is matrices with random strides, in memory that is otherwise full of random numbers too.
type batch[T tile.Element] struct {
	buffer *weft.Buffer[T]
	view   weft.View[T]
	before []T
	places gpu.View3[int] // of its elements in the buffer
}

func randomBatch[T tile.Element](t *testing.T, dev *weft.Device, random *rand.Rand, shape [3]int) batch[T] {
	// The axes lie in any order. Most runs start at a multiple of 16 bytes, as the fast code needs.
	order, steps, margins := [3]int{0, 1, 2}, [3]int{1, 1, 1}, [3]int{}
	swap := [2]int{1 + random.IntN(2), 2}
	if random.IntN(8) == 0 {
		swap[0] = 0
	}
	order[swap[0]], order[swap[1]] = order[swap[1]], order[swap[0]]
	if random.IntN(6) == 0 {
		steps[random.IntN(3)] = []int{-1, 2, -3}[random.IntN(3)]
	}
	if random.IntN(6) == 0 {
		margins[random.IntN(3)] = 1
	}
	var spans, whole [3]int
	for axis := range whole {
		spans[axis] = shape[order[axis]] * max(steps[axis], -steps[axis])
		whole[axis] = spans[axis] + 2*margins[axis]
	}
	if random.IntN(4) > 0 {
		whole[2] = (whole[2]/16 + 1) * 16
	}

	_, isUnsigned := any(*new(T)).(uint8)
	b := batch[T]{before: converted[T](Fill(whole[0]*whole[1]*whole[2], func(int) float64 {
		if isUnsigned {
			return 200 * random.Float64()
		}
		return 6*random.Float64() - 3
	}))}
	b.buffer = Must(weft.Upload(dev, b.before))(t)
	b.view = weft.View3(b.buffer, whole[0], whole[1], whole[2])
	b.places = gpu.NewView3(Count(0, len(b.before)), whole[0], whole[1], whole[2])
	for axis, lo := range margins {
		b.view = b.view.Slice(axis, lo, lo+spans[axis]).Step(axis, steps[axis])
		b.places = b.places.Slice(axis, lo, lo+spans[axis]).Step(axis, steps[axis])
	}
	b.view, b.places = b.view.SwapAxes(swap[0], swap[1]), b.places.SwapAxes(swap[0], swap[1])
	return b
}

// randomShape returns batches, m, n and k. A product of small, flat, deep and odd matrices takes about that much work.
func randomShape(random *rand.Rand, work float64) (batches, m, n, k int) {
	lengths := Fill(4, func(int) float64 { return random.Float64() })
	lengths[0] *= float64(random.IntN(2)) / 2
	scale := math.Log(work) / (lengths[0] + lengths[1] + lengths[2] + lengths[3]) * (1 + random.Float64()) / 2
	length := func(i int) int {
		n := int(math.Exp(min(lengths[i]*scale, math.Log(work)/2.5)))
		if random.IntN(3) == 0 && i > 0 {
			n = (n + 15) / 16 * 16
		}
		return n
	}
	return length(0), length(1), length(2), length(3)
}

// maxCheckedTerms is about how many multiplications the host makes for one product. Of a larger one it takes a sample.
const maxCheckedTerms = 5_000_000

// compareProducts checks random products against float64. The error of one may be a fraction of its own size, for its
// last rounding, and one of the sum of its terms' sizes.
func compareProducts[T, R tile.Element](t *testing.T, name string, ofResult, ofTerms float64, wrap func(any) any) {
	t.Run(name, func(t *testing.T) {
		withTensorCores(t, func(t *testing.T, dev *weft.Device) {
			rounds, work := 3, 1e5
			if dev.Properties().Multiprocessors > 2 && !dev.Properties().Simulated {
				rounds, work = 8, 1e8
			}
			for round := range max(rounds, *productRounds) {
				random := rand.New(rand.NewPCG(uint64(round), uint64(len(name))+uint64(name[0])))
				batches, m, n, k := randomShape(random, work)
				aBatches := []int{batches, batches, 1}[random.IntN(3)]
				a := randomBatch[T](t, dev, random, [3]int{aBatches, m, k})
				b := randomBatch[T](t, dev, random, [3]int{batches, k, n})
				dst := randomBatch[R](t, dev, random, [3]int{batches, m, n})
				OK(t, algo.MatMul(dst.view, wrap(a.view), b.view))

				after := Must(dst.buffer.Download())(t)
				x, y, got := converted[float64](a.before), converted[float64](b.before), converted[float64](after)
				for i := range batches * m * n {
					plane, row, col := i/n/m, i/n%m, i%n
					place := dst.places.At(plane, row, col)
					after[place] = dst.before[place]
					if random.IntN(batches*m*n*k/maxCheckedTerms+1) > 0 {
						continue
					}
					left, right := a.places.Plane(plane%aBatches).Row(row), b.places.Plane(plane).Col(col)
					var want, terms float64
					for p := range k {
						term := x[left.At(p)] * y[right.At(p)]
						want, terms = want+term, terms+math.Abs(term)
					}
					if !(math.Abs(got[place]-want) <= ofResult*math.Abs(want)+ofTerms*terms) {
						t.Fatalf("round %d, %d×%d×%d×%d: (%d, %d, %d) is %v, want %v", round, batches, m, n, k,
							plane, row, col, got[place], want)
					}
				}
				if !slices.Equal(after, dst.before) {
					t.Fatalf("round %d, %d×%d×%d×%d: memory around the result has changed", round, batches, m, n, k)
				}
				OK(t, errors.Join(a.buffer.Free(), b.buffer.Free(), dst.buffer.Free()))
			}
		})
	})
}

func TestMatMulOfRandomOperands(t *testing.T) {
	t.Parallel()
	asItIs := func(factor any) any { return factor }
	compareProducts[gpu.BFloat16, gpu.BFloat16](t, "bfloat16", 0x1p-8, 1e-5, asItIs)
	compareProducts[gpu.Float16, float32](t, "float16", 0, 1e-5, asItIs)
	compareProducts[gpu.Float8E4M3, float32](t, "e4m3", 0, 0x1p-10, asItIs) // sm_90 adds them up with 14 bits at first
	compareProducts[gpu.Float8E5M2, gpu.BFloat16](t, "e5m2", 0x1p-8, 0x1p-10, asItIs)
	compareProducts[int8, int32](t, "int8", 0, 0, asItIs)
	compareProducts[uint8, int32](t, "uint8", 0, 0, asItIs)
	compareProducts[int32, int32](t, "int32", 0, 0, asItIs)
	compareProducts[float32, float32](t, "float32", 0, 2e-6, asItIs)
	compareProducts[float32, float32](t, "tf32", 0, 0x1p-9, algo.TF32)
	compareProducts[float64, float64](t, "float64", 0, 1e-14, asItIs)
}

func upload[T any](t *testing.T, dev *weft.Device, x ...T) *weft.Buffer[T] {
	return Must(weft.Upload(dev, x))(t)
}

func TestMatMulOfVectorsAndEmptyMatrices(t *testing.T) {
	withTensorCores(t, func(t *testing.T, dev *weft.Device) {
		numbers := upload[float32](t, dev, 1, 2, 3, 4, 5, 6)
		matrix, stack := weft.View2(numbers, 2, 3), weft.View3(numbers, 3, 1, 2)
		two, three := []float32{1, 10}, []float32{1, 10, 100}
		for _, c := range []struct {
			a, b  any
			shape []int
			want  []float32
		}{
			{matrix, three, []int{2}, []float32{321, 654}},
			{two, matrix, []int{3}, []float32{41, 52, 63}},
			{three, numbers.Slice(3, 6), []int{1}, []float32{654}},
			{stack, two, []int{3, 1}, []float32{21, 43, 65}},
			{two, stack.SwapAxes(1, 2), []int{3, 1}, []float32{21, 43, 65}},
			{matrix.Slice(1, 0, 0), matrix.Slice(0, 0, 0), []int{2, 3}, make([]float32, 6)},
			{matrix.Slice(0, 0, 0), matrix.Transpose(), []int{0, 2}, []float32{}},
		} {
			dst := upload(t, dev, Fill(len(c.want), func(int) float32 { return -1 })...)
			OK(t, algo.MatMul(weft.View1(dst).Reshape(c.shape...), c.a, c.b))
			Same(t, Must(dst.Download())(t), c.want)
		}
	})
}

func TestMatMulReadsItsFactorsFirst(t *testing.T) {
	withTensorCores(t, func(t *testing.T, dev *weft.Device) {
		const n = 80 // for several blocks
		shift := upload(t, dev, Fill(n*n, func(i int) float32 { return float32(i%n) * b2f(i%n == (i/n+1)%n) })...)
		m := weft.View2(shift, n, n)
		OK(t, algo.MatMul(m, m, m))
		Same(t, Must(shift.Download())(t), Fill(n*n, func(i int) float32 {
			return float32((i/n+1)%n*(i%n)) * b2f(i%n == (i/n+2)%n)
		}))
	})
}

func b2f(b bool) float32 {
	if b {
		return 1
	}
	return 0
}

// The depth of the second product is divided among blocks, on a GPU. Its function then runs in another kernel.
func TestMatMulFunc(t *testing.T) {
	withTensorCores(t, func(t *testing.T, dev *weft.Device) {
		for _, size := range [][3]int{{70, 72, 8}, {3, 5, 4000}} {
			m, n, k := size[0], size[1], size[2]
			a := upload(t, dev, Fill(m*k, func(i int) int8 { return int8(i/k - 2) })...)
			b := upload(t, dev, Fill(k*n, func(i int) int8 { return int8(i % n) })...)
			bias, dst := Fill(n, func(i int) float32 { return float32(i) / 2 }), make([]float32, m*n)
			finish := func(row, col int, sum int32) float32 { return max(float32(sum)+bias[col], float32(-row)) }

			OK(t, algo.MatMulFunc(gpu.NewView2(dst, m, n), finish, weft.View2(a, m, k), weft.View2(b, k, n)))
			Same(t, dst, Fill(m*n, func(i int) float32 { return finish(i/n, i%n, int32((i/n-2)*(i%n)*k)) }))

			bias = bias[:n-1]
			err := algo.MatMulFunc(gpu.NewView2(dst, m, n), finish, weft.View2(a, m, k), weft.View2(b, k, n))
			message := fmt.Sprintf("index out of range [%d] with length %[1]d", n-1)
			if p, ok := errors.AsType[*weft.PanicError](err); !ok || p.Message != message {
				t.Errorf("with a short bias, got %v", err)
			}
		}
	})
}

func TestMatMulOnAStreamAndInAGraph(t *testing.T) {
	t.Parallel()
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		const k = 5001 // whose rows are not aligned, and which is divided: both take scratch memory
		a, b := upload(t, dev, make([]float32, 2*k)...), upload(t, dev, slices.Repeat([]float32{1, 2}, k)...)
		dst := upload[float32](t, dev, 0, 0, 0, 0)
		multiply := func(s *weft.Stream) error {
			return algo.MatMul(algo.On(s, weft.View2(dst, 2, 2)), weft.View2(a, 2, k), weft.View2(b, k, 2))
		}
		s, graph := Must(dev.NewStream())(t), Must(dev.Capture(multiply))(t)
		replay := func(s *weft.Stream) error { return s.Replay(graph) }
		for i, queue := range []func(*weft.Stream) error{multiply, replay, multiply} {
			x := float32(i + 1)
			OK(t, errors.Join(a.FillAsync(s, x), queue(s), s.Wait(context.Background())))
			Same(t, Must(dst.Download())(t), []float32{k * x, 2 * k * x, k * x, 2 * k * x})
		}
		WantError(t, algo.MatMul(algo.On(s, make([]float32, 1)), a, b), "takes only buffers", "[]float32")
		OK(t, errors.Join(graph.Close(), s.Close()))
	})
}

func TestMatMulRefusals(t *testing.T) {
	x := make([]float32, 12)
	wide, tall := gpu.NewView2(x, 3, 4), gpu.NewView2(x, 4, 3)
	square := gpu.NewView2(make([]float32, 9), 3, 3)
	same := func(_, _ int, sum float32) float32 { return sum }
	WantError(t, algo.MatMul(square, wide, wide), "algo.MatMul", "shapes [3 4] and [3 4] cannot have the shape [3 3]")
	WantError(t, algo.MatMul(wide, wide, tall), "cannot have the shape [3 4]")
	WantError(t, algo.MatMul(gpu.NewView3(x, 3, 2, 2), gpu.NewView3(x, 2, 2, 2), gpu.NewView2(x, 2, 2)), "[2 2 2]")
	WantError(t, algo.MatMul(square, wide, make([]float64, 4)), "no product", "[]float64")
	WantError(t, algo.MatMul(nil, 2, 3), "no product of int and int that gives <nil>")
	WantError(t, algo.MatMul(gpu.NewStridedView2(x, 3, 3, 0, 1), wide, tall), "the same memory")
	WantError(t, algo.MatMul(make([]float64, 1), algo.TF32([]float64{1}), []float64{1}),
		"TF32 is for factors of float32")
	WantError(t, algo.MatMul(algo.On(nil, square), wide, tall), "the stream is nil")
	WantError(t, algo.MatMulFunc(square, same, []int8{1}, []int8{1}), "added up in float32")
	WantError(t, algo.MatMulFunc(make([]float64, 1), same, x, x), "view of float32, and is a []float64")
	WantError(t, algo.MatMulFunc[float32, float32](square, nil, wide, tall), "the function is nil")
}
