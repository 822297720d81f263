package nvvm

import (
	"fmt"
	"math"
	"strings"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// The numbers of the address spaces, besides the generic one.
const (
	globalSpace   = 1
	sharedSpace   = 3
	constantSpace = 4
)

// pointerInto returns the type of an address within one space.
func pointerInto(space int) string { return fmt.Sprintf("i8 addrspace(%d)*", space) }

// memoryType returns the type in which a value is stored. It differs for a boolean, which takes a whole byte.
func memoryType(t ir.Type) string {
	if t == ir.Bool {
		return intrinsic.LLVMType(ir.I8)
	}
	return intrinsic.LLVMType(t)
}

// bytesType returns a type of that size.
func bytesType(size int64) string { return fmt.Sprintf("[%d x i8]", size) }

// alignedType returns a type of that size and alignment.
// Past a word, only the attribute of a parameter can say the alignment.
func alignedType(size, align int64) string {
	align = min(align, ir.I64.Size())
	return fmt.Sprintf("[%d x i%d]", size/align, 8*align)
}

// operand returns how an instruction refers to v.
func (e *emitter) operand(v *ir.Value) string {
	switch v.Op {
	case ir.OpConst:
		return constant(v)
	case ir.OpGlobal:
		return e.address(v.Global())
	case ir.OpContext:
		return contextName
	case ir.OpLaunchTag:
		return tagName
	}
	return "%" + v.String()
}

// typed returns a list of operands, each after its type.
func (e *emitter) typed(values ...*ir.Value) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = intrinsic.LLVMType(v.Type) + " " + e.operand(v)
	}
	return list(texts)
}

func constant(v *ir.Value) string {
	switch {
	case v.Type == ir.F32 && math.IsNaN(ir.FloatOf(v.Type, v.Bits)): // going through float64 could change its bits
		return fmt.Sprintf("bitcast (i32 %d to float)", int32(v.Bits))
	case v.Type.IsFloat(): // LLVM takes the bits of a float64 for either type
		return fmt.Sprintf("0x%016X", math.Float64bits(ir.FloatOf(v.Type, v.Bits)))
	case v.Type == ir.Ptr && v.Bits == 0:
		return "null"
	case v.Type == ir.Ptr:
		return fmt.Sprintf("inttoptr (i64 %d to i8*)", v.Bits)
	}
	return v.String()
}

func list(items []string) string { return strings.Join(items, ", ") }

// quote writes s as a string of LLVM, in which any byte may be a backslash and two hex digits.
func quote(s string) string {
	var out strings.Builder
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			fmt.Fprintf(&out, `\%02X`, c)
		} else {
			out.WriteByte(c)
		}
	}
	return `"` + out.String() + `"`
}
