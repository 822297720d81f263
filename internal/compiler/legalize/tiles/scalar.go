package tiles

import (
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Each thread runs the function's scalar code, and so has the same numbers and takes the same ways. This file has what
// only some threads can do or know.

// roundScalarProducts keeps them from being fused into sums. NVIDIA's tools might do that only in the fetchers' copy
// of the code, where a product has fewer uses, and the fetchers could then take another way.
func roundScalarProducts(entry *ir.Func) {
	entry.Rewrite(func(at *ir.Builder, v *ir.Value) {
		if v.Op == ir.OpFMul {
			v.Op, v.Args = ir.OpRound, []*ir.Value{at.Emit(ir.OpFMul, v.Type, v.Details, v.Args...)}
		}
		at.Append(v)
	})
}

// runOnce has the first thread run an instruction, and tell the others what came of it.
func (e *emitter) runOnce(v *ir.Value) {
	isAnswer := e.isAnswer(v)
	if isAnswer {
		e.meet()
	}
	slot := func(i int) *ir.Value {
		return e.scratchTile(form{step{1, 1}, ir.I64}, across, i*int(ir.I64.Size())).address
	}
	piece := pieceOf(ir.I64, 1)

	// The instruction that stands for the result now has to be another than the one that is run.
	var types []ir.Type
	e.When(e.Binary(ir.OpEq, e.thread, e.word(0)), func() {
		run := e.NewValue(v.Op, v.Type, v.Args...)
		run.Details = v.Details
		e.Append(run)
		outcome := []*ir.Value{run}
		if v.Type == ir.Void {
			outcome = e.ResultsOf(run)
		}
		if v.Catches {
			outcome = append(outcome, e.Unary(ir.OpFailed, ir.Bool, run))
		}
		for i, x := range outcome {
			e.Intrinsic(intrinsic.StoreShared(piece), e.Bool(true), slot(i), e.Resize(e.Bits(x), ir.I64, false))
		}
		types = ir.TypesOf(outcome)
	})
	if !isAnswer {
		return
	}

	e.meet()
	for i, t := range types {
		bits := e.Resize(e.do(intrinsic.LoadShared(piece), slot(i)), ir.IntType(t.Size()), false)
		e.outcomes[v] = append(e.outcomes[v], e.FromBits(bits, t))
	}
	if v.Type != ir.Void {
		v.ReplaceWith(e.outcomes[v][0])
	}
}

// outcomeOf returns what stands for an [ir.OpResult] or an [ir.OpFailed] of an instruction that is run once.
func (e *emitter) outcomeOf(v *ir.Value) *ir.Value {
	outcome := e.outcomes[v.Args[0]]
	if v.Op == ir.OpFailed {
		return outcome[len(outcome)-1]
	}
	return outcome[v.Index]
}

// elementAt gives all threads one element of a tile.
func (e *emitter) elementAt(v *ir.Value) *ir.Value {
	h := e.spread(e.held[v.Args[0]])
	own, wanted := e.position(h.layout.threads), [2]*ir.Value{}
	holds := e.holdsFirstCopy(h.layout)
	ofRegisters := h.layout.position(h.layout.len() - 1)
	for axis := range wanted {
		at := e.masked(e.Resize(v.Args[1+axis], ir.I32, false), h.shape[axis]-1)
		wanted[axis] = e.masked(at, ofRegisters[axis])
		holds = e.Binary(ir.OpAnd, holds, e.Binary(ir.OpEq, e.Binary(ir.OpXor, at, wanted[axis]), own[axis]))
	}
	x := h.registers[0]
	for i, candidate := range h.registers {
		at := h.layout.position(i)
		isWanted := e.Binary(ir.OpAnd, e.Binary(ir.OpEq, wanted[0], e.word(at[0])),
			e.Binary(ir.OpEq, wanted[1], e.word(at[1])))
		x = e.Select(isWanted, candidate, x)
	}

	piece, slot := pieceOf(h.elem, 1), e.scratchTile(form{step{1, 1}, h.elem}, across, 0).address
	e.meet()
	e.Intrinsic(intrinsic.StoreShared(piece), holds, slot, e.pack([]*ir.Value{x})[0])
	e.meet()
	return e.unpack(e.Intrinsic(intrinsic.LoadShared(piece), slot), h.elem, 1)[0]
}
