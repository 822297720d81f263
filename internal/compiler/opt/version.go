package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// maxVersioned is the size of the largest loop that is copied.
const maxVersioned = 600

// With its first value, its step and the trips within these, no affine value overflows 64 bits.
var (
	safeValue = analysis.Between(-1<<61, 1<<61)
	safeStep  = analysis.Between(-1<<31, 1<<31)
	safeTrips = analysis.Between(0, 1<<30-1)
)

// VersionLoops gives a counted inner loop a fast copy without checks. A check costs little by itself, but libNVVM
// cannot move a load past one, so each load would wait for the last.
//
//	for i := range n {        →    if 0 < len(x) && n-1 < len(x) {
//	    check i < len(x)               p := &x[0]
//	    sum += x[i]                    for count := n; count != 0; count-- { sum += *p; p++ }
//	}                              } else {
//	                                   the loop as it was
//	                               }
//
// An index that moves by the same step on each trip lies between its first and its last value, so two tests do for
// all trips. If one fails, the original runs, and panics on the right trip after the right stores.
//
// On the way, it moves what does not change out of every loop.
func VersionLoops(f *ir.Func) {
	loops, dom := simpleLoops(f)
	for _, l := range slices.Backward(loops) { // inner ones first, so that a value can leave several
		l.hoistInvariants()
	}

	loops = slices.DeleteFunc(loops, func(l simpleLoop) bool { return !l.canCopy() })
	copied := regions{}
	for _, l := range loops {
		copied.add(l.Blocks...)
	}
	demote(f, copied)

	// All plans are made before any loop is copied, as that outdates the dominators.
	var plans []*versioning
	for _, l := range loops {
		l.hoistInvariants() // for the loads of what an earlier loop has demoted
		if plan := planVersion(l, dom); plan != nil {
			plans = append(plans, plan)
		}
	}
	for _, plan := range plans {
		plan.apply()
	}

	f.Commit()
	Promote(f)
	Simplify(f) // which also drops the tests of the loops that got no plan
}

// canCopy reports whether the loop is small and innermost, and has nothing that must exist only once.
func (l simpleLoop) canCopy() bool {
	mustStaySingle := func(v *ir.Value) bool {
		if v.Op == ir.OpIntrinsic {
			// Threads that are to meet could take different copies. A value with several results cannot be demoted.
			return v.Cooperates() || v.Type == ir.Void
		}
		return v.IsCall() || v.Op == ir.OpAlloca
	}
	return !l.Nested && l.Size() <= maxVersioned && !l.Contains(mustStaySingle)
}

// versioning is the plan for one loop. Its values are computed at the end of the preheader.
type versioning struct {
	evolution
	dom *ir.DomTree

	test   *ir.Block // whose branch counts the trips
	stay   int       // which of its edges stays in the loop
	passes *ir.Value // how often that edge is taken

	// If the test is "counter < end", with a constant step and an end that stays, these are the two.
	counter *affine
	end     *ir.Value

	safe    *ir.Value // whether the fast copy may run
	worthIt *ir.Value // whether there are enough trips to pay for finding that out
	ownSize int       // how many values the preheader had before the plan added to it

	tested  []*ir.Value // the checks that safe covers
	stepped []*ir.Value // the addresses that the fast copy keeps in a register, and moves on by their step
	gathers bool        // the other checks are deferred; see gather.go

	remembered *ir.Value // the only one of those, if the loop cannot be run again; see remember.go
}

// planVersion returns nil if the loop is not counted, or if a copy would gain nothing.
func planVersion(l simpleLoop, dom *ir.DomTree) *versioning {
	p := &versioning{evolution: newEvolution(l), dom: dom, ownSize: len(l.preheader().Values)}
	p.safe = p.at.Bool(true)
	if !slices.ContainsFunc(l.Blocks, p.countTrips) {
		return nil
	}

	for v := range l.Values {
		// A check under a condition, such as i > 0 for x[i-1], would fail the test before the loop every time.
		if !l.OnEveryTrip(v.Block, dom) {
			continue
		}
		switch v.Op {
		case ir.OpCheck:
			if p.testBefore(v) {
				p.tested = append(p.tested, v)
			}
		case ir.OpLoad, ir.OpStore, ir.OpAtomic:
			p.considerStepping(v.Args[0])
		}
	}
	p.gathers = p.canRerun()
	if !p.gathers {
		p.remembered = p.checkToRemember()
		p.gathers = p.remembered != nil
	}

	// libNVVM steps the addresses of a loop with a constant count well enough by itself.
	// It also splits a loop in two at a test such as j != i, if that loop still has its counter.
	gainsByStepping := len(p.stepped) > 0 && !p.passes.IsConst() && !p.branchesOnCounter()
	if len(p.tested) == 0 && !p.gathers && !gainsByStepping {
		return nil
	}
	for _, assumed := range p.assumptions {
		p.requireWithin(assumed.value.step, safeStep)
		p.requireWithin(p.after(&assumed.value, p.passes), assumed.bounds)
	}
	return p
}

// branchesOnCounter reports whether a branch within the loop asks if a counter has reached some number.
func (p *versioning) branchesOnCounter() bool {
	return slices.ContainsFunc(p.Blocks, func(b *ir.Block) bool {
		if b.Exit != ir.Branch || p.Leaves(b) || !b.Args[0].Op.IsEquality() {
			return false
		}
		x, y := b.Args[0].Args[0], b.Args[0].Args[1]
		return p.Invariant(x) != p.Invariant(y) && p.of(x) != nil && p.of(y) != nil
	})
}

// considerStepping notes an address that is affine, and lies in memory that the function has been given.
func (p *versioning) considerStepping(accessed *ir.Value) {
	address, _ := accessed.Base()
	if address.Root().Op != ir.OpParam || p.Invariant(address) || p.of(address) == nil {
		return
	}
	if !slices.Contains(p.stepped, address) {
		p.stepped = append(p.stepped, address)
	}
}

// require lets the fast copy run only if cond holds.
func (p *versioning) require(cond *ir.Value) { p.safe = p.at.Binary(ir.OpAnd, p.safe, cond) }

func (p *versioning) requireWithin(v *ir.Value, bounds analysis.Interval) {
	p.require(p.at.Binary(ir.OpSLe, p.at.Int64(bounds.Lo), v))
	p.require(p.at.Binary(ir.OpSLe, v, p.at.Int64(bounds.Hi)))
}

// countTrips makes b the loop's test, if its branch ends the loop after a number of trips that can be computed
// beforehand. It reports whether that is so.
func (p *versioning) countTrips(b *ir.Block) bool {
	if !p.Leaves(b) || !p.OnEveryTrip(b, p.dom) || !b.Args[0].Op.IsIntCompare() {
		return false
	}
	// Bring it into the form "stay while x op y".
	cond, stay := b.Args[0], 0
	op, left, right := cond.Op, cond.Args[0], cond.Args[1]
	if !p.Has(b.Succs[0]) {
		op, left, right = ir.Negate(op, left, right)
		stay = 1
	}
	x, y, ok := p.sides(op, left, right)
	if !ok || x.step == y.step {
		return false
	}
	p.test = b
	p.stay = stay

	for _, side := range []*affine{x, y} {
		p.requireWithin(side.first, safeValue)
		p.requireWithin(side.step, safeStep)
		if op.IsUnsignedOrder() { // which is the signed order, as long as neither side goes below 0
			p.assumptions = append(p.assumptions, staysWithin{value: *side, bounds: analysis.NotNegative})
			p.requireWithin(side.first, analysis.NotNegative)
		}
	}
	if op == ir.OpSLt && y.step.Is(0) && x.step.IsConst() && x.step.Bits > 0 {
		p.counter, p.end = x, y.first
	}
	p.countPasses(x, y, op.Signed() == ir.OpSLe)
	return true
}

// countPasses computes how often x < y holds, or x <= y: the gap between them, divided by the rate at which it
// closes, and rounded up.
func (p *versioning) countPasses(x, y *affine, orEqual bool) {
	at := p.at
	zero, one := at.Int64(0), at.Int64(1)
	gap := at.Binary(ir.OpSub, y.first, x.first)
	rate := at.Binary(ir.OpSub, x.step, y.step)
	if orEqual {
		gap = at.Binary(ir.OpAdd, gap, one)
	}
	closing := at.Binary(ir.OpSLt, zero, rate)
	p.require(closing)

	p.worthIt = at.Bool(true)
	if !rate.IsConst() { // a loop that strides over the grid often makes one trip, and counting takes a division
		p.worthIt = at.Binary(ir.OpSLt, rate, gap)
	}

	gap = at.Select(at.Binary(ir.OpSLt, zero, gap), gap, zero)
	rate = at.Select(closing, rate, one) // the division runs even if the fast copy then does not
	roundedUp := at.Binary(ir.OpAdd, gap, at.Binary(ir.OpSub, rate, one))
	passes := at.Binary(ir.OpUDiv, roundedUp, rate)
	if p.counter != nil && p.counter.step.Bits > 1 { // the test then need not wait for the division
		p.require(at.Binary(ir.OpSLe, at.Binary(ir.OpSub, y.first, x.first), at.Int64(safeTrips.Hi)))
	} else {
		p.requireWithin(passes, safeTrips)
	}
	// The mask changes nothing where the count is used, and shows the later passes that it is small.
	p.passes = at.Binary(ir.OpAnd, passes, at.Int64(safeTrips.Hi))
}

// testBefore requires that a check holds on the first trip and on the last, and so on all.
// It reports whether the check is of a form that allows this.
func (p *versioning) testBefore(check *ir.Value) bool {
	cond := check.Args[0]
	if p.Invariant(cond) {
		p.require(cond)
		return true
	}
	if !cond.Op.IsIntCompare() {
		return false
	}
	x, y, ok := p.sides(cond.Op, cond.Args[0], cond.Args[1])
	if !ok {
		return false
	}

	// A check that comes before the loop's test also runs on the trip that leaves.
	lastTrip := p.passes
	if check.Block != p.test && p.dom.Dominates(p.test, check.Block) {
		if cond.Op == ir.OpULt && p.counter != nil && *x == *p.counter && y.step.Is(0) {
			p.requireRangeWithin(y.first)
			return true
		}
		lastTrip = p.at.Binary(ir.OpSub, lastTrip, p.at.Int64(1))
	}

	for _, side := range []*affine{x, y} {
		p.requireWithin(side.step, safeStep)
		if cond.Op.IsSignedOrder() && !side.step.Is(0) {
			p.requireWithin(side.first, safeValue)
		}
	}
	for _, trip := range []*ir.Value{p.at.Int64(0), lastTrip} {
		p.require(p.at.Binary(cond.Op, p.after(x, trip), p.after(y, trip)))
		if cond.Op.IsUnsignedOrder() { // if y is not negative at either end, neither side has wrapped in between
			p.requireWithin(p.after(y, trip), analysis.NotNegative)
		}
	}
	return true
}

// requireRangeWithin requires that all from the counter's start up to its end lies below a length. That is as much as
// the test of its last value shows, but for a few rows at the very end, and need not wait for the count of the trips.
func (p *versioning) requireRangeWithin(length *ir.Value) {
	p.requireWithin(length, analysis.NotNegative)
	p.require(p.at.Binary(ir.OpULe, p.counter.first, length))
	p.require(p.at.Binary(ir.OpULe, p.end, length))
}
