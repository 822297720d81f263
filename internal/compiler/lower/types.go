package lower

import (
	"go/types"

	"github.com/weft-gpu/weft/internal/abi/gotypes"
)

// The types that the functions which the compiler makes up are declared with.
var (
	rawPointer = types.Type(types.Typ[types.UnsafePointer])
	boolType   = types.Type(types.Typ[types.Bool])
	byteType   = types.Type(types.Typ[types.Byte])
	intType    = types.Type(types.Typ[types.Int])
	wordType   = types.Type(types.Typ[types.Uint64])
	stringType = types.Type(types.Typ[types.String])
	anyType    = types.Universe.Lookup("any").Type()
	errorType  = types.Universe.Lookup("error").Type()
)

// hasInfo reports whether the underlying type of t is basic, and has any of the properties in info.
func hasInfo(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

// isSigned reports whether an integer type is signed. It is true of all that are not integers.
func isSigned(t types.Type) bool { return !hasInfo(t, types.IsUnsigned) }

func isString(t types.Type) bool { return hasInfo(t, types.IsString) }

func isSlice(t types.Type) bool {
	_, ok := t.Underlying().(*types.Slice)
	return ok
}

// elemOf returns the element type of a slice, an array or a string, or what a pointer points to.
func elemOf(t types.Type) types.Type {
	if isString(t) {
		return byteType
	}
	return t.Underlying().(interface{ Elem() types.Type }).Elem()
}

// arrayBehind returns the array type that t points to, or nil if t is not a pointer to an array.
func arrayBehind(t types.Type) *types.Array {
	pointer, ok := t.Underlying().(*types.Pointer)
	if !ok {
		return nil
	}
	array, _ := pointer.Elem().Underlying().(*types.Array)
	return array
}

// tupleTypes returns the type of each variable of t.
func tupleTypes(t *types.Tuple) []types.Type {
	var all []types.Type
	for v := range t.Variables() {
		all = append(all, v.Type())
	}
	return all
}

// paramTypes returns the types of a function's parameters. The receiver of a method counts as the first.
func paramTypes(sig *types.Signature) []types.Type {
	if sig.Recv() != nil {
		return append([]types.Type{sig.Recv().Type()}, tupleTypes(sig.Params())...)
	}
	return tupleTypes(sig.Params())
}

// implements reports whether t has all methods of the interface type iface.
func implements(t, iface types.Type) bool {
	return types.Implements(t, iface.Underlying().(*types.Interface))
}

// isThreadState reports whether field is the one in which a gpu.Thread holds the state of a simulated thread.
// A GPU has no use for it: there, the methods of a thread read the hardware's registers.
func isThreadState(field *types.Var) bool {
	return field.Name() == "state" && field.Pkg() != nil && field.Pkg().Path() == gpuPath
}

// isThread reports whether t is gpu.Thread.
func isThread(t types.Type) bool { return gotypes.IsThread(t) }

// isPlain reports whether t is plain data: numbers, booleans, and arrays and structs of them.
func isPlain(t types.Type) bool { return gotypes.NotPlain(t) == nil }

// notPlain returns the part of t that keeps it from being plain data, or nil.
func notPlain(t types.Type) types.Type { return gotypes.NotPlain(t) }

// typeName writes t for a refusal or in the name of a helper, with short package names.
func typeName(t types.Type) string {
	t = types.Unalias(t)
	if name := runtimeErrorName(t); name != "" {
		return name
	}
	if iface, ok := t.(*types.Interface); ok && iface.Empty() {
		return "interface {}"
	}
	if basic, ok := t.(*types.Basic); ok {
		t = types.Typ[basic.Kind()] // byte is uint8, and rune is int32
	}
	return types.TypeString(t, (*types.Package).Name)
}
