package host

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/host/pack"
)

// A kernel is compiled for the functions and types that it can come to, and never for values. It learns of them in
// two ways:
//
//   - Those in its arguments, and those that closures have captured by value, are at hand. They are the key of an
//     instance, and calls through them become direct.
//   - Those further into the data turn up while that is packed. They join the instance's lists, and a successor is
//     compiled for the longer ones. So data that holds fewer of them does not compile again.

// unbound stands in a key for the type of a nil func or interface. No argument can have it.
type unbound struct{}

// key is [arguments.appendKey] as a text.
func (a *arguments) key() string { return string(a.appendKey(nil, nil)) }

// keyWriter builds a key, and if subject is not nil, notes there what the key stands for.
type keyWriter struct {
	key     []byte
	subject *abi.Subject
	inner   int // how many funcs and interfaces it has found in closures
}

// maxInner is how many of those a kernel is bound to. Closures can hold each other to any depth.
const maxInner = 32

// appendKey appends what tells apart the functions and types that are at hand. Two instances of a generic function can
// share their code, so the type and the dictionary count for a function too.
func (a *arguments) appendKey(key []byte, subject *abi.Subject) []byte {
	w := keyWriter{key: key, subject: subject}
	for _, b := range a.bindings {
		fixed := abi.Fixed{Offset: b.Offset, Data: b.Data, Held: abi.Held{Type: b.Type}}
		if b.Func.IsValid() {
			w.writeType(b.Func.Type())
			w.writeFunc(closureIn(b.Func), b.Offset, nil)
			if subject != nil {
				fixed.Func = new(executable.FuncOf(b.Func))
			}
		} else {
			w.writeType(cmp.Or(b.Type, reflect.TypeFor[unbound]()))
		}
		if subject != nil {
			subject.Bound = append(subject.Bound, fixed)
		}
	}
	w.writeCaptured(closureIn(a.self), abi.Self, nil)
	return w.key
}

// closureIn returns the word that a variable would hold for a func value.
func closureIn(fn reflect.Value) unsafe.Pointer {
	boxed := fn.Interface()
	return (*[2]unsafe.Pointer)(unsafe.Pointer(&boxed))[1]
}

// funcOf is the opposite of closureIn.
func funcOf(t reflect.Type, closure unsafe.Pointer) reflect.Value {
	return reflect.NewAt(t, unsafe.Pointer(&closure)).Elem()
}

func (w *keyWriter) writeWord(word uintptr) {
	w.key = binary.NativeEndian.AppendUint64(w.key, uint64(word))
}

func (w *keyWriter) writeType(t reflect.Type) { w.writeWord(reflect.ValueOf(t).Pointer()) }

func (w *keyWriter) writeFunc(closure unsafe.Pointer, root int64, path []uintptr) {
	w.writeWord(*(*uintptr)(closure))
	if layout, err := executable.ClosureOf(closure); err == nil {
		w.writeWord(layout.Dict(closure))
	}
	w.writeCaptured(closure, root, path)
}

// writeCaptured adds the funcs and interfaces that a closure holds by value.
func (w *keyWriter) writeCaptured(closure unsafe.Pointer, root int64, path []uintptr) {
	layout, err := executable.ClosureOf(closure)
	if err != nil {
		return // which the compiler reports
	}
	for _, field := range layout.Fields {
		kind := field.Type.Kind()
		if kind != reflect.Func && kind != reflect.Interface {
			continue
		}
		variable := unsafe.Add(closure, field.Offset)
		first := *(*unsafe.Pointer)(variable)
		if w.inner++; first == nil || w.inner > maxInner {
			w.writeWord(0)
			continue
		}

		inner := abi.Inner{Root: root}
		if w.subject != nil {
			inner.Path = append(slices.Clip(path), field.Offset)
		}
		if kind == reflect.Interface {
			inner.Type = reflect.NewAt(field.Type, variable).Elem().Elem().Type()
			w.writeType(inner.Type)
		} else {
			w.writeFunc(first, root, inner.Path)
		}
		if w.subject != nil {
			if kind == reflect.Func {
				inner.Func = new(executable.FuncAt(first, nil))
			}
			w.subject.Inner = append(w.subject.Inner, inner)
		}
	}
}

// mayHaveLinks reports whether the kernel captures anything, or is given more than plain data.
func (a *arguments) mayHaveLinks() bool {
	captures := func(fn reflect.Value) bool {
		layout, err := executable.ClosureOf(closureIn(fn))
		return err != nil || len(layout.Fields) > 0
	}
	bindsClosure := func(b abi.Binding) bool { return b.Func.IsValid() && captures(b.Func) }
	return len(a.linked) > 0 || captures(a.self) || slices.ContainsFunc(a.bindings, bindsClosure)
}

// data is the part of an instance that concerns linked data.
type data struct {
	table *pack.Table // nil if it reaches none

	successor atomic.Pointer[instance] // the one that has been made last for longer lists
	inPlace   atomic.Pointer[instance] // the one that reads in place, if that has been needed

	// isTooLargeToCheck says that the simulator has once found so much data that it no longer looks at it.
	isTooLargeToCheck atomic.Bool
}

func (in *instance) makeTable() {
	if in.info.Reach != nil {
		in.table = pack.NewTable(in.info.Reach, in.numberOf)
	}
}

// numberOf counts from 1 among the funcs that the code has been compiled to find in the data. It is 0 for any other.
func (in *instance) numberOf(fn executable.Func, static string) int {
	if in.shipped != nil {
		return in.shipped.NumberOf(fn, static)
	}
	return 1 + slices.IndexFunc(in.subject.Funcs, func(f abi.Found) bool { return f.Func == fn })
}

// latest returns the instance with the longest lists.
func (in *instance) latest(d *Device) *instance {
	for next := in.successor.Load(); next != nil; next = in.successor.Load() {
		in = next
	}
	return in.on(d)
}

// derive returns an instance that differs from this one by some change, which name identifies.
func (in *instance) derive(a *arguments, d *Device, name string, change func(other *instance)) *instance {
	other := in.kernel.findOrAddInstance(fmt.Appendf(nil, "from %p %s", in, name))
	other.once.Do(func() {
		other.subject, other.options = in.subject, new(*in.options)
		change(other)
		other.err = other.describe(a, d)
	})
	return other
}

// grow returns the instance that also has what a packer has missed. One that is refused does not become the successor,
// so other data can still be launched.
func (in *instance) grow(a *arguments, d *Device, p *pack.Packer) (*instance, error) {
	name := ""
	for _, t := range p.MissingTypes {
		name += fmt.Sprintf("%p ", t)
	}
	for _, found := range p.MissingFuncs {
		name += found.Func.Key() + " "
	}
	isListed := func(t reflect.Type) bool { return slices.Contains(in.subject.Types, t) }
	isFound := func(f abi.Found) bool { return slices.Contains(in.subject.Funcs, f) }
	if slices.ContainsFunc(p.MissingTypes, isListed) || slices.ContainsFunc(p.MissingFuncs, isFound) {
		return nil, fmt.Errorf("%s holds a type or a func that is not what its source says", p.MissingPath)
	}

	grown := in.derive(a, d, name, func(other *instance) {
		other.subject.Types = slices.Concat(in.subject.Types, p.MissingTypes)
		other.subject.Funcs = slices.Concat(in.subject.Funcs, p.MissingFuncs)

		// The order in which they have turned up must not matter to the disk cache.
		slices.SortFunc(other.subject.Types, func(a, b reflect.Type) int { return cmp.Compare(a.String(), b.String()) })
		slices.SortFunc(other.subject.Funcs, func(a, b abi.Found) int { return cmp.Compare(a.Func.PC, b.Func.PC) })
	})
	if errors.Is(grown.err, abi.ErrNoSource) && in.shipped != nil {
		if d.properties.Simulated { // which calls the Go function itself
			return grown, nil
		}
		return nil, lackOfGeneratedCode(p, grown.err)
	}
	if grown.err != nil {
		return nil, fmt.Errorf("compiling for what %s holds: %w", p.MissingPath, grown.err)
	}
	in.successor.CompareAndSwap(nil, grown)
	return grown, nil
}

// readingInPlace returns the instance for which the host loads nothing.
func (in *instance) readingInPlace(a *arguments, d *Device) (*instance, error) {
	other := in.inPlace.Load()
	if other == nil {
		other = in.derive(a, d, "in place", func(other *instance) { other.options.ReadsInPlace = true })
		in.inPlace.Store(other)
	}
	return other, other.err
}
