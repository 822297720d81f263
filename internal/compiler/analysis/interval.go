package analysis

import (
	"github.com/weft-gpu/weft/internal/abi/interval"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This file speaks of package interval in the words of the IR.

// Interval bounds an integer that is read as signed.
type Interval = interval.Interval

// NotNegative holds 0 and all that is greater.
var NotNegative = interval.NotNegative

// Between returns the interval from lo to hi.
func Between(lo, hi int64) Interval { return interval.Between(lo, hi) }

// Whole returns all values of an integer type, read as signed.
func Whole(t ir.Type) Interval { return interval.Signed(t.Bits()) }

// WholeUnsigned returns all values of an integer type that is narrower than I64, read as unsigned.
func WholeUnsigned(t ir.Type) Interval { return interval.Unsigned(t.Bits()) }

// intervalOp returns an integer operation by the name that both packages give it.
func intervalOp(op ir.Op) interval.Op { return interval.Op(op.String()) }

// exact bounds an Add, a Sub or a Mul. If some result could overflow t, it returns all of t and false.
func exact(op ir.Op, t ir.Type, a, b Interval) (Interval, bool) {
	return interval.Exact(intervalOp(op), t.Bits(), a, b)
}

// in64Bits applies Add, Sub or Mul, and reports whether the result has not wrapped.
func in64Bits(op ir.Op, x, y int64) (z int64, fits bool) {
	return interval.In64Bits(intervalOp(op), x, y)
}
