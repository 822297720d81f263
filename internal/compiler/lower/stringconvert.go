package lower

import (
	"go/types"
	"unicode/utf8"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// string(b) and []byte(s) copy the bytes, because a string must never change, and a slice may. In general that needs
// a heap. A kernel can do without one in two ways:
//
//   - If nobody could tell, the result shares the bytes: string(b) == "GET", or "for _, c := range []byte(s)".
//   - If the number of bytes has a constant bound, the copy goes in the frame: string(array[:n]).

// convertString lowers a conversion to or from a string type.
func (f *function) convertString(instr *ssa.Convert) value {
	from, to := instr.X.Type(), instr.Type()
	x := f.value(instr.X)
	switch {
	case isString(from) && isString(to):
		return x
	case hasInfo(from, types.IsInteger):
		start := f.roomFor(to, utf8.UTFMax)
		r := f.widen(from, x.scalar()) // not cut to 32 bits, which could make a valid rune of an invalid one
		return stringValue(start, f.callRuntime("EncodeRune", start, r.Value).scalar())
	case f.elemSize(from) != 1 || f.elemSize(to) != 1: // one of them is a []rune
		return f.convertRunes(instr)
	}

	start := x.start()
	if !f.mayShareBytes(instr) {
		start = f.roomForCopy(instr, x.length())
		f.copyBytes(start, x)
	}
	if isString(to) {
		return stringValue(start, x.length())
	}
	return sliceValue(start, x.length(), x.length())
}

// roomForCopy returns memory for the length bytes of a conversion's result, in the frame if it can.
func (f *function) roomForCopy(instr *ssa.Convert, length *ir.Value) *ir.Value {
	if length.IsConst() {
		return f.roomFor(instr.Type(), length.Bits)
	}
	if slice, ok := instr.X.(*ssa.Slice); ok {
		if array := arrayBehind(slice.X.Type()); array != nil { // array[i:j] is no longer than the array
			return f.roomFor(instr.Type(), array.Len())
		}
	}
	return f.allocate(length, "converting "+typeName(instr.X.Type())+" to "+typeName(instr.Type()))
}

// roomFor returns a slot for that many bytes of a string or a slice of type t.
func (f *function) roomFor(t types.Type, bytes int64) *ir.Value {
	return f.slot(types.NewArray(byteType, bytes), "this "+typeName(t))
}
