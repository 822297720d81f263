package lower

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This file lets the stand-in for package fmt look into structs, maps and pointers.
//
// To do so for every type in an interface would touch all fields of the host's data, and compile the String methods of
// them all. So it is done only for what the program makes an "any" outside the standard library, and for its parts.

// formatting holds the types that fmt may be given.
type formatting struct {
	givenAsAny []types.Type // these may be interfaces themselves
	opened     typeutil.Map // the types whose parts it can get at
	formats    bool         // the code has a use for that
}

// noteConversion is told of each conversion of x to an interface.
func (f *function) noteConversion(x ssa.Value, to types.Type) {
	pkg := packageOf(f.fn)
	if f.Heap && to.Underlying().(*types.Interface).Empty() && pkg != nil && !f.prog.IsStandard(pkg) {
		f.noteGivenAsAny(x.Type())
	}
}

// noteGivenAsAny reports whether t is new.
func (l *lowerer) noteGivenAsAny(t types.Type) bool {
	isNew := !containsType(l.givenAsAny, t)
	if isNew {
		l.givenAsAny = append(l.givenAsAny, t)
	}
	return isNew
}

// openFormatted brings [formatting.opened] up to date, and has the queries that depend on it asked again.
func (l *lowerer) openFormatted() {
	if !l.formats {
		return
	}
	before := l.opened.Len()
	var seen typeutil.Map
	for _, given := range l.givenAsAny {
		for _, t := range l.dynamicTypes(given) {
			if types.IsInterface(given) && formatsItself(t) {
				continue
			}
			// Only the outermost pointer is followed. Any other is shown as an address.
			if isPointer(t) && hasParts(elemOf(t)) {
				l.opened.Set(t, true)
				t = elemOf(t)
			}
			l.open(t, &seen)
		}
	}
	for _, q := range l.queries {
		if l.opened.Len() > before && q.needsOpened {
			q.asked = 0
		}
	}
}

func (l *lowerer) open(static types.Type, seen *typeutil.Map) {
	for _, t := range l.dynamicTypes(static) {
		if !hasParts(t) || seen.Set(t, true) != nil {
			continue
		}
		l.opened.Set(t, true)
		l.noteBoxed(t) // as it will be; otherwise each level of parts would take a round of its own
		for _, part := range partTypes(t) {
			l.open(part, seen)
		}
	}
}

// dynamicTypes returns the types that a value of type t may have. What an empty interface holds is listed by itself.
func (l *lowerer) dynamicTypes(t types.Type) []types.Type {
	iface, isInterface := t.Underlying().(*types.Interface)
	switch {
	case !isInterface:
		return []types.Type{t}
	case iface.Empty():
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l.boxed), func(held types.Type) bool { return !implements(held, t) })
}

func formatsItself(t types.Type) bool {
	methods := types.NewMethodSet(t)
	has := func(name string) bool { return methods.Lookup(nil, name) != nil }
	return has("Error") || has("String") || has("Format")
}

func hasParts(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Struct, *types.Map, *types.Slice, *types.Array:
		return true
	}
	return false
}

// partTypes returns the types of a struct's fields, of a map's keys and values, or else of what t leads to.
func partTypes(t types.Type) (parts []types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for field := range u.Fields() {
			parts = append(parts, field.Type())
		}
		return parts
	case *types.Map:
		return []types.Type{u.Key(), u.Elem()}
	}
	return []types.Type{elemOf(t)}
}

// byOpenedType is [byType] for the types that are opened, and for those that also accepts.
func byOpenedType(subject int, also func(types.Type) bool, answer typeCase) expansion {
	return func(f *function, c *call) value {
		f.formats = true
		l, known := f.lowerer, len(f.queries)
		applies := func(t types.Type) bool { return l.opened.At(t) != nil || also(t) }
		result := byType(subject, applies, answer)(f, c)
		for _, q := range l.queries[known:] {
			q.needsOpened = true
		}
		return result
	}
}

func isNoType(types.Type) bool { return false }

// forPart builds the answer for the part whose number is i, as [partTypes] counts them.
func (f *function) forPart(t types.Type, i *ir.Value, zero value, answer func(i int, part types.Type) value) value {
	for k, part := range partTypes(t) {
		f.When(f.Binary(ir.OpEq, i, f.Int64(int64(k))), func() {
			f.ret(f.split(answer(k, part), f.results))
			f.continueUnreachable()
		})
	}
	return zero
}

// partOf is a case of fmt.part.
func (f *function) partOf(t types.Type, data *ir.Value, args []value) value {
	if t == nil {
		return f.zero(anyType)
	}
	entry := args[1].scalar()
	return f.forPart(t, args[0].scalar(), f.zero(anyType), func(i int, part types.Type) value {
		return f.asAny(part, f.partAddress(t, data, i, entry))
	})
}

// partAddress returns where a part is, of the t that an interface with that data holds.
func (f *function) partAddress(t types.Type, data *ir.Value, i int, entry *ir.Value) *ir.Value {
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		return data
	case *types.Slice:
		return f.Index(f.unbox(t, data).start(), entry, f.elemSize(t))
	case *types.Map:
		table := f.mapType(t)
		offsets := []int64{table.layout.Key.Offset, table.layout.Value.Offset}
		return f.inEntry(table, data, f.Resize(entry, ir.I32, false), offsets[i])
	case *types.Array:
		return f.Index(f.boxOf(t, data), entry, f.layout(u.Elem()).size)
	}
	f.touched.Add(t, i)
	return f.Offset(f.boxOf(t, data), f.layout(t).offsets[i])
}

// boxOf returns the address of the t that an interface with that data holds.
func (f *function) boxOf(t types.Type, data *ir.Value) *ir.Value {
	if f.heldDirectly(t) {
		return f.inMemory(t, value{data})
	}
	return data
}

// asAny returns the t at an address as an interface. It serves as its own box, as fmt only reads it, and at once.
func (f *function) asAny(t types.Type, p *ir.Value) value {
	switch {
	case types.IsInterface(t):
		return f.load(t, p)
	case f.heldDirectly(t):
		return f.makeInterface(t, f.load(t, p))
	}
	f.noteBoxed(t)
	return interfaceValue(f.Int64(f.typeKey(t)), p)
}

// describePart is a case of fmt.describePart.
func (f *function) describePart(t types.Type, _ *ir.Value, args []value) value {
	describe := func(name, typ string, isExported, isEmbedded bool) value {
		return slices.Concat(f.stringConstant(name), f.stringConstant(typ), value{f.Bool(isExported), f.Bool(isEmbedded)})
	}
	if t == nil {
		return describe("", "", true, false)
	}
	return f.forPart(t, args[0].scalar(), describe("", "", true, false), func(i int, part types.Type) value {
		typ := ""
		if types.IsInterface(part) {
			typ = runtimeText(part)
		}
		if s, isStruct := t.Underlying().(*types.Struct); isStruct {
			return describe(s.Field(i).Name(), typ, s.Field(i).Exported(), s.Field(i).Embedded())
		}
		return describe("", typ, true, false)
	})
}

// entryAfter is a case of fmt.entryAfter.
func (f *function) entryAfter(t types.Type, data *ir.Value, args []value) value {
	if t == nil || !isMap(t) {
		return value{f.Int64(0)}
	}
	stride, last := f.Int64(f.mapType(t).layout.Stride), f.callRuntime("MapLast", data).scalar()
	n := f.callRuntime("MapAfter", data, stride, f.Resize(args[0].scalar(), ir.I32, false), last).scalar()
	return value{f.Resize(n, ir.I64, false)}
}
