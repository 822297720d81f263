package legalize

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// PollInSpinLoops makes a loop that waits for other threads end when any thread has panicked. The one that it
// waits for may be the one that is gone, and the kernel would then never end.
//
//	for gpu.AtomicLoad(flag) == 0 {    →    for gpu.AtomicLoad(flag) == 0 {
//	}                                           if Panicked() { unwind }
//	                                        }
//
// The test is on the way back to the header, so a loop that succeeds at once pays nothing.
func PollInSpinLoops(m *ir.Module) {
	funcs := m.Funcs()
	if !analysis.Panicking(funcs)[m.Entry] {
		return
	}
	cooperating := analysis.Cooperating(funcs)
	meetsOthers := func(v *ir.Value) bool {
		return v.Cooperates() || v.Op == ir.OpCall && cooperating[v.Callee()]
	}
	for _, f := range funcs {
		// All loops are chosen before any is changed, as a change outdates the dominators.
		dom := f.Dominators()
		var waiting []*analysis.Loop
		for _, l := range analysis.Loops(f, dom) {
			if l.Contains(meetsOthers) && !l.IsCounted(dom) {
				waiting = append(waiting, l)
			}
		}
		for _, l := range waiting {
			for _, latch := range l.Latches {
				pollOnEdge(latch, l.Header, m.Runtime.Panicked)
			}
		}
	}
}

func pollOnEdge(from, to *ir.Block, panicked *ir.Func) {
	f := from.Func
	edge := from.SplitEdge(slices.Index(from.Succs, to))
	stop, carryOn := f.NewBlock(), f.NewBlock()
	edge.MoveExitTo(carryOn)

	at := ir.At(edge, from.Loc)
	at.Branch(at.Call(panicked)[0], stop, carryOn)
	ir.At(stop, from.Loc).End(ir.Unwind, nil)
}
