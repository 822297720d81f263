package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// apply carries out the plan of [VersionLoops] for one loop:
//
//	preheader ── worthIt? ── safe? ── entry ── the fast copy ──┐
//	                └──────────┴───── slow ─── the original ───┴── the code after the loop
func (p *versioning) apply() {
	f, preheader := p.Header.Func, p.preheader()
	copier := p.copy()
	fast := fastCopy{Copier: copier, header: copier.Blocks[p.Header], entry: f.NewBlock(), loc: preheader.Loc}
	fast.latch = ir.At(copier.Blocks[p.latch()], p.latch().Loc)

	// The copy's header lists the preheader as a predecessor, as the original does. Its entry takes that place.
	fast.header.Preds[fast.header.PredIndex(preheader)] = fast.entry
	fast.entry.Exit = ir.Jump
	fast.entry.Succs = []*ir.Block{fast.header}
	fast.entry.Loc = fast.loc

	slow := preheader.SplitEdge(0)
	slow.Cold = p.worthIt.Is(1) // otherwise it also serves short loops
	p.Header.Unroll = 1
	p.guard(preheader, fast.entry, slow)

	for _, check := range p.tested {
		fast.Values[check].Args[0] = f.Bool(true)
		check.Cover = ir.TestedBefore
	}
	p.stepAddresses(fast)
	p.countDown(fast)
	if p.gathers {
		p.deferChecks(fast, slow)
	}
}

// fastCopy is the copy of a loop.
type fastCopy struct {
	*ir.Copier
	entry  *ir.Block // its preheader
	header *ir.Block
	latch  *ir.Builder
	loc    *ir.Loc
}

// carry adds a value that starts as first, and that next computes anew at the end of each trip.
func (c fastCopy) carry(first *ir.Value, next func(current *ir.Value) *ir.Value) *ir.Value {
	phi := c.header.NewPhi(first.Type, c.loc, first, first)
	phi.Args[c.header.PredIndex(c.latch.Block)] = next(phi)
	return phi
}

// stepAddresses replaces the computing of each address from its index by one addition.
func (p *versioning) stepAddresses(fast fastCopy) {
	for _, address := range p.stepped {
		a := p.of(address)
		pointer := fast.carry(a.first, func(current *ir.Value) *ir.Value {
			return fast.latch.IndexUnchecked(current, a.step, 1) // after the last trip, it may lie past the end
		})
		fast.Values[address].ReplaceWith(pointer)
	}
}

// countDown ends the fast copy by a 32-bit count of its trips. The loop's own counter is then often unused.
func (p *versioning) countDown(fast fastCopy) {
	f := fast.To
	remaining := fast.carry(low(ir.At(fast.entry, fast.loc), p.passes), func(current *ir.Value) *ir.Value {
		return fast.latch.Binary(ir.OpSub, current, f.Const(ir.I32, 1))
	})
	takesFirstEdge := ir.OpEq
	if p.stay == 0 {
		takesFirstEdge = ir.OpNe
	}
	test := fast.Blocks[p.test]
	test.Args[0] = ir.At(test, test.Loc).Binary(takesFirstEdge, remaining, f.Const(ir.I32, 0))
}

// guard ends the preheader with the choice between the copies. What only the tests and the fast copy need is moved
// behind the first branch, so that a short loop does not pay for it.
func (p *versioning) guard(preheader, fast, slow *ir.Block) {
	preheader.Reopen()
	tests := preheader.Func.NewBlock()
	at := ir.At(preheader, preheader.Loc)
	at.Branch(p.worthIt, tests, slow)

	stays := map[*ir.Value]bool{p.worthIt: true}
	for i, v := range slices.Backward(preheader.Values) {
		if stays[v] || i < p.ownSize {
			stays[v] = true
			for _, a := range v.Args {
				stays[a] = true
			}
		}
	}

	at.Block = tests
	for _, v := range preheader.Values {
		if !stays[v] {
			at.Append(v)
		}
	}
	preheader.Values = slices.DeleteFunc(preheader.Values, func(v *ir.Value) bool { return !stays[v] })
	unsafe := preheader.Func.NewBlock()
	unsafe.Cold = true
	at.Branch(p.safe, fast, unsafe)
	ir.At(unsafe, at.Loc).Jump(slow)
}
