package legalize

import (
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// maxWrapperSize is the size, in instructions, of the largest hidden function that is inlined without optimisation.
const maxWrapperSize = 300

// maxLeakingSize is the size of the largest function that is inlined only to keep its variables off the heap, in a
// kernel that has one anyway.
const maxLeakingSize = 1000

// InlineRequired inlines the calls that need it even if nothing is optimised: those that [InlineLeaking] or the source
// asks for, the kernel's body, and small functions of Weft's own, which a debugger is not to step into.
//
//	v1 = call void gpu.Thread.Lane    →    v1 = special i32 lane
//	v2 = result i64 v1 #0                  v2 = zext i64 v1
//
// It reports whether all functions stay within the limit on their size.
func InlineRequired(m *ir.Module) (fits bool) {
	isWrapper := func(call *ir.Value, _ int) bool {
		return call.Callee().Origin.Hidden && call.Callee().Size() <= maxWrapperSize
	}
	return ir.Inliner{Wanted: isWrapper}.Run(m.Entry)
}

// InlineLeaking asks for each function whose variables outlive it to be inlined. That moves the variables to the
// caller's frame, which is how a kernel does without a heap:
//
//	func newPoint() *point { return &point{} }    →    var p point; use(&p)
//	use(newPoint())
//
// It only marks the functions, and reports whether it has marked any that the inliner has yet to see.
func InlineLeaking(m *ir.Module, pointers analysis.Pointers) (marked bool) {
	for f := range pointers {
		isWorthIt := m.Heap == nil || f.Inlining == ir.InlineAuto && f.Size() <= maxLeakingSize
		if f != m.Entry && f.Inlining != ir.InlineAlways && isWorthIt && pointers.Leaks(f) {
			f.Inlining = ir.InlineAlways
			marked = true
		}
	}
	return marked
}
