package gpu

import (
	"math"
	"unsafe"
)

// Float is the set of float types. The functions that take one are those of package math, but on a GPU
// they work at that type's precision, which for float32 is much faster.
type Float interface{ ~float32 | ~float64 }

// The compiler knows the functions of this file by name, and gives them the GPU's own routines. The simulator
// computes in float64 and rounds, so the last bits of the two may differ.

// Rsqrt returns 1 / Sqrt(x).
func Rsqrt[T Float](x T) T { return T(1 / math.Sqrt(float64(x))) }

// Abs returns the absolute value of x.
func Abs[T Float](x T) T { return T(math.Abs(float64(x))) }

// Ceil returns the least whole number that is not below x.
func Ceil[T Float](x T) T { return T(math.Ceil(float64(x))) }

// Floor returns the greatest whole number that is not above x.
func Floor[T Float](x T) T { return T(math.Floor(float64(x))) }

// Trunc returns the whole part of x.
func Trunc[T Float](x T) T { return T(math.Trunc(float64(x))) }

// Round returns the nearest whole number, with halves away from zero.
func Round[T Float](x T) T { return T(math.Round(float64(x))) }

// RoundToEven returns the nearest whole number, with halves to even.
func RoundToEven[T Float](x T) T { return T(math.RoundToEven(float64(x))) }

// Sqrt returns the square root of x.
func Sqrt[T Float](x T) T { return T(math.Sqrt(float64(x))) }

// Cbrt returns the cube root of x.
func Cbrt[T Float](x T) T { return T(math.Cbrt(float64(x))) }

// Exp returns e to the power x.
func Exp[T Float](x T) T { return T(math.Exp(float64(x))) }

// Exp2 returns 2 to the power x.
func Exp2[T Float](x T) T { return T(math.Exp2(float64(x))) }

// Expm1 returns Exp(x) - 1, accurately for small x.
func Expm1[T Float](x T) T { return T(math.Expm1(float64(x))) }

// Log returns the natural logarithm of x.
func Log[T Float](x T) T { return T(math.Log(float64(x))) }

// Log2 returns the binary logarithm of x.
func Log2[T Float](x T) T { return T(math.Log2(float64(x))) }

// Log10 returns the decimal logarithm of x.
func Log10[T Float](x T) T { return T(math.Log10(float64(x))) }

// Log1p returns Log(1 + x), accurately for small x.
func Log1p[T Float](x T) T { return T(math.Log1p(float64(x))) }

// Sin returns the sine of x.
func Sin[T Float](x T) T { return T(math.Sin(float64(x))) }

// Cos returns the cosine of x.
func Cos[T Float](x T) T { return T(math.Cos(float64(x))) }

// Tan returns the tangent of x.
func Tan[T Float](x T) T { return T(math.Tan(float64(x))) }

// Asin returns the arcsine of x.
func Asin[T Float](x T) T { return T(math.Asin(float64(x))) }

// Acos returns the arccosine of x.
func Acos[T Float](x T) T { return T(math.Acos(float64(x))) }

// Atan returns the arctangent of x.
func Atan[T Float](x T) T { return T(math.Atan(float64(x))) }

// Sinh returns the hyperbolic sine of x.
func Sinh[T Float](x T) T { return T(math.Sinh(float64(x))) }

// Cosh returns the hyperbolic cosine of x.
func Cosh[T Float](x T) T { return T(math.Cosh(float64(x))) }

// Tanh returns the hyperbolic tangent of x.
func Tanh[T Float](x T) T { return T(math.Tanh(float64(x))) }

// Asinh returns the inverse hyperbolic sine of x.
func Asinh[T Float](x T) T { return T(math.Asinh(float64(x))) }

// Acosh returns the inverse hyperbolic cosine of x.
func Acosh[T Float](x T) T { return T(math.Acosh(float64(x))) }

// Atanh returns the inverse hyperbolic tangent of x.
func Atanh[T Float](x T) T { return T(math.Atanh(float64(x))) }

// Erf returns the error function of x.
func Erf[T Float](x T) T { return T(math.Erf(float64(x))) }

// Erfc returns 1 - Erf(x), accurately for large x.
func Erfc[T Float](x T) T { return T(math.Erfc(float64(x))) }

// Atan2 returns the angle of the point (x, y).
func Atan2[T Float](y, x T) T { return T(math.Atan2(float64(y), float64(x))) }

// Copysign returns x with the sign of sign.
func Copysign[T Float](x, sign T) T { return T(math.Copysign(float64(x), float64(sign))) }

// Hypot returns Sqrt(x*x + y*y), without needless overflow.
func Hypot[T Float](x, y T) T { return T(math.Hypot(float64(x), float64(y))) }

// Mod returns the remainder of x/y, with the sign of x.
func Mod[T Float](x, y T) T { return T(math.Mod(float64(x), float64(y))) }

// Pow returns x to the power y.
func Pow[T Float](x, y T) T { return T(math.Pow(float64(x), float64(y))) }

// FMA returns x*y + z, rounded once.
func FMA[T Float](x, y, z T) T {
	if unsafe.Sizeof(x) == 8 {
		return T(math.FMA(float64(x), float64(y), float64(z)))
	}
	return T(wideFMA(float32(x), float32(y), float32(z)))
}

// wideFMA returns x*y + z as a float64 that can be rounded to fewer digits as if it were exact.
func wideFMA(x, y, z float32) float64 {
	// The product of two float32 is exact in float64. The conversion keeps Go from fusing it with what follows.
	product := float64(float64(x) * float64(y))
	sum := product + float64(z)

	// The sum is rounded here, and again to float32. The first rounding may land on a tie of the second, which would
	// then go the wrong way. So find what the first has lost, by Knuth's TwoSum, and if it is anything, round to an
	// odd last bit instead. That is never a tie.
	back := sum - product
	lost := product - (sum - back) + (float64(z) - back)
	isInexact := math.Abs(lost) > 0 // false for NaN, which an infinite sum leaves
	isEven := math.Float64bits(sum)&1 == 0
	if isInexact && isEven {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return sum
}
