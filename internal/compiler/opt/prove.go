package opt

import (
	"github.com/weft-gpu/weft/internal/compiler/analysis"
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
func Prove(f *ir.Func, kernel *ir.Kernel) { proveBy(analysis.NewRanges(f, kernel), f) }

// ProveWithinTrips is [Prove] for the time before [VersionLoops], whose fast copy may go on to the next trip after a
// check has failed. So no proof may rest on a check of an earlier trip, as that of table[j] would here:
//
//	for j := range n {
//	    sum += table[j]            a table of 256
//	    check j+1 < lengths[j]     which are bytes
//	}
func ProveWithinTrips(f *ir.Func, kernel *ir.Kernel) {
	proveBy(analysis.NewRangesWithinTrips(f, kernel), f)
}

func proveBy(ranges *analysis.Ranges, f *ir.Func) {
	// A branch to a cold block is a test that stands for checks, such as that before the fast copy of a loop.
	decided := map[*ir.Block]bool{}
	ranges.AtExit = func(b *ir.Block) {
		if b.Exit == ir.Branch && b.Succs[1].Cold && ranges.Holds(b.Args[0], true) {
			decided[b] = true
		}
	}
	// Go's division has a case of its own for -1, which hardly any launch needs.
	isDivisor := map[*ir.Value]bool{}
	for v := range f.Values {
		if isCheck(v) && v.Args[0].Op == ir.OpNe {
			isDivisor[v.Args[0].Args[0]] = true
		}
	}
	ranges.Walk(func(at *ir.Builder, v *ir.Value) {
		at.Append(v)
		switch {
		case v.Op == ir.OpCheck:
			if ranges.Holds(v.Args[0], true) {
				v.Remove()
			}
		case v.Op == ir.OpEq && isDivisor[v.Args[0]] && v.Args[1].Is(-1) && ranges.Holds(v, false):
			v.ReplaceWith(f.Bool(false))
		case v.Op.IsIntCompare():
			v.ReplaceWith(ranges.Decide(v))
		case v.Op == ir.OpSelect && ranges.Decide(v.Args[0]).Is(1):
			v.ReplaceWith(v.Args[1])
		case v.Op == ir.OpSelect && ranges.Decide(v.Args[0]).Is(0):
			v.ReplaceWith(v.Args[2])
		case v.Type.IsInt() && (v.IsPure() || v.Op == ir.OpPhi) && ranges.Of(v).IsSingle():
			v.ReplaceWith(f.Const(v.Type, ranges.Of(v).Lo))
		case v.Op.IsDivision() && v.Op != v.Op.Unsigned() && neitherIsNegative(ranges, v):
			v.Op = v.Op.Unsigned() // which is cheaper
		}
	})
	for b := range decided {
		b.Args[0] = f.Bool(true)
	}
	f.Commit()
	Simplify(f)
}

func neitherIsNegative(ranges *analysis.Ranges, v *ir.Value) bool {
	return ranges.Lies(v.Args[0], analysis.NotNegative) && ranges.Lies(v.Args[1], analysis.NotNegative)
}
