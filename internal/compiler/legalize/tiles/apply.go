package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// maxUnrolledCost bounds the copies of an applied function that a thread gets, in instructions. Past that its elements
// go through local memory, for a loop.
const maxUnrolledCost = 8000

// mayPanic reports whether one of the walk's bodies may. Any call may come to overflow the stack.
func (a *applied) mayPanic(body *ir.Func) bool {
	funcs := ir.Reachable(body)
	return len(funcs) > 1 || analysis.Panicking(funcs)[body]
}

// call applies a body once. If that panics the result is zero, and the thread goes on, as others will wait for it.
func (e *emitter) call(a *applied, body *ir.Func, args ...[]*ir.Value) *ir.Value {
	e.bodies[body] = true
	call := e.Emit(ir.OpCall, ir.Void, ir.Details{Aux: body, Catches: a.mayPanic(body)}, slices.Concat(args...)...)
	call.Loc = e.StartLoc() // the body's own positions have the whole stack
	result := e.Result(call, 0)
	if call.Catches {
		e.When(e.Unary(ir.OpFailed, ir.Bool, call), e.sealPanic)
	}
	return result
}

// mapping is a map at the point where it is made.
type mapping struct {
	*applied
	layout layout
	elem   ir.Type
	inputs [][]*ir.Value // for each tile, the element that belongs to each register of the result
	same   []*ir.Value
}

func (e *emitter) mapOver(v *ir.Value) *held {
	m := &mapping{applied: e.applied[v], layout: e.layouts[v], elem: e.forms[v].elem}
	m.same = m.sameForAll(v)
	for _, t := range m.tilesOf(v) {
		own := m.layout.within(e.forms[t].shape)
		registers, repeated := e.registersOf(e.held[t], own), make([]*ir.Value, m.layout.len())
		for i := range repeated {
			repeated[i] = registers[own.register(m.layout.position(i))]
		}
		m.inputs = append(m.inputs, repeated)
	}

	out := &held{form: e.forms[v], layout: m.layout}
	out.registers = e.unlessPanicked(m.applied, m.layout.len(), func() []*ir.Value {
		if m.safe == nil {
			return e.mapWith(m, m.body)
		}
		return e.If(e.passesEverywhere(m, out.shape),
			func() []*ir.Value { return e.mapWith(m, m.safe) },
			func() []*ir.Value {
				e.Block.Cold = true
				return e.mapInLoop(m, m.body)
			})
	})
	return out
}

func (e *emitter) mapWith(m *mapping, body *ir.Func) []*ir.Value {
	if n := m.layout.len(); n > 1 && n*costOf(body) > maxUnrolledCost {
		return e.mapInLoop(m, body)
	}
	own, results := e.position(m.layout.threads), make([]*ir.Value, m.layout.len())
	for i := range results {
		at := m.layout.position(i)
		var elements []*ir.Value
		for _, input := range m.inputs {
			elements = append(elements, input[i])
		}
		results[i] = e.call(m.applied, body, e.indices(own, [2]*ir.Value{e.word(at[0]), e.word(at[1])}), elements,
			m.same)
	}
	return results
}

// indices returns the row and the column that a body gets, from two positions that have no bit in common.
func (e *emitter) indices(own, further [2]*ir.Value) []*ir.Value {
	index := func(axis int) *ir.Value {
		return e.Binary(ir.OpAdd, e.Resize(own[axis], ir.I64, false), e.Resize(further[axis], ir.I64, false))
	}
	return []*ir.Value{index(down), index(across)}
}

// costOf estimates the machine instructions of a body, and the local memory that each copy of it takes.
func costOf(body *ir.Func) int {
	cost := body.Size()
	for v := range body.Values {
		switch {
		case v.Op == ir.OpAlloca:
			cost += 16 * int(v.Slot().Size)
		case v.Op == ir.OpCheck, v.Op == ir.OpRecord, v.Op == ir.OpCall:
			cost += 100
		case v.Op == ir.OpIntrinsic && intrinsic.IsInLibdevice(v.Intrinsic()), v.Op.IsDivision(), v.Op == ir.OpFDiv:
			cost += 3 * int(v.Type.Size())
		}
	}
	return cost
}

func (e *emitter) mapInLoop(m *mapping, body *ir.Func) []*ir.Value {
	n := m.layout.len()
	newArray := func(t ir.Type) *ir.Value { return e.Alloca(ir.Slot{Size: int64(n) * t.Size(), Align: vectorBytes}) }
	arrays := make([]*ir.Value, len(m.inputs))
	for k, input := range m.inputs {
		arrays[k] = newArray(input[0].Type)
		for i, x := range input {
			e.Store(e.Offset(arrays[k], int64(i)*x.Type.Size()), x)
		}
	}

	own, output := e.position(m.layout.threads), newArray(m.elem)
	header := len(e.Blocks)
	e.Loop(e.word(0), e.word(n), e.word(1), nil, func(i *ir.Value, _ []*ir.Value) []*ir.Value {
		elementOf := func(array *ir.Value, t ir.Type) *ir.Value {
			return e.Index(array, e.Resize(i, ir.I64, false), t.Size())
		}
		var elements []*ir.Value
		for k, input := range m.inputs {
			elements = append(elements, e.Load(input[0].Type, elementOf(arrays[k], input[0].Type)))
		}
		result := e.call(m.applied, body, e.indices(own, e.sumOfSteps(m.layout.registers, i)), elements, m.same)
		e.Store(elementOf(output, m.elem), result)
		return nil
	})
	e.Blocks[header].Unroll = 1

	results := make([]*ir.Value, n)
	for i := range results {
		results[i] = e.Load(m.elem, e.Offset(output, int64(i)*m.elem.Size()))
	}
	return results
}
