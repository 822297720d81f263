package emulate

import (
	"math"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/abi/float8"
)

// format is a type of floats, or of pairs of them. Both functions work on the low bits.
type format struct {
	bits   uint
	count  uint
	decode func(bits uint64) float64
	encode func(x float64) uint64 // to the nearest
}

var formats = map[string]format{
	"f64": {64, 1, math.Float64frombits, math.Float64bits},
	"f32": {32, 1, func(bits uint64) float64 { return float64(float32Of(bits)) }, encodeFloat32},
	"f16": {16, 1,
		func(bits uint64) float64 { return float64(gpu.Float16FromBits(uint16(bits)).Float32()) },
		func(x float64) uint64 { return uint64(gpu.NewFloat16(oddFloat32(x)).Bits()) }},
	"bf16": {16, 1,
		func(bits uint64) float64 { return float64(float32Of(bits << 16)) },
		func(x float64) uint64 { return uint64(gpu.NewBFloat16(oddFloat32(x)).Bits()) }},
	"e4m3": float8Format(float8.E4M3),
	"e5m2": float8Format(float8.E5M2),
}

func float8Format(f float8.Format) format {
	return format{8, 1,
		func(bits uint64) float64 { return float64(f.Decode(uint8(bits))) },
		func(x float64) uint64 { return uint64(f.Encode(oddFloat32(x))) }}
}

func formatNamed(name string) (format, bool) {
	name, isPair := strings.CutSuffix(name, "x2")
	f, ok := formats[name]
	if isPair {
		f.count = 2
	}
	return f, ok
}

func isFormat(name string) bool {
	_, ok := formatNamed(name)
	return ok
}

func (in *instruction) isOnFloats() bool { return slices.ContainsFunc(in.modifiers, isFormat) }

func (in *instruction) takeFormat() format {
	i := slices.IndexFunc(in.modifiers, isFormat)
	if i < 0 {
		in.refuse("it lacks a type of floats")
	}
	f, _ := formatNamed(in.need(in.modifiers[i]))
	return f
}

// flushing returns, if ftz holds, a format that takes the subnormal numbers of float32 for zero.
func (f format) flushing(ftz bool) format {
	if !ftz {
		return f
	}
	flush := func(x float64) float64 {
		if math.Abs(x) < 0x1p-126 {
			return math.Copysign(0, x)
		}
		return x
	}
	return format{f.bits, f.count,
		func(bits uint64) float64 { return flush(f.decode(bits)) },
		func(x float64) uint64 { return f.encode(flush(x)) }}
}

func encodeFloat32(x float64) uint64 {
	if math.IsNaN(x) {
		return 0x7FFFFFFF
	}
	return bitsOf32(float32(x))
}

// directedFloat32 rounds in the mode rz, rm or rp.
func directedFloat32(x float64, mode string) float32 {
	down := mode == "rm" || mode == "rz" && x > 0
	switch nearest := float32(x); {
	case down && float64(nearest) > x:
		return math.Nextafter32(nearest, float32(math.Inf(-1)))
	case !down && float64(nearest) < x:
		return math.Nextafter32(nearest, float32(math.Inf(1)))
	default:
		return nearest
	}
}

// oddFloat32 sets the last bit if digits are lost, so that a second rounding cannot take the result for a tie.
func oddFloat32(x float64) float32 {
	cut := directedFloat32(x, "rz")
	return float32Of(bitsOf32(cut) | bit(float64(cut) != x))
}

// oddSum is x+y, rounded as by oddFloat32.
func oddSum(x, y float64) float64 {
	sum := x + y
	ofY := sum - x
	lost := (x - (sum - ofY)) + (y - ofY)
	if math.Abs(lost) > 0 && math.Float64bits(sum)&1 == 0 {
		return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return sum
}

// The functions of one number. The approximate ones are exact here.
var unaryFunctions = map[string]func(float64) float64{
	"abs": math.Abs, "sqrt": math.Sqrt, "ex2": math.Exp2, "lg2": math.Log2, "tanh": math.Tanh,
	"neg":   func(x float64) float64 { return -x },
	"rcp":   func(x float64) float64 { return 1 / x },
	"rsqrt": func(x float64) float64 { return 1 / math.Sqrt(x) },
}

func (in *instruction) floatArithmetic() step {
	f := in.takeFormat().flushing(in.has("ftz"))
	in.take("rn", "approx", "full")
	if in.name == "fma" && f.bits == 32 {
		if mode := in.take("rz", "rm", "rp"); mode != "" {
			f.encode = func(x float64) uint64 { return encodeFloat32(float64(directedFloat32(x, mode))) }
		}
	}
	operands, compute := in.floatFunction(f)
	r := in.scalars(1 + operands)
	to, x, y, z := r[0], r[1], r[min(2, operands)], r[operands]
	return func(t *thread) {
		var result uint64
		for shift := uint(0); shift < f.count*f.bits; shift += f.bits {
			exact := compute(f.decode(t.r[x]>>shift), f.decode(t.r[y]>>shift), f.decode(t.r[z]>>shift))
			result |= f.encode(exact) << shift
		}
		t.r[to] = result
	}
}

// floatFunction returns the number of an instruction's inputs, and what it computes.
func (in *instruction) floatFunction(f format) (int, func(x, y, z float64) float64) {
	switch in.name {
	case "add":
		return 2, func(x, y, _ float64) float64 { return x + y }
	case "sub":
		return 2, func(x, y, _ float64) float64 { return x - y }
	case "mul":
		return 2, func(x, y, _ float64) float64 { return x * y }
	case "div":
		return 2, func(x, y, _ float64) float64 { return x / y }
	case "fma":
		if f.bits == 64 {
			return 3, math.FMA
		}
		return 3, func(x, y, z float64) float64 { return oddSum(x*y, z) } // the product is exact
	case "min", "max":
		least, keepsNaN := in.name == "min", in.has("NaN")
		return 2, func(x, y, _ float64) float64 {
			switch {
			case !keepsNaN && math.IsNaN(x):
				return y
			case !keepsNaN && math.IsNaN(y):
				return x
			case least:
				return min(x, y)
			}
			return max(x, y)
		}
	}
	unary := unaryFunctions[in.name]
	return 1, func(x, _, _ float64) float64 { return unary(x) }
}

// convert is cvt.
func (in *instruction) convert() step {
	n := len(in.modifiers)
	if n < 2 {
		in.refuse("it lacks its types")
	}
	toFloat, fromFloat := isFormat(in.modifiers[n-2]), isFormat(in.modifiers[n-1])
	switch {
	case in.has("tf32"):
		in.need("f32")
		away, r := in.need("rna", "rn") == "rna", in.scalars(2)
		return func(t *thread) { t.r[r[0]] = roundToTF32(t.r[r[1]], away) }
	case toFloat && fromFloat:
		return in.convertFloats()
	case fromFloat:
		in.need("rzi")
		to, from, r := in.takeType(), in.takeFormat(), in.scalars(2)
		return func(t *thread) { t.r[r[0]] = saturate(from.decode(t.r[r[1]]), from, to) }
	case toFloat:
		in.refuse("conversions from integers to floats are unknown")
	}
	to, from, r := in.takeType(), in.takeType(), in.scalars(2)
	return func(t *thread) { t.r[r[0]] = from.extend(t.r[r[1]]) & to.mask() }
}

func (in *instruction) convertFloats() step {
	to, from := in.takeFormat(), in.takeFormat()
	if to.bits == 8 {
		in.need("satfinite")
	}
	if to.bits < from.bits || from.bits == 8 {
		in.need("rn")
	}
	if to.count > from.count { // the first input becomes the upper half
		r := in.scalars(3)
		return func(t *thread) {
			t.r[r[0]] = to.encode(from.decode(t.r[r[1]]))<<to.bits | to.encode(from.decode(t.r[r[2]]))
		}
	}
	r := in.scalars(2)
	return func(t *thread) {
		var result uint64
		for i := range to.count {
			result |= to.encode(from.decode(t.r[r[1]]>>(i*from.bits))) << (i * to.bits)
		}
		t.r[r[0]] = result
	}
}

// saturate truncates x to the nearest integer that the type has.
func saturate(x float64, from format, to scalarType) uint64 {
	top := uint64(1) << (to.bits - 1)
	switch {
	case math.IsNaN(x):
		return top * bit(from.bits == 64 || to.bits == 64)
	case to.class == 's' && x >= float64(top):
		return top - 1
	case to.class == 's':
		return uint64(int64(max(x, -float64(top)))) & to.mask()
	case x >= 2*float64(top):
		return to.mask()
	}
	return uint64(max(x, 0))
}

// tf32Lost is the bits of a float32 that TF32 lacks.
const tf32Lost = 1<<13 - 1

// roundToTF32 rounds to the nearest, and a tie away from zero or else to even.
func roundToTF32(bits uint64, away bool) uint64 {
	if math.IsNaN(float64(float32Of(bits))) {
		return 0x7FFFFFFF &^ tf32Lost
	}
	return (bits + tf32Lost/2 + (bit(away) | bits>>13&1)) &^ tf32Lost
}
