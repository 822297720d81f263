package lower

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/source"
)

// origin returns how fn appears in the stack of a panic, and in the chain of calls of a refusal.
func (l *lowerer) origin(fn *ssa.Function) *ir.Origin {
	if l.origins[fn] == nil {
		l.origins[fn] = &ir.Origin{
			Name:    RuntimeName(fn),
			Pos:     l.prog.Fset.Position(fn.Pos()),
			Hidden:  isHidden(fn),
			Library: l.isLibrary(fn),
			Instead: insteadOf(fn, libraryAdvice),

			EndsWaits: strings.HasPrefix(qualifiedName(fn), source.RuntimePath+".arena."),
		}
	}
	return l.origins[fn]
}

// isHidden reports whether fn is left out of stacks: a wrapper that go/ssa has made up, or a part of Weft.
func isHidden(fn *ssa.Function) bool {
	if fn.Syntax() == nil {
		return true
	}
	pkg := packageOf(fn)
	return pkg != nil && (pkg.Path() == source.RuntimePath || record.HiddenPackage(pkg.Path()))
}

// packageOf returns the package that declares fn, or the function around it. It is nil if there is no declaration.
// The field fn.Pkg would not do, as it is nil for wrappers and for instances of generic functions.
func packageOf(fn *ssa.Function) *types.Package {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	if fn.Object() == nil {
		return nil
	}
	return fn.Object().Pkg()
}

// RuntimeName returns the name that fn has in a Go stack trace, which differs from its name in go/ssa:
//
//	path.F              a function
//	path.F[...]         an instance of a generic one
//	path.T.M            a method
//	path.(*T[...]).M    a method of a pointer to a generic type
//	path.F.func2        the second function literal in F
//	path.F.func2.1      the first literal in that one
//	path.F-range1       the body of the first loop in F that ranges over a function
func RuntimeName(fn *ssa.Function) string {
	if fn.Parent() != nil {
		return innerName(fn)
	}
	pkg := packageOf(fn)
	if pkg == nil {
		return fn.String()
	}

	name := fn.Object().Name()
	if name == "_" { // package source wraps the initial value of a variable in such a function
		name = "init"
	}
	const typeArgs = "[...]"
	declared := fn.Object().(*types.Func).Origin().Signature()
	isInstance := len(fn.TypeArgs()) > 0
	if isInstance && declared.TypeParams().Len() > 0 {
		name += typeArgs
	}
	recv := declared.Recv()
	if recv == nil {
		return pkg.Path() + "." + name
	}

	receiver := receiverName(recv)
	if isInstance && declared.RecvTypeParams().Len() > 0 {
		receiver += typeArgs
	}
	if _, ok := types.Unalias(recv.Type()).(*types.Pointer); ok {
		receiver = "(*" + receiver + ")"
	}
	return pkg.Path() + "." + receiver + "." + name
}

// innerName is [RuntimeName] for a function inside another. Literals and bodies of loops are counted apart.
func innerName(fn *ssa.Function) string {
	parent := fn.Parent()
	number := 1
	for _, earlier := range parent.AnonFuncs[:slices.Index(parent.AnonFuncs, fn)] {
		if isLoopBody(earlier) == isLoopBody(fn) {
			number++
		}
	}

	switch {
	case isLoopBody(fn):
		return fmt.Sprintf("%s-range%d", RuntimeName(parent), number)
	case parent.Parent() != nil:
		return fmt.Sprintf("%s.%d", RuntimeName(parent), number)
	}
	return fmt.Sprintf("%s.func%d", RuntimeName(parent), number)
}

// isLoopBody reports whether fn is what go/ssa makes of the body of a loop that ranges over a function.
func isLoopBody(fn *ssa.Function) bool {
	_, ok := fn.Syntax().(*ast.RangeStmt)
	return ok
}

// receiverName returns the bare name of the type that a method belongs to: T for a receiver of type *T[int].
func receiverName(recv *types.Var) string { return baseName(recv.Type()) }

// baseName is [receiverName] for the type of a receiver.
func baseName(t types.Type) string {
	t = types.Unalias(t)
	if pointer, ok := t.(*types.Pointer); ok {
		t = types.Unalias(pointer.Elem())
	}
	if named, ok := t.(*types.Named); ok {
		return named.Obj().Name()
	}
	return "interface" // no other type can have methods without having a name
}
