package lower

import (
	"go/types"
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This file has the cases of the functions that the stand-in for package fmt declares; see reflect.go.
// They serve fmt.Sprintf and its kin. What fmt.Printf prints, the host formats (print.go).

// putValue expands the function of that name, which hands a value to the stand-in's function for its kind.
func (f *function) putValue(c *call) value {
	answer := func(f *function, t types.Type, data *ir.Value, args []value) value {
		name, operands := f.formatterFor(t, data)
		put := f.prog.PackageFunc(packageOf(c.fn), name)
		if put == nil { // this attempt will be made again
			return value{f.Bool(false)}
		}
		return f.Call(f.function(put), slices.Concat(args[0], operands, args[1])...)
	}
	hasFormatter := func(t types.Type) bool {
		return hasInfo(t, types.IsConstType) || isList(t) || isPointer(t)
	}
	return byType(1, hasFormatter, answer)(f, c)
}

// formatterFor returns the name of the function that formats a t, and the arguments that describe the value.
func (f *function) formatterFor(t types.Type, data *ir.Value) (name string, operands value) {
	switch {
	case t == nil:
		return "putOther", value{f.Bool(false)}
	case isPointer(t):
		return "putOther", value{f.isZero(data)}
	case hasInfo(t, types.IsInteger):
		return "putInteger", f.integerOf(t, data, nil)[:2]
	case hasInfo(t, types.IsBoolean):
		return "putBool", f.unbox(t, data)
	case isString(t):
		return "putString", f.unbox(t, data)
	case hasInfo(t, types.IsFloat|types.IsComplex):
		parts := f.unbox(t, data)
		for _, part := range parts {
			operands = append(operands, f.convertScalar(part, ir.F64, true, true))
		}
		operands = append(operands, f.Int64(8*parts[0].Type.Size()))
		if len(parts) > 1 {
			return "putComplex", operands
		}
		return "putFloat", operands
	}

	x := interfaceValue(f.Int64(f.typeKey(t)), data)
	ofBytes := f.Bool(kindOf(elemOf(t)) == reflect.Uint8)
	if array, ok := t.Underlying().(*types.Array); ok {
		return "putList", append(x, f.Int64(array.Len()), f.Bool(false), ofBytes)
	}
	s := f.unbox(t, data)
	return "putList", append(x, s.length(), f.isZero(s.start()), ofBytes)
}

// isList reports whether t is a slice or an array.
func isList(t types.Type) bool {
	_, isArray := t.Underlying().(*types.Array)
	return isArray || isSlice(t)
}

func isInteger(t types.Type) bool { return hasInfo(t, types.IsInteger) }

// integerOf is a case of fmt.integerOf.
func (f *function) integerOf(t types.Type, data *ir.Value, _ []value) value {
	if t == nil {
		return value{f.Int64(0), f.Bool(false), f.Bool(false)}
	}
	bits := f.Resize(f.unbox(t, data).scalar(), ir.I64, isSigned(t))
	return value{bits, f.Bool(isSigned(t)), f.Bool(true)}
}

// listElement is a case of fmt.element. The element serves as its own box, as it is only read, and at once.
func (f *function) listElement(t types.Type, data *ir.Value, index []value) value {
	if t == nil {
		return f.zero(anyType)
	}
	elem := elemOf(t)
	start := data
	if isSlice(t) {
		start = f.unbox(t, data).start()
	} else if f.heldDirectly(t) {
		start = f.inMemory(t, value{data})
	}
	p := f.Index(start, index[0].scalar(), f.layout(elem).size)
	switch {
	case types.IsInterface(elem):
		return f.load(elem, p)
	case f.heldDirectly(elem):
		return f.makeInterface(elem, f.load(elem, p))
	}
	f.noteBoxed(elem)
	return interfaceValue(f.Int64(f.typeKey(elem)), p)
}

// typeText is a case of fmt.typeText.
func (f *function) typeText(t types.Type, _ *ir.Value, _ []value) value {
	if t == nil {
		return f.stringConstant("<nil>")
	}
	return f.stringConstant(runtimeText(t))
}
