package algo

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Reduce returns start op x[0] op x[1] ... The operator must be associative, and need not commute.
// The grouping depends only on the length, so floats give the same bits on every run.
func Reduce[T any, X Array[T]](x X, start T, op func(a, b T) T) (T, error) {
	k := kernel("algo.reduce", reduceKernel[T])
	return reduce[T]("Reduce", x, start, k, k, nil, op)
}

// MapReduce is [Reduce] of f of each element, without storing those.
func MapReduce[A, R any, X Array[A]](x X, f func(A) R, start R, op func(a, b R) R) (R, error) {
	return reduce[A]("MapReduce", x, start, kernel("algo.mapReduce", mapReduceKernel[A, R]), kernel("algo.reduce", reduceKernel[R]), f, op)
}

// Sum adds the elements, in their own type. Floats are added in a tree, which loses far less than a loop does.
func Sum[T Number | ~complex64 | ~complex128, X Array[T]](x X) (T, error) {
	k := kernel("algo.sum", sumKernel[T])
	return reduce[T]("Sum", x, T(0), k, k, nil, nil)
}

// Min returns the least element, or as Go's min does, NaN if there is one. For no elements the error is [ErrEmpty].
func Min[T Number, X Array[T]](x X) (T, error) {
	return extreme[T]("Min", x, kernel("algo.min", minKernel[T]))
}

// Max is [Min] for the greatest element.
func Max[T Number, X Array[T]](x X) (T, error) {
	return extreme[T]("Max", x, kernel("algo.max", maxKernel[T]))
}

// ArgMin returns the first least element and its index, or the first NaN if there is one.
func ArgMin[T Number, X Array[T]](x X) (index int, value T, err error) {
	return position[T]("ArgMin", x, false)
}

// ArgMax is [ArgMin] for the greatest element.
func ArgMax[T Number, X Array[T]](x X) (index int, value T, err error) {
	return position[T]("ArgMax", x, true)
}

// seed is what a reduction starts from, if anything.
type seed[T any] struct {
	Value T
	IsSet bool
}

func reduce[A, R any](name string, x any, start R, first, rest *weft.Kernel, f, op any) (R, error) {
	c := begin(name, x)
	if length[A](x) == 0 {
		return start, c.end()
	}
	return reduceLevels[A](c, x, seed[R]{start, true}, first, rest, f, op)
}

func extreme[T any](name string, x any, k *weft.Kernel) (T, error) {
	return reduceLevels[T](begin(name, x), x, seed[T]{}, k, k, nil, nil)
}

func position[T Number](name string, x any, greatest bool) (int, T, error) {
	first, rest := kernel("algo.argMin", argMinKernel[T]), kernel("algo.foundMin", foundMinKernel[T])
	if greatest {
		first, rest = kernel("algo.argMax", argMaxKernel[T]), kernel("algo.foundMax", foundMaxKernel[T])
	}
	best, err := reduceLevels[T](begin(name, x), x, seed[found[T]]{}, first, rest, nil, nil)
	return best.Index, best.Value, err
}

// A warp reads runs of neighbouring elements, one group of four for each lane.
const (
	reduceThreads = 256
	groupSize     = 4
	runSize       = gpu.WarpSize * groupSize
	runsAtOnce    = 8
	maxPartials   = reduceThreads * groupSize * runsAtOnce // what a block takes in one round
)

// reduceLevels has each block of the first kernel reduce a stretch of x, and one block of the second their results.
func reduceLevels[A, R any](c *call, x any, start seed[R], first, rest *weft.Kernel, f, op any) (total R, err error) {
	n := length[A](x)
	if n == 0 {
		c.check(ErrEmpty)
		return total, c.end()
	}
	rounds := blocksFor(blocksFor(n, maxPartials), maxPartials)
	blocks := blocksFor(n, rounds*maxPartials)
	src := input[A](c, x)
	if blocks == 1 {
		c.launch(first, weft.Blocks(1).Threads(reduceThreads), f, op, result(c, &total), src, rounds, start)
	} else {
		partials := uncleared[R](c, blocks)
		c.launch(first, weft.Blocks(blocks).Threads(reduceThreads), f, op, partials, src, rounds, seed[R]{})
		c.launch(rest, weft.Blocks(1).Threads(reduceThreads), nil, op, result(c, &total), partials, 1, start)
	}
	err = c.end()
	return total, err
}

// unused is the type of a parameter that only some kernels of a family need.
type unused = func()

func itself[T any](_ int, x T) T { return x }

func reduceKernel[T any](t gpu.Thread, _ unused, op func(a, b T) T, dst, src []T, rounds int, start seed[T]) {
	reduceBlock(t, dst, src, rounds, start, itself[T], op)
}

func mapReduceKernel[A, R any](t gpu.Thread, f func(A) R, op func(a, b R) R, dst []R, src []A, rounds int, start seed[R]) {
	reduceBlock(t, dst, src, rounds, start, func(_ int, x A) R { return f(x) }, op)
}

func add[T Number | ~complex64 | ~complex128](a, b T) T { return a + b }

func sumKernel[T Number | ~complex64 | ~complex128](t gpu.Thread, _, _ unused, dst, src []T, rounds int, start seed[T]) {
	reduceBlock(t, dst, src, rounds, start, itself[T], add[T])
}

func minKernel[T Number](t gpu.Thread, _, _ unused, dst, src []T, rounds int, start seed[T]) {
	reduceBlock(t, dst, src, rounds, start, itself[T], func(a, b T) T { return min(a, b) })
}

func maxKernel[T Number](t gpu.Thread, _, _ unused, dst, src []T, rounds int, start seed[T]) {
	reduceBlock(t, dst, src, rounds, start, itself[T], func(a, b T) T { return max(a, b) })
}

type found[T any] struct {
	Index int
	Value T
}

func at[T any](i int, x T) found[T] { return found[T]{i, x} }

func isNaN[T Number](x T) bool { return x != x }

func firstLeast[T Number](a, b found[T]) found[T] {
	if b.Value < a.Value || isNaN(b.Value) && !isNaN(a.Value) {
		return b
	}
	return a
}

func firstGreatest[T Number](a, b found[T]) found[T] {
	if b.Value > a.Value || isNaN(b.Value) && !isNaN(a.Value) {
		return b
	}
	return a
}

func argMinKernel[T Number](t gpu.Thread, _, _ unused, dst []found[T], src []T, rounds int, start seed[found[T]]) {
	reduceBlock(t, dst, src, rounds, start, at[T], firstLeast[T])
}

func argMaxKernel[T Number](t gpu.Thread, _, _ unused, dst []found[T], src []T, rounds int, start seed[found[T]]) {
	reduceBlock(t, dst, src, rounds, start, at[T], firstGreatest[T])
}

func foundMinKernel[T Number](t gpu.Thread, _, _ unused, dst, src []found[T], rounds int, start seed[found[T]]) {
	reduceBlock(t, dst, src, rounds, start, itself[found[T]], firstLeast[T])
}

func foundMaxKernel[T Number](t gpu.Thread, _, _ unused, dst, src []found[T], rounds int, start seed[found[T]]) {
	reduceBlock(t, dst, src, rounds, start, itself[found[T]], firstGreatest[T])
}

func (s *seed[T]) include(v T, op func(a, b T) T) {
	if s.IsSet {
		v = op(s.Value, v)
	}
	*s = seed[T]{v, true}
}

// firstLanes leaves the result for the first n lanes in lane 0.
//
//weft:inline
func firstLanes[T any](t gpu.Thread, n int, v T, op func(a, b T) T) T {
	for level := range 5 {
		if other := gpu.ShuffleDown(t, gpu.FullMask, v, 1<<level); t.Lane()+1<<level < n {
			v = op(v, other)
		}
	}
	return v
}

// loadRuns returns a lane's groups from the runs at the start of src. All the loads are then in flight together.
//
//weft:inline
func loadRuns[T any](t gpu.Thread, src []T) (groups [runsAtOnce][groupSize]T) {
	runs := (*[runsAtOnce * runSize]T)(src)
	for run := range runsAtOnce {
		for k := range groupSize {
			groups[run][k] = runs[run*runSize+t.Lane()*groupSize+k]
		}
	}
	return groups
}

// reduceBlock has each warp reduce its stretch of src, and writes the block's result.
//
//weft:inline
func reduceBlock[A, R any](t gpu.Thread, dst []R, src []A, rounds int, start seed[R], f func(int, A) R, op func(a, b R) R) {
	const warps = reduceThreads / gpu.WarpSize
	results := gpu.Shared[[warps]seed[R]](t)
	warp, lane := t.ThreadIdx().X/gpu.WarpSize, t.Lane()
	each := rounds * runsAtOnce * runSize
	i := (t.BlockIdx().X*warps + warp) * each
	end := min(i+each, len(src))
	var total seed[R]
	for ; i+runsAtOnce*runSize <= end; i += runsAtOnce * runSize {
		groups := loadRuns(t, src[i:])
		var runs seed[R]
		for run := range runsAtOnce {
			g, first := &groups[run], i+run*runSize+lane*groupSize
			runs.include(firstLanes(t, gpu.WarpSize, op(op(f(first, g[0]), f(first+1, g[1])), op(f(first+2, g[2]), f(first+3, g[3]))), op), op)
		}
		total.include(runs.Value, op)
	}
	for ; i < end; i += gpu.WarpSize {
		own := min(i+lane, end-1)
		total.include(firstLanes(t, end-i, f(own, src[own]), op), op)
	}
	if lane == 0 {
		results[warp] = total
	}
	if t.Sync(); t.ThreadIdx().X == 0 {
		for _, r := range results {
			if r.IsSet {
				start.include(r.Value, op)
			}
		}
		dst[t.BlockIdx().X] = start.Value
	}
}
