package algo

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Transpose writes the transpose of src, a matrix of rows×cols elements row by row, to dst. The two may overlap.
func Transpose[T any, D, S Array[T]](dst D, src S, rows, cols int) error {
	c, n := begin("Transpose", dst, src), length[T](src)
	if c.sameLength(length[T](dst), n); rows < 0 || cols < 0 || rows*cols != n || rows > 0 && n/rows != cols {
		c.fail("a matrix of %d×%d does not have %d elements", rows, cols, n)
	}
	to, bytes := output[T](c, dst, false), 0
	if sizeOf[T]() <= 32 { // a larger element is enough for one access by itself
		bytes = side * (side + 1) * sizeOf[T]()
	}
	grid := weft.Blocks(blocksFor(rows, side)*blocksFor(cols, side)).Threads(side, 8).Shared(bytes)
	if from := apart(c, to, input[T](c, src), false); sizeOf[T]() > 0 {
		c.launch(kernel("algo.transpose", transposeKernel[T]), grid, to, from, rows, cols)
	}
	return c.end()
}

const side = 32

func transposeKernel[T any](t gpu.Thread, dst, src []T, rows, cols int) {
	tile, x := gpu.DynamicShared[T](t), t.ThreadIdx().X
	across := blocksFor(cols, side)
	top, left := t.BlockIdx().X/across*side, t.BlockIdx().X%across*side
	for y := t.ThreadIdx().Y; y < side && top+y < rows && left+x < cols; y += 8 {
		if v := src[(top+y)*cols+left+x]; len(tile) > 0 {
			tile[y*(side+1)+x] = v
		} else {
			dst[(left+x)*rows+top+y] = v
		}
	}
	t.Sync()
	for y := t.ThreadIdx().Y; len(tile) > 0 && y < side && left+y < cols && top+x < rows; y += 8 {
		dst[(left+y)*rows+top+x] = tile[x*(side+1)+y]
	}
}
