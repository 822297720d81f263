// Package analysis finds facts about IR, for the passes and for the host. It never changes what code does, though
// asking for dominators drops the blocks that cannot be reached.
//
//	loops.go, counted.go      the loops of a function, and which of them end whatever other threads do
//	calls.go                  recursion, and what a function may do through its calls
//	liveness.go               where a value is used, and whether it still will be
//	interval.go, ranges.go,   bounds on integers, from their definitions, from the launch,
//	launch.go, assume.go      and from the tests that have been passed
//	order.go                  whether one integer is below another, if neither is constant
//	pointsto.go               where pointers may point
//
// These serve a variant that is made for the sizes of one launch:
//
//	spans.go       bounds that follow from those sizes
//	counters.go    those of what a loop carries
//	difference.go  and of the difference of two values that rise together
//	premises.go    the claims that relying on them adds to the variant's guard
//	divergence.go  where threads that run side by side agree
//	parting.go     where they part, and meet again
//	spread.go      how far apart the accesses of a warp's threads lie
//
// On the first group rest the reasons to refuse a kernel that lowering has accepted, and what the host is told of it:
//
//	depth.go        calls or loops nest too deeply
//	escape.go       a variable needs the heap, or would outlive its thread
//	heap.go         what is allocated
//	append.go       an append may have to grow its slice
//	facts.go        which arguments the kernel writes, and what else a launch must know
//	linked.go       what it does with the links of the host's data
//	sharedmaps.go   whether it may change a map of the host
//	loopshape.go    in which blocks a loop runs best
//	independent.go  whether its threads may be bundled, and its blocks split
//	autotune.go     whether it may run in other blocks, and on copies of its arguments
//	checks.go       which run-time checks remain
//
// It may import ir and abi.
package analysis
