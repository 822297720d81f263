package gotypes

import (
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
)

// described is the [abi.Type] of a type in source.
type described struct {
	typ types.Type
}

// TypeOf describes a type in source.
func TypeOf(t types.Type) abi.Type {
	return described{typ: t}
}

// Source returns the type that t describes. It must have come from [TypeOf].
func Source(t abi.Type) types.Type {
	return t.(described).typ
}

// basicKinds holds reflect's kind for each predeclared type.
var basicKinds = map[types.BasicKind]reflect.Kind{
	types.Bool:          reflect.Bool,
	types.Int:           reflect.Int,
	types.Int8:          reflect.Int8,
	types.Int16:         reflect.Int16,
	types.Int32:         reflect.Int32,
	types.Int64:         reflect.Int64,
	types.Uint:          reflect.Uint,
	types.Uint8:         reflect.Uint8,
	types.Uint16:        reflect.Uint16,
	types.Uint32:        reflect.Uint32,
	types.Uint64:        reflect.Uint64,
	types.Uintptr:       reflect.Uintptr,
	types.Float32:       reflect.Float32,
	types.Float64:       reflect.Float64,
	types.Complex64:     reflect.Complex64,
	types.Complex128:    reflect.Complex128,
	types.String:        reflect.String,
	types.UnsafePointer: reflect.UnsafePointer,
}

// Kind returns reflect.Invalid for what no value has at run time, such as a tuple or the type of nil.
func (d described) Kind() reflect.Kind {
	switch t := types.Default(d.typ).Underlying().(type) {
	case *types.Basic:
		return basicKinds[t.Kind()]
	case *types.Array:
		return reflect.Array
	case *types.Chan:
		return reflect.Chan
	case *types.Signature:
		return reflect.Func
	case *types.Interface:
		return reflect.Interface
	case *types.Map:
		return reflect.Map
	case *types.Pointer:
		return reflect.Pointer
	case *types.Slice:
		return reflect.Slice
	case *types.Struct:
		return reflect.Struct
	}
	return reflect.Invalid
}

func (d described) PkgPath() string {
	named, ok := types.Unalias(d.typ).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return ""
	}
	return named.Obj().Pkg().Path()
}

func (d described) Name() string {
	return strings.TrimPrefix(linkName(d.typ), d.PkgPath()+".")
}

func (d described) String() string  { return types.TypeString(d.typ, (*types.Package).Name) }
func (d described) Size() int64     { return Sizes.Sizeof(d.typ) }
func (d described) Align() int64    { return Sizes.Alignof(d.typ) }
func (d described) Len() int64      { return d.typ.Underlying().(*types.Array).Len() }
func (d described) Slice() abi.Type { return TypeOf(types.NewSlice(d.typ)) }

func (d described) Identical(other abi.Type) bool    { return types.Identical(d.typ, Source(other)) }
func (d described) AssignableTo(other abi.Type) bool { return types.AssignableTo(d.typ, Source(other)) }

func (d described) HasMethods() bool {
	return d.typ.Underlying().(*types.Interface).NumMethods() > 0
}

// directions holds reflect's direction for each of go/types.
var directions = [...]reflect.ChanDir{
	types.SendRecv: reflect.BothDir, types.SendOnly: reflect.SendDir, types.RecvOnly: reflect.RecvDir,
}

func (d described) Marks() (marks string) {
	switch t := d.typ.Underlying().(type) {
	case *types.Chan:
		return directions[t.Dir()].String()
	case *types.Signature:
		if t.Variadic() {
			return "..."
		}
	case *types.Struct:
		for i := range t.NumFields() {
			marks += t.Tag(i)
		}
	}
	return marks
}

func (d described) Elem() abi.Type {
	if d.Kind() == reflect.String {
		return TypeOf(types.Typ[types.Byte])
	}
	container := d.typ.Underlying().(interface{ Elem() types.Type })
	return TypeOf(container.Elem())
}

func (d described) Key() abi.Type { return TypeOf(d.typ.Underlying().(*types.Map).Key()) }

func (d described) Fields() []abi.Field {
	var fields []abi.Field
	for field := range d.typ.Underlying().(*types.Struct).Fields() {
		fields = append(fields, abi.Field{Name: field.Name(), Type: TypeOf(field.Type())})
	}
	return fields
}

func (d described) Offsets() []int64 {
	fields := d.typ.Underlying().(*types.Struct).Fields()
	return Sizes.Offsetsof(slices.Collect(fields))
}

func (d described) Signature() (params, results []abi.Type) {
	signature := d.typ.Underlying().(*types.Signature)
	for param := range signature.Params().Variables() {
		params = append(params, TypeOf(param.Type()))
	}
	for result := range signature.Results().Variables() {
		results = append(results, TypeOf(result.Type()))
	}
	return params, results
}

// Parts returns the types that an unnamed type is made of. It does not look into interfaces.
func Parts(t types.Type) []types.Type {
	var variables []*types.Var
	switch t := t.(type) {
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Struct:
		variables = slices.Collect(t.Fields())
	case *types.Signature:
		variables = slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables())
	}

	var parts []types.Type
	for _, v := range variables {
		parts = append(parts, v.Type())
	}
	return parts
}

// IsMap reports whether t is a map, with or without a name.
func IsMap(t types.Type) bool {
	_, ok := t.Underlying().(*types.Map)
	return ok
}
