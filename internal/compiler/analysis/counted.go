package analysis

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// IsCounted reports whether each trip passes a test that ends the loop by arithmetic alone.
// Such a loop ends whatever other threads do.
func (l *Loop) IsCounted(dom *ir.DomTree) bool {
	return l.Natural && slices.ContainsFunc(l.Blocks, func(b *ir.Block) bool {
		return l.Leaves(b) && l.OnEveryTrip(b, dom) && dependsOnlyOnCounters(l, b.Args[0])
	})
}

// dependsOnlyOnCounters reports whether cond changes from trip to trip, and does so without reading memory.
func dependsOnlyOnCounters(l *Loop, cond *ir.Value) bool {
	changes := false
	seen := map[*ir.Value]bool{}
	for work := []*ir.Value{cond}; len(work) > 0; work = work[1:] {
		v := work[0]
		if seen[v] || l.Invariant(v) {
			continue
		}
		switch {
		case isCounter(l, v):
			changes = true
		case !v.IsPure():
			return false
		}
		seen[v] = true
		work = append(work, v.Args...)
	}
	return changes
}

// isCounter reports whether v is carried around the loop, and gets the same value whichever way a trip goes.
// If the way mattered, memory could decide it.
func isCounter(l *Loop, v *ir.Value) bool {
	if v.Op != ir.OpPhi || v.Block != l.Header {
		return false
	}
	from := func(latch *ir.Block) *ir.Value { return v.Args[l.Header.PredIndex(latch)] }
	return !slices.ContainsFunc(l.Latches, func(latch *ir.Block) bool { return from(latch) != from(l.Latches[0]) })
}
