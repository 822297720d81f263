package algo

import (
	"unsafe"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// MapRows calls f once for each row of dst, with the matching row of a. The rows lie along the last axis, and may
// differ in length between the two: a result with one column takes one number from each row.
// The other axes are broadcast, and the operands are given, as for [Map].
func MapRows[A, R any](dst any, f func(dst gpu.View1[R], a gpu.View1[A]), a any) error {
	return runParts[A, nothing, R]("MapRows", kernel("algo.rows1", rowKernel1[A, R]), f, 2, dst, a, []nothing{})
}

// MapRows2 is [MapRows] with two inputs.
func MapRows2[A, B, R any](dst any, f func(dst gpu.View1[R], a gpu.View1[A], b gpu.View1[B]), a, b any) error {
	return runParts[A, B, R]("MapRows2", kernel("algo.rows2", rowKernel2[A, B, R]), f, 2, dst, a, b)
}

// MapPlanes is [MapRows] for the matrices along the last two axes.
func MapPlanes[A, R any](dst any, f func(dst gpu.View2[R], a gpu.View2[A]), a any) error {
	return runParts[A, nothing, R]("MapPlanes", kernel("algo.planes1", planeKernel1[A, R]), f, 1, dst, a, []nothing{})
}

// MapPlanes2 is [MapPlanes] with two inputs.
func MapPlanes2[A, B, R any](dst any, f func(dst gpu.View2[R], a gpu.View2[A], b gpu.View2[B]), a, b any) error {
	return runParts[A, B, R]("MapPlanes2", kernel("algo.planes2", planeKernel2[A, B, R]), f, 1, dst, a, b)
}

func runParts[A, B, R any](name string, k *weft.Kernel, f any, looped int, result, first, second any) error {
	to, x, y := newOperand[R](result), newOperand[A](first), newOperand[B](second)
	c := begin(name, to.array, x.array, y.array)
	dst, parts := destination(c, to, false), 1
	for _, n := range to.layout.Shape[:looped] {
		parts *= n
	}
	c.launch(k, weft.Over(parts).Threads(128), f, parts, dst, source(c, 1, x, to, dst, looped), source(c, 2, y, to, dst, looped))
	return c.end()
}

func (e *elements[T]) plane(i int) gpu.View2[T] {
	v := view[T]{e.Data, e.Layout.Pick(0, i)}
	return *(*gpu.View2[T])(unsafe.Pointer(&v))
}

func (e *elements[T]) row(i int) gpu.View1[T] {
	return e.plane(i / e.Layout.Shape[1]).Row(i % e.Layout.Shape[1])
}

func rowKernel1[A, R any](t gpu.Thread, f func(gpu.View1[R], gpu.View1[A]), n int, dst elements[R], a elements[A], _ elements[nothing]) {
	if i := t.Global().X; i < n {
		f(dst.row(i), a.row(i))
	}
}

func rowKernel2[A, B, R any](t gpu.Thread, f func(gpu.View1[R], gpu.View1[A], gpu.View1[B]), n int, dst elements[R], a elements[A], b elements[B]) {
	if i := t.Global().X; i < n {
		f(dst.row(i), a.row(i), b.row(i))
	}
}

func planeKernel1[A, R any](t gpu.Thread, f func(gpu.View2[R], gpu.View2[A]), n int, dst elements[R], a elements[A], _ elements[nothing]) {
	if i := t.Global().X; i < n {
		f(dst.plane(i), a.plane(i))
	}
}

func planeKernel2[A, B, R any](t gpu.Thread, f func(gpu.View2[R], gpu.View2[A], gpu.View2[B]), n int, dst elements[R], a elements[A], b elements[B]) {
	if i := t.Global().X; i < n {
		f(dst.plane(i), a.plane(i), b.plane(i))
	}
}
