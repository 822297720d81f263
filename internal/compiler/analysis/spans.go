package analysis

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/abi/interval"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// The span of an integer is its bounds in one launch: a step of a guard, which computes them from the launch's sizes.
// Spans follow the walk of [Ranges] as its own bounds do, and start from those.
//
//	                     bounds            span
//	x := t.Global().X    [0, 2^30]         [0, blocks*256 - 1]
//	if x < n {           [0, 2^30]         [0, min(blocks*256 - 1, n-1)]
//	    3*x + 1          [1, 3*2^30 + 1]   [1, 3*min(blocks*256 - 1, n-1) + 1]

const (
	// maxSpanDepth is how many instructions back a test still sharpens a value that was computed before it.
	maxSpanDepth = 8
	// maxSpanLimits is how many of the latest tests on each side of a value count.
	maxSpanLimits = 3
)

// spans is the state of finding them during one walk.
type spans struct {
	*Ranges
	*guard.Builder

	floors  map[*ir.Value][]limit   // the reverse of Ranges.limits: each value is at least limit.value - limit.slack
	defined map[*ir.Value]guard.Ref // of each value that the walk has passed, where it is computed
	current map[*ir.Value]guard.Ref // under the tests that hold now; forgotten when those change
	given   map[*ir.Value]guard.Ref // of what the edges so far give to a phi
	strides map[*ir.Value]stride    // of the counters that may move by more than 1
	depth   int

	loops map[*ir.Block]*Loop // by their headers
}

func newSpans(r *Ranges, premises *guard.Builder) *spans {
	s := &spans{
		Ranges: r, Builder: premises,
		floors:  map[*ir.Value][]limit{},
		defined: map[*ir.Value]guard.Ref{},
		given:   map[*ir.Value]guard.Ref{},
		strides: map[*ir.Value]stride{},
		loops:   map[*ir.Block]*Loop{},
	}
	for _, l := range Loops(r.f, r.dom) {
		s.loops[l.Header] = l
	}
	return s
}

// learn notes that x <= y + slack.
func (s *spans) learn(x, y *ir.Value, slack int64) {
	before := s.floors[y]
	s.floors[y] = append(before, limit{value: x, slack: slack})
	s.undo = append(s.undo, func() { s.floors[y] = before })
	s.outdate()
}

// outdate forgets the spans that were found under other tests.
func (s *spans) outdate() {
	if s != nil {
		s.current = nil
	}
}

// span returns that of the integer v, at the place that the walk has come to.
func (s *spans) span(v *ir.Value) guard.Ref {
	if v.IsConst() {
		return s.Number(v.Bits)
	}
	if known, ok := s.current[v]; ok {
		return known
	}
	earlier, isDefined := s.defined[v]
	if !isDefined {
		earlier = s.Const(s.Of(v))
	}
	if s.depth >= maxSpanDepth {
		return earlier
	}

	s.depth++
	s.remember(v, earlier) // for a test that leads back to v
	span := s.byTests(v, s.byDefinition(v, earlier))
	s.depth--
	if !s.Sample(span).Within(s.Sample(earlier)) { // from further away, fewer of the tests on its operands are seen
		span = s.Meet(span, earlier)
	}
	if moves, isCounter := s.strides[v]; isCounter {
		span = s.InSteps(span, moves.start, moves.step)
	}

	if s.Sample(span) == s.Of(v) && !s.Sample(span).IsSingle() { // the launch adds nothing
		span = s.Const(s.Of(v))
	}
	s.remember(v, span)
	return span
}

func (s *spans) remember(v *ir.Value, span guard.Ref) {
	if s.current == nil {
		s.current = map[*ir.Value]guard.Ref{}
	}
	s.current[v] = span
}

// byDefinition bounds v by its operands, and by its own bounds where those say more than its operands' do.
// Earlier is a span that is known to hold.
func (s *spans) byDefinition(v *ir.Value, earlier guard.Ref) guard.Ref {
	span, implied := earlier, Whole(v.Type)
	switch {
	case v.Op.IsIntBinary():
		x, y := v.Args[0], v.Args[1]
		span = s.Apply(intervalOp(v.Op), v.Type.Bits(), s.span(x), s.span(y))
		implied = interval.Apply(intervalOp(v.Op), v.Type.Bits(), s.Of(x), s.Of(y))
		if v.Op == ir.OpSub {
			if difference, cancels := s.difference(x, y); cancels {
				span = s.Meet(span, s.Fit(difference, Whole(v.Type)))
			}
		}
		if x, n, ok := s.roundedDown(v); ok {
			zero := s.Number(0)
			span = s.Meet(span, s.InSteps(s.Join(zero, s.span(x)), zero, s.span(n)))
		}
	case v.Op.IsConversion() && v.Args[0].Type.IsInt():
		span = s.converted(v)
		implied = s.computeConversion(v)
	case v.Op == ir.OpSelect && s.choiceOf(v) != nil:
		span = s.span(s.choiceOf(v))
	case v.Op == ir.OpSelect:
		span = s.Join(s.spanUnder(v.Args[0], true, v.Args[1]), s.spanUnder(v.Args[0], false, v.Args[2]))
	case v.Op == ir.OpSpecial && v.Special().Register == ir.GridDim:
		span = s.Blocks(int(v.Special().Axis))
	case v.Op == ir.OpSpecial && v.Special().Register == ir.DynamicSharedSize:
		span = s.Shared()
	case v.Op == ir.OpSpecial && v.Special().Register == ir.BlockIdx:
		span = s.Join(s.Number(0), s.Plus(s.Blocks(int(v.Special().Axis)), -1))
	default:
		if offset, isArgument := s.placeInFrame(v); isArgument {
			span = s.Argument(offset, v.Type.Bits())
		}
	}
	if implied.Within(s.Of(v)) {
		return span
	}
	return s.Meet(span, s.Const(s.Of(v)))
}

func (s *spans) converted(v *ir.Value) guard.Ref {
	x := v.Args[0]
	switch {
	case s.keepsNumber(v):
		return s.span(x)
	case v.Op == ir.OpZExt:
		return s.Fit(s.span(x), WholeUnsigned(x.Type))
	}
	return s.Fit(s.span(x), Whole(v.Type))
}

// placeInFrame returns where v lies among the arguments, if it is one of them or a part of a large one.
func (s *spans) placeInFrame(v *ir.Value) (offset int64, isArgument bool) {
	if param := s.f.KernelParam(v); param != nil {
		return param.Offset, !param.IsExtra && param.Bytes == 0
	}
	if v.Op != ir.OpLoad {
		return 0, false
	}
	base, offset := v.Args[0].Base()
	param := s.f.KernelParam(base)
	if param == nil || param.IsHeap || offset < 0 || offset+v.Type.Size() > param.Bytes {
		return 0, false
	}
	return param.Offset + offset, true
}

// spanUnder returns the span of v for the case that cond has the given value.
func (s *spans) spanUnder(cond *ir.Value, holds bool, v *ir.Value) guard.Ref {
	outer, mark := s.current, len(s.undo)
	s.assume(cond, holds)
	span := s.span(v)
	s.forget(mark)
	s.current = outer
	return span
}

// byTests cuts a span of v down to what tests against other variables have shown.
func (s *spans) byTests(v *ir.Value, span guard.Ref) guard.Ref {
	if s.Sample(span).IsSingle() && s.isOfLaunch(v) { // a length has many tests, and none adds to it
		return span
	}
	for _, l := range latest(s.limits[v]) {
		span = s.Meet(span, s.UpTo(s.Plus(s.span(l.value), l.slack)))
	}
	for _, l := range latest(s.floors[v]) {
		span = s.Meet(span, s.From(s.Plus(s.span(l.value), -l.slack)))
	}
	return span
}

// latest returns the last few limits that are not constant. What a constant shows is in the bounds already.
func latest(limits []limit) []limit {
	var found []limit
	for _, l := range slices.Backward(limits) {
		if !l.value.IsConst() {
			found = append(found, l)
		}
		if len(found) == maxSpanLimits {
			break
		}
	}
	return found
}

// isOfLaunch reports whether v is plainly the same number in all threads of a launch.
func (s *spans) isOfLaunch(v *ir.Value) bool {
	var follows func(v *ir.Value, depth int) bool
	follows = func(v *ir.Value, depth int) bool {
		if _, isArgument := s.placeInFrame(v); isArgument || v.IsConst() {
			return true
		}
		if v.Op == ir.OpSpecial {
			register := v.Special().Register
			return register == ir.GridDim || register == ir.BlockDim || register == ir.DynamicSharedSize
		}
		isArithmetic := v.Op.IsIntBinary() || v.Op.IsConversion()
		varies := func(a *ir.Value) bool { return !follows(a, depth-1) }
		return isArithmetic && depth > 0 && !slices.ContainsFunc(v.Args, varies)
	}
	return follows(v, maxSpanDepth)
}

// define notes the span of a value where it is computed.
func (s *spans) define(v *ir.Value) {
	delete(s.current, v) // a loop's header may have asked for it ahead of its place
	s.defined[v] = s.span(v)
}

// noteEdge adds what an edge gives to a phi. The walk has assumed the edge.
func (s *spans) noteEdge(phi, arg *ir.Value) {
	span := s.span(arg)
	if earlier, ok := s.given[phi]; ok {
		span = s.Join(earlier, span)
	}
	s.given[phi] = span
}

// definePhis notes the spans of a block's phis, which have their bounds by now.
func (s *spans) definePhis(b *ir.Block) {
	s.outdate()
	if s.dom.Parent(b) == nil {
		return
	}
	if slices.ContainsFunc(b.Preds, func(pred *ir.Block) bool { return !s.dom.Precedes(pred, b) }) {
		if l := s.loops[b]; l != nil && l.Natural {
			s.defineCounters(l)
		}
		return
	}
	for _, phi := range b.Phis() {
		if phi.Type.IsInt() {
			s.defined[phi] = s.given[phi]
		}
	}
}
