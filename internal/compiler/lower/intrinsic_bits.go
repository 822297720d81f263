package lower

import (
	"math"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// floatToBits expands math.Float32bits and math.Float64bits.
func (f *function) floatToBits(c *call) value { return value{f.Bits(c.args[0][0])} }

// floatFromBits expands math.Float32frombits and math.Float64frombits.
func (f *function) floatFromBits(c *call) value {
	return value{f.FromBits(c.args[0][0], f.scalars(c.resultType())[0])}
}

// bitsAsInteger expands a function that gives the bits of its argument, extended with zeros to fill its result.
func (f *function) bitsAsInteger(c *call) value {
	return value{f.Resize(f.Bits(c.args[0][0]), f.scalars(c.resultType())[0], false)}
}

// integerAsBits expands a function whose result is one scalar, with the lowest bits of its argument.
func (f *function) integerAsBits(c *call) value {
	t := f.scalars(c.resultType())[0]
	return value{f.FromBits(f.Resize(c.args[0][0], ir.IntType(t.Size()), false), t)}
}

// fullProduct expands bits.Mul64.
func (f *function) fullProduct(c *call) value {
	x, y := c.args[0][0], c.args[1][0]
	high := f.Intrinsic(intrinsic.MulHigh, x, y)[0]
	low := f.Intrinsic(intrinsic.MulLow, x, y)[0]
	return value{high, low}
}

// withCarry expands bits.Add64 or bits.Sub64. Go leaves open what a carry above 1 does. It counts as 1, as on amd64.
func withCarry(rows intrinsic.WithCarry) expansion {
	return func(f *function, c *call) value {
		x, y, carry := c.args[0][0], c.args[1][0], f.FromBits(c.args[2][0], ir.Bool)
		word := f.Intrinsic(rows.Word, x, y, carry)[0]
		carryOut := f.Intrinsic(rows.Carry, x, y, carry)[0]
		return value{word, f.Resize(carryOut, ir.I64, false)}
	}
}

// subtract32 expands bits.Sub32. It works in 64 bits, as the Go body of bits.Add32 does, which uses the carry flag.
func (f *function) subtract32(c *call) value {
	wide := func(i int) *ir.Value { return f.Resize(c.args[i][0], ir.I64, false) }
	difference := f.Binary(ir.OpSub, f.Binary(ir.OpSub, wide(0), wide(1)), wide(2))
	borrow := f.Binary(ir.OpLShr, difference, f.Int64(ir.I64.Bits()-1))
	return value{f.Resize(difference, ir.I32, false), f.Resize(borrow, ir.I32, false)}
}

// rotateLeft expands bits.RotateLeft, for any width. Its Go body shifts by up to the whole width, which takes a test
// that keeps libNVVM from seeing a rotation.
func (f *function) rotateLeft(c *call) value {
	x := c.args[0][0]
	t := x.Type
	if t.Size() < ir.I32.Size() { // only a word has an instruction, and one that repeats x rotates as x does
		x = f.Binary(ir.OpMul, f.Resize(x, ir.I32, false), f.Const(ir.I32, math.MaxUint32/(1<<t.Bits()-1)))
	}
	count, largest := f.Resize(c.args[1][0], x.Type, false), f.Const(x.Type, x.Type.Bits()-1)
	left := f.Binary(ir.OpShl, x, f.Binary(ir.OpAnd, count, largest))
	right := f.Binary(ir.OpLShr, x, f.Binary(ir.OpAnd, f.negate(count), largest))
	return value{f.Resize(f.Binary(ir.OpOr, left, right), t, false)}
}

// reverseShort expands bits.Reverse8 and bits.Reverse16, as the upper bits of a reversed word.
func (f *function) reverseShort(c *call) value {
	x := c.args[0][0]
	word := f.Intrinsic(intrinsic.Reverse.For(ir.I32), f.Resize(x, ir.I32, false))[0]
	unused := f.Const(ir.I32, ir.I32.Bits()-x.Type.Bits())
	return value{f.Resize(f.Binary(ir.OpLShr, word, unused), x.Type, false)}
}

// longQuotient expands bits.Div64.
func (f *function) longQuotient(c *call) value {
	high, low, y := c.args[0][0], c.args[1][0], c.args[2][0]
	f.checkThat(f.isNotZero(y), divideText)
	f.checkThat(f.Binary(ir.OpULt, high, y), overflowText)
	quotient := f.Intrinsic(intrinsic.LongQuotient, high, low, y)[0]
	return value{quotient, f.Binary(ir.OpSub, low, f.Binary(ir.OpMul, quotient, y))}
}

// longRemainder expands bits.Rem64. The remainder fits 64 bits, so the rest of the quotient does not matter to it.
func (f *function) longRemainder(c *call) value {
	high, low, y := c.args[0][0], c.args[1][0], c.args[2][0]
	f.checkThat(f.isNotZero(y), divideText)
	quotient := f.Intrinsic(intrinsic.LongQuotient, high, low, y)[0]
	return value{f.Binary(ir.OpSub, low, f.Binary(ir.OpMul, quotient, y))}
}

// leadingZeros expands bits.LeadingZeros, for any width.
func (f *function) leadingZeros(c *call) value {
	return value{f.countZeros(intrinsic.LeadingZeros, c.args[0][0])}
}

// trailingZeros expands bits.TrailingZeros, for any width.
func (f *function) trailingZeros(c *call) value {
	return value{f.countZeros(intrinsic.TrailingZeros, c.args[0][0])}
}

// bitLength expands bits.Len, for any width.
func (f *function) bitLength(c *call) value {
	x := c.args[0][0]
	width := f.Int64(x.Type.Bits())
	return value{f.Binary(ir.OpSub, width, f.countZeros(intrinsic.LeadingZeros, x))}
}

// countZeros applies one of the two counts to x, and gives an int.
func (f *function) countZeros(count intrinsic.Family, x *ir.Value) *ir.Value {
	undefinedForZero := f.Bool(false)
	n := f.Intrinsic(count.For(x.Type), x, undefinedForZero)[0]
	return f.Resize(n, ir.I64, false)
}
