package fuzz

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

// Two graphs are the same if their blocks, taken in order, have the same contents, where an address counts as the
// number of its block and its offset in that. This covers aliasing, spare capacity, and what no one refers to any more.

// atlas gives the addresses of one graph names that hold for another too.
type atlas struct {
	extents []extent        // by address
	objects map[uintptr]int // from the word of a func, channel or map to its number
}

// extent is where a block is.
type extent struct {
	start, end uintptr
	block      int
}

func newAtlas(b *Builder) *atlas {
	a := &atlas{objects: map[uintptr]int{}}
	for i, block := range b.blocks {
		size := uintptr(block.Len()) * block.Type().Elem().Size()
		a.extents = append(a.extents, extent{block.Pointer(), block.Pointer() + size, i})
	}
	slices.SortFunc(a.extents, func(x, y extent) int { return cmp.Compare(x.start, y.start) })
	for i, object := range b.objects {
		a.objects[wordOf(object)] = i
	}
	return a
}

// addressable returns a copy of a value in a new variable.
func addressable(v reflect.Value) reflect.Value {
	variable := reflect.New(v.Type()).Elem()
	variable.Set(v)
	return variable
}

// wordOf returns the address that a func, channel or map is. For a func, [reflect.Value.Pointer] would give its code,
// which all closures of one literal share.
func wordOf(v reflect.Value) uintptr { return *(*uintptr)(addressable(v).Addr().UnsafePointer()) }

func (a *atlas) name(address uintptr) string {
	i, _ := slices.BinarySearchFunc(a.extents, address, func(s extent, address uintptr) int {
		return cmp.Compare(s.end-1, address)
	})
	if i == len(a.extents) || address < a.extents[i].start {
		return fmt.Sprintf("%#x, outside the graph", address)
	}
	return fmt.Sprintf("block %d + %d", a.extents[i].block, address-a.extents[i].start)
}

// describe returns a text for a value that has no fields or elements. Go gives no identity to the bytes of a string,
// or to the array of a slice without capacity, and so these have none here.
func (a *atlas) describe(v reflect.Value) string {
	switch v.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Func, reflect.Chan, reflect.Map, reflect.Interface:
		if v.IsNil() {
			return "nil"
		}
	default:
		return fmt.Sprintf("%#v", v)
	}

	switch v.Kind() {
	case reflect.Interface:
		return "a " + v.Elem().Type().String()
	case reflect.Pointer:
		return a.name(v.Pointer())
	case reflect.Slice:
		if v.Cap() == 0 {
			return fmt.Sprintf("length %d and no capacity", v.Len())
		}
		return fmt.Sprintf("length %d and capacity %d at %s", v.Len(), v.Cap(), a.name(v.Pointer()))
	}
	if number, ok := a.objects[wordOf(v)]; ok {
		return fmt.Sprint(v.Kind(), " ", number)
	}
	return fmt.Sprintf("an unknown %v at %#x", v.Kind(), wordOf(v))
}

// graphDifference describes the first difference between two graphs, or returns "".
func graphDifference(got, want *Builder) string {
	c := comparison{newAtlas(got), newAtlas(want)}
	for i, block := range got.blocks {
		if difference := c.elements(block, want.blocks[i]); difference != "" {
			return fmt.Sprintf("block %d, a %v: %s", i, block.Type(), difference)
		}
	}
	return ""
}

// comparison is that of two graphs. Its methods return the path to a difference, and what is there.
type comparison struct{ got, want *atlas }

func (c comparison) elements(got, want reflect.Value) string {
	for i := range got.Len() {
		if difference := c.values(got.Index(i), want.Index(i)); difference != "" {
			return fmt.Sprintf("[%d]%s", i, difference)
		}
	}
	return ""
}

func (c comparison) values(got, want reflect.Value) string {
	switch got.Kind() {
	case reflect.Array:
		return c.elements(got, want)
	case reflect.Struct:
		for i := range got.NumField() {
			if difference := c.values(fieldOf(got, i), fieldOf(want, i)); difference != "" {
				return "." + got.Type().Field(i).Name + difference
			}
		}
		return ""
	}

	if g, w := c.got.describe(got), c.want.describe(want); g != w {
		return fmt.Sprintf(" is %s, want %s", g, w)
	}
	if got.Kind() == reflect.Interface && !got.IsNil() {
		return c.values(addressable(got.Elem()), addressable(want.Elem()))
	}
	return ""
}
