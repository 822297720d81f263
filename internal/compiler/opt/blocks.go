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

	for _, b := range f.Blocks {
		if skipEmptySuccs(b) {
			changed = true
		}
	}
	f.Prune()
	return changed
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
		if len(empty.Values) > 0 || empty.Cold || empty.Exit != ir.Jump || empty.Succs[0] == empty {
			continue
		}
		target := empty.Succs[0]
		if !slices.Contains(b.Succs, target) {
			b.Redirect(i, target, target.PhiArgs(empty))
			changed = true
			continue
		}
		// Both edges lead to the target. Unless its phis tell them apart, the branch decides nothing.
		if slices.Equal(target.PhiArgs(empty), target.PhiArgs(b)) {
			b.KeepSucc(1 - i)
			return true
		}
	}
	return changed
}
