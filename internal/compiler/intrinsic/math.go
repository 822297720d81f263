package intrinsic

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

var mathRows = slices.Concat(
	libdeviceRows(),
	rsqrt,
	FloatMin, FloatMax,
	RoundedMul, RoundedAdd,
	floatToI32, floatToI64, floatToU32, floatToU64, FloatToLimitedInt,
)

// libdeviceFunc is a function of NVIDIA's library libdevice, which has it for both float types.
type libdeviceFunc struct {
	name  string   // in C, for float64
	goFns []string // the Go functions that it implements
	// host is the function of package math that computes it. A table that is filled at initialisation must hold
	// what the program itself has computed, so the host's result is right even where libdevice's would differ.
	host hostFunc
	fast bool // for float32, FastMath has the hardware's approximation of it
}

// libdevice lists those that kernels can call. One implements a function of package math too if its
// special cases are the same as Go's. The rest of that package is compiled from its Go source.
var libdevice = []libdeviceFunc{
	{name: "fabs", goFns: inMathAndGPU("Abs"), host: unary(math.Abs)},
	{name: "copysign", goFns: inMathAndGPU("Copysign"), host: binary(math.Copysign)},
	{name: "ceil", goFns: inMathAndGPU("Ceil"), host: unary(math.Ceil)},
	{name: "floor", goFns: inMathAndGPU("Floor"), host: unary(math.Floor)},
	{name: "trunc", goFns: inMathAndGPU("Trunc"), host: unary(math.Trunc)},
	{name: "round", goFns: inMathAndGPU("Round"), host: unary(math.Round)},
	{name: "rint", goFns: inMathAndGPU("RoundToEven"), host: unary(math.RoundToEven)},

	{name: "sqrt", goFns: inMathAndGPU("Sqrt"), host: unary(math.Sqrt)},
	{name: "cbrt", goFns: inMathAndGPU("Cbrt"), host: unary(math.Cbrt)},
	{name: "hypot", goFns: inMathAndGPU("Hypot"), host: binary(math.Hypot)},
	{name: "fma", goFns: inMathAndGPU("FMA"), host: fusedMultiplyAdd},
	{name: "fmod", goFns: inMathAndGPU("Mod"), host: binary(math.Mod)},
	{name: "remainder", goFns: []string{"math.Remainder"}, host: binary(math.Remainder)},

	{name: "exp", goFns: inMathAndGPU("Exp"), host: unary(math.Exp), fast: true},
	{name: "exp2", goFns: inMathAndGPU("Exp2"), host: unary(math.Exp2)},
	{name: "expm1", goFns: inMathAndGPU("Expm1"), host: unary(math.Expm1)},
	{name: "log", goFns: inMathAndGPU("Log"), host: unary(math.Log), fast: true},
	{name: "log2", goFns: inMathAndGPU("Log2"), host: unary(math.Log2), fast: true},
	{name: "log1p", goFns: inMathAndGPU("Log1p"), host: unary(math.Log1p)},

	{name: "sin", goFns: inMathAndGPU("Sin"), host: unary(math.Sin), fast: true},
	{name: "cos", goFns: inMathAndGPU("Cos"), host: unary(math.Cos), fast: true},
	{name: "tan", goFns: inMathAndGPU("Tan"), host: unary(math.Tan), fast: true},
	{name: "asin", goFns: inMathAndGPU("Asin"), host: unary(math.Asin)},
	{name: "acos", goFns: inMathAndGPU("Acos"), host: unary(math.Acos)},
	{name: "atan", goFns: inMathAndGPU("Atan"), host: unary(math.Atan)},

	{name: "sinh", goFns: inMathAndGPU("Sinh"), host: unary(math.Sinh)},
	{name: "cosh", goFns: inMathAndGPU("Cosh"), host: unary(math.Cosh)},
	{name: "tanh", goFns: inMathAndGPU("Tanh"), host: unary(math.Tanh)},
	{name: "asinh", goFns: inMathAndGPU("Asinh"), host: unary(math.Asinh)},
	{name: "acosh", goFns: inMathAndGPU("Acosh"), host: unary(math.Acosh)},
	{name: "atanh", goFns: inMathAndGPU("Atanh"), host: unary(math.Atanh)},

	{name: "erf", goFns: inMathAndGPU("Erf"), host: unary(math.Erf)},
	{name: "erfc", goFns: inMathAndGPU("Erfc"), host: unary(math.Erfc)},

	// Not math.Pow and math.Log10: Go programs count on their results for small whole numbers.
	{name: "pow", goFns: []string{gpu + "Pow"}, host: binary(math.Pow), fast: true},
	{name: "log10", goFns: []string{gpu + "Log10"}, host: unary(math.Log10), fast: true},
	// Not math.Atan2: the sign differs where y/x underflows.
	{name: "atan2", goFns: []string{gpu + "Atan2"}, host: binary(math.Atan2)},
}

// libdevicePrefix starts the name of each function of libdevice.
const libdevicePrefix = "__nv_"

// IsInLibdevice reports whether an intrinsic is a call of that library.
func IsInLibdevice(in *ir.Intrinsic) bool { return strings.HasPrefix(in.Name, libdevicePrefix) }

func inMathAndGPU(name string) []string { return []string{"math." + name, gpu + name} }

func libdeviceRows() []*ir.Intrinsic {
	var rows []*ir.Intrinsic
	for _, fn := range libdevice {
		rows = append(rows, family(floats, fn.row)...)
	}
	return rows
}

// row returns the function's form for one type. As in C, the name of that for float32 ends in f.
func (fn libdeviceFunc) row(t ir.Type) *ir.Intrinsic {
	name := fn.name
	if t == ir.F32 {
		name += "f"
	}
	row := &ir.Intrinsic{
		Name:     libdevicePrefix + name,
		Go:       fn.goFns,
		Operands: slices.Repeat(ir.OperandsOf(t), fn.host.operands),
		Results:  []ir.Type{t},
		Host:     fn.host.forType(t),
		StandIn:  &ir.StandIn{Function: name},
	}
	if fn.fast && t == ir.F32 {
		approximation := *row
		approximation.Name = libdevicePrefix + "fast_" + name
		row.FastMath = &approximation
	}
	return row
}

// hostFunc is how the host computes a function of floats.
type hostFunc struct {
	operands int
	forType  func(t ir.Type) func(args []int64) int64 // gives [ir.Intrinsic.Host]
}

func unary(fn func(x float64) float64) hostFunc {
	return hostFunc{operands: 1, forType: func(t ir.Type) func([]int64) int64 {
		return func(args []int64) int64 { return ir.FloatBits(t, fn(ir.FloatOf(t, args[0]))) }
	}}
}

func binary(fn func(x, y float64) float64) hostFunc {
	return hostFunc{operands: 2, forType: func(t ir.Type) func([]int64) int64 {
		return func(args []int64) int64 {
			return ir.FloatBits(t, fn(ir.FloatOf(t, args[0]), ir.FloatOf(t, args[1])))
		}
	}}
}

var fusedMultiplyAdd = hostFunc{operands: 3, forType: func(t ir.Type) func([]int64) int64 {
	if t == ir.F32 { // by way of float64, the result would be rounded twice
		return nil
	}
	return func(args []int64) int64 {
		return ir.FloatBits(t, math.FMA(ir.FloatOf(t, args[0]), ir.FloatOf(t, args[1]), ir.FloatOf(t, args[2])))
	}
}}

// rsqrt is 1 over the square root.
var rsqrt = family(floats, func(t ir.Type) *ir.Intrinsic {
	host := unary(func(x float64) float64 { return 1 / math.Sqrt(x) })
	row := libdeviceFunc{name: "rsqrt", goFns: []string{gpu + "Rsqrt"}, host: host}.row(t)
	// The C library need not have it.
	row.StandIn = standIn(t, "%root = call <T> @llvm.sqrt."+t.String()+"(<T> %0)\n%r = fdiv <T> 1.0, %root")
	return row
})

// FloatMin and FloatMax are Go's min and max: -0 is below +0, and if either operand is a NaN, so is the result.
var (
	FloatMin = extreme("min", "llvm.minimum", func(x, y float64) float64 { return min(x, y) })
	FloatMax = extreme("max", "llvm.maximum", func(x, y float64) float64 { return max(x, y) })
)

func extreme(instruction, inLLVM string, host func(x, y float64) float64) Family {
	return family(floats, func(t ir.Type) *ir.Intrinsic {
		// The plain instruction gives the operand that is not a NaN, so a test for that comes with it.
		plain := &ir.Intrinsic{
			Name:     instruction + "." + t.String(),
			Operands: ir.OperandsOf(t, t),
			Results:  []ir.Type{t},
			PTX: fmt.Sprintf("{ .reg .pred p; .reg .%[1]v r; setp.nan.%[1]v p, $1, $2; %[2]s.%[1]v r, $1, $2; "+
				"selp.%[1]v $0, %[3]s, r, p; }", t, instruction, nanInPTX[t]),
			Host:    binary(host).forType(t),
			StandIn: standIn(t, "%r = call <T> @"+inLLVM+"."+t.String()+"(<T> %0, <T> %1)"),
		}
		if t == ir.F64 {
			return plain
		}
		return since("sm_80", instruction+".NaN.f32 $0, $1, $2;", plain)
	})
}

var nanInPTX = map[ir.Type]string{ir.F32: "0f7FFFFFFF", ir.F64: "0d7FF8000000000000"}

// RoundedMul and RoundedAdd name their rounding. Neither libNVVM nor ptxas fuses such an instruction with another.
var (
	RoundedMul = rounded("mul")
	RoundedAdd = rounded("add")
)

func rounded(instruction string) Family {
	return family(floats, func(t ir.Type) *ir.Intrinsic {
		name := instruction + ".rn." + t.String()
		return &ir.Intrinsic{
			Name:     name,
			Operands: ir.OperandsOf(t, t),
			Results:  []ir.Type{t},
			PTX:      name + " $0, $1, $2;",
			StandIn:  standIn(t, "%r = f"+instruction+" <T> %0, %1"),
		}
	})
}

var (
	floatToI32 = saturating('s', ir.I32)
	floatToI64 = saturating('s', ir.I64)
	floatToU32 = saturating('u', ir.I32)
	floatToU64 = saturating('u', ir.I64)
)

// FloatToInt returns the conversion that op, which is [ir.OpFToS] or [ir.OpFToU], makes between two types.
// Out of range it saturates, where LLVM's own conversion would give poison.
func FloatToInt(op ir.Op, from, to ir.Type) *ir.Intrinsic {
	switch {
	case op == ir.OpFToS && to == ir.I32:
		return floatToI32.For(from)
	case op == ir.OpFToS:
		return floatToI64.For(from)
	case to == ir.I32:
		return floatToU32.For(from)
	}
	return floatToU64.For(from)
}

// saturating makes the conversions to an integer type. The sign is 's' or 'u'.
func saturating(sign rune, to ir.Type) Family {
	return family(floats, func(from ir.Type) *ir.Intrinsic {
		name := "cvt.rzi." + ptxType(sign, to) + "." + from.String()
		inLLVM := "llvm.fpto" + string(sign) + "i.sat." + to.String() + "." + from.String()
		return &ir.Intrinsic{
			Name:     name,
			Operands: ir.OperandsOf(from),
			Results:  []ir.Type{to},
			PTX:      name + " $0, $1;",
			StandIn:  standIn(from, "%r = call "+LLVMType(to)+" @"+inLLVM+"(<T> %0)"),
		}
	})
}

// FloatToLimitedInt gives what the conversion to an int64 does, limited to an int32. On a GPU that is the least one
// for NaN, which the plain conversion of a float32 takes to 0.
var FloatToLimitedInt = family(floats, func(from ir.Type) *ir.Intrinsic {
	ptx := "{ cvt.rzi.s32.f64 $0, $1; }"
	if from == ir.F32 {
		ptx = "{ .reg .f32 number; max.f32 number, $1, 0fCF000000; cvt.rzi.s32.f32 $0, number; }"
	}
	return &ir.Intrinsic{
		Name:     "limited." + from.String(),
		Operands: ir.OperandsOf(from),
		Results:  []ir.Type{ir.I32},
		PTX:      ptx,
		StandIn:  standIn(from, "%r = call i32 @llvm.fptosi.sat.i32."+from.String()+"(<T> %0)"),
	}
})
