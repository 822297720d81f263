package analysis

import (
	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/abi/interval"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This file finds the spans of the integers that a loop carries. A counter stays between its start and the end that
// the loop tests it against. That bounds the trips, and so all else that moves by a bounded step on each:
//
//	for i := 0; i < n; i++ {    i lies in [0, n], so there are at most n trips,
//	    if up(i) { level++ } else { level-- }    and level lies in [-n, n]
//	}
//
// None of this rests on a check, as the fast copy of a loop may go on after one has failed.

const (
	// maxStepDepth is the most instructions between a value that a loop carries and what the next trip gets.
	maxStepDepth = 6
	// maxTerms is how many more there may be if they are one long sum, as they are once a window is unrolled.
	maxTerms = 64
)

// defineCounters notes the spans of the phis in a natural loop's header.
func (s *spans) defineCounters(l *Loop) {
	steps := map[*ir.Value]guard.Ref{}
	for _, phi := range l.Header.Phis() {
		if step, ok := s.stepOf(l, phi); ok {
			steps[phi] = step
		}
	}

	found := map[*ir.Value]guard.Ref{}
	trips := s.Const(NotNegative) // how often the loop goes back to its header
	for _, b := range l.Blocks {
		if !l.Leaves(b) || !l.OnEveryTrip(b, s.dom) {
			continue
		}
		for _, test := range testsToStay(b.Args[0], l.Has(b.Succs[0])) {
			for _, phi := range l.Header.Phis() {
				step, moves := steps[phi]
				if !moves {
					continue
				}
				if span, most, ok := s.untilTest(counter{l, phi, step}, test); ok {
					found[phi] = s.meetIfKnown(found, phi, span)
					trips = s.Meet(trips, most)
				}
			}
		}
	}

	for _, phi := range l.Header.Phis() {
		step, moves := steps[phi]
		if !moves {
			continue
		}
		span, isCounter := found[phi]
		if !isCounter {
			width, first := phi.Type.Bits(), s.given[phi]
			moved := s.Apply(interval.Mul, 64, trips, step)
			span = s.Join(first, s.Apply(interval.Add, width, first, moved))
		}
		s.defined[phi] = s.Meet(span, s.Const(s.Of(phi)))
	}
	s.outdate()
}

func (s *spans) meetIfKnown(known map[*ir.Value]guard.Ref, v *ir.Value, span guard.Ref) guard.Ref {
	if earlier, ok := known[v]; ok {
		return s.Meet(earlier, span)
	}
	return span
}

// stepOf returns the span of what a trip adds to a phi of the header.
func (s *spans) stepOf(l *Loop, phi *ir.Value) (step guard.Ref, ok bool) {
	if !phi.Type.IsInt() {
		return 0, false
	}
	var nexts []*ir.Value
	for _, latch := range l.Latches {
		nexts = append(nexts, phi.Args[l.Header.PredIndex(latch)])
	}
	return s.distanceOfAll(l, phi, nexts, maxStepDepth+maxTerms)
}

// distance returns the span of a number that gives v if it is added to phi, on any one trip.
func (s *spans) distance(l *Loop, phi, v *ir.Value, depth int) (distance guard.Ref, ok bool) {
	aside := min(depth, maxStepDepth) - 1
	switch {
	case v == phi:
		return s.Number(0), true
	case depth == 0 || !l.Has(v.Block):
		return 0, false
	case v.Op == ir.OpSelect:
		return s.distanceOfAll(l, phi, v.Args[1:], aside)
	case v.Op == ir.OpPhi && s.loops[v.Block] == nil:
		return s.distanceOfAll(l, phi, v.Args, aside)
	case v.Op != ir.OpAdd && v.Op != ir.OpSub:
		return 0, false
	}

	from, added := v.Args[0], v.Args[1]
	distance, ok = s.distance(l, phi, from, depth-1)
	if !ok && v.Op == ir.OpAdd {
		from, added = added, from
		distance, ok = s.distance(l, phi, from, aside)
	}
	if !ok {
		return 0, false
	}
	return s.Apply(intervalOp(v.Op), 64, distance, s.span(added)), true
}

// maxJoined is the most values that are followed where ways meet. It keeps the work on one step small.
const maxJoined = 4

func (s *spans) distanceOfAll(l *Loop, phi *ir.Value, values []*ir.Value, depth int) (all guard.Ref, ok bool) {
	if len(values) > maxJoined {
		return 0, false
	}
	for i, v := range values {
		distance, ok := s.distance(l, phi, v, depth)
		if !ok {
			return 0, false
		}
		if i > 0 {
			distance = s.Join(all, distance)
		}
		all = distance
	}
	return all, true
}

// comparison is x op y.
type comparison struct {
	op   ir.Op
	x, y *ir.Value
}

// testsToStay returns the comparisons of integers that all hold if cond has the given value.
func testsToStay(cond *ir.Value, holds bool) []comparison {
	switch {
	case cond.Op == ir.OpAnd && holds, cond.Op == ir.OpOr && !holds:
		return append(testsToStay(cond.Args[0], holds), testsToStay(cond.Args[1], holds)...)
	case !comparesInts(cond):
		return nil
	case holds:
		return []comparison{{cond.Op, cond.Args[0], cond.Args[1]}}
	}
	op, x, y := ir.Negate(cond.Op, cond.Args[0], cond.Args[1])
	return []comparison{{op, x, y}}
}

// counter is a phi of a loop's header, and the span of what each trip adds to it.
type counter struct {
	loop *Loop
	phi  *ir.Value
	step guard.Ref
}

// stride says that a counter differs from its start by a multiple of its step. So in
// "for base := 0; base < n; base += 32", base+31 is below n too if that is a multiple of 32.
type stride struct{ start, step guard.Ref }

// untilTest returns the span of a counter that a test stops, which must hold for the loop to go on, and that of the
// number of trips. It fails if the test is not of that counter, or if the sample's moves away from its end.
func (s *spans) untilTest(c counter, test comparison) (span, trips guard.Ref, ok bool) {
	rises := s.Sample(c.step).Lo >= 0
	tested, end := test.x, test.y
	if !rises && test.op != ir.OpNe {
		tested, end = end, tested
	}
	offset, ok := s.distance(c.loop, c.phi, tested, maxStepDepth)
	if !ok || test.op == ir.OpEq {
		return 0, 0, false
	}

	first, last := s.given[c.phi], s.span(end)
	towardsEnd, needs := s.Number(1), []guard.Claim{{Low: s.Number(0), High: c.step}}
	if !rises {
		towardsEnd, needs = s.Number(-1), []guard.Claim{{Low: c.step, High: s.Number(0)}}
	}
	if test.op == ir.OpNe { // it must not step over its end, or start beyond it
		if c.step != towardsEnd || !s.IsConst(offset) || !s.Sample(offset).IsSingle() || !c.loop.Invariant(end) {
			return 0, 0, false
		}
		start := s.Apply(interval.Add, 64, first, offset)
		needs = append(needs, inOrder(rises, start, last))
	}
	if test.op.Signed() != ir.OpSLe {
		last = s.Apply(interval.Sub, 64, last, towardsEnd)
	}

	// Where the test has passed, the tested value is within last. The next trip's counter follows from that.
	if !s.isNext(c, tested) {
		last = s.Apply(interval.Add, 64, s.Apply(interval.Sub, 64, last, offset), c.step)
	}
	if rises {
		span = s.Join(first, s.Meet(s.From(first), s.UpTo(last)))
	} else {
		span = s.Join(first, s.Meet(s.UpTo(first), s.From(last)))
	}

	// That holds as long as nothing wraps. An unsigned order is the signed one if neither side is negative.
	room := Between(c.phi.Type.MinInt()+1, c.phi.Type.MaxInt()-1)
	allTested := s.Apply(interval.Add, 64, span, offset)
	needs = append(needs, s.Within(s.Apply(interval.Add, 64, span, c.step), room)...)
	needs = append(needs, s.Within(allTested, room)...)
	if test.op.IsUnsignedOrder() {
		needs = append(needs, s.Within(s.Join(allTested, s.span(end)), NotNegative)...)
	}
	for _, need := range needs {
		span = s.Given(span, need)
	}
	if s.Sample(first).IsSingle() && s.Sample(c.step).IsSingle() && c.step != towardsEnd {
		neverWraps := s.Within(span, room)
		s.strides[c.phi] = stride{start: s.Given(s.Given(first, neverWraps[0]), neverWraps[1]), step: c.step}
	}
	return span, s.tripsWithin(span, s.Apply(interval.Mul, 64, c.step, towardsEnd)), true
}

// inOrder returns the claim that a is not past b, for a counter that rises or falls.
func inOrder(rises bool, a, b guard.Ref) guard.Claim {
	if rises {
		return guard.Claim{Low: a, High: b}
	}
	return guard.Claim{Low: b, High: a}
}

// isNext reports whether v is what every trip hands to the next as the counter.
func (s *spans) isNext(c counter, v *ir.Value) bool {
	for _, latch := range c.loop.Latches {
		if c.phi.Args[c.loop.Header.PredIndex(latch)] != v {
			return false
		}
	}
	return true
}

// tripsWithin bounds how many strides fit into a span.
func (s *spans) tripsWithin(span, stride guard.Ref) guard.Ref {
	// A span that is too wide for its length to be computed says nothing, as it may wrap.
	length := s.Meet(s.Apply(interval.Sub, 64, span, span), s.Const(NotNegative))
	trips := s.Apply(interval.SDiv, 64, length, stride)
	trips = s.Given(trips, guard.Claim{Low: s.Number(1), High: stride})
	trips = s.Given(trips, guard.Claim{Low: length, High: s.Number(interval.All.Hi - 1)})
	return s.Join(s.Number(0), trips)
}
