package opt

import (
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

const (
	unrolling       = 16            // the copies of the body that are asked for
	maxUnrolledSize = 48            // of the body, in instructions
	minUnrolledTrip = 4 * unrolling // with fewer trips, libNVVM's own choice does as well
)

// HintUnrolling asks for more copies of a small inner loop that only computes, and makes many trips of a constant
// number. Left alone, libNVVM unrolls it four times, which does not hide the latency of its loads.
//
//	b1: i = phi 0 next              →    b1: unroll=16
//	    ...                                  the same
//	    branch (slt next 256) b1 b2
func HintUnrolling(f *ir.Func) {
	dom := f.Dominators()
	for _, l := range analysis.Loops(f, dom) {
		isCheap := isStraight(l) && l.Size() <= maxUnrolledSize && !l.Contains((*ir.Value).HasEffect)
		if l.Header.Unroll != 0 || !isCheap || constantTrips(l, dom) < minUnrolledTrip {
			continue
		}
		switch libraryCalls(l) {
		case 0:
			l.Header.Unroll = unrolling
		case 1:
			l.Header.Unroll = unrolling / 2
		}
	}
}

// isStraight allows for a header that tests, and one block after it.
func isStraight(l *analysis.Loop) bool {
	return l.Natural && !l.Nested && len(l.Latches) == 1 && len(l.Blocks) <= 2
}

// libraryCalls counts the loop's calls of NVIDIA's library, whose sizes are not known. One for float64 counts twice.
func libraryCalls(l *analysis.Loop) (work int) {
	for v := range l.Values {
		if v.Op == ir.OpIntrinsic && v.Intrinsic().PTX == "" {
			work += max(registersOf(v), 1)
		}
	}
	return work
}
