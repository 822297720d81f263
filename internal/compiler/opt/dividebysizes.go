package opt

import (
	"math"

	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// maxWraps is how many times its divisor a number may be, for subtraction to find the remainder. It allows for
// (x + dx + n) % n, which is how Go wraps an index around.
const maxWraps = 3

// extrasPerDivisor is the most that one division takes: a multiplier and a shift.
const extrasPerDivisor = 2

// DivideBySizes replaces each division by a number that is the same for all threads of a launch. The host works out
// its reciprocal, and passes that as one more parameter. F is a kernel's entry, and has premises.
//
//	q = udiv i n          →    q = (i * multiplier) >> shift
//	r = urem (x+1) n           r = min(x+1, x+1-n)                without a sign, where x is below n
func DivideBySizes(f *ir.Func) {
	if !f.Contains(dividesUnsigned) {
		return
	}
	ranges := analysis.NewRanges(f, f.Kernel)
	ranges.Walk(func(at *ir.Builder, v *ir.Value) {
		at.Append(v)
		if !dividesUnsigned(v) || !f.HasRoomForExtras(extrasPerDivisor) {
			return
		}
		if divisor, isKnown := ranges.Known(v.Args[1], analysis.Between(1, v.Type.MaxInt())); isKnown {
			v.ReplaceWith(divideBySize(at, ranges, v, divisor))
		}
	})
	f.Commit()
	Simplify(f)
}

// dividesUnsigned leaves constant divisors out, as libNVVM deals with those.
func dividesUnsigned(v *ir.Value) bool {
	return (v.Op == ir.OpUDiv || v.Op == ir.OpURem) && v.Type.Bits() >= 32 && !v.Args[1].IsConst()
}

func divideBySize(at *ir.Builder, ranges *analysis.Ranges, division *ir.Value, divisor guard.Ref) *ir.Value {
	x, n := division.Args[0], division.Args[1]
	extra := func(kind guard.ExtraKind) *ir.Value { return at.Extra(guard.Extra{Kind: kind, Of: divisor}, x.Type) }
	wide := func(v *ir.Value) *ir.Value { return at.Resize(v, ir.I64, false) }

	if division.Op == ir.OpURem {
		for times := int64(2); times <= maxWraps; times++ {
			if ranges.IsBelowMultiple(x, n, times) {
				return subtractAtMost(at, x, n, times-1)
			}
		}
	}

	switch {
	case x.Type == ir.I64:
		return correctQuotient(at, division, at.Intrinsic(intrinsic.MulHigh, x, extra(guard.Reciprocal64))[0])
	case !ranges.Lies(x, analysis.Between(0, math.MaxInt32)):
		return divideByMultiplying(at, division, wide(extra(guard.Reciprocal32)))
	}
	product := at.Binary(ir.OpMul, wide(x), wide(extra(guard.Multiplier)))
	quotient := low(at, at.Binary(ir.OpLShr, product, wide(extra(guard.Shift))))
	if division.Op == ir.OpUDiv {
		return quotient
	}
	return at.Binary(ir.OpSub, x, at.Binary(ir.OpMul, quotient, n))
}

// subtractAtMost takes n from x as often as it goes, up to some times. Where it does not, the difference wraps, and is
// the greater of the two.
func subtractAtMost(at *ir.Builder, x, n *ir.Value, times int64) *ir.Value {
	for range times {
		less := at.Binary(ir.OpSub, x, n)
		x = at.Select(at.Binary(ir.OpULt, less, x), less, x)
	}
	return x
}
