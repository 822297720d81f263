package lower

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// A function that defers in a loop keeps all its deferred calls in a list. So does one with a loop over a function
// whose body defers: that body captures the address of the list. The nodes are variables, so they escape to the heap.
//
//	defer g(x)        list = &node{list, the statement's number, x}
//	at each return    for list != nil { n := list; list = n.next; switch n.number { case 0: g(n.x) ... } }

// The fields of a node. The call's [dynamicOperands] follow them.
const (
	nodeNext = iota
	nodeNumber
	nodeOperands
)

// needsDeferList reports whether one of the defer statements of fn can run more than once.
func needsDeferList(fn *ssa.Function) bool {
	return slices.ContainsFunc(listedDefers(fn), func(d *ssa.Defer) bool { return d.Parent() != fn || inLoop(d.Block()) })
}

// listedDefers returns the defer statements of fn, with those in its loops over functions.
func listedDefers(fn *ssa.Function) []*ssa.Defer {
	found := defersLastFirst(fn)
	for _, inner := range fn.AnonFuncs {
		if isLoopBody(inner) {
			found = append(found, listedDefers(inner)...)
		}
	}
	return found
}

// nodeLayout returns the type of a statement's nodes, and the offsets of their fields.
func (l *lowerer) nodeLayout(instr *ssa.Defer) (t types.Type, offsets []int64) {
	field := func(t types.Type) *types.Var { return types.NewField(token.NoPos, nil, "_", t, false) }
	fields := []*types.Var{nodeNext: field(rawPointer), nodeNumber: field(wordType)}
	for _, operand := range dynamicOperands(&instr.Call) {
		fields = append(fields, field(types.Default(operand.Type())))
	}
	t = types.NewStruct(fields, nil)
	return t, l.layout(t).offsets
}

// pushListed lowers a defer statement whose function has a list.
func (f *function) pushListed(instr *ssa.Defer) {
	owner, list := f.fn, f.deferList
	for isLoopBody(owner) {
		owner = owner.Parent()
	}
	if owner != f.fn {
		list = f.scalar(instr.DeferStack)
	}

	t, offsets := f.nodeLayout(instr)
	node := f.slot(t, "this defer")
	f.Store(f.Offset(node, offsets[nodeNext]), f.Load(ir.Ptr, list))
	f.Store(f.Offset(node, offsets[nodeNumber]), f.Int64(int64(slices.Index(listedDefers(owner), instr))))
	for k, operand := range dynamicOperands(&instr.Call) {
		f.store(operand.Type(), f.Offset(node, offsets[nodeOperands+k]), f.value(operand))
	}
	f.Store(list, node)
}

// runListed makes the calls of the list until it is empty.
func (f *function) runListed(panicking bool) {
	header, take, done := f.NewBlock(), f.NewBlock(), f.NewBlock()
	f.Jump(header)
	f.Block = header
	node := f.Load(ir.Ptr, f.deferList)
	f.Branch(f.isZero(node), done, take)

	f.Block = take
	all := listedDefers(f.fn)
	_, common := f.nodeLayout(all[0])
	f.Store(f.deferList, f.Load(ir.Ptr, f.Offset(node, common[nodeNext]))) // first, in case the call panics
	number := f.Load(ir.I64, f.Offset(node, common[nodeNumber]))
	for i, instr := range all {
		f.When(f.Binary(ir.OpEq, number, f.Int64(int64(i))), func() {
			_, offsets := f.nodeLayout(instr)
			var operands []value
			for k, operand := range dynamicOperands(&instr.Call) {
				operands = append(operands, f.part(operand.Type(), f.Offset(node, offsets[nodeOperands+k])))
			}
			f.callDeferred(instr, operands, panicking)
		})
	}
	f.Jump(header)
	f.Block = done
}

// lacksRunDefers reports whether go/ssa has left out the deferred calls before a return. It does if the function defers
// only in the bodies of loops over functions.
func (f *function) lacksRunDefers(exit *ssa.Return) bool {
	return f.deferList != nil && exit.Block() != f.fn.Recover && !slices.ContainsFunc(exit.Block().Instrs, isRunDefers)
}

func isRunDefers(instr ssa.Instruction) bool {
	_, ok := instr.(*ssa.RunDefers)
	return ok
}

// runDefersAndReturn takes the place of such a return. The calls may change the results, so it reads those again.
func (f *function) runDefersAndReturn(exit *ssa.Return) {
	f.at(cmp.Or(exit.Pos(), f.fn.Syntax().End()-1))
	f.runListed(false)
	f.returnResults()
}

// returnResults returns what the function's results hold by now, in a function that defers.
func (f *function) returnResults() {
	for _, instr := range f.fn.Recover.Instrs {
		f.instruction(instr)
	}
}

// finishListed is [function.finishDefers] for a list. One handler serves, as a panic in it leads back to its start.
func (f *function) finishListed() {
	handler := f.startHandler(slices.Clone(f.Blocks[1:]))
	firstNew := len(f.Blocks)
	f.runListed(true)
	covered := slices.Clone(f.Blocks[firstNew:])

	last := f.NewBlock()
	f.Jump(last)
	ir.RoutePanics(covered, handler)
	f.Block = last
	f.returnIfRecovered()
	f.End(ir.Unwind, nil)
}
