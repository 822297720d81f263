package intrinsic

import (
	"math/bits"
	"slices"
	"strconv"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

var bitRows = slices.Concat(
	LeadingZeros, TrailingZeros,
	counting(bitsFunc("OnesCount", "llvm.ctpop", integers, countOnes)),
	Reverse, ReverseBytes,
	ShiftLeft, ShiftRight,
)

// LeadingZeros and TrailingZeros count bits. Their second operand is to be false, which tells LLVM that the count
// is defined for zero too.
var (
	LeadingZeros  = counting(countOfZeros("llvm.ctlz", leadingZeros))
	TrailingZeros = counting(countOfZeros("llvm.cttz", trailingZeros))
)

// counting notes that the result of each row is a number of its operand's bits.
func counting(rows Family) Family {
	for _, row := range rows {
		row.Greatest = row.Operands[0].Type.Bits()
	}
	return rows
}

// Reverse reverses the bits of a word. The GPU has no such instruction for fewer than 32.
var Reverse = bitsFunc("Reverse", "llvm.bitreverse", words, reverseBits)

// ShiftLeft and ShiftRight shift zeros in. Their count is an unsigned I32, and may be the width or more.
var (
	ShiftLeft  = shift("shl", 'b', "shl")
	ShiftRight = shift("shr", 'u', "lshr")
)

func shift(instruction string, class rune, inLLVM string) Family {
	return family(words, func(t ir.Type) *ir.Intrinsic {
		name := instruction + "." + ptxType(class, t)
		return &ir.Intrinsic{
			Name:     name,
			Operands: ir.OperandsOf(t, ir.I32),
			Results:  []ir.Type{t},
			PTX:      name + " $0, $1, $2;",
			StandIn: standIn(t, `%x = zext <T> %0 to i128
				%limited = call i32 @llvm.umin.i32(i32 %1, i32 64)
				%count = zext i32 %limited to i128
				%shifted = `+inLLVM+` i128 %x, %count
				%r = trunc i128 %shifted to <T>`),
		}
	})
}

// ReverseBytes names the instruction that picks the bytes of a word. Of LLVM's own function, libNVVM makes seven
// shifts and masks for every 32 bits.
var ReverseBytes = func() Family {
	rows := bitsFunc("ReverseBytes", "llvm.bswap", []ir.Type{ir.I16, ir.I32, ir.I64}, reverseBytes)
	for t, ptx := range map[ir.Type]string{
		ir.I32: "prmt.b32 $0, $1, 0, 0x0123;",
		ir.I64: "{ .reg .b32 low, high; mov.b64 {low, high}, $1; " +
			"prmt.b32 low, low, 0, 0x0123; prmt.b32 high, high, 0, 0x0123; mov.b64 $0, {high, low}; }",
	} {
		row := rows.For(t)
		row.Name = "reverse-bytes." + t.String()
		row.PTX = ptx
	}
	return rows
}()

// bitsHost computes a function of an integer of the given width. X is extended with zeros, and the result must be
// extended with its sign.
type bitsHost func(x uint64, width int64) int64

// llvmBits makes a row for one of LLVM's functions from an integer to one of the same type.
func llvmBits(symbol string, t ir.Type, host bitsHost) *ir.Intrinsic {
	name := symbol + "." + t.String()
	return &ir.Intrinsic{
		Name:     name,
		Operands: ir.OperandsOf(t),
		Results:  []ir.Type{t},
		Host:     func(args []int64) int64 { return host(t.Unsigned(args[0]), t.Bits()) },
		StandIn:  &ir.StandIn{Function: name},
	}
}

// bitsFunc makes the rows for a function of package math/bits, such as Reverse8 to Reverse64 and Reverse itself.
func bitsFunc(goName, symbol string, types []ir.Type, host bitsHost) Family {
	return family(types, func(t ir.Type) *ir.Intrinsic {
		row := llvmBits(symbol, t, host)
		row.Go = []string{"math/bits." + goName + strconv.FormatInt(t.Bits(), 10)}
		if t == ir.I64 {
			row.Go = append(row.Go, "math/bits."+goName) // for uint
		}
		return row
	})
}

func countOfZeros(symbol string, host bitsHost) Family {
	return family(integers, func(t ir.Type) *ir.Intrinsic {
		row := llvmBits(symbol, t, host)
		row.Operands = append(row.Operands, ir.Operand{Type: ir.Bool, Immediate: true})
		return row
	})
}

func leadingZeros(x uint64, width int64) int64  { return int64(bits.LeadingZeros64(x)) - (64 - width) }
func trailingZeros(x uint64, width int64) int64 { return min(int64(bits.TrailingZeros64(x)), width) }
func countOnes(x uint64, _ int64) int64         { return int64(bits.OnesCount64(x)) }
func reverseBits(x uint64, width int64) int64   { return int64(bits.Reverse64(x)) >> (64 - width) }
func reverseBytes(x uint64, width int64) int64  { return int64(bits.ReverseBytes64(x)) >> (64 - width) }
