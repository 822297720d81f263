// Package loops_test tests weft.Each, closures that capture, and the Go data that they reach.
package loops_test

import (
	"errors"
	"image"
	"image/color"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// each runs a loop.
type each func(n int, body func(i int))

// likePlainLoop runs a program with a plain loop, and then with Each on every device. The results must be the same.
func likePlainLoop(t *testing.T, program func(each each) any, opts ...weft.Option) {
	t.Helper()
	t.Parallel()
	want := program(func(n int, body func(int)) {
		for i := range n {
			body(i)
		}
	})
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		got := program(func(n int, body func(int)) { OK(t, dev.Each(n, body, opts...)) })
		Same(t, got, want)
	})
}

func count(n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(i)
	}
	return x
}

func capturesOfAllKinds(each each) any {
	x, y := count(300), count(300)
	a := float32(2)
	var total atomic.Int64
	last, name := -1, "weft"
	table := [4]int32{3, 1, 4, 1}
	var large [100]int
	large[7] = 5

	for range 2 {
		each(len(y), func(i int) {
			y[i] += a*x[i] + float32(table[i%4]) + float32(name[i%len(name)]) + float32(large[i%100])
			total.Add(int64(i))
			if i == 299 {
				last = i + int(a)
			}
		})
		x, y = y, x
		a++
	}
	return []any{x, y, total.Load(), last}
}

func TestCaptures(t *testing.T)          { likePlainLoop(t, capturesOfAllKinds) }
func TestCapturesAsWritten(t *testing.T) { likePlainLoop(t, capturesOfAllKinds, weft.Optimize(false)) }
func TestCapturesWhenDebugged(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		want := capturesOfAllKinds(func(n int, body func(int)) { OK(t, weft.Simulator().Each(n, body)) })
		Same(t, capturesOfAllKinds(func(n int, body func(int)) { OK(t, dev.Each(n, body, weft.Debug(true))) }), want)
	})
}

func scaled(k float32) func(float32) float32 { return func(x float32) float32 { return k * x } }

func compose(f, g func(float32) float32) func(float32) float32 {
	return func(x float32) float32 { return f(g(x)) }
}

type shifter struct{ by []float32 }

func (s *shifter) shift(x float32) float32 { return x + s.by[int(x)%len(s.by)] }

type doubler struct{ x []float32 }

func (d doubler) double(i int) { d.x[i] *= 2 }

func TestClosuresInClosures(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		x := count(40)
		f := compose(scaled(3), compose((&shifter{by: count(3)}).shift, scaled(5)))
		var fib func(n int) int
		fib = func(n int) int {
			if n < 2 {
				return n
			}
			return fib(n-1) + fib(n-2)
		}
		each(len(x), func(i int) { x[i] = f(x[i]) + float32(fib(i%8)) })
		each(len(x), doubler{x}.double)
		return x
	})
}

func mapInto[T, U any](each each, in []T, f func(T) U) []U {
	out := make([]U, len(in))
	each(len(in), func(i int) { out[i] = f(in[i]) })
	return out
}

type celsius float32

func (c celsius) warmth() int { return int(c) + 273 }

type kelvin float32

func (k kelvin) warmth() int { return int(k) }

func warmths[T interface{ warmth() int }](each each, in []T) []int {
	out := make([]int, len(in))
	each(len(in), func(i int) { out[i] = in[i].warmth() })
	return out
}

func TestGenericCode(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		return []any{
			mapInto(each, count(5), scaled(2)),
			mapInto(each, []string{"a", "bcd"}, func(s string) int { return len(s) + int(s[0]) }),
			warmths(each, []celsius{1, 2}),
			warmths(each, []kelvin{1, 2}),
		}
	})
}

func TestImages(t *testing.T) {
	t.Parallel()
	src := image.NewRGBA(image.Rect(2, 3, 42, 23))
	for i := range src.Pix {
		src.Pix[i] = uint8(i * 7)
	}
	brightness := func(dst *image.Gray, from image.Image) func(y, x int) {
		return func(y, x int) {
			c := from.(*image.RGBA).RGBAAt(from.Bounds().Min.X+x, from.Bounds().Min.Y+y)
			dst.SetGray(x, y, color.Gray{Y: c.R/2 + c.B/2})
		}
	}
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		for _, cols := range []int{40, 3} {
			got, want := image.NewGray(image.Rect(0, 0, 40, 20)), image.NewGray(image.Rect(0, 0, 40, 20))
			for i := range 20 * cols {
				brightness(want, src)(i/cols, i%cols)
			}
			OK(t, dev.Each2(20, cols, brightness(got, src)))
			Same(t, got.Pix, want.Pix)
		}
	})
}

func TestManyRows(t *testing.T) {
	const rows, cols = 3 << 20, 2
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		seen := make([]uint8, rows*cols)
		OK(t, dev.Each2(rows, cols, func(r, c int) { seen[r*cols+c]++ }))
		for i, times := range seen {
			if times != 1 {
				t.Fatalf("iteration %d has run %d times", i, times)
			}
		}
		WantError(t, dev.Each2(rows, cols, func(r, c int) { seen[r*cols+c+1]++ }), "iteration (3145727, 1)")
	})
}

func TestTransposeRunsInSquareBlocks(t *testing.T) {
	t.Parallel()
	const rows, cols = 40, 50
	in, out := gpu.NewView2(count(rows*cols), cols, rows), gpu.NewView2(count(rows*cols), rows, cols)
	transpose := func(r, c int) { out.Set(r, c, in.At(c, r)) }
	blockStart := regexp.MustCompile(`%ctaid\.x;\s+shl\.b32\s+%r\d+, %r\d+, (\d);`)
	columnBits := func(body any) string { return blockStart.FindStringSubmatch(Must(Code(t, body).PTX())(t))[1] }
	Same(t, columnBits(transpose), "4")
	Same(t, columnBits(func(r, c int) { out.Set(r, c, in.At(r, c)) }), "5")

	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		out.Set(rows-2, 37, 0)
		OK(t, dev.Each2(rows, cols, transpose))
		Same(t, out.At(rows-2, 37), in.At(37, rows-2))
		WantError(t, dev.Each2(rows, cols, func(r, c int) { out.Set(r, c, in.At(c, r+r/39*(c/49))) }), "iteration (39, 49)")
	})
}

func TestThreeIndices(t *testing.T) {
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		cells := make([]float32, 3*5*40)
		number := func(p, r, c int) { cells[(p*5+r)*40+c] = float32((p*5+r)*40 + c) }
		OK(t, dev.Each3(3, 5, 40, number))
		Same(t, cells, count(len(cells)))

		cells = cells[:len(cells)-1]
		WantError(t, dev.Each3(3, 5, 40, number), "panic in iteration (2, 4, 39)")
		WantError(t, dev.Each3(1, 1<<18, 1, number), "blocks along Y")
	})
}

func TestPanicNamesIteration(t *testing.T) {
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		x := count(700)
		failure, _ := errors.AsType[*weft.PanicError](dev.Each(701, func(i int) { x[i]++ }))
		Same(t, failure.Index, []int{700})
		WantError(t, failure, "panic in iteration 700: index out of range [700] with length 700", "each_test.go:")
		Same(t, len(failure.Stack), 1)

		grid := gpu.NewView2(x, 20, 35)
		failure, _ = errors.AsType[*weft.PanicError](dev.Each2(20, 35, func(r, c int) {
			if grid.At(r, c) >= 0 && r == 17 && c == 33 {
				panic("here")
			}
		}))
		Same(t, failure.Index, []int{17, 33})
		WantError(t, failure, "panic in iteration (17, 33): here")
	})
}

func TestEmptyAndMistakenLoops(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		calls := 0
		for _, n := range []int{0, -3} {
			OK(t, dev.Each(n, func(int) { calls++ }))
			OK(t, dev.Each2(n, 5, func(int, int) { calls++ }))
		}
		Same(t, calls, 0)
		WantError(t, dev.Each(1, nil), "the body is nil")
		WantError(t, dev.Each2(1<<40, 1<<40, func(int, int) {}), "more iterations than")
		WantError(t, dev.Each(1, func(int) {}, weft.MaxThreads(64)), "blocks of 256")
		WantError(t, (*weft.Device)(nil).Each(1, func(int) {}), "device is nil")
		WantError(t, (*weft.Stream)(nil).Each(1, func(int) {}), "stream is nil")
	})
}

func TestKernelsCapture(t *testing.T) {
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		offset, x := float32(1), count(4)
		kernel := weft.JIT(func(t gpu.Thread, f func(float32) float32, y []float32) {
			i := t.Global().X
			y[i] = f(y[i]) + offset
			x[i]++ // which is y
		})
		for k := range 3 {
			copy(x, count(4))
			offset = float32(k)
			OK(t, dev.Launch(kernel, weft.Blocks(1).Threads(4), scaled(float32(k)), x))
			Same(t, x[3], float32(3*k+k+1))
		}
		Same(t, len(kernel.Variants()), 1)
	})
}

func TestInspectBody(t *testing.T) {
	t.Parallel()
	dst, src := image.NewGray(image.Rect(0, 0, 8, 8)), image.NewGray(image.Rect(0, 0, 8, 8))
	code := Code(t, func(y, x int) { dst.SetGray(x, y, src.GrayAt(x, y)) })
	// The pixels are parameters, so that the source's can be read as unchanging.
	ptx := Must(code.PTX())(t)
	WantText(t, ptx, ".entry", "ld.global.nc.u8")
}
