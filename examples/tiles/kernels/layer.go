// Package kernels has three functions of tiles, as a neural network needs them. The command above it checks each
// against plain Go.
package kernels

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tile"
)

// Layer sets y to max(x×w + bias, 0).
var Layer = weft.JIT(layer)

// LayerGrid returns the grid for a y of that shape.
func LayerGrid(rows, cols int) weft.Grid {
	return weft.Blocks(tile.Count(rows, 128), tile.Count(cols, 256))
}

func layer(b tile.Block, y, x, w gpu.View2[gpu.BFloat16], bias []float32) {
	row, col := b.Index2()
	sum := tile.Zeros[float32](128, 256)
	for k := range tile.Count(x.Cols(), 64) {
		sum = tile.MulAdd(sum, tile.Load(x, 128, 64, row, k), tile.Load(w, 64, 256, k, col))
	}
	biases := tile.Load(gpu.NewView2(bias, 1, y.Cols()), 1, 256, 0, col)
	tile.Store(y, row, col, tile.Map2(sum, biases, func(_, _ int, sum, bias float32) gpu.BFloat16 {
		return gpu.NewBFloat16(max(sum+bias, 0))
	}))
}
