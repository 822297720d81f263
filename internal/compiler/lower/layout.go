package lower

import (
	"go/types"
	"slices"

	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// maxLeaves is the most scalars that a value is split into. A larger one stays in memory.
const maxLeaves = 32

// layout is how the values of a Go type are held, in memory and as a [value].
//
// Sizes and offsets are those of the Go compiler on the host, so that data can be copied to a GPU byte for byte.
// For struct{ a int8; b []int }, the size is 32, and the leaves are an I8 at 0, a Ptr at 8, and I64s at 16 and 24.
type layout struct {
	size, align int64   // in bytes
	leaves      []leaf  // the scalars of a value; none if it is indirect
	indirect    bool    // a value is the address of a copy that nothing changes
	pointers    bool    // there is a pointer somewhere in a value
	offsets     []int64 // of a struct's fields
}

// leaf is one scalar of a value, and where it lies in memory.
type leaf struct {
	offset int64
	typ    ir.Type
}

// layout returns the layout of t, which must not be a tuple. An untyped constant counts as of its default type.
func (l *lowerer) layout(t types.Type) *layout {
	t = types.Default(t).Underlying()
	if known := l.layouts.At(t); known != nil {
		return known.(*layout)
	}
	held := l.newLayout(t)
	l.layouts.Set(t, held)
	return held
}

// newLayout computes the layout of an underlying type.
func (l *lowerer) newLayout(t types.Type) *layout {
	if t == types.Typ[types.UntypedNil] {
		// It has no default type, and go/types gives it no size.
		return l.newLayout(rawPointer)
	}

	held := &layout{size: gotypes.Sizes.Sizeof(t), align: gotypes.Sizes.Alignof(t)}
	switch t := t.(type) {
	case *types.Basic:
		held.setWords(basicScalars(t, held.size)...)
	case *types.Slice:
		held.setWords(ir.Ptr, ir.I64, ir.I64)
	case *types.Interface:
		held.setWords(ir.I64, ir.Ptr)
	case *types.Struct:
		fields := slices.Collect(t.Fields())
		held.offsets = gotypes.Sizes.Offsetsof(fields)
		for i, field := range fields {
			switch {
			case isThreadState(field): // a gpu.Thread keeps its size, but holds nothing
			case isTileState(field):
				held.leaves = append(held.leaves, leaf{offset: held.offsets[i], typ: ir.Tile})
			default:
				held.include(l.layout(field.Type()), held.offsets[i])
			}
		}
	case *types.Array:
		elem := l.layout(t.Elem())
		// One element past the limit is enough to show that the array is indirect.
		for i := range min(t.Len(), maxLeaves+1) {
			held.include(elem, i*elem.size)
		}
	default: // a pointer, a func, a map or a channel
		held.setWords(ir.Ptr)
	}
	return held
}

// basicScalars returns the scalars of a basic type that takes size bytes.
func basicScalars(t *types.Basic, size int64) []ir.Type {
	switch {
	case hasInfo(t, types.IsBoolean):
		return []ir.Type{ir.Bool}
	case hasInfo(t, types.IsInteger):
		return []ir.Type{ir.IntType(size)}
	case hasInfo(t, types.IsFloat):
		return []ir.Type{floatType(size)}
	case hasInfo(t, types.IsComplex):
		half := floatType(size / 2)
		return []ir.Type{half, half}
	case hasInfo(t, types.IsString):
		return []ir.Type{ir.Ptr, ir.I64}
	}
	return []ir.Type{ir.Ptr} // unsafe.Pointer
}

// floatType returns the float type of that many bytes.
func floatType(size int64) ir.Type {
	if size == ir.F32.Size() {
		return ir.F32
	}
	return ir.F64
}

// setWords makes a value consist of these scalars, which have one size and follow each other without gaps.
func (held *layout) setWords(words ...ir.Type) {
	for i, word := range words {
		held.leaves = append(held.leaves, leaf{offset: int64(i) * word.Size(), typ: word})
	}
	held.pointers = slices.Contains(words, ir.Ptr)
}

// include adds a field or an element that lies at offset.
func (held *layout) include(part *layout, offset int64) {
	if part.pointers {
		held.pointers = true
	}
	tooMany := len(held.leaves)+len(part.leaves) > maxLeaves
	if held.indirect || part.indirect || tooMany {
		held.indirect = true
		held.leaves = nil
		return
	}
	for _, each := range part.leaves {
		held.leaves = append(held.leaves, leaf{offset: offset + each.offset, typ: each.typ})
	}
}

// elemSize returns the size of the elements of a slice, an array or a string, or of what a pointer points to.
func (l *lowerer) elemSize(t types.Type) int64 { return l.layout(elemOf(t)).size }

// scalars returns the types of the scalars in a value of type t, which may be a tuple.
func (l *lowerer) scalars(t types.Type) []ir.Type {
	var all []ir.Type
	if tuple, ok := t.(*types.Tuple); ok {
		for v := range tuple.Variables() {
			all = append(all, l.scalars(v.Type())...)
		}
		return all
	}

	held := l.layout(t)
	if held.indirect {
		return []ir.Type{ir.Ptr}
	}
	for _, each := range held.leaves {
		all = append(all, each.typ)
	}
	return all
}

// split cuts a list of scalars into values of the given types. Scalars that are left over are ignored.
func (l *lowerer) split(all value, parts []types.Type) []value {
	values := make([]value, len(parts))
	for i, t := range parts {
		n := len(l.scalars(t))
		values[i] = slices.Clip(all[:n]) // so that appending to one value cannot overwrite the next
		all = all[n:]
	}
	return values
}
