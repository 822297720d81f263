package source

// The outline of a file is all of it that a loader would give to the type checker, for one kernel. It is found from
// the syntax of that file alone, by the names that the loader has looked for. For the kernel on line 14:
//
//	 3	import "os"
//	 4	import "example.com/lib"                import  example.com/lib
//	 5
//	 6	const (
//	 7		gain    = 2                         const gain    = 2
//	 8		retries = 5
//	 9	)
//	10
//	11	func main() {                           func main()
//	12		const name = "in.txt"
//	13		os.Open(name)
//	14		run(func(...) { lib.Mul(gain) })    func(...) { lib.Mul(gain) }
//	15	}
//
// The names include those that the package did not have, so a new "func min" changes the outline of a kernel that calls
// the built-in one. Where in the file the parts stand is not in the outline, but in its places.
//
// Package shipped has outlines too, for generated code. Their text is fixed for all releases, and includes lines.

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/token"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
)

// names is a set of them.
type names map[string]bool

// addFrom adds each name that stands under root.
func (set names) addFrom(root ast.Node) {
	for n := range ast.Preorder(root) {
		if id, ok := n.(*ast.Ident); ok {
			set[id.Name] = true
		}
	}
}

// interest is what a loader has looked for in one package.
type interest struct {
	Members    names // at its top level, found or not
	Bodies     names // the functions whose code was wanted; see funcName
	LocalTypes names // types that may be declared in a function
	Followed   names // the members, its own or another package's, of which all users were wanted
	IsUsed     bool  // otherwise only Followed is set
}

// outline is what a kernel needs of one file. It is zero if that is nothing.
type outline struct {
	Hash   string
	Places []abi.Place // of its parts, in order
}

// outliner writes the outline of one file.
type outliner struct {
	interest
	basis *basis
	funcs []Func
	file  *file

	text      strings.Builder
	places    []abi.Place
	lastLine  int   // of the parts so far
	mentioned names // by the parts so far
}

// outlineOf returns the outline of a file, for a kernel that is made of funcs.
func (b *basis) outlineOf(f *file, in interest, funcs []Func) outline {
	o := &outliner{interest: in, basis: b, funcs: funcs, file: f, mentioned: names{}}
	for _, d := range f.decls {
		o.addDecl(d)
	}
	for _, name := range f.linknames() {
		if o.Members[name] {
			o.add("linkname", name)
		}
	}
	if o.text.Len() == 0 {
		return outline{}
	}

	o.addHead()
	return outline{Hash: fmt.Sprintf("%x", sha256.Sum256([]byte(o.text.String()))), Places: o.places}
}

func (o *outliner) add(words ...any) { fmt.Fprintln(&o.text, words...) }

// addPart adds the text of a node.
func (o *outliner) addPart(n ast.Node) {
	lines := o.file.pkg.workspace.fset.File(n.Pos())
	start, end := lines.PositionFor(n.Pos(), false), lines.PositionFor(n.End(), false)

	// A panic names only a line. If two parts share one, and later do not, there is no telling where it has gone.
	sharesLine := start.Line <= o.lastLine
	o.lastLine = max(o.lastLine, end.Line)

	o.add(sharesLine, end.Offset-start.Offset, string(o.file.text[start.Offset:end.Offset]))
	o.places = append(o.places, abi.Place{File: o.file.path, First: start.Line, Last: end.Line, Column: start.Column})
	o.mentioned.addFrom(n)
}

// addHead adds what decides whether the file is built, in which version of Go, and which packages the parts name.
func (o *outliner) addHead() {
	o.add("package", o.file.Name.Name, o.file.hasLineDirective())
	for _, group := range o.file.Comments {
		for _, c := range group.List {
			if constraint.IsGoBuild(c.Text) || constraint.IsPlusBuild(c.Text) {
				o.add(c.Text, c.Pos() < o.file.Package)
			}
		}
	}

	for _, spec := range o.file.Imports {
		path := importPath(spec)
		name := o.basis.PackageNames[path]
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if path == "C" || name == "." || name != "_" && o.mentioned[name] {
			o.add("import", name, path)
		}
	}
}

func (o *outliner) addDecl(d *decl) {
	if group, isConstants := d.node.(*ast.GenDecl); isConstants {
		for _, unit := range neededUnits(unitsOf(group), o.Members) {
			o.add(token.CONST)
			o.addPart(unit)
		}
		return
	}

	nested, needsWhole := o.nestedIn(d)
	isWhole := needsWhole || o.isWhole(d)
	fn, isFunc := d.node.(*ast.FuncDecl)
	needsSignature := isFunc && o.isNamed(fn)
	if !isWhole && nested == nil && !needsSignature {
		return
	}

	o.add(fmt.Sprintf("%T", d.node), isWhole)
	for _, c := range d.directives() {
		o.add(c.Text)
	}
	if isWhole {
		o.addPart(d.node)
		return
	}
	if isFunc {
		o.addPart(fn.Type) // which reaches from the keyword to the results
	}
	o.addSkeleton(d, nested)
}

// isWhole reports whether all of d's text matters.
func (o *outliner) isWhole(d *decl) bool {
	switch node := d.node.(type) {
	case *ast.FuncDecl:
		return o.Bodies[funcName(node)] || o.mayUseFollowed(d)
	case *ast.TypeSpec:
		// Through an alias, a type can get methods that do not name it.
		return o.Members[node.Name.Name] || o.IsUsed && isAlias(d)
	}
	return declaresAny(d.node, o.Members) || o.mayUseFollowed(d)
}

// isNamed reports whether the signature of a function or method matters.
func (o *outliner) isNamed(fn *ast.FuncDecl) bool {
	if fn.Recv == nil {
		return o.Members[fn.Name.Name]
	}
	return o.basis.Methods[fn.Name.Name] && o.Members[receiverName(fn)]
}

// mayUseFollowed is [decl.mayName] for all followed members. It cannot tell the packages of exported names apart.
func (o *outliner) mayUseFollowed(d *decl) (found bool) {
	if len(o.Followed) == 0 {
		return false
	}
	d.references(d.node, func(home *pkg, name string) {
		found = found || o.Followed[name] && (home == d.file.pkg || token.IsExported(name))
	})
	return found
}

// nestedIn returns the literals and local types that a loader would want of d, and whether it would want all of d
// for their sake.
func (o *outliner) nestedIn(d *decl) (nested []ast.Node, needsWhole bool) {
	for _, f := range o.funcs {
		if !f.IsNested() || f.File != d.file.path || !d.spansLine(f.Line) {
			continue
		}
		values := d.valuesOnLine(f.Line)
		needsWhole = needsWhole || values.mayHaveWrapper(f, d.file)
		for _, literal := range values.literals {
			nested = append(nested, literal)
		}
	}

	if len(o.LocalTypes) > 0 {
		for n := range ast.Preorder(d.node) {
			if spec, ok := n.(*ast.TypeSpec); ok && n != d.node && o.LocalTypes[spec.Name.Name] {
				nested = append(nested, spec)
			}
		}
	}

	return nested, needsWhole || nested != nil && d.skeleton(nested).needsWhole
}

// addSkeleton adds the nested nodes of d, and the local declarations that they may use.
func (o *outliner) addSkeleton(d *decl, nested []ast.Node) {
	if nested == nil {
		return
	}
	s := d.skeleton(nested)
	var units []ast.Node
	used := names{}
	for _, code := range slices.Concat(nested, s.code()) {
		if statement, ok := code.(*ast.DeclStmt); ok {
			units = append(units, unitsOf(statement.Decl.(*ast.GenDecl))...)
		} else {
			used.addFrom(code)
		}
	}
	needed := neededUnits(units, used)

	// Scopes matter only if something is declared in them.
	hasScopes := len(needed) > 0 || len(s.variables) > 0
	for _, p := range s.pieces {
		switch code := p.code.(type) {
		case nil:
			if hasScopes || p.word != openScope && p.word != closeScope {
				o.add(p.word)
			}
		case *ast.DeclStmt:
			o.addUnits(code.Decl.(*ast.GenDecl), needed)
		default:
			o.addPart(code)
		}
	}
}

// addUnits adds those of a group's constants or types that are needed.
func (o *outliner) addUnits(group *ast.GenDecl, needed []ast.Node) {
	for _, unit := range unitsOf(group) {
		if slices.Contains(needed, unit) {
			o.add(group.Tok)
			o.addPart(unit)
		}
	}
}

// unitsOf splits a group of constants or types into its specs. If a constant depends on its place, it stays whole.
func unitsOf(group *ast.GenDecl) (units []ast.Node) {
	mentioned := names{}
	mentioned.addFrom(group)
	for _, spec := range group.Specs {
		if constant, ok := spec.(*ast.ValueSpec); ok && (constant.Values == nil || mentioned["iota"]) {
			return []ast.Node{group}
		}
		units = append(units, spec)
	}
	return units
}

// neededUnits returns the units that declare one of the names, and those that they lead to, in their order.
func neededUnits(units []ast.Node, wanted names) []ast.Node {
	isNeeded := map[ast.Node]bool{}
	mentioned := names{}
	for grew := true; grew; {
		grew = false
		for _, unit := range units {
			if !isNeeded[unit] && (declaresAny(unit, wanted) || declaresAny(unit, mentioned)) {
				isNeeded[unit] = true
				mentioned.addFrom(unit)
				grew = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(units), func(unit ast.Node) bool { return !isNeeded[unit] })
}

// declaresAny reports whether a spec, or a group of them, declares one of the names.
func declaresAny(unit ast.Node, set names) bool {
	switch unit := unit.(type) {
	case *ast.TypeSpec:
		return set[unit.Name.Name]
	case *ast.ValueSpec:
		return slices.ContainsFunc(unit.Names, func(id *ast.Ident) bool { return id.Name != "_" && set[id.Name] })
	case *ast.GenDecl:
		return slices.ContainsFunc(unit.Specs, func(spec ast.Spec) bool { return declaresAny(spec, set) })
	}
	return false
}

// hasLineDirective reports whether the lines that the runtime names may differ from those of the file.
func (f *file) hasLineDirective() bool {
	for _, group := range f.Comments {
		for _, c := range group.List {
			if strings.HasPrefix(c.Text, "//line ") || strings.HasPrefix(c.Text, "/*line ") {
				return true
			}
		}
	}
	return false
}
