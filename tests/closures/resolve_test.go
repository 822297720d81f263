// Package closures_test checks what a launch finds out about a func value that captures: its source, and where its
// variables are. It needs no device.
package closures_test

import (
	"fmt"
	"go/types"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/compiler/source"
)

var config = source.Config{
	Opaque:  func(string, string) bool { return false },
	Runtime: map[string][]byte{"empty.go": []byte("package devrt")},
}

// inRounds calls ask with programs of one loader, until that wants no more.
func inRounds[T any](w *source.Workspace, ask func(*source.Program) (T, error)) (result T, err error) {
	loader := w.NewLoader(config)
	for {
		p, err := loader.Build()
		if err != nil {
			return result, err
		}
		result, err = ask(p)
		if !loader.Grew() {
			return result, err
		}
	}
}

func wordOf(fn any) unsafe.Pointer { return (*[2]unsafe.Pointer)(unsafe.Pointer(&fn))[1] }

// describe resolves a func value, and shows its function and its variables, as in "scale[int]$ x=[1 2] by=3".
// With typed false, it hides the value's type, and gives FuncAs the signature instead.
func describe(fn any, typed bool) (string, error) {
	f := executable.FuncOf(reflect.ValueOf(fn))
	w, err := source.Running(f)
	if err != nil {
		return "", err
	}
	return inRounds(w, func(p *source.Program) (string, error) {
		f := f
		var sig *types.Signature
		if !typed {
			t, err := p.Type(f.Type)
			if err != nil {
				return "", err
			}
			sig = t.Underlying().(*types.Signature)
			f.Type = nil
		}
		found, err := p.FuncAs(f, sig)
		if err != nil {
			return "", err
		}
		values, err := capturedValues(p, found, wordOf(fn))
		return shortName(found) + values, err
	})
}

func capturedValues(p *source.Program, fn *ssa.Function, value unsafe.Pointer) (text string, err error) {
	vars, freeVars, err := p.Captures(fn)
	if err != nil {
		return "", err
	}
	closure, err := executable.ClosureOf(value)
	if err != nil {
		return "", err
	}
	places, err := closure.Locate(vars)
	for i, place := range places {
		held := reflect.NewAt(place.Type, place.Address(value)).Elem()
		text += fmt.Sprintf(" %s=%s", fn.FreeVars[freeVars[i]].Name(), show(held))
	}
	return text, err
}

// show follows pointers, but not those that are shapes, which do not say what they point to.
func show(v reflect.Value) string {
	switch {
	case v.Kind() == reflect.Pointer && v.Type().Name() == "" && !v.IsNil():
		return "&" + show(v.Elem())
	case v.Kind() == reflect.Interface:
		return show(v.Elem())
	case v.Kind() == reflect.Pointer, v.Kind() == reflect.Func, v.Kind() == reflect.Map:
		return v.Kind().String()
	}
	return fmt.Sprint(v)
}

// literalNumbers matches what go/ssa adds to the name of a literal, which depends on how much has been loaded.
var literalNumbers = regexp.MustCompile(`(\$\d+)+`)

func shortName(fn *ssa.Function) string {
	name := fn.String()
	for outer := fn; outer != nil; outer = outer.Parent() {
		if outer.Signature.Recv() != nil && len(outer.TypeArgs()) > 0 { // whose name go/ssa writes in several ways
			name = fmt.Sprintf("(%v).%s", outer.Signature.Recv().Type(), strings.Replace(fn.Name(), outer.Name(),
				outer.Origin().Name(), 1))
		}
	}
	name = literalNumbers.ReplaceAllLiteralString(name, "$")
	return strings.ReplaceAll(name, reflect.TypeFor[point]().PkgPath()+".", "")
}

// want checks a func value's description, with its type and without.
func want(t *testing.T, fn any, description string) {
	t.Helper()
	for _, typed := range []bool{true, false} {
		if got, err := describe(fn, typed); got != description || err != nil {
			t.Errorf("with typed %v, got %q, %v; want %q", typed, got, err, description)
		}
	}
}

func wantRefusal(t *testing.T, fn any, part string) {
	t.Helper()
	if got, err := describe(fn, true); err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %q, %v; want an error with %q", got, err, part)
	}
}
