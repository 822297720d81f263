package lower

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/source"
)

// A GPU does not panic by itself. A bad address ruins the CUDA context of the whole process, and a division by zero
// just gives some number. So each run-time panic of the specification needs an explicit check, even those that the
// Go compiler leaves to the processor. The messages are the Go runtime's, word for word.

const (
	nilText      = "invalid memory address or nil pointer dereference"
	overflowText = "integer overflow"
	divideText   = "integer divide by zero"

	nilPanicText  = "panic called with nil argument"
	assertionText = "interface conversion: "
)

// bound is a kind of bounds check. In its messages, the host puts the index for %x and the limit for %y.
type bound struct {
	text     string
	negative string // the message if the index is below zero
}

var (
	// x[i]
	indexBound = bound{
		text:     "index out of range [%x] with length %y",
		negative: "index out of range [%x]",
	}

	// x[low:high]. The limit of high is the length of a string or an array, but the capacity of a slice.
	sliceLenBound = bound{
		text:     "slice bounds out of range [:%x] with length %y",
		negative: "slice bounds out of range [:%x]",
	}
	sliceCapBound = bound{
		text:     "slice bounds out of range [:%x] with capacity %y",
		negative: "slice bounds out of range [:%x]",
	}
	sliceLowBound = bound{
		text:     "slice bounds out of range [%x:%y]",
		negative: "slice bounds out of range [%x:]",
	}

	// x[low:high:max]
	slice3LenBound = bound{
		text:     "slice bounds out of range [::%x] with length %y",
		negative: "slice bounds out of range [::%x]",
	}
	slice3CapBound = bound{
		text:     "slice bounds out of range [::%x] with capacity %y",
		negative: "slice bounds out of range [::%x]",
	}
	slice3HighBound = bound{
		text:     "slice bounds out of range [:%x:%y]",
		negative: "slice bounds out of range [:%x:]",
	}
	slice3LowBound = bound{
		text:     "slice bounds out of range [%x:%y:]",
		negative: "slice bounds out of range [%x::]",
	}

	// make([]T, n, c) with a constant c, which go/ssa turns into new([c]T)[:n]
	makeBound = bound{text: "makeslice: cap out of range", negative: "makeslice: len out of range"}

	// [N]T(x) and (*[N]T)(x)
	arrayLengthBound = bound{
		text: "cannot convert slice with length %y to array or pointer to array with length %x",
	}
)

// check panics with message unless cond holds. All run-time checks come through here, so that one place decides
// which are left out.
func (f *function) check(cond *ir.Value, message ir.Message, operands ...*ir.Value) {
	turnedOff := message.Bounds && !f.BoundsChecks
	if turnedOff || f.inRuntime() {
		return
	}
	f.Check(cond, &message, operands...)
}

// inRuntime reports whether the function is one of package devrt. Those record panics, so they must raise none.
func (f *function) inRuntime() bool {
	return f.fn != nil && f.fn.Pkg != nil && f.fn.Pkg.Pkg.Path() == source.RuntimePath
}

// checkThat panics with a fixed text unless cond holds.
func (f *function) checkThat(cond *ir.Value, text string) { f.check(cond, *ir.NewMessage(text)) }

// checkNotNil panics if a pointer is nil, or the key of an interface is 0.
func (f *function) checkNotNil(p *ir.Value) { f.checkThat(f.isNotZero(p), nilText) }

// operand is an index, a bound or a length that has been widened to 64 bits.
type operand struct {
	*ir.Value
	signed bool // its Go type is, so a message may have to show it as negative
}

// widen extends an integer of type t to 64 bits. An index may have any integer type, and it must be extended by the
// sign of that type: otherwise the uint8 200 would become -56.
func (f *function) widen(t types.Type, x *ir.Value) operand {
	signed := isSigned(t)
	return operand{Value: f.Resize(x, ir.I64, signed), signed: signed}
}

// widened is [function.widen] for an operand of go/ssa.
func (f *function) widened(x ssa.Value) operand { return f.widen(x.Type(), f.scalar(x)) }

// checkBound requires 0 <= x < limit of an index, and 0 <= x <= limit of any other kind of bound.
//
// One unsigned comparison tests both ends. A limit is never negative, and a negative x, read as unsigned, is above
// every such limit.
func (f *function) checkBound(kind bound, x operand, limit *ir.Value) {
	op := ir.OpULe
	if kind == indexBound {
		op = ir.OpULt
	}
	message := ir.Message{Message: record.Message{Text: kind.text, Operands: true}, Bounds: true}
	if x.signed || kind == makeBound {
		message.Negative = kind.negative
	}
	f.check(f.Binary(op, x.Value, limit), message, x.Value, limit)
}
