package algo

import (
	"fmt"
	"math/bits"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Filter copies the elements of src for which keep is true to the start of dst, in order, and returns how many they
// are. If dst is too short for them, it is left as it was, and the count comes with an error. The two may overlap.
// Keep is called twice for each element.
func Filter[T any, D, S Array[T]](dst D, src S, keep func(T) bool) (int, error) {
	c := begin("Filter", dst, src)
	to := output[T](c, dst, true)
	from, count := apart(c, to, input[T](c, src), false), 0
	tiles := blocksFor(length[T](src), filterTile)
	grid, starts := weft.Blocks(tiles).Threads(filterThreads), scratch[int](c, tiles+1)
	c.launch(kernel("algo.count", countKernel[T]), grid, keep, starts, from)
	queueScan(c, kernel("algo.sumScan", sumScanKernel), nil, starts, starts, seed[int]{0, true})
	c.launch(kernel("algo.filter", filterKernel[T]), weft.Blocks(max(tiles, 1)).Threads(filterThreads), keep, to, from, starts, result(c, &count))
	if err := c.end(); err != nil {
		return 0, err
	}
	if count > length[T](dst) {
		return count, fmt.Errorf("algo.Filter: %d elements are kept, and the result has length %d", count, length[T](dst))
	}
	return count, nil
}

const filterThreads, filterTile = 256, 4096

func countKernel[T any](t gpu.Thread, keep func(T) bool, counts []int, src []T) {
	first, count := t.BlockIdx().X*filterTile, int32(0)
	for i := first + t.ThreadIdx().X; i < min(first+filterTile, len(src)); i += filterThreads {
		if keep(src[i]) {
			count++
		}
	}
	if count = gpu.BlockReduce(t, count, add[int32]); t.ThreadIdx().X == 0 {
		counts[t.BlockIdx().X] = int(count)
	}
}

func filterKernel[T any](t gpu.Thread, keep func(T) bool, dst, src []T, starts []int, count *int) {
	const each = 4 // neighbours for a thread
	total, next := starts[len(starts)-1], starts[t.BlockIdx().X]
	if t.Global().X == 0 {
		*count = total
	}
	first := t.BlockIdx().X * filterTile
	for base := first; total <= len(dst) && base < min(first+filterTile, len(src)); base += each * filterThreads {
		own, kept := base+each*t.ThreadIdx().X, uint32(0)
		for k := range each {
			if own+k < len(src) && keep(src[own+k]) {
				kept |= 1 << k
			}
		}
		before, all := gpu.BlockExclusiveScan(t, 0, int32(bits.OnesCount32(kept)), add[int32])
		for place := next + int(before); kept != 0; place, kept = place+1, kept&(kept-1) {
			dst[place] = src[own+bits.TrailingZeros32(kept)]
		}
		next += int(all)
	}
}
