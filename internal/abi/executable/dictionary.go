package executable

// The instances of a generic function share their code if their type arguments have the same shapes. Each instance has
// a dictionary, a table in read-only memory with all that the code needs to know about the real types:
//
//	the methods of the type arguments that the code calls
//	the dictionaries of the generic functions that it calls
//	the types that depend on a type parameter, first those of the function's own parameters and results
//	tables for conversions to interfaces
//
// A closure that is made in generic code ends with a pointer to the dictionary. There is one exception: for x.M, where
// the type of x is a type parameter, it starts with a pointer to that method's entry.

import (
	"reflect"
	"strings"
	"unsafe"
)

// separateDictionary takes the dictionary out of the fields. A variable may have the same type, but it cannot point
// to read-only memory.
func (c *Closure) separateDictionary(m *image, value unsafe.Pointer) {
	isReadOnly := func(f Field) bool { return m.readOnly.has(*(*uintptr)(unsafe.Add(value, f.Offset))) }
	first, last := c.Fields[0], c.Fields[len(c.Fields)-1]
	isMethodValue := Func{Name: c.name}.IsMethodValue()
	switch {
	case isMethodValue:
	case isDictionaryType(last.Type) && isReadOnly(last):
		c.dict = last
		c.Fields = c.Fields[:len(c.Fields)-1]
	case c.isWrapper && first.Type.Kind() == reflect.Func && isReadOnly(first):
		c.dict = first
		c.Fields = c.Fields[1:]
	}
}

// isDictionaryType reports whether t is *[N]uintptr.
func isDictionaryType(t reflect.Type) bool {
	return isPlainPointer(t) && t.Elem().Kind() == reflect.Array && t.Elem().Name() == "" &&
		t.Elem().Elem() == reflect.TypeFor[uintptr]()
}

// Dict returns an address in the dictionary of a func value that generic code has made, or else 0. Together with the
// address of the code, it tells instances apart.
func (c *Closure) Dict(value unsafe.Pointer) uintptr {
	if c.dict.Offset == 0 {
		return 0
	}
	return *(*uintptr)(unsafe.Add(value, c.dict.Offset))
}

// DictTypes returns the types in f's dictionary, in their order. None of them has a shape in it.
func (f Func) DictTypes() (found []reflect.Type) {
	if f.Dict == 0 || f.Closure.dict.Type.Kind() != reflect.Pointer {
		return nil
	}
	m := imageOf(f.PC)
	for i := range f.Closure.dict.Type.Elem().Len() {
		if t := m.typeAt(wordAt(f.Dict + uintptr(i)*wordSize)); t != nil {
			found = append(found, t)
		}
	}
	return found
}

// DictMethod returns the whole name of the method that f calls, such as "main.(*List[int]).Len", if f stands for
// a method of a type parameter. Otherwise it is "".
func (f Func) DictMethod() string {
	if f.Dict == 0 || f.Closure.dict.Type.Kind() != reflect.Func {
		return ""
	}
	return symbolAt(wordAt(f.Dict))
}

// Instance is what the source says about the dictionary of one instance of a generic function. Generated code stores
// it as JSON.
type Instance struct {
	Types      []string `json:",omitempty"` // the texts of the first types in it
	IsReceiver bool     `json:",omitempty"` // the first may have a pointer before it
}

// IsOf reports whether f was made by an instance. Text must write a type as it was written for that.
func (f Func) IsOf(instance Instance, text func(reflect.Type) string) bool {
	entries := f.DictTypes()
	if len(entries) < len(instance.Types) {
		return false
	}
	for i, want := range instance.Types {
		entry := entries[i]
		if instance.IsReceiver && isPlainPointer(entry) {
			entry = entry.Elem()
		}
		if text(entry) != want {
			return false
		}
	}
	return true
}

// HasShape reports whether t is, or is made of, a shape. It then stands for several types.
func HasShape(t reflect.Type) bool {
	return t.PkgPath() == "go.shape" || strings.Contains(t.String(), "go.shape.")
}
