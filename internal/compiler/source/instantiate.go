package source

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi/gotypes"
)

// typeArgs returns the type that is bound to each parameter, or nil where there is none.
// It goes on after an error, so that one round asks for all the types that are not loaded.
func (p *Program) typeArgs(params *types.TypeParamList, bound bindings) ([]types.Type, error) {
	args := make([]types.Type, params.Len())
	errs := make([]error, params.Len())
	for i := range args {
		b := bound[params.At(i)]
		args[i] = b.source
		if b.built != nil {
			args[i], errs[i] = p.Type(b.built)
		}
	}
	return args, errors.Join(errs...)
}

// typeArgsOfInstance returns all type arguments of a generic function, from what is bound and from f's dictionary,
// which is that function's.
func (p *Program) typeArgsOfInstance(f Func, generic *ssa.Function, bound bindings) ([]types.Type, error) {
	args, err := p.typeArgs(generic.TypeParams(), bound)
	if err == nil {
		err = p.typeArgsOfDict(f, generic, args)
	}
	if err != nil {
		return nil, err
	}
	if i := slices.Index(args, nil); i >= 0 {
		return nil, undetermined(f, generic.TypeParams().At(i))
	}
	return args, nil
}

// Instantiate returns an instance of a generic function or method. The receiver's type arguments come first.
func (p *Program) Instantiate(generic *ssa.Function, args []types.Type) (*ssa.Function, error) {
	if generic.Signature.Recv() != nil {
		return p.instantiateMethod(generic, args)
	}

	object := generic.Object()
	scratch := types.NewPackage(scratchName, scratchName)
	scratch.Scope().Insert(object)
	return p.buildInstance(scratch, object.Pos(), ast.NewIdent(object.Name()), args)
}

// instantiateMethod instantiates the receiver's type, and returns that type's method.
func (p *Program) instantiateMethod(generic *ssa.Function, args []types.Type) (*ssa.Function, error) {
	receiver, own, err := instantiateReceiver(generic, args)
	if err != nil {
		return nil, err
	}
	return p.method(receiver, generic.Object(), own)
}

// instantiateReceiver returns the receiver's type in an instance of a method, and the method's own type arguments.
func instantiateReceiver(generic *ssa.Function, args []types.Type) (receiver types.Type, own []types.Type, err error) {
	declared := types.Unalias(generic.Signature.Recv().Type())
	receiver = withoutPointer(declared)

	n := generic.Signature.RecvTypeParams().Len()
	if n > 0 {
		receiver, err = types.Instantiate(nil, receiver.(*types.Named).Origin(), args[:n], true)
		if err != nil {
			return nil, nil, err
		}
	}
	if is[*types.Pointer](declared) {
		receiver = types.NewPointer(receiver)
	}
	return receiver, args[n:], nil
}

// method returns the function receiver.M[args], where M is named like method, and args may be empty.
func (p *Program) method(receiver types.Type, method types.Object, args []types.Type) (*ssa.Function, error) {
	if len(args) == 0 {
		return p.LookupMethod(receiver, method.Pkg(), method.Name()), nil
	}

	// Only code that has the path of the method's package can name one that is not exported.
	scratch := types.NewPackage(method.Pkg().Path(), scratchName)
	selector := &ast.SelectorExpr{X: declareAlias(scratch, len(args), receiver), Sel: ast.NewIdent(method.Name())}
	wrapper, err := p.buildInstance(scratch, method.Pos(), selector, args)
	if err != nil {
		return nil, err
	}

	// The wrapper is needed only to reach an embedded receiver, or to follow a pointer. It has no directives.
	own := lastFuncIn(wrapper)
	if own != nil && own.Signature.Recv() != nil && types.Identical(own.Signature.Recv().Type(), receiver) {
		return own, nil
	}
	return wrapper, nil
}

// scratchName is the name of the packages that are made up in order to mention an instance.
const scratchName = "instance"

// buildInstance returns an instance of the generic function that an expression names. Go/ssa makes one only for code
// that mentions it, so this builds such code, in the package scratch. For F and two type arguments that is
//
//	func _() interface{} { return F[weftType0, weftType1] }
func (p *Program) buildInstance(
	scratch *types.Package, pos token.Pos, generic ast.Expr, args []types.Type,
) (*ssa.Function, error) {
	instance := &ast.IndexListExpr{X: generic}
	for i, arg := range args {
		instance.Indices = append(instance.Indices, declareAlias(scratch, i, arg))
	}
	mention := generic // a method value needs no type arguments
	if len(args) > 0 {
		mention = instance
	}
	result := &ast.Field{Type: &ast.InterfaceType{Methods: &ast.FieldList{}}}
	statement := &ast.ReturnStmt{Results: []ast.Expr{mention}}
	user := blankFunc(pos, &ast.BlockStmt{List: []ast.Stmt{statement}})
	user.Type.Results = &ast.FieldList{List: []*ast.Field{result}}
	files := []*ast.File{{Name: ast.NewIdent(scratchName), Decls: []ast.Decl{user}}}

	info := newInfo()
	checker := types.NewChecker(&types.Config{Sizes: gotypes.Sizes}, p.Fset, scratch, info)
	if err := checker.Files(files); err != nil {
		return nil, err
	}
	p.CreatePackage(scratch, files, info, false).Build()

	fn := lastFuncIn(p.FuncValue(info.Defs[user.Name].(*types.Func)))
	if fn == nil {
		return nil, fmt.Errorf("go/ssa made no instance of %s", types.ExprString(generic))
	}
	return fn, nil
}

// lastFuncIn returns the last function that the code of user mentions, or nil.
func lastFuncIn(user *ssa.Function) *ssa.Function {
	var last *ssa.Function
	for _, instr := range user.Blocks[0].Instrs {
		for _, operand := range instr.Operands(nil) {
			if fn, ok := (*operand).(*ssa.Function); ok {
				last = fn
			}
		}
	}
	return last
}

// declareAlias gives t a name in scratch, with the number n in it, and returns that name. Code that is checked in
// scratch can then use a type that it could not spell, such as an unexported or a local one.
func declareAlias(scratch *types.Package, n int, t types.Type) *ast.Ident {
	name := types.NewTypeName(token.NoPos, nil, fmt.Sprint("weftType", n), t)
	scratch.Scope().Insert(name)
	return ast.NewIdent(name.Name())
}
