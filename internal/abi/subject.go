package abi

import (
	"reflect"

	"github.com/weft-gpu/weft/internal/abi/executable"
)

// Subject is a function of the running program, with all the functions and types that it is compiled for.
// It refers to no closure, so that keeping it does not keep the program's data.
type Subject struct {
	Func executable.Func

	// Bound has one element for each [Binding] of the arguments, in their order.
	Bound []Fixed

	// Inner is what the funcs and interfaces hold that closures have captured by value, and which so never change.
	Inner []Inner

	// Types and Funcs are what has been found in other interfaces and funcs that the code reaches.
	Types []reflect.Type
	Funcs []Found
}

// Held is what a func or an interface holds. It is nil if neither field is set.
type Held struct {
	Func *executable.Func
	Type reflect.Type
}

// Inner is a func or an interface in a closure.
type Inner struct {
	// Root is the Offset of the binding that holds the outermost closure, or [Self]. Path has the offset of a field
	// in that closure, and then in each that is held by the one before.
	Root int64
	Path []uintptr
	Held
}

// Self is the root of what the kernel itself has captured.
const Self = -1

// Found is a func in the data.
type Found struct {
	Func   executable.Func
	Static string // the [TypeText] of the variable or field that holds it
}

// AllFuncs returns the function, and all that it is compiled for.
func (s *Subject) AllFuncs() []executable.Func {
	funcs := []executable.Func{s.Func}
	for _, held := range s.allHeld() {
		if held.Func != nil {
			funcs = append(funcs, *held.Func)
		}
	}
	for _, found := range s.Funcs {
		funcs = append(funcs, found.Func)
	}
	return funcs
}

// Choices returns all of the subject that [Subject.AllFuncs] does not, as numbers and texts.
func (s *Subject) Choices() []any {
	var parts []any
	for _, b := range s.Bound {
		parts = append(parts, b.Offset)
	}
	for _, inner := range s.Inner {
		parts = append(parts, inner.Root, inner.Path)
	}
	for _, held := range s.allHeld() {
		parts = append(parts, held.Func != nil)
		if held.Type != nil {
			parts = append(parts, HeldText(TypeOf(held.Type)))
		}
	}
	for _, t := range s.Types {
		parts = append(parts, "type", HeldText(TypeOf(t)))
	}
	for _, found := range s.Funcs {
		parts = append(parts, "func", found.Static)
	}
	return parts
}

func (s *Subject) allHeld() []Held {
	var all []Held
	for _, b := range s.Bound {
		all = append(all, b.Held)
	}
	for _, inner := range s.Inner {
		all = append(all, inner.Held)
	}
	return all
}

// Fixed is a [Binding], without the closure of its func.
type Fixed struct {
	Offset, Data int64
	Held
}
