package source

import (
	"go/types"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// bindings holds what each type parameter stands for.
type bindings map[*types.TypeParam]binding

// binding is a type of the running program, or else of the source.
type binding struct {
	built  reflect.Type
	source types.Type
}

// basicKinds gives go/types' name for each kind of basic type.
var basicKinds = map[reflect.Kind]types.BasicKind{
	reflect.Bool:          types.Bool,
	reflect.Int:           types.Int,
	reflect.Int8:          types.Int8,
	reflect.Int16:         types.Int16,
	reflect.Int32:         types.Int32,
	reflect.Int64:         types.Int64,
	reflect.Uint:          types.Uint,
	reflect.Uint8:         types.Uint8,
	reflect.Uint16:        types.Uint16,
	reflect.Uint32:        types.Uint32,
	reflect.Uint64:        types.Uint64,
	reflect.Uintptr:       types.Uintptr,
	reflect.Float32:       types.Float32,
	reflect.Float64:       types.Float64,
	reflect.Complex64:     types.Complex64,
	reflect.Complex128:    types.Complex128,
	reflect.String:        types.String,
	reflect.UnsafePointer: types.UnsafePointer,
}

// match reports whether t, a type in the source, describes the run-time type r, and binds the type parameters that
// it meets. So func([]T) describes func([]float32), with T bound to float32.
//
// It is not exact: it does not compare the packages of named types, or the methods of interfaces.
func match(r reflect.Type, t types.Type) (bindings, bool) {
	m := matcher{bound: bindings{}, seen: map[*types.Named]reflect.Type{}}
	matches := m.match(r, t)
	return m.bound, matches
}

// matcher is the state of one call of match.
type matcher struct {
	bound bindings
	seen  map[*types.Named]reflect.Type // pairs that have been met, which ends the walk of a recursive type
}

func (m *matcher) match(r reflect.Type, t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		if m.bound[t].built == nil {
			m.bound[t] = binding{built: r}
		}
		return m.bound[t].built == r

	case *types.Named:
		// Reflect gives type arguments only as text in the name, so they are bound by way of the structure.
		name, _, _ := strings.Cut(r.Name(), "[")
		if name != t.Obj().Name() {
			return false
		}
		if m.seen[t] == r {
			return true
		}
		m.seen[t] = r
		return m.matchStructure(r, t.Underlying())

	default:
		// Go/types counts unsafe.Pointer as a basic type, and reflect as one of package unsafe.
		isDeclared := r.PkgPath() != "" && r.PkgPath() != "unsafe"
		return !isDeclared && m.matchStructure(r, t)
	}
}

// matchStructure is match for the underlying types.
func (m *matcher) matchStructure(r reflect.Type, t types.Type) bool {
	switch t := t.(type) {
	case *types.Basic:
		return basicKinds[r.Kind()] == t.Kind()
	case *types.Pointer:
		return r.Kind() == reflect.Pointer && m.match(r.Elem(), t.Elem())
	case *types.Slice:
		return r.Kind() == reflect.Slice && m.match(r.Elem(), t.Elem())
	case *types.Array:
		return r.Kind() == reflect.Array && int64(r.Len()) == t.Len() && m.match(r.Elem(), t.Elem())
	case *types.Map:
		return r.Kind() == reflect.Map && m.match(r.Key(), t.Key()) && m.match(r.Elem(), t.Elem())
	case *types.Chan:
		return r.Kind() == reflect.Chan && m.match(r.Elem(), t.Elem())
	case *types.Interface:
		return r.Kind() == reflect.Interface
	case *types.Struct:
		return r.Kind() == reflect.Struct && m.matchFields(r, t)
	case *types.Signature:
		return r.Kind() == reflect.Func && r.IsVariadic() == t.Variadic() &&
			m.matchTuple(r.Ins(), t.Params()) && m.matchTuple(r.Outs(), t.Results())
	}
	return false
}

func (m *matcher) matchFields(r reflect.Type, t *types.Struct) bool {
	if r.NumField() != t.NumFields() {
		return false
	}
	for i := range t.NumFields() {
		built, declared := r.Field(i), t.Field(i)
		if built.Name != declared.Name() || !m.match(built.Type, declared.Type()) {
			return false
		}
	}
	return true
}

// matchTuple matches the parameters, or the results, of a function.
func (m *matcher) matchTuple(built iter.Seq[reflect.Type], declared *types.Tuple) bool {
	matchOne := func(r reflect.Type, v *types.Var) bool { return m.match(r, v.Type()) }
	return slices.EqualFunc(slices.Collect(built), slices.Collect(declared.Variables()), matchOne)
}
