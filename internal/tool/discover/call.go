package discover

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
)

const (
	algoPath = abi.ModulePath + "/algo"

	// settingsPath counts as a part of package weft, since package algo takes the option Named from it.
	settingsPath = abi.ModulePath + "/internal/abi/settings"
)

// weftName returns the name of the function or method of package weft that v calls, or "" if v is no such call.
// A method's name is without its type, so "Launch" stands for that of a kernel, of a device and of a stream.
func weftName(v ssa.Value) string {
	call, ok := v.(*ssa.Call)
	if !ok {
		return ""
	}
	return weftCallee(call.Common())
}

// weftCallee is [weftName] for a call that need not have a value.
func weftCallee(call *ssa.CallCommon) string {
	callee := call.StaticCallee()
	if callee == nil || len(callee.FreeVars) > 0 { // a method value has its receiver elsewhere than in the arguments
		return ""
	}
	if path := packagePath(callee); path != abi.ModulePath && path != settingsPath {
		return ""
	}
	return callee.Object().Name()
}

// packagePath returns the import path of the package that declares a function, or "" if there is none.
// It goes by the function's object, since go/ssa gives an instance of a generic function no package.
func packagePath(fn *ssa.Function) string {
	for fn.Parent() != nil { // a literal belongs where the function around it does
		fn = fn.Parent()
	}
	if fn.Object() == nil || fn.Object().Pkg() == nil {
		return ""
	}
	return fn.Object().Pkg().Path()
}

func isBuiltin(call *ssa.CallCommon, name string) bool {
	builtin, ok := call.Value.(*ssa.Builtin)
	return ok && builtin.Name() == name
}

// arguments returns those of a call. A receiver comes first, and variadic arguments come last, as one slice.
func (s site) arguments() []value { return values(s.Common().Args, s.in) }

// arguments is [site.arguments] for the value of a call.
func arguments(call value) []value { return values(call.Value.(*ssa.Call).Call.Args, call.in) }

// isWeftType reports whether t is one of the named types of package weft, or a pointer to one.
func isWeftType(t types.Type, names ...string) bool {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return false
	}
	path := named.Obj().Pkg().Path()
	return (path == abi.ModulePath || path == settingsPath) && slices.Contains(names, named.Obj().Name())
}

// argumentOfType returns the first argument whose type is the named one of package weft, or a pointer to that.
func argumentOfType(args []value, name string) (arg value, found bool) {
	for _, arg := range args {
		if isWeftType(arg.Type(), name) {
			return arg, true
		}
	}
	return value{}, false
}

// position returns the place in the root package that leads to a call. For a call of weft.JIT deep in package algo,
// that is the user's call of algo.Sort, which is where a message is of use. IsCalled is false if no chain of calls
// leads from there to it, as for the initial value of another package's variable.
func (f *finder) position(call site) (at token.Position, isCalled bool) {
	pos, in := call.Pos(), call.in
	isCalled = true
	for ; in.parent != nil && (packagePath(in.fn) != f.root || !pos.IsValid()); in = in.parent {
		pos = cmp.Or(in.site, pos)
		isCalled = isCalled && !in.isMentioned
	}
	return f.prog.Fset.Position(pos), isCalled && packagePath(in.fn) == f.root
}
