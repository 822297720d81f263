package executable

import (
	"reflect"
	"unsafe"
)

// Variable is what the source says about a captured variable. Generated code stores it as JSON.
type Variable struct {
	Name string
	Kind reflect.Kind
	Size uintptr

	// Pointers counts the stars that the declared type starts with: 2 for **T. It stops at a named type or a type
	// parameter. The field of a variable that is held by reference has one more.
	Pointers int `json:",omitempty"`
}

// Place is where a closure has a variable.
type Place struct {
	Offset uintptr // of the field
	ByRef  bool    // the field points to the variable

	// Type is the variable's. In generic code it may have shapes in it.
	Type reflect.Type
}

// largestByValue is the size of the largest variable that a literal holds by value.
const largestByValue = 128

// Locate returns the place of each variable. They must be in the order in which the Go compiler captures them.
func (c *Closure) Locate(vars []Variable) ([]Place, error) {
	if len(vars) != len(c.Fields) {
		return nil, c.unreadable("it holds %d variables, and its source captures %d", len(c.Fields), len(vars))
	}

	places := make([]Place, len(vars))
	for i, v := range vars {
		field := c.Fields[i]
		place := Place{Offset: field.Offset, Type: field.Type}
		extra := pointersOf(field.Type) - v.Pointers
		if c.isWrapper { // the variable is a copy of a receiver, whose declared type may be a type parameter
			extra = 0
			if v.Size > largestByValue && isPlainPointer(field.Type) {
				extra = 1
			}
		}
		if extra == 1 {
			place.ByRef = true
			place.Type = field.Type.Elem()
		}

		if extra < 0 || extra > 1 || place.Type.Kind() != v.Kind || place.Type.Size() != v.Size {
			return nil, c.unreadable("it holds a %v where its source has %s, a %v of %d bytes",
				field.Type, v.Name, v.Kind, v.Size)
		}
		places[i] = place
	}
	return places, nil
}

// pointersOf is [Variable.Pointers] for a type at run time, where a shape has a name.
func pointersOf(t reflect.Type) (count int) {
	for ; isPlainPointer(t); t = t.Elem() {
		count++
	}
	return count
}

func isPlainPointer(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Name() == "" && t.PkgPath() == ""
}

// Address returns the variable's address, for one func value. If it is held by value, that is inside the closure.
func (p *Place) Address(value unsafe.Pointer) unsafe.Pointer {
	field := unsafe.Add(value, p.Offset)
	if p.ByRef {
		return *(*unsafe.Pointer)(field)
	}
	return field
}
