package intrinsic

import (
	"fmt"
	"math"
	"strings"

	"github.com/weft-gpu/weft/internal/abi/float8"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// An 8-bit float is the lower half of a 16-bit register here. The instructions convert two at a time, and the other is
// 0. Before sm_89 there are none, and the code takes the same steps as package float8.

var float8Rows = Family{
	encodeFloat8("E4M3", float8.E4M3), decodeFloat8("E4M3", float8.E4M3),
	encodeFloat8("E5M2", float8.E5M2), decodeFloat8("E5M2", float8.E5M2),
}

func encodeFloat8(name string, format float8.Format) *ir.Intrinsic {
	ptx := "cvt.rn.satfinite." + strings.ToLower(name) + "x2.f32 $0, 0f00000000, $1;"
	return withFloat8Instruction(ptx, &ir.Intrinsic{
		Name:     "NewFloat8" + name,
		Go:       []string{gpu + "NewFloat8" + name},
		Operands: ir.OperandsOf(ir.F32),
		Results:  []ir.Type{ir.I16},
		Host:     func(args []int64) int64 { return int64(format.Encode(math.Float32frombits(uint32(args[0])))) },
		LLVM: withFormat(format, `%bits = bitcast float %0 to i32
			%size = and i32 %bits, 2147483647
			%own = lshr i32 %size, 23
			%isSmall = icmp ult i32 %own, <leastExponent>
			%exponent = select i1 %isSmall, i32 <leastExponent>, i32 %own
			%lacking = sub i32 %exponent, %own
			%tooMany = add i32 %lacking, <lostDigits>
			%fits = icmp ult i32 %tooMany, 31
			%dropped = select i1 %fits, i32 %tooMany, i32 31
			%stored = and i32 %size, 8388607
			%digits = or i32 %stored, 8388608
			%kept = lshr i32 %digits, %dropped
			%odd = and i32 %kept, 1
			%place = shl i32 1, %dropped
			%underPlace = sub i32 %place, 1
			%underHalf = lshr i32 %underPlace, 1
			%nudge = add i32 %underHalf, %odd
			%nudged = add i32 %digits, %nudge
			%rounded = lshr i32 %nudged, %dropped
			%above = sub i32 %exponent, <leastExponent>
			%upper = shl i32 %above, <digits>
			%encoded = add i32 %upper, %rounded
			%isFinite = icmp ult i32 %encoded, <greatest>
			%limited = select i1 %isFinite, i32 %encoded, i32 <greatest>
			%top = lshr i32 %bits, 24
			%sign = and i32 %top, 128
			%signed = or i32 %sign, %limited
			%isNaN = icmp ugt i32 %size, 2139095040
			%wide = select i1 %isNaN, i32 127, i32 %signed
			%r = trunc i32 %wide to i16`),
	})
}

func decodeFloat8(name string, format float8.Format) *ir.Intrinsic {
	ptx := "{ .reg .b32 pair; .reg .b16 low, high; cvt.rn.f16x2." + strings.ToLower(name) + "x2 pair, $1; " +
		"mov.b32 {low, high}, pair; cvt.f32.f16 $0, low; }"
	return withFloat8Instruction(ptx, &ir.Intrinsic{
		Name:     "Float8" + name + ".Float32",
		Go:       []string{gpu + "Float8" + name + ".Float32"},
		Operands: ir.OperandsOf(ir.I16),
		Results:  []ir.Type{ir.F32},
		Host:     func(args []int64) int64 { return int64(math.Float32bits(format.Decode(uint8(args[0])))) },
		LLVM: withFormat(format, `%encoded = zext i16 %0 to i32
			%size = and i32 %encoded, 127
			%steps = uitofp i32 %size to float
			%small = fmul float %steps, <step>
			%subnormal = bitcast float %small to i32
			%moved = shl i32 %size, <lostDigits>
			%normal = add i32 %moved, <rebias>
			%exponent = lshr i32 %size, <digits>
			%isSmall = icmp eq i32 %exponent, 0
			%finite = select i1 %isSmall, i32 %subnormal, i32 %normal
			%isFinite = icmp ule i32 %size, <greatest>
			%bits = select i1 %isFinite, i32 %finite, i32 2139095040
			%top = and i32 %encoded, 128
			%sign = shl i32 %top, 24
			%signed = or i32 %sign, %bits
			%isNaN = icmp ugt i32 %size, <lastNumber>
			%all = select i1 %isNaN, i32 2147483647, i32 %signed
			%r = bitcast i32 %all to float`),
	})
}

// withFormat puts the numbers of a format into code.
func withFormat(f float8.Format, code string) string {
	return strings.NewReplacer(
		"<digits>", fmt.Sprint(f.Digits),
		"<lostDigits>", fmt.Sprint(23-f.Digits),
		"<leastExponent>", fmt.Sprint(f.LeastExponent()),
		"<rebias>", fmt.Sprint((f.LeastExponent()-1)<<23),
		"<greatest>", fmt.Sprint(f.Greatest),
		"<lastNumber>", fmt.Sprint(max(f.Greatest, f.Infinity)),
		"<step>", fmt.Sprintf("0x%016X", math.Float64bits(float64(f.Step()))),
	).Replace(code)
}

// withFloat8Instruction returns the row for sm_89 and later. Tests run the older one's code in its place on the host.
func withFloat8Instruction(ptx string, older *ir.Intrinsic) *ir.Intrinsic {
	row := since("sm_89", ptx, older)
	row.LLVM = ""
	row.StandIn = &ir.StandIn{Code: older.LLVM}
	return row
}
