package lower

import (
	"go/types"
	"slices"

	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This file has the cases by which the stand-in for package fmt gets at the parts of a value. Which types have them is
// decided in formatted.go.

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
		f.needsOpened = true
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
	if field := partTypes(t)[i]; whyNoForm(field) == "" { // of the others fmt shows the address, which a launch carries
		f.touched.Add(t, i)
	}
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
	if t == nil || !gotypes.IsMap(t) {
		return value{f.Int64(0)}
	}
	stride, last := f.Int64(f.mapType(t).layout.Stride), f.callRuntime("MapLast", data).scalar()
	n := f.callRuntime("MapAfter", data, stride, f.Resize(args[0].scalar(), ir.I32, false), last).scalar()
	return value{f.Resize(n, ir.I64, false)}
}

// callsThroughNil is a case of fmt.callsThroughNil.
func (f *function) callsThroughNil(t types.Type, data *ir.Value, args []value) value {
	fails := f.Bool(false)
	if t == nil {
		return value{fails}
	}
	for i, name := range []string{"Format", "GoString", "Error", "String"} {
		if hasFormatMethod(elemOf(t), name) {
			fails = f.Binary(ir.OpOr, fails, f.Binary(ir.OpEq, args[0].scalar(), f.Int64(int64(i))))
		}
	}
	return value{f.Binary(ir.OpAnd, fails, f.isZero(data))}
}
