package gpu

import "unsafe"

// signs16 is the sign bits of a pair.
const signs16 = sign16<<16 | sign16

// Float16x2 is two [Float16] in one word: CUDA's __half2. A GPU loads it, and computes with both numbers, in one
// instruction. Each method does to both what that of Float16 does to one. The zero value is two zeros.
type Float16x2 struct{ bits uint32 }

// NewFloat16x2 returns the pair of x and y. In memory x comes first.
func NewFloat16x2(x, y Float16) Float16x2 { return Float16x2{uint32(x.bits) | uint32(y.bits)<<16} }

// AsFloat16x2 returns the elements of s as pairs, in the same memory, by the rules of [AsVec2].
func AsFloat16x2(s []Float16) []Float16x2 { return unsafe.Slice(aligned[Float16x2](s), len(s)/2) }

// Split returns the two numbers.
func (p Float16x2) Split() (x, y Float16) { return p.x(), p.y() }

func (p Float16x2) x() Float16 { return Float16{uint16(p.bits)} }
func (p Float16x2) y() Float16 { return Float16{uint16(p.bits >> 16)} }

// Add returns p + q.
//
//weft:pure
//weft:ptx add.rn.f16x2 $0, $p, $q;
func (p Float16x2) Add(q Float16x2) Float16x2 {
	return NewFloat16x2(p.x().Add(q.x()), p.y().Add(q.y()))
}

// Sub returns p - q.
//
//weft:pure
//weft:ptx sub.rn.f16x2 $0, $p, $q;
func (p Float16x2) Sub(q Float16x2) Float16x2 {
	return NewFloat16x2(p.x().Sub(q.x()), p.y().Sub(q.y()))
}

// Mul returns p * q.
//
//weft:pure
//weft:ptx mul.rn.f16x2 $0, $p, $q;
func (p Float16x2) Mul(q Float16x2) Float16x2 {
	return NewFloat16x2(p.x().Mul(q.x()), p.y().Mul(q.y()))
}

// FMA returns p*q + r, rounded once.
//
//weft:pure
//weft:ptx fma.rn.f16x2 $0, $p, $q, $r;
func (p Float16x2) FMA(q, r Float16x2) Float16x2 {
	return NewFloat16x2(p.x().FMA(q.x(), r.x()), p.y().FMA(q.y(), r.y()))
}

// Min returns the lesser of each two numbers.
func (p Float16x2) Min(q Float16x2) Float16x2 {
	return NewFloat16x2(p.x().Min(q.x()), p.y().Min(q.y()))
}

// Max returns the greater of each two numbers.
func (p Float16x2) Max(q Float16x2) Float16x2 {
	return NewFloat16x2(p.x().Max(q.x()), p.y().Max(q.y()))
}

// Abs returns the absolute values.
func (p Float16x2) Abs() Float16x2 { return Float16x2{p.bits &^ signs16} }

// Neg returns -p.
func (p Float16x2) Neg() Float16x2 { return Float16x2{p.bits ^ signs16} }

// String returns the two numbers in decimal, as in "(1, 0.5)".
func (p Float16x2) String() string { return "(" + p.x().String() + ", " + p.y().String() + ")" }

// BFloat16x2 is a [Float16x2] of two [BFloat16]: CUDA's __nv_bfloat162.
type BFloat16x2 struct{ bits uint32 }

// NewBFloat16x2 returns the pair of x and y. In memory x comes first.
func NewBFloat16x2(x, y BFloat16) BFloat16x2 { return BFloat16x2{uint32(x.bits) | uint32(y.bits)<<16} }

// AsBFloat16x2 returns the elements of s as pairs, in the same memory, by the rules of [AsVec2].
func AsBFloat16x2(s []BFloat16) []BFloat16x2 { return unsafe.Slice(aligned[BFloat16x2](s), len(s)/2) }

// Split returns the two numbers.
func (p BFloat16x2) Split() (x, y BFloat16) { return p.x(), p.y() }

func (p BFloat16x2) x() BFloat16 { return BFloat16{uint16(p.bits)} }
func (p BFloat16x2) y() BFloat16 { return BFloat16{uint16(p.bits >> 16)} }

// Add returns p + q.
func (p BFloat16x2) Add(q BFloat16x2) BFloat16x2 {
	return NewBFloat16x2(p.x().Add(q.x()), p.y().Add(q.y()))
}

// Sub returns p - q.
func (p BFloat16x2) Sub(q BFloat16x2) BFloat16x2 {
	return NewBFloat16x2(p.x().Sub(q.x()), p.y().Sub(q.y()))
}

// Mul returns p * q.
func (p BFloat16x2) Mul(q BFloat16x2) BFloat16x2 {
	return NewBFloat16x2(p.x().Mul(q.x()), p.y().Mul(q.y()))
}

// FMA returns p*q + r, rounded once.
func (p BFloat16x2) FMA(q, r BFloat16x2) BFloat16x2 {
	return NewBFloat16x2(p.x().FMA(q.x(), r.x()), p.y().FMA(q.y(), r.y()))
}

// Min returns the lesser of each two numbers.
func (p BFloat16x2) Min(q BFloat16x2) BFloat16x2 {
	return NewBFloat16x2(p.x().Min(q.x()), p.y().Min(q.y()))
}

// Max returns the greater of each two numbers.
func (p BFloat16x2) Max(q BFloat16x2) BFloat16x2 {
	return NewBFloat16x2(p.x().Max(q.x()), p.y().Max(q.y()))
}

// Abs returns the absolute values.
func (p BFloat16x2) Abs() BFloat16x2 { return BFloat16x2{p.bits &^ signs16} }

// Neg returns -p.
func (p BFloat16x2) Neg() BFloat16x2 { return BFloat16x2{p.bits ^ signs16} }

// String returns the two numbers in decimal, as in "(1, 0.5)".
func (p BFloat16x2) String() string { return "(" + p.x().String() + ", " + p.y().String() + ")" }
