package shipped

// The types of arguments are part of a kernel's key, and those of captured variables are not. They follow from its
// source, but for the standard library's: another release of Go may give a big.Int other fields.

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
)

// Layouts describes, by their names, the struct types that values of some types hold or lead to, and that isWanted
// accepts. It follows a pointer or a slice only if isReached accepts what that leads to.
func Layouts(roots []abi.Type, isReached, isWanted func(abi.Type) bool) map[string]string {
	layouts := map[string]string{}
	seen := map[string][]abi.Type{}
	var visit func(t abi.Type)
	visit = func(t abi.Type) {
		if t.PkgPath() != "" {
			if slices.ContainsFunc(seen[t.Name()], t.Identical) {
				return
			}
			seen[t.Name()] = append(seen[t.Name()], t)
		}

		switch t.Kind() {
		case reflect.Array:
			visit(t.Elem())
		case reflect.Pointer, reflect.Slice:
			if isReached(t.Elem()) {
				visit(t.Elem())
			}
		case reflect.Struct:
			if t.PkgPath() != "" && isWanted(t) {
				layouts[nameOf(t)] = fieldsText(t)
			}
			for _, field := range t.Fields() {
				visit(field.Type)
			}
		}
	}
	for _, root := range roots {
		visit(root)
	}
	return layouts
}

func nameOf(t abi.Type) string { return Canonical(t.PkgPath() + "." + t.Name()) }

// fieldsText describes the fields of a struct. It only names the structs in them, which have texts of their own.
func fieldsText(t abi.Type) string {
	var text strings.Builder
	for i, field := range t.Fields() {
		fmt.Fprintf(&text, "%s@%d:%s;", field.Name, t.Offsets()[i], shallowText(field.Type, maxElems))
	}
	return text.String()
}

// maxElems ends the text of a type that is its own element.
const maxElems = 4

func shallowText(t abi.Type, elems int) string {
	switch kind := t.Kind(); {
	case kind == reflect.Struct && t.PkgPath() != "":
		return nameOf(t)
	case kind == reflect.Struct:
		return "{" + fieldsText(t) + "}"
	case elems > 0 && kind == reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), shallowText(t.Elem(), elems-1))
	case elems > 0 && (kind == reflect.Pointer || kind == reflect.Slice):
		return kind.String() + " " + shallowText(t.Elem(), elems-1)
	default:
		return kind.String()
	}
}

// changedLayout returns the name of a type that a closure leads to, and that has other fields than the code expects.
// It returns "" if there is none.
func (k *Kernel) changedLayout(fn executable.Func) string {
	if len(k.Layouts) == 0 || fn.Closure == nil {
		return ""
	}
	var roots []abi.Type
	for _, field := range fn.Closure.Fields {
		roots = append(roots, abi.TypeOf(field.Type))
	}
	isStored := func(t abi.Type) bool { return k.Layouts[nameOf(t)] != "" }
	for name, text := range Layouts(roots, func(abi.Type) bool { return true }, isStored) {
		if text != k.Layouts[name] {
			return name
		}
	}
	return ""
}
