package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// DropSingleStrides makes plain code of a loop that strides over the grid, if the grid has a thread for each element.
// F is a kernel's entry, and has premises.
//
//	for i := range t.Stride(n) { body }    →    if i := t.Global().X; i < n { body }
func DropSingleStrides(f *ir.Func, clean func(*ir.Func)) {
	if !f.Contains(isGridDim) {
		return
	}
	loops, _ := simpleLoops(f)
	loops = slices.DeleteFunc(loops, func(l simpleLoop) bool { return l.nextStrideTest() == nil })

	var single []simpleLoop
	copied := regions{}
	ranges := analysis.NewRangesWithinTrips(f, f.Kernel)
	ranges.AtExit = func(b *ir.Block) {
		for _, l := range loops {
			if l.latch() == b && !slices.ContainsFunc(l.Blocks, copied.has) && ranges.Holds(l.nextStrideTest(), false) {
				single = append(single, l)
				copied.add(l.Blocks...)
			}
		}
	}
	ranges.Walk(func(at *ir.Builder, v *ir.Value) { at.Append(v) })

	demote(f, copied)
	for _, l := range single {
		l.peel()
		l.Header.Args[0] = f.Bool(false)
	}
	clean(f)
}

func isGridDim(v *ir.Value) bool { return v.Op == ir.OpSpecial && v.Special().Register == ir.GridDim }

// nextStrideTest returns the header's test for the trip after this one, as a value that is in no block.
// It returns nil unless the loop is "for i := first; i < end; i += step", and its step depends on the grid's size.
func (l simpleLoop) nextStrideTest() *ir.Value {
	header := l.Header
	if !l.Leaves(header) || !l.Has(header.Succs[0]) || header.Args[0].Op != ir.OpSLt {
		return nil
	}
	counter, end := header.Args[0].Args[0], header.Args[0].Args[1]
	if counter.Op != ir.OpPhi || counter.Block != header || !l.Invariant(end) {
		return nil
	}
	_, back := l.edges()
	next := counter.Args[back]
	if next.Op != ir.OpAdd || next.Args[0] != counter || !dependsOnGrid(next.Args[1], maxStepDepth) {
		return nil
	}
	return header.Func.NewValue(ir.OpSLt, ir.Bool, next, end)
}

// maxStepDepth is the instructions between the grid's sizes and the number of its threads.
const maxStepDepth = 6

func dependsOnGrid(v *ir.Value, depth int) bool {
	return isGridDim(v) || v.IsPure() && depth > 0 &&
		slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return dependsOnGrid(a, depth-1) })
}
