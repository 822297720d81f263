package source

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"net/url"
	"reflect"
	"regexp"
	"strings"
)

// Type returns the type of the source that is r at run time.
func (p *Program) Type(r reflect.Type) (types.Type, error) {
	if r.PkgPath() != "" && r.Kind() != reflect.UnsafePointer {
		return p.namedType(r.PkgPath(), r.Name(), r)
	}
	if kind, isBasic := basicKinds[r.Kind()]; isBasic {
		return types.Typ[kind], nil
	}

	switch r.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map, reflect.Chan:
		return p.typeWithElement(r)
	case reflect.Struct:
		return p.structType(r)
	case reflect.Func:
		return p.funcType(r)
	case reflect.Interface:
		if r.Name() == "error" {
			return types.Universe.Lookup("error").Type(), nil
		}
		if r.NumMethod() == 0 {
			return types.Universe.Lookup("any").Type(), nil
		}
	}
	return nil, hasNoForm(r)
}

// hasNoForm refuses an unnamed interface that has methods, or where code is stored by its text, a map or a channel.
func hasNoForm(t any) error { return fmt.Errorf("type %v has no form on a GPU", t) }

// directions holds the direction of go/types for each of reflect.
var directions = [...]types.ChanDir{
	reflect.BothDir: types.SendRecv, reflect.SendDir: types.SendOnly, reflect.RecvDir: types.RecvOnly,
}

// typeWithElement is Type for a pointer, a slice, an array, a map or a channel.
func (p *Program) typeWithElement(r reflect.Type) (types.Type, error) {
	elem, err := p.Type(r.Elem())
	if err != nil {
		return nil, err
	}
	switch r.Kind() {
	case reflect.Pointer:
		return types.NewPointer(elem), nil
	case reflect.Slice:
		return types.NewSlice(elem), nil
	case reflect.Chan:
		return types.NewChan(directions[r.ChanDir()], elem), nil
	case reflect.Map:
		key, err := p.Type(r.Key())
		if err != nil {
			return nil, err
		}
		return types.NewMap(key, elem), nil
	}
	return types.NewArray(elem, int64(r.Len())), nil
}

func (p *Program) structType(r reflect.Type) (types.Type, error) {
	var fields []*types.Var
	var tags []string
	for field := range r.Fields() {
		t, err := p.Type(field.Type)
		if err != nil {
			return nil, err
		}
		// Go/types compares the packages of unexported fields by their paths, so any package of that path will do.
		home := types.NewPackage(field.PkgPath, "")
		fields = append(fields, types.NewField(token.NoPos, home, field.Name, t, field.Anonymous))
		tags = append(tags, string(field.Tag))
	}
	return types.NewStruct(fields, tags), nil
}

func (p *Program) funcType(r reflect.Type) (types.Type, error) {
	params, paramsErr := p.tuple(r.Ins())
	results, resultsErr := p.tuple(r.Outs())
	if err := errors.Join(paramsErr, resultsErr); err != nil {
		return nil, err
	}
	return types.NewSignatureType(nil, nil, nil, params, results, r.IsVariadic()), nil
}

// tuple returns the parameters, or the results, of a function.
func (p *Program) tuple(all iter.Seq[reflect.Type]) (*types.Tuple, error) {
	var variables []*types.Var
	for r := range all {
		t, err := p.Type(r)
		if err != nil {
			return nil, err
		}
		variables = append(variables, types.NewParam(token.NoPos, nil, "", t))
	}
	return types.NewTuple(variables...), nil
}

// namedType finds a declared type by its package's path and its name, which may end in type arguments.
//
// Several functions of a package may declare types of one name. If the name comes from package reflect, r is the
// run-time type, whose structure may tell them apart. If it comes from the text of type arguments, r is nil.
func (p *Program) namedType(path, name string, r reflect.Type) (types.Type, error) {
	name, argsText, isGeneric := strings.Cut(name, "[")
	marksLocal := r == nil
	candidates, err := p.declaredTypes(path, name, marksLocal)
	if err != nil {
		return nil, err
	}

	var matches []types.Type
	for _, t := range candidates {
		if named, ok := t.(*types.Named); isGeneric && (!ok || named.TypeParams().Len() == 0) {
			continue // the arguments are those of a function around it, or of another type of the same name
		}
		if isGeneric {
			args, err := p.parseTypes(strings.TrimSuffix(argsText, "]"))
			if err != nil {
				return nil, err
			}
			t, err = types.Instantiate(nil, t, args, true)
			if err != nil {
				continue // it is another type of the same name
			}
		}
		if r != nil {
			if _, ok := match(r, t); !ok {
				continue
			}
		}
		matches = append(matches, t)
	}

	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("cannot find the declaration of type %s.%s; declare it outside generic functions",
			path, name)
	case 1:
		return matches[0], nil
	}
	return nil, ofOneName(path, name, len(matches))
}

// declaredTypes returns the types of a package that a name may mean.
//
// The linker marks a type that is declared in a function with a middle dot and a number, as in "point·2". Package
// reflect leaves that out. So a name without the mark means a top-level type if marksLocal is set, and else any.
func (p *Program) declaredTypes(path, name string, marksLocal bool) ([]types.Type, error) {
	l := p.loader
	home := l.packages[path]
	if home == nil {
		return nil, fmt.Errorf("%w: package %s is not part of the program", ErrMissing, path)
	}
	l.use(home)

	name, _, isMarked := strings.Cut(name, "·")
	mayBeTopLevel := !isMarked
	mayBeLocal := isMarked || !marksLocal
	l.seek(home, name)
	if mayBeLocal {
		l.soughtTypes[member{home: home, name: name}] = true
	}

	var specs []*ast.TypeSpec
	for d, spec := range home.typesNamed(name) {
		isTopLevel := spec == d.node
		switch {
		case isTopLevel && mayBeTopLevel:
			l.want(d, signature)
		case !isTopLevel && mayBeLocal:
			l.wantNested(d, spec)
		default:
			continue
		}
		specs = append(specs, spec)
	}
	if p.Incomplete() {
		return nil, ErrNotLoaded
	}

	var found []types.Type
	for _, spec := range specs {
		if object := p.Info.Defs[spec.Name]; object != nil { // nil in a function that does not type-check
			found = append(found, object.Type())
		}
	}
	return found, nil
}

// typesNamed yields each type of that name in p, at any depth, with the declaration that it is or lies in.
// It leaves out aliases, whose names do not exist at run time.
func (p *pkg) typesNamed(name string) iter.Seq2[*decl, *ast.TypeSpec] {
	return func(yield func(*decl, *ast.TypeSpec) bool) {
		for _, f := range p.files {
			for _, d := range f.decls {
				for n := range ast.Preorder(d.node) {
					spec, ok := n.(*ast.TypeSpec)
					if !ok || spec.Name.Name != name || spec.Assign.IsValid() {
						continue
					}
					if !yield(d, spec) {
						return
					}
				}
			}
		}
	}
}

// qualifiedName matches a type's name as the linker writes it, such as "example.com/lib.point·2".
// Its groups are the import path, in which some characters are escaped as in a URL, and the name.
var qualifiedName = regexp.MustCompile(`([\pL\d_][\pL\d_./~%+-]*)\.([\pL_][\pL\d_]*(?:·\d+)?)`)

// parseTypes reads a list of types as the linker writes them, such as "[]example.com/lib.T,int".
//
// But for the whole import paths, that is Go. So it puts an alias in the place of each qualified name, and has
// go/types read the list as that of a function's parameters: "func([]weftType1,int)".
func (p *Program) parseTypes(text string) ([]types.Type, error) {
	scratch := types.NewPackage("types", "types")
	var errs []error // one for each name so far, even if it is nil
	plain := qualifiedName.ReplaceAllStringFunc(text, func(name string) string {
		t, err := p.qualifiedType(name)
		errs = append(errs, err)
		return declareAlias(scratch, len(errs), t).Name
	})
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}

	parsed, err := types.Eval(token.NewFileSet(), scratch, token.NoPos, "func("+plain+")")
	if err != nil {
		return nil, fmt.Errorf("cannot read the type arguments %s: %w", text, err)
	}
	var list []types.Type
	for param := range parsed.Type.(*types.Signature).Params().Variables() {
		list = append(list, param.Type())
	}
	return list, nil
}

// qualifiedType finds the type of a name that qualifiedName matches.
func (p *Program) qualifiedType(name string) (types.Type, error) {
	groups := qualifiedName.FindStringSubmatch(name)
	path, err := url.PathUnescape(groups[1])
	if err != nil {
		return nil, err
	}
	if path == "unsafe" {
		return types.Typ[types.UnsafePointer], nil
	}
	return p.namedType(path, groups[2], nil)
}
