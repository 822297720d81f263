package opt

import (
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// affine is a value that is first + step*trip on each trip of a loop, in the wrapping arithmetic of its type.
// Both parts are computed before the loop. The step of a pointer is in bytes.
type affine struct {
	first, step *ir.Value

	// If scale is not 0, this is a pointer whose step is elements*scale. A GPU adds that in one instruction.
	elements *ir.Value
	scale    int64
}

// evolution finds which values of a loop are affine.
type evolution struct {
	simpleLoop
	at    *ir.Builder           // at the end of the preheader, where the parts are computed
	known map[*ir.Value]*affine // nil for a value that is not affine

	// assumptions lists what has been taken for granted on the way. The user of the results must test them.
	assumptions []staysWithin
}

// staysWithin says that a 64-bit affine value never leaves some bounds. An int32 that is widened to an int is affine
// in 64 bits only as long as it does not wrap.
type staysWithin struct {
	value  affine
	bounds analysis.Interval
}

func newEvolution(l simpleLoop) evolution {
	preheader := l.preheader()
	return evolution{simpleLoop: l, at: ir.At(preheader, preheader.Loc), known: map[*ir.Value]*affine{}}
}

// of returns v as an affine value, or nil.
func (e *evolution) of(v *ir.Value) *affine {
	a, seen := e.known[v]
	if !seen {
		a = e.compute(v)
		e.known[v] = a
	}
	return a
}

func (e *evolution) compute(v *ir.Value) *affine {
	switch {
	case v.Type != ir.Ptr && !v.Type.IsInt():
		return nil
	case e.Invariant(v):
		return &affine{first: v, step: e.at.Const(ir.IntType(v.Type.Size()), 0)}
	case v.Op == ir.OpPhi:
		return e.counter(v)
	case v.Op == ir.OpSExt || v.Op == ir.OpZExt:
		return e.widen(v.Args[0], v.Type, v.Op == ir.OpSExt)
	case v.Op == ir.OpTrunc:
		return e.truncate(e.of(v.Args[0]), v.Type)
	case v.Op.IsIntBinary() || v.Op == ir.OpOffset:
		return e.combine(v, e.of(v.Args[0]), e.of(v.Args[1]))
	}
	return nil
}

// combine applies the op of v to two affine operands.
func (e *evolution) combine(v *ir.Value, x, y *affine) *affine {
	if x == nil || y == nil {
		return nil
	}
	at, op := e.at, v.Op
	switch {
	case op == ir.OpOffset: // before the loop, its index has not been checked
		pointer := &affine{
			first: at.IndexUnchecked(x.first, y.first, v.Scale),
			step:  at.Binary(ir.OpAdd, x.step, at.Binary(ir.OpMul, y.step, at.Int64(v.Scale))),
		}
		if x.step.Is(0) {
			pointer.elements, pointer.scale = y.step, v.Scale
		}
		return pointer
	case op == ir.OpAdd || op == ir.OpSub:
		return &affine{first: at.Binary(op, x.first, y.first), step: at.Binary(op, x.step, y.step)}
	case (op == ir.OpMul || op == ir.OpShl) && y.step.Is(0):
		return &affine{first: at.Binary(op, x.first, y.first), step: at.Binary(op, x.step, y.first)}
	case op == ir.OpMul && x.step.Is(0):
		return &affine{first: at.Binary(op, x.first, y.first), step: at.Binary(op, x.first, y.step)}
	}
	return nil
}

// counter recognises a phi that each trip adds the same amount to, or takes the same amount from.
func (e *evolution) counter(phi *ir.Value) *affine {
	if phi.Block != e.Header || !phi.Type.IsInt() {
		return nil
	}
	entry, back := e.edges()
	first, next := phi.Args[entry], phi.Args[back]
	if next.Op != ir.OpAdd && next.Op != ir.OpSub {
		return nil
	}
	left, right := next.Args[0], next.Args[1]
	switch {
	case left == phi && e.Invariant(right): // the step is 0 + right, or 0 - right
		return &affine{first: first, step: e.at.Binary(next.Op, e.at.Const(phi.Type, 0), right)}
	case right == phi && e.Invariant(left) && next.Op == ir.OpAdd:
		return &affine{first: first, step: left}
	}
	return nil
}

// truncate cuts x, which may be nil, down to the integer type t.
func (e *evolution) truncate(x *affine, t ir.Type) *affine {
	if x == nil {
		return nil
	}
	return &affine{first: e.at.Resize(x.first, t, false), step: e.at.Resize(x.step, t, false)}
}

// widen returns v extended to t, on the assumption that v does not wrap.
func (e *evolution) widen(v *ir.Value, t ir.Type, signed bool) *affine {
	x := e.of(v)
	if x == nil || v.Type == t {
		return x
	}
	wide := affine{first: e.at.Resize(x.first, ir.I64, signed), step: e.at.Resize(x.step, ir.I64, true)}
	bounds := analysis.WholeUnsigned(v.Type)
	if signed {
		bounds = analysis.Whole(v.Type)
	}
	e.assumptions = append(e.assumptions, staysWithin{value: wide, bounds: bounds})
	return e.truncate(&wide, t)
}

// sides returns the two sides of a comparison in 64 bits. It fails unless op is an ordering and both are affine.
func (e *evolution) sides(op ir.Op, x, y *ir.Value) (left, right *affine, ok bool) {
	if !op.IsSignedOrder() && !op.IsUnsignedOrder() {
		return nil, nil, false
	}
	left = e.widen(x, ir.I64, op.IsSignedOrder())
	right = e.widen(y, ir.I64, op.IsSignedOrder())
	return left, right, left != nil && right != nil
}

// after returns the value of a after some trips.
func (e *evolution) after(a *affine, trips *ir.Value) *ir.Value {
	return e.at.Binary(ir.OpAdd, a.first, e.at.Binary(ir.OpMul, a.step, trips))
}
