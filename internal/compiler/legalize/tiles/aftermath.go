package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// After a panic in an applied function the threads go on, with numbers that the program has never computed. This file
// keeps those from the code that might not end with them, or would show them: loops, and the scalar code.

// mayFollowPanic reports whether an applied function may have panicked when v runs.
func (p *plan) mayFollowPanic(v *ir.Value) bool {
	for walk, a := range p.applied {
		if a.mayPanic(a.body) && p.order.leadsTo(walk, v) {
			return true
		}
	}
	return false
}

// stopBeforeAnswers ends the block's work if there has been a panic when the scalar code asks for something.
// A loop also stops for any panic in another block, whose result it may be asking for.
func (p *plan) stopBeforeAnswers(body []*ir.Block) {
	mayPanic := analysis.Panicking(p.module.Funcs())[p.entry]
	for _, a := range p.applied {
		mayPanic = mayPanic || a.mayPanic(a.body)
	}
	stops := map[*ir.Value]bool{}
	for _, b := range body {
		isExposed := mayPanic && p.order.after[b][b] || len(b.Values) > 0 && p.mayFollowPanic(b.Values[0])
		for _, v := range b.Values {
			if a := p.applied[v]; a != nil && a.mayPanic(a.body) {
				isExposed = true
			} else if isExposed && p.isAnswer(v) {
				stops[v], isExposed = true, false
			}
		}
	}

	for _, b := range body {
		b.Rewrite(func(at *ir.Builder, v *ir.Value) {
			if stops[v] {
				panicked, healthy := at.Call(p.module.Runtime.Panicked)[0], at.NewBlock()
				p.once[panicked.Args[0]] = true
				at.Branch(panicked, p.failed, healthy)
				at.Block = healthy
			}
			at.Append(v)
		})
	}
}

// findWary picks the applied functions that are left out after a panic, as they have loops.
func (p *plan) findWary() {
	for v, a := range p.applied {
		if !slices.ContainsFunc(ir.Reachable(a.body), hasLoop) {
			continue
		}
		followsOther := p.mayFollowPanic(v)
		p.waiting[v] = p.waiting[v] || followsOther // so that each thread knows of the panics of all
		a.isWary = followsOther || !v.IsTile(ir.TileMap) && a.mayPanic(a.body)
	}
}

func hasLoop(f *ir.Func) bool { return len(analysis.Loops(f, f.Dominators())) > 0 }

// unlessPanicked builds n applications. A wary function gives zeros instead if there has been a panic.
func (e *emitter) unlessPanicked(a *applied, n int, apply func() []*ir.Value) []*ir.Value {
	if !a.isWary {
		return apply()
	}
	zeros := slices.Repeat([]*ir.Value{e.Const(a.body.Results[0], 0)}, n)
	return e.If(e.Call(e.module.Runtime.Panicked)[0], func() []*ir.Value { return zeros }, apply)
}
