package source

import (
	"go/types"
	"maps"
	"slices"
)

// unifier holds the type of the source that each type parameter stands for.
type unifier map[*types.TypeParam]types.Type

func (u unifier) clone() unifier { return maps.Clone(u) }

// unify is [match] for two types of the source, of which only the first may have type parameters.
func (u unifier) unify(generic, actual types.Type) bool {
	generic, actual = types.Unalias(generic), types.Unalias(actual)
	if param, ok := generic.(*types.TypeParam); ok {
		if u[param] == nil {
			u[param] = actual
		}
		return types.Identical(u[param], actual)
	}
	_, isFunc := generic.(*types.Signature) // which is never identical if it declares type parameters
	if !isFunc && !hasTypeParam(generic) {
		return types.Identical(generic, actual)
	}
	return isBuiltAlike(generic, actual) && slices.EqualFunc(partsOfSource(generic), partsOfSource(actual), u.unify)
}

// isBuiltAlike reports whether two types are the same but for their parts.
func isBuiltAlike(a, b types.Type) bool {
	switch a := a.(type) {
	case *types.Named:
		b, ok := b.(*types.Named)
		return ok && a.Obj().Pos() == b.Obj().Pos()
	case *types.Array:
		b, ok := b.(*types.Array)
		return ok && a.Len() == b.Len()
	case *types.Signature:
		b, ok := b.(*types.Signature)
		return ok && a.Params().Len() == b.Params().Len() && a.Variadic() == b.Variadic()
	case *types.Struct:
		b, ok := b.(*types.Struct)
		hasSameName := func(x, y *types.Var) bool { return x.Name() == y.Name() }
		return ok && slices.EqualFunc(slices.Collect(a.Fields()), slices.Collect(b.Fields()), hasSameName)
	case *types.Pointer:
		return is[*types.Pointer](b)
	case *types.Slice:
		return is[*types.Slice](b)
	case *types.Map:
		return is[*types.Map](b)
	case *types.Chan:
		return is[*types.Chan](b)
	}
	return is[*types.Interface](b)
}

// is reports whether a type, or a node of syntax, is a T.
func is[T any](x any) bool {
	_, ok := x.(T)
	return ok
}

// determines reports whether all type parameters in t are bound.
func (u unifier) determines(t types.Type) bool {
	return !hasPart(t, func(part types.Type) bool {
		param, ok := part.(*types.TypeParam)
		return ok && u[param] == nil
	})
}

// breaksConstraints reports whether u is known to be no instance of a generic function.
func (u unifier) breaksConstraints(generic *types.Signature) bool {
	var args []types.Type
	for param := range generic.TypeParams().TypeParams() {
		args = append(args, u[param])
	}
	if generic.RecvTypeParams().Len() > 0 || len(args) == 0 || slices.Contains(args, nil) {
		return false
	}
	_, err := types.Instantiate(nil, generic, args, true)
	return err != nil
}

func hasTypeParam(t types.Type) bool {
	return hasPart(t, func(part types.Type) bool { return is[*types.TypeParam](part) })
}

// hasLocalType reports whether t is made of a type that a function declares.
func hasLocalType(t types.Type) bool {
	return hasPart(t, func(part types.Type) bool {
		named, ok := part.(*types.Named)
		return ok && named.Obj().Pkg() != nil && named.Obj().Parent() != named.Obj().Pkg().Scope()
	})
}

// hasPart reports whether t, or a type that is written in it, is as sought.
func hasPart(t types.Type, isSought func(types.Type) bool) bool {
	return isSought(t) || slices.ContainsFunc(partsOfSource(t), func(part types.Type) bool {
		return hasPart(part, isSought)
	})
}

// partsOfSource returns the types that are written in t. For a named type, those are only its type arguments.
func partsOfSource(t types.Type) (parts []types.Type) {
	switch t := t.(type) {
	case *types.Alias:
		return append(slices.Collect(t.TypeArgs().Types()), t.Rhs())
	case *types.Named:
		return slices.Collect(t.TypeArgs().Types())
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Struct:
		for field := range t.Fields() {
			parts = append(parts, field.Type())
		}
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			parts = append(parts, v.Type())
		}
	case *types.Interface:
		for method := range t.ExplicitMethods() {
			parts = append(parts, method.Type())
		}
		parts = slices.AppendSeq(parts, t.EmbeddedTypes())
	}
	return parts
}
