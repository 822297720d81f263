// Package legalize holds the passes without which a kernel cannot run, or would not mean what its Go means.
// Each file is one pass. The table in package compiler says when they run.
//
// These settle which function calls which:
//
//	inline.go       inlines what must be inlined
//	dispatch.go     turns calls through func values and interfaces into switches
//
// These add what Go promises and a GPU does not give:
//
//	heap.go         gives a thread a heap, and what else belongs to it
//	shared.go       clears shared memory
//	keep.go         keeps it while copies or other blocks may reach it
//	stack.go        makes deep recursion panic
//	spin.go         ends waiting loops when another thread has panicked
//	skip.go         makes a kernel do nothing after an earlier one has panicked
//
// These replace the instructions that only our IR has:
//
//	panic.go        turns panics into ordinary control flow
//	atomic.go       keeps atomics away from a thread's own memory
//	hint.go         writes accesses with a cache hint as inline PTX
//	blockmemory.go  turns clearing and copying into loads and stores
//
// Package tiles, below this one, turns a function of tiles into the work of threads.
//
// It may import ir, intrinsic, analysis and abi, but not opt.
package legalize
