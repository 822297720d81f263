package algo

import (
	"math"

	"github.com/weft-gpu/weft"
)

// productSize is what the time of a product depends on.
type productSize struct {
	batches, m, n, k                   int
	factorBytes, sumBytes, resultBytes int
	isRough                            bool
}

// productPlan is a way to divide a product among blocks.
type productPlan struct {
	tiling       tiling
	parts, steps int // the depth has that many parts, of at most that many tiles each
}

// choice is a tiling, and the share of a multiprocessor's arithmetic that it reaches. Zero rules it out.
type choice struct {
	tiling   tiling
	byGroups float64 // with the products of warpgroups, which sm_90 has for all but float32, float64 and int32
	byWarps  float64
}

// The figures here and below are fitted to about a thousand products on an H200. They only have to rank the plans.
//
// Generated code has a kernel for each of these, so none may go. One that is added needs a settings.Revision above all
// others, and must be passed over where there is no code for it, as in [Histogram].
var choices = []choice{
	{tiles128x256x128{}, 1.03, 0},
	{tiles128x192x128{}, 0.99, 0},
	{tiles128x160x128{}, 0.87, 0},
	{tiles128x128x256{}, 0.98, 1.03},
	{tiles128x64x256{}, 0.78, 0.82},
	{tiles64x64x256{}, 0.62, 0.72},
	{tiles64x64x128{}, 0.53, 0.8},
	{tiles16x64x512{}, 0.28, 0.28},
}

// Times in microseconds, and what one multiprocessor does in one.
const (
	tileTime   = 0.38 // to start on a tile, where no other block of the multiprocessor can work meanwhile
	addingTime = 1.6  // to launch the kernel that adds up parts
	partTime   = 0.1  // for that to wait for one more part

	memoryBytes = 27_000
	storedBytes = 62_000
	clocks      = 1600
)

// minPartBytes is the least depth of a part, along a row of the first factor.
const minPartBytes = 512

// choosePlan returns the plan that should be the fastest. It depends on its arguments alone, and so do a product's
// bits.
func choosePlan(s productSize, device weft.Properties) (best productPlan) {
	least := math.Inf(1)
	for _, c := range choices {
		share := c.byWarps
		if device.Arch == "sm_90" && s.hasNarrowProducts() {
			share = c.byGroups
		}
		z := c.tiling.sizes().inElements(s.sumBytes, s.factorBytes)
		tiles, steps := s.tiles(z), max(blocksFor(s.k, z.depth), 1)

		// Dividing the depth gives work to multiprocessors that would have no tile.
		most := min(2*device.Multiprocessors/tiles, s.k*s.factorBytes/minPartBytes)
		for parts := 1; share > 0 && parts <= max(most, 1); parts++ {
			each := blocksFor(steps, parts)
			plan := productPlan{c.tiling, blocksFor(steps, each), each}
			if time := s.estimate(plan, share, device.Multiprocessors); time < least {
				best, least = plan, time
			}
		}
	}
	return best
}

func (s productSize) hasNarrowProducts() bool { return s.factorBytes <= 2 || s.isRough }

func (s productSize) tiles(z sizes) int {
	return s.batches * blocksFor(s.m, z.rows) * blocksFor(s.n, z.cols+z.moreCols)
}

// termsPerClock returns how many multiplications a multiprocessor can do.
func (s productSize) termsPerClock() float64 {
	if s.hasNarrowProducts() {
		return float64(4096 / s.factorBytes)
	}
	return 128
}

// estimate returns the microseconds that a plan takes.
func (s productSize) estimate(plan productPlan, share float64, multiprocessors int) float64 {
	z := plan.tiling.sizes().inElements(s.sumBytes, s.factorBytes)
	area, resultBytes := z.rows*(z.cols+z.moreCols), s.resultBytes
	bandwidth := float64(memoryBytes * multiprocessors)

	var adding float64
	if plan.parts > 1 {
		resultBytes = s.sumBytes
		partBytes := float64(s.batches * s.m * s.n * s.sumBytes)
		adding = addingTime + float64(plan.parts)*(partTime+partBytes/bandwidth)
	}

	tile := float64(plan.steps*z.depth*area)/(share*s.termsPerClock()*clocks) + float64(area*resultBytes)/storedBytes
	if _, sharesMultiprocessor := plan.tiling.(tiles64x64x128); !sharesMultiprocessor {
		tile += tileTime
	}
	arithmetic := float64(blocksFor(s.tiles(z)*plan.parts, multiprocessors)) * tile
	memory := float64(s.batches*((s.m+s.n)*s.k*s.factorBytes+s.m*s.n*s.resultBytes)) / bandwidth

	// The two overlap, but not perfectly: this is a little more than the greater.
	return math.Sqrt(math.Hypot(arithmetic*arithmetic, memory*memory)) + adding
}
