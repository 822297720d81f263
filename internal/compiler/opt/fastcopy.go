package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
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
	// Neighbours share a pointer, or they could not be merged into one wide access.
	type neighbourhood struct {
		base  *ir.Value
		scale int64
		terms indexTerms
	}
	type member struct {
		pointer *ir.Value
		place   int64
	}
	firsts := map[neighbourhood]member{}
	pointers := map[*ir.Value]*ir.Value{} // for each address that has its own
	for _, address := range p.stepped {
		terms, place, isShort := splitIndex(address.Args[1])
		key := neighbourhood{address.Args[0], address.Scale, terms}
		if first, ok := firsts[key]; ok && isShort {
			copied := fast.Values[address]
			copied.Args = []*ir.Value{first.pointer, fast.latch.Int64(place - first.place)}
			copied.MayLeave = true // as the pointer may, if the trip is not made
			continue
		}

		a := p.of(address)
		step, scale := a.step, int64(1)
		if a.scale != 0 {
			step, scale = a.elements, a.scale
		}
		pointer := fast.carry(a.first, func(current *ir.Value) *ir.Value {
			return fast.latch.IndexUnchecked(current, step, scale) // after the last trip, it may lie past the end
		})
		fast.Values[address].ReplaceWith(pointer)
		if isShort {
			firsts[key] = member{pointer, place}
		}
		pointers[address] = pointer
	}
	p.followStores(fast, pointers)
}

// followStores lets a pointer that is always one trip behind that of a store take the other's last value.
// libNVVM then sees that a load through it reads what the last trip has written, and keeps that in a register.
//
//	x[i*w] += x[(i-1)*w]    *p += *q; p += w; q += w    →    *p += *q; q = p; p += w
func (p *versioning) followStores(fast fastCopy, pointers map[*ir.Value]*ir.Value) {
	back := fast.header.PredIndex(fast.latch.Block)
	for v := range p.Values {
		if v.Op != ir.OpStore {
			continue
		}
		written, _ := v.Args[0].Base()
		for _, address := range p.stepped {
			if pointers[written] != nil && pointers[address] != nil && p.trails(address, written) {
				pointers[address].Args[back] = pointers[written]
			}
		}
	}
}

// trails reports whether one stepped address is on each trip what another has been on the trip before.
func (p *versioning) trails(follower, leader *ir.Value) bool {
	array := leader.Args[0]
	if follower.Args[0] != array || follower.Scale != leader.Scale || !p.Invariant(array) {
		return false
	}
	behind, ahead := p.of(follower.Args[1]), p.of(leader.Args[1])
	sameStep := analysis.IsSum(ahead.step, behind.step, p.at.Int64(0))
	return sameStep && analysis.IsSum(ahead.first, behind.first, behind.step)
}

// countDown ends the fast copy by a 32-bit count of its trips. The loop's own counter is then often unused.
func (p *versioning) countDown(fast fastCopy) {
	f := fast.To
	at, one := ir.At(fast.entry, fast.loc), f.Const(ir.I32, 1)
	count := low(at, p.passes)

	// The assembler unrolls further only a loop that tests what it has just counted down.
	testsLast := p.test == p.latch()
	if testsLast {
		count = at.Binary(ir.OpAdd, count, one)
	}
	var next *ir.Value
	remaining := fast.carry(count, func(current *ir.Value) *ir.Value {
		next = fast.latch.Binary(ir.OpSub, current, one)
		return next
	})
	if testsLast {
		remaining = next
	}

	takesFirstEdge := ir.OpEq
	if p.stay == 0 {
		takesFirstEdge = ir.OpNe
	}
	test := fast.Blocks[p.test]
	test.Args[0] = ir.At(test, test.Loc).Binary(takesFirstEdge, remaining, f.Const(ir.I32, 0))
}

// guard ends the preheader with the choice between the copies. What only the tests need is moved behind the first
// branch, so that a short loop does not pay for it. What only the fast copy needs is moved behind both, where the tests
// have shown that it fits 32 bits.
func (p *versioning) guard(preheader, fast, slow *ir.Block) {
	preheader.Reopen()
	tests, unsafe := preheader.Func.NewBlock(), preheader.Func.NewBlock()
	unsafe.Cold = true
	ir.At(preheader, preheader.Loc).Branch(p.worthIt, tests, slow)
	ir.At(tests, preheader.Loc).Branch(p.safe, fast, unsafe)
	ir.At(unsafe, preheader.Loc).Jump(slow)

	added := slices.Clone(preheader.Values[p.ownSize:])
	preheader.Values = preheader.Values[:p.ownSize]
	before, tested := neededFor(p.worthIt, added), neededFor(p.safe, added)
	for _, v := range added {
		switch {
		case before[v]:
			ir.At(preheader, v.Loc).Append(v)
		case tested[v]:
			ir.At(tests, v.Loc).Append(v)
		default:
			ir.At(fast, v.Loc).Append(v)
		}
	}
}

// neededFor returns a set that holds those of the values which the result is computed from.
func neededFor(result *ir.Value, values []*ir.Value) map[*ir.Value]bool {
	needed := map[*ir.Value]bool{result: true}
	for _, v := range slices.Backward(values) {
		if needed[v] {
			for _, a := range v.Args {
				needed[a] = true
			}
		}
	}
	return needed
}
