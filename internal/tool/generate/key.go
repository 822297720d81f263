package generate

import (
	"fmt"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/compiler/lower"
	"github.com/weft-gpu/weft/internal/store/shipped"
	"github.com/weft-gpu/weft/internal/tool/discover"
)

// key describes an instance as the running program will see it. A launch has only func values and their types,
// so the key holds nothing that cannot be found out from those.
func (p *Plan) key(in *discover.Instance) shipped.Key {
	key := shipped.Key{Func: p.kernelKey(in), Options: in.Settings.Options, Links: in.Settings.LinkNames()}
	for _, binding := range in.Bindings {
		key.Bindings = append(key.Bindings, p.bindingKey(binding))
	}
	for _, inner := range in.Inner {
		held := p.bindingKey(discover.Binding{Func: inner.Func, FuncType: inner.Static, Type: inner.Type})
		key.Inner = append(key.Inner, shipped.Inner{Root: inner.Root, Path: inner.Path, Binding: held})
	}
	return key
}

// foundKeys identifies the funcs that an instance can find in the data.
func (p *Plan) foundKeys(in *discover.Instance) []shipped.Func {
	var keys []shipped.Func
	for _, found := range in.Data.Funcs {
		keys = append(keys, *p.bindingKey(discover.Binding{Func: found.Func, FuncType: found.Static}).Func)
	}
	return keys
}

// kernelKey identifies the kernel's own function: by the name that it was given, if it has one.
func (p *Plan) kernelKey(in *discover.Instance) shipped.Func {
	if in.Settings.Name != "" {
		return shipped.Func{Name: in.Settings.Name, Type: gotypes.TypeText(in.Signature)}
	}
	return p.funcKey(in.Func, in.Signature)
}

// bindingKey identifies what a func or interface argument holds. For nil it is empty.
func (p *Plan) bindingKey(binding discover.Binding) shipped.Binding {
	switch {
	case binding.Func.Function != nil:
		fn := p.funcKey(binding.Func, binding.FuncType)
		fn.Line = 0 // only a kernel's is compared
		return shipped.Binding{Func: &fn}
	case binding.Type != nil:
		return shipped.Binding{Type: gotypes.TypeText(binding.Type)}
	}
	return shipped.Binding{}
}

// funcKey identifies a function that is passed as a value of the given type.
//
// A declared function is known by its name. The name of a literal depends on what was inlined, so it is known by its
// place in the source. So is an instance that generic code makes, since Go wraps that in a literal at the line of use.
// A method value is known by its method, and by the type of the receiver that it holds.
func (p *Plan) funcKey(fn discover.Func, valueType types.Type) shipped.Func {
	fset := fn.Prog.Fset
	key := shipped.Func{Type: gotypes.TypeText(valueType)}

	uses := fn.Uses
	switch isLiteral := fn.Parent() != nil; {
	case isLiteral:
		uses = []token.Pos{fn.Pos()}
		key.Instance = p.found.Program.InstanceOf(fn.Function)
	case fn.IsMethodValue():
		key.Method, key.Instance = methodKey(fn.FreeVars[0].Type(), fn.Object().Name())
	default:
		key.Name = abi.Canonical(nameOfValue(fn.Function))
		key.Line = fset.Position(fn.Pos()).Line
	}

	// Instances of a generic function differ in their types, unless the signature leaves out a type parameter.
	// A launch then reads the type arguments from the function's full name. For a wrapper, its place tells them.
	if generic := fn.Origin(); generic != nil && !mentionsAllTypeParams(generic) {
		key.TypeArgs = abi.Canonical(gotypes.LinkNames(slices.Values(fn.TypeArgs())))
	}

	for _, use := range uses {
		place := p.place(fset.Position(use))
		if !slices.Contains(key.Places, place) {
			key.Places = append(key.Places, place)
		}
	}
	return key
}

// methodKey identifies a method of a type. For a generic type it also says what its dictionary starts with.
func methodKey(receiver types.Type, name string) (shipped.Method, executable.Instance) {
	method := shipped.Method{Name: name, Receiver: gotypes.TypeText(receiver)}
	base, format := types.Unalias(receiver), "%s.%s.%s"
	if pointer, ok := base.(*types.Pointer); ok {
		base, format = types.Unalias(pointer.Elem()), "%s.(*%s).%s"
	}
	described := gotypes.TypeOf(base)
	if described.PkgPath() == "" {
		return method, executable.Instance{}
	}

	method.Symbol = abi.Canonical(fmt.Sprintf(format, described.PkgPath(), described.Name(), name))
	if base.(*types.Named).TypeArgs().Len() == 0 {
		return method, executable.Instance{}
	}
	return method, executable.Instance{Types: []string{gotypes.TypeText(base)}, IsReceiver: true}
}

// nameOfValue returns the name that the runtime has for a value of a declared function. A method expression is named
// after the type in it, also if the method is promoted from another.
func nameOfValue(fn *ssa.Function) string {
	isMethodExpression := fn.Syntax() == nil && len(fn.Params) > 0
	if !isMethodExpression {
		return lower.RuntimeName(fn)
	}

	receiver, format := types.Unalias(fn.Params[0].Type()), "%s.%s.%s"
	if pointer, ok := receiver.(*types.Pointer); ok {
		receiver, format = types.Unalias(pointer.Elem()), "%s.(*%s).%s"
	}
	named, ok := receiver.(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return lower.RuntimeName(fn)
	}
	typeName := named.Obj().Name()
	if named.TypeArgs().Len() > 0 {
		typeName += "[...]"
	}
	return fmt.Sprintf(format, named.Obj().Pkg().Path(), typeName, fn.Object().Name())
}

// place returns a position in a form that does not depend on where the source lies on this machine.
func (p *Plan) place(at token.Position) shipped.Place {
	_, dirInModule, foreign := p.found.Workspace.Locate(at.Filename)
	if !foreign {
		return shipped.Place{Path: p.relative(at.Filename), Line: at.Line}
	}
	path := strings.TrimPrefix(dirInModule+"/"+filepath.Base(at.Filename), "/")
	return shipped.Place{Path: path, Line: at.Line, Foreign: true}
}

// mentionsAllTypeParams reports whether the text of a generic function's type shows each of its type parameters.
func mentionsAllTypeParams(generic *ssa.Function) bool {
	shown := map[types.Type]bool{}
	for _, param := range generic.Params {
		noteShown(param.Type(), shown)
	}
	noteShown(generic.Signature, shown)

	for param := range generic.TypeParams().TypeParams() {
		if !shown[param] {
			return false
		}
	}
	return true
}

// noteShown adds the types that [abi.TypeText] spells out for t. It has only a word for an unnamed interface.
func noteShown(t types.Type, shown map[types.Type]bool) {
	t = types.Unalias(t)
	shown[t] = true

	var parts []types.Type
	switch t := t.(type) {
	case *types.Named:
		parts = slices.Collect(t.TypeArgs().Types())
	case *types.Map, *types.Chan: // which are only a word too
	default:
		parts = gotypes.Parts(t)
	}
	for _, part := range parts {
		noteShown(part, shown)
	}
}
