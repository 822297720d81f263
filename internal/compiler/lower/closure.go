package lower

import (
	"encoding/binary"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// A func value is nil, or points to a closure: a struct that holds the key of a function, and then what it captures.
// go/ssa captures a variable by its address, and only the receiver of a method value as a copy.
//
//	g := func() { n++ }    →    g = alloca
//	                            store g key
//	                            store g+8 &n
//
//	g()                    →    check g != nil
//	                            v1 = load g
//	                            dispatch v1 g
//
// Every target of that dispatch takes the closure as its first parameter.

// captures reports whether fn uses variables of a function around it, and so needs its closure.
func captures(fn *ssa.Function) bool { return len(fn.FreeVars) > 0 }

// closureKey returns the number that stands for fn in a closure, and notes that a func value can hold fn.
func (l *lowerer) closureKey(fn *ssa.Function) int64 { return l.keyOf(callee{fn: fn}) }

// callee is what a func value can lead to.
type callee struct {
	fn     *ssa.Function
	record *hostClosure // set if the func value points to a launch's record of a closure, which has another layout
}

func (l *lowerer) keyOf(c callee) int64 {
	if !slices.Contains(l.closures, c) {
		l.closures = append(l.closures, c)
	}
	return closureKeyAt(slices.Index(l.closures, c))
}

// closureKeyAt returns the key of closures[i]. No key is 0: the slot of a closure has the key for its
// [ir.Slot.Tag], where 0 means that a slot holds no closure.
func closureKeyAt(i int) int64 { return int64(i) + 1 }

// staticClosure returns the closure of a function that captures nothing. It holds only the key, so one constant
// serves for all uses.
func (l *lowerer) staticClosure(fn *ssa.Function) *ir.Global {
	if l.staticClosures[fn] == nil {
		key := binary.LittleEndian.AppendUint64(nil, uint64(l.closureKey(fn)))
		size := ir.I64.Size()
		l.staticClosures[fn] = &ir.Global{Name: fn.String() + ".value", Size: size, Align: size, Data: key}
	}
	return l.staticClosures[fn]
}

// closureLayout returns the type of fn's closure, and the offset in it of each variable that fn captures.
func (l *lowerer) closureLayout(fn *ssa.Function) (t types.Type, offsets []int64) {
	key := types.NewField(token.NoPos, nil, "_", wordType, false)
	fields := []*types.Var{key}
	for _, v := range fn.FreeVars {
		fields = append(fields, types.NewField(token.NoPos, nil, "_", v.Type(), false))
	}
	t = types.NewStruct(fields, nil)
	return t, l.layout(t).offsets[1:]
}

// makeClosure lowers a function literal that captures variables, or a method value.
func (f *function) makeClosure(instr *ssa.MakeClosure) value {
	fn := instr.Fn.(*ssa.Function)
	f.at(fn.Pos())
	return f.closure(fn, f.valuesOf(instr.Bindings))
}

// closure returns a func value of fn, given a value for each of its free variables.
func (f *function) closure(fn *ssa.Function, captured []value) value {
	t, offsets := f.closureLayout(fn)
	key := f.closureKey(fn)

	closure := f.slot(t, "this closure")
	closure.Slot().Tag = key
	f.Store(closure, f.Int64(key))
	for i, v := range fn.FreeVars {
		f.store(v.Type(), f.Offset(closure, offsets[i]), captured[i])
	}
	return value{closure}
}

// bindFreeVars reads what the function captures from its closure.
func (f *function) bindFreeVars(closure *ir.Value) {
	_, offsets := f.closureLayout(f.fn)
	for i, v := range f.fn.FreeVars {
		f.define(v, f.part(v.Type(), f.Offset(closure, offsets[i])))
	}
}

// callFuncValue calls a func value of type sig.
func (f *function) callFuncValue(sig *types.Signature, closure *ir.Value, args []value) value {
	targets := f.callQuery(sig)
	f.checkNotNil(closure)
	key := f.Load(ir.I64, closure)
	return f.ask(targets, key, append(value{closure}, slices.Concat(args...)...)...)
}

// callQuery returns the dispatch over all functions that a func value of type sig can hold.
func (l *lowerer) callQuery(sig *types.Signature) *query {
	params := tupleTypes(sig.Params())
	results := tupleTypes(sig.Results())
	target := func(c callee) *ir.Func {
		fn := c.fn
		sameParams := slices.EqualFunc(params, paramTypes(fn.Signature), types.Identical)
		if !sameParams || !types.Identical(sig.Results(), fn.Signature.Results()) {
			return nil
		}
		l.unseen[fn] = true
		if c.record != nil {
			return l.recordAdapter(c.record, params, results)
		}
		if captures(fn) {
			return l.function(fn)
		}
		// It has no parameter for a closure, so a function in between drops that.
		return l.helper(fn.String()+".call", afterPointer(params), results, func(f *function, args []value) value {
			return f.callFunction(fn, args[1:])
		})
	}
	return l.query("call", sig, afterPointer(params), results, func(q *query) { q.forFunc = target })
}
