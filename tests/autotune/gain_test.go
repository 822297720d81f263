package autotune_test

import (
	"slices"
	"testing"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func transpose(t gpu.Thread, side int, dst, src []float32) {
	if at := t.Global(); at.X < side && at.Y < side {
		dst[at.X*side+at.Y] = src[at.Y*side+at.X]
	}
}

func total(t gpu.Thread, sum *float32, x []float32) {
	var own float32
	for i := range t.Stride(len(x)) {
		own += x[i]
	}
	gpu.AtomicAdd(sum, own)
}

// moments takes many registers.
func moments(t gpu.Thread, dst, src []float32) {
	i := t.Global().X
	if i >= len(dst) {
		return
	}
	var sums [40]float32
	for j := i; j < len(src); j += len(dst) {
		for k := range sums {
			sums[k] = sums[k]*src[j] + float32(k)
		}
	}
	dst[i] = 0
	for k := range sums {
		dst[i] += sums[k]
	}
}

// BenchmarkGain times tuned and default launches on a GPU, apart from the autotuner's own timing.
// With -v it logs the trials.
func BenchmarkGain(b *testing.B) {
	dev := GPU(b)
	b.Setenv("WEFT_CACHE", "off")
	const side, n = 4096, 4096 * 4096
	x, y := upload(b, dev, slices.Repeat([]float32{0.5}, n)), upload(b, dev, make([]float32, n))
	few := weft.Candidate{Grid: func(e gpu.Dim) weft.Grid { return weft.Over(e.X/64 + 1) }, Tolerance: 1e-3}

	for _, c := range []struct {
		name       string
		fn         any
		candidates []weft.Candidate
		grid       weft.Grid
		args       []any
	}{
		{"axpy", axpy, []weft.Candidate{{Kernel: strideKernel, Grid: quarter}}, weft.Over(n), []any{2, x, y}},
		{"transpose", transpose, nil, weft.Over(side, side), []any{side, y, x}},
		{"total", total, []weft.Candidate{few}, weft.Over(n / 4), []any{upload(b, dev, []float32{0}), x}},
		{"moments", moments, nil, weft.Over(n / 16), []any{y.Slice(0, n/16), x}},
	} {
		b.Run(c.name, func(b *testing.B) {
			plain := weft.JIT(c.fn)
			tuned, s := weft.Autotune(plain, c.candidates...), newStream(b, dev)
			OK(b, plain.Compile(dev))
			start := time.Now()
			OK(b, tuned.Launch(c.grid, c.args...))
			tuning := time.Since(start)

			measure := func(k *weft.Kernel) time.Duration {
				before := Must(s.Record())(b)
				for range 10 {
					OK(b, s.Launch(k, c.grid, c.args...))
				}
				return Must(Must(s.Record())(b).Since(before))(b)
			}
			var ratios []float64
			for b.Loop() {
				ratios = append(ratios, float64(measure(tuned))/float64(measure(plain)))
			}
			slices.Sort(ratios)

			b.Log(tuned.Choices()[0])
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ratios[len(ratios)/2], "tuned/default")
			b.ReportMetric(tuning.Seconds(), "s-to-tune")
		})
	}
}
