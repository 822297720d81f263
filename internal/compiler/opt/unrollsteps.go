package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

const (
	maxSteps     = 12   // enough for a tree over the largest block
	maxStepsSize = 2000 // of the copies together
)

// UnrollSteps unrolls completely each loop of a few trips whose counter doubles or halves, and decides an index that
// is checked. Trees, butterflies and sorting networks are made of those. Over all trips such an index has no useful
// bounds, and on each one it has.
//
//	for half := 1; half < 4; half *= 2 {    →    x[id/1*2 + 1] = ...
//	    x[id/half*2*half + half] = ...           x[id/2*4 + 2] = ...
//	}
func UnrollSteps(f *ir.Func, clean func(*ir.Func)) {
	if !f.Contains(isCheck) || len(analysis.Loops(f, f.Dominators())) == 0 {
		return
	}
	unrollCompletely(f, clean, func(l countedLoop, _ []countedLoop) bool {
		isSmall := l.trips <= maxSteps && l.unrolledSize() <= maxStepsSize
		return isSmall && l.Header.Unroll == 0 && slices.ContainsFunc(l.Header.Phis(), l.scalesCheckedIndex)
	})
}

// scalesCheckedIndex reports whether each trip multiplies or divides the phi by a constant, and a check depends on it.
func (l simpleLoop) scalesCheckedIndex(phi *ir.Value) bool {
	entry, back := l.edges()
	next := phi.Args[back]
	scales := next.Op == ir.OpMul || next.Op == ir.OpSDiv || next.Op == ir.OpUDiv || next.Op.IsShift()
	if !scales || next.Args[0] != phi || !next.Args[1].IsConst() || !phi.Args[entry].IsConst() {
		return false
	}

	follows := map[*ir.Value]bool{phi: true}
	for v := range l.Values {
		if !isLoad(v) && slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return follows[a] }) {
			follows[v] = true
		}
	}
	return l.Contains(func(v *ir.Value) bool { return isCheck(v) && follows[v.Args[0]] })
}
