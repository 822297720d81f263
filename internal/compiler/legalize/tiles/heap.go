package tiles

import (
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// AroundApplications puts code before and after each application of a function that has an instruction that matches,
// or calls one that has. After is left out if the application panics.
//
// Nothing outlives an application but its number, so each can have a heap of its own. A thread then holds no slot of
// the launch's heap at a barrier, where it could be waiting for a thread that waits for that slot.
func AroundApplications(m *ir.Module, match func(*ir.Value) bool, before, after func(at *ir.Builder)) {
	leading := analysis.LeadingTo(m.Funcs(), func(f *ir.Func) bool { return f.Contains(match) })
	firsts, starts := map[*ir.Value]bool{}, map[*ir.Value]bool{}
	for _, w := range findWalks(m.Entry) {
		for v := range w.values {
			if match(v) || v.Op == ir.OpCall && leading[v.Callee()] {
				first := w.blocks[0]
				firsts[first.Values[len(first.Phis())]], starts[w.start] = true, true
				break
			}
		}
	}
	m.Entry.Rewrite(func(at *ir.Builder, v *ir.Value) {
		if firsts[v] {
			before(at)
		}
		if v.IsTile(ir.TileYield) && starts[v.Args[0]] {
			after(at)
		}
		at.Append(v)
	})
}
