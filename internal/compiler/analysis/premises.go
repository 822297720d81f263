package analysis

import (
	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/abi/interval"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// The questions of this file are answered from the bounds if that can be done, and otherwise from the spans. An answer
// of the second kind adds a claim to the variant's guard, and so turns away each launch for which it would be wrong.
// That costs such a launch a compilation. So ask only for what nearly all launches of a correct program have in
// common, as that an index is in range, and never which way one of the program's own branches goes.

// Lies reports whether the integer v can be relied on to lie within the bounds.
func (r *Ranges) Lies(v *ir.Value, within Interval) bool {
	if r.Of(v).Within(within) {
		return true
	}
	return r.spans != nil && r.spans.Claim(r.spans.claimsWithin(v, within)...)
}

// claimsWithin leaves out an end that the bounds settle.
func (s *spans) claimsWithin(v *ir.Value, within Interval) []guard.Claim {
	if s.Of(v).Lo >= within.Lo {
		within.Lo = interval.All.Lo
	}
	if s.Of(v).Hi <= within.Hi {
		within.Hi = interval.All.Hi
	}
	return s.Within(s.span(v), within)
}

// Holds reports whether the boolean cond can be relied on to have the given value.
func (r *Ranges) Holds(cond *ir.Value, value bool) bool {
	if r.spans == nil {
		return r.Decide(cond) == r.f.Bool(value)
	}
	claims, ok := r.spans.claimsFor(cond, value, maxConditionDepth)
	return ok && r.spans.Claim(claims...)
}

const (
	// maxConditionDepth is how deep the comparisons may lie in a condition. The test before a loop is a long chain.
	maxConditionDepth = 64
	// maxBranching is that for a link of such a chain.
	maxBranching = 2
)

// claimsFor returns claims under which cond has the given value, if the sample allows them.
func (s *spans) claimsFor(cond *ir.Value, value bool, depth int) (claims []guard.Claim, ok bool) {
	switch {
	case s.Decide(cond) == s.f.Bool(value):
		return nil, true
	case comparesInts(cond):
		test := testsToStay(cond, value)[0]
		return s.claimsForComparison(test.op, test.x, test.y)
	case cond.Op == ir.OpNe && value && cond.Args[1].Is(0) && cond.Args[0].Type == ir.Ptr:
		if offset, isArgument := s.placeInFrame(cond.Args[0]); isArgument {
			claims = s.Within(s.IsSet(offset), Between(1, 1))
			return claims, s.CanClaim(claims...)
		}
	case depth == 0:
		return nil, false
	case cond.Op == ir.OpAnd && value, cond.Op == ir.OpOr && !value:
		first, ok := s.claimsFor(cond.Args[0], value, depth-1)
		if !ok {
			return nil, false
		}
		second, ok := s.claimsFor(cond.Args[1], value, min(depth-1, maxBranching))
		return append(first, second...), ok
	}
	return nil, false
}

func (s *spans) claimsForComparison(op ir.Op, x, y *ir.Value) (claims []guard.Claim, ok bool) {
	switch op {
	case ir.OpEq:
		return nil, false
	case ir.OpNe:
		if claims, ok := s.claimsForComparison(ir.OpSLt, y, x); ok {
			return claims, true
		}
		return s.claimsForComparison(ir.OpSLt, x, y)
	case ir.OpULt, ir.OpULe:
		claims = s.claimsWithin(x, NotNegative)
	}
	order, ok := s.claimsForOrder(op.Signed(), x, y)
	claims = append(claims, order...)
	return claims, ok && s.CanClaim(claims...)
}

func (s *spans) claimsForOrder(op ir.Op, x, y *ir.Value) (claims []guard.Claim, ok bool) {
	if s.proves(op, x, y) {
		return nil, true
	}
	var gap int64
	if op == ir.OpSLt {
		gap = 1
	}

	// A difference comes first. Where one is known, the spans of the two sides may be apart only by chance.
	if difference, cancels := s.difference(y, x); cancels {
		half := Between(x.Type.MinInt()/2, x.Type.MaxInt()/2) // so that the difference has not wrapped
		claims = append(s.claimsWithin(x, half), s.claimsWithin(y, half)...)
		claims = append(claims, s.Within(difference, Between(gap, x.Type.MaxInt()))...)
		if s.CanClaim(claims...) {
			return claims, true
		}
	}
	claims = []guard.Claim{{Low: s.span(x), High: s.span(y), Strictly: op == ir.OpSLt}}
	return claims, s.CanClaim(claims...)
}

// IsBelowMultiple reports whether it can be relied on that 0 <= x < times*n.
func (r *Ranges) IsBelowMultiple(x, n *ir.Value, times int64) bool {
	s := r.spans
	if s == nil {
		return false
	}
	end := s.Apply(interval.Mul, 64, s.span(n), s.Number(times))
	below := guard.Claim{Low: s.span(x), High: end, Strictly: true}
	return s.Claim(append(s.claimsWithin(x, NotNegative), below)...)
}

// Known returns the step that tells the host the value of v, if that is one number within the bounds for each launch.
func (r *Ranges) Known(v *ir.Value, within Interval) (number guard.Ref, isKnown bool) {
	s := r.spans
	if s == nil || !s.isOfLaunch(v) {
		return 0, false
	}
	number = s.span(v)
	return number, s.Claim(append(s.claimsWithin(v, within), guard.Claim{Low: number, High: number})...)
}

// IsOfLaunch reports whether v is plainly the same number in all threads, and a guard could bound it.
func (r *Ranges) IsOfLaunch(v *ir.Value) bool { return r.spans != nil && r.spans.isOfLaunch(v) }
