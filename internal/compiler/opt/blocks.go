package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// tidyBlocks is the part of [Simplify] that changes the control flow. It reports whether it has changed any.
func tidyBlocks(f *ir.Func) (changed bool) {
	for _, b := range f.Blocks {
		if endAtFailure(b) {
			changed = true
		}
		if b.Exit == ir.Branch && simplifyBranch(b) {
			changed = true
		}
	}
	f.Prune()

	for _, b := range f.Blocks {
		for leadsOnlyOn(b) {
			absorb(b, b.Succs[0])
			changed = true
		}
	}
	f.Commit()
	f.Prune()

	hasSkipped := false
	for _, b := range f.Blocks {
		if skipEmptySuccs(b) {
			hasSkipped = true
		}
	}
	f.Prune()
	if hasSkipped {
		dropIdleTests(f)
	}
	return changed || hasSkipped
}

// endAtFailure turns a check that always fails into a panic, and drops what follows it.
func endAtFailure(b *ir.Block) bool {
	i := slices.IndexFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.OpCheck && v.Args[0].Is(0) })
	if i < 0 {
		return false
	}
	check := b.Values[i]
	check.Op = ir.OpRecord
	check.Args = check.Args[1:]

	b.Values = b.Values[:i+1]
	b.Reopen()
	ir.At(b, check.Loc).End(ir.Unwind, nil)
	return true
}

// simplifyBranch takes a branch whose condition is constant. It also turns "if bad { panic(text) }" into a check,
// which the passes can then prove, merge and move like any other.
func simplifyBranch(b *ir.Block) bool {
	const taken, notTaken = 0, 1 // the edges
	cond := b.Args[0]
	switch {
	case cond.Is(1):
		b.KeepSucc(taken)
	case cond.Is(0):
		b.KeepSucc(notTaken)
	case cond.IsTile(ir.TileNext): // a walk is known by this branch
		return false
	case onlyPanics(b.Succs[taken]):
		raise := b.Succs[taken].Values[0]
		at := ir.At(b, raise.Loc)
		at.Check(at.Not(cond), raise.Message(), raise.Args...)
		b.KeepSucc(notTaken)
	case onlyPanics(b.Succs[notTaken]):
		raise := b.Succs[notTaken].Values[0]
		ir.At(b, raise.Loc).Check(cond, raise.Message(), raise.Args...)
		b.KeepSucc(taken)
	default:
		return false
	}
	return true
}

func onlyPanics(b *ir.Block) bool {
	return b.Exit == ir.Unwind && len(b.Values) == 1 && b.Values[0].Op == ir.OpRecord
}

// leadsOnlyOn reports whether b jumps to another block that nothing else leads to.
func leadsOnlyOn(b *ir.Block) bool {
	return b.Exit == ir.Jump && len(b.Succs[0].Preds) == 1 && b.Succs[0] != b
}

// absorb moves all of next to the end of b, which is its only predecessor.
func absorb(b, next *ir.Block) {
	for _, v := range next.Values {
		if v.Op == ir.OpPhi {
			v.ReplaceWith(v.Args[0])
		}
		v.Block = b
	}
	b.Values = append(b.Values, next.Values...)
	next.Values = nil
	next.Preds = nil
	next.MoveExitTo(b)
}

// skipEmptySuccs leads b's edges past blocks that only jump. A cold one stays, for its mark.
func skipEmptySuccs(b *ir.Block) (changed bool) {
	for i, empty := range b.Succs {
		if !canSkip(empty) {
			continue
		}
		target := empty.Succs[0]
		if !slices.Contains(b.Succs, target) {
			b.Redirect(i, target, target.PhiArgs(empty))
			changed = true
			continue
		}
		if isDetour(b, i) {
			b.KeepSucc(1 - i)
			return true
		}
	}
	return changed
}

func canSkip(b *ir.Block) bool {
	return len(b.Values) == 0 && !b.Cold && b.Exit == ir.Jump && b.Succs[0] != b
}

// isDetour reports whether edge i of a branch leads, through an empty block, to where its other edge does, and no phi
// there tells the two apart. The branch then decides nothing.
func isDetour(b *ir.Block, i int) bool {
	empty, target := b.Succs[i], b.Succs[1-i]
	return canSkip(empty) && empty.Succs[0] == target && slices.Equal(target.PhiArgs(empty), target.PhiArgs(b))
}

// dropIdleTests removes a whole chain of tests that decide nothing, as a switch is once its cases are empty.
// Each test is idle only when those after it have gone, so a round of [Simplify] would remove just the last.
func dropIdleTests(f *ir.Func) {
	uses := make([]int, f.NumValues())
	for v := range f.Operands {
		uses[v.ID]++
	}
	for _, b := range slices.Backward(f.Blocks) {
		for i := range 2 {
			if b.Exit == ir.Branch && isDetour(b, i) {
				uses[b.Args[0].ID]--
				b.KeepSucc(1 - i)
			}
		}
		hasOnlyTest := len(b.Values) == 1 && b.Values[0].Op.IsIntCompare()
		if hasOnlyTest && uses[b.Values[0].ID] == 0 {
			b.Values = nil
		}
	}
	f.Prune()
}
