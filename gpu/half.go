package gpu

import (
	"math"
	"strconv"
)

// Float16 is an IEEE 754 number of 16 bits: CUDA's __half. It has about three decimal digits, and reaches 65504.
// Its arithmetic rounds to the nearest, and only FMA fuses a product with a sum. The zero value is 0.
type Float16 struct{ bits uint16 }

// A Float16 has a sign bit, 5 bits of exponent with a bias of 15, and 10 bits of digits. The digits follow a leading 1
// that is not stored, unless the exponent's bits are 0: such a number is subnormal.
const (
	sign16     = 0x8000 // in BFloat16 too
	nan16      = 0x7FFF // the NaN that the hardware makes, in BFloat16 too
	infinity16 = 0x7C00

	leadingOne16  = 1 << 10
	topExponent16 = 31      // that of infinities and NaNs
	leastNormal16 = 0x1p-14 // smaller numbers are spaced as those just above it are
	overflow16    = 65520   // halfway from the greatest Float16 to the next power of two
)

// NewFloat16 returns the nearest Float16, with ties to even. A number that is too large becomes an infinity.
//
//weft:pure
//weft:ptx cvt.rn.f16.f32 $0, $x;
func NewFloat16(x float32) Float16 {
	sign := uint16(math.Float32bits(x)>>16) & sign16
	size := math.Abs(float64(x))
	switch {
	case math.IsNaN(size):
		return Float16{nan16}
	case size >= overflow16:
		return Float16{sign | infinity16}
	}

	// Scale the number so that its 11 leading bits are whole, and round the rest away.
	_, exponent := math.Frexp(max(size, leastNormal16))
	digits := uint16(math.RoundToEven(math.Ldexp(size, 11-exponent)))

	// Frexp's exponent is 1 above IEEE's, so the stored one is exponent+14. The last 1 of that comes from the leading
	// bit of digits, which carries into it. So a subnormal number, or one that was rounded up to 2, comes out right.
	return Float16{sign | (uint16(exponent+13)<<10 + digits)}
}

// Float32 returns h as a float32, which holds it exactly.
//
//weft:pure
//weft:ptx cvt.f32.f16 $0, $h;
func (h Float16) Float32() float32 {
	exponent := int(h.bits >> 10 & topExponent16)
	digits := float64(h.bits & (leadingOne16 - 1))

	// The digits are read as a whole number, so the exponent loses 10 for them, besides its bias.
	var size float64
	switch {
	case exponent == 0:
		size = math.Ldexp(digits, -24)
	case exponent == topExponent16 && digits == 0:
		size = math.Inf(1)
	case exponent == topExponent16:
		size = math.NaN()
	default:
		size = math.Ldexp(leadingOne16+digits, exponent-25)
	}
	return float32(math.Copysign(size, float64(int16(h.bits))))
}

// Float16FromBits returns the number with that encoding. It is the inverse of [Float16.Bits].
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

// FMA returns h*y + z, rounded once.
//
//weft:pure
//weft:ptx fma.rn.f16 $0, $h, $y, $z;
func (h Float16) FMA(y, z Float16) Float16 {
	return NewFloat16(fmaToOdd(h.Float32(), y.Float32(), z.Float32()))
}

// Min returns the lesser of h and y. As with the built-in min, -0 is below 0, and a NaN gives a NaN.
func (h Float16) Min(y Float16) Float16 { return NewFloat16(min(h.Float32(), y.Float32())) }

// Max returns the greater of h and y, by the rules of [Float16.Min].
func (h Float16) Max(y Float16) Float16 { return NewFloat16(max(h.Float32(), y.Float32())) }

// Abs returns the absolute value of h.
func (h Float16) Abs() Float16 { return Float16{h.bits &^ sign16} }

// Neg returns -h.
func (h Float16) Neg() Float16 { return Float16{h.bits ^ sign16} }

// Less reports whether h < y.
func (h Float16) Less(y Float16) bool { return h.Float32() < y.Float32() }

// LessEqual reports whether h <= y.
func (h Float16) LessEqual(y Float16) bool { return h.Float32() <= y.Float32() }

// Equal reports whether h equals y, as floats do. The operator == compares bits, and so tells 0 from -0.
func (h Float16) Equal(y Float16) bool { return h.Float32() == y.Float32() }

// String returns h in decimal, with enough digits to tell it from every other Float16.
func (h Float16) String() string { return strconv.FormatFloat(float64(h.Float32()), 'g', 5, 32) }

// fmaToOdd returns x*y + z, with an odd last bit unless it is exact. Such a number is never a tie between two 16-bit
// floats, so rounding it to one gives the same as rounding the exact result.
func fmaToOdd(x, y, z float32) float32 {
	sum := wideFMA(x, y, z)
	rounded := float32(sum)
	lost := sum - float64(rounded)
	if math.Abs(lost) > 0 && math.Float32bits(rounded)&1 == 0 {
		return math.Nextafter32(rounded, float32(math.Copysign(math.Inf(1), lost)))
	}
	return rounded
}
