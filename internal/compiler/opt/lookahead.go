package opt

import (
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

const (
	tripsAhead = 4 // how many are tested at once

	// The smallest loops do nothing but wait for memory, and have registers to spare. They first take more at a time.
	manyTripsAhead = 16
	maxSmallLoop   = 20

	maxLookAheadSize = 80 // of the loop; in a larger one a branch for each check hardly counts
	maxRounds        = 3  // of loading and testing, each of which waits for the one before
)

// LookAhead tests the loaded indices of several trips at once, in a loop that also writes. [VersionLoops] cannot put
// off those checks, as the loop could not be run again.
//
//	for i := range n {              →    for ; i+3 < n; i += 4 {
//	    check in[i] < len(table)             a, b, c, d := in[i], in[i+1], in[i+2], in[i+3]
//	    out[i] = table[in[i]]                if one of them is not below len(table) { break }
//	}                                        out[i], out[i+1], out[i+2], out[i+3] = table[a], table[b], ...
//	                                     }
//	                                     the loop as it was, from i on
//
// The original does the trips that are left, and so panics on the right one, after the right writes. Only memory that
// never changes is read ahead, and only behind the tests that come before the load in its own trip. That is enough, as
// no proof rests on a check of an earlier trip yet: see [ProveWithinTrips].
func LookAhead(f *ir.Func) {
	if !f.Contains(isCheck) {
		return
	}
	loops, dom := simpleLoops(f)
	loops = slices.DeleteFunc(loops, func(l simpleLoop) bool {
		trips := constantTrips(l.Loop, dom)
		isShort := 0 < trips && trips < tripsAhead
		return l.Header.Unroll != 0 || isShort || !l.canCopy() || l.Size() > maxLookAheadSize || planAhead(l, dom) == nil
	})
	if len(loops) == 0 {
		return
	}
	copied := regions{}
	for _, l := range loops {
		copied.add(l.Blocks...)
	}
	demote(f, copied)

	// All plans are made before any loop is copied, as that outdates the dominators.
	var plans []*lookAhead
	for _, l := range loops {
		l.hoistInvariants() // for the loads of what another loop has demoted
		if plan := planAhead(l, dom); plan != nil {
			plans = append(plans, plan)
		}
	}
	for _, plan := range plans {
		if plan.Size() <= maxSmallLoop && !plan.tripsFollowData() {
			plan.apply(manyTripsAhead)
		}
		plan.apply(tripsAhead)
		plan.Header.Unroll = 1
		plan.noteCover()
	}
	f.Commit()
	Promote(f)
	Simplify(f)
}

// lookAhead is the plan for one loop. It works in rounds, each of which ends with one test for all the trips.
// Round 0 loads nothing, and tests that the loop goes on for so long.
type lookAhead struct {
	simpleLoop
	early []*ir.Value       // what can be computed ahead, in the order of a trip
	round map[*ir.Value]int // of those, and of the header's phis that are counters
	exits []*ir.Block
	last  int // the round of the last check
	trips int // of the loop that is being built
}

// planAhead returns nil unless the loop loads, and all its exits and the checks of each trip can be tested ahead.
func planAhead(l simpleLoop, dom *ir.DomTree) *lookAhead {
	p := &lookAhead{simpleLoop: l}
	everyTrip := slices.DeleteFunc(slices.Clone(l.Blocks), func(b *ir.Block) bool { return !l.OnEveryTrip(b, dom) })
	_, back := l.edges()

	// A phi is a counter if its next value follows from counters alone.
	counters := slices.Clone(l.Header.Phis())
	for settled := false; !settled; {
		if !p.findRounds(counters, everyTrip) {
			return nil
		}
		count := len(counters)
		counters = slices.DeleteFunc(counters, func(phi *ir.Value) bool { return !p.needsNoLoad(phi.Args[back]) })
		settled = len(counters) == count
	}

	for _, b := range l.Blocks {
		if !l.Leaves(b) {
			continue
		}
		if !slices.Contains(everyTrip, b) || !p.needsNoLoad(b.Args[0]) {
			return nil
		}
		p.exits = append(p.exits, b)
	}
	loadsOwn := func(v *ir.Value) bool { return isLoad(v) && !isDemoted(v.Args[0]) }
	if !slices.ContainsFunc(p.early, isCheck) || !l.Contains(loadsOwn) || p.last >= maxRounds || p.outrunsSlicing() {
		return nil
	}
	return p
}

// outrunsSlicing reports whether a trip would load from a slice that the trip before has made, while a check of that
// slice's bounds still waits for a load. Until it has passed, neither the slice's start nor its length means anything.
func (p *lookAhead) outrunsSlicing() bool {
	_, back := p.edges()
	readsCarriedSlice := func(v *ir.Value) bool {
		if !isLoad(v) {
			return false
		}
		root := v.Args[0].Root()
		return !p.Invariant(root) && !root.Args[back].MayLeave // a pointer that [VersionLoops] steps is no slice
	}
	mayBeLateSlicing := func(v *ir.Value) bool {
		return isCheck(v) && p.round[v] > 0 && !strings.HasPrefix(v.Message().Text, "index out of range")
	}
	return slices.ContainsFunc(p.early, readsCarriedSlice) && slices.ContainsFunc(p.early, mayBeLateSlicing)
}

// findRounds gives each value the first round in which it can be computed. It reports whether all checks have one.
func (p *lookAhead) findRounds(counters []*ir.Value, everyTrip []*ir.Block) bool {
	p.early, p.round, p.last = nil, map[*ir.Value]int{}, 0
	for _, phi := range counters {
		p.round[phi] = 0
	}
	tested := 0 // the last round with a test that the trip has come past
	for _, b := range everyTrip {
		for _, v := range b.Values {
			operands := v.Args
			if isCheck(v) {
				operands = operands[:1]
			}
			round, isEarly := p.roundOf(operands...)
			switch {
			case isCheck(v) && !isEarly:
				return false
			case isCheck(v):
				tested = max(tested, round)
				p.last = tested
			case isEarly && isLoad(v) && !v.HasEffect() && p.neverChanges(v.Args[0]):
				round = max(round, tested+1)
			case !isEarly || v.Op == ir.OpPhi || !movable(v):
				continue
			}
			p.round[v] = round
			p.early = append(p.early, v)
		}
	}
	return true
}

// neverChanges is [unchanging], and also knows a pointer that the loop moves on.
func (p *lookAhead) neverChanges(address *ir.Value) bool {
	entry, back := p.edges()
	if root := address.Root(); root.Op == ir.OpPhi && root.Block == p.Header && root.Args[back].Root() == root {
		address = root.Args[entry]
	}
	return unchanging(p.Header.Func, address)
}

// roundOf returns the round by which all the values are there, if each has one.
func (p *lookAhead) roundOf(values ...*ir.Value) (round int, isEarly bool) {
	for _, v := range values {
		own, hasRound := p.round[v]
		if !hasRound && !p.Invariant(v) {
			return 0, false
		}
		round = max(round, own)
	}
	return round, true
}

func (p *lookAhead) needsNoLoad(v *ir.Value) bool {
	round, isEarly := p.roundOf(v)
	return isEarly && round == 0
}

// tripsFollowData reports whether the loop's end depends on something loaded, as that of a row of a graph does. The
// threads of a warp then part, and each further loop is one more for them to wait through.
func (p *lookAhead) tripsFollowData() bool {
	var work []*ir.Value
	for _, b := range p.exits {
		work = append(work, b.Args[0])
	}
	seen := map[*ir.Value]bool{}
	for ; len(work) > 0; work = work[1:] {
		v := work[0]
		if isLoad(v) {
			return true
		}
		if !seen[v] {
			seen[v] = true
			work = append(work, v.Args...)
		}
	}
	return false
}

// apply puts a loop that makes some trips at a time before the original.
func (p *lookAhead) apply(trips int) {
	p.trips = trips
	f := p.Header.Func
	entry, _ := p.edges()
	head := p.preheader().SplitEdge(0)
	head.Unroll = 1
	for _, phi := range p.Header.Phis() {
		phi.Args[entry] = head.NewPhi(phi.Type, phi.Loc, phi.Args[entry])
	}
	carried := slices.Clone(head.Phis())

	passed, rest := f.NewBlock(), f.NewBlock()
	head.MoveExitTo(passed)
	ahead := p.testTrips(ir.At(head, p.Header.Loc), carried, passed, rest)
	for trip := range trips {
		p.dropTests(p.peel(), trip, ahead[trip])
	}

	tail := p.preheader()
	tail.Redirect(slices.Index(tail.Succs, p.Header), head, p.Header.PhiArgs(tail))
	ir.At(rest, p.Header.Loc).Jump(p.Header)
	for i, phi := range p.Header.Phis() {
		phi.Args = append(phi.Args, carried[i])
	}
}

// testTrips builds the rounds. It returns for each trip what stands for the loop's early values.
func (p *lookAhead) testTrips(at *ir.Builder, carried []*ir.Value, passed, rest *ir.Block) []*ir.Copier {
	trips := make([]*ir.Copier, p.trips)
	_, back := p.edges()
	for round := range p.last + 1 {
		allHold := at.Bool(true)
		for trip := range trips {
			if round == 0 {
				trips[trip] = ir.NewCopier(at.Func)
				for i, phi := range p.Header.Phis() {
					trips[trip].Values[phi] = carried[i]
					if trip > 0 { // of those that are no counters, nothing is used
						trips[trip].Values[phi] = trips[trip-1].Value(phi.Args[back])
					}
				}
			}
			for _, cond := range p.copyRound(at, round, trip, trips[trip]) {
				allHold = at.Binary(ir.OpAnd, allHold, cond)
			}
		}
		next := at.NewBlock()
		at.Branch(allHold, next, rest)
		at.Block = next
	}
	at.Jump(passed)
	return trips
}

// copyRound computes one trip's values of a round, and returns the conditions that must then hold.
func (p *lookAhead) copyRound(at *ir.Builder, round, trip int, own *ir.Copier) (conds []*ir.Value) {
	for _, v := range p.early {
		if p.round[v] != round {
			continue
		}
		if isCheck(v) {
			conds = append(conds, own.Value(v.Args[0]))
			continue
		}
		copied := at.NewValue(v.Op, v.Type)
		copied.Details = v.Details
		for _, a := range v.Args {
			copied.Args = append(copied.Args, own.Value(a))
		}
		appendUntested(ir.At(at.Block, v.Loc), copied)
		own.Values[v] = copied
	}
	for _, b := range p.exits {
		if round > 0 || p.endsBatch(b, trip) {
			continue
		}
		stays := own.Value(b.Args[0])
		if !p.Has(b.Succs[0]) {
			stays = at.Not(stays)
		}
		conds = append(conds, stays)
	}
	return conds
}

// endsBatch reports whether an exit comes after all the work of the last trip. It then stays where it is.
func (p *lookAhead) endsBatch(exit *ir.Block, trip int) bool {
	return exit == p.latch() && trip == p.trips-1
}

// dropTests takes from the copy of a trip what has been done ahead.
func (p *lookAhead) dropTests(body *ir.Copier, trip int, ahead *ir.Copier) {
	for _, v := range p.early {
		switch {
		case isCheck(v):
			body.Values[v].Remove()
		case isLoad(v) && p.round[v] <= p.last:
			body.Values[v].ReplaceWith(ahead.Value(v))
		}
	}
	for _, b := range p.exits {
		if !p.endsBatch(b, trip) {
			body.Blocks[b].KeepSucc(slices.IndexFunc(b.Succs, p.Has))
		}
	}
}

// noteCover marks the checks for the user's list, and those that they were copied from by [VersionLoops].
func (p *lookAhead) noteCover() {
	for v := range p.Header.Func.Values {
		isSame := func(early *ir.Value) bool { return isCheck(early) && early.Loc == v.Loc }
		if isCheck(v) && v.Cover == ir.NotCovered && slices.ContainsFunc(p.early, isSame) {
			v.Cover = ir.TestedAhead
		}
	}
}
