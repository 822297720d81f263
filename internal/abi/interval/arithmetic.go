package interval

import (
	"math"
	"math/bits"
)

// Op is an operation on two integers of one width. Its result wraps. A divisor is never 0, and the count of a shift
// is below the width. The names are stored by "weft gen".
type Op string

// The operations. Those with a U, and LShr, read their operands without a sign.
const (
	Add  Op = "add"
	Sub  Op = "sub"
	Mul  Op = "mul"
	SDiv Op = "sdiv"
	UDiv Op = "udiv"
	SRem Op = "srem"
	URem Op = "urem"
	And  Op = "and"
	Or   Op = "or"
	Xor  Op = "xor"
	Shl  Op = "shl"
	LShr Op = "lshr"
	AShr Op = "ashr"
)

// Apply bounds an operation on integers of a width in bits, which lie in a and b.
func Apply(op Op, width int64, a, b Interval) Interval {
	switch op {
	case Add, Sub, Mul:
		result, _ := Exact(op, width, a, b)
		return result
	case And, Or, Xor:
		return bitwise(op, width, a, b)
	case SDiv, UDiv, SRem, URem:
		return division(op, width, a, b)
	case Shl, LShr, AShr:
		return shift(op, width, a, b)
	}
	return All
}

// Exact bounds an Add, a Sub or a Mul. If some result could wrap, it returns all integers of the width, and false.
func Exact(op Op, width int64, a, b Interval) (Interval, bool) {
	// The extremes of these operations lie at the corners.
	result := None
	for _, x := range [...]int64{a.Lo, a.Hi} {
		for _, y := range [...]int64{b.Lo, b.Hi} {
			z, fits := In64Bits(op, x, y)
			if !fits {
				return Signed(width), false
			}
			result = result.Join(Only(z))
		}
	}
	if !result.Within(Signed(width)) {
		return Signed(width), false
	}
	return result, true
}

// In64Bits applies Add, Sub or Mul, and reports whether the result has not wrapped.
func In64Bits(op Op, x, y int64) (z int64, fits bool) {
	switch op {
	case Add:
		z = x + y
		return z, (z > x) == (y > 0)
	case Sub:
		z = x - y
		return z, (z < x) == (y > 0)
	}
	high, _ := bits.Mul64(uint64(x), uint64(y))
	z = x * y
	// The high half of a signed product is that of the unsigned one, less each factor whose partner is negative.
	return z, int64(high)-(x>>63)&y-(y>>63)&x == z>>63
}

func bitwise(op Op, width int64, a, b Interval) Interval {
	neitherNegative := a.Lo >= 0 && b.Lo >= 0
	switch {
	case op == And && neitherNegative:
		return Between(0, min(a.Hi, b.Hi))
	case op == And && a.Lo >= 0:
		return Between(0, a.Hi)
	case op == And && b.Lo >= 0:
		return Between(0, b.Hi)
	case neitherNegative: // Or and Xor set no bit above the highest of their operands
		used := bits.Len64(uint64(a.Hi | b.Hi))
		return Between(0, int64(uint64(1)<<used-1))
	}
	return Signed(width)
}

func division(op Op, width int64, a, b Interval) Interval {
	if b.Lo < 0 {
		return Signed(width)
	}
	least, greatest := max(b.Lo, 1), max(b.Hi, 1) // a divisor is never 0
	switch {
	case (op == SDiv || op == UDiv) && a.Lo >= 0:
		return Between(a.Lo/greatest, a.Hi/least)
	case op == SDiv:
		return Between(min(a.Lo/least, 0), max(a.Hi/least, 0))
	case (op == SRem || op == URem) && a.Lo >= 0:
		return Between(0, min(a.Hi, greatest-1))
	case op == URem:
		return Between(0, greatest-1)
	case op == SRem:
		return Between(-b.Hi, b.Hi)
	}
	return Signed(width)
}

func shift(op Op, width int64, a, count Interval) Interval {
	if !count.Within(Between(0, width-1)) {
		return Signed(width)
	}
	switch {
	case op == Shl && count.Hi < 63: // so that the factor is positive
		result, _ := Exact(Mul, width, a, Between(1<<count.Lo, 1<<count.Hi))
		return result
	case op == AShr, op == LShr && a.Lo >= 0:
		return Between(min(a.Lo>>count.Lo, a.Lo>>count.Hi), max(a.Hi>>count.Lo, a.Hi>>count.Hi))
	case op == LShr && count.Lo > 0:
		return Between(0, int64(uint64(math.MaxUint64)>>(64-width)>>count.Lo))
	}
	return Signed(width)
}
