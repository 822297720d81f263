// Package tiles turns a function of tiles, which says what a whole block does, into the code of its threads.
//
// The front end calls these, once for a kernel:
//
//	inline.go          brings all operations on tiles into the entry
//	shapes.go          finds each tile's shape
//	check.go           refuses what cannot be expanded
//	matrices.go        finds the views that the host can describe
//	heap.go            gives each application of a function its own heap
//
// For each variant, [Expand] first makes a plan:
//
//	plan.go            its steps, and the function's exits
//	walks.go           makes a function of each loop over elements
//	aftermath.go       what must not run after a panic
//	order.go           the accesses to memory that must stay in order
//	ring.go            the loads that are made ahead, and their shared memory
//	product.go         which instructions multiply, and how many warps there are
//	layout.go          which thread holds which element
//	assign.go          a layout for each tile
//	relay.go           the work at which two warpgroups take turns
//	lag.go             a product that runs on while the next one starts
//	pair.go            two blocks that share their loads
//	room.go            the parts of shared memory
//
// Then it builds the code:
//
//	expand.go          the kernel's start, and the two kinds of thread
//	schedule.go        the order of the program's blocks
//	emitter.go         the code of the threads that compute
//	fetch.go           that of the threads that load ahead
//	held.go            a tile in registers, and moving it to another layout
//	shared.go          a tile in shared memory
//	global.go          loads and stores by each thread
//	box.go             the copy engine, and stores by it
//	product_*.go       products by threads, by warps and by warpgroups
//	apply.go           a function of each element
//	hoist.go           its checks, made once for the tile
//	combine.go         reductions and scans
//	scalar.go          what one thread does for all
//
// No thread ever leaves early, as others would wait for it. One that panics in a function of elements goes on with
// zeros. A panic of the scalar code, which all threads have alike, ends the work for that block of the program's grid.
//
// It may import ir, intrinsic, analysis and abi.
package tiles
