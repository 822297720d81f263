package source

// A method value, x.M, holds a copy of its receiver. Go has taken the address, or reached the embedded field, when it
// made the value. Its code is named after the method, and the closure has the receiver's type. In generic code it is
// a wrapper instead, named like a literal, and the closure has only a shape and a dictionary.

import (
	"cmp"
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi/executable"
)

// methodValue resolves a value that is named like "main.T.M-fm".
func (p *Program) methodValue(v funcValue) (*ssa.Function, error) {
	if v.Closure == nil || len(v.Closure.Fields) != 1 {
		return nil, refuse(v.Func, "wrap the call in a function literal", "cannot find the receiver of %s", v.Name)
	}
	name := bareName(strings.TrimSuffix(v.Name, "-fm"))
	p.loader.wantMethodName(name, deep)

	built := v.Closure.Fields[0].Type
	if executable.HasShape(built) {
		return p.shapedInterfaceMethod(v, name)
	}
	receiver, err := p.receiverType(built)
	if err := p.pending(err); err != nil {
		return nil, err
	}
	return p.boundByName(v, receiver, name)
}

// receiverType is [Program.Type], and also takes an interface that has methods and no name.
func (p *Program) receiverType(r reflect.Type) (types.Type, error) {
	if r.Kind() != reflect.Interface || r.Name() != "" {
		return p.Type(r)
	}
	var methods []*types.Func
	for method := range r.Methods() {
		p.loader.wantMethodName(method.Name, signature)
		sig, err := p.funcType(method.Type)
		if err != nil {
			return nil, err
		}
		home := types.NewPackage(cmp.Or(method.PkgPath, scratchName), "") // go/types goes by the path alone
		methods = append(methods, types.NewFunc(token.NoPos, home, method.Name, sig.(*types.Signature)))
	}
	return types.NewInterfaceType(methods, nil).Complete(), nil
}

// shapedInterfaceMethod resolves x.M where x is of a generic interface type, such as Source[T]. That value has no
// dictionary, so only the method's signature tells T.
func (p *Program) shapedInterfaceMethod(v funcValue, name string) (*ssa.Function, error) {
	built := v.Closure.Fields[0].Type
	unknown := refuse(v.Func, "wrap the call in a function literal",
		"%s is made inside a generic function, and its signature does not determine its receiver's type", v.Name)
	typeName, _, _ := strings.Cut(built.Name(), "[")
	if typeName == "" || built.PkgPath() == "go.shape" {
		return nil, unknown
	}
	declared, err := p.declaredTypes(built.PkgPath(), typeName, false)
	if err != nil {
		return nil, err
	}
	if len(declared) != 1 {
		return nil, unknown
	}

	generic := declared[0].(*types.Named)
	method := p.onlyMethod(generic, name)
	if method == nil {
		return nil, unknown
	}
	bound, _ := v.fits(method.Signature())
	args, err := p.typeArgs(generic.TypeParams(), bound)
	if err != nil {
		return nil, err
	}
	if len(args) == 0 || slices.Contains(args, nil) {
		return nil, unknown
	}
	receiver, err := types.Instantiate(nil, generic, args, true)
	if err != nil {
		return nil, err
	}
	return p.boundByName(v, receiver, name)
}

// wrappedMethodValue resolves a value for which the Go compiler has made a wrapper at x.
func (p *Program) wrappedMethodValue(v funcValue, x *ast.SelectorExpr) (*ssa.Function, error) {
	method := p.Info.Selections[x].Obj().(*types.Func).Origin()
	p.loader.wantMethodName(method.Name(), deep)
	if symbol := v.DictMethod(); symbol != "" {
		receiver, err := p.receiverOfSymbol(symbol)
		if err := p.pending(err); err != nil {
			return nil, err
		}
		return p.boundByName(v, receiver, method.Name())
	}

	generic := p.FuncValue(method)
	if generic == nil || generic.TypeParams().Len() == 0 {
		return nil, refuse(v.Func, "wrap the call in a function literal", "cannot find the receiver of %s", v.Name)
	}
	bound, _ := v.fits(method.Signature())
	for i, written := range slices.Collect(p.Info.Instances[x.Sel].TypeArgs.Types()) {
		if !mayDependOnTypeParam(written) {
			bound[method.Signature().TypeParams().At(i)] = binding{source: written}
		}
	}
	args, err := p.typeArgsOfInstance(v.Func, generic, bound)
	if err := p.pending(err); err != nil {
		return nil, err
	}
	receiver, own, err := instantiateReceiver(generic, args)
	if err != nil {
		return nil, err
	}
	return p.bound(receiver, method, own)
}

// methodSymbol matches the linker's name for a method, such as "example.com/lib.(*List[int]).Len". Its groups are
// the package with its dot, the star, and the type.
var methodSymbol = regexp.MustCompile(`^((?:[^\[(]*/)?[^./]+\.)\(?(\*?)([\pL\d_·]+(?:\[.*\])?)\)?\.[^\[\]]+$`)

// receiverOfSymbol returns the type whose method has that name.
func (p *Program) receiverOfSymbol(symbol string) (types.Type, error) {
	groups := methodSymbol.FindStringSubmatch(symbol)
	if groups == nil {
		return nil, errors.New("cannot find the type that has the method " + symbol)
	}
	list, err := p.parseTypes(groups[2] + groups[1] + groups[3])
	if err != nil {
		return nil, err
	}
	return list[0], nil
}

// boundByName returns the function of v, which holds a receiver and calls its method of that name.
func (p *Program) boundByName(v funcValue, receiver types.Type, name string) (*ssa.Function, error) {
	method := p.onlyMethod(receiver, name)
	if method == nil {
		return nil, refuse(v.Func, "wrap the call in a function literal", "cannot find the source of %s", v.Name)
	}
	fn, err := p.bound(receiver, method, nil)
	if err != nil {
		return nil, err
	}
	// The method of a type parameter is looked up when it is called. So the value may hold another type than
	// the method's receiver, such as a pointer to it.
	if !types.Identical(fn.FreeVars[0].Type(), receiver) {
		return nil, refuse(v.Func, "wrap the call in a function literal",
			"this method value holds a %v, and the method is declared for %v", receiver, fn.FreeVars[0].Type())
	}
	return fn, nil
}

// onlyMethod returns t's method of that name. It is nil if there is none, or if several packages have given it one.
func (p *Program) onlyMethod(t types.Type, name string) (found *types.Func) {
	for method := range p.MethodSets.MethodSet(t).Methods() {
		if method.Obj().Name() != name {
			continue
		}
		if found != nil {
			return nil
		}
		found = method.Obj().(*types.Func)
	}
	return found
}

// bound returns go/ssa's function for receiver.M[args], where M is named like method, and args may be empty.
func (p *Program) bound(receiver types.Type, method *types.Func, args []types.Type) (*ssa.Function, error) {
	path := scratchName // the method of the type error has no package
	if method.Pkg() != nil {
		path = method.Pkg().Path()
	}
	scratch := types.NewPackage(path, scratchName)
	zero := &ast.StarExpr{X: &ast.CallExpr{
		Fun:  ast.NewIdent("new"),
		Args: []ast.Expr{declareAlias(scratch, len(args), receiver)},
	}}
	selector := &ast.SelectorExpr{X: &ast.ParenExpr{X: zero}, Sel: ast.NewIdent(method.Name())}
	return p.buildInstance(scratch, method.Pos(), selector, args)
}
