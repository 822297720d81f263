package analysis

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// isIndependent reports whether no thread of a kernel with these functions can tell which others run with it.
func isIndependent(funcs []*ir.Func) bool {
	isShared := func(g *ir.Global) bool { return g.Space.IsShared() }
	if len(funcs) > 1 || slices.ContainsFunc(ir.Globals(funcs), isShared) {
		return false
	}
	return !funcs[0].Contains(knowsOtherThreads) && !mayWait(funcs[0])
}

// knowsOtherThreads reports whether v may tell which threads run together, or wait for another. PTX and C++ of the
// user's may do either.
func knowsOtherThreads(v *ir.Value) bool {
	switch v.Op {
	case ir.OpSpecial:
		return !v.Special().Register.HasAxes()
	case ir.OpIntrinsic:
		in := v.Intrinsic()
		return in.Effect != ir.Pure || in.Extern != nil || in.Pos.IsValid() || len(v.Args) == 0
	case ir.OpAtomic:
		return v.Fences()
	}
	return v.Cooperates() || v.Op == ir.OpSite
}

// mayWait reports whether a loop of f may go on until another thread has done something. That ends if the other is in
// the same block, as a block's threads all run at once. In another block, it may not start until this one has ended.
func mayWait(f *ir.Func) bool {
	readsOthers := map[*ir.Value]bool{} // the atomics whose result is used
	for v := range f.Operands {
		if v.Op == ir.OpAtomic {
			readsOthers[v] = true
		}
	}
	if len(readsOthers) == 0 {
		return false
	}
	isRead := func(v *ir.Value) bool { return readsOthers[v] }
	return slices.ContainsFunc(Loops(f, f.Dominators()), func(l *Loop) bool {
		mayEndByMemory := func(b *ir.Block) bool { return l.Leaves(b) && !dependsOnlyOnCounters(l, b.Args[0]) }
		return l.Contains(isRead) && slices.ContainsFunc(l.Blocks, mayEndByMemory)
	})
}
