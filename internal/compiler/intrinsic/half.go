package intrinsic

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// These are the operations on 16-bit floats for which GPUs before sm_80 have no instruction. Those compute the same
// in float32. The operations that every GPU has are inline PTX in package gpu.

var halfRows = slices.Concat(
	Family{newBFloat16},
	float16.extreme("Min", "min"), float16.extreme("Max", "max"),
	bfloat16.extreme("Min", "min"), bfloat16.extreme("Max", "max"),
	fusedBFloat16("FMA", 3, [3]string{"x", "y", "z"}, nil),
	fusedBFloat16("Add", 2, [3]string{"x", "one", "y"}, func(x, y float32) float32 { return x + y }),
	fusedBFloat16("Sub", 2, [3]string{"y", "minusOne", "x"}, func(x, y float32) float32 { return x - y }),
	fusedBFloat16("Mul", 2, [3]string{"x", "y", "minusZero"}, func(x, y float32) float32 { return x * y }),
)

// halfFormat is a type of 16-bit floats.
type halfFormat struct {
	goName, inPTX string
	widen         string // PTX that makes the float32 <to> of the number <from>
	narrow        string // PTX that rounds the float32 r to the number <to>; it may change t and p
}

var (
	float16 = halfFormat{
		goName: "Float16", inPTX: "f16",
		widen:  "cvt.f32.f16 <to>, <from>; ",
		narrow: "cvt.rn.f16.f32 <to>, r; ",
	}
	bfloat16 = halfFormat{
		goName: "BFloat16", inPTX: "bf16",
		widen: "cvt.u32.u16 <to>, <from>; shl.b32 <to>, <to>, 16; ",
		// As the Go body of gpu.NewBFloat16 does.
		narrow: "and.b32 t, r, 0x7FFFFFFF; setp.gt.u32 p, t, 0x7F800000; " +
			"bfe.u32 t, r, 16, 1; add.u32 t, t, 0x7FFF; add.u32 t, t, r; shr.u32 t, t, 16; " +
			"selp.b32 t, 0x7FFF, t, p; cvt.u16.u32 <to>, t; ",
	}
)

// halfOperands are the names by which the PTX of this file knows an operation's operands, and halfRegisters declares
// all else that it uses.
var halfOperands = []string{"x", "y", "z"}

const halfRegisters = ".reg .pred p; .reg .b32 x, y, z, r, s, t; "

// older returns the rows of a method, for one number and for a pair. Compute is PTX that makes the float32 r of the
// float32 operands.
func (h halfFormat) older(method string, operands int, compute string) (single, pair *ir.Intrinsic) {
	one := func(result string, operand func(i int) string) string {
		var ptx strings.Builder
		for i, name := range halfOperands[:operands] {
			ptx.WriteString(strings.NewReplacer("<to>", name, "<from>", operand(i)).Replace(h.widen))
		}
		return ptx.String() + compute + strings.ReplaceAll(h.narrow, "<to>", result)
	}
	row := func(goType string, t ir.Type, ptx string) *ir.Intrinsic {
		return &ir.Intrinsic{
			Name:     goType + "." + method,
			Go:       []string{gpu + goType + "." + method},
			Operands: slices.Repeat(ir.OperandsOf(t), operands),
			Results:  []ir.Type{t},
			PTX:      "{ " + halfRegisters + ptx + "}",
		}
	}
	numbered := func(prefix string) func(i int) string {
		return func(i int) string { return fmt.Sprint(prefix, i+1) }
	}

	both := ".reg .b16 low<4>, high<4>; "
	for i := range operands {
		both += fmt.Sprintf("mov.b32 {low%[1]d, high%[1]d}, $%[1]d; ", i+1)
	}
	both += one("low0", numbered("low")) + one("high0", numbered("high")) + "mov.b32 $0, {low0, high0}; "
	return row(h.goName, ir.I16, one("$0", numbered("$"))), row(h.goName+"x2", ir.I32, both)
}

// extreme makes the rows of Min or Max.
func (h halfFormat) extreme(method, instruction string) Family {
	single, pair := h.older(method, 2,
		"setp.nan.f32 p, x, y; "+instruction+".f32 r, x, y; selp.b32 r, 0x7FFFFFFF, r, p; ")
	instruction += ".NaN." + h.inPTX
	return Family{
		since("sm_80", instruction+" $0, $1, $2;", single),
		since("sm_80", instruction+"x2 $0, $1, $2;", pair),
	}
}

// bfloat16Constants holds the numbers that make a sum, a difference or a product of a fused multiply-add.
var bfloat16Constants = map[string]uint32{"one": 0x3F80, "minusOne": 0xBF80, "minusZero": 0x8000}

// fusedBFloat16 makes the rows of a method that is a*b + c, which is all the arithmetic that sm_80 has for the type.
// Each term is an operand or a constant.
func fusedBFloat16(method string, operands int, terms [3]string, host func(x, y float32) float32) Family {
	// fused writes the instruction, with registers of that many bits. Times turns a constant into its form there.
	fused := func(instruction string, bits int, times uint32, names []string) string {
		var ptx string
		var sources []string
		for _, term := range terms {
			source := "constant"
			if i := slices.Index(halfOperands, term); i >= 0 {
				source = names[i]
			} else {
				ptx = fmt.Sprintf(".reg .b%[1]d constant; mov.b%[1]d constant, %#[2]x; ",
					bits, bfloat16Constants[term]*times)
			}
			sources = append(sources, source)
		}
		return "{ " + ptx + instruction + ", " + strings.Join(sources, ", ") + "; } "
	}
	inFloat32 := func(instruction string) string { return fused(instruction, 32, 1<<16, halfOperands) }

	// A float32 that is rounded to the nearest could land on a tie of the second rounding. So it is rounded towards
	// zero, and made odd if that has lost anything, which is when rounding down and up give different numbers.
	single, pair := bfloat16.older(method, operands,
		inFloat32("fma.rz.f32 r")+inFloat32("fma.rm.f32 s")+inFloat32("fma.rp.f32 t")+
			"setp.lt.f32 p, s, t; @p or.b32 r, r, 1; ")
	if host != nil {
		single.Host = func(args []int64) int64 {
			widen := func(h int64) float32 { return math.Float32frombits(uint32(h) << 16) }
			return roundToBFloat16(host(widen(args[0]), widen(args[1])))
		}
	}
	numbered := []string{"$1", "$2", "$3"}
	return Family{
		since("sm_80", fused("fma.rn.bf16 $0", 16, 1, numbered), single),
		since("sm_80", fused("fma.rn.bf16x2 $0", 32, 1<<16+1, numbered), pair),
	}
}

var newBFloat16 = since("sm_80", "cvt.rn.bf16.f32 $0, $1;", &ir.Intrinsic{
	Name:     "NewBFloat16",
	Go:       []string{gpu + "NewBFloat16"},
	Operands: ir.OperandsOf(ir.F32),
	Results:  []ir.Type{ir.I16},
	PTX:      "{ " + halfRegisters + "mov.b32 r, $1; " + strings.ReplaceAll(bfloat16.narrow, "<to>", "$0") + "}",
	Host:     func(args []int64) int64 { return roundToBFloat16(math.Float32frombits(uint32(args[0]))) },
})

// roundToBFloat16 is gpu.NewBFloat16, with its result in the form of a constant.
func roundToBFloat16(x float32) int64 {
	if math.IsNaN(float64(x)) {
		return 0x7FFF
	}
	bits := math.Float32bits(x)
	return int64(int16((bits + 0x7FFF + bits>>16&1) >> 16))
}
