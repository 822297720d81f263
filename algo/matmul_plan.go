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

var Tilings = []tiling{tiles128x256x128{}, tiles128x128x128{}, tiles128x128x256{}, tiles128x64x256{}, tiles64x128x256{}, tiles64x64x256{}, tiles64x64x128{}, tiles64x32x256{}}

var ForceTiling, ForceParts = 0, 1
var ForceCopy bool

func Sizes(i int) (int, int, int) { return Tilings[i].sizes() }

func rateOf[T any](bool) float64 { return 0 }

func choosePlan(s productSize, _ weft.Properties) productPlan {
	z := Tilings[max(ForceTiling, 0)]
	_, _, d := z.sizes()
	steps := blocksFor(s.k, d/s.factorBytes)
	each := max(blocksFor(steps, ForceParts), 1)
	return productPlan{z, max(blocksFor(steps, each), 1), each}
}
