// This program stands for what users have stored: the files named weft_gen* are what "weft gen" wrote for it, in
// format 2. It has functions of tiles. No file of the fixture may change, since the generated code holds hashes of
// its lines.
//
// It prints one line for each step, and want.txt has those lines.
package main

import (
	"errors"
	"fmt"
	"log"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tile"
)

const side = 64

// product multiplies each plane of x, from its second on, by y.
func product(b tile.Block, c gpu.View3[float32], x gpu.View3[gpu.BFloat16], y gpu.View2[gpu.BFloat16]) {
	i, j, plane := b.Index3()
	sum := tile.Zeros[float32](side, side)
	for k := range tile.Count(y.Rows(), side) {
		sum = tile.MulAdd(sum, tile.Load(x.Plane(plane+1), side, side, i, k), tile.Load(y, side, side, k, j))
	}
	tile.Store(c.Plane(plane), i, j, sum)
}

var productKernel = weft.JIT(product, weft.MinBlocks(2))

// numbers returns small whole ones, so that sums of their products are exact in any order.
func numbers(n int) []gpu.BFloat16 {
	x := make([]gpu.BFloat16, n)
	for i := range x {
		x[i] = gpu.NewBFloat16(float32(i*i%11 - 4))
	}
	return x
}

// multiply launches more blocks than a GPU runs at a time.
func multiply(step string, y gpu.View2[gpu.BFloat16]) {
	const planes, rows = 150, 72
	depth, cols := y.Shape()
	c := make([]float32, planes*rows*cols)
	x := gpu.NewView3(numbers((planes+1)*rows*depth), planes+1, rows, depth)
	grid := weft.Blocks(tile.Count(rows, side), tile.Count(cols, side), planes)
	if err := productKernel.Launch(grid, gpu.NewView3(c, planes, rows, cols), x, y); err != nil {
		log.Fatal(err)
	}

	total := 0
	for i, v := range c {
		total += (i%13 + 1) * int(v)
	}
	fmt.Println(step+":", total)
}

func lookUp(b tile.Block, x gpu.View2[int32], table []int32) {
	loaded := tile.Load(x, 8, 8, b.Index(), 0)
	tile.Store(x, b.Index(), 0, tile.Map(loaded, func(_, _ int, v int32) int32 { return table[v] }))
}

func main() {
	y := gpu.NewView2(numbers(72*72), 72, 72)
	multiply("usual", y)
	multiply("transposed", y.Transpose())
	multiply("ragged", y.Slice(1, 0, 67))
	multiply("scattered", y.Step(1, 2))

	x, kernel := []int32{0, 1, 2, 1}, weft.JIT(lookUp)
	fmt.Println("mapped:", kernel.Launch(weft.Blocks(1), gpu.NewView2(x, 2, 2), []int32{1, 0, 7}), x)
	err := kernel.Launch(weft.Blocks(1), gpu.NewView2(x, 2, 2), []int32{1, 0, 7})
	if failure, ok := errors.AsType[*weft.PanicError](err); ok {
		fmt.Println("panic:", failure.Message)
	}

	captured := gpu.NewView2(x, 2, 2)
	double := func(tile.Block) { tile.AtomicAdd(captured, 0, 0, tile.Load(captured, 8, 8, 0, 0)) }
	fmt.Println("captured:", weft.JIT(double).Launch(weft.Blocks(1)), x)
}
