package lower

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// stringData returns read-only memory that holds the bytes of s. Equal strings share it.
func (l *lowerer) stringData(s string) *ir.Global {
	if l.strings[s] == nil {
		l.strings[s] = &ir.Global{Name: "string", Size: int64(len(s)), Align: 1, Data: []byte(s), IsText: true}
	}
	return l.strings[s]
}

func (f *function) stringConstant(s string) value {
	return stringValue(f.Addr(f.stringData(s)), f.Int64(int64(len(s))))
}

// compareStrings returns a number below, at or above zero, as x sorts before, with or after y.
func (f *function) compareStrings(x, y value) *ir.Value {
	return f.callRuntime("CompareStrings", x.start(), x.length(), y.start(), y.length()).scalar()
}

// equalStrings builds x == y. It looks at the bytes only if the lengths are equal.
func (f *function) equalStrings(x, y value) *ir.Value {
	sameLength := f.Binary(ir.OpEq, x.length(), y.length())
	return f.and(sameLength, func() *ir.Value { return f.isZero(f.compareStrings(x, y)) })
}

// concatenate lowers x + y, which needs a heap.
func (f *function) concatenate(x, y value) value {
	length := f.Binary(ir.OpAdd, x.length(), y.length())
	start := f.allocate(length, "joining strings")
	f.copyBytes(start, x)
	f.copyBytes(f.Index(start, x.length(), 1), y)
	return stringValue(start, length)
}

// copyBytes copies a string or a []byte to dst.
func (f *function) copyBytes(dst *ir.Value, src value) {
	bytes := f.layout(byteType)
	f.Move(dst, src.start(), src.length(), bytes.align, bytes.pointers)
}

// go/ssa lowers range loops itself, except those over strings and maps. For these it has an instruction Range, which
// makes an iterator, and an instruction Next, which gives the tuple (ok, index, element) for each trip.

// startRange returns an iterator over a string: that string, and then the address of the index of its next rune.
func (f *function) startRange(instr *ssa.Range) value {
	if !isString(instr.X.Type()) {
		return f.startMapRange(instr)
	}
	position := f.slot(intType, "the position in this string")
	f.Store(position, f.Int64(0))
	return slices.Concat(f.value(instr.X), value{position})
}

// nextRune advances the iterator that [function.startRange] has made, and returns ok, the index and the rune.
func (f *function) nextRune(instr *ssa.Next) value {
	if !instr.IsString {
		return f.nextEntry(instr)
	}
	iterator := f.value(instr.Iter)
	last := len(iterator) - 1
	s, position := iterator[:last], iterator[last]

	i := f.Load(ir.I64, position)
	ok := f.Binary(ir.OpSLt, i, s.length())
	decode := func() value {
		results := f.callRuntime("DecodeRune", s.start(), s.length(), i)
		r, next := results[0], results[1]
		f.Store(position, next)
		return value{r}
	}
	r := f.If(ok, decode, func() value { return value{f.Const(ir.I32, 0)} })
	return value{ok, i, r.scalar()}
}
