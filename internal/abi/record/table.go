package record

import (
	"reflect"
	"runtime"
)

// Table describes the sites and types of one module, which is the compiled code of one variant of a kernel.
type Table struct {
	Sites []Site          // by number
	Types map[int64]*Type // by key: the number that stands for a type in an interface on the device
	Loop  Loop            `json:",omitzero"` // zero for a kernel
}

// Site is a place that can panic or print, or a call that a panic can pass through.
type Site struct {
	Message
	Frames []Frame // the place, and the calls through which it was inlined; innermost first
}

// Frame is a line of a Go stack.
type Frame struct {
	Function, File string
	Line           int
}

// Type describes a Go type whose values are recorded. It names other types by their keys.
type Type struct {
	Kind    reflect.Kind
	Name    string  // as reflect prints it, such as main.Point, if the type is declared
	PkgPath string  // of the package that declares it
	Elem    int64   // of a pointer, slice or array
	Len     int     // of an array
	Fields  []Field // of a struct
}

// Field is a field of a struct [Type].
type Field struct {
	Name, PkgPath string // as in [reflect.StructField]: the path is set only if the name is not exported
	Type          int64
}

// Stack joins the frames of sites, which are given innermost first.
func (t *Table) Stack(sites []uint32) []runtime.Frame {
	var stack []runtime.Frame
	for _, site := range sites {
		for _, f := range t.Sites[site].Frames {
			stack = append(stack, runtime.Frame{Function: f.Function, File: f.File, Line: f.Line})
		}
	}
	return stack
}

// PanicMessage returns the message of a panic at site, from the operands or the values that were recorded.
func (t *Table) PanicMessage(site uint32, x, y uint64, payload []byte) string {
	m := t.Sites[site].Message
	hasFormat := m.Format != NoFormat
	switch {
	case hasFormat && len(payload) > 0:
		return t.Text(site, payload)
	case !hasFormat && m.Operands:
		return m.withOperands(x, y)
	default:
		return m.Text
	}
}
