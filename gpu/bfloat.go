package gpu

import (
	"math"
	"strconv"
)

// BFloat16 is the upper half of a float32: CUDA's __nv_bfloat16. It has the range of a float32, and about two decimal
// digits. Its arithmetic rounds to the nearest, and only FMA fuses a product with a sum. The zero value is 0.
type BFloat16 struct{ bits uint16 }

// NewBFloat16 returns the nearest BFloat16, with ties to even.
func NewBFloat16(x float32) BFloat16 {
	const infinity32 = 0xFF << 23
	bits := math.Float32bits(x)
	isNaN := bits<<1 > infinity32<<1 // the shift drops the sign
	if isNaN {
		return BFloat16{nan16}
	}

	// Adding just under half of the last place rounds to the nearest. If that place is odd, 1 more makes a tie go up.
	return BFloat16{uint16((bits + 0x7FFF + bits>>16&1) >> 16)}
}

// Float32 returns h as a float32, which holds it exactly.
func (h BFloat16) Float32() float32 { return math.Float32frombits(uint32(h.bits) << 16) }

// BFloat16FromBits returns the number with that encoding. It is the inverse of [BFloat16.Bits].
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

// FMA returns h*y + z, rounded once.
func (h BFloat16) FMA(y, z BFloat16) BFloat16 {
	return NewBFloat16(fmaToOdd(h.Float32(), y.Float32(), z.Float32()))
}

// Min returns the lesser of h and y. As with the built-in min, -0 is below 0, and a NaN gives a NaN.
func (h BFloat16) Min(y BFloat16) BFloat16 { return NewBFloat16(min(h.Float32(), y.Float32())) }

// Max returns the greater of h and y, by the rules of [BFloat16.Min].
func (h BFloat16) Max(y BFloat16) BFloat16 { return NewBFloat16(max(h.Float32(), y.Float32())) }

// Abs returns the absolute value of h.
func (h BFloat16) Abs() BFloat16 { return BFloat16{h.bits &^ sign16} }

// Neg returns -h.
func (h BFloat16) Neg() BFloat16 { return BFloat16{h.bits ^ sign16} }

// Less reports whether h < y.
func (h BFloat16) Less(y BFloat16) bool { return h.Float32() < y.Float32() }

// LessEqual reports whether h <= y.
func (h BFloat16) LessEqual(y BFloat16) bool { return h.Float32() <= y.Float32() }

// Equal reports whether h equals y, as floats do. The operator == compares bits, and so tells 0 from -0.
func (h BFloat16) Equal(y BFloat16) bool { return h.Float32() == y.Float32() }

// String returns h in decimal, with enough digits to tell it from every other BFloat16.
func (h BFloat16) String() string { return strconv.FormatFloat(float64(h.Float32()), 'g', 4, 32) }
