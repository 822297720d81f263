package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This is the part of [VersionLoops] for a loop that writes, and so cannot be run again as gather.go would. If it has
// only one check left, the fast copy stops writing once that fails, and keeps what the message needs:
//
//	for j := range n {               →    allPassed := true
//	    bin := f(tile[j])                 for j := range n {
//	    check bin < len(counts)               bin := f(tile[j])
//	    atomic add &counts[bin]               if allPassed { index = bin }
//	}                                         allPassed = allPassed && bin < len(counts)
//	                                          if allPassed { atomic add &counts[bin] }
//	                                      }
//	                                      check allPassed, with index in its message
//
// A GPU needs no branch for any of that.

// maxRemembering is the size of the largest such loop. In a larger one a branch hardly counts.
const maxRemembering = 80

// checkToRemember returns the loop's only untested check if it can be put off so, or else nil.
func (p *versioning) checkToRemember() *ir.Value {
	var untested []*ir.Value
	for v := range p.Values {
		if isCheck(v) && !slices.Contains(p.tested, v) {
			untested = append(untested, v)
		}
		// With a flag for loads as well as for writes, the loop would take more than its branch does.
		if isLoad(v) && untested != nil && p.OnEveryTrip(v.Block, p.dom) {
			return nil
		}
	}
	mustRun := func(v *ir.Value) bool { return writes(v) && !isPlainWrite(v) }
	if len(untested) != 1 || p.Size() > maxRemembering || p.Contains(mustRun) || !p.survivesJunk() {
		return nil
	}
	if planAhead(p.simpleLoop, p.dom) != nil { // [LookAhead] needs no flags at all
		return nil
	}
	return untested[0]
}

// isPlainWrite reports whether v is a write that can be left out by itself, and by which no thread waits for another.
func isPlainWrite(v *ir.Value) bool {
	return v.Op == ir.OpStore && !isDemoted(v.Args[0]) || v.Op == ir.OpAtomic && !v.Fences()
}

// rememberOperands keeps those of the first check that fails, and makes that check once more at the end of after.
func (p *versioning) rememberOperands(fast fastCopy, allPassed *ir.Value, after *ir.Builder) {
	check := fast.Values[p.remembered]
	saves := map[*ir.Value]*ir.Value{} // the memory for each value
	var sources []*ir.Value

	// A conversion is made again afterwards, as what it starts from takes fewer registers and is there anyway.
	var recall func(v *ir.Value) *ir.Value
	recall = func(v *ir.Value) *ir.Value {
		switch {
		case p.Invariant(v):
			return v
		case v.Op.IsConversion():
			return after.Unary(v.Op, v.Type, recall(v.Args[0]))
		}
		source := fast.Value(v)
		if saves[source] == nil {
			saves[source] = fast.newVariable(fast.To.Const(v.Type, 0))
			sources = append(sources, source)
		}
		return after.Load(v.Type, saves[source])
	}
	args := []*ir.Value{after.Load(ir.Bool, allPassed)}
	for _, operand := range p.remembered.Args[1:] {
		args = append(args, recall(operand))
	}
	details := check.Details
	details.Cover = ir.Deferred
	ir.At(after.Block, check.Loc).Emit(ir.OpCheck, ir.Void, details, args...)

	check.Block.Rewrite(func(at *ir.Builder, v *ir.Value) {
		if v == check {
			for _, source := range sources {
				earlier := at.Load(source.Type, saves[source])
				at.Store(saves[source], at.Select(at.Load(ir.Bool, allPassed), source, earlier))
			}
		}
		at.Append(v)
	})
}
