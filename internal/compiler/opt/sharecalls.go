package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// ShareCalls has the blocks that record a panic, and then go on to the same block, do so by one call. Each call that
// may panic has such a block, to note itself in the panic's stack:
//
//	b1: call RecordFrame 7; jump leave    →    b1: jump b3
//	b2: call RecordFrame 8; jump leave         b2: jump b3
//	                                           b3: site = phi 7 8
//	                                               call RecordFrame site; jump leave
//
// These calls have no results, and do not care which other threads make them.
func ShareCalls(f *ir.Func, runtime ir.Runtime) {
	for _, next := range slices.Clone(f.Blocks) {
		for _, callee := range []*ir.Func{runtime.RecordFrame, runtime.RecordPanic} {
			isOther := func(b *ir.Block) bool { return !endsWithCall(b, callee) }
			callers := slices.DeleteFunc(slices.Clone(next.Preds), isOther)
			if len(callers) > 1 {
				shareCall(callers, callee, next)
			}
		}
	}
	f.Prune()
}

func endsWithCall(b *ir.Block, callee *ir.Func) bool {
	if b.Exit != ir.Jump || len(b.Values) == 0 {
		return false
	}
	last := b.Values[len(b.Values)-1]
	return last.Op == ir.OpCall && last.Callee() == callee
}

func shareCall(callers []*ir.Block, callee *ir.Func, next *ir.Block) {
	loc := callers[0].Loc
	shared := next.Func.NewBlock()
	shared.Cold = true
	var args, passed []*ir.Value
	for _, param := range callee.Params {
		args = append(args, shared.NewPhi(param.Type, loc))
	}
	for _, phi := range next.Phis() {
		passed = append(passed, shared.NewPhi(phi.Type, loc))
	}

	for _, b := range callers {
		last := len(b.Values) - 1
		call := b.Values[last]
		b.Values = b.Values[:last]
		b.Redirect(0, shared, slices.Concat(call.Args, next.PhiArgs(b)))
	}

	at := ir.At(shared, loc)
	at.Call(callee, args...)
	at.Jump(next)
	for i, phi := range next.Phis() {
		phi.Args = append(phi.Args, passed[i])
	}
}
