package intrinsic

import (
	"math/bits"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// The functions of package math/bits for long numbers have two results. Each has a row of its own, as a pass can
// move, copy and drop a value with one result like any arithmetic. NVIDIA's tools then compute the two together.

var carryRows = Family{
	Add64.Word, Add64.Carry, Add64.Chained,
	Sub64.Word, Sub64.Carry, Sub64.Chained,
	MulHigh, MulLow, LongQuotient,
}

// WithCarry is a sum or a difference of two unsigned 64-bit integers and a Bool, which is the carry or the borrow.
type WithCarry struct {
	Word  *ir.Intrinsic // gives the lower 64 bits, of a result that libNVVM computes in 128
	Carry *ir.Intrinsic // gives the Bool for the next word, likewise
	// Chained gives both by way of the carry flag. Its carries are of type I32, and are 0 or 1.
	Chained *ir.Intrinsic
}

// Add64 and Sub64 are those of math/bits. In their PTX, the first instruction sets the flag, and the last ones
// read it. The assembler drops those where one word follows another.
var (
	Add64 = withCarry("add", bits.Add64,
		"{ .reg .b32 t; add.cc.u32 t, $4, -1; addc.cc.u64 $0, $2, $3; addc.u32 $1, 0, 0; }")
	Sub64 = withCarry("sub", bits.Sub64,
		"{ .reg .b32 t; sub.cc.u32 t, 0, $4; subc.cc.u64 $0, $2, $3; subc.u32 t, 0, 0; neg.s32 $1, t; }")
)

func withCarry(instruction string, host func(x, y, carry uint64) (word, carryOut uint64), ptx string) WithCarry {
	wide := func(carry ir.Type) string {
		return `%x = zext i64 %0 to i128
			%y = zext i64 %1 to i128
			%carry = zext ` + LLVMType(carry) + ` %2 to i128
			%both = ` + instruction + ` i128 %x, %y
			%all = ` + instruction + ` i128 %both, %carry
			%word = trunc i128 %all to i64
			%shifted = lshr i128 %all, 64
			%high = trunc i128 %shifted to i32
			%bit = and i32 %high, 1
			`
	}
	operands := ir.OperandsOf(ir.I64, ir.I64, ir.Bool)
	return WithCarry{
		Word: &ir.Intrinsic{
			Name:     instruction + ".word",
			Operands: operands,
			Results:  []ir.Type{ir.I64},
			LLVM:     wide(ir.Bool) + "%r = or i64 %word, 0",
			Host: func(args []int64) int64 {
				word, _ := host(uint64(args[0]), uint64(args[1]), uint64(args[2]))
				return int64(word)
			},
		},
		Carry: &ir.Intrinsic{
			Name:     instruction + ".carry",
			Operands: operands,
			Results:  []ir.Type{ir.Bool},
			LLVM:     wide(ir.Bool) + "%r = icmp ne i32 %bit, 0",
			Host: func(args []int64) int64 {
				_, carry := host(uint64(args[0]), uint64(args[1]), uint64(args[2]))
				return int64(carry)
			},
		},
		Chained: &ir.Intrinsic{
			Name:     instruction + ".chained",
			Operands: ir.OperandsOf(ir.I64, ir.I64, ir.I32),
			Results:  []ir.Type{ir.I64, ir.I32},
			PTX:      ptx,
			StandIn: &ir.StandIn{Code: wide(ir.I32) + `%first = insertvalue { i64, i32 } undef, i64 %word, 0
				%r = insertvalue { i64, i32 } %first, i32 %bit, 1`},
		},
	}
}

// MulHigh is the upper half of the product of two unsigned 64-bit integers.
var MulHigh = &ir.Intrinsic{
	Name:     libdevicePrefix + "umul64hi",
	Operands: ir.OperandsOf(ir.I64, ir.I64),
	Results:  []ir.Type{ir.I64},
	Host: func(args []int64) int64 {
		high, _ := bits.Mul64(uint64(args[0]), uint64(args[1]))
		return int64(high)
	},
	StandIn: &ir.StandIn{Code: `%x = zext i64 %0 to i128
		%y = zext i64 %1 to i128
		%product = mul i128 %x, %y
		%high = lshr i128 %product, 64
		%r = trunc i128 %high to i64`},
}

// MulLow is the lower half. The assembler gets it for nothing from the steps of [MulHigh], if the operands are the
// same. So it is hidden from libNVVM, which would make x*(a*b) of (x*a)*b.
var MulLow = &ir.Intrinsic{
	Name:     "mul.lo.u64",
	Operands: ir.OperandsOf(ir.I64, ir.I64),
	Results:  []ir.Type{ir.I64},
	PTX:      "mul.lo.u64 $0, $1, $2;",
	Host:     func(args []int64) int64 { return args[0] * args[1] },
	StandIn:  &ir.StandIn{Code: "%r = mul i64 %0, %1"},
}

// LongQuotient divides a number of two words, the upper one first, by a third, and gives the quotient's lower word.
// A pass may move it ahead of the check of the divisor, so it takes 0 for 1.
var LongQuotient = &ir.Intrinsic{
	Name:     "long-quotient",
	Operands: ir.OperandsOf(ir.I64, ir.I64, ir.I64),
	Results:  []ir.Type{ir.I64},
	LLVM: `%high = zext i64 %0 to i128
		%low = zext i64 %1 to i128
		%shifted = shl i128 %high, 64
		%x = or i128 %shifted, %low
		%isZero = icmp eq i64 %2, 0
		%divisor = select i1 %isZero, i64 1, i64 %2
		%y = zext i64 %divisor to i128
		%quotient = udiv i128 %x, %y
		%r = trunc i128 %quotient to i64`,
	Host: func(args []int64) int64 {
		y := max(uint64(args[2]), 1)
		quotient, _ := bits.Div64(uint64(args[0])%y, uint64(args[1]), y)
		return int64(quotient)
	},
}
