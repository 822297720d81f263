package analysis

import (
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Facts returns what the host must know in order to launch m.
func Facts(m *ir.Module, pointers Pointers) abi.Facts {
	funcs := m.Funcs()
	facts := abi.Facts{Written: map[int64]bool{}, Cooperates: Cooperating(funcs)[m.Entry]}

	if kernel := m.Entry.Kernel; kernel != nil {
		for i, param := range kernel.Params {
			if pointers[m.Entry].written.Has(directObject(i)) {
				facts.Written[param.Offset] = true
			}
		}
	}
	facts.Independent = len(funcs) == 1 && !m.Entry.Contains(knowsOtherThreads)
	for _, g := range ir.Globals(funcs) {
		if g.Space.IsShared() {
			facts.Independent = false
		}
		if g.Space == ir.Shared {
			facts.SharedBytes += g.Size
		}
		if g == ir.GridLeader { // only the barrier of the whole grid uses it
			facts.SyncsGrid = true
		}
	}
	facts.IgnoresBlocks, facts.WritesKnown = true, true
	for _, f := range funcs {
		facts.IgnoresBlocks = facts.IgnoresBlocks && ignoresBlocks(f)
		facts.WritesKnown = facts.WritesKnown && !f.Contains(mayWriteUnseen)
		for v := range f.Values {
			if v.Op == ir.OpSite { // only a printed line asks for its site
				facts.Prints = true
			}
			if v.Fences() {
				facts.Fences = true
			}
		}
	}
	return facts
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
