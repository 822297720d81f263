package gpu

import (
	"math"
	"strconv"
)

// Float16 is an IEEE 754 number of 16 bits: CUDA's __half. Its arithmetic rounds to the nearest, and never fuses.
type Float16 struct{ bits uint16 }

// BFloat16 is the upper half of a float32: CUDA's __nv_bfloat16. Its arithmetic rounds to the nearest, and never fuses.
type BFloat16 struct{ bits uint16 }

// nan16 is the NaN that the hardware makes, in both formats.
const nan16 = 0x7FFF

// NewFloat16 returns the nearest Float16, with ties to even.
//
//weft:pure
//weft:ptx cvt.rn.f16.f32 $0, $x;
func NewFloat16(x float32) Float16 {
	sign, size := uint16(math.Float32bits(x)>>16)&0x8000, math.Abs(float64(x))
	switch {
	case math.IsNaN(size):
		return Float16{nan16}
	case size >= 65520:
		return Float16{sign | 0x7C00}
	}
	_, exponent := math.Frexp(max(size, 0x1p-14))
	digits := uint16(math.RoundToEven(math.Ldexp(size, 11-exponent))) // the leading one carries into the exponent
	return Float16{sign | (uint16(exponent+13)<<10 + digits)}
}

// Float32 returns the same number.
//
//weft:pure
//weft:ptx cvt.f32.f16 $0, $h;
func (h Float16) Float32() float32 {
	exponent, digits := int(h.bits>>10&31), float64(h.bits&0x3FF)
	size := math.Ldexp(digits+0x400, exponent-25)
	switch {
	case exponent == 0:
		size = math.Ldexp(digits, -24)
	case exponent == 31 && digits == 0:
		size = math.Inf(1)
	case exponent == 31:
		size = math.NaN()
	}
	return float32(math.Copysign(size, float64(int16(h.bits))))
}

// Float16FromBits is the inverse of [Float16.Bits].
func Float16FromBits(bits uint16) Float16 { return Float16{bits} }

// Bits returns the number's encoding.
func (h Float16) Bits() uint16 { return h.bits }

// Add returns h + y.
//
//weft:pure
//weft:ptx add.rn.f16 $0, $h, $y;
func (h Float16) Add(y Float16) Float16 { return NewFloat16(h.Float32() + y.Float32()) }

// Sub returns h - y.
//
//weft:pure
//weft:ptx sub.rn.f16 $0, $h, $y;
func (h Float16) Sub(y Float16) Float16 { return NewFloat16(h.Float32() - y.Float32()) }

// Mul returns h * y.
//
//weft:pure
//weft:ptx mul.rn.f16 $0, $h, $y;
func (h Float16) Mul(y Float16) Float16 { return NewFloat16(h.Float32() * y.Float32()) }

// Div returns h / y.
func (h Float16) Div(y Float16) Float16 { return NewFloat16(h.Float32() / y.Float32()) }

// Neg returns -h.
func (h Float16) Neg() Float16 { return Float16{h.bits ^ 0x8000} }

// Less reports whether h < y.
func (h Float16) Less(y Float16) bool { return h.Float32() < y.Float32() }

// Equal compares as floats do. The operator == compares bits, and so tells 0 from -0.
func (h Float16) Equal(y Float16) bool { return h.Float32() == y.Float32() }

func (h Float16) String() string { return strconv.FormatFloat(float64(h.Float32()), 'g', 5, 32) }

// NewBFloat16 returns the nearest BFloat16, with ties to even.
func NewBFloat16(x float32) BFloat16 {
	bits := math.Float32bits(x)
	if bits<<1 > 0xFF<<24 {
		return BFloat16{nan16}
	}
	return BFloat16{uint16((bits + 0x7FFF + bits>>16&1) >> 16)}
}

// Float32 returns the same number.
func (h BFloat16) Float32() float32 { return math.Float32frombits(uint32(h.bits) << 16) }

// BFloat16FromBits is the inverse of [BFloat16.Bits].
func BFloat16FromBits(bits uint16) BFloat16 { return BFloat16{bits} }

// Bits returns the number's encoding.
func (h BFloat16) Bits() uint16 { return h.bits }

// Add returns h + y.
func (h BFloat16) Add(y BFloat16) BFloat16 { return NewBFloat16(h.Float32() + y.Float32()) }

// Sub returns h - y.
func (h BFloat16) Sub(y BFloat16) BFloat16 { return NewBFloat16(h.Float32() - y.Float32()) }

// Mul returns h * y.
func (h BFloat16) Mul(y BFloat16) BFloat16 { return NewBFloat16(h.Float32() * y.Float32()) }

// Div returns h / y.
func (h BFloat16) Div(y BFloat16) BFloat16 { return NewBFloat16(h.Float32() / y.Float32()) }

// Neg returns -h.
func (h BFloat16) Neg() BFloat16 { return BFloat16{h.bits ^ 0x8000} }

// Less reports whether h < y.
func (h BFloat16) Less(y BFloat16) bool { return h.Float32() < y.Float32() }

// Equal compares as floats do. The operator == compares bits, and so tells 0 from -0.
func (h BFloat16) Equal(y BFloat16) bool { return h.Float32() == y.Float32() }

func (h BFloat16) String() string { return strconv.FormatFloat(float64(h.Float32()), 'g', 4, 32) }
