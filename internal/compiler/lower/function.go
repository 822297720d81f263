package lower

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// function is the state of lowering one function. Its methods with capital letters, such as Binary, build instructions
// of the IR. Almost all are those of the embedded [ir.Builder].
type function struct {
	*lowerer
	*ir.Builder

	results     []types.Type // the Go types of its results
	resultSlots []*ir.Value  // for each result that is indirect, the parameter that says where to write it

	// The other fields are set only if there is Go source, and not in a function that the compiler makes up.
	fn      *ssa.Function
	values  map[ssa.Value]value           // what each parameter and instruction has become
	blocks  map[*ssa.BasicBlock]*ir.Block // where the code of each block of go/ssa starts
	exits   map[*ir.Block]*ssa.BasicBlock // which block of go/ssa ends in this one
	phis    map[*ssa.Phi]value            // the phis of the IR that stand for each of go/ssa
	rounded map[ssa.Value]bool            // the floats that the source converts explicitly; see rounding.go
	skipped map[ssa.Instruction]bool      // those that must not run; see unevaluated.go
	defers  []*deferred                   // in the order in which their calls run
	shown   map[*types.Var]*ir.Value      // the slots where a debugger finds variables; see debug.go

	deferList *ir.Value // takes the place of defers if some are in loops; see deferlist.go
	caught    *ir.Value // the panic that its deferred calls may recover; see recover.go
	panicking bool      // the call that is being lowered is deferred, and made because of a panic
}

// function returns the translation of fn. It only declares it, and leaves the body for later, so that functions can
// call each other in a cycle.
func (l *lowerer) function(fn *ssa.Function) *ir.Func {
	if known := l.funcs[fn]; known != nil {
		return known
	}

	params := paramTypes(fn.Signature)
	if captures(fn) {
		params = afterPointer(params) // to its closure
	}
	results := tupleTypes(fn.Signature.Results())
	out := l.newFunc(fn.String(), l.origin(fn), params, results, func(f *function, args []value) {
		f.fn = fn
		f.body(args)
	})
	l.funcs[fn] = out

	switch {
	case l.hasDirective(fn, "inline"):
		out.Inlining = ir.InlineAlways
	case l.hasDirective(fn, "noinline"):
		out.Inlining = ir.InlineNever
	}
	return out
}

// afterPointer returns a list of parameters that starts with a pointer, and goes on with params.
func afterPointer(params []types.Type) []types.Type {
	return append([]types.Type{rawPointer}, params...)
}

// newFunc declares a function, and queues body to fill it. The body is given a value for each parameter.
//
// The function takes the scalars of all its parameters, and returns those of its results. An indirect result cannot
// be returned as the address of a copy, as that copy would be gone with the frame. So the caller provides the memory,
// in a parameter that follows the others:
//
//	func(s string) ([100]int, bool)    →    func(start ptr, length i64, slot ptr) bool
func (l *lowerer) newFunc(
	name string, origin *ir.Origin, params, results []types.Type, body func(f *function, args []value),
) *ir.Func {
	out := ir.NewFunc(name, origin, nil, l.directResults(results))
	f := &function{lowerer: l, Builder: ir.At(out.Blocks[0], out.StartLoc()), results: results}
	l.all = append(l.all, out)

	for _, t := range params {
		for _, scalar := range l.scalars(t) {
			out.AddParam(scalar).ByValue = l.layout(t).indirect
		}
	}
	args := l.split(out.Params, params)
	for _, t := range results {
		if l.layout(t).indirect {
			f.resultSlots = append(f.resultSlots, out.AddParam(ir.Ptr))
		}
	}

	l.pending = append(l.pending, func() {
		body(f, args)
		out.Prune()
		l.size += out.Size()
	})
	return out
}

// helper declares a function that has no Go source, and is left out of stacks. It returns what body gives, which is
// the scalars of all results, unless body has ended it with a panic.
func (l *lowerer) helper(name string, params, results []types.Type, body func(*function, []value) value) *ir.Func {
	origin := &ir.Origin{Name: name, Hidden: true}
	return l.newFunc(name, origin, params, results, func(f *function, args []value) {
		out := body(f, args)
		if f.isOpen() {
			f.ret(l.split(out, results))
		}
	})
}

// directResults returns the scalars that a function with these results returns, rather than writes to memory.
func (l *lowerer) directResults(results []types.Type) []ir.Type {
	var scalars []ir.Type
	for _, t := range results {
		if !l.layout(t).indirect {
			scalars = append(scalars, l.scalars(t)...)
		}
	}
	return scalars
}

// ret returns from the function, in the way that [lowerer.newFunc] describes.
func (f *function) ret(results []value) {
	var direct value
	slots := f.resultSlots
	for i, t := range f.results {
		if f.layout(t).indirect {
			f.store(t, slots[0], results[i])
			slots = slots[1:]
		} else {
			direct = append(direct, results[i]...)
		}
	}
	f.Return(direct...)
}

// at sets the position of the instructions that follow. Much of go/ssa has no position, and keeps that of what came
// before.
func (f *function) at(pos token.Pos) {
	if pos.IsValid() {
		f.Loc = &ir.Loc{Origin: f.Origin, Pos: f.prog.Fset.Position(pos)}
	}
}

// isOpen reports whether the current block has yet to be ended, so that instructions can be added.
func (f *function) isOpen() bool { return f.Block.Exit == ir.Open }

// continueUnreachable starts a block that nothing leads to. It serves where the current block has been ended, as by a
// panic, but the caller expects to add more. Whatever goes there is dropped in the end.
func (f *function) continueUnreachable() { f.Block = f.NewBlock() }
