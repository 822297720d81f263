package opt

import (
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// These count [analysis.Branches].
const (
	fewBranches    = 8  // a callee with no more costs little more than its call
	copiedBranches = 60 // is the most that the further copies of any other may add
)

// InlineSparingly is [Inline] for a large kernel. It keeps the calls of functions that have many branches, unless they
// have few callers:
//
//	call pad x; call pad y; ...; call min a b    →    call pad x; call pad y; ...; select (slt a b) a b
//
// Arithmetic has few branches, however long it is, and so is inlined as always.
func InlineSparingly(root *ir.Func, clean func(*ir.Func)) (fits bool) {
	calls, copies := countCalls(root), countCopies(root)
	wanted := func(call *ir.Value, callerSize int) bool {
		callee := call.Callee()
		branches := analysis.Branches(callee)
		isDear := branches > fewBranches && (copies[callee]-1)*branches > copiedBranches
		return !isDear && worthInlining(call, callerSize, calls[callee] == 1)
	}
	return ir.Inliner{Prepare: clean, Wanted: wanted}.Run(root)
}

// countCopies is [countCalls], but a call in a function that must be inlined counts once for each call of that.
func countCopies(root *ir.Func) map[*ir.Func]int {
	calls, copies := countCalls(root), map[*ir.Func]int{}
	for _, f := range ir.Reachable(root) {
		each := 1
		if f.Inlining == ir.InlineAlways {
			each = max(calls[f], 1)
		}
		for v := range f.Values {
			for _, callee := range v.Callees() {
				copies[callee] += each
			}
		}
	}
	return copies
}
