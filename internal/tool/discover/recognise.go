package discover

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi/gotypes"
)

// checkRecognisable refuses an instance whose functions or types a launch could not tell from others.
func (f *Findings) checkRecognisable(in *Instance) error {
	var errs []error
	for _, fn := range in.boundFuncs() {
		if !f.needsSource(fn) {
			errs = append(errs, f.Program.CheckFunc(fn.Function, fn.Uses))
		}
	}
	for _, t := range in.boundTypes() {
		errs = append(errs, f.Program.CheckType(t))
	}
	return cmp.Or(errs...)
}

// NeedsSource reports whether only a program that has its source can tell an instance from others. It can be launched,
// but generated code could not be found for it.
func (f *Findings) NeedsSource(in *Instance) bool {
	return slices.ContainsFunc(in.boundFuncs(), f.needsSource)
}

// needsSource reports whether a function is of generic code whose type arguments show only in its variables:
//
//	func zeros[T any]() { x := make([]T, 9); weft.Each(9, func(i int) { x[i] = *new(T) }) }
//
// A launch finds those among the other types of the instance's dictionary, by reading the source.
func (f *Findings) needsSource(fn Func) bool {
	outer := fn.Function
	for outer.Parent() != nil {
		outer = outer.Parent()
	}
	if outer.Origin() == nil || outer.Syntax() == nil {
		return false
	}
	err := f.Program.CheckFunc(fn.Function, fn.Uses)
	if err == nil || !strings.Contains(err.Error(), "does not determine") {
		return false
	}

	declared, ok := outer.Syntax().(*ast.FuncDecl)
	if !ok || declared.Body == nil {
		return false
	}
	for n := range ast.Preorder(declared.Body) {
		switch n := n.(type) {
		case *ast.Ident:
			if v, ok := f.Program.Info.Defs[n].(*types.Var); ok && hasTypeParam(v.Type()) {
				return true
			}
		case *ast.FuncLit:
			if hasTypeParam(f.Program.Info.TypeOf(n)) {
				return true
			}
		}
	}
	return false
}

func hasTypeParam(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return true
	case *types.Named:
		return slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), hasTypeParam)
	default:
		return slices.ContainsFunc(gotypes.Parts(t), hasTypeParam)
	}
}
