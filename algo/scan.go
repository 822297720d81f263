package algo

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// InclusiveScan sets dst[i] to src[0] op ... op src[i]. The operator must be associative, and need not commute.
// The two may overlap. As for [Reduce], floats give the same bits on every run.
func InclusiveScan[T any, D, S Array[T]](dst D, src S, op func(a, b T) T) error {
	return scan("InclusiveScan", dst, src, seed[T]{}, op)
}

// ExclusiveScan sets dst[i] to start op src[0] op ... op src[i-1], and is otherwise like [InclusiveScan].
func ExclusiveScan[T any, D, S Array[T]](dst D, src S, start T, op func(a, b T) T) error {
	return scan("ExclusiveScan", dst, src, seed[T]{start, true}, op)
}

func scan[T any](name string, dst, src any, start seed[T], op func(a, b T) T) error {
	c := begin(name, dst, src)
	c.sameLength(length[T](dst), length[T](src))
	to := output[T](c, dst, false)
	queueScan(c, kernel("algo.scan", scanKernel[T], weft.MaxThreads(scanThreads), weft.MinBlocks(scanBlocks)), op, to, apart(c, to, input[T](c, src), true), start)
	return c.end()
}

// The scan takes one pass. Each block publishes the result for its own tile, and looks back for those before it.
const (
	scanThreads = 256
	scanBlocks  = 4 // on a multiprocessor
	scanWarps   = scanThreads / gpu.WarpSize
	scanTile    = scanWarps * runsAtOnce * runSize
	maxLookBack = 4 * gpu.WarpSize
)

func queueScan[T any](c *call, k *weft.Kernel, op any, dst, src *weft.Buffer[T], start seed[T]) {
	tiles := blocksFor(src.Len(), scanTile)
	c.launch(k, weft.Blocks(tiles).Threads(scanThreads), op, dst, src, start, scratch[uint64](c, tiles*wordsOf[T]()))
}

func scanKernel[T any](t gpu.Thread, op func(a, b T) T, dst, src []T, start seed[T], board []uint64) {
	scanBlock(t, dst, src, start, board, op)
}

func sumScanKernel(t gpu.Thread, _ unused, dst, src []int, start seed[int], board []uint64) {
	scanBlock(t, dst, src, start, board, add[int])
}

// scanBlock is exclusive if start is set.
//
//weft:inline
func scanBlock[T any](t gpu.Thread, dst, src []T, start seed[T], board []uint64, op func(a, b T) T) {
	warp, lane := t.ThreadIdx().X/gpu.WarpSize, t.Lane()
	first := t.BlockIdx().X*scanTile + warp*runsAtOnce*runSize
	whole := first+runsAtOnce*runSize <= len(src)
	var groups [runsAtOnce][groupSize]T
	if whole {
		groups = loadRuns(t, src[first:])
	} else { // what lies past the end only follows the elements that count
		last := src[len(src)-1]
		for run := range runsAtOnce {
			for k := range groupSize {
				if i := first + run*runSize + lane*groupSize + k; i < len(src) {
					last = src[i]
				}
				groups[run][k] = last
			}
		}
	}

	var before [runsAtOnce]T // all of the warp that precedes each group; junk for its very first
	var total T
	for run := range runsAtOnce {
		g := &groups[run]
		for k := 1; k < groupSize; k++ {
			g[k] = op(g[k-1], g[k])
		}
		upTo := gpu.WarpScan(t, g[groupSize-1], op)
		if run > 0 {
			upTo = op(total, upTo)
		}
		if before[run] = gpu.ShuffleUp(t, gpu.FullMask, upTo, 1); lane == 0 {
			before[run] = total
		}
		total = gpu.Shuffle(t, gpu.FullMask, upTo, gpu.WarpSize-1)
	}

	prefix := warpPrefix(t, total, start, board, op)
	for run := range runsAtOnce {
		g, own := &groups[run], prefix
		if run > 0 || lane > 0 {
			own.include(before[run], op)
		}
		for k := range groupSize {
			if own.IsSet {
				g[k] = op(own.Value, g[k])
			}
		}
		if start.IsSet {
			*g = [...]T{own.Value, g[0], g[1], g[2]}
		}
	}

	if whole {
		runs := (*[runsAtOnce * runSize]T)(dst[first:])
		for run := range runsAtOnce {
			for k := range groupSize {
				runs[run*runSize+lane*groupSize+k] = groups[run][k]
			}
		}
		return
	}
	for run := range runsAtOnce {
		for k := range groupSize {
			if i := first + run*runSize + lane*groupSize + k; i < len(dst) {
				dst[i] = groups[run][k]
			}
		}
	}
}

// warpPrefix takes the result for each warp, and returns that for all elements before the caller's warp.
//
//weft:inline
func warpPrefix[T any](t gpu.Thread, total T, start seed[T], board []uint64, op func(a, b T) T) seed[T] {
	totals := gpu.Shared[[scanWarps]T](t)
	prefixes := gpu.Shared[[scanWarps]seed[T]](t)
	warp, lane, tile := t.ThreadIdx().X/gpu.WarpSize, t.Lane(), t.BlockIdx().X
	if lane == 0 {
		totals[warp] = total
	}
	if t.Sync(); warp == 0 {
		upTo := gpu.WarpScan(t, totals[min(lane, scanWarps-1)], op)
		if tile > 0 {
			if lane == scanWarps-1 {
				post(board, tile, ownResult, upTo)
			}
			start = seed[T]{lookBack(t, board, tile, op), true}
		}
		through := start
		if through.include(upTo, op); lane == scanWarps-1 {
			post(board, tile, allSoFar, through.Value)
			prefixes[0] = start
		} else if lane < scanWarps-1 {
			prefixes[lane+1] = through
		}
	}
	t.Sync()
	return prefixes[warp]
}
