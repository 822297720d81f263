// Package analysis finds facts about IR, for the passes and for the host. It never changes what code does, though
// asking for dominators drops the blocks that cannot be reached.
//
//	loops.go, counted.go      the loops of a function, and which of them end whatever other threads do
//	calls.go                  recursion, and what a function may do through its calls
//	liveness.go               where a value is used, and whether it still will be
//	interval.go, ranges.go,   bounds on integers, from their definitions, from the launch,
//	launch.go, assume.go      and from the tests that have been passed
//	order.go                  whether one integer is below another, if neither is constant
//	spans.go, counters.go,    bounds that follow from the sizes of one launch,
//	difference.go, premises.go  and the claims that relying on them adds to a variant's guard
//	pointsto.go               where pointers may point
//
// On these rest the reasons to refuse a kernel that lowering has accepted, and what the host is told of it:
//
//	depth.go    calls or loops nest too deeply
//	escape.go   a variable would need a heap
//	append.go   an append may have to grow its slice
//	facts.go    which arguments the kernel writes, and what else a launch must know
//	autotune.go whether it may run in other blocks, and on copies of its arguments
//	checks.go   which run-time checks remain
//
// It may import ir and abi.
package analysis
