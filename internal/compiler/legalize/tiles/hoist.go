package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// A check for each element would cost more than most functions that are mapped. But an index that is linear in the row
// and the column is in range everywhere if it is at the tile's corners:
//
//	for each element:               →    if 256*j < len(bias) && 256*j+255 < len(bias):
//	    check 256*j+col < len(bias)          for each element: bias[256*j+col]
//	    bias[256*j+col]                  else: as before

// degree says how a value of a body depends on the element.
type degree int

const (
	constant degree = iota // not at all, and it can be computed ahead
	linear                 // it is a sum of multiples of the row and the column
	other
)

const maxHoistedDepth = 12

func (a *applied) degreeOf(v *ir.Value, depth int) degree {
	switch {
	case v.Op == ir.OpParam && v.Index < firstInput:
		return linear
	case v.Op == ir.OpParam && int(v.Index) < firstInput+a.inputs:
		return other
	case v.Op.IsLeaf():
		return constant
	case depth == 0 || !v.IsPure() || v.Op.IsDivision() || v.Op == ir.OpIntrinsic:
		return other
	}

	var degrees []degree
	for _, arg := range v.Args {
		degrees = append(degrees, a.degreeOf(arg, depth-1))
	}
	highest := slices.Max(append(degrees, constant))
	switch {
	case highest != linear, v.Op == ir.OpAdd, v.Op == ir.OpSub:
		return highest
	case v.Op == ir.OpMul && slices.Contains(degrees, constant), v.Op == ir.OpShl && v.Args[1].IsConst():
		return linear
	}
	return other
}

// hoistChecks makes the body that lacks such checks.
func (a *applied) hoistChecks() {
	for v := range a.body.Values {
		if v.Op != ir.OpCheck {
			continue
		}
		cond := v.Args[0]
		isLinear := cond.Op == ir.OpULt && a.degreeOf(cond.Args[0], maxHoistedDepth) == linear &&
			a.degreeOf(cond.Args[1], maxHoistedDepth) == constant
		if isLinear || a.degreeOf(cond, maxHoistedDepth) == constant {
			a.hoisted = append(a.hoisted, v)
		}
	}
	if a.hoisted == nil {
		return
	}

	a.safe = ir.NewFunc(a.body.Name, a.body.Origin, ir.TypesOf(a.body.Params), a.body.Results)
	copier := ir.NewCopier(a.safe)
	for i, param := range a.body.Params {
		copier.Values[param] = a.safe.Params[i]
	}
	a.safe.Blocks = copier.Copy(a.body.Blocks)
	for _, check := range a.hoisted {
		copier.Values[check].Remove()
	}
	a.safe.Commit()
}

// passesEverywhere builds the test that all hoisted checks pass, for all elements of a shape.
func (e *emitter) passesEverywhere(m *mapping, shape step) *ir.Value {
	// Arithmetic wraps, so the corners alone could be in range by chance. With their neighbours in a range that is
	// this short, the index changes too slowly for that.
	const maxLength = 1 << 47
	last := step{shape[0] - 1, shape[1] - 1}
	samples := []step{{}, step{1, 0}.within(shape), step{0, 1}.within(shape), {last[0], 0}, {0, last[1]}, last}

	passes := e.Bool(true)
	for _, check := range m.hoisted {
		cond := check.Args[0]
		for _, at := range samples {
			passes = e.Binary(ir.OpAnd, passes, e.computeAt(m, cond, at))
		}
		if m.degreeOf(cond, maxHoistedDepth) != constant {
			passes = e.Binary(ir.OpAnd, passes,
				e.Binary(ir.OpULe, e.computeAt(m, cond.Args[1], step{}), e.Int64(maxLength)))
		}
	}
	return passes
}

// computeAt computes a value of a body that depends at most on the element's position.
func (e *emitter) computeAt(m *mapping, v *ir.Value, at step) *ir.Value {
	switch {
	case v.Op == ir.OpParam && v.Index < firstInput:
		return e.Int64(int64(at[v.Index]))
	case v.Op == ir.OpParam:
		return m.same[int(v.Index)-firstInput-m.applied.inputs]
	case v.Op.IsLeaf():
		return ir.NewCopier(e.entry).Value(v)
	}
	args := make([]*ir.Value, len(v.Args))
	for i, a := range v.Args {
		args[i] = e.computeAt(m, a, at)
	}
	details := v.Details
	details.NoWrap, details.MayLeave = false, v.Op == ir.OpOffset // what held where it stood need not hold here
	return e.Emit(v.Op, v.Type, details, args...)
}
