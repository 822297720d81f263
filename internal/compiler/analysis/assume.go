package analysis

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This file teaches [Ranges] what a branch or a check has shown. That holds only in the blocks that the test
// dominates, so each change is logged, and taken back when the walk leaves them.

// forget takes back all that was learned since the log had that length.
func (r *Ranges) forget(mark int) {
	if mark < len(r.undo) {
		r.spans.outdate()
	}
	for _, undo := range slices.Backward(r.undo[mark:]) {
		undo()
	}
	r.undo = r.undo[:mark]
}

// under returns the bounds of v for the case that cond has the given value.
func (r *Ranges) under(cond *ir.Value, holds bool, v *ir.Value) Interval {
	defer r.forget(len(r.undo))
	r.assume(cond, holds)
	return r.Of(v)
}

// assumeEdge learns that control has gone from one block to the other.
func (r *Ranges) assumeEdge(from, to *ir.Block) {
	if from.Exit == ir.Branch {
		r.assume(from.Args[0], from.Succs[0] == to)
	}
}

// assume learns that cond has the given value.
func (r *Ranges) assume(cond *ir.Value, holds bool) {
	switch {
	case cond.Op == ir.OpAnd && holds, cond.Op == ir.OpOr && !holds:
		r.assume(cond.Args[0], holds)
		r.assume(cond.Args[1], holds)
	case comparesInts(cond) && holds:
		r.assumeComparison(cond.Op, cond.Args[0], cond.Args[1])
	case comparesInts(cond):
		r.assumeComparison(ir.Negate(cond.Op, cond.Args[0], cond.Args[1]))
	}
}

func (r *Ranges) assumeComparison(op ir.Op, x, y *ir.Value) {
	if op.IsUnsignedOrder() {
		// This is a bounds check. If y is not negative, it says that x is not either, and is below y.
		// If y may be negative, it says nothing of signed numbers.
		if r.Of(y).Lo < 0 {
			return
		}
		r.restrict(x, NotNegative)
	}
	switch op.Signed() {
	case ir.OpEq:
		a, b := r.Of(x), r.Of(y)
		r.restrict(x, b)
		r.restrict(y, a)
	case ir.OpNe:
		r.assumeUnequal(x, y)
	case ir.OpSLe:
		r.assumeOrder(x, y, 0)
	case ir.OpSLt:
		r.assumeOrder(x, y, -1)
	}
}

// assumeUnequal helps only if y lies at an end of what x may be, as n-1 does for an x below n.
func (r *Ranges) assumeUnequal(x, y *ir.Value) {
	a, b := r.Of(x), r.Of(y)
	switch {
	case !b.IsSingle():
		if r.isPlainlyAtMost(x, y) {
			r.assumeOrder(x, y, -1)
		}
	case a.Lo >= a.Hi:
	case b.Lo == a.Lo:
		r.restrict(x, Between(a.Lo+1, a.Hi))
	case b.Lo == a.Hi:
		r.restrict(x, Between(a.Lo, a.Hi-1))
	}
}

// isPlainlyAtMost reports whether one test has shown x <= y. It does not search, as a search assumes tests itself.
func (r *Ranges) isPlainlyAtMost(x, y *ir.Value) bool {
	part, offset := r.withoutOffset(y)
	return slices.ContainsFunc(r.limits[x], func(l limit) bool {
		return l.value == y && l.slack <= 0 || l.value == part && l.slack <= offset
	})
}

// assumeOrder learns that x <= y + slack, where slack is 0 or -1.
func (r *Ranges) assumeOrder(x, y *ir.Value, slack int64) {
	leastY, greatestX := r.Of(x).Lo, r.Of(y).Hi
	if leastY < math.MaxInt64 && greatestX > math.MinInt64 {
		leastY -= slack
		greatestX += slack
	}
	r.restrict(x, Between(math.MinInt64, greatestX))
	r.restrict(y, Between(leastY, math.MaxInt64))

	// Intervals cannot say that i < len(s) when neither is constant, so the limit itself is noted too.
	r.addLimit(x, limit{value: y, slack: slack})
	if r.spans != nil {
		r.spans.learn(x, y, slack)
	}
}

// addLimit notes a limit of x, and of what x differs from by a constant: i+1 < n is a limit of i too.
func (r *Ranges) addLimit(x *ir.Value, l limit) {
	before := r.limits[x]
	if slices.Contains(before, l) {
		return
	}
	r.limits[x] = append(before, l)
	r.undo = append(r.undo, func() {
		if before == nil {
			delete(r.limits, x)
		} else {
			r.limits[x] = before
		}
	})

	if part, offset := r.withoutOffset(x); part != nil {
		if slack, fits := in64Bits(ir.OpSub, l.slack, offset); fits {
			r.addLimit(part, limit{value: l.value, slack: slack})
		}
	}
}

// withoutOffset returns the operand that v exceeds by a known number, and that number. It is nil if there is none.
func (r *Ranges) withoutOffset(v *ir.Value) (part *ir.Value, offset int64) {
	switch {
	case r.keepsNumber(v):
		return v.Args[0], 0
	case v.Op == ir.OpAdd && v.Args[1].IsConst() && r.NeverWraps(v):
		return v.Args[0], v.Args[1].Bits
	}
	return nil, 0
}

// restrict narrows the bounds of v. Where they would be empty the code never runs, and any bounds will do.
func (r *Ranges) restrict(v *ir.Value, to Interval) {
	old := r.Of(v)
	now := old.Meet(to)
	if now.IsEmpty() {
		return
	}
	if now != old {
		r.bounds[v] = now
		r.spans.outdate()
		r.undo = append(r.undo, func() { r.bounds[v] = old })
	}

	// What holds for i+1 says as much of i, and what holds for int(x) holds for the int32 x.
	part, offset := r.withoutOffset(v)
	if v.Op == ir.OpZExt && v.Args[0].Type.IsInt() && now.Hi <= v.Args[0].Type.MaxInt() {
		part = v.Args[0] // its highest bit is clear
	}
	if part == nil {
		return
	}
	if shifted, fits := exact(ir.OpSub, ir.I64, now, Between(offset, offset)); fits {
		r.restrict(part, shifted)
	}
}
