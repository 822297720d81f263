package algo

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/abi/strided"
	"github.com/weft-gpu/weft/tile"
)

// MatMul sets dst to the matrix product a×b.
//
// Each operand is a view of a host slice or of a buffer, with any strides. A first axis of three counts batches, along
// which a factor of length 1 or without that axis is repeated. A slice, a buffer or a view of one axis is a row as a,
// and a column as b; dst then lacks that axis. A factor may overlap dst, and then counts as read first.
//
//	Factors                           Added up in    Dst
//	gpu.BFloat16, gpu.Float16         float32        the same type, or float32
//	gpu.Float8E4M3, gpu.Float8E5M2    float32        float32, gpu.BFloat16 or gpu.Float16
//	float32, float64, int32           that type      that type
//	int8, uint8                       int32          int32
//
// Float32 keeps all its digits, unless a factor is wrapped by [TF32]. The same call gives the same bits on every run.
// It waits for its result, unless dst is wrapped by [On].
func MatMul(dst, a, b any) error {
	p := newProductCall("MatMul", dst, a, b)
	switch {
	case multiplyAs[float32, gpu.BFloat16, gpu.BFloat16](p), multiplyAs[float32, gpu.BFloat16, float32](p):
	case multiplyAs[float32, gpu.Float16, gpu.Float16](p), multiplyAs[float32, gpu.Float16, float32](p):
	case multiplyFloat8[gpu.Float8E4M3](p), multiplyFloat8[gpu.Float8E5M2](p):
	case multiplyAs[float32, float32, float32](p), multiplyAs[float64, float64, float64](p):
	case multiplyAs[int32, int8, int32](p), multiplyAs[int32, uint8, int32](p), multiplyAs[int32, int32, int32](p):
	default:
		return fmt.Errorf("algo.MatMul: there is no product of %T and %T that gives %T", p.a, p.b, p.dst)
	}
	return p.end()
}

// MatMulFunc is [MatMul], but stores finish of each sum, as for a bias and an activation. That costs no pass over
// memory of its own. The factors may have any type that is added up in S.
//
// Finish gets only the rows and columns of dst, but maybe several times. It may read what it has captured, but must
// write only its own variables.
func MatMulFunc[S tile.Sum, R tile.Element](dst any, finish func(row, col int, sum S) R, a, b any) error {
	p := newProductCall("MatMulFunc", dst, a, b)
	if finish == nil {
		return errors.New("algo.MatMulFunc: the function is nil")
	}
	var found bool
	switch finish := any(finish).(type) {
	case func(int, int, float32) R:
		found = finishAs[gpu.BFloat16](p, finish) || finishAs[gpu.Float16](p, finish) || finishAs[float32](p, finish) ||
			finishAs[gpu.Float8E4M3](p, finish) || finishAs[gpu.Float8E5M2](p, finish)
	case func(int, int, float64) R:
		found = finishAs[float64](p, finish)
	case func(int, int, int32) R:
		found = finishAs[int8](p, finish) || finishAs[uint8](p, finish) || finishAs[int32](p, finish)
	}
	if !found {
		return fmt.Errorf("algo.MatMulFunc: there is no product of %T and %T that is added up in %v",
			p.a, p.b, reflect.TypeFor[S]())
	}
	return p.end()
}

// TF32 wraps a float32 factor of [MatMul] or [MatMulFunc]. Both factors then need keep only 10 bits of their digits,
// which lets tensor cores multiply them several times as fast.
func TF32(factor any) any { return roughFactor{factor} }

type roughFactor struct{ factor any }

// On wraps the result of [MatMul] or [MatMulFunc]. The call then queues its work on the stream and does not wait, so it
// can be captured in a graph. All operands must be buffers, or views of them.
func On(s *weft.Stream, dst any) any { return queuedResult{s, dst} }

type queuedResult struct {
	stream *weft.Stream
	dst    any
}

// productCall is a call of [MatMul] or [MatMulFunc], with its operands unwrapped.
type productCall struct {
	*call     // nil until the types of the operands are known
	name      string
	dst, a, b any
	queued    *queuedResult // nil if the call waits
	precision any           // exact{} or rough{}
	isRough   bool
}

func newProductCall(name string, dst, a, b any) *productCall {
	p := &productCall{name: name, dst: dst, a: unwrapped(a), b: unwrapped(b)}
	switch {
	case holds[roughFactor](a):
		p.precision = rough{}
	case holds[roughFactor](b):
		p.precision = rough{}
	default:
		p.precision = exact{}
	}
	p.isRough = holds[rough](p.precision)
	if queued, ok := dst.(queuedResult); ok {
		p.dst, p.queued = queued.dst, &queued
	}
	return p
}

// unwrapped returns a factor without its [TF32].
func unwrapped(factor any) any {
	if wrapped, ok := factor.(roughFactor); ok {
		return wrapped.factor
	}
	return factor
}

// "weft gen" knows the next two functions by name. Where one of them is the whole condition of a branch, or a part of
// one with && or !, it compiles only the kernels of the sides that the program's types can take.

// holds reports whether x is a T.
func holds[T any](x any) bool {
	_, ok := x.(T)
	return ok
}

// isArrayOf reports whether an operand is a slice, a buffer or a view of T.
func isArrayOf[T any](given any) bool {
	switch given.(type) {
	case []T, *weft.Buffer[T], gpu.View1[T], gpu.View2[T], gpu.View3[T], weft.View[T]:
		return true
	}
	return false
}

// These make the product if the operands have their types, and report whether they do.

func multiplyFloat8[T gpu.Float8E4M3 | gpu.Float8E5M2](p *productCall) bool {
	return multiplyAs[float32, T, float32](p) ||
		multiplyAs[float32, T, gpu.BFloat16](p) || multiplyAs[float32, T, gpu.Float16](p)
}

func multiplyAs[S tile.Sum, T tile.Factor, R tile.Element](p *productCall) bool {
	return isArrayOf[R](p.dst) && finishAs[T, S, R](p, nil)
}

func finishAs[T tile.Factor, S tile.Sum, R tile.Element](p *productCall, finish func(int, int, S) R) bool {
	if !isArrayOf[T](p.a) || !isArrayOf[T](p.b) {
		return false
	}
	to, x, y := newOperand[R](p.dst), newOperand[T](p.a), newOperand[T](p.b)
	if p.queued != nil {
		p.call = beginOn(p.name, p.queued.stream, to.array, x.array, y.array)
	} else {
		p.call = begin(p.name, to.array, x.array, y.array)
	}

	if p.isRough && !holds[float32](*new(T)) {
		p.fail("TF32 is for factors of float32, and these are of %v", reflect.TypeFor[T]())
	}
	if !isArrayOf[R](p.dst) {
		p.fail("the result must be a slice, a buffer or a view of %v, and is a %T", reflect.TypeFor[R](), p.dst)
	}
	p.check(to.err)
	p.check(x.err)
	p.check(y.err)
	if p.err == nil {
		fitMatrices(p.call, &to, &x, &y)
	}
	result := destination(p.call, to, eachElement)
	if p.err != nil || to.layout.Empty() {
		return true
	}

	dst := matrix[R]{result.Data.(*weft.Buffer[R]), result.Layout}
	a, b := matrix[T]{input[T](p.call, x.array), x.layout}, matrix[T]{input[T](p.call, y.array), y.layout}
	if p.err == nil {
		multiply(p, dst, a, b, finish)
	}
	return true
}

// The axes of a layout.
const (
	planeAxis = iota
	rowAxis
	colAxis
)

// fitMatrices makes batches of matrices of all three, or fails if their shapes do not fit.
func fitMatrices[R, T any](c *call, to *operand[R], a, b *operand[T]) {
	dstShape, aShape, bShape := to.shape(), a.shape(), b.shape()
	dst, x, y := to.layout, a.layout, b.layout
	vectors := 0
	if b.rank == 1 { // its elements and those of the result move up by an axis
		y, dst = y.Swap(rowAxis, colAxis), dst.Swap(planeAxis, rowAxis).Swap(rowAxis, colAxis)
		vectors++
	}
	if a.rank == 1 {
		dst = dst.Swap(planeAxis, rowAxis)
		vectors++
	}

	fits := to.rank+min(vectors, 1) <= strided.MaxRank && x.Shape[colAxis] == y.Shape[rowAxis] &&
		dst.Shape[rowAxis] == x.Shape[rowAxis] && dst.Shape[colAxis] == y.Shape[colAxis]
	for _, factor := range []*strided.Layout{&x, &y} {
		if factor.Shape[planeAxis] == 1 { // with a stride of 0, every batch has the one matrix
			factor.Shape[planeAxis], factor.Stride[planeAxis] = dst.Shape[planeAxis], 0
		}
		fits = fits && factor.Shape[planeAxis] == dst.Shape[planeAxis]
	}
	if !fits {
		c.fail("a product of the shapes %v and %v cannot have the shape %v", aShape, bShape, dstShape)
	}
	to.layout, a.layout, b.layout = dst, x, y
}
