package gpu

import (
	"strconv"

	"github.com/weft-gpu/weft/internal/abi/float8"
)

// Float8E4M3 is a float of 8 bits, with 4 of exponent and 3 of digits: CUDA's __nv_fp8_e4m3. It reaches 448, and has
// no infinities. It is for storing numbers and for matrix products, and has no arithmetic. The zero value is 0.
type Float8E4M3 struct{ bits uint8 }

// NewFloat8E4M3 returns the nearest Float8E4M3, with ties to even. A number that is too large, or infinite, becomes
// 448 or -448.
func NewFloat8E4M3(x float32) Float8E4M3 { return Float8E4M3{float8.E4M3.Encode(x)} }

// Float32 returns q as a float32, which holds it exactly.
func (q Float8E4M3) Float32() float32 { return float8.E4M3.Decode(q.bits) }

// Float8E4M3FromBits returns the number with that encoding. It is the inverse of [Float8E4M3.Bits].
func Float8E4M3FromBits(bits uint8) Float8E4M3 { return Float8E4M3{bits} }

// Bits returns the number's encoding.
func (q Float8E4M3) Bits() uint8 { return q.bits }

// String returns q in decimal, with enough digits to tell it from every other Float8E4M3.
func (q Float8E4M3) String() string { return strconv.FormatFloat(float64(q.Float32()), 'g', 3, 32) }

// Float8E5M2 is the upper half of a [Float16]: CUDA's __nv_fp8_e5m2. It reaches 57344, and has infinities. It is for
// storing numbers and for matrix products, and has no arithmetic. The zero value is 0.
type Float8E5M2 struct{ bits uint8 }

// NewFloat8E5M2 returns the nearest finite Float8E5M2, with ties to even. A number that is too large, or infinite,
// becomes 57344 or -57344.
func NewFloat8E5M2(x float32) Float8E5M2 { return Float8E5M2{float8.E5M2.Encode(x)} }

// Float32 returns q as a float32, which holds it exactly.
func (q Float8E5M2) Float32() float32 { return float8.E5M2.Decode(q.bits) }

// Float8E5M2FromBits returns the number with that encoding. It is the inverse of [Float8E5M2.Bits].
func Float8E5M2FromBits(bits uint8) Float8E5M2 { return Float8E5M2{bits} }

// Bits returns the number's encoding.
func (q Float8E5M2) Bits() uint8 { return q.bits }

// String returns q in decimal, with enough digits to tell it from every other Float8E5M2.
func (q Float8E5M2) String() string { return strconv.FormatFloat(float64(q.Float32()), 'g', 3, 32) }
