package lower

import (
	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// body builds the body of f.fn, whose parameters have the values args.
func (f *function) body(args []value) {
	// A direct call of a function that the compiler provides is replaced on the spot. But a func value or an
	// interface can lead to one too, and then it needs a body.
	if results, ok := f.provided(&call{fn: f.fn, args: args}); ok {
		f.Origin.Hidden = true
		f.ret(f.split(results, f.results))
		return
	}

	f.lowered = append(f.lowered, f.fn)
	if !f.checkDirectives() {
		return
	}
	if lines := f.directives(f.fn, "ptx"); lines != nil {
		f.ptxBody(lines, args) // its Go body is only for the simulator
		return
	}
	if declared := f.directives(f.fn, "extern"); declared != nil {
		f.externBody(declared, args) // likewise
		return
	}
	if err := f.prog.Body(f.fn); err != nil {
		f.Origin.Hidden = true // so that the problem is shown at the call
		advice := insteadOf(f.fn, "call a function that is written in Go, or link CUDA C++ with //weft:extern")
		f.refuse(nil, advice, "%s %v", f.Origin.Name, err)
		f.End(ir.Unreachable, nil)
		return
	}
	f.goBody(args)
}

// goBody translates the instructions of f.fn.
func (f *function) goBody(args []value) {
	unrollCounts, ok := f.unrollCounts()
	if !ok {
		return
	}
	f.bodies = append(f.bodies, f.fn)
	f.written[f.Func] = f.fn.Syntax() != nil
	f.values = map[ssa.Value]value{}
	f.blocks = map[*ssa.BasicBlock]*ir.Block{}
	f.exits = map[*ir.Block]*ssa.BasicBlock{}
	f.phis = map[*ssa.Phi]value{}
	f.rounded = f.findRoundings()
	f.skipped = f.findUnevaluated()
	f.findForkJoin()

	f.bindParams(args)
	f.prepareDefers()
	f.reachableBlocks()
	f.markUnrolled(unrollCounts)
	f.fillPhis()
	f.finishDefers()
}

// bindParams gives the function's parameters, and the variables that it captures, their values.
func (f *function) bindParams(args []value) {
	if captures(f.fn) {
		f.bindFreeVars(args[0].scalar())
		args = args[1:]
	}
	for i, param := range f.fn.Params {
		f.define(param, args[i])
		f.showVariable(param.Object(), param)
	}
}

// reachableBlocks lowers each block once an edge has reached it. So every definition is lowered before its uses, since
// it lies on every path to them. And code under a condition that is constant, which go/ssa keeps, is never looked
// at: "if debug { log.Print(x) }" is no reason to refuse a kernel.
func (f *function) reachableBlocks() {
	entry := f.fn.Blocks[0]
	f.Jump(f.blockFor(entry))

	done := map[*ssa.BasicBlock]bool{}
	for queue := []*ssa.BasicBlock{entry}; len(queue) > 0; queue = queue[1:] {
		if b := queue[0]; !done[b] {
			done[b] = true
			queue = append(queue, f.block(b)...)
		}
	}
}

// blockFor returns the block in which the code of b starts.
func (f *function) blockFor(b *ssa.BasicBlock) *ir.Block {
	if f.blocks[b] == nil {
		f.blocks[b] = f.NewBlock()
	}
	return f.blocks[b]
}

// block lowers b, and returns the successors that control can go on to.
func (f *function) block(b *ssa.BasicBlock) []*ssa.BasicBlock {
	f.Block = f.blocks[b]
	f.startPhis(b)
	for _, instr := range inCompilerOrder(b.Instrs) {
		if f.skipped[instr] {
			continue
		}
		f.at(instr.Pos())
		f.instruction(instr)
		if !f.isOpen() { // it has returned or panicked
			return nil
		}
	}

	// Some instructions need branches of their own, so this may not be the block in which b started.
	f.exits[f.Block] = b
	return f.leave(b)
}

// leave ends the current block with the jump or the branch that ends b, and returns the successors that it can take.
func (f *function) leave(b *ssa.BasicBlock) []*ssa.BasicBlock {
	next := b.Succs[0]
	if branch, ok := lastInstruction(b).(*ssa.If); ok {
		cond := f.scalar(branch.Cond)
		then, otherwise := b.Succs[0], b.Succs[1]
		if !cond.IsConst() && then != otherwise {
			f.Branch(cond, f.blockFor(then), f.blockFor(otherwise))
			return b.Succs
		}
		if cond.Is(0) {
			next = otherwise
		}
	}
	f.Jump(f.blockFor(next))
	return []*ssa.BasicBlock{next}
}

func lastInstruction(b *ssa.BasicBlock) ssa.Instruction { return b.Instrs[len(b.Instrs)-1] }

// define notes what a parameter or an instruction has become.
func (f *function) define(v ssa.Value, lowered value) {
	if f.rounded[v] {
		lowered = f.round(lowered)
	}
	f.values[v] = lowered
}

// value returns what an operand has become. For a constant or a package variable, that may take instructions.
func (f *function) value(v ssa.Value) value {
	switch v := v.(type) {
	case *ssa.Const:
		return f.constant(v)
	case *ssa.Function:
		return value{f.Addr(f.staticClosure(v))}
	case *ssa.Global:
		return value{f.variable(v)}
	}
	return f.values[v]
}

// scalar is [function.value] for a number, a boolean or a pointer.
func (f *function) scalar(v ssa.Value) *ir.Value { return f.value(v).scalar() }

// valuesOf is [function.value] for each operand in turn.
func (f *function) valuesOf(operands []ssa.Value) []value {
	values := make([]value, len(operands))
	for i, v := range operands {
		values[i] = f.value(v)
	}
	return values
}
