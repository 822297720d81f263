package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Sizes are in instructions. Calls are dear on a GPU, so these limits only keep compile time in proportion.
const (
	smallCallee  = 300   // is always inlined
	usefulCallee = 3000  // is inlined if there is more to gain than the call
	fullCaller   = 20000 // takes only what makes it no larger
)

// Inline copies the bodies of the functions that root reaches into their callers:
//
//	v1 = call void square x    →    v2 = fmul f32 x x
//	v2 = result f32 v1 #0
//
// libNVVM would inline too, but too late for us: a check can be proven, a variable kept in registers and a closure
// called directly only once caller and callee are one function. Clean runs on each function before it is copied,
// and after each round of copying into it.
//
// It reports whether all functions stay within the limit on their size.
func Inline(root *ir.Func, clean func(*ir.Func)) (fits bool) {
	calls := map[*ir.Func]int{}
	for _, f := range ir.Reachable(root) {
		for v := range f.Values {
			for _, callee := range v.Callees() {
				calls[callee]++
			}
		}
	}
	wanted := func(call *ir.Value, callerSize int) bool {
		return worthInlining(call, callerSize, calls[call.Callee()] == 1)
	}
	return ir.Inliner{Prepare: clean, Wanted: wanted}.Run(root)
}

func worthInlining(call *ir.Value, callerSize int, onlyCall bool) bool {
	size := call.Callee().Size()
	switch {
	case callerSize > fullCaller:
		sizeOfCall := 2*len(call.Args) + 8 // roughly, in machine instructions
		return size <= sizeOfCall
	case size <= smallCallee:
		return true
	case size <= usefulCallee:
		return onlyCall || slices.ContainsFunc(call.Args, pointsToKnownMemory)
	}
	return false
}

// pointsToKnownMemory reports whether an argument is a local variable, which inlining may move to registers,
// or a global, such as a func value whose calls it may resolve.
func pointsToKnownMemory(arg *ir.Value) bool {
	root := arg.Root()
	return root.Op == ir.OpAlloca || root.Op == ir.OpGlobal
}
