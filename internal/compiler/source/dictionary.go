package source

// A literal in generic code often has a type that says nothing about the instance:
//
//	func scale[T Number](x []T, by T) { weft.Each(len(x), func(i int) { x[i] *= by }) }
//
// But its func value points to the instance's dictionary, which lists the real types that the function uses. Those of
// its parameters and results come first, here []float32 and float32. For the methods of a generic type there is one
// dictionary, which starts with the type itself.
//
// A type parameter that the signature does not mention is sought among the other entries, whose order is not known.
// The type of each local variable is certainly one of them, so if only one choice fits, it is the right one.

import (
	"errors"
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
)

// typeArgsOfDict fills in the type arguments that are nil, where f's dictionary is that of an instance of generic.
// It leaves those that the dictionary does not determine.
func (p *Program) typeArgsOfDict(f Func, generic *ssa.Function, args []types.Type) error {
	entries := f.DictTypes()
	if len(entries) == 0 || !slices.Contains(args, nil) {
		return nil
	}
	params := slices.Collect(generic.TypeParams().TypeParams())
	known := unifier{}
	for i, arg := range args {
		if arg != nil {
			known[params[i]] = arg
		}
	}

	leading := leadingTypes(generic.Signature)
	if sharesDictionary(generic.Signature) && entries[0].Kind() == reflect.Pointer {
		entries[0] = entries[0].Elem()
	}
	for i, t := range leading {
		fits, err := false, error(nil)
		if i < len(entries) {
			fits, err = p.bindEntry(known, t, entries[i])
		}
		if err != nil {
			return err
		}
		if !fits {
			return refuse(f, "make the value outside generic code",
				"the types that the program holds for %s, %v, do not fit its source", f.Name, entries)
		}
	}

	if len(known) < len(params) {
		if err := p.bindByLocals(known, generic, entries[len(leading):]); err != nil {
			return err
		}
	}
	for i, param := range params {
		args[i] = known[param]
	}
	return nil
}

// sharesDictionary reports whether a generic signature is of a method that has no type parameters of its own.
func sharesDictionary(generic *types.Signature) bool { return generic.TypeParams().Len() == 0 }

// leadingTypes returns the types that a dictionary starts with. That of a type starts with the receiver of its first
// method, for which this gives the type without a pointer.
func leadingTypes(generic *types.Signature) (leading []types.Type) {
	if sharesDictionary(generic) {
		return []types.Type{withoutPointer(generic.Recv().Type())}
	}
	for _, v := range variablesOf(generic) {
		// Like the Go compiler, this takes (a, b []T) for one type, and (a []T, b []T) for two.
		if hasTypeParam(v.Type()) && !slices.Contains(leading, v.Type()) {
			leading = append(leading, v.Type())
		}
	}
	return leading
}

// variablesOf returns the receiver, the parameters and the results.
func variablesOf(sig *types.Signature) (all []*types.Var) {
	if sig.Recv() != nil {
		all = append(all, sig.Recv())
	}
	return slices.AppendSeq(slices.AppendSeq(all, sig.Params().Variables()), sig.Results().Variables())
}

func withoutPointer(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return types.Unalias(t)
}

// bindEntry reports whether t can be the type entry at run time, and adds to known what that takes.
func (p *Program) bindEntry(known unifier, t types.Type, entry reflect.Type) (fits bool, err error) {
	if _, ok := match(entry, t); !ok {
		return false, nil
	}

	// Only the parts that have type arguments are looked up in the source. The whole may have no form there.
	fits = true
	var bind func(t types.Type, r reflect.Type)
	bind = func(t types.Type, r reflect.Type) {
		if !hasTypeParam(t) {
			return
		}
		switch t := types.Unalias(t).(type) {
		case *types.TypeParam, *types.Named:
			actual, typeErr := p.Type(r)
			err = errors.Join(err, typeErr)
			fits = fits && (typeErr != nil || known.unify(t, actual))
		case *types.Interface: // match has not compared the methods
		default:
			built := partsOf(r)
			for i, part := range partsOfSource(t) {
				bind(part, built[i])
			}
		}
	}
	bind(t, entry)
	return fits, err
}

// partsOf is [partsOfSource] for an unnamed type at run time.
func partsOf(r reflect.Type) (parts []reflect.Type) {
	switch r.Kind() {
	case reflect.Map:
		return []reflect.Type{r.Key(), r.Elem()}
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Chan:
		return []reflect.Type{r.Elem()}
	case reflect.Func:
		return slices.AppendSeq(slices.Collect(r.Ins()), r.Outs())
	case reflect.Struct:
		for field := range r.Fields() {
			parts = append(parts, field.Type)
		}
	}
	return parts
}

// bindByLocals binds the remaining type parameters, if there is only one way to find the function's local types among
// the entries.
func (p *Program) bindByLocals(known unifier, generic *ssa.Function, entries []reflect.Type) error {
	if err := p.pending(p.ShallowBody(generic)); err != nil {
		return err
	}

	// Each type has an entry to itself. So one that is known already rules out an entry for the others.
	var open []types.Type
	for _, t := range p.localTypes(generic) {
		if !known.determines(t) {
			open = append(open, t)
			continue
		}
		for i, entry := range entries {
			if fits, err := p.bindEntry(known, t, entry); fits && err == nil {
				entries = slices.Delete(entries, i, i+1)
				break
			}
		}
	}

	solutions, err := p.solve(known, open, entries)
	if err := p.pending(err); err != nil {
		return err
	}
	solutions = slices.DeleteFunc(solutions, func(s unifier) bool { return s.breaksConstraints(generic.Signature) })
	if len(solutions) == 0 {
		return nil
	}
	for param, arg := range solutions[0] {
		differs := func(other unifier) bool { return other[param] == nil || !types.Identical(other[param], arg) }
		if !slices.ContainsFunc(solutions, differs) {
			known[param] = arg
		}
	}
	return nil
}

// solve returns each way to extend known so that all of the open types are among the entries.
func (p *Program) solve(known unifier, open []types.Type, entries []reflect.Type) (solutions []unifier, err error) {
	if len(open) == 0 {
		return []unifier{known}, nil
	}
	for i, entry := range entries {
		if slices.Contains(entries[:i], entry) {
			continue
		}
		extended := known.clone()
		fits, bindErr := p.bindEntry(extended, open[0], entry)
		err = errors.Join(err, bindErr)
		if !fits || bindErr != nil {
			continue
		}
		more, restErr := p.solve(extended, open[1:], slices.Concat(entries[:i], entries[i+1:]))
		solutions = append(solutions, more...)
		if err == nil {
			err = restErr
		}
	}
	return solutions, err
}

// localTypes returns types for which a generic function certainly has entries after the leading ones: those of
// variables, of conversions and of new. No two are identical.
func (p *Program) localTypes(generic *ssa.Function) []types.Type {
	found := leadingTypes(generic.Signature)
	leading := len(found)
	add := func(t types.Type) {
		isSame := func(other types.Type) bool { return types.Identical(t, other) }
		if hasTypeParam(t) && !hasLocalType(t) && !slices.ContainsFunc(found, isSame) {
			found = append(found, t)
		}
	}

	p.walkLive(p.declOf(generic).node.(*ast.FuncDecl).Body, func(x ast.Expr, isCertain bool) {
		if !isCertain {
			return
		}
		switch x := x.(type) {
		case *ast.Ident:
			if v, ok := p.Info.Defs[x].(*types.Var); ok && x.Name != "_" {
				add(v.Type())
			}
		case *ast.FuncLit:
			for _, v := range variablesOf(p.Info.TypeOf(x).(*types.Signature)) {
				add(v.Type())
			}
		case *ast.CallExpr:
			isNew := builtinCalledBy(p.Info, x) == "new"
			if p.Info.Types[x.Fun].IsType() {
				add(p.Info.TypeOf(x.Fun))
				add(p.Info.TypeOf(x.Args[0]))
			} else if isNew && p.Info.Types[x.Args[0]].IsType() {
				add(p.Info.TypeOf(x.Args[0]))
			}
		}
	})
	return found[leading:]
}

// InstanceOf returns what tells the func values of a literal in one instance of generic code from those in another,
// for a program that has no source. It is zero for any other function. [Program.CheckFunc] refuses a literal for which
// neither this nor its type is enough.
func (p *Program) InstanceOf(fn *ssa.Function) executable.Instance {
	outer := outermost(fn)
	generic := outer.Origin()
	if fn.Parent() == nil || generic == nil {
		return executable.Instance{}
	}
	if sharesDictionary(generic.Signature) {
		receiver := withoutPointer(outer.Signature.Recv().Type())
		return executable.Instance{Types: []string{gotypes.TypeText(receiver)}, IsReceiver: true}
	}

	var instance executable.Instance
	declared, actual := variablesOf(generic.Signature), variablesOf(outer.Signature)
	for _, t := range leadingTypes(generic.Signature) {
		i := slices.IndexFunc(declared, func(v *types.Var) bool { return v.Type() == t })
		instance.Types = append(instance.Types, gotypes.TypeText(actual[i].Type()))
	}
	return instance
}

// shownBy returns the type parameters that the text of an [executable.Instance] shows, for a generic function.
func shownBy(generic *types.Signature) map[types.Type]bool {
	shown := map[types.Type]bool{}
	var visit func(t types.Type)
	visit = func(t types.Type) {
		switch t := types.Unalias(t).(type) {
		case *types.Map, *types.Chan, *types.Interface: // whose text is only their kind
		case *types.TypeParam:
			shown[t] = true
		default:
			for _, part := range partsOfSource(t) {
				visit(part)
			}
		}
	}
	for _, t := range leadingTypes(generic) {
		visit(t)
	}
	return shown
}
