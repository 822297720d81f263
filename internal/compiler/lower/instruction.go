package lower

import (
	"go/token"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// instruction lowers one instruction of go/ssa.
func (f *function) instruction(instr ssa.Instruction) {
	if f.joined[instr] {
		f.joinedInstruction(instr)
		return
	}
	switch instr := instr.(type) {
	case *ssa.Phi, *ssa.If, *ssa.Jump:
		// These are lowered where their block starts and ends.
	case *ssa.DebugRef:
		if !instr.IsAddr {
			f.showVariable(instr.Object(), instr.X)
		}
	case *ssa.Store:
		f.store(instr.Val.Type(), f.pointer(instr.Addr), f.value(instr.Val))
	case *ssa.Return:
		if f.lacksRunDefers(instr) {
			f.runDefersAndReturn(instr)
		} else {
			f.ret(f.valuesOf(instr.Results))
		}
	case *ssa.Panic:
		f.panic(instr)
	case *ssa.Defer:
		f.pushDefer(instr)
	case *ssa.RunDefers:
		f.runDefers(instr)
	case *ssa.Go:
		f.refuseGoroutine()
	case *ssa.Send:
		f.refuseChannel(nil)
	case *ssa.MapUpdate:
		f.updateMap(instr)
	case ssa.Value:
		f.define(instr, f.expression(instr))
	}
}

// expression lowers an instruction that has a value, and returns that.
func (f *function) expression(instr ssa.Value) value {
	switch instr := instr.(type) {
	case *ssa.Alloc:
		return f.alloc(instr)
	case *ssa.BinOp:
		return f.binary(instr)
	case *ssa.UnOp:
		return f.unary(instr)
	case *ssa.Call:
		return f.callExpression(instr)
	case *ssa.Extract:
		return f.extract(instr)

	case *ssa.ChangeType:
		return f.value(instr.X) // both types are held alike
	case *ssa.ChangeInterface:
		f.noteConversion(instr.X, instr.Type())
		return f.value(instr.X) // a type has the same key in every interface
	case *ssa.Convert:
		return f.convert(instr)
	case *ssa.SliceToArrayPointer:
		return f.sliceToArray(instr)

	case *ssa.MakeInterface:
		f.noteConversion(instr.X, instr.Type())
		return f.makeInterface(instr.X.Type(), f.value(instr.X))
	case *ssa.TypeAssert:
		return f.typeAssert(instr)
	case *ssa.MakeClosure:
		return f.makeClosure(instr)

	case *ssa.MakeSlice:
		return f.makeSlice(instr)
	case *ssa.Slice:
		return f.slice(instr)
	case *ssa.Field:
		return f.field(instr.X.Type(), f.value(instr.X), instr.Field)
	case *ssa.FieldAddr:
		return f.fieldAddr(instr)
	case *ssa.Index:
		return f.index(instr)
	case *ssa.IndexAddr:
		return f.indexAddr(instr)

	case *ssa.Range:
		return f.startRange(instr)
	case *ssa.Next:
		return f.nextRune(instr)

	case *ssa.MakeMap:
		return f.makeMap(instr)
	case *ssa.Lookup:
		return f.lookUp(instr)
	case *ssa.MakeChan, *ssa.Select:
		return f.refuseChannel(instr.Type())
	}
	return f.refuse(instr.Type(), reportAdvice, "go/ssa's %T has no translation", instr)
}

// extract picks one part of a tuple, such as one of the results of a call.
func (f *function) extract(instr *ssa.Extract) value {
	// In the tuple of a range loop, the parts that the loop does not use have no valid type, and so no layout.
	if next, ok := instr.Tuple.(*ssa.Next); ok {
		if !next.IsString {
			return f.partOfTrip(next, instr.Index)
		}
		return value{f.value(next)[instr.Index]} // each part is one scalar
	}
	parts := tupleTypes(instr.Tuple.Type().(*types.Tuple))
	return f.split(f.value(instr.Tuple), parts)[instr.Index]
}

// instructionsOf yields every instruction of fn, block by block.
func instructionsOf(fn *ssa.Function) iter.Seq[ssa.Instruction] {
	return func(yield func(ssa.Instruction) bool) {
		for _, b := range fn.Blocks {
			for _, instr := range b.Instrs {
				if !yield(instr) {
					return
				}
			}
		}
	}
}

// instructionsAfter returns the rest of the block that instr is in.
func instructionsAfter(instr ssa.Instruction) []ssa.Instruction {
	all := instr.Block().Instrs
	return all[slices.Index(all, instr)+1:]
}

// users returns the instructions that use v, in a list that the caller may change. A DebugRef is no use.
func users(v ssa.Value) []ssa.Instruction {
	return slices.DeleteFunc(slices.Clone(*v.Referrers()), func(instr ssa.Instruction) bool {
		_, ok := instr.(*ssa.DebugRef)
		return ok
	})
}

// isLoad reports whether instr is *p.
func isLoad(instr ssa.Instruction) bool {
	load, ok := instr.(*ssa.UnOp)
	return ok && load.Op == token.MUL
}
