package abi

import (
	"fmt"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// linkerOnly matches what a name at run time has and a name made from source lacks: the number that tells
// a function's local types apart, as in main.point·2, and spaces.
var linkerOnly = regexp.MustCompile(`·\d+| `)

// Canonical removes from a name what the linker adds and source does not show. That includes the escapes in a
// package's path, as in yaml%2ev3.
func Canonical(name string) string {
	if unescaped, err := url.PathUnescape(name); err == nil {
		name = unescaped
	}
	return linkerOnly.ReplaceAllString(name, "")
}

// storedPaths gives Weft's own packages the paths that they have in stored code. The text of a view names the package
// of its layout, so without a row here, moving that package would hide every stored kernel that takes a view.
var storedPaths = strings.NewReplacer(
	"github.com/weft-gpu/weft/internal/abi/strided.", "github.com/weft-gpu/weft/internal/strided.",
)

// TypeText describes a type by its names and its structure, so that a change to its layout changes the text:
//
//	type node struct{ next *node; n int }    main.node={next:*main.node,n:int,}
//
// "weft gen" stores the texts that it finds in source, and a launch looks for those of the running program.
// Stored code outlives a release, so the text of a type must never change.
func TypeText(t Type) string {
	var w typeWriter
	w.write(t)
	return w.String()
}

// HeldText is [TypeText] for a type that an interface holds. It adds what that leaves out of types without a name, since
// code can ask whether it has an []any or an []error, a map[int]int or a map[string]int.
func HeldText(t Type) string { return TypeText(t) + omitted(t) }

func omitted(t Type) string {
	if t.PkgPath() != "" {
		return ""
	}
	text := t.Marks()
	var parts []Type
	switch t.Kind() {
	case reflect.Interface:
		if t.HasMethods() {
			return " error" // a launch finds no other that has methods and no package
		}
	case reflect.Map:
		return " [" + HeldText(t.Key()) + "]" + HeldText(t.Elem())
	case reflect.Chan:
		return " " + text + " " + HeldText(t.Elem())
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return omitted(t.Elem())
	case reflect.Func:
		params, results := t.Signature()
		parts = slices.Concat(params, results)
	case reflect.Struct:
		for _, field := range t.Fields() {
			parts = append(parts, field.Type)
		}
	}
	for i, part := range parts {
		if more := omitted(part); more != "" {
			text += fmt.Sprintf(" %d(%s)", i, more)
		}
	}
	return text
}

// typeWriter builds the text of one type.
type typeWriter struct {
	strings.Builder
	seen []Type // the named types whose structure has been written, or is being written
}

func (w *typeWriter) write(t Type) {
	if t.PkgPath() != "" {
		w.WriteString(storedPaths.Replace(Canonical(t.PkgPath() + "." + t.Name())))

		// The fields of a gpu.Thread never reach a GPU, so they may change without harm to stored code.
		if IsThread(t) || slices.ContainsFunc(w.seen, t.Identical) {
			return
		}
		w.seen = append(w.seen, t)
		w.WriteString("=")
	}
	w.writeStructure(t)
}

func (w *typeWriter) writeStructure(t Type) {
	switch t.Kind() {
	case reflect.Pointer:
		w.WriteString("*")
		if elem := t.Elem(); elem.PkgPath() == rootPath { // as for a buffer, whose fields are the host's alone
			w.WriteString(Canonical(rootPath + "." + elem.Name()))
		} else {
			w.write(elem)
		}

	case reflect.Slice:
		w.WriteString("[]")
		w.write(t.Elem())

	case reflect.Array:
		fmt.Fprintf(w, "[%d]", t.Len())
		w.write(t.Elem())

	case reflect.Func:
		params, results := t.Signature()
		w.writeList(params)
		w.writeList(results)

	case reflect.Struct:
		w.WriteString("{")
		for _, field := range t.Fields() {
			w.WriteString(field.Name + ":")
			w.write(field.Type)
			w.WriteString(",")
		}
		w.WriteString("}")

	default:
		w.WriteString(t.Kind().String())
	}
}

func (w *typeWriter) writeList(list []Type) {
	w.WriteString("(")
	for _, t := range list {
		w.write(t)
		w.WriteString(",")
	}
	w.WriteString(")")
}
