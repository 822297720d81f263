package abi

import (
	"fmt"
	"reflect"
	"slices"
)

// Argument is what the rule needs to know about a value that is given for a parameter, or for a part of one.
// A launch reads it from the value, and the tools from source. The zero Argument is nil.
type Argument struct {
	Type    Type // the dynamic type, so never an interface
	NilFunc bool // the value is a func, and is nil

	// BufferOf is T if the value is a *weft.Buffer[T], or embeds one. Only a form that TakesBuffer looks at it.
	BufferOf Type

	// ViewOf is T if the value is a weft.View[T], or embeds one. Only a form that has a ViewRank looks at these.
	ViewOf   Type
	ViewRank int   // 0 if it is not known, as the type does not show it
	ViewErr  error // the mistake in making the view, if there was one
}

// Way is how an argument gets into the frame.
type Way uint8

const (
	// ByCopy copies plain data.
	ByCopy Way = iota
	// ByConversion stores a bool or a number as another type. That can still fail for its value: see [Convert].
	ByConversion

	// NilMemory leaves the words of a pointer or slice zero.
	NilMemory
	// HostMemory passes the elements that the argument points to, which may be a nil pointer or slice.
	HostMemory
	// BufferMemory passes the elements of a buffer.
	BufferMemory

	// ByLink copies the words of a string, a pointer or a slice. A slice's capacity becomes its length.
	ByLink

	// HostView passes a view of package gpu, and the host's elements under it.
	HostView
	// BufferView passes a weft.View as a view of package gpu.
	BufferView

	// BindNil compiles the kernel for a nil func or interface.
	BindNil
	// BindFunc compiles the kernel for the function that is given.
	BindFunc
	// BindType compiles the kernel for the type that an interface holds. The argument is then fitted to the
	// form that [Form.Held] returns, at the end of the frame.
	BindType

	// ByField fits a field of the argument to each field of the form: the one that [Form.FieldFor] returns.
	ByField
	// ByElement fits each element of the argument to the form's Elem.
	ByElement

	// NumWays lets tests go over all ways.
	NumWays
)

// Fit decides whether an argument may be given for a form, and in which way. It looks at the outermost level only:
// the ways say how to go on to what is inside.
//
// Its errors, like all that concern an argument, are written to follow the words "parameter x".
func (f *Form) Fit(arg *Argument) (Way, error) {
	switch f.Kind {
	case Plain:
		return fitPlain(f.Type, arg.Type)
	case Memory:
		return f.fitMemory(arg)
	case Bound:
		return f.fitBound(arg)
	case Struct:
		if f.ViewRank > 0 {
			return f.fitView(arg)
		}
		return f.fitStruct(arg.Type)
	case Array:
		return f.fitArray(arg.Type)
	case Linked:
		return f.fitLinked(arg.Type)
	default:
		panic(Unknown(f.Kind))
	}
}

func mismatch(param, given Type) error {
	if given == nil {
		return fmt.Errorf("has type %v, and the argument is nil", param)
	}
	return fmt.Errorf("has type %v, and the argument has type %v", param, given)
}

func fitPlain(param, given Type) (Way, error) {
	switch {
	case given == nil:
		return 0, mismatch(param, given)
	case given.AssignableTo(param):
		return ByCopy, nil
	case standsAsConstant(given, param):
		return ByConversion, nil
	}
	return 0, mismatch(param, given)
}

func (f *Form) fitMemory(arg *Argument) (Way, error) {
	elem := f.Elem.Type
	switch {
	case arg.Type == nil:
		return NilMemory, nil
	case arg.BufferOf != nil && arg.BufferOf.Identical(elem):
		return BufferMemory, nil
	case arg.Type.Kind() == f.Type.Kind() && arg.Type.Elem().Identical(elem):
		return HostMemory, nil
	}
	return 0, mismatch(f.Type, arg.Type)
}

func (f *Form) fitBound(arg *Argument) (Way, error) {
	switch {
	case arg.Type == nil || arg.NilFunc:
		return BindNil, nil
	case !arg.Type.AssignableTo(f.Type):
		return 0, mismatch(f.Type, arg.Type)
	case f.Type.Kind() == reflect.Func:
		return BindFunc, nil
	}
	return BindType, nil
}

// Held returns the form of what an interface holds in the kernel, if an argument fits it by [BindType].
// That is the argument's own type, except that a buffer arrives as a slice.
func (f *Form) Held(arg *Argument) *Form {
	if f.TakesBuffer && arg.BufferOf != nil {
		return FormOf(arg.BufferOf.Slice())
	}
	return FormOf(arg.Type)
}

// fitView takes no stand-in by the names of fields, as other structs do. A view's methods check indices against its
// layout alone, so the layout must be one that was made for that rank and those elements.
func (f *Form) fitView(arg *Argument) (Way, error) {
	if arg.ViewOf == nil {
		if arg.Type == nil || !arg.Type.Identical(f.Type) {
			return 0, mismatch(f.Type, arg.Type)
		}
		return HostView, nil
	}

	if arg.ViewErr != nil {
		return 0, fmt.Errorf("is given a bad view: %w", arg.ViewErr)
	}
	sameElem := arg.ViewOf.Identical(f.Fields[ViewData].Type.Elem())
	otherRank := arg.ViewRank != 0 && arg.ViewRank != f.ViewRank
	if !sameElem || otherRank {
		return 0, fmt.Errorf("%w, with %d axes", mismatch(f.Type, arg.Type), arg.ViewRank)
	}
	return BufferView, nil
}

// fitStruct takes any struct with the same names of fields. That is how buffers get into a struct of slices.
func (f *Form) fitStruct(given Type) (Way, error) {
	if given == nil || given.Kind() != reflect.Struct {
		return 0, mismatch(f.Type, given)
	}
	if count := len(given.Fields()); count != len(f.Fields) {
		return 0, fmt.Errorf("%w, with %d fields for its %d", mismatch(f.Type, given), count, len(f.Fields))
	}
	return ByField, nil
}

// FieldFor returns the index of the field that stands for the form's field i, in a struct that fits it [ByField].
func (f *Form) FieldFor(i int, given Type) (int, error) {
	name := f.Fields[i].Name
	fields := given.Fields()

	// The same place is tried first, since several fields can be named "_".
	if fields[i].Name == name {
		return i, nil
	}
	found := slices.IndexFunc(fields, func(field Field) bool { return field.Name == name })
	if found < 0 {
		return 0, fmt.Errorf("%w, which has no field %s", mismatch(f.Type, given), name)
	}
	return found, nil
}

func (f *Form) fitArray(given Type) (Way, error) {
	if given == nil || given.Kind() != reflect.Array || given.Len() != f.Len {
		return 0, mismatch(f.Type, given)
	}
	return ByElement, nil
}

func (f *Form) fitLinked(given Type) (Way, error) {
	switch {
	case given == nil && f.Type.Kind() != reflect.String:
		return NilMemory, nil
	case given != nil && given.AssignableTo(f.Type):
		return ByLink, nil
	case given != nil && given.PkgPath() == "" && given.Kind() == reflect.String && f.Type.Kind() == reflect.String:
		return ByLink, nil // it may have been a constant
	}
	return 0, mismatch(f.Type, given)
}
