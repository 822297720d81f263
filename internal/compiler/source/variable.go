package source

// A package variable is a constant of a kernel only if nothing changes it after initialisation. This file finds
// the code that gives a variable its value, and all other code of the program that names it.

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// Initialiser returns a function that gives a variable its initial value, or nil if it is declared with none.
func (p *Program) Initialiser(g *ssa.Global) (*ssa.Function, error) {
	d := p.declOfVariable(g)
	if len(d.node.(*ast.ValueSpec).Values) == 0 {
		return nil, nil
	}
	return p.code(d, deep)
}

// StartsAsZero reports whether a variable is declared with no value, 0 or false, and the linker gives it none.
func (p *Program) StartsAsZero(g *ssa.Global) bool {
	mayBeOther := func(value ast.Expr) bool {
		if name, isName := value.(*ast.Ident); isName {
			return p.Info.Uses[name] != types.Universe.Lookup("false")
		}
		literal, isLiteral := value.(*ast.BasicLit)
		return !isLiteral || literal.Value != "0"
	}
	return !p.SetByLinker(g) && !slices.ContainsFunc(p.declOfVariable(g).node.(*ast.ValueSpec).Values, mayBeOther)
}

// VariableDirectives returns the //weft: and //go: comments on a variable's declaration.
func (p *Program) VariableDirectives(g *ssa.Global) []*ast.Comment {
	return p.declOfVariable(g).directives()
}

func (p *Program) declOfVariable(g *ssa.Global) *decl {
	return p.home(g.Pkg.Pkg).declAt(g.Pos())
}

// code returns the function that holds d's body or initial value.
func (p *Program) code(d *decl, level depth) (*ssa.Function, error) {
	if p.loader.broken[d] != nil {
		return nil, fmt.Errorf("%v does not type-check without cgo", p.Fset.Position(d.node.Pos()))
	}
	p.loader.want(d, level)
	if !p.whole[d] {
		return nil, ErrNotLoaded
	}
	return p.funcs[d], nil
}

// SetByLinker reports whether the linker gives a variable its value, or shares it under another name.
// The Go source then does not show what it holds.
func (p *Program) SetByLinker(g *ssa.Global) bool {
	d := p.declOfVariable(g)
	hasLinkname := slices.Contains(d.file.linknames(), g.Name())
	return isSetByFlag(p.loader.running, g.String()) || hasLinkname || d.hasDirective("//go:embed")
}

// IsAsBuilt reports whether a variable is the same in the program as in a kernel. That is in doubt if it is named by a
// file that only one of them has, as where a package has both assembly and Go bodies.
func (p *Program) IsAsBuilt(g *ssa.Global) bool {
	home := p.home(g.Pkg.Pkg)
	if home == p.loader.runtime || !p.declOfVariable(g).hasTypeAsBuilt(map[*decl]bool{}) {
		return false
	}
	count := map[string]int{}
	for _, name := range home.builtFiles() {
		count[home.filePath(name)]++
	}
	for _, f := range home.files {
		if !f.isStandIn { // which leaves the meaning of variables as it is
			count[p.Fset.File(f.Pos()).Name()]++
		}
	}

	for path, n := range count {
		if n > 1 {
			continue
		}
		// The parser leaves unresolved what the file does not declare, so a parameter of the same name does not count.
		syntax, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		isVariable := func(id *ast.Ident) bool { return id.Name == g.Name() }
		if err != nil || syntax.Scope.Lookup(g.Name()) != nil || slices.ContainsFunc(syntax.Unresolved, isVariable) {
			return false
		}
	}
	return true
}

// hasTypeAsBuilt reports whether a declaration depends on no constant or type of a file that the host's build lacks.
// Otherwise the host's variable may be of another size, or point to something that is.
func (d *decl) hasTypeAsBuilt(seen map[*decl]bool) bool {
	if d == nil || seen[d] || d.file.isStandIn {
		return true
	}
	seen[d] = true
	if !slices.Contains(d.file.pkg.builtFiles(), filepath.Base(d.file.path)) {
		return false
	}

	isAsBuilt := true
	ast.Inspect(d.node, func(n ast.Node) bool {
		switch n.(type) {
		case *ast.BlockStmt: // a function's body has no say in a type
			return false
		case *ast.Ident, *ast.SelectorExpr, *ast.Field:
			d.references(n, func(home *pkg, name string) {
				if home != nil && home.parse() == nil {
					isAsBuilt = isAsBuilt && home.byName[name].hasTypeAsBuilt(seen)
				}
			})
			return false
		}
		return true
	})
	return isAsBuilt
}

// isSetByFlag reports whether the build, which may be nil, had -ldflags="-X package.variable=value".
func isSetByFlag(build *debug.BuildInfo, variable string) bool {
	return build != nil && slices.ContainsFunc(build.Settings, func(setting debug.BuildSetting) bool {
		return setting.Key == "-ldflags" && strings.Contains(setting.Value, variable+"=")
	})
}

// linknames returns the name in each "//go:linkname name other" of f, which may stand anywhere in the file.
func (f *file) linknames() (found []string) {
	for _, group := range f.Comments {
		for _, c := range group.List {
			words := strings.Fields(c.Text)
			if len(words) > 2 && words[0] == "//go:linkname" {
				found = append(found, words[1])
			}
		}
	}
	return found
}

// Within a package, Go computes all initial values first, and then runs the init functions.
const (
	initialValueStage = iota
	initFunctionStage
)

// InitOrder returns when fn runs as the program starts, if it is an init function or holds an initial value.
// Two such functions run in the order that [slices.Compare] gives to their results.
func (p *Program) InitOrder(fn *ssa.Function) (order []int, ok bool) {
	d := p.declOf(fn)
	if d == nil || fn.Parent() != nil {
		return nil, false
	}
	home := d.file.pkg
	packageOrder := slices.Index(p.loader.order, home)

	declared, isFunc := d.node.(*ast.FuncDecl)
	if !isFunc {
		return []int{packageOrder, initialValueStage, slices.Index(p.initialisers[home], d)}, true
	}
	// Files are parsed concurrently, so positions give an order only within one.
	isInit := declared.Recv == nil && declared.Name.Name == "init"
	return []int{packageOrder, initFunctionStage, slices.Index(home.files, d.file), int(d.node.Pos())}, isInit
}

// Users returns the functions and initial values whose code may name a variable or function of a package.
// Even with an error, it returns those that it has, and has asked for all the others.
func (p *Program) Users(object types.Object) ([]*ssa.Function, error) {
	l := p.loader
	followed := member{home: p.home(object.Pkg()), name: object.Name()}
	l.followed[followed] = true
	mentioners := l.mentioners(followed)

	// Any package may have named it in the executable, before an edit took that out.
	if object.Exported() && !l.dependsOnAll {
		l.dependsOnAll = true
		if l.checkFresh() != nil {
			l.grew = true // Build reports it
			return nil, ErrNotLoaded
		}
	}

	var users []*ssa.Function
	var errs []error
	for _, d := range mentioners {
		fn, err := p.code(d, shallow)
		errs = append(errs, err)
		if fn != nil {
			users = append(users, fn)
		}
	}
	return users, errors.Join(errs...)
}

// mentioners returns the declarations of the whole program that may name m.
func (w *Workspace) mentioners(m member) []*decl {
	if known, ok := w.mentions.Load(m); ok {
		return known.([]*decl)
	}

	var found []*decl
	for _, p := range w.order {
		if !p.mayName(m) || p.parse() != nil {
			continue
		}
		for _, f := range p.files {
			for _, d := range f.decls {
				if d.mayName(m) && !d.hasNotRun() {
					found = append(found, d)
				}
			}
		}
	}
	w.mentions.Store(m, found)
	return found
}

// mayName reports whether p may refer to m. It spares parsing most of the program.
func (p *pkg) mayName(m member) bool {
	if p == m.home {
		return true
	}
	// The standard library is trusted to leave other packages' members alone.
	return !p.Standard && token.IsExported(m.name) && p.importsDirectly(m.home) && p.mayHold(m.name)
}

func (p *pkg) importsDirectly(other *pkg) bool {
	return slices.ContainsFunc(p.Imports, func(id string) bool {
		return p.workspace.packages[plainPath(id)] == other
	})
}

// mayHold reports whether a file of p has word in its text, or cannot be read.
func (p *pkg) mayHold(word string) bool {
	return slices.ContainsFunc(p.builtFiles(), func(name string) bool {
		text, err := os.ReadFile(p.filePath(name))
		return err != nil || bytes.Contains(text, []byte(word))
	})
}

// mayName reports whether a function's body, or a variable's initial value, may refer to m.
func (d *decl) mayName(m member) bool {
	d.mentionedOnce.Do(func() {
		d.mentioned = map[member]bool{}
		note := func(home *pkg, name string) { d.mentioned[member{home: home, name: name}] = true }

		switch node := d.node.(type) {
		case *ast.FuncDecl:
			if node.Body != nil {
				d.references(node.Body, note)
			}
		case *ast.ValueSpec:
			for _, value := range node.Values {
				d.references(value, note)
			}
		}
	})
	return d.mentioned[m]
}
