package source

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
)

// Captures returns the variables that a func value of fn holds, in the order of its fields, and for each the index
// in fn.FreeVars. A free variable is left out if the Go compiler leaves it out: if only dead code mentions it, or
// only unsafe.Sizeof and its like in generic code. The one variable of a method value is its receiver.
func (p *Program) Captures(fn *ssa.Function) (vars []executable.Variable, freeVars []int, err error) {
	if len(fn.FreeVars) == 0 {
		return nil, nil, nil
	}
	if isMethodValue(fn) {
		receiver := fn.FreeVars[0].Type()
		return []executable.Variable{describeVariable("its receiver", receiver, receiver)}, []int{0}, nil
	}
	at := p.funcAt(fn.Pos())
	literal, ok := fn.Syntax().(*ast.FuncLit)
	if !ok {
		return nil, nil, refuseLoopBody(at)
	}

	captured, err := p.capturedBy(literal)
	if err != nil {
		return nil, nil, err
	}
	for _, v := range captured {
		// All are in scope where the literal starts, so no two have one name.
		i := slices.IndexFunc(fn.FreeVars, func(free *ssa.FreeVar) bool { return free.Name() == v.Name() })
		if i < 0 {
			return nil, nil, fmt.Errorf("go/ssa does not have %s among what the literal at %s:%d captures",
				v.Name(), at.File, at.Line)
		}
		actual := fn.FreeVars[i].Type().(*types.Pointer).Elem()
		if hasTypeParam(actual) {
			return nil, nil, fmt.Errorf("the literal at %s:%d is not of an instance", at.File, at.Line)
		}
		vars = append(vars, describeVariable(v.Name(), v.Type(), actual))
		freeVars = append(freeVars, i)
	}
	return vars, freeVars, nil
}

// isMethodValue reports whether fn is the wrapper that go/ssa makes for x.M.
func isMethodValue(fn *ssa.Function) bool { return fn.Parent() == nil && len(fn.FreeVars) == 1 }

// describeVariable describes a variable whose type is declared, and is actual in one instance of generic code.
func describeVariable(name string, declared, actual types.Type) executable.Variable {
	described := gotypes.TypeOf(actual)
	v := executable.Variable{Name: name, Kind: described.Kind(), Size: uintptr(described.Size())}
	for {
		pointer, ok := types.Unalias(declared).(*types.Pointer)
		if !ok {
			return v
		}
		v.Pointers++
		declared = pointer.Elem()
	}
}

// capturedBy returns the variables of the functions around a literal, in the order in which its live code first
// mentions them.
func (p *Program) capturedBy(literal *ast.FuncLit) (captured []*types.Var, err error) {
	p.walkLive(literal.Body, func(x ast.Expr, isCertain bool) {
		id, _ := x.(*ast.Ident)
		v := outerVariable(p.Info, id, literal)
		if v == nil || slices.Contains(captured, v) {
			return
		}
		if !isCertain && err == nil {
			err = refuse(p.funcAt(id.Pos()), "remove the code that cannot be reached",
				"cannot tell whether the function literal captures %s, since this mention of it never runs", v.Name())
		}
		captured = append(captured, v)
	})
	return captured, err
}

// outerVariable returns the variable that id, which may be nil, names, if a function around the literal declares it.
func outerVariable(info *types.Info, id *ast.Ident, literal *ast.FuncLit) *types.Var {
	v, ok := info.Uses[id].(*types.Var)
	if !ok || v.IsField() || v.Kind() == types.PackageVar || contains(literal, v.Pos()) {
		return nil
	}
	return v
}

func refuseLoopBody(f Func) error {
	return refuse(f, "pass a function literal",
		"the function is the body of a loop, and shares that loop's state on the host")
}
