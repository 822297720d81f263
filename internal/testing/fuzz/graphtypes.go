package fuzz

import (
	"fmt"
	"slices"
)

// Iterations must not race, though they all follow pointers at random. So each has a realm of memory that no other
// reaches, and besides there is a common realm, which is only read.
//
// A type whose name starts with ownPrefix refers to the realm that the value itself is in. An iteration starts from an
// element in its own realm, and writes only what it reaches from there through such types. Any other reference may
// lead to either realm, and is only read through.
const ownPrefix = "own"

// dataKind is what a body can do with a type.
type dataKind int

const (
	numberData dataKind = iota
	boolData
	stringData
	structData
	arrayData
	pointerData
	sliceData
	interfaceData // with the method read, or if it is own, write
	anyData
	funcData    // like one of those methods
	counterData // a pointer to a number that all iterations add to
	opaqueData  // a channel, map or mutex, which no body touches
)

// dataType is a type of a graph's data.
type dataType struct {
	name   string // as it is written
	kind   dataKind
	own    bool
	elem   *dataType   // of an array, pointer or slice
	length int         // of an array
	fields []dataField // of a struct
	holds  []*dataType // the dynamic types of an interface
}

type dataField struct {
	name string
	typ  *dataType
}

// contains reports whether a value of the type has a part that matches, without following any reference.
func (t *dataType) contains(matches func(*dataType) bool) bool {
	if matches(t) || (t.kind == arrayData && t.elem.contains(matches)) {
		return true
	}
	return slices.ContainsFunc(t.fields, func(f dataField) bool { return f.typ.contains(matches) })
}

// canCopy reports whether copying a value touches nothing that a device lacks.
func (t *dataType) canCopy() bool {
	return !t.contains(func(part *dataType) bool { return part.kind == opaqueData })
}

// isBound reports whether a value must stay in its realm.
func (t *dataType) isBound() bool { return t.contains(func(part *dataType) bool { return part.own }) }

// typeSet is the types of one seed. They are few, so that two ways through the data often end at the same type.
type typeSet struct {
	writer
	seed    int
	known   map[string]*dataType // by how they are made
	structs []*dataType
	pool    []*dataType // what fields and captured variables are drawn from
	dynamic []*dataType // the interface and func types among those

	byValue map[*dataType]bool // the structs whose method read has a value receiver
}

func pickFrom[T any](w writer, choices []T) T { return choices[w.IntN(len(choices))] }

// newTypeSet draws some types, and declares them.
func newTypeSet(w writer, seed int) *typeSet {
	f := &typeSet{writer: w, seed: seed, known: map[string]*dataType{}, byValue: map[*dataType]bool{}}
	for i := range 1 + f.IntN(3) {
		s := &dataType{name: fmt.Sprintf("node%d_%d", seed, i), kind: structData}
		f.structs = append(f.structs, s)
		f.pool = append(f.pool, f.reference(pointerData, s, false), f.reference(pointerData, s, true))
	}
	for range 2 {
		f.pool = append(f.pool, f.intern(dataType{name: f.among(numbers...), kind: numberData}))
	}
	for range 5 + f.IntN(6) {
		f.pool = append(f.pool, f.drawType())
	}
	for i, s := range f.structs {
		f.drawFields(s, f.structs[:i])
	}
	return f
}

// intern returns the one dataType of that name.
func (f *typeSet) intern(t dataType) *dataType {
	if f.known[t.name] == nil {
		f.known[t.name] = &t
	}
	return f.known[t.name]
}

// declare returns a named type, which it declares the first time.
func (f *typeSet) declare(t dataType, underlying string) *dataType {
	prefix := "named"
	if t.own {
		prefix = ownPrefix
	}
	key := prefix + " " + underlying
	if f.known[key] == nil {
		t.name = fmt.Sprintf("%s%d_%d", prefix, f.seed, len(f.known))
		f.known[key] = &t
		f.line("type %s %s", t.name, underlying)
	}
	return f.known[key]
}

// reference returns a pointer or slice type.
func (f *typeSet) reference(kind dataKind, elem *dataType, own bool) *dataType {
	t := dataType{name: "*" + elem.name, kind: kind, elem: elem, own: own}
	if kind == sliceData {
		t.name = "[]" + elem.name
	}
	if own {
		return f.declare(t, t.name)
	}
	return f.intern(t)
}

func (f *typeSet) arrayOf(elem *dataType) *dataType {
	n := 1 + f.IntN(3)
	return f.intern(dataType{name: fmt.Sprintf("[%d]%s", n, elem.name), kind: arrayData, elem: elem, length: n})
}

// drawType returns a type that holds no struct by value, and so suits a field of any.
func (f *typeSet) drawType() *dataType {
	elem := pickFrom(f.writer, f.pool)
	switch f.choose("pointer pointer slice slice slice slice structs structs array array string string bool " +
		"counter dynamic dynamic dynamic dynamic dynamic dynamic dynamic") {
	case "pointer":
		return f.reference(pointerData, elem, f.oneIn(2))
	case "slice":
		return f.reference(sliceData, elem, !f.oneIn(3))
	case "structs":
		return f.reference(sliceData, pickFrom(f.writer, f.structs), !f.oneIn(3))
	case "array":
		return f.arrayOf(elem)
	case "string":
		return f.intern(dataType{name: "string", kind: stringData})
	case "bool":
		return f.intern(dataType{name: "bool", kind: boolData})
	case "counter":
		return f.intern(dataType{name: f.choose("*counter *atomic.Int64"), kind: counterData})
	}
	t := f.drawDynamic()
	if !slices.Contains(f.dynamic, t) {
		f.dynamic = append(f.dynamic, t)
	}
	return t
}

// drawDynamic returns an interface or func type.
func (f *typeSet) drawDynamic() *dataType {
	switch f.choose("reader reader writer writer any func func writingFunc") {
	case "reader":
		return f.declare(dataType{kind: interfaceData}, "interface{ read(depth int) uint64 }")
	case "writer":
		return f.declare(dataType{kind: interfaceData, own: true}, "interface{ write(h uint64) }")
	case "any":
		return f.intern(dataType{name: "any", kind: anyData})
	case "func":
		return f.intern(dataType{name: "func(int) uint64", kind: funcData})
	}
	return f.declare(dataType{kind: funcData, own: true}, "func(uint64)")
}

// drawFields gives a struct its fields, and declares it. It may hold the earlier structs by value.
func (f *typeSet) drawFields(s *dataType, earlier []*dataType) {
	f.line("type %s struct {", s.name)
	for i := range 5 + f.IntN(7) {
		t := pickFrom(f.writer, f.pool)
		switch {
		case i > 0 && f.oneIn(16): // the first field is always one that a body can use
			t = f.intern(dataType{name: f.among("chan int", "map[string]int", "sync.Mutex"), kind: opaqueData})
		case len(earlier) > 0 && f.oneIn(8):
			t = pickFrom(f.writer, earlier)
		case len(earlier) > 0 && f.oneIn(16):
			t = f.arrayOf(pickFrom(f.writer, earlier))
		}
		field := dataField{name: fmt.Sprint(f.choose("f F"), i), typ: t}
		s.fields = append(s.fields, field)
		f.line("%s %s", field.name, t.name)
	}
	f.line("}")
	f.byValue[s] = s.canCopy() && f.oneIn(2)
}
