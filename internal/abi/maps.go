package abi

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/weft-gpu/weft/internal/abi/hashmap"
	"github.com/weft-gpu/weft/internal/abi/reach"
)

// MapLayout returns the layout of the entries of a type of map.
func MapLayout(t Type) *hashmap.Layout {
	key, value := t.Key(), t.Elem()
	layout := &hashmap.Layout{
		Key:       hashmap.Place{Size: key.Size(), Align: key.Align()},
		Value:     hashmap.Place{Size: value.Size(), Align: value.Align()},
		Parts:     KeyParts(key),
		Structure: MapStructure(t),
	}
	layout.Arrange()
	return layout
}

// KeyParts returns what counts towards the hash of a comparable type.
func KeyParts(t Type) []hashmap.Part { return appendKeyParts(nil, t, 0) }

func appendKeyParts(parts []hashmap.Part, t Type, offset int64) []hashmap.Part {
	if t.Size() == 0 || IsThread(t) {
		return parts
	}
	part := hashmap.Part{Kind: hashmap.Bits, Offset: offset, Size: t.Size()}
	switch t.Kind() {
	case reflect.Struct:
		offsets := t.Offsets()
		for i, field := range t.Fields() {
			if field.Name != "_" {
				parts = appendKeyParts(parts, field.Type, offset+offsets[i])
			}
		}
		return parts
	case reflect.Array:
		part.Kind, part.Size, part.Len, part.Parts = hashmap.Array, t.Elem().Size(), t.Len(), KeyParts(t.Elem())
	case reflect.Complex64, reflect.Complex128:
		part.Kind, part.Size = hashmap.Float, t.Size()/2
		parts = append(parts, part)
		part.Offset += part.Size
	case reflect.Float32, reflect.Float64:
		part.Kind = hashmap.Float
	case reflect.String:
		part.Kind = hashmap.String
	case reflect.Interface:
		part.Kind, part.HasMethods = hashmap.Interface, t.HasMethods()
	case reflect.Pointer, reflect.UnsafePointer, reflect.Chan:
		part.Kind = hashmap.Address
	}
	return append(parts, part)
}

// MapStructure returns the [hashmap.Layout.Structure] of a type of map. It has no names and follows no link, so it is
// also the same for the stand-ins that Go's generic code has for types.
func MapStructure(t Type) string { return structure(t.Key()) + ":" + structure(t.Elem()) }

func structure(t Type) string {
	switch {
	case t.Kind() == reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), structure(t.Elem()))
	case t.Kind() == reflect.Struct:
		var fields []string
		for _, field := range t.Fields() {
			if field.Name == "_" {
				fields = append(fields, "_")
			}
			fields = append(fields, structure(field.Type))
		}
		return "{" + strings.Join(fields, " ") + "}"
	case t.Kind() == reflect.Interface && t.HasMethods():
		return "methods"
	}
	return t.Kind().String()
}

// tableShape returns the shape of the header of a map's table. Its one link leads to the entries.
func (s *Shaper) tableShape(t Type, path string) int {
	for _, known := range s.tables {
		if known.Identical(t) {
			return known.index
		}
	}
	index := len(s.Plan.Shapes)
	s.tables = append(s.tables, shapedType{t, index})
	s.Plan.Shapes = append(s.Plan.Shapes, reach.Shape{}, reach.Shape{})

	layout := MapLayout(t)
	entry := reach.Shape{Name: "entry of " + t.String(), Size: layout.Stride, Align: layout.Align}
	s.addLinks(&entry, t.Key(), Holder{}, reach.Link{Offset: layout.Key.Offset, Path: "[key]"}, path)
	s.addLinks(&entry, t.Elem(), Holder{}, reach.Link{Offset: layout.Value.Offset, Path: "[]"}, path)

	s.Plan.Shapes[index+1] = entry
	s.Plan.Shapes[index] = reach.Shape{
		Name: t.String(), Size: hashmap.HeaderSize, Align: WordSize,
		Links: []reach.Link{{Kind: reach.Pointer, Elem: index + 1}}, Map: layout,
	}
	return index
}
