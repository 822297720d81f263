package algo

import (
	"reflect"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Unary is an operator that carries parameters. It must be plain data.
type Unary[A, R any] interface{ Apply(A) R }

// Binary is a [Unary] of two inputs.
type Binary[A, B, R any] interface{ Apply(A, B) R }

// Ternary is a [Unary] of three inputs.
type Ternary[A, B, C, R any] interface{ Apply(A, B, C) R }

// Map sets each element of dst to f of the matching one of a.
//
// Dst is a host slice, a buffer, or a view of either. An input is one of those, or a scalar. Inputs are broadcast to
// dst's shape by NumPy's rule: shapes are matched from the last axis, and an axis that is missing or has length 1
// is repeated. An input may overlap dst, and then counts as read first.
func Map[A, R any](dst any, f func(A) R, a any) error { return map1(dst, f, nil, a) }

// Map2 is [Map] with two inputs.
func Map2[A, B, R any](dst any, f func(A, B) R, a, b any) error { return map2(dst, f, nil, a, b) }

// Map3 is [Map] with three inputs.
func Map3[A, B, C, R any](dst any, f func(A, B, C) R, a, b, c any) error {
	return map3(dst, f, nil, a, b, c)
}

// MapOp is [Map] with an operator. It is compiled once for the operator's type.
func MapOp[A, R any](dst any, op Unary[A, R], a any) error { return map1(dst, nil, op, a) }

// MapOp2 is [MapOp] with two inputs.
func MapOp2[A, B, R any](dst any, op Binary[A, B, R], a, b any) error {
	return map2(dst, nil, op, a, b)
}

// MapOp3 is [MapOp] with three inputs.
func MapOp3[A, B, C, R any](dst any, op Ternary[A, B, C, R], a, b, c any) error {
	return map3(dst, nil, op, a, b, c)
}

type nothing = struct{}

func map1[A, R any](dst any, f func(A) R, op Unary[A, R], a any) error {
	return runMap[A, nothing, nothing, R](kernel("algo.map1", mapKernel1[A, R]), f, op, dst, a, nothing{}, nothing{})
}

func map2[A, B, R any](dst any, f func(A, B) R, op Binary[A, B, R], a, b any) error {
	return runMap[A, B, nothing, R](kernel("algo.map2", mapKernel2[A, B, R]), f, op, dst, a, b, nothing{})
}

func map3[A, B, C, R any](dst any, f func(A, B, C) R, op Ternary[A, B, C, R], a, b, c any) error {
	return runMap[A, B, C, R](kernel("algo.map3", mapKernel3[A, B, C, R]), f, op, dst, a, b, c)
}

// A thread of Map takes four neighbours, which are 128 bits if each has 32.
const mapThreads, mapGroup = 256, 4

func runMap[A, B, C, R any](k *weft.Kernel, f, op, result, first, second, third any) error {
	to, x, y, z := newOperand[R](result), newOperand[A](first), newOperand[B](second), newOperand[C](third)
	c := begin("Map", to.array, x.array, y.array, z.array)
	if op == nil && reflect.ValueOf(f).IsNil() {
		c.fail("the function is nil")
	}
	dst := destination(c, to, true)
	a, b, d := source(c, 1, x, to, dst, 3), source(c, 2, y, to, dst, 3), source(c, 3, z, to, dst, 3)
	dense := dst.isDense() && a.isDense() && b.isDense() && d.isDense()
	c.launch(k, weft.Blocks(blocksFor(to.layout.Len(), mapThreads*mapGroup)).Threads(mapThreads), f, op, dense, dst, a, b, d)
	return c.end()
}

func mapKernel1[A, R any](t gpu.Thread, f func(A) R, op Unary[A, R], dense bool, dst elements[R], a elements[A], b, c elements[nothing]) {
	mapElements(t, dense, dst, a, b, c, func(a A, _, _ nothing) R {
		if f != nil {
			return f(a)
		}
		return op.Apply(a)
	})
}

func mapKernel2[A, B, R any](t gpu.Thread, f func(A, B) R, op Binary[A, B, R], dense bool, dst elements[R], a elements[A], b elements[B], c elements[nothing]) {
	mapElements(t, dense, dst, a, b, c, func(a A, b B, _ nothing) R {
		if f != nil {
			return f(a, b)
		}
		return op.Apply(a, b)
	})
}

func mapKernel3[A, B, C, R any](t gpu.Thread, f func(A, B, C) R, op Ternary[A, B, C, R], dense bool, dst elements[R], a elements[A], b elements[B], c elements[C]) {
	mapElements(t, dense, dst, a, b, c, func(a A, b B, c C) R {
		if f != nil {
			return f(a, b, c)
		}
		return op.Apply(a, b, c)
	})
}

//weft:inline
func mapElements[A, B, C, R any](t gpu.Thread, dense bool, dst elements[R], a elements[A], b elements[B], c elements[C], f func(A, B, C) R) {
	first, n := t.BlockIdx().X*mapThreads*mapGroup, dst.Layout.Len()
	if dense && first+mapThreads*mapGroup <= n {
		i := first + t.ThreadIdx().X*mapGroup
		x, y, z := a.group(i), b.group(i), c.group(i)
		var results [mapGroup]R
		for k := range mapGroup {
			results[k] = f(x[k], y[k], z[k])
		}
		*(*[mapGroup]R)(dst.Data[i:]) = results
		return
	}
	rows, cols := dst.Layout.Shape[1], dst.Layout.Shape[2]
	for i := first + t.ThreadIdx().X; i < min(first+mapThreads*mapGroup, n); i += mapThreads {
		plane, row, col := i/cols/rows, i/cols%rows, i%cols
		dst.Data[dst.offset(plane, row, col)] = f(a.at(plane, row, col), b.at(plane, row, col), c.at(plane, row, col))
	}
}

func (e *elements[T]) group(i int) [mapGroup]T {
	if len(e.Data) == 0 || sizeOf[T]() == 0 {
		return [...]T{e.Value, e.Value, e.Value, e.Value}
	}
	return [mapGroup]T(e.Data[i:])
}
