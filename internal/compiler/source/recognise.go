package source

// A tool knows a function or a type by its position. A launch has only what the runtime tells: a name or a line, and
// a type. Where that leaves a doubt, the launch is refused (literal.go, type.go). This file has tools refuse the same,
// since stored code is looked up by no more than that either.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi/gotypes"
)

// CheckFunc returns why a launch could not tell which function a value of fn is, or nil. Uses is where generic code
// makes that value, if it does. P must have the whole of the code that makes it.
func (p *Program) CheckFunc(fn *ssa.Function, uses []token.Pos) error {
	generic := outermost(fn).Origin()
	isMethodExpression := fn.Signature.Params().Len() > 0 && fn.Syntax() == nil
	if isMethodExpression || isMethodValue(fn) { // which are found by their receivers
		for _, use := range uses {
			if err := p.checkWrappedMethod(use); err != nil {
				return err
			}
		}
		if isMethodValue(fn) {
			return p.CheckType(fn.FreeVars[0].Type())
		}
		return p.CheckType(fn.Signature.Params().At(0).Type())
	}
	if literal, ok := fn.Syntax().(*ast.FuncLit); ok {
		if err := p.checkLiteral(fn, literal); err != nil {
			return err
		}
	}
	if generic == nil {
		return nil
	}

	for _, use := range uses {
		if err := p.checkWrapper(generic, use); err != nil {
			return err
		}
	}
	fromSymbol := fn.Parent() == nil && len(uses) == 0 && firstUnbound(generic.TypeParams(), generic.Signature) != nil
	for _, arg := range outermost(fn).TypeArgs() {
		if err := p.checkType(arg, fromSymbol); err != nil {
			return err
		}
	}
	return nil
}

func (p *Program) checkLiteral(fn *ssa.Function, literal *ast.FuncLit) error {
	at := p.funcAt(literal.Pos())
	twins := 0
	for _, other := range literalsIn(outermost(fn)) {
		if p.funcAt(other.Pos()).Line == at.Line && types.Identical(other.Signature, fn.Signature) {
			twins++
		}
	}

	generic := outermost(fn).Origin()
	if generic != nil {
		twins = max(twins, p.countAlike(p.declOf(fn), at.Line, p.Info.TypeOf(literal)))
	}
	if twins > 1 {
		return onOneLine(at, twins, fn.Signature)
	}
	if generic == nil {
		return nil
	}
	bound, shown := boundBy(p.Info.TypeOf(literal)), shownBy(generic.Signature)
	for param := range generic.TypeParams().TypeParams() {
		if !bound[param] && !shown[param] {
			return undetermined(at, param)
		}
	}
	return nil
}

// literalsIn returns the function literals at any depth in fn.
func literalsIn(fn *ssa.Function) []*ssa.Function {
	var all []*ssa.Function
	for _, inner := range fn.AnonFuncs {
		if _, ok := inner.Syntax().(*ast.FuncLit); ok { // and not the body of a loop over a function
			all = append(all, inner)
		}
		all = append(all, literalsIn(inner)...)
	}
	return all
}

// checkWrapper checks the value that generic code makes of a generic function, if its name stands at use.
func (p *Program) checkWrapper(generic *ssa.Function, use token.Pos) error {
	d := p.declAtPos(use)
	at := p.funcAt(use)
	names := d.valuesOnLine(at.Line).names
	i := slices.IndexFunc(names, func(name *ast.Ident) bool { return name.Pos() == use })
	if i < 0 {
		return nil
	}
	instance, isInstance := p.Info.Instances[names[i]]
	written := slices.Collect(instance.TypeArgs.Types())
	if !isInstance || !slices.ContainsFunc(written, mayDependOnTypeParam) { // then Go makes no wrapper
		return nil
	}

	if twins := p.countAlike(d, at.Line, instance.Type); twins > 1 {
		return onOneLine(at, twins, instance.Type)
	}
	inner, outer := boundBy(generic.Signature), boundBy(instance.Type)
	for i, arg := range written {
		param := generic.TypeParams().At(i)
		if !inner[param] && !outer[types.Unalias(arg)] && mayDependOnTypeParam(arg) {
			return undetermined(at, param)
		}
	}
	return nil
}

// checkWrappedMethod checks the method expression at use, if Go makes a wrapper for it.
func (p *Program) checkWrappedMethod(use token.Pos) error {
	d := p.declAtPos(use)
	at := p.funcAt(use)
	for _, selector := range d.valuesOnLine(at.Line).selectors {
		t := p.wrapperType(selector)
		if t == nil || selector.Pos() != use {
			continue
		}
		if twins := p.countAlike(d, at.Line, t); twins > 1 {
			return onOneLine(at, twins, t)
		}
	}
	return nil
}

// wrapperType is [Program.wrappedMethodType] for an expression that may be no wrapper at all. The method of a type
// parameter is none, since the running program looks that up.
func (p *Program) wrapperType(x *ast.SelectorExpr) types.Type {
	if _, isParam := types.Unalias(p.Info.TypeOf(x.X)).(*types.TypeParam); isParam {
		return nil
	}
	return p.wrappedMethodType(x, true)
}

// countAlike returns how many literals and wrappers on a line of d have the type t.
func (p *Program) countAlike(d *decl, line int, t types.Type) (count int) {
	values := d.valuesOnLine(line)
	for _, literal := range values.literals {
		if types.Identical(p.Info.TypeOf(literal), t) {
			count++
		}
	}
	for _, name := range values.names {
		if instance, ok := p.Info.Instances[name]; ok && types.Identical(instance.Type, t) {
			count++
		}
	}
	for _, selector := range values.selectors {
		if wrapped := p.wrapperType(selector); wrapped != nil && types.Identical(wrapped, t) {
			count++
		}
	}
	return count
}

// funcAt returns what the runtime would say of where a function starts.
func (p *Program) funcAt(pos token.Pos) Func {
	position := p.Fset.Position(pos)
	return Func{File: position.Filename, Line: position.Line}
}

// declAtPos returns the declaration that holds a position of any program of the workspace.
func (p *Program) declAtPos(pos token.Pos) *decl {
	return p.loader.findFile(p.Fset.File(pos).Name()).declAt(pos)
}

// firstUnbound returns a type parameter that [match] would not bind for a type, or nil.
func firstUnbound(params *types.TypeParamList, t types.Type) *types.TypeParam {
	bound := boundBy(t)
	for param := range params.TypeParams() {
		if !bound[param] {
			return param
		}
	}
	return nil
}

// boundBy returns the types that [match] meets in t, and so the type parameters that it binds.
func boundBy(t types.Type) map[types.Type]bool {
	met := map[types.Type]bool{}
	var visit func(t types.Type)
	visit = func(t types.Type) {
		t = types.Unalias(t)
		if met[t] {
			return
		}
		met[t] = true
		if named, ok := t.(*types.Named); ok {
			t = named.Underlying()
		}
		for _, part := range gotypes.Parts(t) {
			visit(part)
		}
	}
	visit(t)
	return met
}

// CheckType returns why a launch could not tell which type of the source t is, or nil.
func (p *Program) CheckType(t types.Type) error { return p.checkType(t, false) }

// checkType is [Program.CheckType]. With byName, the launch has only the type's name, as for a type argument.
func (p *Program) checkType(t types.Type, byName bool) error {
	switch u := types.Unalias(t).(type) {
	case *types.Chan, *types.Interface:
		if empty, ok := u.(*types.Interface); !byName && (!ok || empty.NumMethods() > 0) {
			return hasNoForm(t)
		}
	}

	parts := gotypes.Parts(types.Unalias(t))
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		if err := p.checkNamesakes(named.Origin(), byName); err != nil {
			return err
		}
		parts = slices.Collect(named.TypeArgs().Types())
		byName = true
	}

	for _, part := range parts {
		if err := p.checkType(part, byName); err != nil {
			return err
		}
	}
	return nil
}

// checkNamesakes refuses a type that [Program.namedType] would take for another of its package.
func (p *Program) checkNamesakes(t *types.Named, byName bool) error {
	object := t.Obj()
	count := 0
	for range p.home(object.Pkg()).typesNamed(object.Name()) {
		count++
	}
	if count < 2 {
		return nil
	}

	name := object.Name()
	if isLocal := object.Parent() != object.Pkg().Scope(); isLocal && byName {
		name += "·"
	}
	namesakes, err := p.loadDeclaredTypes(object.Pkg().Path(), name, byName)
	if !byName {
		text := gotypes.TypeText(t)
		namesakes = slices.DeleteFunc(namesakes, func(other types.Type) bool { return gotypes.TypeText(other) != text })
	}
	if len(namesakes) > 1 {
		return ofOneName(object.Pkg().Path(), object.Name(), len(namesakes))
	}
	return err
}

// loadDeclaredTypes is [Program.declaredTypes] in a program of its own, since p may lack some of them.
func (p *Program) loadDeclaredTypes(path, name string, marksLocal bool) ([]types.Type, error) {
	loader := p.loader.NewLoader(p.loader.config)
	for {
		other, err := loader.Build()
		if err != nil {
			return nil, err
		}
		found, err := other.declaredTypes(path, name, marksLocal)
		if !loader.Grew() {
			return found, err
		}
	}
}

// WantUses adds to the spans and the reach of p the expressions by which generic code makes func values. A launch
// knows such a value only by its line, so an edit there makes it another function.
func (p *Program) WantUses(uses []token.Pos) {
	for _, use := range uses {
		d := p.declAtPos(use)
		var widest ast.Node
		for n := range ast.Preorder(d.node) {
			switch n.(type) {
			case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.IndexListExpr:
				if widest == nil && n.Pos() == use {
					widest = n
				}
			}
		}
		if widest != nil {
			p.loader.wantNested(d, widest)
		}
	}
}

// onOneLine refuses functions that start on one line and have one type.
func onOneLine(f Func, count int, t any) error {
	return refuse(f, "start each on a line of its own",
		"%d functions of type %v are on this line, and cannot be told apart at run time", count, t)
}

// ofOneName refuses types of one package that have one name, and the same structure as far as a launch sees it.
func ofOneName(path, name string, count int) error {
	return fmt.Errorf("package %s declares %d types named %s, which cannot be told apart at run time; rename one",
		path, count, name)
}
