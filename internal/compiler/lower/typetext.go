package lower

import (
	"fmt"
	"go/types"
	"strconv"
	"strings"
)

// runtimeText writes t as the Go runtime does in the message of a panic. That looks through aliases at every depth, and
// has its own spacing: []any is "[]interface {}".
func runtimeText(t types.Type) string { return typeWriter{(*types.Package).Name}.text(t) }

// typeWriter writes types, with some way of naming packages.
type typeWriter struct{ qualify types.Qualifier }

func (w typeWriter) text(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return w.named(t)
	case *types.Pointer:
		return "*" + w.text(t.Elem())
	case *types.Slice:
		return "[]" + w.text(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), w.text(t.Elem()))
	case *types.Map:
		return "map[" + w.text(t.Key()) + "]" + w.text(t.Elem())
	case *types.Signature:
		return "func" + w.signature(t)
	case *types.Struct:
		return w.structure(t)
	case *types.Interface:
		var methods []string
		for method := range t.Methods() {
			name := method.Name()
			if !method.Exported() {
				name = w.qualify(method.Pkg()) + "." + name
			}
			methods = append(methods, name+w.signature(method.Signature()))
		}
		return "interface " + inBraces(methods)
	}
	return typeName(t)
}

func (w typeWriter) named(t *types.Named) string {
	if t.Obj().Pkg() == nil || runtimeErrorName(t) != "" {
		return typeName(t)
	}
	name := w.qualify(t.Obj().Pkg()) + "." + t.Obj().Name()
	var args []string
	for arg := range t.TypeArgs().Types() {
		args = append(args, typeWriter{(*types.Package).Path}.text(arg))
	}
	if len(args) == 0 {
		return name
	}
	return name + "[" + strings.Join(args, ",") + "]"
}

func (w typeWriter) structure(t *types.Struct) string {
	var fields []string
	for i := range t.NumFields() {
		field := w.text(t.Field(i).Type())
		if !t.Field(i).Embedded() {
			field = t.Field(i).Name() + " " + field
		}
		if t.Tag(i) != "" {
			field += " " + strconv.Quote(t.Tag(i))
		}
		fields = append(fields, field)
	}
	return "struct " + inBraces(fields)
}

func (w typeWriter) signature(sig *types.Signature) string {
	list := func(t *types.Tuple) (texts []string) {
		for v := range t.Variables() {
			texts = append(texts, w.text(v.Type()))
		}
		return texts
	}
	params, results := list(sig.Params()), list(sig.Results())
	if last := len(params) - 1; sig.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	text := "(" + strings.Join(params, ", ") + ")"
	switch len(results) {
	case 0:
		return text
	case 1:
		return text + " " + results[0]
	}
	return text + " (" + strings.Join(results, ", ") + ")"
}

func inBraces(parts []string) string {
	if len(parts) == 0 {
		return "{}"
	}
	return "{ " + strings.Join(parts, "; ") + " }"
}

// whyDistinct returns what the runtime adds to a message in which two types have the same text, and otherwise "".
func whyDistinct(a, b types.Type) string {
	path := func(t types.Type) string {
		if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
			return named.Obj().Pkg().Path()
		}
		return ""
	}
	switch {
	case runtimeText(a) != runtimeText(b):
		return ""
	case path(a) != path(b):
		return " (types from different packages)"
	}
	return " (types from different scopes)"
}
