package source

// A method expression, such as T.M, is a function that takes the receiver first. Most are known by name. But for an
// instance of a generic method, and for a method of a type that depends on a type parameter, the Go compiler makes a
// wrapper where the expression stands, and names that like a literal.

import (
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"runtime"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// methodExpression resolves a value such as T.M, where M has no type parameters of its own.
func (p *Program) methodExpression(v funcValue, name string) (*ssa.Function, error) {
	receiver, err := p.receiverOf(v, name)
	if err != nil {
		return nil, err
	}

	for method := range p.MethodSets.MethodSet(receiver).Methods() {
		if method.Obj().Name() == name && !types.IsInterface(receiver) {
			return p.MethodValue(method), nil
		}
	}
	return nil, refuse(v.Func, "wrap the call in a plain function", "cannot find the source of %s", v.Name)
}

// receiverOf returns the type of v's first parameter, with its method of that name loaded.
func (p *Program) receiverOf(v funcValue, name string) (types.Type, error) {
	p.loader.wantMethodName(name, deep)
	switch {
	case v.Type != nil:
		receiver, err := p.Type(v.Type.In(0))
		return receiver, p.pending(err)
	case v.sig != nil:
		return v.sig.Params().At(0).Type(), p.pending(nil)
	}
	return nil, refuse(v.Func, "wrap the call in a plain function", "the type of %s is not known", v.Name)
}

// mayBeGenericMethod reports whether x, of whose types nothing is known yet, could be an instance of a generic method.
func (f *file) mayBeGenericMethod(x *ast.SelectorExpr) bool {
	lacksThem := version.IsValid(runtime.Version()) && version.Compare(runtime.Version(), "go1.27") < 0
	id, isName := x.X.(*ast.Ident)
	isFromPackage := f.packageNamedBy(x.X) != nil || isName && id.Name == "C"
	return !lacksThem && !isFromPackage
}

// wrappedMethodType returns the type of x if it is a method for which the Go compiler makes a wrapper, or else nil.
func (p *Program) wrappedMethodType(x *ast.SelectorExpr, inGenericCode bool) types.Type {
	selection := p.Info.Selections[x]
	if selection == nil || selection.Kind() == types.FieldVal {
		return nil
	}
	instance, isGeneric := p.Info.Instances[x.Sel]
	switch {
	case isGeneric && selection.Kind() == types.MethodExpr:
		return withReceiverFirst(selection.Recv(), instance.Type.(*types.Signature))
	case isGeneric:
		return instance.Type
	case inGenericCode && mayDependOnTypeParam(selection.Recv()):
		return p.Info.TypeOf(x)
	}
	return nil // the function has the method's name
}

// withReceiverFirst returns the type of a method expression.
func withReceiverFirst(receiver types.Type, method *types.Signature) types.Type {
	params := []*types.Var{types.NewParam(token.NoPos, nil, "", receiver)}
	params = slices.AppendSeq(params, method.Params().Variables())
	return types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), method.Results(), method.Variadic())
}

// wrappedMethod returns the function that x stands for, where outer binds the type parameters of the function
// around it.
func (p *Program) wrappedMethod(v funcValue, x *ast.SelectorExpr, outer bindings) (*ssa.Function, error) {
	selection := p.Info.Selections[x]
	if selection.Kind() == types.MethodVal {
		return p.wrappedMethodValue(v, x)
	}
	method := selection.Obj().(*types.Func)
	if method.Signature().TypeParams().Len() == 0 {
		return p.methodExpression(v, method.Name())
	}

	receiver, err := p.receiverOf(v, method.Name())
	if err != nil {
		return nil, err
	}
	bound, _ := v.fits(withReceiverFirst(receiver, method.Signature()))
	args, err := p.typeArgsOfUse(method.Signature(), bound, x.Sel, outer)
	if err != nil {
		return nil, err
	}
	if i := slices.Index(args, nil); i >= 0 {
		return nil, undetermined(v.Func, method.Signature().TypeParams().At(i))
	}
	return p.method(receiver, method, args)
}
