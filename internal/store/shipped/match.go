package shipped

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/settings"
)

func (e *embedded) matchesKey(want *Key, subject *abi.Subject, chosen *settings.Settings) bool {
	isMissing := func(inner Inner) bool { return !e.matchesInner(inner, subject) }
	return want.Options == chosen.Options &&
		slices.Equal(want.Links, chosen.LinkNames()) &&
		e.matchesFunc(&want.Func, subject.Func, chosen.Name) &&
		slices.EqualFunc(want.Bindings, subject.Bound, e.matchesBinding) &&
		!slices.ContainsFunc(want.Inner, isMissing)
}

func (e *embedded) matchesBinding(want Binding, given abi.Fixed) bool {
	switch {
	case given.Func != nil:
		return want.Func != nil && e.matchesFunc(want.Func, *given.Func, "")
	case given.Type != nil:
		return want.Type == TypeText(given.Type)
	default: // the argument is nil
		return want == Binding{}
	}
}

// matchesInner reports whether the subject is bound to what a captured variable must hold. It is not if this build of
// the program has captured the variable by reference.
func (e *embedded) matchesInner(want Inner, subject *abi.Subject) bool {
	held := abi.Held{Func: &subject.Func}
	if want.Root != abi.Self {
		i := slices.IndexFunc(subject.Bound, func(b abi.Fixed) bool { return b.Offset == want.Root })
		if i < 0 {
			return false
		}
		held = subject.Bound[i].Held
	}

	var offsets []uintptr
	for _, variable := range want.Path {
		if held.Func == nil || held.Func.Closure == nil || variable >= len(held.Func.Closure.Fields) {
			return false
		}
		offsets = append(offsets, held.Func.Closure.Fields[variable].Offset)
		isThere := func(inner abi.Inner) bool { return inner.Root == want.Root && slices.Equal(inner.Path, offsets) }
		i := slices.IndexFunc(subject.Inner, isThere)
		if i < 0 {
			return false
		}
		held = subject.Inner[i].Held
	}

	if held.Func != nil { // whose type follows from the closure's source
		return want.Func != nil && e.isFunc(want.Func, *held.Func)
	}
	return want.Type == TypeText(held.Type)
}

// matchesFunc reports whether a func value is the stored one. GivenName is what settings.Named has given, if anything.
func (e *embedded) matchesFunc(want *Func, fn executable.Func, givenName string) bool {
	if want.Type != TypeText(fn.Type) {
		return false
	}
	if givenName != "" {
		return want.Name == givenName
	}
	return e.isFunc(want, fn)
}

// isFunc is matchesFunc for a value that is known to have the stored type.
func (e *embedded) isFunc(want *Func, fn executable.Func) bool {
	switch {
	case fn.IsMethodValue():
		return want.Method.isHeldBy(fn)
	case fn.IsNested():
		// Its name depends on what the Go compiler has inlined, so it is known by its place.
		return slices.ContainsFunc(want.Places, func(place Place) bool { return e.isAt(fn, place) }) &&
			want.hasInstanceOf(fn)
	case want.Name != Canonical(fn.Name):
		return false
	case want.TypeArgs == "":
		return true
	}

	// Name and type are the same for scale[int64] and scale[uint8], if the signature does not mention the parameter.
	typeArgs, err := fn.TypeArguments()
	return err == nil && Canonical(typeArgs) == want.TypeArgs
}

// isHeldBy reports whether a method value, which has its method's name, is of this method.
func (m Method) isHeldBy(fn executable.Func) bool {
	return strings.HasSuffix(fn.Name, "."+m.Name+"-fm") &&
		fn.Closure != nil && len(fn.Closure.Fields) == 1 && TypeText(fn.Closure.Fields[0].Type) == m.Receiver
}

// hasInstanceOf reports whether the instance of generic code that has made a nested function, if any, is the stored one.
func (f *Func) hasInstanceOf(fn executable.Func) bool {
	// The method of a type parameter has its name in the dictionary, and that of a generic type its receiver.
	switch symbol := fn.DictMethod(); {
	case symbol != "":
		return Canonical(symbol) == f.Method.Symbol
	case f.Method.Name != "" && (!fn.IsWrapper() || !f.Instance.IsReceiver):
		return false
	}
	return fn.IsOf(f.Instance, TypeText)
}

// versionInPath matches the version in the path of another module's file, as in example.com/lib@v1.2.0/lib.go.
var versionInPath = regexp.MustCompile(`@[^/]+`)

// isAt reports whether a function starts at a place.
func (e *embedded) isAt(fn executable.Func, place Place) bool {
	if fn.Line != place.Line {
		return false
	}
	if fn.File == path.Join(e.dir, place.Path) {
		return true
	}

	// Where another module lies depends on the machine that built the program, so only the end can be compared.
	file := versionInPath.ReplaceAllString(fn.File, "")
	return place.Foreign && strings.HasSuffix("/"+file, "/"+place.Path)
}
