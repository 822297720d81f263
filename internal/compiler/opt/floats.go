package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// NarrowFloats computes in float32 what a program has widened only because package math takes float64.
// Most GPUs are many times slower at those.
//
//	v1 = fconv f64 x       →    v3 = "sqrtf" x
//	v2 = "sqrt" v1
//	v3 = fconv f32 v2
//
// No bit changes. Most of the functions give a float32 exactly. A square root is rounded twice in float64, which is
// harmless with more than twice the digits. FastMath makes that of a float32 approximate, so it then stays.
func NarrowFloats(f *ir.Func, fastMath bool) {
	changed := false
	f.Rewrite(func(at *ir.Builder, v *ir.Value) {
		at.Append(v)
		if narrowed := inFloat32(at, v, fastMath); narrowed != nil {
			v.ReplaceWith(narrowed)
			changed = true
		}
	})
	if changed {
		Simplify(f)
	}
}

// exactFunctions holds the functions whose result is a float32 if their operands are.
var exactFunctions = []string{"Abs", "Copysign", "Ceil", "Floor", "Trunc", "Round", "RoundToEven"}

// inFloat32 returns what takes the place of v, or nil.
func inFloat32(at *ir.Builder, v *ir.Value, fastMath bool) *ir.Value {
	if v.Op == ir.OpFConv && v.Type == ir.F32 && !fastMath {
		root := intrinsic.Implementing("math.Sqrt")
		if wide := unrounded(v.Args[0]); applies(wide, root) {
			if args, ok := asFloat32(at, wide.Args); ok {
				return at.Intrinsic(root.For(ir.F32), args...)[0]
			}
		}
	}

	operands := v.Args
	if v.Op == ir.OpSelect {
		operands = operands[1:]
	}
	args, ok := asFloat32(at, operands)
	switch {
	case !ok:
		return nil
	case v.Op == ir.OpFConv:
		return args[0]
	case v.Op == ir.OpFToS, v.Op == ir.OpFToU:
		return at.Unary(v.Op, v.Type, args[0])
	case v.Op.IsFloatCompare():
		return at.Binary(v.Op, args[0], args[1])
	case v.Op == ir.OpSelect:
		return at.Unary(ir.OpFConv, ir.F64, at.Select(v.Args[0], args[0], args[1]))
	}
	families := []intrinsic.Family{intrinsic.FloatMin, intrinsic.FloatMax}
	for _, name := range exactFunctions {
		families = append(families, intrinsic.Implementing("math."+name))
	}
	for _, family := range families {
		if applies(v, family) {
			return at.Unary(ir.OpFConv, ir.F64, at.Intrinsic(family.For(ir.F32), args...)[0])
		}
	}
	return nil
}

// asFloat32 returns the float32 that each float64 is. It fails if one may be none, or if all are constants.
func asFloat32(at *ir.Builder, wide []*ir.Value) (narrow []*ir.Value, ok bool) {
	for _, x := range wide {
		if x.Type != ir.F64 {
			return nil, false
		}
		x = unrounded(x)
		number := ir.FloatOf(ir.F64, x.Bits)
		switch {
		case x.Op == ir.OpFConv:
			narrow = append(narrow, x.Args[0])
			ok = true
		case x.IsConst() && isNormalFloat32(number):
			narrow = append(narrow, at.Float(ir.F32, number))
		default:
			return nil, false
		}
	}
	return narrow, ok
}

// isNormalFloat32 reports whether a float32 holds x, even if subnormal numbers count as zero.
func isNormalFloat32(x float64) bool {
	const leastNormal = 0x1p-126
	return float64(float32(x)) == x && (x == 0 || max(x, -x) >= leastNormal)
}

// unrounded looks through the marks of explicit conversions, which matter only to a sum.
func unrounded(v *ir.Value) *ir.Value {
	for v.Op == ir.OpRound {
		v = v.Args[0]
	}
	return v
}

// applies reports whether v is one of the intrinsics.
func applies(v *ir.Value, rows intrinsic.Family) bool {
	return v.Op == ir.OpIntrinsic && slices.Contains(rows, v.Intrinsic())
}
