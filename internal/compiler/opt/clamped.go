package opt

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// NarrowConversions converts a float to an int32, and not to an int, if it is clamped before or after. That is how
// a position becomes an index.
//
//	int(min(max(x, 0), float32(n-1)))    →    min(max(int32(the same), 0), n-1)
//	min(max(int(x), 0), n-1)             →    min(max(int32(x), 0), n-1)
//
// In the first case the new clamp changes no number. It shows the later passes the range, so that they can drop the
// index's check. In the second, a conversion saturates, so one that is out of range ends at the same limit as before.
//
// NaN may give another integer than before. Go leaves open which, but all uses must see the same one. So the second
// case needs every use to be clamped. Kernel is as for [Narrow].
func NarrowConversions(f *ir.Func, kernel *ir.Kernel) {
	if !f.Contains(convertsToInt) {
		return
	}
	ranges := analysis.NewRangesWithinTrips(f, kernel)

	// These replace conversions after the walk, as that has no ranges for them.
	narrowed, ifClamped := map[*ir.Value]*ir.Value{}, map[*ir.Value]*ir.Value{}
	isClamp := map[*ir.Value]bool{} // a min or max whose result fits an int32
	ranges.Walk(func(at *ir.Builder, v *ir.Value) {
		at.Append(v)
		c := clamps{Builder: at, ranges: ranges}
		switch {
		case convertsToInt(v):
			if below, above := c.floatLimits(v.Args[0], maxClampDepth); below && above {
				narrowed[v] = c.asIntegers(v.Args[0], c.toInt32(v), maxClampDepth)
			} else {
				ifClamped[v] = c.toInt32(v)
			}
		case isExtreme(v) && holdsConversion(v, maxClampDepth):
			below, above := c.intLimits(v, maxClampDepth)
			isClamp[v] = below && above
		}
	})

	live := analysis.NewLiveness(f)
	for v, replacement := range ifClamped {
		if isOnlyClamped(v, isClamp, live, maxClampDepth) {
			narrowed[v] = replacement
		}
	}
	for v, replacement := range narrowed {
		v.ReplaceWith(replacement)
	}
	f.Commit()
	Simplify(f)
}

// maxClampDepth is how many of min and max are looked through.
const maxClampDepth = 3

// exactInFloat holds the integers that either float type holds exactly.
var exactInFloat = analysis.Between(-1<<24, 1<<24)

func convertsToInt(v *ir.Value) bool { return v.Op == ir.OpFToS && v.Type == ir.I64 }

// clamps builds the code for one conversion.
type clamps struct {
	*ir.Builder
	ranges *analysis.Ranges
}

// toInt32 returns a conversion anew, by way of 32 bits.
func (c clamps) toInt32(conversion *ir.Value) *ir.Value {
	return c.Resize(c.Unary(ir.OpFToS, ir.I32, conversion.Args[0]), ir.I64, true)
}

// extreme builds the min or max of two integers, as lowering does.
func (c clamps) extreme(isMin bool, x, y *ir.Value) *ir.Value {
	if isMin {
		return c.Select(c.Binary(ir.OpSLt, y, x), y, x)
	}
	return c.Select(c.Binary(ir.OpSLt, x, y), y, x)
}

// limitsOfExtreme tells on which sides a min or a max is limited, given the same of its operands.
func limitsOfExtreme(isMin bool, operands []*ir.Value, limits func(*ir.Value) (bool, bool)) (below, above bool) {
	xBelow, xAbove := limits(operands[0])
	yBelow, yAbove := limits(operands[1])
	if isMin {
		return xBelow && yBelow, xAbove || yAbove
	}
	return xBelow || yBelow, xAbove && yAbove
}

// floatLimits reports on which sides the float x is limited by small numbers.
func (c clamps) floatLimits(x *ir.Value, depth int) (below, above bool) {
	x = withoutRounding(x)
	isMin := applies(x, intrinsic.FloatMin)
	if depth > 0 && (isMin || applies(x, intrinsic.FloatMax)) {
		return limitsOfExtreme(isMin, x.Args, func(v *ir.Value) (bool, bool) { return c.floatLimits(v, depth-1) })
	}
	isWhole := c.wholeNumber(x) != nil
	return isWhole, isWhole
}

// wholeNumber returns the small integer that a float is, or nil.
func (c clamps) wholeNumber(x *ir.Value) *ir.Value {
	switch number := ir.FloatOf(x.Type, x.Bits); {
	case x.IsConst() && number == math.Trunc(number) && math.Abs(number) <= float64(exactInFloat.Hi):
		return c.Int64(int64(number))
	case x.Op == ir.OpSToF && x.Args[0].Type.Size() >= ir.I32.Size() && c.ranges.Lies(x.Args[0], exactInFloat):
		return c.Resize(x.Args[0], ir.I64, true)
	}
	return nil
}

// withoutRounding looks through what keeps whole numbers as they are, and all numbers in their order.
func withoutRounding(x *ir.Value) *ir.Value {
	x = unrounded(x)
	for _, name := range []string{"math.Floor", "math.Ceil", "math.Trunc", "math.Round", "math.RoundToEven"} {
		if applies(x, intrinsic.Implementing(name)) {
			return unrounded(x.Args[0])
		}
	}
	return x
}

// asIntegers repeats the clamp x on integers. The result of the whole, which the clamp leaves as it is, stands for
// each operand that is no limit.
func (c clamps) asIntegers(x, result *ir.Value, depth int) *ir.Value {
	x = withoutRounding(x)
	isMin := applies(x, intrinsic.FloatMin)
	if depth > 0 && (isMin || applies(x, intrinsic.FloatMax)) {
		return c.extreme(isMin, c.asIntegers(x.Args[0], result, depth-1), c.asIntegers(x.Args[1], result, depth-1))
	}
	if limit := c.wholeNumber(x); limit != nil {
		return limit
	}
	return result
}

// isExtreme reports whether v is the signed min or max of two 64-bit integers.
func isExtreme(v *ir.Value) bool {
	if v.Op != ir.OpSelect || v.Type != ir.I64 || !v.Args[0].Op.IsSignedOrder() {
		return false
	}
	compared, x, y := v.Args[0].Args, v.Args[1], v.Args[2]
	return compared[0] == x && compared[1] == y || compared[0] == y && compared[1] == x
}

// choosesLesser tells the two apart.
func choosesLesser(extreme *ir.Value) bool { return extreme.Args[0].Args[0] == extreme.Args[1] }

func holdsConversion(v *ir.Value, depth int) bool {
	if depth > 0 && isExtreme(v) {
		return holdsConversion(v.Args[1], depth-1) || holdsConversion(v.Args[2], depth-1)
	}
	return convertsToInt(v)
}

// intLimits reports on which sides the integer v stays within an int32.
func (c clamps) intLimits(v *ir.Value, depth int) (below, above bool) {
	if depth > 0 && isExtreme(v) {
		limits := func(x *ir.Value) (bool, bool) { return c.intLimits(x, depth-1) }
		return limitsOfExtreme(choosesLesser(v), v.Args[1:], limits)
	}
	fits := !convertsToInt(v) && c.ranges.Lies(v, signed32)
	return fits, fits
}

// isOnlyClamped reports whether every use of v leads to a clamp, by way of nothing but min and max.
func isOnlyClamped(v *ir.Value, isClamp map[*ir.Value]bool, live *analysis.Liveness, depth int) bool {
	isOther := func(use analysis.Use) bool { return use.User == nil || !isExtreme(use.User) }
	for _, use := range live.Uses(v) {
		switch user := use.User; {
		case user != nil && user.Op.IsSignedOrder(): // a min or max that has this test also uses v itself
			if slices.ContainsFunc(live.Uses(user), isOther) {
				return false
			}
		case isOther(use):
			return false
		case !isClamp[user] && (depth == 1 || !isOnlyClamped(user, isClamp, live, depth-1)):
			return false
		}
	}
	return true
}
