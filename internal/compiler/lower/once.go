package lower

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/initvars"
	"github.com/weft-gpu/weft/internal/compiler/initvars/writers"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// A table that a package builds at its first use, under sync.Once, is built in the compiler, as if another goroutine
// had been first. Package writers says which variables are such guards. A call that passes one becomes:
//
//	once.Do(build)    →    call run              func run():
//	                       load state.results        if !state.done { state.results = build(); state.done = true }
//
// Initialisation code may make that call. After all of that has run, the compiler calls run itself, and then empties
// it. So a kernel finds only constants, or if build cannot run in the compiler, the refusal of the variable state.

// lazyInit is what is known of one guard.
type lazyInit struct {
	lazy  *ssa.Function
	run   *ir.Func
	state *variable
	held  *types.Struct // the type of state: each result, and then done
}

// lazyInitAt returns the lazyInit whose guard a call passes, or nil.
func (l *lowerer) lazyInitAt(site *ssa.CallCommon) *lazyInit {
	g := writers.GuardOf(site)
	if g == nil || !l.Heap {
		return nil
	}
	if known, ok := l.lazyInitOf[g]; ok {
		return known
	}
	if l.lazyInitOf == nil {
		l.lazyInitOf = map[*ssa.Global]*lazyInit{}
	}
	l.lazyInitOf[g] = l.newLazyInit(g)
	return l.lazyInitOf[g]
}

func (l *lowerer) newLazyInit(g *ssa.Global) *lazyInit {
	lazy, later := writers.Guarded(l.prog, g)
	if lazy == nil || l.prog.SetByLinker(g) {
		return nil
	}
	var fields []*types.Var
	for _, t := range append(tupleTypes(lazy.Signature.Results()), boolType) {
		fields = append(fields, types.NewField(g.Pos(), nil, "_", t, false))
	}
	once := &lazyInit{lazy: lazy, held: types.NewStruct(fields, nil)}
	held := l.layout(once.held)

	global := &ir.Global{Name: g.String() + ".once", Size: held.size, Align: max(held.align, sharedAlign), Variable: true}
	once.state = &variable{Variable: ir.Variable{Global: global}, source: g}
	once.state.Lazy = []*ssa.Function{lazy}
	once.state.Behind = later
	l.variables = append(l.variables, once.state)
	l.lazyInits = append(l.lazyInits, once)

	once.run = l.helper(global.Name, nil, nil, func(f *function, _ []value) value {
		state := f.Emit(ir.OpVariable, ir.Ptr, ir.Details{Aux: &once.state.Variable})
		done := f.Offset(state, held.offsets[len(fields)-1])
		f.When(f.Not(f.load(boolType, done).scalar()), func() {
			results := tupleTypes(lazy.Signature.Results())
			for i, result := range f.split(f.callFunction(lazy, nil), results) {
				f.store(results[i], f.Offset(state, held.offsets[i]), result)
			}
			f.store(boolType, done, value{f.Bool(true)})
		})
		return nil
	})
	return once
}

// passGuard lowers a call that passes the guard of once, and returns its results.
func (f *function) passGuard(once *lazyInit) (results value) {
	f.Call(once.run)
	state := f.Emit(ir.OpVariable, ir.Ptr, ir.Details{Aux: &once.state.Variable})
	for i := range once.held.NumFields() - 1 {
		results = append(results, f.load(once.held.Field(i).Type(), f.Offset(state, f.layout(once.held).offsets[i]))...)
	}
	return results
}

// loadsGuard reports whether load gets the func of a sync.OnceFunc or its kin only to call it. That needs no value.
func (f *function) loadsGuard(load *ssa.UnOp) bool {
	call, ok := soleUser(load, load.Block()).(*ssa.Call)
	return ok && call.Call.Value == load && f.lazyInitAt(&call.Call) != nil
}

// isBuiltLazily reports whether one lazy function writes v, and the kernel passes its guard.
func (l *lowerer) isBuiltLazily(v *variable) bool {
	isRun := func(once *lazyInit) bool { return once.lazy == v.Lazy[0] }
	return len(v.Lazy) == 1 && slices.ContainsFunc(l.lazyInits, isRun)
}

// refuseUnguarded refuses the variables that a lazy function writes, unless the kernel passes its guard. Otherwise it
// would matter whether the host has. With two such functions it would matter which was first.
func (l *lowerer) refuseUnguarded() {
	for _, v := range l.variables {
		if len(v.Lazy) > 0 && !l.isBuiltLazily(v) {
			v.refuse(l.variableAdvice(v.source), "%s, so a kernel could see a stale value", l.describeWrite(v.LazyWrite))
		}
	}
}

// runLazyInits runs each lazy function that initialisation code has not.
func (l *lowerer) runLazyInits(machine *initvars.Machine, variables []*variable) {
	for _, once := range l.lazyInits {
		err := machine.Run(once.run)
		for _, v := range variables {
			if err != nil && slices.Contains(v.Lazy, once.lazy) {
				machine.Spoil(v.Global, true, err)
			}
		}
	}
}

// emptyLazyRuns takes the lazy functions out of the kernel. A catchable copy of run has the same origin.
func (l *lowerer) emptyLazyRuns(m *ir.Module) {
	for _, f := range m.Funcs() {
		if slices.ContainsFunc(l.lazyInits, func(once *lazyInit) bool { return once.run.Origin == f.Origin }) {
			start := f.Blocks[0]
			start.Values = nil
			start.Reopen()
			ir.At(start, f.StartLoc()).Return()
			f.Prune()
		}
	}
}
