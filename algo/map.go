package algo

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/abi/settings"
)

// Unary is an operator for [MapOp]: a function of one input that carries parameters, as the fields of a value.
//
// That value is passed as a kernel's argument is, so it may hold any Go data. What Apply reaches of the host's memory is
// copied to the device at every call, and what it writes there is copied back.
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

// MapOp is [Map] with an operator.
// The kernel is compiled once for the operator's type, whatever its fields hold.
func MapOp[A, R any](dst any, op Unary[A, R], a any) error { return map1(dst, nil, op, a) }

// MapOp2 is [MapOp] with two inputs.
func MapOp2[A, B, R any](dst any, op Binary[A, B, R], a, b any) error {
	return map2(dst, nil, op, a, b)
}

// MapOp3 is [MapOp] with three inputs.
func MapOp3[A, B, C, R any](dst any, op Ternary[A, B, C, R], a, b, c any) error {
	return map3(dst, nil, op, a, b, c)
}

// Map and MapOp share their kernels. Each of these functions gets either f or op, and the other is nil.

func map1[A, R any](dst any, f func(A) R, op Unary[A, R], a any) error {
	k := mapping("algo.map1", mapKernel1[A, R])
	return runMap[A, nothing, nothing, R](k, f, op, dst, a, nothing{}, nothing{})
}

func map2[A, B, R any](dst any, f func(A, B) R, op Binary[A, B, R], a, b any) error {
	k := mapping("algo.map2", mapKernel2[A, B, R])
	return runMap[A, B, nothing, R](k, f, op, dst, a, b, nothing{})
}

func map3[A, B, C, R any](dst any, f func(A, B, C) R, op Ternary[A, B, C, R], a, b, c any) error {
	k := mapping("algo.map3", mapKernel3[A, B, C, R])
	return runMap[A, B, C, R](k, f, op, dst, a, b, c)
}

// mapping is [kernel] for those of Map.
func mapping(name string, fn any) *weft.Kernel {
	return kernel(name, fn, settings.Threads(mapThreads), settings.Tile(mapTile))
}

// runMap launches a kernel of Map. There are always three inputs, of which those that are not needed are [nothing].
func runMap[A, B, C, R any](k *weft.Kernel, f, op, result, first, second, third any) error {
	to := newOperand[R](result)
	x, y, z := newOperand[A](first), newOperand[B](second), newOperand[C](third)
	c := begin("Map", to.array, x.array, y.array, z.array)
	if op == nil {
		c.needs(f)
	}

	dst := destination(c, to, eachElement)
	in1 := source(c, 1, x, to, dst, eachElement)
	in2 := source(c, 2, y, to, dst, eachElement)
	in3 := source(c, 3, z, to, dst, eachElement)
	dense := dst.isDense() && in1.isDense() && in2.isDense() && in3.isDense()

	k, tuned := c.choose(k, f, op)
	c.launch(k, tuned.grid(tuned.tiles(to.layout.Len())), f, op, dense, dst, in1, in2, in3)
	return c.end()
}
