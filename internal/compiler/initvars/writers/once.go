package writers

import (
	"errors"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/source"
)

// Much initialisation is put off until a table is first needed, in one of two forms:
//
//	var once sync.Once                        var table = sync.OnceValue(build)
//	... once.Do(build) ...                    ... table() ...
//
// Here once and table are guards, and build is a lazy function. What only build writes is as constant, for all code
// that has passed the guard, as what only an init function writes.

// Guarded returns the lazy function of g, or nil if g is no guard. The sync.Once may be a field of g.
// A guard is used in no other way, and always with the same function, which captures nothing.
// Behind is any code that may write what the function's results point to.
func Guarded(prog *source.Program, g *ssa.Global) (lazy *ssa.Function, behind *Write) {
	a := newAnalysis(prog, g)
	lazy = a.guarded(a.mentionsOf(g.Object()))
	if lazy != nil && lazy.Signature.Results().Len() > 0 {
		a.isGuard = true
		a.followMentions()
	}
	if a.err != nil {
		return nil, nil
	}
	return lazy, a.Behind
}

func (a *analysis) guarded(mentions []mention) *ssa.Function {
	found := a.initialLazy()
	for _, m := range mentions {
		lazy, ok := a.lazyAt(m)
		if !ok {
			return nil
		}
		found = append(found, lazy...)
	}
	if found = slices.Compact(found); len(found) != 1 {
		return nil
	}
	return found[0]
}

// initialLazy returns the function that the variable's initial value gives to sync.OnceFunc or its kin, if any.
func (a *analysis) initialLazy() []*ssa.Function {
	if _, isFunc := a.variable.Type().(*types.Pointer).Elem().Underlying().(*types.Signature); !isFunc {
		return nil
	}
	initial, err := a.prog.Initialiser(a.variable)
	if a.err = errors.Join(a.err, err); initial == nil {
		return nil
	}
	for _, instr := range initial.Blocks[0].Instrs {
		if store, ok := instr.(*ssa.Store); ok && store.Addr == a.variable {
			made, _ := store.Val.(ssa.Instruction)
			return []*ssa.Function{lazyArgument(made)}
		}
	}
	return nil
}

// lazyAt returns the functions that a mention of a would-be guard gives to package sync. It reports false if a guard
// may not be used in that way.
func (a *analysis) lazyAt(m mention) (lazy []*ssa.Function, ok bool) {
	users := []ssa.Instruction{m.user}
	switch user := m.user.(type) {
	case *ssa.UnOp:
		_, isFunc := user.Type().Underlying().(*types.Signature)
		return nil, isFunc
	case *ssa.FieldAddr:
		if !isOnce(user.Type()) {
			return nil, true
		}
		if user.Field != firstOnce(user.X.Type()) {
			return nil, false
		}
		users = slices.DeleteFunc(slices.Clone(*user.Referrers()), isDebugRef)
	}
	for _, user := range users {
		fn := lazyArgument(user)
		if fn == nil {
			return nil, false
		}
		lazy = append(lazy, fn)
	}
	return lazy, true
}

// isOnce reports whether t is *sync.Once.
func isOnce(t types.Type) bool { return t.String() == "*sync.Once" }

// firstOnce returns the index of the first sync.Once in the struct that a pointer type points to.
func firstOnce(pointer types.Type) int {
	fields := pointer.Underlying().(*types.Pointer).Elem().Underlying().(*types.Struct).Fields()
	return slices.IndexFunc(slices.Collect(fields), func(v *types.Var) bool { return isOnce(types.NewPointer(v.Type())) })
}

// lazyArgument returns the function that instr gives to Once.Do, OnceFunc, OnceValue or OnceValues. It is nil for any
// other instruction, and if that function captures variables or is not known.
func lazyArgument(instr ssa.Instruction) *ssa.Function {
	call, ok := instr.(*ssa.Call)
	if !ok || call.Call.StaticCallee() == nil {
		return nil
	}
	name := declared(call.Call.StaticCallee()).String()
	if name != "(*sync.Once).Do" && !strings.HasPrefix(name, "sync.Once") {
		return nil
	}
	fn, _ := call.Call.Args[len(call.Call.Args)-1].(*ssa.Function)
	return fn
}

// GuardOf returns the package variable that would be the guard if a call passed one, or nil.
func GuardOf(site *ssa.CallCommon) *ssa.Global {
	var address ssa.Value
	if load, ok := site.Value.(*ssa.UnOp); ok && !site.IsInvoke() && len(site.Args) == 0 {
		address = load.X
	} else if callee := site.StaticCallee(); callee != nil && callee.String() == "(*sync.Once).Do" {
		address = site.Args[0]
		if field, ok := address.(*ssa.FieldAddr); ok {
			address = field.X
		}
	}
	g, _ := address.(*ssa.Global)
	return g
}

// rootOf returns the lazy literal that fn is or is in, or else the declaration that it is in.
func rootOf(fn *ssa.Function) *ssa.Function {
	for fn.Parent() != nil && !isLazyLiteral(fn) {
		fn = fn.Parent()
	}
	return fn
}

// isLazyLiteral reports whether fn is a function literal that is only given to package sync, to run once.
func isLazyLiteral(fn *ssa.Function) bool {
	if fn.Parent() == nil {
		return false
	}
	users := slices.DeleteFunc(slices.Clone(*fn.Referrers()), isDebugRef)
	return len(users) == 1 && lazyArgument(users[0]) == fn
}

// noteLazy enters a write that is made on behalf of a lazy function.
func (a *analysis) noteLazy(lazy *ssa.Function, write *Write) {
	if !slices.Contains(a.Lazy, lazy) {
		a.Lazy = append(a.Lazy, lazy)
		a.LazyWrite = write
	}
}
