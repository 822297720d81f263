package source

// A launch starts from a func value. A tool starts from a package: it loads all of that, and finds the kernels in
// it. Each kernel is then compiled with a loader of its own, as at a launch. Programs share no functions or types,
// so what the tool has found must be looked up again in the kernel's program, which is called importing it here.

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// RootFuncs returns the functions and initial values of the workspace's own package.
func (p *Program) RootFuncs() ([]*ssa.Function, error) {
	l := p.loader
	l.use(l.root)
	usesCgo := len(l.root.CgoFiles) > 0

	var funcs []*ssa.Function
	for _, f := range l.root.files {
		for _, d := range f.decls {
			l.want(d, deep)
			switch {
			case p.whole[d] && p.funcs[d] != nil:
				funcs = append(funcs, p.funcs[d])
			case l.broken[d] != nil && !usesCgo: // so the mistake is the user's
				return nil, l.broken[d]
			}
		}
	}

	if err := p.pending(l.err); err != nil {
		return nil, err
	}
	return funcs, nil
}

// pending returns err if there is one, and else ErrNotLoaded if p lacks something that has been asked for.
func (p *Program) pending(err error) error {
	if err == nil && p.Incomplete() {
		return ErrNotLoaded
	}
	return err
}

// ImportFunc returns p's own version of a function from another program of the same workspace.
func (p *Program) ImportFunc(fn *ssa.Function) (*ssa.Function, error) {
	// For a method expression such as T.M, go/ssa makes a wrapper without source, which takes the receiver first.
	method, hasObject := fn.Object().(*types.Func)
	isMethodExpression := hasObject && fn.Syntax() == nil && len(fn.Params) > 0 && len(fn.FreeVars) == 0
	if isMethodExpression {
		return p.importMethod(fn.Params[0].Type(), method, fn.TypeArgs())
	}

	if isMethodValue(fn) {
		return p.importMethodValue(fn.FreeVars[0].Type(), method, fn.TypeArgs())
	}

	d := p.declOf(fn)
	literal, isLiteral := fn.Syntax().(*ast.FuncLit)
	if d == nil {
		return nil, fmt.Errorf("cannot find the source of %v", fn)
	}
	if fn.Parent() != nil && !isLiteral {
		return nil, refuseLoopBody(p.funcAt(fn.Pos()))
	}
	if isLiteral {
		p.loader.wantNested(d, literal)
	} else {
		p.loader.mention(d, deep)
	}
	args, err := p.importTypes(outermost(fn).TypeArgs())
	if err := p.pending(err); err != nil {
		return nil, err
	}

	outer := p.funcs[d]
	if len(args) > 0 {
		outer, err = p.Instantiate(outer, args)
		if err != nil {
			return nil, err
		}
	}
	if isLiteral {
		return findLiteral(outer, literal), nil
	}
	return outer, nil
}

func (p *Program) importMethod(receiver types.Type, method *types.Func, args []types.Type) (*ssa.Function, error) {
	p.loader.wantMethodName(method.Name(), deep)
	imported, err := p.importTypes(append([]types.Type{receiver}, args...))
	if err := p.pending(err); err != nil {
		return nil, err
	}
	return p.method(imported[0], method, imported[1:])
}

func (p *Program) importMethodValue(receiver types.Type, method *types.Func, args []types.Type) (*ssa.Function, error) {
	p.loader.wantMethodName(method.Name(), deep)
	imported, err := p.importTypes(append([]types.Type{receiver}, args...))
	if err := p.pending(err); err != nil {
		return nil, err
	}
	return p.bound(imported[0], method, imported[1:])
}

// importTypes goes on after an error, so that one round asks for all the types that are not loaded.
func (p *Program) importTypes(list []types.Type) ([]types.Type, error) {
	imported := make([]types.Type, len(list))
	errs := make([]error, len(list))
	for i, t := range list {
		imported[i], errs[i] = p.ImportType(t)
	}
	return imported, errors.Join(errs...)
}

// ImportType is [Program.ImportFunc] for a type. Basic types, maps, channels and unnamed interfaces stay as they are.
func (p *Program) ImportType(t types.Type) (types.Type, error) {
	parts := partImporter{program: p}
	switch u := types.Unalias(t).(type) {
	case *types.Named:
		return p.importNamed(u)
	case *types.Pointer:
		t = types.NewPointer(parts.part(u.Elem()))
	case *types.Slice:
		t = types.NewSlice(parts.part(u.Elem()))
	case *types.Array:
		t = types.NewArray(parts.part(u.Elem()), u.Len())
	case *types.Signature:
		params := types.NewTuple(parts.variables(u.Params().Variables())...)
		results := types.NewTuple(parts.variables(u.Results().Variables())...)
		t = types.NewSignatureType(nil, nil, nil, params, results, u.Variadic())
	case *types.Struct:
		tags := make([]string, u.NumFields())
		for i := range tags {
			tags[i] = u.Tag(i)
		}
		t = types.NewStruct(parts.variables(u.Fields()), tags)
	}
	return t, parts.err
}

// partImporter imports the types that another is made of, and collects their errors.
type partImporter struct {
	program *Program
	err     error
}

// part imports t. If that fails it returns t itself, since go/types cannot make a type of nil.
func (im *partImporter) part(t types.Type) types.Type {
	imported, err := im.program.ImportType(t)
	im.err = errors.Join(im.err, err)
	return cmp.Or(imported, t)
}

// variables imports fields, parameters or results.
func (im *partImporter) variables(all iter.Seq[*types.Var]) []*types.Var {
	var list []*types.Var
	for v := range all {
		list = append(list, types.NewField(v.Pos(), v.Pkg(), v.Name(), im.part(v.Type()), v.Embedded()))
	}
	return list
}

// importNamed finds a declared type by its position, which is the same in all programs of a workspace.
func (p *Program) importNamed(t *types.Named) (types.Type, error) {
	object := t.Obj()
	if object.Pkg() == nil {
		return t, nil // a predeclared type, such as error, which all programs share
	}

	d := p.home(object.Pkg()).declAt(object.Pos())
	spec := d.typeSpecOf(object)
	outer, isInFunc := d.node.(*ast.FuncDecl)
	switch {
	case spec == d.node:
		p.loader.want(d, signature)
	case isInFunc && outer.Type.TypeParams != nil:
		return nil, fmt.Errorf("type %v is declared inside a generic function; declare it outside", t)
	default:
		p.loader.wantNested(d, spec)
	}
	args, err := p.importTypes(slices.Collect(t.TypeArgs().Types()))
	if err := p.pending(err); err != nil {
		return nil, err
	}

	declared := p.Info.Defs[spec.Name].Type()
	if len(args) == 0 {
		return declared, nil
	}
	return types.Instantiate(nil, declared, args, true)
}

// typeSpecOf returns the part of d that declares a type.
func (d *decl) typeSpecOf(object *types.TypeName) *ast.TypeSpec {
	for n := range ast.Preorder(d.node) {
		if spec, ok := n.(*ast.TypeSpec); ok && spec.Name.Pos() == object.Pos() {
			return spec
		}
	}
	return nil
}
