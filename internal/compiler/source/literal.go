package source

// The Go compiler makes two kinds of function inside another, and names both like "outer.func1". One is a function
// literal. The other is a wrapper for an instance of a generic function, where the type arguments depend on those of
// the function around it:
//
//	func sum[T Number](x []T) { launch(add[T], x) } // add[T] is a wrapper, on this line
//
// Some methods get such a wrapper too (method.go). Each is found by its line and its type.

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// nested resolves a value that the Go compiler made inside d.
func (p *Program) nested(v funcValue, d *decl) (*ssa.Function, error) {
	f := v.Func
	values := d.valuesOnLine(f.Line)
	for _, literal := range values.literals {
		p.loader.wantNested(d, literal)
	}
	if values.mayHaveWrapper(f, d.file) { // a skeleton has only the literals
		p.loader.want(d, shallow)
	}
	if p.Incomplete() {
		return nil, ErrNotLoaded
	}
	if err := p.loader.broken[d]; err != nil {
		return nil, refuse(f,
			"move it to a function of its own, or declare what it captures with a type, as in var n int = ...",
			"the code around %s does not type-check without cgo (%v)", f.Name, err)
	}

	candidates := p.candidatesFor(v, values, d.file)
	isWrongKind := len(candidates) == 1 && f.IsWrapper() && is[*ast.FuncLit](candidates[0].expr)
	if len(candidates) == 0 || isWrongKind {
		return nil, fmt.Errorf("%w: no function of type %v starts at %s:%d", ErrEdited, v.shownType(), f.File, f.Line)
	}
	if len(candidates) > 1 {
		return nil, onOneLine(f, len(candidates), v.shownType())
	}

	only := candidates[0]
	switch x := only.expr.(type) {
	case *ast.FuncLit:
		return p.literal(f, d, x, only.bound)
	case *ast.SelectorExpr:
		return p.wrappedMethod(v, x, only.bound)
	}
	return p.wrappedInstance(v, only.expr.(*ast.Ident), only.bound)
}

func isInGenericCode(f Func) bool { return strings.Contains(f.Name, "[") }

// lineValues is what may make a func value on one line: literals, and names that are not called at once.
type lineValues struct {
	literals  []*ast.FuncLit
	names     []*ast.Ident
	selectors []*ast.SelectorExpr
}

// mayHaveWrapper reports whether f may be a wrapper, and not one of the literals.
func (v lineValues) mayHaveWrapper(f Func, in *file) bool {
	return isInGenericCode(f) || len(v.literals) == 0 || !isKnownLiteral(f) && v.mayHaveGenericMethod(in)
}

// isKnownLiteral reports whether the runtime rules out that a nested function is a wrapper.
func isKnownLiteral(f Func) bool { return f.Closure != nil && !f.IsWrapper() }

// mayHaveGenericMethod reports whether one may stand outside the literals.
func (v lineValues) mayHaveGenericMethod(in *file) bool {
	return slices.ContainsFunc(v.selectors, func(x *ast.SelectorExpr) bool {
		isInLiteral := slices.ContainsFunc(v.literals, func(l *ast.FuncLit) bool { return contains(l, x.Pos()) })
		return !isInLiteral && in.mayBeGenericMethod(x)
	})
}

func (d *decl) valuesOnLine(line int) lineValues {
	var v lineValues
	home := d.file.pkg
	called := map[ast.Node]bool{}
	for n := range ast.Preorder(d.node) { // in which a call comes before the name in it
		switch n := n.(type) {
		case *ast.CallExpr:
			called[calledName(n.Fun)] = true
		case *ast.FuncLit:
			if home.line(n.Pos()) == line {
				v.literals = append(v.literals, n)
			}
		case *ast.Ident:
			if home.line(n.Pos()) == line && !called[n] {
				v.names = append(v.names, n)
			}
		case *ast.SelectorExpr:
			if home.line(n.Pos()) <= line && line <= home.line(n.End()) && !called[n.Sel] {
				v.selectors = append(v.selectors, n)
			}
		}
	}
	return v
}

// calledName returns the F of a call of F, pkg.F or F[T]. For another kind of callee it returns some other node.
func calledName(callee ast.Expr) ast.Node {
	switch callee := ast.Unparen(callee).(type) {
	case *ast.IndexExpr:
		return calledName(callee.X)
	case *ast.IndexListExpr:
		return calledName(callee.X)
	case *ast.SelectorExpr:
		return callee.Sel
	}
	return callee
}

// candidate is an expression that has the line and the type of a func value.
type candidate struct {
	expr  ast.Expr // a literal, the name of a generic function, or the selector of a method
	bound bindings // of the type parameters of the function around it
}

// candidatesFor returns those of the values that have v's type.
func (p *Program) candidatesFor(v funcValue, values lineValues, in *file) []candidate {
	var found []candidate
	consider := func(x ast.Expr, t types.Type) {
		if bound, ok := v.fits(t); ok {
			found = append(found, candidate{expr: x, bound: bound})
		}
	}

	for _, literal := range values.literals {
		consider(literal, p.Info.TypeOf(literal))
	}
	for _, name := range values.names {
		instance, isInstance := p.Info.Instances[name]
		fn, isFunc := p.Info.Uses[name].(*types.Func)
		if isInstance && isFunc && fn.Signature().Recv() == nil {
			consider(name, instance.Type)
		}
	}
	if !values.mayHaveWrapper(v.Func, in) { // whether or not the program has the code around the literals
		return found
	}
	for _, selector := range values.selectors {
		if t := p.wrappedMethodType(selector, isInGenericCode(v.Func)); t != nil {
			consider(selector, t)
		}
	}
	return found
}

// literal returns the function of a literal in d. If d is generic, it is that of the instance which bound describes.
func (p *Program) literal(f Func, d *decl, literal *ast.FuncLit, bound bindings) (*ssa.Function, error) {
	outer := p.funcs[d]
	fn := findLiteral(outer, literal)
	if outer.TypeParams().Len() == 0 {
		return fn, nil
	}

	args, err := p.typeArgsOfInstance(f, outer, bound)
	if err != nil {
		return nil, err
	}
	instance, err := p.Instantiate(outer, args)
	if err != nil {
		return nil, err
	}
	return findLiteral(instance, literal), nil
}

// findLiteral returns the function that go/ssa has made of a literal at any depth in outer, or nil.
func findLiteral(outer *ssa.Function, literal *ast.FuncLit) *ssa.Function {
	for _, inner := range outer.AnonFuncs {
		if inner.Syntax() == ast.Node(literal) {
			return inner
		}
		if found := findLiteral(inner, literal); found != nil {
			return found
		}
	}
	return nil
}

// wrappedInstance returns the instance of a generic function that name stands for, where outer binds the type
// parameters of the function around it.
func (p *Program) wrappedInstance(v funcValue, name *ast.Ident, outer bindings) (*ssa.Function, error) {
	generic := p.FuncValue(p.Info.Uses[name].(*types.Func))
	bound, _ := v.fits(generic.Signature)
	args, err := p.typeArgsOfUse(generic.Signature, bound, name, outer)
	if err == nil {
		err = p.typeArgsOfDict(v.Func, generic, args)
	}
	if err != nil {
		return nil, err
	}
	if i := slices.Index(args, nil); i >= 0 {
		return nil, undetermined(v.Func, generic.TypeParams().At(i))
	}
	return p.Instantiate(generic, args)
}

// typeArgsOfUse returns the type arguments that name gives to a generic signature, or nil for one that is not known.
// Bound has those that the signature mentions.
func (p *Program) typeArgsOfUse(
	generic *types.Signature, bound bindings, name *ast.Ident, outer bindings,
) ([]types.Type, error) {
	params := generic.TypeParams()
	written := p.Info.Instances[name].TypeArgs // as in the source, so in terms of the outer type parameters

	// Another is known if the source passes an outer type parameter for it, and that one is known.
	for i := range params.Len() {
		passed, _ := types.Unalias(written.At(i)).(*types.TypeParam)
		if known, ok := outer[passed]; ok {
			bound[params.At(i)] = known
		}
	}
	args, err := p.typeArgs(params, bound)
	if err != nil {
		return nil, err
	}

	// The rest are as they are written, if that is the same in every instance of the outer function.
	for i := range args {
		if args[i] == nil && !mayDependOnTypeParam(written.At(i)) {
			args[i] = written.At(i)
		}
	}
	return args, nil
}

// mayDependOnTypeParam reports whether t may be another type in each instance of the generic function that it is
// written in. When in doubt, it says so.
func mayDependOnTypeParam(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return false
	case *types.Named:
		object := t.Obj()
		isLocal := object.Pkg() != nil && object.Parent() != object.Pkg().Scope() // and so one for each instance
		return isLocal || slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), mayDependOnTypeParam)
	case *types.Pointer:
		return mayDependOnTypeParam(t.Elem())
	case *types.Slice:
		return mayDependOnTypeParam(t.Elem())
	case *types.Array:
		return mayDependOnTypeParam(t.Elem())
	}
	return true
}

// undetermined refuses a value of which nothing at run time tells a type argument. Instances may share their
// machine code, so the value's address does not.
func undetermined(f Func, param *types.TypeParam) error {
	return refuse(f, "use the type parameter in the function's signature, or make the value outside generic code",
		"this function value is made inside a generic function, and its signature does not determine %v", param)
}
