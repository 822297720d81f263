package gpu

import (
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi/strided"
)

// Every layout has three axes, of which a view uses the last: axis 2 is the columns, 1 the rows and 0 the planes.
//
// The three types must keep their fields, and the names of those. Generated code knows a kernel by the text of its
// parameters' types, and package algo reads a view's memory as such a struct.

// View1 is a strided view of a slice, with one axis: its elements are evenly spaced in the slice, but need not be
// neighbours.
//
// Views share their slice's memory, as do the views that their methods return. They check each index against its own
// axis, and panic as a slice does. They work on the host as well as in kernels. A view of a host slice can be passed
// to a kernel; weft.View1, View2 and View3 make views of buffers.
type View1[T any] struct {
	data   []T
	layout strided.Layout
}

// View2 is a [View1] with two axes: rows and columns.
type View2[T any] struct {
	data   []T
	layout strided.Layout
}

// View3 is a [View1] with three axes: planes, rows and columns.
type View3[T any] struct {
	data   []T
	layout strided.Layout
}

// NewView1 returns a view of all of data.
func NewView1[T any](data []T) View1[T] {
	return View1[T]{data, strided.Layout{
		Count:  len(data),
		Shape:  [3]int{1, 1, len(data)},
		Stride: [3]int{0, 0, 1},
	}}
}

// NewView2 returns a view of the first rows*cols elements of data, row by row. It panics if there are fewer.
func NewView2[T any](data []T, rows, cols int) View2[T] {
	return View2[T]{data, strided.Dense(len(data), [3]int{1, rows, cols})}
}

// NewView3 is [NewView2] with three axes.
func NewView3[T any](data []T, planes, rows, cols int) View3[T] {
	return View3[T]{data, strided.Dense(len(data), [3]int{planes, rows, cols})}
}

// NewStridedView2 returns a view whose element (i, j) is data[i*rowStride+j*colStride], as for a matrix with
// padded rows. It panics if a stride is negative, or if an element would lie outside data.
func NewStridedView2[T any](data []T, rows, cols, rowStride, colStride int) View2[T] {
	return View2[T]{data, strided.New(len(data), [3]int{1, rows, cols}, [3]int{0, rowStride, colStride})}
}

// element is &data[i] without a check: a layout gives only positions inside its slice.
func element[T any](data []T, i int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(data)), i*int(unsafe.Sizeof(data[0]))))
}

// Ptr returns the address of an element, as for an update in place or an atomic.
func (v View1[T]) Ptr(i int) *T {
	strided.CheckIndex(i, v.layout.Shape[2])
	return element(v.data, v.layout.Offset+i*v.layout.Stride[2])
}

// Ptr returns the address of an element, as for an update in place or an atomic.
func (v View2[T]) Ptr(row, col int) *T {
	strided.CheckIndex(row, v.layout.Shape[1])
	strided.CheckIndex(col, v.layout.Shape[2])
	return element(v.data, v.layout.Offset+row*v.layout.Stride[1]+col*v.layout.Stride[2])
}

// Ptr returns the address of an element, as for an update in place or an atomic.
func (v View3[T]) Ptr(plane, row, col int) *T {
	strided.CheckIndex(plane, v.layout.Shape[0])
	strided.CheckIndex(row, v.layout.Shape[1])
	strided.CheckIndex(col, v.layout.Shape[2])
	return element(v.data, v.layout.Offset+plane*v.layout.Stride[0]+row*v.layout.Stride[1]+col*v.layout.Stride[2])
}

// At returns an element.
func (v View1[T]) At(i int) T { return *v.Ptr(i) }

// At returns an element.
func (v View2[T]) At(row, col int) T { return *v.Ptr(row, col) }

// At returns an element.
func (v View3[T]) At(plane, row, col int) T { return *v.Ptr(plane, row, col) }

// Set changes an element to x.
func (v View1[T]) Set(i int, x T) { *v.Ptr(i) = x }

// Set changes an element to x.
func (v View2[T]) Set(row, col int, x T) { *v.Ptr(row, col) = x }

// Set changes an element to x.
func (v View3[T]) Set(plane, row, col int, x T) { *v.Ptr(plane, row, col) = x }

// Len returns the number of elements.
func (v View1[T]) Len() int { return v.layout.Shape[2] }

// Len returns the number of elements.
func (v View2[T]) Len() int { return v.layout.Len() }

// Len returns the number of elements.
func (v View3[T]) Len() int { return v.layout.Len() }

// Shape returns the length of each axis.
func (v View2[T]) Shape() (rows, cols int) { return v.layout.Shape[1], v.layout.Shape[2] }

// Rows returns the length of the first axis.
func (v View2[T]) Rows() int { return v.layout.Shape[1] }

// Cols returns the length of the second axis.
func (v View2[T]) Cols() int { return v.layout.Shape[2] }

// Shape returns the length of each axis.
func (v View3[T]) Shape() (planes, rows, cols int) {
	return v.layout.Shape[0], v.layout.Shape[1], v.layout.Shape[2]
}
