package algo

import (
	"math"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Histogram sets counts to the numbers of elements in equal bins from lo up to, but not including, hi.
// Elements outside those, and NaNs, are not counted.
func Histogram[T Number, C Array[int], X Array[T]](counts C, x X, lo, hi float64) error {
	c := begin("Histogram", counts, x)
	if !(lo < hi) || math.IsInf((hi-lo)*float64(length[int](counts)+1), 0) {
		c.fail("the range from %v to %v is empty or not finite", lo, hi)
	}
	return histogram[T](c, kernel("algo.evenBins", evenBinsKernel[T]), nil, counts, x, [2]float64{lo, hi})
}

// HistogramFunc sets counts[i] to the number of elements for which bin gives i. Other results are not counted.
func HistogramFunc[T any, C Array[int], X Array[T]](counts C, x X, bin func(T) int) error {
	return histogram[T](begin("HistogramFunc", counts, x), kernel("algo.bins", binsKernel[T]), bin, counts, x, [2]float64{})
}

// A block counts in shared memory if the bins are this few, and takes so few elements that 32 bits can count them.
const maxSharedBins, maxPerBlock = 8192, 1 << 30

func countingBlocks(n int) int { return max(min(blocksFor(n, 16384), 1024), blocksFor(n, maxPerBlock)) }

func histogram[T any](c *call, k *weft.Kernel, bin, counts, x any, bounds [2]float64) error {
	to := output[int](c, counts, false)
	src, bytes := apart(c, to, input[T](c, x), false), 0
	if c.err == nil {
		c.err = to.FillAsync(c.stream, 0)
	}
	if to.Len() <= maxSharedBins {
		bytes = 4 * to.Len()
	}
	c.launch(k, weft.Blocks(countingBlocks(src.Len())).Threads(256).Shared(bytes), bin, to, src, bounds)
	return c.end()
}

func binsKernel[T any](t gpu.Thread, bin func(T) int, counts []int, src []T, _ [2]float64) {
	countBins(t, counts, src, bin)
}

func evenBinsKernel[T Number](t gpu.Thread, _ unused, counts []int, src []T, bounds [2]float64) {
	lo, hi := bounds[0], bounds[1]
	countBins(t, counts, src, func(x T) int {
		if v := float64(x); v >= lo && v < hi {
			return min(int((v-lo)*float64(len(counts))/(hi-lo)), len(counts)-1)
		}
		return -1
	})
}

//weft:inline
func countBins[T any](t gpu.Thread, counts []int, src []T, bin func(T) int) {
	local := gpu.DynamicShared[uint32](t)
	for b := t.ThreadIdx().X; b < len(local); b += t.BlockDim().X {
		local[b] = 0
	}
	t.Sync()
	for i := range t.Stride(len(src)) {
		if b := bin(src[i]); uint(b) < uint(len(local)) {
			gpu.AtomicAdd(&local[b], 1)
		} else if uint(b) < uint(len(counts)) {
			gpu.AtomicAdd(&counts[b], 1)
		}
	}
	t.Sync()
	for b := t.ThreadIdx().X; b < len(local); b += t.BlockDim().X {
		if local[b] > 0 {
			gpu.AtomicAdd(&counts[b], int(local[b]))
		}
	}
}
