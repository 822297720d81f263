package abi

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Form says what a value of some type looks like in a frame. It does not depend on where the value lies, so one form
// serves wherever the type occurs.
type Form struct {
	Kind Kind
	Type Type
	Size int64 // of the Type

	Slots  []Slot   // of Memory: its words, in order
	Elem   *Form    // of Memory and Array: one element
	Len    int64    // of an Array
	Fields []Member // of a Struct

	// Binds says that the form is Bound, or that some field or element is.
	Binds bool
	// TakesBuffer says that a *weft.Buffer may be given for the form.
	TakesBuffer bool
	// ViewRank is the number of axes, if the form is a Struct that is one of the views of package gpu.
	ViewRank int
	// EndsInStride says that the last word of a Plain form is the stride of a view's last axis. A variant is
	// compiled for the usual case that this is 1.
	EndsInStride bool
}

// Member is a form at some place: a field in its struct, or a parameter in the frame.
type Member struct {
	Name   string // of a field. A parameter has none, as the running program does not know it.
	Offset int64  // from the start of the struct or the frame
	*Form
}

// Kind is one of the few building blocks of which all arguments are made.
type Kind uint8

const (
	// Plain is bytes that mean the same on a device as on the host: see [NotPlain].
	Plain Kind = iota
	// Memory is words that say where some elements are, as those of a pointer or a slice do.
	// The launch sees to it that the device can reach the elements.
	Memory
	// Bound is a func or an interface. Its bytes in the frame are zero. The kernel is compiled for what it holds,
	// which a [Binding] records.
	Bound
	// Struct is fields that are not all plain, each with a form of its own.
	Struct
	// Array is elements that are not plain.
	Array
	// Linked is a string or a map, or leads to what is not plain data. The frame gets its words as they are, and package reach
	// says how the rest gets to the device. A channel or an unsafe.Pointer is one too, but must not be touched.
	Linked

	// NumKinds lets tests go over all kinds.
	NumKinds
)

// Slot says what one word of a [Memory] form holds.
type Slot uint8

const (
	// Address is where the first element is on the device.
	Address Slot = iota
	// Length is the number of elements. A form that has no Length points to one element.
	Length
	// Capacity repeats the Length, which comes before it. A launch is given only the elements up to the length,
	// so the kernel must not be able to reach beyond it.
	Capacity

	// NumSlots lets tests go over all slots.
	NumSlots
)

// The fields of a view of package gpu, by their indices in [Form.Fields].
const (
	ViewData   = 0 // a slice that holds all the elements
	ViewLayout = 1 // a strided.Layout
)

// FormOf returns the form of a type. For the types of the running program it is worked out once.
func FormOf(t Type) *Form {
	if r, ok := t.(*reflected); ok {
		return r.form()
	}
	return formOf(t)
}

// formOf is the rule for what can be passed to a GPU, and how.
func formOf(t Type) *Form {
	f := &Form{Type: t, Size: t.Size()}
	if NotPlain(t) == nil {
		f.Kind = Plain
		return f
	}

	switch t.Kind() {
	case reflect.Pointer:
		f.setMemory(Address)
	case reflect.Slice:
		f.setMemory(Address, Length, Capacity)
	case reflect.Func, reflect.Interface:
		f.setBound()
	case reflect.Struct:
		f.setStruct()
	case reflect.Array:
		f.setArray()
	default:
		f.Kind = Linked
	}
	return f
}

func (f *Form) setMemory(slots ...Slot) {
	// A type can refer to itself only through an address, so this is also what keeps a form finite.
	elem := f.Type.Elem()
	if NotPlain(elem) != nil {
		f.Kind = Linked
		return
	}

	f.Kind = Memory
	f.Slots = slots
	f.Elem = FormOf(elem)
	f.TakesBuffer = true
}

func (f *Form) setBound() {
	f.Kind = Bound
	f.Binds = true

	// The kernel sees a buffer as a slice, which has no methods.
	f.TakesBuffer = f.Type.Kind() == reflect.Interface && !f.Type.HasMethods()
}

func (f *Form) setStruct() {
	f.Kind = Struct
	offsets := f.Type.Offsets()
	for i, field := range f.Type.Fields() {
		member := Member{Name: field.Name, Offset: offsets[i], Form: FormOf(field.Type)}
		f.Fields = append(f.Fields, member)
		f.Binds = f.Binds || member.Binds
	}

	f.ViewRank = viewRank(f.Type)
	if f.ViewRank > 0 {
		layout := *f.Fields[ViewLayout].Form // a copy, since a Layout outside a view shares the form
		layout.EndsInStride = true
		f.Fields[ViewLayout].Form = &layout
	}
}

func (f *Form) setArray() {
	f.Kind = Array
	f.Elem = FormOf(f.Type.Elem())
	f.Len = f.Type.Len()
	f.Binds = f.Elem.Binds
}

// viewNames holds the views of package gpu, from one axis up.
var viewNames = []string{"View1", "View2", "View3"}

// viewRank returns 1, 2 or 3 for the views of package gpu, and 0 for other types.
func viewRank(t Type) int {
	if t.PkgPath() != gpuPath {
		return 0
	}
	name, _, _ := strings.Cut(t.Name(), "[")
	return slices.Index(viewNames, name) + 1
}

// Room returns the bytes that the value takes in a frame if it is a parameter, or is held by an interface.
func (f *Form) Room() int64 {
	return (f.Size + WordSize - 1) / WordSize * WordSize
}

// HasLength reports whether a [Memory] form can point to any number of elements, and not just to one.
func (f *Form) HasLength() bool {
	return slices.Contains(f.Slots, Length)
}

// Unknown returns what to panic with, on meeting a kind, slot or way for which there is no case.
// Going on without one would hand a kernel bytes that mean something else.
func Unknown[T Kind | Slot | Way](value T) error {
	return fmt.Errorf("weft: internal error: no case for %T %d of the rule for arguments", value, value)
}
