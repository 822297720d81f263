package lower

import (
	"go/types"
	"math"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// extremeOfAll lowers the built-in function of that name, "min" or "max", for arguments of type t.
func (f *function) extremeOfAll(name string, t types.Type, args []value) value {
	result := args[0]
	for _, next := range args[1:] {
		result = f.extreme(name, t, result, next)
	}
	return result
}

// extreme builds min(x, y) or max(x, y), as name says. Of two that are equal it gives the first.
func (f *function) extreme(name string, t types.Type, x, y value) value {
	if hasInfo(t, types.IsFloat) {
		return value{f.floatExtreme(name, x.scalar(), y.scalar())}
	}

	takeY := f.less(t, y, x)
	if name == "max" {
		takeY = f.less(t, x, y)
	}
	chosen := make(value, len(x)) // a string has two scalars
	for i := range x {
		chosen[i] = f.Select(takeY, y[i], x[i])
	}
	return chosen
}

// floatExtreme is [function.extreme] for two floats. The specification has two rules that a comparison and a choice
// would break: -0 is below +0, and if either argument is a NaN, so is the result.
func (f *function) floatExtreme(name string, x, y *ir.Value) *ir.Value {
	instruction := intrinsic.FloatMin
	if name == "max" {
		instruction = intrinsic.FloatMax
	}
	return f.Intrinsic(instruction.For(x.Type), x, y)[0]
}

// mathExtreme expands math.Min or math.Max. They differ from the built-in function of that name in one case:
// the infinity that beats every number also beats a NaN.
func mathExtreme(name string, infinity float64) expansion {
	return func(f *function, c *call) value {
		x, y, winner := c.args[0][0], c.args[1][0], f.Float(ir.F64, infinity)
		if isFinite(x) || isFinite(y) {
			return value{f.floatExtreme(name, x, y)}
		}
		wins := f.Binary(ir.OpOr, f.Binary(ir.OpFEq, x, winner), f.Binary(ir.OpFEq, y, winner))
		return value{f.Select(wins, winner, f.floatExtreme(name, x, y))}
	}
}

// isFinite reports whether a float is a constant, and neither an infinity nor a NaN.
func isFinite(x *ir.Value) bool {
	return x.IsConst() && math.Abs(ir.FloatOf(x.Type, x.Bits)) <= math.MaxFloat64
}
