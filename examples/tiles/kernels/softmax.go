package kernels

import (
	"math"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tile"
)

// Softmax sets each row of y to the softmax of that of x. It takes a block for each row.
var Softmax = weft.JIT(softmax)

const chunk = 4096 // of a row, that a block holds at a time

func softmax(b tile.Block, y, x gpu.View2[float32]) {
	row, chunks := b.Index(), tile.Count(x.Cols(), chunk)
	lowest := float32(math.Inf(-1))
	load := func(j int) tile.Tile[float32] { // past the row's end it gives numbers that have no weight
		return tile.Map(tile.Load(x, 1, chunk, row, j), func(_, col int, v float32) float32 {
			if j*chunk+col >= x.Cols() {
				return lowest
			}
			return v
		})
	}

	peak, total := float32(-math.MaxFloat32), float32(0)
	for j := range chunks {
		part := load(j)
		next := max(peak, tile.Reduce(part, 1, larger).At(0, 0))
		weights := tile.Map(part, func(_, _ int, v float32) float32 { return gpu.Exp(v - next) })
		peak, total = next, total*gpu.Exp(peak-next)+tile.Reduce(weights, 1, add).At(0, 0)
	}
	for j := range chunks {
		shares := tile.Map(load(j), func(_, _ int, v float32) float32 { return gpu.Exp(v-peak) * (1 / total) })
		tile.Store(y, row, j, shares)
	}
}
