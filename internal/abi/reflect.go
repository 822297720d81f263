package abi

import (
	"reflect"
	"sync"
)

// reflected is the [Type] of a type in the running program. There is one for each type, and it keeps what has been
// worked out about it, so that a launch neither plans again nor allocates.
type reflected struct {
	typ reflect.Type

	// Each of these is made at its first use. Making them at once would never end for a type that refers to itself.
	elem   func() Type
	fields func() []Field
	form   func() *Form
	plan   func() *Plan
}

// allReflected maps each reflect.Type that has been described to its *reflected.
var allReflected sync.Map

// TypeOf describes a type of the running program.
func TypeOf(t reflect.Type) Type {
	if known, ok := allReflected.Load(t); ok {
		return known.(*reflected)
	}

	r := &reflected{typ: t}
	r.elem = sync.OnceValue(r.describeElem)
	r.fields = sync.OnceValue(r.describeFields)
	r.form = sync.OnceValue(func() *Form { return formOf(r) })
	r.plan = sync.OnceValue(func() *Plan { return planOf(r) })

	first, _ := allReflected.LoadOrStore(t, r)
	return first.(*reflected)
}

// Reflect returns the type that t describes. It must have come from [TypeOf].
func Reflect(t Type) reflect.Type {
	return t.(*reflected).typ
}

func (r *reflected) Kind() reflect.Kind { return r.typ.Kind() }
func (r *reflected) Name() string       { return r.typ.Name() }
func (r *reflected) String() string     { return r.typ.String() }
func (r *reflected) Size() int64        { return int64(r.typ.Size()) }
func (r *reflected) Align() int64       { return int64(r.typ.Align()) }
func (r *reflected) Elem() Type         { return r.elem() }
func (r *reflected) Len() int64         { return int64(r.typ.Len()) }
func (r *reflected) Fields() []Field    { return r.fields() }
func (r *reflected) HasMethods() bool   { return r.typ.NumMethod() > 0 }
func (r *reflected) Key() Type          { return TypeOf(r.typ.Key()) }
func (r *reflected) Slice() Type        { return TypeOf(reflect.SliceOf(r.typ)) }

func (r *reflected) Identical(other Type) bool { return r == other }
func (r *reflected) AssignableTo(other Type) bool {
	return r == other || r.typ.AssignableTo(Reflect(other))
}

func (r *reflected) PkgPath() string {
	if path := r.typ.PkgPath(); path != "unsafe" {
		return path
	}
	return ""
}

func (r *reflected) Offsets() []int64 {
	var offsets []int64
	for field := range r.typ.Fields() {
		offsets = append(offsets, int64(field.Offset))
	}
	return offsets
}

func (r *reflected) Signature() (params, results []Type) {
	for param := range r.typ.Ins() {
		params = append(params, TypeOf(param))
	}
	for result := range r.typ.Outs() {
		results = append(results, TypeOf(result))
	}
	return params, results
}

func (r *reflected) Marks() (marks string) {
	switch kind := r.typ.Kind(); {
	case kind == reflect.Chan:
		return r.typ.ChanDir().String()
	case kind == reflect.Func && r.typ.IsVariadic():
		return "..."
	case kind == reflect.Struct:
		for field := range r.typ.Fields() {
			marks += string(field.Tag)
		}
	}
	return marks
}

func (r *reflected) describeElem() Type {
	if r.typ.Kind() == reflect.String {
		return TypeOf(reflect.TypeFor[byte]())
	}
	return TypeOf(r.typ.Elem())
}

func (r *reflected) describeFields() []Field {
	var fields []Field
	for field := range r.typ.Fields() {
		fields = append(fields, Field{Name: field.Name, Type: TypeOf(field.Type)})
	}
	return fields
}
