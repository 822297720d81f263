package host

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/strided"
	"github.com/weft-gpu/weft/internal/host/pack"
)

// given is a value that a program has passed for a parameter, or for a part of one.
type given struct {
	abi.Argument           // what the rule needs to know about it
	buffer       *Buffer   // if it has a BufferOf
	view         ViewParts // if it has a ViewOf
}

// put writes v to the frame, at an offset where the plan has that form. The frame is zero there.
// It asks the rule how v fits, and has a case for each answer.
func (a *arguments) put(form *abi.Form, offset int64, v reflect.Value) error {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	var arg given
	a.examine(&arg, form, v)
	way, err := form.Fit(&arg.Argument)
	if err != nil {
		return err
	}

	switch way {
	case abi.ByCopy:
		if form.Size > 0 {
			a.variable(form, offset).Set(v)
		}
		return nil
	case abi.ByConversion:
		return abi.Convert(a.variable(form, offset), v)

	case abi.NilMemory:
		return nil
	case abi.HostMemory:
		a.putHostMemory(form, offset, v)
		return nil
	case abi.BufferMemory:
		return a.putBuffer(form, offset, arg.buffer)

	case abi.ByLink:
		a.putLink(form, offset, v)
		return nil

	case abi.HostView:
		data, layout := splitHostView(v)
		return a.putView(form, offset, data, &layout)
	case abi.BufferView:
		return a.putView(form, offset, reflect.ValueOf(arg.view.Buffer), &arg.view.Layout)

	case abi.BindNil:
		a.addBinding(form, offset)
		return nil
	case abi.BindFunc:
		a.addBinding(form, offset).Func = v
		return nil
	case abi.BindType:
		return a.putHeld(form, offset, form.Held(&arg.Argument), v)

	case abi.ByField:
		return a.putFields(form, offset, arg.Type, v)
	case abi.ByElement:
		return a.putElements(form, offset, v)

	default:
		panic(abi.Unknown(way))
	}
}

// examine describes v in arg, which is zero. It looks for a buffer or a view only if the form can take one.
func (a *arguments) examine(arg *given, form *abi.Form, v reflect.Value) {
	if !v.IsValid() {
		return
	}
	arg.Type = typeOf(v.Type(), form)
	arg.NilFunc = v.Kind() == reflect.Func && v.IsNil()

	if form.TakesBuffer {
		if b, elem := a.public.BufferValue(v); elem != nil {
			arg.buffer = b
			arg.BufferOf = typeOf(elem, form.Elem)
		}
	}
	if form.ViewRank > 0 {
		if view, ok := a.public.ViewValue(v); ok {
			_, elem := a.public.Buffer(view.Buffer)
			arg.view = view
			arg.ViewOf = typeOf(elem, form.Fields[abi.ViewData].Elem)
			arg.ViewRank = view.Rank
			arg.ViewErr = view.Err
		}
	}
}

// typeOf is abi.TypeOf, without its look-up in the usual case that t is the type of the likely form, if any.
func typeOf(t reflect.Type, likely *abi.Form) abi.Type {
	if likely != nil && abi.Reflect(likely.Type) == t {
		return likely.Type
	}
	return abi.TypeOf(t)
}

// variable returns the place of some plain data in the frame, as a variable of its type. It must not be empty.
func (a *arguments) variable(form *abi.Form, offset int64) reflect.Value {
	return reflect.NewAt(abi.Reflect(form.Type), unsafe.Pointer(&a.frame[offset])).Elem()
}

// putHostMemory passes the elements of a Go slice or pointer. The frame gets their address on the host,
// until [arguments.planStaging] replaces that.
func (a *arguments) putHostMemory(form *abi.Form, offset int64, v reflect.Value) {
	if v.IsNil() {
		return
	}
	length := 1
	if form.HasLength() {
		length = v.Len()
	}

	r := a.putSlots(form, offset, uint64(v.Pointer()), length)
	if r != nil {
		r.host = unsafe.Slice((*byte)(v.UnsafePointer()), r.size)
	}
}

// putLink passes the words of a value that leads to more than plain data. Package pack follows them later.
func (a *arguments) putLink(form *abi.Form, offset int64, v reflect.Value) {
	if v.Kind() == reflect.Slice {
		v = v.Slice3(0, v.Len(), v.Len())
	}
	kept := addressable(v).Addr().UnsafePointer()
	a.linked = append(a.linked, *(*unsafe.Pointer)(kept))
	copy(a.frame[offset:], unsafe.Slice((*byte)(kept), form.Size))
}

// putBuffer passes the elements of a buffer, and acquires it.
func (a *arguments) putBuffer(form *abi.Form, offset int64, b *Buffer) error {
	if err := b.acquire(); err != nil {
		return fmt.Errorf("cannot take its argument: %w", err)
	}
	a.uses = append(a.uses, b.memory)
	if b.length != 1 && !form.HasLength() {
		return fmt.Errorf("has type %v, and takes a buffer of length 1, not %d", form.Type, b.length)
	}

	r := a.putSlots(form, offset, uint64(b.address()), b.length)
	if r != nil {
		r.memory = b.memory
	}
	return nil
}

// putSlots fills in the slots of a form that points to some elements. It returns their new region, for the
// caller to say whose memory that is, or nil if they have no bytes.
func (a *arguments) putSlots(form *abi.Form, offset int64, address uint64, length int) *region {
	var r *region
	if size := int64(length) * form.Elem.Size; size > 0 {
		a.regions = append(a.regions, region{})
		r = &a.regions[len(a.regions)-1]
		r.address = address
		r.size = size
		r.elem = form.Elem
	} else {
		address = uint64(uintptr(pack.Nowhere()))
	}

	for _, slot := range form.Slots {
		switch slot {
		case abi.Address:
			a.putWord(offset, address)
			if r != nil {
				r.offset = offset
			}
		case abi.Length, abi.Capacity:
			a.putWord(offset, uint64(length))
		default:
			panic(abi.Unknown(slot))
		}
		offset += abi.WordSize
	}
	return r
}

// splitHostView takes a view of package gpu apart. It keeps only the part of the slice that the view spans, since
// a launch owns all that it is given, and another goroutine may be working on the rest.
func splitHostView(view reflect.Value) (data reflect.Value, layout strided.Layout) {
	view = addressable(view)
	layout = *(*strided.Layout)(view.Field(abi.ViewLayout).Addr().UnsafePointer())

	lo, hi := layout.Extent()
	layout.Offset -= lo
	return readableField(view, abi.ViewData).Slice(lo, hi), layout
}

// putView passes a view of data, which is a host slice or a buffer.
func (a *arguments) putView(form *abi.Form, offset int64, data reflect.Value, layout *strided.Layout) error {
	layoutField := &form.Fields[abi.ViewLayout]
	*(*strided.Layout)(unsafe.Pointer(&a.frame[offset+layoutField.Offset])) = *layout

	dataField := &form.Fields[abi.ViewData]
	return a.put(dataField.Form, offset+dataField.Offset, data)
}

// addBinding notes a func or interface that is nil, and returns the note for the caller to say otherwise.
func (a *arguments) addBinding(form *abi.Form, offset int64) *abi.Binding {
	a.bindings = append(a.bindings, abi.Binding{Offset: offset, Param: abi.Reflect(form.Type)})
	return &a.bindings[len(a.bindings)-1]
}

// putHeld passes an interface that holds v. The value goes to the end of the frame, in the form held.
func (a *arguments) putHeld(form *abi.Form, offset int64, held *abi.Form, v reflect.Value) error {
	end := int64(len(a.frame))
	a.frame = append(a.frame, make([]byte, held.Room())...)

	binding := a.addBinding(form, offset)
	binding.Type = abi.Reflect(held.Type)
	binding.Data = end
	return a.put(held, end, v)
}

// putFields passes v, a struct of type t, field by field.
func (a *arguments) putFields(form *abi.Form, offset int64, t abi.Type, v reflect.Value) error {
	v = addressable(v)
	for i := range form.Fields {
		field := &form.Fields[i]
		from, err := form.FieldFor(i, t)
		if err != nil {
			return err
		}
		if err := a.put(field.Form, offset+field.Offset, readableField(v, from)); err != nil {
			return within("."+field.Name, err)
		}
	}
	return nil
}

// putElements passes an array element by element.
func (a *arguments) putElements(form *abi.Form, offset int64, v reflect.Value) error {
	for i := range form.Len {
		if err := a.put(form.Elem, offset+i*form.Elem.Size, v.Index(int(i))); err != nil {
			return within(fmt.Sprintf("[%d]", i), err)
		}
	}
	return nil
}

// addressable returns v if it is a variable, and else a new variable with its value.
func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	variable := reflect.New(v.Type()).Elem()
	variable.Set(v)
	return variable
}

// readableField returns a field of an addressable struct. Reflect would refuse to copy an unexported one, so the
// field is reached through its address.
func readableField(v reflect.Value, i int) reflect.Value {
	field := v.Field(i)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}
