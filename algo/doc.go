// Package algo maps, reduces, scans, filters, sorts and multiplies matrices, on a GPU or on the simulator.
//
// Each function takes buffers or host slices, and waits for its result. It runs on the device of its buffers, or
// without any, on the default one. Like a launch, it first waits for what streams have queued on them. A host slice is
// copied to the device and back at every call, so keep data in a buffer if several calls work on it.
//
// Functions that are passed in are compiled for the GPU. They may capture variables, as the body of [weft.Each] may:
// new values compile nothing, and what they write comes back. Their calls run at once, and but for those of [Map],
// [MapRows] and their kin, an element may get more than one. If one panics, the error is a [weft.PanicError], and the
// host slices that were passed are left as they were.
//
// The element type comes first among the type parameters, and is given where no function argument shows it:
//
//	total, err := algo.Sum[float32](x)
package algo

// # Files
//
// Each algorithm has its exported functions and its launches, and then its kernels.
//
//	map.go, map_kernel.go         Map and MapOp
//	rows.go                       MapRows and MapPlanes
//	reduce.go, reduce_kernel.go   Reduce, Sum, Min, ArgMin and their kin
//	reduce_wide.go                the reductions of wide elements
//	scan.go, scan_kernel.go       the scans
//	scan_wide.go                  the scans of wide elements
//	lookback.go                   how a block of a scan learns the result of those before it
//	filter.go                     Filter
//	histogram.go                  the histograms
//	histogram_edges.go            exact bins for integers
//	sort.go, sort_kernel.go       the sorts
//	sort_digit.go                 the digits of a key, and counting them
//	transpose.go                  Transpose
//	matmul.go, matmul_kernel.go   MatMul
//	matmul_plan.go                the choice of its tiles
//	matmul_launch.go              its copies and launches
//
// They share these:
//
//	algo.go      the exported types, and the table of kernels
//	tuning.go    the constants that a launch goes by, which for generated code may be another release's
//	call.go      one call: its device, its stream and its first error
//	memory.go    host slices as buffers, scratch memory, and overlap
//	operand.go   the arguments of Map and MapRows, and broadcasting
//	run.go       how a warp of a reduction or a scan reads its elements
//	lanes.go     how it combines the values of its first lanes
//	wide.go      what is different for wide elements
//
// A tile is the stretch of an array that one block works on. A board is device memory on which the blocks of one
// launch leave results for later blocks.
//
// # Changing a kernel
//
// What "weft gen" has written holds these kernels compiled, and must keep running.
//
//   - Constants and options may change freely. A kernel's options state those that its launch depends on, they are
//     stored with its code, and the launch gets them back from [call.choose].
//   - To change how a launch follows from them, such as the layout of scratch memory, give the kernel a
//     settings.Revision above all others. Keep the old launch for a tuning with an earlier one. Kernels that share
//     memory may come from different releases, so compare their revisions, as [Filter] does their tiles.
//   - A kernel keeps its name, and the names and fields of its parameters' types, unexported ones too. For others, add
//     a kernel with a new name and revision, and keep a way to do without it, as [Histogram] does.
//
// The tests in docs/compatibility.md fail if one of these rules is broken.
//
// The package launches through the public API. Of Weft's internal packages it imports those of abi, and host for what
// that API lacks, such as memory that is not cleared.
