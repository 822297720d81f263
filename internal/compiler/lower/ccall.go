package lower

import (
	"fmt"
	"go/types"

	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// A C function is not called directly, but through a small function that is written at the link, the glue; see
// [ir.Extern]. That takes the address at which to put what the function returns, and then the arguments:
//
//	number, pointer    as it is
//	boolean            as an integer
//	struct, array      by the address of a copy; so is a complex number
//	slice, string      as two arguments: a pointer, and an int64 for the length
//	gpu.Thread         not at all
//
// Under Numba's convention the C function returns a status, which is 0 if all went well. It takes the address of its
// real result as an extra first argument:
//
//	func scale(x float32) float32    →    float scale(float x)                 abi=c
//	                                      int scale(float *result, float x)    abi=numba

// cResultRoom is the least size, and the alignment, of the memory for a result. There is some even without a result,
// because under Numba's convention a void function may write there too.
const cResultRoom = 16

// cCall is a call of a C function that is being put together.
type cCall struct {
	*ir.Extern
	numba    bool  // it follows Numba's convention
	operands value // what the glue is given for each of Params
}

// callC builds the whole body of a function that calls c with args. It fails if C cannot take or return their types.
func (f *function) callC(c *cCall, args []value) error {
	resultType, err := f.declareCResult(c)
	if err != nil {
		return err
	}
	held := f.layout(resultType)
	size := max(held.size, cResultRoom)
	result := f.Alloca(ir.Slot{Size: size, Align: cResultRoom})
	f.Zero(result, f.Int64(size), held.align)

	returned := result // where the glue puts what the C function returns
	if c.numba {
		statusType := types.Typ[types.Int32]
		f.passToC(c, types.NewPointer(resultType), "the address of the result,", value{result})
		c.Result, _ = f.cType(statusType, "the status")
		returned = f.slot(statusType, "")
	}
	if err := f.passAllToC(c, args); err != nil {
		return err
	}

	f.externs++
	glue := &ir.Intrinsic{
		Name:   fmt.Sprintf("weft_call%d_%s", f.externs, c.Name),
		Effect: ir.Cooperate, // for all that is known, it waits for other threads
		Extern: c.Extern,
	}
	f.Intrinsic(glue, append(value{returned}, c.operands...)...)
	if c.numba {
		f.checkCStatus(c, returned)
	}
	f.ret([]value{f.part(resultType, result)})
	return nil
}

// declareCResult notes in c what the Go function returns, and gives its type. That is struct{} if it returns nothing.
func (f *function) declareCResult(c *cCall) (types.Type, error) {
	if len(f.results) == 0 {
		c.Result = ir.CType{Kind: ir.CVoid, Go: "no result"}
		return types.NewStruct(nil, nil), nil
	}
	described, ok := f.cType(f.results[0], "the result")
	if !ok || len(f.results) > 1 {
		return nil, fmt.Errorf("a C function cannot return %s", typeName(f.fn.Signature.Results()))
	}
	c.Result = described
	return f.results[0], nil
}

// passAllToC adds the arguments of the Go function to c.
func (f *function) passAllToC(c *cCall, args []value) error {
	sig := f.fn.Signature
	for i, t := range paramTypes(sig) {
		name := paramWords(sig, i)
		switch {
		case gotypes.IsThread(t):
			// C has threadIdx and its kin instead.
		case isString(t), isSlice(t) && isPlain(elemOf(t)):
			f.passToC(c, types.NewPointer(elemOf(t)), "the start of "+name+",", value{args[i].start()})
			f.passToC(c, types.Typ[types.Int64], "the length of "+name+",", value{args[i].length()})
		default:
			if !f.passToC(c, t, name, args[i]) {
				return fmt.Errorf("%s has type %s, which a C function cannot take", name, typeName(t))
			}
		}
	}
	return nil
}

// paramWords returns how a message names number i of the [paramTypes] of sig.
func paramWords(sig *types.Signature, i int) string {
	if sig.Recv() != nil {
		if i == 0 {
			return "the receiver"
		}
		i--
	}
	return "parameter " + sig.Params().At(i).Name()
}

// passToC adds v, which is a t, to the arguments of c. It reports whether C can take it. Name is for messages.
func (f *function) passToC(c *cCall, t types.Type, name string, v value) bool {
	param, ok := f.cType(t, name)
	if !ok {
		return false
	}

	var operand *ir.Value
	switch param.Kind {
	case ir.CStruct:
		operand = f.inMemory(t, v)
	case ir.CInt:
		operand = f.Resize(v.scalar(), param.InGlue(), isSigned(t))
	case ir.CBool:
		operand = f.Resize(v.scalar(), param.InGlue(), false)
	default:
		operand = v.scalar()
	}
	c.Params = append(c.Params, param)
	c.operands = append(c.operands, operand)
	return true
}

// checkCStatus panics unless the status at p, which a function of Numba's convention has returned, is 0.
func (f *function) checkCStatus(c *cCall, p *ir.Value) {
	status := f.Resize(f.Load(ir.I32, p), ir.I64, true)
	text := c.Name + " returned status %x"
	message := ir.Message{Message: record.Message{Text: text, Negative: text, Operands: true}}
	message.Fatal = true
	f.check(f.isZero(status), message, status)
}

// cType describes t for C, and reports whether C can pass it as one value. Name is for messages.
func (l *lowerer) cType(t types.Type, name string) (ir.CType, bool) {
	held := l.layout(t)
	c := ir.CType{Kind: cKindOf(t), Size: held.size, Align: held.align, Go: name + " " + typeName(t)}
	if pointer, ok := t.Underlying().(*types.Pointer); ok && hasInfo(pointer.Elem(), types.IsInteger|types.IsFloat) {
		elem, _ := l.cType(pointer.Elem(), "")
		c.Elem = &elem
	}
	if c.Kind == ir.CPointer {
		return c, true
	}
	return c, isPlain(t) && c.Size > 0 // C++ has no type of size 0
}

// cKindOf returns the class of C types that t would be passed as.
func cKindOf(t types.Type) ir.CKind {
	_, isPointer := t.Underlying().(*types.Pointer)
	switch {
	case isPointer, types.Identical(t.Underlying(), rawPointer):
		return ir.CPointer
	case hasInfo(t, types.IsBoolean):
		return ir.CBool
	case hasInfo(t, types.IsInteger):
		return ir.CInt
	case hasInfo(t, types.IsFloat):
		return ir.CFloat
	}
	return ir.CStruct
}
