package legalize

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// tripsAfterPanic is how often the loops of one call may find a panic and go on, if it can be their thread's own.
const tripsAfterPanic = 1 << 16

// PollInSpinLoops makes a loop that waits for other threads end when any thread has panicked. The one that it
// waits for may be the one that is gone, and the kernel would then never end.
//
//	for gpu.AtomicLoad(flag) == 0 {    →    for gpu.AtomicLoad(flag) == 0 {
//	}                                           if Panicked() { unwind }
//	                                        }
//
// The test is on the way back to the header, so a loop that succeeds at once pays nothing.
//
// Not each such loop waits: it may only count with an atomic. And in the deferred calls that a thread makes for its own
// panic, the test always holds. So there a loop first gets [tripsAfterPanic] to end by itself.
// It cannot get any number, as it may wait for a thread that has given up because of this very panic.
func PollInSpinLoops(m *ir.Module) {
	funcs := m.Funcs()
	if !analysis.Panicking(funcs)[m.Entry] {
		return
	}
	mayWait := analysis.Waiting(funcs)
	meetsOthers := func(v *ir.Value) bool {
		return v.Cooperates() || v.Op == ir.OpCall && mayWait[v.Callee()] && !v.Callee().Origin.EndsWaits
	}
	afterPanic := blocksAfterPanic(funcs)
	for _, f := range funcs {
		// All loops are chosen before any is changed, as a change outdates the dominators.
		dom := f.Dominators()
		var waiting []*analysis.Loop
		for _, l := range analysis.Loops(f, dom) {
			if l.Contains(meetsOthers) && !l.IsCounted(dom) {
				waiting = append(waiting, l)
			}
		}
		var trips *ir.Value
		if slices.ContainsFunc(waiting, func(l *analysis.Loop) bool { return afterPanic[l.Header] }) {
			f.Prepend(func(at *ir.Builder) {
				trips = at.Alloca(ir.Slot{Size: ir.I32.Size(), Align: ir.I32.Size()})
				at.Store(trips, at.Const(ir.I32, 0))
			})
		}
		for _, l := range waiting {
			var counter *ir.Value
			if afterPanic[l.Header] {
				counter = trips
			}
			for _, latch := range l.Latches {
				pollOnEdge(latch, l.Header, m.Runtime.Panicked, counter)
			}
		}
	}
}

// blocksAfterPanic returns the blocks that a thread may enter when it has panicked itself.
func blocksAfterPanic(funcs []*ir.Func) map[*ir.Block]bool {
	var work []*ir.Block
	enterCallees := func(values []*ir.Value) {
		for _, v := range values {
			if v.Op == ir.OpCall {
				work = append(work, v.Callee().Blocks[0])
			}
		}
	}
	for _, f := range funcs {
		for _, b := range f.Blocks {
			i := slices.IndexFunc(b.Values, mayFollowPanic)
			if i < 0 {
				continue
			}
			enterCallees(b.Values[i+1:])
			if b.Exit == ir.Branch && b.Args[0].Op == ir.OpFailed && b.Args[0].Args[0] == b.Values[i] &&
				!slices.ContainsFunc(b.Values[i+1:], mayFollowPanic) {
				work = append(work, b.Succs[0])
			} else {
				work = append(work, b.Succs...)
			}
		}
	}

	found := map[*ir.Block]bool{}
	for ; len(work) > 0; work = work[1:] {
		if b := work[0]; !found[b] {
			found[b] = true
			work = append(work, b.Succs...)
			enterCallees(b.Values)
		}
	}
	return found
}

// pollOnEdge adds the test. Unless trips is nil, it is the address of a count of the tests that have found a panic.
func pollOnEdge(from, to *ir.Block, panicked *ir.Func, trips *ir.Value) {
	f := from.Func
	edge := from.SplitEdge(slices.Index(from.Succs, to))
	stop, carryOn := f.NewBlock(), f.NewBlock()
	edge.MoveExitTo(carryOn)

	at := ir.At(edge, from.Loc)
	at.Branch(at.Call(panicked)[0], stop, carryOn)
	at.Block = stop
	if trips != nil {
		made := at.Load(ir.I32, trips)
		at.Store(trips, at.Binary(ir.OpAdd, made, at.Const(ir.I32, 1)))
		giveUp := f.NewBlock()
		at.Branch(at.Binary(ir.OpSLt, made, at.Const(ir.I32, tripsAfterPanic)), carryOn, giveUp)
		at.Block = giveUp
	}
	at.End(ir.Unwind, nil)
}
