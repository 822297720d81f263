package lower

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// asSlice returns a slice, a string or a pointer to an array as a slice. It panics if that pointer is nil.
func (f *function) asSlice(x ssa.Value) value {
	if array := arrayBehind(x.Type()); array != nil {
		length := f.Int64(array.Len())
		return sliceValue(f.pointer(x), length, length)
	}
	v := f.value(x)
	if isSlice(x.Type()) {
		return v
	}
	return sliceValue(v.start(), v.length(), v.length())
}

// slice lowers x[low:high:max], where each of the three may be missing.
//
// The specification requires 0 <= low <= high <= max <= cap(x). As in the Go compiler, they are checked from the last
// to the first, each against the one after it. So both report the same panic, and no limit is ever negative.
func (f *function) slice(instr *ssa.Slice) value {
	s := f.asSlice(instr.X)
	checks := sliceChecksOf(instr)
	capacity := f.sliceBound(instr.Max, s.capacity(), checks.max, s.capacity())
	high := f.sliceBound(instr.High, s.length(), checks.high, capacity)
	low := f.sliceBound(instr.Low, f.Int64(0), checks.low, high)

	start := f.Index(s.start(), low, f.elemSize(instr.Type()))
	length := f.Binary(ir.OpSub, high, low)
	if isString(instr.Type()) {
		return stringValue(start, length)
	}
	return sliceValue(start, length, f.Binary(ir.OpSub, capacity, low))
}

// sliceBound returns one bound of a slice expression: the given one, checked against limit, or else the implied one.
func (f *function) sliceBound(given ssa.Value, implied *ir.Value, kind bound, limit *ir.Value) *ir.Value {
	if given == nil {
		return implied
	}
	x := f.widened(given)
	f.checkBound(kind, x, limit)
	return x.Value
}

// sliceChecks holds the kind of check for each bound of a slice expression.
type sliceChecks struct{ low, high, max bound }

func sliceChecksOf(instr *ssa.Slice) sliceChecks {
	ofSlice := isSlice(instr.X.Type())
	array, isNew := instr.X.(*ssa.Alloc)
	switch {
	case isNew && array.Comment == "makeslice" && array.Pos() == instr.Pos():
		return sliceChecks{high: makeBound}
	case instr.Max != nil && ofSlice:
		return sliceChecks{low: slice3LowBound, high: slice3HighBound, max: slice3CapBound}
	case instr.Max != nil:
		return sliceChecks{low: slice3LowBound, high: slice3HighBound, max: slice3LenBound}
	case ofSlice:
		return sliceChecks{low: sliceLowBound, high: sliceCapBound}
	}
	return sliceChecks{low: sliceLowBound, high: sliceLenBound}
}

// sliceToArray lowers (*[N]T)(s), which panics if s has fewer than N elements. go/ssa makes [N]T(s) of it and a load.
func (f *function) sliceToArray(instr *ssa.SliceToArrayPointer) value {
	s := f.value(instr.X)
	needed := f.Int64(arrayBehind(instr.Type()).Len())
	f.checkBound(arrayLengthBound, operand{Value: needed}, s.length())
	if needed.Is(0) {
		return value{f.startOrNil(s)}
	}
	return value{s.start()}
}

// startOrNil returns the start of a slice or a string that may be nil, for use as a pointer. The passes take an offset
// for the address of an element, which is never nil. But the start of s[i:] is an offset too, and is nil if s is.
func (f *function) startOrNil(s value) *ir.Value {
	return f.Select(f.isZero(s.start()), f.Const(ir.Ptr, 0), s.start())
}

// makeSlice lowers make with a capacity that is not constant, which needs a heap unless the elements take no space.
// If the capacity is constant, go/ssa has turned the call into an array and a slice of that.
func (f *function) makeSlice(instr *ssa.MakeSlice) value {
	length := f.widened(instr.Len).Value
	capacity := f.widened(instr.Cap).Value
	elem := f.layout(elemOf(instr.Type()))
	f.checkThat(f.fitsInMemory(length, elem), "makeslice: len out of range")
	f.checkThat(f.Binary(ir.OpSLe, length, capacity), "makeslice: cap out of range")
	if elem.size == 0 {
		return sliceValue(f.emptyAddress(), length, capacity)
	}
	f.checkThat(f.fitsInMemory(capacity, elem), "makeslice: cap out of range")
	start := f.allocate(f.bytesOf(capacity, elem), "make with a size that is not constant")
	return sliceValue(start, length, capacity)
}

// copySlice lowers copy(dst, src), where dst has type t, and src is a slice or a string. The two may overlap.
func (f *function) copySlice(t types.Type, dst, src value) value {
	n := f.extreme("min", intType, value{dst.length()}, value{src.length()})
	f.moveElements(dst.start(), src.start(), n.scalar(), f.layout(elemOf(t)))
	return n
}

// clearSlice lowers clear(s) for a slice of type t.
func (f *function) clearSlice(t types.Type, s value) {
	elem := f.layout(elemOf(t))
	f.Zero(s.start(), f.bytesOf(s.length(), elem), elem.align)
}

// moveElements copies n elements from src to dst.
func (f *function) moveElements(dst, src, n *ir.Value, elem *layout) {
	f.Move(dst, src, f.bytesOf(n, elem), elem.align, elem.pointers)
}

// bytesOf returns the size of n elements.
func (f *function) bytesOf(n *ir.Value, elem *layout) *ir.Value {
	return f.Binary(ir.OpMul, n, f.Int64(elem.size))
}
