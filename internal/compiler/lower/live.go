package lower

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/reach"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// A package variable that cannot be a constant is live: the kernel gets its address from the launch, as it does that of
// a captured variable, and hands it down to the functions that need it.
//
//	func next() int { count++; return count }    →    entry(count ptr):     func next(count ptr):
//	                                                      call next count       v1 = load count
//
// Only the end of lowering shows which variables have no constant value, and whether the kernel reaches their uses. But
// a live variable may hold funcs and interfaces, which are more code. So lowering then starts again, and knows them.

// Live is a set of package variables, by their qualified names.
type Live map[string]bool

// With returns a set that also has the given names.
func (live Live) With(names []string) Live {
	all := Live{}
	for name := range live {
		all[name] = true
	}
	for _, name := range names {
		all[name] = true
	}
	return all
}

// liveError ends an attempt that has found more variables to be live. It lists them.
type liveError []string

func (liveError) Error() string { return "more package variables are live" }

// isLive reports whether the kernel takes g from the host.
func (l *lowerer) isLive(g *ssa.Global) bool { return l.Live[g.String()] }

func (l *lowerer) liveVariables() []*variable {
	isConstant := func(v *variable) bool { return !l.isLive(v.source) || l.isBuiltLazily(v) }
	return slices.DeleteFunc(slices.Clone(l.variables), isConstant)
}

// mayBeLive reports whether the host's variable means the same to the code that is compiled.
func (l *lowerer) mayBeLive(v *variable) bool {
	g := v.source
	if v.hasDirective || isOfRuntime(g) || describesCPU(g) || l.isBuiltLazily(v) || !l.prog.IsAsBuilt(g) {
		return false
	}
	// What the standard library keeps to itself may describe the host's processor, or not be filled in yet.
	isError := types.Identical(elemOf(g.Type()), types.Universe.Lookup("error").Type())
	return !l.prog.IsStandard(g.Pkg.Pkg) || g.Object().Exported() || isError
}

// makeLive has the launch pass the address of v. Initialisation code cannot use it, since it runs before any launch.
func (l *lowerer) makeLive(v *variable) {
	v.refuse("", "has its value only at a launch")
	if l.entry == nil { // a device function that is compiled by itself
		return
	}
	g := v.source
	at, path := l.plan.Grow(abi.WordSize), g.Pkg.Pkg.Name()+"."+g.Name()
	l.plan.Steps = append(l.plan.Steps, reach.Step{Op: reach.Locate, To: at, Variable: len(l.plan.Variables), Path: path})
	l.plan.Variables = append(l.plan.Variables, reach.Variable{
		Symbol:  executable.SymbolOf(g.Pkg.Pkg.Path(), g.Name()),
		Size:    v.Global.Size,
		IsBlank: isPlain(elemOf(g.Type())) && l.prog.StartsAsZero(g),
	})
	v.address = l.entry.link(l.typeOnHost(g), abi.Holder{}, at, path).scalar()
}

// refusedButMayBeLive returns the variables that m uses, and that are refused only as constants.
func (l *lowerer) refusedButMayBeLive(m *ir.Module) (names []string) {
	used := map[*ir.Variable]bool{}
	for _, f := range m.Funcs() {
		for v := range f.Values {
			if v.Op == ir.OpVariable {
				used[v.Variable()] = true
			}
		}
	}
	for _, v := range l.variables {
		if used[&v.Variable] && l.mayBeLive(v) {
			names = append(names, v.source.String())
		}
	}
	return names
}

// likeliestToMeetHost returns the constant variables to make live if a pointer into a global is compared with the
// host's data, or stored there. Which global that is, is not known. Mostly it is an error or another sentinel, so
// tables come only when none of those is left.
func (l *lowerer) likeliestToMeetHost(m *ir.Module) []string {
	var sentinels, linked, plain []string
	used := ir.Globals(m.Funcs())
	for _, v := range l.variables {
		if !slices.Contains(used, v.Global) || !l.mayBeLive(v) {
			continue
		}
		t := elemOf(v.source.Type())
		_, isPointer := t.Underlying().(*types.Pointer)
		switch {
		case isPointer || types.IsInterface(t):
			sentinels = append(sentinels, v.source.String())
		case !isPlain(t):
			linked = append(linked, v.source.String())
		default:
			plain = append(plain, v.source.String())
		}
	}
	switch {
	case len(sentinels) > 0:
		return sentinels
	case len(linked) > 0:
		return linked
	}
	return plain
}

// passLiveVariables replaces each use of a live variable by a parameter.
func (l *lowerer) passLiveVariables(m *ir.Module) {
	live := l.liveVariables()
	if len(live) == 0 {
		return
	}
	funcs := m.Funcs()
	for _, v := range live {
		needing := funcsNeeding(funcs, &v.Variable)
		for _, f := range funcs {
			switch {
			case !needing[f]:
			case f.Kernel != nil:
				passAddress(f, &v.Variable, v.address, needing)
			default:
				passAddress(f, &v.Variable, f.AddParam(ir.Ptr), needing)
			}
		}
	}
}

// funcsNeeding returns the functions that must be given the address of a variable: those that use it, and their callers.
// The targets of a dispatch all take the same parameters, so if one of them needs it, all do.
func funcsNeeding(funcs []*ir.Func, variable *ir.Variable) map[*ir.Func]bool {
	needing := map[*ir.Func]bool{}
	needs := func(f *ir.Func) bool { return needing[f] }
	for before := -1; before < len(needing); {
		before = len(needing)
		for _, f := range slices.Backward(funcs) {
			for v := range f.Values {
				callees := v.Callees()
				if isUseOf(v, variable) || slices.ContainsFunc(callees, needs) {
					needing[f] = true
					for _, callee := range callees {
						needing[callee] = true
					}
				}
			}
		}
	}
	return needing
}

func isUseOf(v *ir.Value, variable *ir.Variable) bool {
	return v.Op == ir.OpVariable && v.Variable() == variable
}

// passAddress has f use an address for a variable, and pass it on as the last argument of the calls that need it.
func passAddress(f *ir.Func, variable *ir.Variable, address *ir.Value, needing map[*ir.Func]bool) {
	for v := range f.Values {
		if isUseOf(v, variable) {
			v.ReplaceWith(address)
		} else if callees := v.Callees(); len(callees) > 0 && needing[callees[0]] {
			v.Args = append(slices.Clip(v.Args), address)
		}
	}
	f.Commit()
}
