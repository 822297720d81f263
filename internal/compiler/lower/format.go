package lower

import (
	"go/types"
	"math"
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/internal/abi/gotypes"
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
		all := slices.Concat(args[0], operands, args[1], args[2])
		target := f.function(put)
		return f.Call(target, all[:len(target.Params)]...) // only what has parts needs to know its place
	}
	hasFormatter := func(t types.Type) bool {
		return hasInfo(t, types.IsConstType) || isList(t) || hasAddress(t) && !gotypes.IsMap(t)
	}
	return byOpenedType(1, hasFormatter, answer)(f, c)
}

// formatterFor returns the name of the function that formats a t, and the arguments that describe the value.
func (f *function) formatterFor(t types.Type, data *ir.Value) (name string, operands value) {
	switch {
	case t == nil:
		return "putOther", nil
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
	if s, isStruct := t.Underlying().(*types.Struct); isStruct {
		return "putStruct", append(x, f.Int64(int64(s.NumFields())))
	}
	if gotypes.IsMap(t) {
		return "putMap", append(x, f.isZero(data))
	}
	if !isList(t) {
		return "putPointer", append(x, f.Bool(isPointer(t) && hasParts(elemOf(t))))
	}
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

// hasAddress reports whether %p suits a t.
func hasAddress(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Chan, *types.Signature:
		return true
	}
	return types.Identical(t.Underlying(), rawPointer)
}

// addressOf is a case of fmt.addressOf.
func (f *function) addressOf(t types.Type, data *ir.Value, _ []value) value {
	if t == nil {
		return value{f.Int64(0), f.Bool(false)}
	}
	return value{f.Bits(f.unbox(t, data)[0]), f.Bool(true)}
}

func isOrdered(t types.Type) bool { return hasInfo(t, types.IsOrdered|types.IsBoolean) }

// orderOf is a case of fmt.orderOf.
func (f *function) orderOf(t types.Type, data *ir.Value, _ []value) value {
	bits, number, text := f.Int64(0), f.Const(ir.F64, 0), f.stringConstant("")
	switch {
	case t == nil:
	case isString(t):
		text = f.unbox(t, data)
	case hasInfo(t, types.IsFloat):
		number = f.convertScalar(f.unbox(t, data).scalar(), ir.F64, true, true)
	case hasInfo(t, types.IsBoolean):
		bits = f.Resize(f.unbox(t, data).scalar(), ir.I64, false)
	case isSigned(t):
		bits = f.Binary(ir.OpXor, f.integerOf(t, data, nil)[0], f.Int64(math.MinInt64))
	default:
		bits = f.integerOf(t, data, nil)[0]
	}
	return slices.Concat(value{bits, number}, text, value{f.Bool(t != nil)})
}

// typeText is a case of fmt.typeText.
func (f *function) typeText(t types.Type, _ *ir.Value, _ []value) value {
	if t == nil {
		return f.stringConstant("<nil>")
	}
	return f.stringConstant(runtimeText(t))
}
