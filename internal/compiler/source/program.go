package source

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// Program is go/ssa for the declarations that a loader wanted. Its methods make that loader want what they lack.
type Program struct {
	*ssa.Program
	Info *types.Info // for all of its packages

	loader       *Loader
	checked      map[*pkg]*ssa.Package
	whole        map[*decl]bool          // those that were built with their body or initial value
	funcs        map[*decl]*ssa.Function // the function that a declaration is, or that holds its code
	initialisers map[*pkg][]*decl        // var specs, in the order in which they run
}

// ErrNotLoaded means that something has been asked for, and the next [Loader.Build] will have it.
var ErrNotLoaded = errors.New("not loaded yet")

// Loader returns the loader that has built p.
func (p *Program) Loader() *Loader { return p.loader }

// Incomplete reports whether something has been asked for that only the next [Loader.Build] will have.
func (p *Program) Incomplete() bool { return p.loader.grew }

// Runtime returns a function of [Config.Runtime].
func (p *Program) Runtime(name string) *ssa.Function {
	return p.checked[p.loader.runtime].Func(name)
}

// Body reports why fn's instructions cannot be used, or nil if they can. It also asks for the bodies of all that fn
// may call, which saves a round for each level of calls.
func (p *Program) Body(fn *ssa.Function) error { return p.body(fn, deep) }

// ShallowBody is [Program.Body] for a client that may not need fn's callees.
func (p *Program) ShallowBody(fn *ssa.Function) error { return p.body(fn, shallow) }

func (p *Program) body(fn *ssa.Function, level depth) error {
	// A literal, or a wrapper that go/ssa has made, is either there with its body or not there at all.
	d := p.declOf(fn)
	isDeclared := d != nil && fn.Parent() == nil

	if isDeclared && !p.whole[d] {
		if err := p.loader.broken[d]; err != nil {
			return fmt.Errorf("does not type-check without cgo (%w)", err)
		}
		p.loader.want(d, level)
		return ErrNotLoaded
	}

	if fn.Blocks == nil {
		return errors.New("has no Go body")
	}
	if isDeclared {
		p.loader.want(d, level) // it may have been loaded shallow
	}
	return nil
}

// Directives returns the //weft: and //go: comments on fn's declaration.
func (p *Program) Directives(fn *ssa.Function) []*ast.Comment {
	// A literal has none of its own. A blank function holds an initial value, and those there are the variable's.
	isBlank := fn.Object() != nil && fn.Object().Name() == "_"
	if fn.Parent() != nil || isBlank {
		return nil
	}
	return p.declOf(fn).directives()
}

// BodyComments returns the comments inside fn, with those of the literals that it holds.
func (p *Program) BodyComments(fn *ssa.Function) []*ast.CommentGroup {
	d := p.declOf(fn)
	if d == nil || fn.Syntax() == nil {
		return nil
	}
	var inside []*ast.CommentGroup
	for _, group := range d.file.Comments {
		if contains(fn.Syntax(), group.Pos()) {
			inside = append(inside, group)
		}
	}
	return inside
}

// Constant returns the value of a constant in fn's package, or nil if it has none of that name.
// It serves directives, whose names the loader does not follow.
func (p *Program) Constant(fn *ssa.Function, name string) (constant.Value, error) {
	home := p.declOf(fn).file.pkg
	d := p.loader.seek(home, name)
	if d == nil {
		return nil, nil
	}
	p.loader.mention(d, signature)

	switch object := p.checked[home].Pkg.Scope().Lookup(name).(type) {
	case nil:
		return nil, ErrNotLoaded
	case *types.Const:
		return object.Val(), nil
	}
	return nil, nil
}

// IsStandard reports whether a package is part of the standard library.
func (p *Program) IsStandard(of *types.Package) bool { return p.home(of).Standard }

// IsLibrary reports whether a package is in the standard library, or in a module that the program only requires.
func (p *Program) IsLibrary(of *types.Package) bool {
	home := p.home(of)
	return home != nil && (home.Standard || home.Module != nil && home.Module.Version != "")
}

// home returns the package that a type-checked one was made from.
func (p *Program) home(of *types.Package) *pkg {
	if of.Path() == RuntimePath {
		return p.loader.runtime
	}
	return p.loader.packages[of.Path()]
}

// declOf returns the declaration that fn is, or is nested in. It is nil for the wrappers that go/ssa makes.
// Fn may belong to any program of the same workspace, since they share their positions.
func (p *Program) declOf(fn *ssa.Function) *decl {
	fn = outermost(fn)
	if generic := fn.Origin(); generic != nil {
		fn = generic
	}
	if fn.Pkg == nil || fn.Syntax() == nil {
		return nil
	}
	return p.home(fn.Pkg.Pkg).declAt(fn.Pos())
}

// outermost returns the top-level function around a literal, or else fn itself.
func outermost(fn *ssa.Function) *ssa.Function {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	return fn
}
