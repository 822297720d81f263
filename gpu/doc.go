// Package gpu is what kernels call: thread indices, barriers, shared memory, atomics and warp operations.
//
// A kernel is a Go function whose first parameter is a [Thread]. A launch runs it once in each thread of a grid:
//
//	func double(t gpu.Thread, x []float32) {
//		if i := t.Global().X; i < len(x) {
//			x[i] *= 2
//		}
//	}
//
// # Grids, blocks and warps
//
// A grid is made of blocks of equal size. The threads of one block can share memory ([Shared]) and wait for each other
// ([Thread.Sync]). Different blocks run in any order, and perhaps not at the same time.
//
// A block is cut into warps of [WarpSize] threads, which are called its lanes. Lanes can exchange values without going
// through memory ([Shuffle], [Ballot]). Such a call takes a mask, in which bit i is set if lane i takes part.
//
// # Plain data
//
// Some functions want a type that is plain data: one that holds no pointers, slices, strings, maps, channels, funcs
// or interfaces.
//
// # On the simulator and on a GPU
//
// Each function has a Go body, which is what the simulator runs. On a GPU the compiler replaces most of them by
// instructions. Functions that take no Thread, such as those of views, work in ordinary host code too.
package gpu

// # Files
//
//	thread.go       a thread's place in the grid
//	barrier.go      waiting for the block or the grid, and fences
//	shared.go       the memory that a block shares
//	atomic.go       atomic operations
//	warp.go         shuffles between the lanes of a warp
//	vote.go         votes among them
//	collective.go   reductions and scans over a warp or a block
//	product.go      a warp's matrix products
//	fragment*.go    the parts of matrices that those take, and loading them
//	async.go        asynchronous copies to shared memory
//	phase.go        Barrier, at which arriving and waiting are apart
//	cluster.go      clusters of blocks
//	space.go        which memory a pointer points into
//	view.go         views with one to three axes: making them, and reaching elements
//	view_derive.go  views made from views: parts, steps, transposes and other shapes
//	memory.go       vectors, and hints for the caches
//	math.go         package math at the precision of either float type
//	half.go         Float16
//	bfloat.go       BFloat16
//	halfpair.go     pairs of either in one word
//	float8.go       Float8E4M3 and Float8E5M2
//	clock.go        time
//
// # Changing this package
//
// A function gets its meaning on a GPU in one of three ways. It has a //weft:ptx line. Or the compiler knows it by
// name, as it does some unexported ones, so look in internal/compiler before renaming any. Or its Go body is compiled
// like a user's, and then the order of its statements shows in every kernel that calls it.
//
// Of Weft, the package imports only the simulator and the packages below internal/abi.
