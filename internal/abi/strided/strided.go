// Package strided says where the elements of a view are. Kernels compile it, and the host uses it for views of buffers.
//
// Since it is device code, the shape of its source shows in the kernels that use views. The compiler also knows
// [CheckIndex] and [CheckRange] by name. It imports nothing of Weft.
package strided

import "math/bits"

// MaxRank is the most axes that a view has.
const MaxRank = 3

// Layout maps indices to positions in a slice, and never to one outside it. The element (i, j, k) is at
//
//	Offset + i*Stride[0] + j*Stride[1] + k*Stride[2]
//
// A view of fewer than MaxRank axes uses the last ones, and the others have length 1. The methods panic on bad input,
// as slicing does. A Layout travels in the argument frame, where the last stride must be its last word.
type Layout struct {
	Offset int          // the position of the element whose indices are all 0
	Count  int          // of the elements; a launch can tell that it is small, as it cannot for a product
	Shape  [MaxRank]int // the length of each axis
	Stride [MaxRank]int // the distance between neighbours along each axis; negative if the axis is reversed
}

// Dense lays out a shape row by row, from the start of a slice of the given length.
//
// It panics as [New] does. But a loop may make a view in each iteration, so its tests are plain comparisons of sizes,
// which the compiler can leave to the host.
func Dense(length int, shape [MaxRank]int) Layout {
	stride := [MaxRank]int{shape[1] * shape[2], shape[2], 1}
	l := Layout{Offset: 0, Count: 0, Shape: shape, Stride: stride}.counted()
	checkSigns(shape)
	checkCount(shape)
	if l.Count > length {
		panic(tooFewElements)
	}
	return l
}

const (
	tooFewElements  = "gpu: a view needs more elements than its memory has"
	tooManyElements = "gpu: a view has more elements than an int can count"
)

func checkSigns(shape [MaxRank]int) {
	if shape[0] < 0 || shape[1] < 0 || shape[2] < 0 {
		panic("gpu: a view has a negative length")
	}
}

// New lays out a shape with strides that are not negative, from the start of a slice of the given length.
func New(length int, shape, stride [MaxRank]int) Layout {
	l := Layout{Offset: 0, Count: 0, Shape: shape, Stride: stride}.counted()
	checkSigns(shape)
	if l.Empty() {
		return l
	}
	checkCount(shape)
	if stride[0]|stride[1]|stride[2] < 0 { // which holds if any of them is
		panic("gpu: a view has a negative stride; use Step to reverse an axis")
	}

	// The last element lies as far from the first as all axes span together.
	room := l.remaining(2, length-1)
	room = l.remaining(1, room)
	room = l.remaining(0, room)
	if room < 0 {
		panic(tooFewElements)
	}
	return l
}

// remaining takes what an axis spans from room. It is negative if that is too much, or if room was negative already.
// The span is computed in 128 bits, as one that overflowed could seem to fit.
func (l Layout) remaining(axis, room int) int {
	high, span := bits.Mul64(uint64(l.Shape[axis]-1), uint64(l.Stride[axis]))
	if room < 0 || high != 0 || span > uint64(room) {
		return -1
	}
	return room - int(span)
}

// checkCount panics if the product of a shape does not fit in an int. With strides of 0, a small slice can have a view
// of any shape, so its length sets no limit.
func checkCount(shape [MaxRank]int) {
	planeHigh, plane := bits.Mul64(uint64(shape[1]), uint64(shape[2]))
	allHigh, all := bits.Mul64(uint64(shape[0]), plane)
	if planeHigh != 0 && shape[0] != 0 || allHigh != 0 {
		panic(tooManyElements)
	}
	if int(all) < 0 {
		panic(tooManyElements)
	}
}

// Empty reports whether there are no elements.
func (l Layout) Empty() bool { return l.Shape[0] == 0 || l.Shape[1] == 0 || l.Shape[2] == 0 }

// Len counts the elements.
func (l Layout) Len() int { return l.Count }

// counted returns l with its Count brought up to date.
func (l Layout) counted() Layout {
	l.Count = l.Shape[0] * l.Shape[1] * l.Shape[2]
	return l
}

// CheckIndex panics as indexing a slice of length n would. On a GPU it becomes a bounds check like any other,
// which the optimiser may remove.
func CheckIndex(i, n int) {
	if uint(i) >= uint(n) {
		_ = make([]struct{}, n)[i] // takes no memory, and has the runtime raise its own error
	}
}

// CheckRange panics as s[lo:hi] would for a slice of capacity n. See [CheckIndex].
func CheckRange(lo, hi, n int) {
	if uint(hi) > uint(n) || uint(lo) > uint(hi) {
		_ = make([]struct{}, n)[lo:hi]
	}
}

// Axis returns where in Shape and Stride a view of that rank has an axis. The methods of Layout take such places.
func Axis(rank, axis int) int {
	if uint(axis) >= uint(rank) {
		panic("gpu: the view has no such axis")
	}
	return MaxRank - rank + axis
}

// Slice keeps the indices from lo up to hi along an axis.
func (l Layout) Slice(axis, lo, hi int) Layout {
	CheckRange(lo, hi, l.Shape[axis])
	l.Offset += lo * l.Stride[axis]
	l.Shape[axis] = hi - lo
	return l.counted()
}

// Step keeps every nth index along an axis: from the first, or if n is negative, backwards from the last.
func (l Layout) Step(axis, n int) Layout {
	if n == 0 {
		panic("gpu: a view's step is zero")
	}
	if l.Shape[axis] == 0 {
		return l
	}

	last := l.Shape[axis] - 1
	if n < 0 {
		l.Offset += last * l.Stride[axis]
	}
	// This is last/|n| + 1, without negating n, which would overflow for the least int.
	l.Shape[axis] = max(last/n, -(last/n)) + 1
	l.Stride[axis] *= n
	return l.counted()
}

// Swap exchanges two axes.
func (l Layout) Swap(a, b int) Layout {
	l.Shape[a], l.Shape[b] = l.Shape[b], l.Shape[a]
	l.Stride[a], l.Stride[b] = l.Stride[b], l.Stride[a]
	return l
}

// Pick fixes the index along a view's first axis, which leaves a view of one rank less.
func (l Layout) Pick(axis, i int) Layout {
	CheckIndex(i, l.Shape[axis])
	l.Offset += i * l.Stride[axis]
	l.Shape[axis], l.Stride[axis] = 1, 0
	return l.counted()
}

// Spacing returns the distance from each element to the next, row by row, and whether it is always the same.
func (l Layout) Spacing() (step int, even bool) {
	step, even = 1, true
	count := 1 // of the elements that the axes so far span

	// From the last axis outwards, the first that is longer than 1 sets the step. Each one after it must go on
	// just where those before it end.
	include := func(axis int) {
		if count == 1 && l.Shape[axis] > 1 {
			step = l.Stride[axis]
		}
		even = even && (l.Shape[axis] == 1 || l.Stride[axis] == step*count)
		count *= l.Shape[axis]
	}
	include(2)
	include(1)
	include(0)
	return step, even || count == 0
}

// Reshape gives the same elements, row by row, another shape.
func (l Layout) Reshape(shape [MaxRank]int) Layout {
	step, even := l.Spacing()
	if !even {
		panic("gpu: cannot reshape a view whose elements are not evenly spaced")
	}

	dense := Dense(l.Len(), shape) // panics if the shape has more elements
	if dense.Len() != l.Len() {
		panic("gpu: cannot reshape a view to fewer elements")
	}
	return Layout{
		Offset: l.Offset,
		Count:  l.Count,
		Shape:  shape,
		Stride: [MaxRank]int{dense.Stride[0] * step, dense.Stride[1] * step, step},
	}
}

// Extent returns the positions from lo up to hi, among which all elements lie.
func (l Layout) Extent() (lo, hi int) {
	if l.Empty() {
		return 0, 0
	}

	lo, hi = l.Offset, l.Offset+1
	for axis, n := range l.Shape {
		// A reversed axis reaches below the offset, and any other above it.
		span := (n - 1) * l.Stride[axis]
		lo, hi = lo+min(span, 0), hi+max(span, 0)
	}
	return lo, hi
}
