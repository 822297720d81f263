package pack

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/reach"
)

// Table is a plan, with what launches have found out about the types and funcs of the running program.
// It is safe for concurrent use.
type Table struct {
	*reach.Plan

	// found returns the [reach.Closure.Found] of a func in the data, or 0 if the code does not have it.
	found func(fn executable.Func, static string) int

	// learn is set for a mirror, and adds to the plan a type that it lacks.
	learn func(t reflect.Type)
	root  reflect.Type // of a mirror

	// earlier has the lengths of the lists of the last launch with much data.
	earlier struct{ objects, edges, tasks, visited atomic.Int64 }

	types    sync.Map // of *dynamic, by reflect.Type
	byKey    sync.Map // the same, by their keys
	funcs    sync.Map // of *closure, by funcID
	closures sync.Map // the same, by closureID
}

// NewTable returns the table for a plan. Found returns the [reach.Closure.Found] of a func in the data, or 0.
func NewTable(plan *reach.Plan, found func(fn executable.Func, static string) int) *Table {
	return &Table{Plan: plan, found: found}
}

// dynamic is a type that an interface of the host holds.
type dynamic struct {
	reach.Dynamic
	typ reflect.Type
}

// dynamicOf returns what the plan says of a type, or nil if the code does not have it.
func (t *Table) dynamicOf(typ reflect.Type) (*dynamic, error) {
	if known, ok := t.types.Load(typ); ok {
		return known.(*dynamic), nil
	}
	if t.learn != nil {
		t.learn(typ)
	}

	text := abi.HeldText(abi.TypeOf(typ))
	i := slices.IndexFunc(t.Types, func(d reach.Dynamic) bool { return d.FromHost && d.Text == text })
	if i < 0 {
		return nil, nil
	}
	d := &dynamic{Dynamic: t.Types[i], typ: typ}
	if other, _ := t.byKey.LoadOrStore(d.Key, d); other.(*dynamic).typ != typ {
		return nil, fmt.Errorf("holds a %v, and the data has two types of that name; rename one", typ)
	}
	if d.Direct != isDirect(typ) {
		return nil, fmt.Errorf("holds a %v, which Go keeps in an interface in a way that Weft does not know", typ)
	}
	t.types.Store(typ, d)
	return d, nil
}

// words is an interface as the runtime holds it. The first is its type, or if it has methods, its table of those.
type words [2]unsafe.Pointer

// isDirect reports whether an interface holds a value of the type itself, and not the address of a copy.
func isDirect(t reflect.Type) bool {
	if t.Kind() == reflect.Interface {
		return false
	}
	zero := reflect.Zero(t).Interface()
	return (*words)(unsafe.Pointer(&zero))[1] == nil
}

// typeIn returns the dynamic type of an interface that is not nil.
func typeIn(first unsafe.Pointer, hasMethods bool) reflect.Type {
	held := words{first}
	if hasMethods {
		return reflect.TypeOf(*(*interface{ anyMethod() })(unsafe.Pointer(&held)))
	}
	return reflect.TypeOf(*(*any)(unsafe.Pointer(&held)))
}

// closure is a function of the plan, as one copy of its machine code lays out its captured variables.
type closure struct {
	*reach.Closure
	places []executable.Place
	record *reach.Shape
	own    reach.Shape // of the closure itself, as Go has it
}

type closureID struct {
	index  int
	layout *executable.Closure
}

// closureOf returns where a func value has the variables of the plan's function with that index.
func (t *Table) closureOf(index int, value unsafe.Pointer) (*closure, error) {
	layout, err := executable.ClosureOf(value)
	if err != nil {
		return nil, err
	}
	id := closureID{index: index, layout: layout}
	if known, ok := t.closures.Load(id); ok {
		return known.(*closure), nil
	}

	c := &closure{Closure: &t.Funcs[index], record: &t.Shapes[t.Funcs[index].Record]}
	if c.places, err = layout.Locate(c.Variables); err != nil {
		return nil, err
	}
	c.own = reach.Shape{Name: c.Name, Size: int64(layout.Size), Align: reach.WordSize}
	for i, place := range c.places {
		link := c.record.Links[i]
		link.Offset = int64(place.Offset)
		if !place.ByRef {
			link.Kind, link.Len = reach.Array, 1
		}
		c.own.Links = append(c.own.Links, link)
	}
	t.closures.Store(id, c)
	return c, nil
}

// funcID tells a func value's function from all others.
type funcID struct{ code, dict uintptr }

// foundFunc returns the function of a func value in the data, or nil if the code does not have it.
func (t *Table) foundFunc(id funcID, value unsafe.Pointer, static string) (*closure, error) {
	if known, ok := t.funcs.Load(id); ok {
		return known.(*closure), nil
	}
	number := t.found(executable.FuncAt(value, nil), static)
	index := slices.IndexFunc(t.Funcs, func(c reach.Closure) bool { return c.Found == number })
	if number == 0 || index < 0 {
		return nil, nil
	}
	c, err := t.closureOf(index, value)
	if err == nil {
		t.funcs.Store(id, c)
	}
	return c, err
}
