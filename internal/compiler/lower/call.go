package lower

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// call is a call of a known function, which the compiler may replace by instructions of its own.
type call struct {
	fn   *ssa.Function
	args []value         // one for each parameter, starting with the receiver if there is one
	site *ssa.CallCommon // nil if the function is reached through a func value or an interface
}

// paramType returns the type of args[i].
func (c *call) paramType(i int) types.Type { return paramTypes(c.fn.Signature)[i] }

// resultType returns the type of the function's result, or a tuple if it has none or several.
func (c *call) resultType() types.Type {
	results := c.fn.Signature.Results()
	if results.Len() == 1 {
		return results.At(0).Type()
	}
	return results
}

// callExpression lowers a call that is made on the spot, and not deferred.
func (f *function) callExpression(instr *ssa.Call) value {
	if format, raise := formattedPanicOf(instr); raise != nil {
		f.panicWithFormat(instr, format, raise)
		return nil
	}
	if once := f.lazyInitAt(&instr.Call); once != nil {
		return f.passGuard(once)
	}
	if f.isAskedType(instr) {
		return f.value(instr.Call.Args[0])
	}
	if f.isAskedType(instr.Call.Value) {
		return f.askType(instr.Call.Method, f.value(instr.Call.Value))
	}
	return f.call(&instr.Call, f.callOperands(&instr.Call))
}

// dynamicOperands returns what a call needs at run time: the func value or the interface, if it goes through one, and
// then the arguments.
func dynamicOperands(site *ssa.CallCommon) []ssa.Value {
	switch site.Value.(type) {
	case *ssa.Builtin, *ssa.Function:
		return site.Args
	}
	return append([]ssa.Value{site.Value}, site.Args...)
}

// callOperands returns the values of a call's [dynamicOperands].
func (f *function) callOperands(site *ssa.CallCommon) []value {
	return f.valuesOf(dynamicOperands(site))
}

// call lowers a call of any kind, and returns the scalars of all its results. It is given the values of its
// [dynamicOperands], because for a deferred call those are the ones that were saved at the defer statement.
func (f *function) call(site *ssa.CallCommon, operands []value) value {
	if f.direct[site] {
		return f.directCall(site, operands)
	}
	if site.IsInvoke() {
		return f.invoke(site.Value.Type(), site.Method, operands[0], operands[1:])
	}
	switch callee := site.Value.(type) {
	case *ssa.Builtin:
		return f.builtin(callee.Name(), site, operands)
	case *ssa.Function:
		if result, ok := f.provided(&call{fn: callee, args: operands, site: site}); ok {
			return result
		}
		f.noteFormatCall(callee, site)
		return f.callFunction(callee, operands)
	case *ssa.MakeClosure:
		// The function is known, and takes the closure as its first parameter.
		return f.callFunction(callee.Fn.(*ssa.Function), operands)
	}
	return f.callFuncValue(site.Signature(), operands[0].scalar(), operands[1:])
}

// callFunction calls the translation of fn.
func (f *function) callFunction(fn *ssa.Function, args []value) value {
	return f.emitCall(ir.OpCall, f.function(fn), tupleTypes(fn.Signature.Results()), slices.Concat(args...))
}

// emitCall adds a call or a dispatch, and returns the scalars of all results in order. It is the caller's side of what
// [lowerer.newFunc] describes: each indirect result gets a slot, whose address is passed after the arguments.
func (f *function) emitCall(op ir.Op, target ir.Aux, results []types.Type, args value) value {
	var slots value
	for _, t := range results {
		if f.layout(t).indirect {
			slots = append(slots, f.temporary(t))
		}
	}
	instr := f.Emit(op, ir.Void, ir.Details{Aux: target}, slices.Concat(args, slots)...)
	returned := f.ResultsOf(instr)

	var all value
	for _, t := range results {
		if f.layout(t).indirect {
			all = append(all, slots[0])
			slots = slots[1:]
		} else {
			n := len(f.scalars(t))
			all = append(all, returned[:n]...)
			returned = returned[n:]
		}
	}
	return all
}

// callRuntime calls the function of package devrt that has this name, and returns the scalars of its results.
func (f *function) callRuntime(name string, args ...*ir.Value) value {
	return f.Call(f.runtime(name), args...)
}
