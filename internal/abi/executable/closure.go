package executable

// A func value points at a closure: the address of its code, and then what it captures. For
//
//	func(i int) { total += x[i] }
//
// the Go compiler allocates a struct{F uintptr; X0 *int; X1 []int}. Which variables it holds by reference depends on
// what has been inlined, so the source does not say. But the machine code that makes the closure does:
//
//	LEAQ type:struct { F uintptr; X0 *int; X1 []int }(SB), AX
//	CALL runtime.newobject(SB)
//	LEAQ main.sum.func1(SB), CX
//	MOVQ CX, 0(AX)
//
// So this file finds the third instruction by the func value's code, and the type by the first. That needs neither
// symbols nor the go command.

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Closure is the layout of all func values that have the same code.
type Closure struct {
	Size   uintptr
	Fields []Field // the captured variables, or the receiver of a method value; empty if it captures nothing

	name string
	dict Field // zero unless it belongs to generic code; see dictionary.go

	// isWrapper tells that the Go compiler has written the function itself, as for a method value.
	isWrapper bool
}

// Field holds a captured variable, or points to it. In generic code its type may be made of shapes, such as
// go.shape.int, each of which stands for all types that are laid out alike.
type Field struct {
	Offset uintptr
	Type   reflect.Type
}

// closures holds what has been found, by the address of the code. The map is replaced and never changed, so that
// a launch reads it without a lock.
var closures struct {
	sync.Mutex
	known atomic.Pointer[map[uintptr]foundClosure]
}

type foundClosure struct {
	closure *Closure
	err     error
}

// ClosureOf returns the layout of a func value. Here and below, value is the word that a func variable holds, and is
// not nil.
func ClosureOf(value unsafe.Pointer) (*Closure, error) {
	escape(value)
	entry := *(*uintptr)(value)
	if known := closures.known.Load(); known != nil {
		if found, ok := (*known)[entry]; ok {
			return found.closure, found.err
		}
	}

	var found foundClosure
	found.closure, found.err = findClosure(value)
	if found.err == nil && found.closure.Size > wordSize && checkRelease() != nil {
		found = foundClosure{err: checkRelease()}
	}

	closures.Lock()
	defer closures.Unlock()
	next := map[uintptr]foundClosure{entry: found}
	if known := closures.known.Load(); known != nil {
		maps.Copy(next, *known) // which keeps the answer of another goroutine that was quicker
	}
	closures.known.Store(&next)
	return next[entry].closure, next[entry].err
}

// escape makes the Go compiler put what a pointer leads to on the heap. A closure on the stack has no descriptor.
func escape(pointer unsafe.Pointer) {
	if escaped.ever {
		escaped.pointer = pointer
	}
}

var escaped struct {
	ever    bool
	pointer unsafe.Pointer
}

// findClosure is ClosureOf without the cache.
func findClosure(value unsafe.Pointer) (*Closure, error) {
	entry := *(*uintptr)(value)
	f := funcAtEntry(entry)
	c := &Closure{Size: wordSize, name: f.Name, isWrapper: isWrapper(entry)}
	// Other closures, such as those of package reflect, have no source that could be compiled.
	if !f.IsNested() && !f.IsMethodValue() {
		return c, nil
	}

	m := imageOf(entry)
	if m == nil {
		return nil, c.unreadable("%s does not say where the program is in memory", runtime.Version())
	}
	if m.readOnly.has(uintptr(value)) { // the one value of a function that captures nothing
		return c, nil
	}

	layouts := m.layoutsOf(entry)
	switch {
	case len(layouts) == 0:
		return nil, c.unreadable("the machine code that makes it was not found " +
			"(that takes amd64 or arm64, and Go code that is not linked dynamically)")
	case len(layouts) > 1:
		return nil, c.unreadable("it is made both as %v and as %v; "+
			"put //go:noinline on the function that makes it", layouts[0], layouts[1])
	}

	c.Size = layouts[0].Size()
	for i := 1; i < layouts[0].NumField(); i++ {
		field := layouts[0].Field(i)
		c.Fields = append(c.Fields, Field{Offset: field.Offset, Type: field.Type})
	}
	c.separateDictionary(m, value)
	return c, nil
}

func (c *Closure) unreadable(format string, args ...any) error {
	return fmt.Errorf("cannot tell where %s keeps what it captures: %s", c.name, fmt.Sprintf(format, args...))
}

// layoutsOf returns the types with which closures of a function are allocated. Since Go 1.27 the copies that inlining
// makes of a literal share their code if it is the same, so each place that makes one is looked at.
func (m *image) layoutsOf(entry uintptr) (layouts []reflect.Type) {
	for _, use := range m.uses()[entry] {
		t := m.allocatedBefore(use)
		// These types have no names, so two descriptors may describe the same.
		isSame := func(other reflect.Type) bool { return other == t || other.ConvertibleTo(t) }
		if t != nil && !slices.ContainsFunc(layouts, isSame) {
			layouts = append(layouts, t)
		}
	}
	return layouts
}

// allocatedBefore returns the type of the closure whose code an instruction names, or nil if that is on the stack.
func (m *image) allocatedBefore(use uintptr) (allocated reflect.Type) {
	// Between the two there is room for moving registers, and for a call of the race detector.
	const reach = 256
	start := entryOf(use)
	if start == 0 {
		return nil
	}

	for _, address := range addressesIn(span{max(start, use-reach), use}) {
		if t := m.typeAt(address); t != nil {
			allocated = t
		} else if m.isFunc(address) { // the type was that of another closure
			allocated = nil
		}
	}
	if allocated == nil || !isClosureType(allocated) {
		return nil
	}
	return allocated
}

func isClosureType(t reflect.Type) bool {
	name := t.String()
	hasFields := strings.HasPrefix(name, "struct { F uintptr; X0 ") || strings.HasPrefix(name, "struct { F uintptr; R ")
	return hasFields && t.Kind() == reflect.Struct
}

// isWrapper reports whether the runtime marks a function as it does the code of a method value.
func isWrapper(entry uintptr) bool {
	mark := runtimeField(entry, "_func", "funcID")
	known := runtimeField(reflect.ValueOf(span{}.has).Pointer(), "_func", "funcID")
	return mark.CanUint() && known.Uint() != 0 && mark.Uint() == known.Uint()
}
