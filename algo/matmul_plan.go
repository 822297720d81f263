package algo

import (
	"github.com/weft-gpu/weft"
)

type productSize struct {
	batches, m, n, k                   int
	factorBytes, sumBytes, resultBytes int
	rate                               float64
}

type productPlan struct {
	tiling       tiling
	parts, steps int
}

var Tilings = []tiling{tiles128x256x128{}, tiles128x128x128{}, tiles128x128x256{}, tiles128x64x256{}, tiles64x128x256{}, tiles64x64x256{}, tiles64x64x128{}, tiles128x192x128{}, tiles128x160x128{}, tiles128x96x128{}, tiles32x64x512{}, tiles16x64x512{}, tiles16x32x512{}}

var ForceTiling, ForceParts = 0, 1
var ForceCopy bool

func Sizes(i int) (int, int, int) {
	s := Tilings[i].sizes()
	return s.rows, s.cols + s.moreCols, s.depth
}

func rateOf[T any](bool) float64 { return 0 }

func choosePlan(s productSize, _ weft.Properties) productPlan {
	z := Tilings[max(ForceTiling, 0)]
	d := z.sizes().depth
	steps := blocksFor(s.k, d/s.factorBytes)
	each := max(blocksFor(steps, ForceParts), 1)
	return productPlan{z, max(blocksFor(steps, each), 1), each}
}
