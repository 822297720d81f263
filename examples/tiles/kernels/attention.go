package kernels

import (
	"math"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tile"
)

// Attention sets out to softmax(q×kᵀ/√width)×v, for each head. The operands are heads × positions × width, and the
// width is at most 128. If causal is set, a position sees none after it. The scores never leave the chip.
var Attention = weft.JIT(attention, weft.FastMath(true))

// AttentionGrid returns the grid for a q of that shape.
func AttentionGrid(heads, positions int) weft.Grid {
	return weft.Blocks(tile.Count(positions, side), heads)
}

const side = 128 // of each tile: queries, keys and the width

func attention(b tile.Block, out, q, k, v gpu.View3[gpu.BFloat16], causal bool) {
	block, head := b.Index2()
	queries, keys, values := q.Plane(head), k.Plane(head), v.Plane(head)
	if queries.Cols() > side {
		panic("attention: a head is too wide")
	}
	i := tile.Count(queries.Rows(), side) - 1 - block // the longest rows first
	steps := tile.Count(keys.Rows(), side)
	if causal {
		steps = min(steps, i+1)
	}
	scale := math.Log2E * gpu.Rsqrt(float32(queries.Cols()))
	lowest := float32(math.Inf(-1))

	// Each row has its greatest score so far. The weights are relative to that, and shrink when it grows.
	query := tile.Load(queries, side, side, i, 0)
	peak, total, sum := tile.Full(side, 1, lowest), tile.Zeros[float32](side, 1), tile.Zeros[float32](side, side)
	for j := range steps {
		scores := tile.MulAdd(tile.Zeros[float32](side, side), query, tile.Load(keys, side, side, j, 0).Transpose())
		if j == steps-1 && (causal || keys.Rows()%side != 0) {
			scores = tile.Map(scores, func(row, col int, score float32) float32 {
				seen := keys.Rows()
				if causal {
					seen = min(seen, i*side+row+1)
				}
				if col >= seen-j*side {
					return lowest
				}
				return score
			})
		}

		best := tile.Reduce(scores, 1, larger)
		next := tile.Map2(peak, best, func(_, _ int, a, b float32) float32 { return max(a, b*scale) })
		shrink := tile.Map2(peak, next, func(_, _ int, old, next float32) float32 { return gpu.Exp2(old - next) })
		weights := tile.Map2(scores, next, func(_, _ int, x, top float32) float32 { return gpu.Exp2(x*scale - top) })
		added := tile.Reduce(weights, 1, add)
		total = tile.Map3(total, shrink, added, func(_, _ int, a, b, c float32) float32 { return a*b + c })
		sum = tile.Map2(sum, shrink, func(_, _ int, a, b float32) float32 { return a * b })
		sum = tile.MulAdd(sum, tile.Convert[gpu.BFloat16](weights), tile.Load(values, side, side, j, 0))
		peak = next
	}
	tile.Store(out.Plane(head), i, 0, tile.Map2(sum, total, func(_, _ int, sum, total float32) gpu.BFloat16 {
		return gpu.NewBFloat16(sum / total)
	}))
}

func larger(a, b float32) float32 { return max(a, b) }
func add(a, b float32) float32    { return a + b }
