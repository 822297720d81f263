// Command kernels is the Go side of the kernel benchmark. For each kernel it prints the name, the milliseconds
// and a checksum. Sizes, inputs, launch shapes and timing follow the harness of ../peers/kernels.cu.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"regexp"
	"slices"
	"time"

	"github.com/weft-gpu/weft"
)

var (
	checks = flag.Bool("checks", true, "compile with bounds checks")
	small  = flag.Bool("small", false, "use small inputs, as on the simulator; checksums then differ from the other sides'")
	views  = flag.Bool("views", false, "also run the forms of two kernels that use views")
	only   = flag.String("only", "", "run only the kernels whose names match this regular expression")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	dev := must(weft.Default())
	h := &harness{dev: dev, stream: must(dev.NewStream()), chosen: must(regexp.Compile(*only))}
	big, side, mat, count, options, pixels, rows := 1<<28, 1<<14, 4096, 1<<17, 1<<26, 8192, 1<<20
	if *small || dev == weft.Simulator() {
		log.Printf("using small inputs on %s", dev.Name())
		big, side, mat, count, options, pixels, rows = 1<<14, 1<<7, 64, 1<<8, 1<<12, 64, 1<<7
	}
	const perRow = 128
	strided := weft.Blocks(min(2048, big/4096)).Threads(256)
	tiles := func(n int) weft.Grid { return weft.Blocks(n/32, n/8).Threads(32, 8) }

	x := fill(dev, big, unit)
	y, one := must(weft.Alloc[float32](dev, big)), must(weft.Alloc[float32](dev, 1))
	product, accel, ax := must(weft.Alloc[float32](dev, mat*mat)), must(weft.Alloc[float32](dev, count)), must(weft.Alloc[float32](dev, rows))
	bytes := fill(dev, big, func(i uint32) uint8 { return uint8(mix(i)) })
	bins, image := must(weft.Alloc[uint32](dev, 256)), must(weft.Alloc[uint32](dev, pixels*pixels))
	bodies := fill(dev, count, func(i uint32) Body { return Body{unit(4 * i), unit(4*i + 1), unit(4*i + 2), unit(4*i + 3)} })
	u, call := fill(dev, options, func(i uint32) float64 { return float64(unit(i)) }), must(weft.Alloc[float64](dev, options))
	start := fill(dev, rows+1, func(i uint32) int32 { return int32(i * perRow) })
	cols := fill(dev, rows*perRow, func(i uint32) int32 { return int32((i/perRow + mix(i)%4096) % uint32(rows)) })

	bench(h, "saxpy", y, Saxpy, weft.Blocks(big/256).Threads(256), big, 2, x, y)
	bench(h, "reduce", one, Reduce, strided, big, x, one)
	bench(h, "transpose", y, Transpose, weft.Blocks(side/32, side/32).Threads(32, 8), side, x, y)
	bench(h, "matmul_naive", product, MatmulNaive, tiles(mat), mat, x, x, product)
	bench(h, "matmul_tiled", product, MatmulTiled, weft.Blocks(mat/32, mat/32).Threads(32, 32), mat, x, x, product)
	bench(h, "stencil", y, Stencil, tiles(side), side, x, y)
	bench(h, "histogram", bins, Histogram, strided, big, bytes, bins)
	bench(h, "nbody", accel, NBody, weft.Blocks(count/256).Threads(256), count, bodies, accel)
	bench(h, "black_scholes", call, BlackScholes, weft.Blocks(options/256).Threads(256), options, u, call)
	bench(h, "mandelbrot", image, Mandelbrot, tiles(pixels), pixels, image)
	bench(h, "spmv", ax, SpMV, weft.Blocks(rows/8).Threads(256), rows, start, cols, x, x, ax)
	if *views {
		factor, result, in, out := weft.View2(x, mat, mat), weft.View2(product, mat, mat), weft.View2(x, side, side), weft.View2(y, side, side)
		bench(h, "matmul_naive/view", product, MatmulView, tiles(mat), factor, factor, result)
		bench(h, "matmul_naive/stride", product, MatmulStride, tiles(mat), factor, factor, result)
		bench(h, "stencil/view", y, StencilView, tiles(side), in, out)
		bench(h, "stencil/stride", y, StencilStride, weft.Blocks(min(8192, side)).Threads(256), in, out)
	}
}

type harness struct {
	dev    *weft.Device
	stream *weft.Stream
	chosen *regexp.Regexp
}

// mix is the input generator that every side of the benchmark shares.
func mix(i uint32) uint32 {
	i *= 2654435761
	i ^= i >> 15
	i *= 2246822519
	return i ^ i>>13
}

func unit(i uint32) float32 { return float32(mix(i)>>8) / 16777216 }

func fill[T any](dev *weft.Device, n int, element func(i uint32) T) *weft.Buffer[T] {
	host := make([]T, n)
	for i := range host {
		host[i] = element(uint32(i))
	}
	return must(weft.Upload(dev, host))
}

// bench takes the checksum of one launch on zeroed output, then the median time of 15 launches.
func bench[T float32 | float64 | uint32](h *harness, name string, out *weft.Buffer[T], fn any, grid weft.Grid, args ...any) {
	if !h.chosen.MatchString(name) {
		return
	}
	kernel := weft.JIT(fn, weft.BoundsChecks(*checks))
	launch := func() { check(h.stream.Launch(kernel, grid, args...)) }
	host := make([]T, out.Len())
	check(out.CopyFrom(host))
	launch()
	check(h.stream.Wait(context.Background()))
	check(out.CopyTo(host))
	var sum float64 // weighed by position, so that a permuted result differs
	for i, v := range host {
		sum += float64(v) * float64(i%7+1)
	}
	times := make([]time.Duration, 15)
	for i := range times {
		launch() // keeps the GPU busy while the timed launch is queued
		begin := must(h.stream.Record())
		launch()
		times[i] = must(must(h.stream.Record()).Since(begin))
	}
	check(h.stream.Wait(context.Background()))
	slices.Sort(times)
	fmt.Printf("%-14s %8.4f %.9e\n", name, times[len(times)/2].Seconds()*1000, sum)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
