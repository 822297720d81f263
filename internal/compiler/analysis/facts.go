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
	facts.Independent = isIndependent(funcs) && !m.Entry.Contains(isOfThread) && !m.IsOfTiles()
	facts.Cooperates = facts.Cooperates || m.IsOfTiles()
	for _, g := range ir.Globals(funcs) {
		if g.Space == ir.Shared {
			facts.SharedBytes += g.Size
		}
		if g == ir.GridLeader { // only the barrier of the whole grid uses it
			facts.SyncsGrid = true
		}
	}
	facts.IgnoresBlocks, facts.WritesKnown = !m.IsOfTiles(), true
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
