package lower

import (
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// field returns field number i of x, which is a struct of type t. Unless x is indirect, that takes no instruction.
func (f *function) field(t types.Type, x value, i int) value {
	structType := t.Underlying().(*types.Struct)
	field := structType.Field(i)
	f.touched.Add(t, i)
	if held := f.layout(t); held.indirect {
		return f.part(field.Type(), f.Offset(x.address(), held.offsets[i]))
	}
	if isThreadState(field) {
		// Only package gpu can name it, in a function that the compiler should have provided itself.
		return f.refuse(field.Type(), reportAdvice, "%s has no translation for the GPU", f.Origin.Name)
	}

	upToField := make([]types.Type, i+1)
	for k := range upToField {
		upToField[k] = structType.Field(k).Type()
	}
	return f.split(x, upToField)[i]
}

// fieldAddr lowers &p.field. In Go that panics if p is nil, although it reads nothing.
func (f *function) fieldAddr(instr *ssa.FieldAddr) value {
	f.touched.Add(elemOf(instr.X.Type()), instr.Field)
	offset := f.layout(elemOf(instr.X.Type())).offsets[instr.Field]
	return value{f.Offset(f.pointer(instr.X), offset)}
}

// index lowers x[i] for a string, or for an array that is a value and not a variable, as in a range loop.
func (f *function) index(instr *ssa.Index) value {
	t := instr.X.Type()
	x := f.value(instr.X)
	i := f.widened(instr.Index)
	if array, ok := t.Underlying().(*types.Array); ok {
		// There is no way to pick one of several scalars by a number, so the array has to be in memory.
		start := f.inMemory(t, x)
		length := f.Int64(array.Len())
		x = sliceValue(start, length, length)
	}
	f.checkBound(indexBound, i, x.length())
	return f.part(instr.Type(), f.Index(x.start(), i.Value, f.layout(instr.Type()).size))
}

// indexAddr lowers &x[i] for a slice or a pointer to an array. go/ssa reads and writes their elements through this.
//
//	&x[i]    →    v1 = ult i length
//	              check v1 i length "index out of range..."
//	              v2 = offset start i scale=size
func (f *function) indexAddr(instr *ssa.IndexAddr) value {
	s := f.asSlice(instr.X)
	i := f.widened(instr.Index)
	f.checkBound(indexBound, i, s.length())
	return value{f.Index(s.start(), i.Value, f.elemSize(instr.Type()))}
}
