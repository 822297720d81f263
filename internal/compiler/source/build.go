package source

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi/gotypes"
)

// ssaMode is how go/ssa is built.
const ssaMode = ssa.InstantiateGenerics | // each instance of a generic function gets a body of its own
	ssa.GlobalDebug | // instructions lead back to the source's variables and expressions
	ssa.BareInits | // a package's initialiser does not call those of its imports
	ssa.BuildSerially

// Build type-checks what is wanted and builds go/ssa for it. Each call starts afresh, so the functions and types of
// one program mean nothing in the next.
func (l *Loader) Build() (p *Program, err error) {
	// Source that does not parse has most likely been edited, which is the more helpful thing to say first.
	err = l.checkFresh()
	if l.err != nil {
		return nil, errors.Join(err, l.err)
	}
	if err != nil {
		return nil, err
	}

	defer func() {
		if r := recover(); r != nil { // go/ssa panics on ill-typed code
			p = nil
			err = fmt.Errorf("the code that the kernel reaches does not type-check without cgo: %v", r)
			if len(l.broken) > 0 { // as when a function is declared twice
				inOrder := func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) }
				err = fmt.Errorf("the source does not type-check: %w",
					errors.Join(slices.SortedFunc(maps.Values(l.broken), inOrder)...))
			}
		}
	}()
	l.grew = false
	p = l.checkUsed()
	for _, checked := range p.checked {
		checked.Build()
	}
	return p, nil
}

// checkUsed type-checks the used packages. If it finds declarations with errors, it starts again without their code.
func (l *Loader) checkUsed() *Program {
	for {
		brokenBefore := len(l.broken)
		p := newProgram(l)
		p.check(l.runtime)
		for _, each := range l.order {
			if l.used[each] {
				p.check(each)
			}
		}
		if len(l.broken) == brokenBefore {
			return p
		}
	}
}

func newProgram(l *Loader) *Program {
	p := &Program{
		Program:      ssa.NewProgram(l.fset, ssaMode),
		Info:         newInfo(),
		loader:       l,
		checked:      map[*pkg]*ssa.Package{},
		whole:        map[*decl]bool{},
		funcs:        map[*decl]*ssa.Function{},
		initialisers: map[*pkg][]*decl{},
	}
	p.CreatePackage(types.Unsafe, nil, nil, true)
	return p
}

// newInfo returns an Info in which go/types records all that go/ssa needs.
func newInfo() *types.Info {
	return &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Instances:    map[*ast.Ident]types.Instance{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Implicits:    map[ast.Node]types.Object{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		Scopes:       map[ast.Node]*types.Scope{},
		FileVersions: map[*ast.File]string{},
	}
}

// check type-checks the wanted part of a package, if that is still to do, and enters it in the program.
// Its functions get their instructions later, once all packages are there.
func (p *Program) check(from *pkg) *ssa.Package {
	if done := p.checked[from]; done != nil {
		return done
	}

	c := &packageCheck{
		program: p,
		from:    from,
		types:   types.NewPackage(from.path, from.Name),
		holders: map[*decl]*ast.Ident{},
	}
	for _, f := range from.files {
		c.addWantedPart(f)
	}
	c.typeCheck()
	c.foldLengths()
	c.separateInitialisers()

	checked := p.CreatePackage(c.types, c.files, p.Info, true)
	p.checked[from] = checked
	for d, name := range c.holders {
		if fn, ok := p.Info.Defs[name].(*types.Func); ok {
			p.funcs[d] = p.FuncValue(fn)
		}
	}
	return checked
}

// packageCheck is the work on one package of one program.
type packageCheck struct {
	program *Program
	from    *pkg
	types   *types.Package
	files   []*ast.File          // shortened copies of from's files
	holders map[*decl]*ast.Ident // the name of the function in files that holds each declaration's code
}

// addWantedPart adds a copy of f with only its wanted declarations, if it has any.
func (c *packageCheck) addWantedPart(f *file) {
	var decls []ast.Decl
	for _, d := range f.decls {
		decls = append(decls, c.wantedPart(d)...)
	}
	if len(decls) == 0 {
		return
	}

	imports := &ast.GenDecl{Tok: token.IMPORT}
	for _, spec := range f.Imports {
		path := importPath(spec)
		if path == "unsafe" || c.program.loader.used[f.pkg.imported(path)] {
			imports.Specs = append(imports.Specs, spec)
		}
	}

	c.files = append(c.files, &ast.File{
		Package:   f.Package,
		Name:      f.Name,
		FileStart: f.FileStart,
		FileEnd:   f.FileEnd,
		GoVersion: f.GoVersion,
		Decls:     append([]ast.Decl{imports}, decls...),
	})
}

// wantedPart returns the declarations that stand for as much of d as is wanted.
func (c *packageCheck) wantedPart(d *decl) []ast.Decl {
	l := c.program.loader
	level := l.wanted[d]
	nested := l.nested[d]
	if level == unwanted && nested == nil {
		return nil
	}

	whole := level > signature
	if l.broken[d] != nil {
		whole = false
		nested = nil
	}
	c.program.whole[d] = whole

	var kept []ast.Decl
	switch node := d.node.(type) {
	case *ast.FuncDecl:
		fn := *node
		if !whole {
			fn.Body = d.skeletonBody(nested)
		}
		c.holders[d] = fn.Name
		kept = append(kept, &fn)

	case *ast.ValueSpec:
		if level > unwanted {
			spec := *node
			if !whole && spec.Type != nil {
				spec.Values = nil
			}
			kept = append(kept, groupOf(token.VAR, &spec))
		}
		// A literal in an initial value has no function around it, so it is given one.
		if !whole && nested != nil {
			fn := blankFunc(node.Pos(), d.skeletonBody(nested))
			c.holders[d] = fn.Name
			kept = append(kept, fn)
		}

	case *ast.TypeSpec:
		kept = append(kept, groupOf(token.TYPE, node))

	case *ast.GenDecl:
		kept = append(kept, node)
	}
	return kept
}

// groupOf returns a declaration with one spec.
func groupOf(keyword token.Token, spec ast.Spec) *ast.GenDecl {
	return &ast.GenDecl{Tok: keyword, TokPos: spec.Pos(), Specs: []ast.Spec{spec}}
}

// blankFunc returns "func _() body". A package may have any number of these, and they hide no name.
func blankFunc(pos token.Pos, body *ast.BlockStmt) *ast.FuncDecl {
	return &ast.FuncDecl{
		Name: &ast.Ident{Name: "_", NamePos: pos},
		Type: &ast.FuncType{Func: pos, Params: &ast.FieldList{}},
		Body: body,
	}
}

func (c *packageCheck) typeCheck() {
	config := types.Config{Sizes: gotypes.Sizes, Importer: c, Error: c.noteError}
	if m := c.from.Module; m != nil && m.GoVersion != "" {
		config.GoVersion = "go" + m.GoVersion
	}
	p := c.program
	_ = types.NewChecker(&config, p.Fset, c.types, p.Info).Files(c.files) // noteError has seen each error
}

// Import implements [types.Importer].
func (c *packageCheck) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	return c.program.check(c.from.imported(path)).Pkg, nil
}

// noteError sets aside the declaration that an error is in. It matters only if the kernel really reaches it.
func (c *packageCheck) noteError(err error) {
	problem, ok := errors.AsType[types.Error](err)
	// Shortening the files causes soft errors, such as unused imports and missing bodies. They do no harm.
	if !ok || problem.Soft {
		return
	}
	broken := c.program.loader.broken
	if d := c.from.declAt(problem.Pos); d != nil && broken[d] == nil {
		broken[d] = problem
	}
}

// separateInitialisers gives each wanted initial value a function of its own: for "var a, b = f()" it adds
// "func _() { a, b = f() }". Go/ssa would put them all in one, and a kernel needs only some of them evaluated.
//
// The package has been checked already, so this also records what go/types would have for the new code.
func (c *packageCheck) separateInitialisers() {
	p := c.program
	bodies := map[*decl]*ast.BlockStmt{}
	for _, initialiser := range p.Info.InitOrder {
		d := c.from.declAt(initialiser.Rhs.Pos())
		if !p.whole[d] {
			continue
		}
		// "var a, b = 1, 2" is one declaration with two initialisers.
		if bodies[d] == nil {
			bodies[d] = c.addInitialiserFunc(d)
		}
		bodies[d].List = append(bodies[d].List, c.assignment(initialiser))
	}
	p.Info.InitOrder = nil // which leaves nothing for go/ssa's own function, nor for the next package
}

// addInitialiserFunc adds the function for the initial values of d, and returns its empty body.
func (c *packageCheck) addInitialiserFunc(d *decl) *ast.BlockStmt {
	p := c.program
	fn := blankFunc(d.node.Pos(), blockAt(d.node, nil))
	noParameters := types.NewSignatureType(nil, nil, nil, nil, nil, false)
	p.Info.Defs[fn.Name] = types.NewFunc(fn.Pos(), c.types, "_", noParameters)

	// A file's copy shares the node of its package clause's name.
	home := c.files[slices.IndexFunc(c.files, func(f *ast.File) bool { return f.Name == d.file.Name })]
	home.Decls = append(home.Decls, fn)

	c.holders[d] = fn.Name
	p.initialisers[c.from] = append(p.initialisers[c.from], d)
	return fn.Body
}

// assignment returns the statement that does what an initialiser does.
func (c *packageCheck) assignment(initialiser *types.Initializer) ast.Stmt {
	info := c.program.Info
	assign := &ast.AssignStmt{Tok: token.ASSIGN, TokPos: initialiser.Rhs.Pos(), Rhs: []ast.Expr{initialiser.Rhs}}
	for _, variable := range initialiser.Lhs {
		id := &ast.Ident{Name: variable.Name(), NamePos: variable.Pos()}
		info.Uses[id] = variable
		info.Types[id] = types.TypeAndValue{Type: variable.Type()}
		assign.Lhs = append(assign.Lhs, id)
	}
	return assign
}
