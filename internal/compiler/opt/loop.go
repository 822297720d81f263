package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// simpleLoop is a natural loop whose header has two predecessors: the preheader, a block of its own that only leads
// into the loop, and one latch. Code that is to run once before the loop goes at the end of the preheader.
type simpleLoop struct{ *analysis.Loop }

// simpleLoops brings the natural loops of f into that form. It returns them, each before those inside it,
// with the function's new dominator tree.
func simpleLoops(f *ir.Func) ([]simpleLoop, *ir.DomTree) {
	for _, l := range analysis.Loops(f, f.Dominators()) {
		if l.Natural {
			makeSimple(l)
		}
	}
	f.Commit()

	dom := f.Dominators()
	var loops []simpleLoop
	for _, l := range analysis.Loops(f, dom) {
		if l.Natural {
			loops = append(loops, simpleLoop{l})
		}
	}
	return loops, dom
}

func makeSimple(l *analysis.Loop) {
	latch := l.Latches[0]
	if len(l.Latches) > 1 {
		latch = funnel(l.Header, l.Latches)
	}
	entries := slices.DeleteFunc(slices.Clone(l.Header.Preds), func(pred *ir.Block) bool { return pred == latch })
	funnel(l.Header, entries)
}

// funnel leads the edges from some of b's predecessors through one new block, and returns that.
func funnel(b *ir.Block, preds []*ir.Block) *ir.Block {
	middle := b.Func.NewBlock()
	middle.Loc = preds[0].Loc
	var merged []*ir.Value
	for _, phi := range b.Phis() {
		merged = append(merged, middle.NewPhi(phi.Type, phi.Loc))
	}
	for _, pred := range preds {
		pred.Redirect(slices.Index(pred.Succs, b), middle, b.PhiArgs(pred))
	}

	ir.At(middle, middle.Loc).Jump(b)
	for i, phi := range b.Phis() {
		phi.Args = append(phi.Args, merged[i])
		// Every way round a loop brings the same next value of its counter, and a phi would hide that it is one.
		given := merged[i].Args
		if !slices.ContainsFunc(given, func(a *ir.Value) bool { return a != given[0] }) {
			merged[i].ReplaceWith(given[0])
		}
	}
	return middle
}

func (l simpleLoop) latch() *ir.Block { return l.Latches[0] }

// edges returns where the edge from the preheader and that from the latch stand among the header's predecessors.
func (l simpleLoop) edges() (entry, back int) {
	back = l.Header.PredIndex(l.latch())
	return 1 - back, back
}

func (l simpleLoop) preheader() *ir.Block {
	entry, _ := l.edges()
	return l.Header.Preds[entry]
}

// copy copies the loop, whose values must have been demoted, and makes the blocks after it follow the copy too.
// The caller must complete the edge into the copy.
func (l simpleLoop) copy() *ir.Copier {
	copier := ir.NewCopier(l.Header.Func)
	copier.Copy(l.Blocks)
	for _, b := range l.Blocks {
		for _, after := range b.Succs {
			if !l.Has(after) {
				extendPhis(after, b, copier)
				after.Preds = append(after.Preds, copier.Blocks[b])
			}
		}
	}
	return copier
}

// extendPhis gives the phis of b an argument for an edge from the copy of pred, which the caller adds next.
func extendPhis(b, pred *ir.Block, copier *ir.Copier) {
	edge := b.PredIndex(pred)
	for _, phi := range b.Phis() {
		phi.Args = append(phi.Args, copier.Value(phi.Args[edge]))
	}
}
