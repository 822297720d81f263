package lower

import (
	"go/types"

	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// The values that are printed or panicked with go to the host as a run of 64-bit words. A GPU has no reflection, so
// this file writes a function for each type, its encoder. Package record reads the words back:
//
//	number, boolean    one word; a complex number takes two
//	pointer, func      1, or 0 if it is nil: the host could not use the address
//	string             its length, and its bytes padded to whole words
//	slice              its length, or -1 if it is nil, and its elements
//	array, struct      its elements or fields
//	interface          its key, and unless that is 0, its value; if the value is a pointer and not nil, then also
//	                   what it points to, since fmt prints that
//
// The functions here write at the offset "at" from the address "out", and return the offset after what they have
// written. If out is nil at run time, nothing is written, which is how package devrt finds out how much room it needs.

// encoding holds what is known of the types whose values are recorded. Both maps are nil until there is one.
type encoding struct {
	described map[int64]*record.Type // what the host needs to read a value, by the key of its type
	encoders  map[int64]*ir.Func     // what writes a value, by the key of its type
}

// nilSliceLength is written as the length of a nil slice.
const nilSliceLength = -1

var encoderParams = []types.Type{rawPointer, wordType, rawPointer}

// encoder declares a function that takes out, at and a pointer, and returns the offset that body gives.
func (l *lowerer) encoder(name string, body func(f *function, out, at, p *ir.Value) *ir.Value) *ir.Func {
	return l.helper("encode."+name, encoderParams, []types.Type{wordType}, func(f *function, args []value) value {
		out, at, p := args[0].scalar(), args[1].scalar(), args[2].scalar()
		return value{body(f, out, at, p)}
	})
}

// putWord writes one word.
func (f *function) putWord(out, at, word *ir.Value) *ir.Value {
	return f.callRuntime("PutWord", out, at, word).scalar()
}

// encodeInterface writes the interface x.
func (f *function) encodeInterface(out, at *ir.Value, x value) *ir.Value {
	encoders := f.encodeQuery()
	at = f.putWord(out, at, x.key())
	return f.ask(encoders, x.key(), out, at, x.data()).scalar()
}

// encodeQuery returns the dispatch that takes out, at and the data of an interface, and writes its dynamic value.
func (l *lowerer) encodeQuery() *query {
	return l.query("encode", anyType, encoderParams, []types.Type{wordType}, func(q *query) {
		q.Default = l.encoder("nil", func(_ *function, _, at, _ *ir.Value) *ir.Value { return at })
		q.forType = func(t types.Type) *ir.Func {
			return l.encoder("boxed", func(f *function, out, at, data *ir.Value) *ir.Value {
				return f.encodeDynamic(t, out, at, data)
			})
		}
	})
}

// encodeDynamic writes the t in an interface that has this data.
func (f *function) encodeDynamic(t types.Type, out, at, data *ir.Value) *ir.Value {
	at = f.encodeAt(t, out, at, f.inMemory(t, f.unbox(t, data)))
	pointer, ok := t.Underlying().(*types.Pointer)
	if !ok {
		return at
	}
	return f.If(f.isNotZero(data),
		func() value { return value{f.encodeAt(pointer.Elem(), out, at, data)} },
		func() value { return value{at} },
	).scalar()
}

// encodeAt writes the t at p. It calls an encoder rather than building the code in place, as a type may contain
// itself by way of a slice.
func (f *function) encodeAt(t types.Type, out, at, p *ir.Value) *ir.Value {
	key := f.describe(t)
	if f.encoders == nil {
		f.encoders = map[int64]*ir.Func{}
	}
	if f.encoders[key] == nil {
		f.encoders[key] = f.encoder(typeName(t), func(f *function, out, at, p *ir.Value) *ir.Value {
			return f.encodeParts(t, out, at, p)
		})
	}
	return value(f.Call(f.encoders[key], out, at, p)).scalar()
}

// encodeParts builds the body of the encoder for t.
func (f *function) encodeParts(t types.Type, out, at, p *ir.Value) *ir.Value {
	if runtimeErrorName(t) != "" {
		return f.callRuntime("PutString", append(value{out, at}, f.errorText(t, f.part(t, p))...)...).scalar()
	}
	switch u := t.Underlying().(type) {
	case *types.Interface:
		return f.encodeInterface(out, at, f.part(t, p))
	case *types.Array:
		return f.encodeElements(u.Elem(), out, at, p, f.Int64(u.Len()))
	case *types.Slice:
		s := f.part(t, p)
		length := f.Select(f.isZero(s.start()), f.Int64(nilSliceLength), s.length())
		at = f.putWord(out, at, length)
		return f.encodeElements(u.Elem(), out, at, s.start(), s.length())
	case *types.Struct:
		for i, offset := range f.layout(t).offsets {
			if isReadThrough(u.Field(i).Type()) {
				f.touched.Add(t, i)
			}
			at = f.encodeAt(u.Field(i).Type(), out, at, f.Offset(p, offset))
		}
		return at
	}
	if isString(t) {
		s := f.part(t, p)
		return f.callRuntime("PutString", out, at, s.start(), s.length()).scalar()
	}

	signed := hasInfo(t, types.IsInteger) && isSigned(t)
	for _, scalar := range f.part(t, p) {
		if scalar.Type == ir.Ptr {
			scalar = f.isNotZero(scalar)
		}
		at = f.putWord(out, at, f.Resize(f.Bits(scalar), ir.I64, signed))
	}
	return at
}

// isReadThrough reports whether the encoder of a type may read what it leads to, and not only whether it is nil.
func isReadThrough(t types.Type) bool {
	if array, ok := t.Underlying().(*types.Array); ok {
		return isReadThrough(array.Elem())
	}
	return isString(t) || isSlice(t) || types.IsInterface(t)
}

// encodeElements writes the n values of type elem that lie at start.
func (f *function) encodeElements(elem types.Type, out, at, start, n *ir.Value) *ir.Value {
	return f.fold(n, at, func(i, at *ir.Value) *ir.Value {
		return f.encodeAt(elem, out, at, f.Index(start, i, f.layout(elem).size))
	})
}
