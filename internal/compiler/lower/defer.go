package lower

import (
	"cmp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Go keeps a list of deferred calls, which can grow without limit. But a defer statement that is outside every loop
// runs at most once, and all such statements run in an order that is known. So each needs only a flag and a slot for
// each operand, and no list. For the others, see deferlist.go.
//
//	at the start      pending = false
//	defer g(x)        saved = x; pending = true
//	at each return    if pending { pending = false; g(saved) }
//	on a panic        the same, and then the panic goes on

// deferred is a defer statement that is outside every loop.
type deferred struct {
	instr *ssa.Defer

	// pending is the address of a flag: the statement has run, and its call has not yet started.
	pending *ir.Value
	// saved holds the address of a slot for each of the call's [dynamicOperands]. The specification has those
	// evaluated when the statement runs, and not when the call does.
	saved []*ir.Value
}

// prepareDefers gives the function's defer statements their flags and slots, in its entry block.
func (f *function) prepareDefers() {
	if isLoopBody(f.fn) {
		return
	}
	if f.fn.Recover != nil { // go/ssa gives that to each function that defers
		f.preparePending()
	}
	if f.Heap && needsDeferList(f.fn) {
		f.deferList = f.slot(rawPointer, "this list of deferred calls")
		f.clear(rawPointer, f.deferList)
		return
	}
	for _, instr := range defersLastFirst(f.fn) {
		if inLoop(instr.Block()) {
			continue
		}
		d := &deferred{instr: instr, pending: f.slot(boolType, "this defer")}
		f.Store(d.pending, f.Bool(false))
		for _, operand := range dynamicOperands(&instr.Call) {
			d.saved = append(d.saved, f.slot(operand.Type(), "an argument of this defer"))
		}
		f.defers = append(f.defers, d)
	}
}

// defersLastFirst returns the defer statements of fn. Outside loops, each comes before all that can run before it,
// which is the order in which Go makes the deferred calls.
func defersLastFirst(fn *ssa.Function) []*ssa.Defer {
	var found []*ssa.Defer
	seen := map[*ssa.BasicBlock]bool{}
	var visit func(b *ssa.BasicBlock)
	visit = func(b *ssa.BasicBlock) {
		seen[b] = true
		for _, next := range b.Succs {
			if !seen[next] {
				visit(next)
			}
		}
		for _, instr := range slices.Backward(b.Instrs) {
			if instr, ok := instr.(*ssa.Defer); ok {
				found = append(found, instr)
			}
		}
	}
	visit(fn.Blocks[0])
	return found
}

// inLoop reports whether control can come back to b, be it by a for statement or by goto.
func inLoop(b *ssa.BasicBlock) bool {
	reached := map[*ssa.BasicBlock]bool{}
	for queue := slices.Clone(b.Succs); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !reached[next] {
			reached[next] = true
			queue = append(queue, next.Succs...)
		}
	}
	return reached[b]
}

// pushDefer lowers a defer statement.
func (f *function) pushDefer(instr *ssa.Defer) {
	if instr.Call.IsInvoke() { // the method is selected here and now
		f.checkNotNil(f.value(instr.Call.Value).key())
	}
	i := slices.IndexFunc(f.defers, func(d *deferred) bool { return d.instr == instr })
	if i < 0 && f.Heap {
		f.pushListed(instr)
		return
	}
	if i < 0 {
		f.refuse(nil, "", "defer in a loop allocates%s", noHeap)
		return
	}
	d := f.defers[i]
	for k, operand := range dynamicOperands(&instr.Call) {
		f.store(operand.Type(), d.saved[k], f.value(operand))
	}
	f.Store(d.pending, f.Bool(true))
}

// runDefers makes the deferred calls before a return. In a stack, they come from the return statement, or from the
// function's closing brace if there is none.
func (f *function) runDefers(instr *ssa.RunDefers) {
	returnPos := lastInstruction(instr.Block()).Pos()
	if len(f.defers) == 0 && f.deferList == nil {
		return
	}
	closingBrace := f.fn.Syntax().End() - 1
	f.at(cmp.Or(returnPos, closingBrace))
	if f.deferList != nil {
		f.runListed(false)
	}
	for _, d := range f.defers {
		f.runDeferred(d, false)
	}
}

// runDeferred makes the call of d if it is pending.
func (f *function) runDeferred(d *deferred, panicking bool) {
	f.When(f.Load(ir.Bool, d.pending), func() {
		f.Store(d.pending, f.Bool(false)) // first, so that the call is not made again if it panics
		var operands []value
		for k, operand := range dynamicOperands(&d.instr.Call) {
			operands = append(operands, f.part(operand.Type(), d.saved[k]))
		}
		f.callDeferred(d.instr, operands, panicking)
	})
}

// callDeferred makes the call of a defer statement, before a return or because of a panic.
func (f *function) callDeferred(instr *ssa.Defer, operands []value, panicking bool) {
	if panicking {
		f.at(instr.Pos())
	}
	// "defer recover()" counts as a call by the function that defers it, which cannot recover its own panic.
	if panicking && f.recovers && isRecover(&instr.Call) {
		return
	}
	start, firstNew := f.Block, len(f.Blocks)
	f.panicking = panicking
	f.call(&instr.Call, operands)
	f.panicking = false
	blocks := append([]*ir.Block{start}, f.Blocks[firstNew:]...)
	f.deferredCalls = append(f.deferredCalls, blocks...)
	if panicking && f.recovers {
		f.offerPanic(blocks)
	}
}

// unalignBarriers lets the threads meet at any copy of a barrier, if a deferred call has one. Each return, and the way
// out after a panic, has its own copy of that call. The usual barrier is undefined unless all threads run the same.
func (l *lowerer) unalignBarriers(m *ir.Module) {
	if !slices.ContainsFunc(l.deferredCalls, reachesBarrier) {
		return
	}
	for _, f := range m.Funcs() {
		for v := range f.Values {
			if isBarrier(v) {
				v.Aux = intrinsic.UnalignedBarrier
			}
		}
	}
}

func isBarrier(v *ir.Value) bool { return v.Op == ir.OpIntrinsic && v.Intrinsic() == intrinsic.Barrier }

// reachesBarrier reports whether b has a barrier, or calls a function that may lead to one.
func reachesBarrier(b *ir.Block) bool {
	hasBarrier := func(f *ir.Func) bool { return f.Contains(isBarrier) }
	leadsToBarrier := func(f *ir.Func) bool { return slices.ContainsFunc(ir.Reachable(f), hasBarrier) }
	return slices.ContainsFunc(b.Values, func(v *ir.Value) bool {
		return isBarrier(v) || slices.ContainsFunc(v.Callees(), leadsToBarrier)
	})
}

// finishDefers makes a panic run the deferred calls that are pending, even if one of them panics too.
//
// It adds a chain of handlers, one for each defer statement. A panic in the body leads to the first. Each handler goes
// on to the next, whether its call returns or panics, and after the last one the panic leaves the function:
//
//	body → handler 1 → handler 2 → ... → unwind
func (f *function) finishDefers() {
	if f.deferList != nil {
		f.finishListed()
	}
	if len(f.defers) == 0 {
		return
	}

	// These are the blocks whose panics go to the next handler. The entry block only sets things up.
	covered := slices.Clone(f.Blocks[1:])
	for _, d := range f.defers {
		f.startHandler(covered)
		start, firstNew := f.Block, len(f.Blocks)
		f.at(d.instr.Pos())
		f.runDeferred(d, true)
		covered = append(slices.Clone(f.Blocks[firstNew:]), start)
	}
	f.startHandler(covered)
	f.returnIfRecovered()
	f.End(ir.Unwind, nil)
}

// startHandler carries on in a new block. Control gets there from any panic in covered, and from the end of the handler
// before, if there is one. It returns the block that the panics lead to.
func (f *function) startHandler(covered []*ir.Block) *ir.Block {
	handler := f.NewBlock()
	if f.isOpen() {
		f.Jump(handler)
	}
	caught := handler
	if f.recovers {
		caught = f.NewBlock()
		f.Block = caught
		f.catchPanic()
		f.Jump(handler)
	}
	ir.RoutePanics(covered, caught)
	f.Block = handler
	return caught
}
