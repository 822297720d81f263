package abi

import (
	"reflect"
	"strings"

	"github.com/weft-gpu/weft/internal/abi/reach"
)

// Holder says where a link lies: in a field of a struct, or if Struct is nil, by itself or as an element.
type Holder struct {
	Struct Type
	Field  int
}

// Use is what code does with the links that some holder has.
type Use struct {
	Touched  bool // it reads or sets them
	Written  bool // it may write what they lead to
	Resliced bool // it may reach past the length of a slice
}

// Shaper adds shapes to a plan. The compiler gives it the types of source, and what a kernel does with them. A mirror
// gives it those of reflect, and follows all.
type Shaper struct {
	Plan *reach.Plan

	// Use tells what is done with a link of type t.
	Use func(t Type, in Holder) Use

	// Meet is told of each interface, func, channel and unsafe.Pointer that is touched, with a path to it.
	Meet func(t Type, path string)

	known  map[string][]shapedType // by their String, which some types share
	tables []shapedType            // the types of map, each with the shape of its header
}

type shapedType struct {
	Type
	index int
}

// Shape returns the index of a type's shape. Path leads to a value of the type.
func (s *Shaper) Shape(t Type, path string) int {
	name := t.String()
	for _, known := range s.known[name] {
		if known.Identical(t) {
			return known.index
		}
	}
	if s.known == nil {
		s.known = map[string][]shapedType{}
	}
	index := len(s.Plan.Shapes)
	s.known[name] = append(s.known[name], shapedType{t, index})
	s.Plan.Shapes = append(s.Plan.Shapes, reach.Shape{})

	shape := reach.Shape{Name: name, Size: t.Size(), Align: t.Align()}
	s.addLinks(&shape, t, Holder{}, reach.Link{}, path)
	s.Plan.Shapes[index] = shape
	return index
}

// Links returns the links of a value that is not inside any shape. Their paths start with the given one.
func (s *Shaper) Links(t Type, in Holder, path string) []reach.Link {
	var shape reach.Shape
	s.addLinks(&shape, t, in, reach.Link{Path: path}, "")
	return shape.Links
}

// addLinks adds the links of a part of a shape. At has the part's offset and path, and root is the path to the whole.
func (s *Shaper) addLinks(shape *reach.Shape, t Type, in Holder, at reach.Link, root string) {
	if t.Size() == 0 || NotPlain(t) == nil {
		return
	}
	switch {
	case t.Kind() == reflect.Struct && !isAtomicPointer(t):
		s.addFields(shape, t, at, root)
	case t.Kind() == reflect.Array && s.isTouched(t, in):
		at.Kind, at.Len, at.Elem = reach.Array, t.Len(), s.Shape(t.Elem(), root+at.Path+"[]")
		shape.Links = append(shape.Links, at)
	case t.Kind() == reflect.Array:
		at.Kind, at.Len, at.Elem = reach.Array, t.Len(), s.opaqueShape(t.Elem())
		shape.Links = append(shape.Links, at)
	default:
		s.addLink(shape, t, in, at, root)
	}
}

// isTouched reports whether the elements of an array may be. Structs say so field by field, wherever they lie.
func (s *Shaper) isTouched(array Type, in Holder) bool {
	elem := array.Elem()
	for elem.Kind() == reflect.Array {
		elem = elem.Elem()
	}
	return elem.Kind() == reflect.Struct && !isAtomicPointer(elem) || s.Use(array, in).Touched
}

// opaqueShape returns a shape for the elements of an array that are links, or arrays of those, and are not touched.
func (s *Shaper) opaqueShape(t Type) int {
	untouched := Shaper{Plan: s.Plan, Use: func(Type, Holder) Use { return Use{} }}
	return untouched.Shape(t, "")
}

func (s *Shaper) addFields(shape *reach.Shape, t Type, at reach.Link, root string) {
	offsets := t.Offsets()
	if viewRank(t) > 0 {
		shape.Views = append(shape.Views, at.Offset+offsets[ViewLayout])
	}
	for i, field := range t.Fields() {
		place := reach.Link{Offset: at.Offset + offsets[i], Path: at.Path + "." + field.Name}
		s.addLinks(shape, field.Type, Holder{Struct: t, Field: i}, place, root)
	}
}

// addLink adds a value that is one link.
func (s *Shaper) addLink(shape *reach.Shape, t Type, in Holder, link reach.Link, root string) {
	use, path := s.Use(t, in), root+link.Path
	link.Written = use.Written

	switch kind := t.Kind(); {
	case !use.Touched:
		link.Kind, link.Written = reach.Opaque, false
		if kind == reflect.Interface {
			shape.Links = append(shape.Links, described(link, t))
			link.Offset += WordSize
		}
	case isAtomicPointer(t): // whose methods hide from the compiler what is done with it
		link.Kind, link.Written = reach.Pointer, true
		link.Elem = s.Shape(t.Fields()[0].Type.Elem().Elem(), path)
	case IsBuffer(t):
		link.Kind, link.Written = reach.Buffer, true
	case kind == reflect.Pointer:
		link.Kind, link.Elem = reach.Pointer, s.Shape(t.Elem(), path)
	case kind == reflect.Slice:
		link.Kind, link.Resliced, link.Elem = reach.Slice, use.Resliced, s.Shape(t.Elem(), path+"[]")
	case kind == reflect.String:
		link.Kind, link.Written, link.Elem = reach.String, false, s.Shape(t.Elem(), path)
	case kind == reflect.Map:
		link.Kind, link.Elem = reach.Map, s.tableShape(t, path)
	case kind == reflect.Interface:
		link.Kind = reach.Interface
		link = described(link, t)
		s.Meet(t, path)
	case kind == reflect.Func:
		link.Kind = reach.Func
		link = described(link, t)
		s.Meet(t, path)
	default:
		link.Kind = reach.Opaque
		s.Meet(t, path)
	}
	shape.Links = append(shape.Links, link)
}

// described adds to a link what it says of an interface or func type.
func described(link reach.Link, t Type) reach.Link {
	link.Static, link.Name = TypeText(t), t.String()
	link.HasMethods = t.Kind() == reflect.Interface && t.HasMethods()
	return link
}

// isAtomicPointer reports whether t is an atomic.Pointer[T], which is a *T in all but name.
// Its first field is a [0]*T, which takes no room.
func isAtomicPointer(t Type) bool {
	return t.PkgPath() == "sync/atomic" && strings.HasPrefix(t.Name(), "Pointer[")
}

// IsBuffer reports whether t is a *weft.Buffer[T].
func IsBuffer(t Type) bool {
	return t.Kind() == reflect.Pointer && t.Elem().PkgPath() == rootPath && strings.HasPrefix(t.Elem().Name(), "Buffer[")
}
