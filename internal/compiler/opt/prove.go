package opt

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Prove replaces the comparisons and integers whose values follow from their ranges, and so deletes checks.
//
//	    branch (slt i n) b1 b2    →        branch (slt i n) b1 b2
//	b1: check (ult i n)                b1: load x[i]
//	    load x[i]
//
// Here i is the thread's index, which is never negative. If the kernel has premises, a check also goes where the sizes
// of the launch show that it passes. Kernel says what is known of the launch, and may be nil.
func Prove(f *ir.Func, kernel *ir.Kernel) { proveBy(analysis.NewRanges(f, kernel), f, nil) }

// ProveWithinTrips is [Prove] for the time before [VersionLoops], whose fast copy may go on to the next trip after a
// check has failed. So no proof may rest on a check of an earlier trip, as that of table[j] would here:
//
//	for j := range n {
//	    sum += table[j]            a table of 256
//	    check j+1 < lengths[j]     which are bytes
//	}
//
// What a trip hands to the next must then keep its bounds after a failure too. So the min has to stay here:
//
//	sum += table[i]
//	check i+step < lengths[j]
//	i = min(i+step, 255)
func ProveWithinTrips(f *ir.Func, kernel *ir.Kernel) {
	ranges, handedOn := analysis.NewRangesWithinTrips(f, kernel), handedToNextTrip(f)
	if len(handedOn) > 0 {
		p := newProver(ranges, f)
		ranges.WalkIgnoringChecks(func(at *ir.Builder, v *ir.Value) {
			at.Append(v)
			if handedOn[v] {
				p.improve(v)
			}
		})
		f.Commit()
	}
	proveBy(ranges, f, handedOn)
}

// handedToNextTrip returns the values that decide whether an inner loop with checks goes on, and with which integers.
func handedToNextTrip(f *ir.Func) map[*ir.Value]bool {
	handedOn := map[*ir.Value]bool{}
	for _, l := range analysis.Loops(f, f.Dominators()) {
		if l.Nested || !l.Contains(isCheck) {
			continue
		}
		work := slices.DeleteFunc(slices.Clone(l.Header.Phis()), func(phi *ir.Value) bool { return !phi.Type.IsInt() })
		var choices []*ir.Value // the conditions of the branches within the loop
		for _, b := range l.Blocks {
			if l.Leaves(b) {
				work = append(work, b.Args...)
			} else {
				choices = append(choices, b.Args...)
			}
		}
		for ; len(work) > 0; work = work[1:] {
			v := work[0]
			if handedOn[v] || l.Invariant(v) || isLoad(v) {
				continue
			}
			handedOn[v] = true
			work = append(work, v.Args...)
			if v.Op == ir.OpPhi && (v.Block != l.Header || len(l.Latches) > 1) {
				work = append(work, choices...)
				choices = nil
			}
		}
	}
	return handedOn
}

// proveBy improves all values but those that are to be kept.
func proveBy(ranges *analysis.Ranges, f *ir.Func, kept map[*ir.Value]bool) {
	// A branch to a cold block is a test that stands for checks, such as that before the fast copy of a loop.
	decided := map[*ir.Block]bool{}
	ranges.AtExit = func(b *ir.Block) {
		if b.Exit == ir.Branch && b.Succs[1].Cold && !kept[b.Args[0]] && ranges.Holds(b.Args[0], true) {
			decided[b] = true
		}
	}
	p := newProver(ranges, f)
	ranges.Walk(func(at *ir.Builder, v *ir.Value) {
		at.Append(v)
		if !kept[v] {
			p.improve(v)
		}
	})
	for b := range decided {
		b.Args[0] = f.Bool(true)
	}
	f.Commit()
	Simplify(f)
}

// prover works on the values that a walk of its ranges comes to.
type prover struct {
	f         *ir.Func
	ranges    *analysis.Ranges
	isDivisor map[*ir.Value]bool // Go's division has a case of its own for -1, which hardly any launch needs
}

func newProver(ranges *analysis.Ranges, f *ir.Func) prover {
	p := prover{f: f, ranges: ranges, isDivisor: map[*ir.Value]bool{}}
	for v := range f.Values {
		if isCheck(v) && v.Args[0].Op == ir.OpNe {
			p.isDivisor[v.Args[0].Args[0]] = true
		}
	}
	return p
}

// improve removes or replaces v, if the ranges allow that.
func (p prover) improve(v *ir.Value) {
	f, ranges := p.f, p.ranges
	switch {
	case v.Op == ir.OpCheck:
		if ranges.Holds(v.Args[0], true) {
			v.Remove()
		}
	case v.Op == ir.OpEq && p.isDivisor[v.Args[0]] && v.Args[1].Is(-1) && ranges.Holds(v, false):
		v.ReplaceWith(f.Bool(false))
	case v.Op.IsIntCompare():
		v.ReplaceWith(ranges.Decide(v))
	case v.Op == ir.OpSelect && ranges.Decide(v.Args[0]).Is(1):
		v.ReplaceWith(v.Args[1])
	case v.Op == ir.OpSelect && ranges.Decide(v.Args[0]).Is(0):
		v.ReplaceWith(v.Args[2])
	case v.Type.IsInt() && (v.IsPure() || v.Op == ir.OpPhi) && ranges.Of(v).IsSingle():
		v.ReplaceWith(f.Const(v.Type, ranges.Of(v).Lo))
	case v.Op == ir.OpIntrinsic && v.Intrinsic() == intrinsic.MulHigh && p.hasShortFactors(v):
		v.ReplaceWith(f.Int64(0))
	case v.Op == ir.OpIntrinsic && v.Intrinsic() == intrinsic.MulLow && p.hasShortFactors(v):
		v.Op, v.Aux = ir.OpMul, nil
	case v.Op.IsDivision() && v.Op != v.Op.Unsigned() && neitherIsNegative(ranges, v):
		v.Op = v.Op.Unsigned() // which is cheaper
	}
}

// hasShortFactors reports whether a product of 128 bits fits in 64. Such a product of sizes is a test for overflow,
// which nearly all launches pass.
func (p prover) hasShortFactors(product *ir.Value) bool {
	short := analysis.Between(0, math.MaxUint32)
	x, y := product.Args[0], product.Args[1]
	if p.ranges.IsOfLaunch(x) && p.ranges.IsOfLaunch(y) {
		return p.ranges.Lies(x, short) && p.ranges.Lies(y, short)
	}
	return p.ranges.Of(x).Within(short) && p.ranges.Of(y).Within(short)
}

func neitherIsNegative(ranges *analysis.Ranges, v *ir.Value) bool {
	return ranges.Lies(v.Args[0], analysis.NotNegative) && ranges.Lies(v.Args[1], analysis.NotNegative)
}
