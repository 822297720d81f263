package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/ir"
)

// A loop this small is unrolled that many times.
const (
	maxUnrolled = 48
	unrolling   = 16
)

// hintUnrolling marks small inner loops over arrays, and others with many trips of a constant number.
// Left alone, libNVVM unrolls them four times, which does not hide the latency of their loads.
func hintUnrolling(f *ir.Func) {
	for _, l := range findLoops(f, f.Dominators()) {
		if !l.natural || l.nested || l.header.Unroll != 0 || len(l.blocks) > 2 || len(l.latches) != 1 ||
			len(slices.Collect(l.values)) > maxUnrolled || l.contains(func(v *ir.Value) bool { return v.HasEffect() || v.Op == ir.OpIntrinsic && v.Intrinsic().PTX == "" }) {
			continue
		}
		if slices.ContainsFunc(l.blocks, func(b *ir.Block) bool { return l.leaves(b) && l.constantTrips(b.Args[0]) >= 4*unrolling }) {
			l.header.Unroll = unrolling
		}
	}
}

// constantTrips returns about how often a counter that goes up by 1 passes a test, or 0 if that is not constant.
func (l *loop) constantTrips(test *ir.Value) int64 {
	if test.Op != ir.OpSLt && test.Op != ir.OpULt || !test.Args[1].IsConst() {
		return 0
	}
	for _, phi := range l.header.Phis() {
		back := l.header.PredIndex(l.latches[0])
		if next := phi.Args[back]; len(phi.Args) == 2 && phi.Args[1-back].IsConst() && next.Op == ir.OpAdd && next.Args[0] == phi && next.Args[1].Is(1) &&
			(test.Args[0] == phi || test.Args[0] == next) {
			return test.Args[1].Int - phi.Args[1-back].Int
		}
	}
	return 0
}
