// Package float8 converts between float32 and the two formats of 8-bit floats, bit for bit as a GPU does. Package gpu
// uses it on the host, and the compiler for code that initialises package variables.
//
// It imports nothing of Weft.
package float8

import "math"

// Format describes a byte with a sign bit, an exponent and digits. Those follow a leading 1 that is not stored, unless
// the exponent's bits are 0.
type Format struct {
	Digits   uint32 // how many bits they take
	Bias     uint32 // of the exponent
	Greatest uint32 // the encoding of the greatest finite number
	Infinity uint32 // its encoding, or 0 if there is none; all else above Greatest is NaN
}

// The formats.
var (
	E4M3 = Format{Digits: 3, Bias: 7, Greatest: 0x7E}
	E5M2 = Format{Digits: 2, Bias: 15, Greatest: 0x7B, Infinity: 0x7C}
)

const (
	sign8 = 0x80
	nan8  = 0x7F

	digits32   = 23
	bias32     = 127
	infinity32 = 0xFF << digits32
	nan32      = 0x7FFFFFFF // the NaN that the hardware makes
)

// LeastExponent returns the exponent's bits in the float32 that equals the format's least normal number.
func (f Format) LeastExponent() uint32 { return bias32 - f.Bias + 1 }

// Step returns the least positive number, of which every subnormal one is a multiple.
func (f Format) Step() float32 {
	return math.Float32frombits((f.LeastExponent() - f.Digits) << digits32)
}

// Encode returns the nearest finite number, with ties to even, or a NaN for a NaN.
func (f Format) Encode(x float32) uint8 {
	bits := math.Float32bits(x)
	size := bits << 1 >> 1
	if size > infinity32 {
		return nan8
	}

	// A subnormal result is spaced as the least normal ones are, so it keeps fewer digits.
	exponent := max(size>>digits32, f.LeastExponent())
	dropped := min(digits32-f.Digits+exponent-size>>digits32, 31)
	digits := size&(1<<digits32-1) | 1<<digits32

	// Adding just under half of the last place rounds to the nearest. If that place is odd, 1 more makes a tie go up.
	rounded := (digits + 1<<(dropped-1) - 1 + digits>>dropped&1) >> dropped

	// The leading 1 carries into the exponent.
	encoded := (exponent-f.LeastExponent())<<f.Digits + rounded
	return uint8(bits>>24&sign8 | min(encoded, f.Greatest))
}

// Decode returns the number with that encoding.
func (f Format) Decode(encoded uint8) float32 {
	size := uint32(encoded &^ sign8)
	var bits uint32
	switch {
	case size < 1<<f.Digits:
		bits = math.Float32bits(float32(size) * f.Step())
	case size <= f.Greatest:
		bits = size<<(digits32-f.Digits) + (bias32-f.Bias)<<digits32
	case size == f.Infinity:
		bits = infinity32
	default:
		return math.Float32frombits(nan32)
	}
	return math.Float32frombits(uint32(encoded&sign8)<<24 | bits)
}
