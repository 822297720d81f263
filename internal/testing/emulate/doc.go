// Package emulate has a device for tests that interprets the final IR of a kernel, and the PTX in it. Unlike package
// lli it runs threads that cooperate, and the instructions that operations on tiles turn into.
//
// It picks the schedule that is most likely to show a missing wait. Each warp runs as far as it can before the next,
// in an order that is reversed in every other block. An asynchronous copy happens only when nothing else can go on.
// Memory that nothing has written holds bytes of 0xFF, which is a NaN in every format. What a GPU leaves undefined is
// an error of the launch, which names the instruction, the thread and the Go line.
//
// The blocks of a cluster run together. Each goes on until it has to wait for another, and their order is reversed in
// every other cluster. A multicast claims the memory of all its blocks when it starts, and lands in each when that
// block waits for it. It is an error to reach a block that has ended, to end one with a copy into it in flight, and to
// use another block's mbarrier unless a barrier.cluster has followed its initialising.
//
// The copy engine must not read what a thread has written, nor overwrite what it has read, without a fence.proxy.async.
//
// It has no caches, so a write is seen at once, fence or not. Clusters run one after another, and so do blocks without
// them, except that a second block starts if the first polls. A persistent kernel has two blocks, or one cluster.
// Products are summed in float64, and a warpgroup's are done when they are issued.
//
// The device:
//
//	device.go      its properties, and loading
//	queue.go       copies, events, and the records of panics and printing
//	memory.go      allocations, and the check of each access
//	launch.go      the arguments and the grid
//
// From IR to steps, which are closures:
//
//	program.go     functions, registers, jumps and calls
//	value.go       the IR's own instructions
//	intrinsic.go   the operands and results of an intrinsic
//	ptx.go         parses PTX, and has the table of its instructions
//
// Running them:
//
//	thread.go      a thread's state
//	block.go       the schedule of warps
//	cluster.go     the schedule of blocks, deadlock, and the barrier of a cluster
//	shared.go      shared memory, and the copies and fences that concern each part of it
//	remote.go      addresses in other blocks of the cluster, and mapa
//
// The instructions of PTX:
//
//	integer.go     moves, integer arithmetic and comparisons
//	float.go       arithmetic on floats, and conversions
//	access.go      loads, stores and atomics
//	warp.go        how lanes meet; shuffles and votes
//	barrier.go     barriers of blocks and warpgroups, and setmaxnreg
//	phase.go       mbarriers
//	copy.go        cp.async and the copy engine
//	tensor.go      tensor maps, and the boxes that they describe
//	matrix.go      ldmatrix, stmatrix and mma
//	group.go       wgmma
//
// It may import gpu, host, device, compiler and abi.
package emulate
