package opt

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

var (
	signed32   = analysis.Whole(ir.I32)
	unsigned32 = analysis.WholeUnsigned(ir.I32)
	// dividable32 leaves out the least int32, which overflows if it is divided by -1.
	dividable32 = analysis.Between(math.MinInt32+1, math.MaxInt32)
	shiftable32 = analysis.Between(0, 31)
)

// Narrow does 64-bit arithmetic in 32 bits where the values fit. Go's int has 64 bits, and a GPU takes two or more
// instructions, and two registers, for each operation on those.
//
//	v3 = add i64 v1 v2    →    v4 = add i32 (trunc v1) (trunc v2) nowrap
//	                           v3 = zext i64 v4
//
// [Simplify] then cancels each widening against the next narrowing. It also marks the arithmetic that cannot
// overflow. Both rest on the tests that come before a value, so no pass may move one afterwards.
// Kernel says what is known of the launch, and may be nil.
func Narrow(f *ir.Func, kernel *ir.Kernel) {
	n := &narrower{ranges: analysis.NewRanges(f, kernel)}
	n.ranges.Walk(n.visit)
	for _, phi := range n.phis {
		phi.narrow()
	}
	f.Commit()
	Simplify(f)
}

type narrower struct {
	ranges *analysis.Ranges
	phis   []fittingPhi // which are narrowed after the walk, as that changes other blocks than their own
}

func (n *narrower) visit(at *ir.Builder, v *ir.Value) {
	at.Append(v)
	if v.Op == ir.OpPhi {
		if n.fits32(v) {
			n.phis = append(n.phis, fittingPhi{Value: v, signed: n.isSigned(v)})
		}
		return
	}

	narrowed := n.narrowed(at, v)
	switch {
	case narrowed != nil && v.Type == ir.I64:
		v.ReplaceWith(at.Resize(narrowed, ir.I64, n.isSigned(v)))
	case narrowed != nil:
		v.ReplaceWith(narrowed)
	case v.Op.CanOverflow():
		v.NoWrap = n.ranges.NeverWraps(v)
	}
}

// within reports whether all the values are 64-bit integers within the bounds.
func (n *narrower) within(bounds analysis.Interval, values ...*ir.Value) bool {
	for _, v := range values {
		if v.Type != ir.I64 || !n.ranges.Lies(v, bounds) {
			return false
		}
	}
	return true
}

// fits32 reports whether v can be had back from its low half.
func (n *narrower) fits32(v *ir.Value) bool { return n.within(signed32, v) || n.within(unsigned32, v) }

// isSigned reports whether a value that fits 32 bits is had back by extending its sign. Where both ways would do, that
// is the one which libNVVM can move past a sum, and so make one address of those of x[i] and x[i+1].
func (n *narrower) isSigned(v *ir.Value) bool { return n.within(signed32, v) }

// low returns the low half of an I64.
func low(at *ir.Builder, v *ir.Value) *ir.Value { return at.Resize(v, ir.I32, false) }

// onLowHalves applies op to the low halves of v's two operands.
func onLowHalves(at *ir.Builder, op ir.Op, v *ir.Value) *ir.Value {
	return at.Binary(op, low(at, v.Args[0]), low(at, v.Args[1]))
}

// narrowed returns v, or its low half, computed from the low halves of its operands. It returns nil if that
// could give another result.
func (n *narrower) narrowed(at *ir.Builder, v *ir.Value) *ir.Value {
	switch {
	case v.Op.IsIntCompare():
		return n.narrowedComparison(at, v)
	case v.Op == ir.OpSToF || v.Op == ir.OpUToF:
		return n.narrowedToFloat(at, v)
	case !n.fits32(v):
		return nil
	case v.Op.CanOverflow(): // the low bits of the result depend on no higher ones, so the operands need not fit
		// It is not folded, as the mark must go on this instruction and on no other.
		half := at.Append(at.NewValue(v.Op, ir.I32, low(at, v.Args[0]), low(at, v.Args[1])))
		half.NoWrap = n.within(signed32, v, v.Args[0], v.Args[1])
		return half
	case v.Op.IsBitwise():
		return onLowHalves(at, v.Op, v)
	case v.Op == ir.OpSelect:
		return at.Select(v.Args[0], low(at, v.Args[1]), low(at, v.Args[2]))
	case v.Op.IsShift():
		return n.narrowedShift(at, v)
	case (v.Op == ir.OpUDiv || v.Op == ir.OpURem) && n.within(unsigned32, v.Args...),
		(v.Op == ir.OpSDiv || v.Op == ir.OpSRem) && n.within(dividable32, v.Args...):
		return onLowHalves(at, v.Op, v)
	}
	return nil
}

func (n *narrower) narrowedComparison(at *ir.Builder, v *ir.Value) *ir.Value {
	switch {
	case n.within(signed32, v.Args...): // extending with the sign keeps the unsigned order too
		return onLowHalves(at, v.Op, v)
	case n.within(unsigned32, v.Args...):
		return onLowHalves(at, v.Op.Unsigned(), v)
	}
	return nil
}

func (n *narrower) narrowedToFloat(at *ir.Builder, v *ir.Value) *ir.Value {
	x := v.Args[0]
	switch {
	case v.Op == ir.OpSToF && n.within(signed32, x):
		return at.Unary(ir.OpSToF, v.Type, low(at, x))
	case n.within(unsigned32, x):
		return at.Unary(ir.OpUToF, v.Type, low(at, x))
	}
	return nil
}

// narrowedShift needs the operand to fit only for a shift to the right, which brings high bits down.
func (n *narrower) narrowedShift(at *ir.Builder, v *ir.Value) *ir.Value {
	x, count := v.Args[0], v.Args[1]
	switch {
	case !n.within(shiftable32, count):
		return nil
	case v.Op == ir.OpShl, v.Op == ir.OpAShr && n.within(signed32, x):
		return onLowHalves(at, v.Op, v)
	case n.within(unsigned32, x):
		return onLowHalves(at, ir.OpLShr, v)
	}
	return nil
}

// fittingPhi is a 64-bit phi whose values fit 32 bits.
type fittingPhi struct {
	*ir.Value
	signed bool
}

func (phi fittingPhi) narrow() {
	b := phi.Block
	half := b.NewPhi(ir.I32, phi.Loc)
	for i, a := range phi.Args {
		half.Args = append(half.Args, low(ir.At(b.Preds[i], phi.Loc), a))
	}

	// The widening goes right after the phis.
	rest := slices.Clone(b.Values[len(b.Phis()):])
	b.Values = b.Phis()
	phi.ReplaceWith(ir.At(b, phi.Loc).Resize(half, ir.I64, phi.signed))
	b.Values = append(b.Values, rest...)
}
