package lower

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Much ordinary Go needs a heap only to put the message of a panic together:
//
//	if n < 0 {
//		panic("bad size " + strconv.Itoa(n))
//	}
//
// Refusing that would make the whole function unusable. So a block from which every path leads to a panic, a doomed
// block, may contain anything. It is cut off at the first instruction that a GPU cannot run, and the panic happens
// there and then, with the source text of its argument for a message.
//
// That takes for granted that a panic ends the thread. It does not if a deferred call recovers, so the panics of
// catchable code doom nothing. And until there is such code, a kernel that calls recover has no doomed blocks at all.

// panicEarly cuts off the doomed blocks of funcs that cannot run to their end.
func (l *lowerer) panicEarly(funcs []*ir.Func) {
	if slices.ContainsFunc(funcs, func(f *ir.Func) bool { return f.Contains(isRefusedRecover) }) {
		return
	}
	doomed := findDoomed(funcs)
	unusable := findUnusable(funcs, doomed)
	for _, f := range funcs {
		for _, b := range f.Blocks {
			if doomed[b] == nil {
				continue
			}
			if i := slices.IndexFunc(b.Values, unusable.cannotRun); i >= 0 {
				l.cutOff(b, i, doomed[b])
			}
		}
		f.Prune()
	}
}

// cutOff replaces instruction number i of b, and all that follows, by the panic that ends the block raising.
func (l *lowerer) cutOff(b *ir.Block, i int, raising *ir.Block) {
	at := ir.At(b, b.Values[i].Loc)
	b.Values = b.Values[:i]
	b.Reopen()

	// Without a text, that block only passes on a panic that has been recorded already.
	if text, ok := l.panicTexts[raising]; ok {
		at.Record(ir.NewMessage(text))
	}
	at.End(ir.Unwind, nil)
}

// doomedBlocks maps each doomed block to a block that ends in a panic, and that it leads to.
type doomedBlocks map[*ir.Block]*ir.Block

// findDoomed works back from the panics of funcs, until it finds no more blocks. Going from callees to callers, and
// from the end of each function, finds most in the first round.
func findDoomed(funcs []*ir.Func) doomedBlocks {
	doomed := doomedBlocks{}
	for changed := true; changed; {
		changed = false
		for _, f := range slices.Backward(funcs) {
			for _, b := range slices.Backward(f.Blocks) {
				if doomed[b] != nil || f.Catchable {
					continue
				}
				if raising := doomed.fateOf(b); raising != nil {
					doomed[b] = raising
					changed = true
				}
			}
		}
	}
	return doomed
}

// fateOf returns the panic that b leads to, or nil if what is known so far does not show b to be doomed.
func (doomed doomedBlocks) fateOf(b *ir.Block) *ir.Block {
	if b.Exit == ir.Unwind {
		return b
	}

	// A call of a function that always panics is as good as a panic. But what comes after the call is not on the way
	// to that panic, and must not be excused as if it were. So only a call after the last refusal counts.
	for _, v := range slices.Backward(b.Values) {
		if v.Refusal() != nil {
			break
		}
		if v.Op == ir.OpCall && !v.Catches {
			if raising := doomed[v.Callee().Blocks[0]]; raising != nil {
				return raising
			}
		}
	}

	if len(b.Succs) == 0 {
		return nil
	}
	for _, next := range b.Succs {
		if doomed[next] == nil {
			return nil
		}
	}
	return doomed[b.Succs[0]]
}

// unusableFuncs holds the functions that have a problem outside their doomed blocks, or call one that has.
type unusableFuncs map[*ir.Func]bool

// findUnusable passes problems on from callees to callers. A cycle of calls can take several rounds.
func findUnusable(funcs []*ir.Func, doomed doomedBlocks) unusableFuncs {
	unusable := unusableFuncs{}
	isProblem := func(v *ir.Value) bool { return doomed[v.Block] == nil && unusable.cannotRun(v) }
	for changed := true; changed; {
		changed = false
		for _, f := range slices.Backward(funcs) {
			if !unusable[f] && f.Contains(isProblem) {
				unusable[f] = true
				changed = true
			}
		}
	}
	return unusable
}

// cannotRun reports whether v is refused, or may call a function that is unusable.
func (unusable unusableFuncs) cannotRun(v *ir.Value) bool {
	return v.Refusal() != nil || slices.ContainsFunc(v.Callees(), func(f *ir.Func) bool { return unusable[f] })
}
