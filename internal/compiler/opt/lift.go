package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

const (
	maxLiftedArm   = 16 // the instructions of an if that a GPU may run without a branch
	maxLiftedIndex = 4  // those that compute the check, which then run on every trip
)

// LiftChecks takes a check out of a short if in a loop. A GPU runs such an if without a branch, and so has the loads
// of several trips under way at once, but not if another branch lies within it.
//
//	if j >= 0 {              →    check j < 0 || j < len(x)
//	    check j < len(x)          if j >= 0 && j < len(x) {
//	    sum += x[j]                   sum += x[j]
//	}                             }
//
// The longer condition means the same, and tells the later passes what the check did. The check is now made on every
// trip, so they can also put it off or test it ahead.
func LiftChecks(f *ir.Func) {
	if !f.Contains(isCheck) {
		return
	}
	lifted := false
	for _, l := range analysis.Loops(f, f.Dominators()) {
		if l.Nested {
			continue
		}
		for _, b := range l.Blocks {
			for edge, arm := range b.Succs {
				if b.Exit == ir.Branch && !l.Leaves(b) && isShortArm(arm, b.Succs[1-edge]) {
					lifted = liftOnlyCheck(b, edge) || lifted
				}
			}
		}
	}
	if lifted {
		Simplify(f)
	}
}

// isShortArm reports whether arm is all of an if without an else. In a loop's last statement both ways may go straight
// on to the next trip.
func isShortArm(arm, other *ir.Block) bool {
	return len(arm.Preds) == 1 && arm.Exit == ir.Jump && arm.Succs[0] == other && len(arm.Values) <= maxLiftedArm
}

// liftOnlyCheck moves the check of the arm that b's edge leads to, if it has just one, and that waits for nothing there.
func liftOnlyCheck(b *ir.Block, edge int) bool {
	arm := b.Succs[edge]
	place := slices.IndexFunc(arm.Values, isCheck)
	if place < 0 {
		return false
	}
	before, check, after := arm.Values[:place], arm.Values[place], arm.Values[place+1:]
	if slices.ContainsFunc(before, writes) || slices.ContainsFunc(after, isCheck) {
		return false
	}
	needed := neededFor(check, arm.Values[:place+1])
	operands := slices.DeleteFunc(slices.Clone(before), func(v *ir.Value) bool { return !needed[v] })
	if len(operands) > maxLiftedIndex || slices.ContainsFunc(operands, func(v *ir.Value) bool { return !movable(v) }) {
		return false
	}

	arm.Values = slices.DeleteFunc(arm.Values, func(v *ir.Value) bool { return needed[v] })
	at := ir.At(b, check.Loc)
	for _, v := range operands {
		appendUntested(at, v)
	}
	enters, passes := b.Args[0], check.Args[0]
	if edge == 1 {
		enters = at.Not(enters)
	}
	check.Args[0] = at.Binary(ir.OpOr, at.Not(enters), passes)
	at.Append(check)
	b.Args[0] = at.Binary(ir.OpAnd, enters, passes)
	b.Succs[0], b.Succs[1] = arm, b.Succs[1-edge]
	return true
}
