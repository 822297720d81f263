package source

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
	"sync"
)

// decl is the unit that is wanted or left out: a function, a method, a type, a var spec or a whole const group.
// Constants stay together since the value of one may depend on its place in the group.
type decl struct {
	file *file
	node ast.Node          // *ast.FuncDecl, *ast.TypeSpec, *ast.ValueSpec, or for constants *ast.GenDecl
	doc  *ast.CommentGroup // kept for functions and variables, which may have directives

	mentionedOnce sync.Once
	mentioned     map[member]bool // see mayName
}

// member is a name that is declared at the top level of a package.
type member struct {
	home *pkg
	name string
}

// index splits f into declarations, and enters their names in its package.
func (f *file) index() {
	for _, node := range f.Decls {
		switch node := node.(type) {
		case *ast.FuncDecl:
			f.indexFunc(node)
		case *ast.GenDecl:
			f.indexGroup(node)
		}
	}
}

func (f *file) indexFunc(fn *ast.FuncDecl) {
	if fn.Recv == nil {
		f.addDecl(fn, fn.Doc, fn.Name)
		return
	}
	method := f.addDecl(fn, fn.Doc)
	receiver := receiverName(fn)
	f.pkg.methods[receiver] = append(f.pkg.methods[receiver], method)
}

func (f *file) indexGroup(group *ast.GenDecl) {
	switch group.Tok {
	case token.TYPE:
		for _, spec := range group.Specs {
			f.addDecl(spec, nil, spec.(*ast.TypeSpec).Name)
		}

	case token.VAR:
		for _, spec := range group.Specs {
			spec := spec.(*ast.ValueSpec)
			doc := spec.Doc
			if doc == nil && len(group.Specs) == 1 {
				doc = group.Doc // where the parser puts the comment above a plain "var x int"
			}
			f.addDecl(spec, doc, spec.Names...)
		}

	case token.CONST:
		var names []*ast.Ident
		for _, spec := range group.Specs {
			names = append(names, spec.(*ast.ValueSpec).Names...)
		}
		f.addDecl(group, nil, names...)
	}
}

// addDecl adds a declaration that the given names lead to.
func (f *file) addDecl(node ast.Node, doc *ast.CommentGroup, names ...*ast.Ident) *decl {
	d := &decl{file: f, node: node, doc: doc}
	f.decls = append(f.decls, d)
	for _, id := range names {
		if id.Name != "_" && id.Name != "init" { // no code can refer to these
			f.pkg.byName[id.Name] = d
		}
	}
	return d
}

// membersOf returns the names of the files' members, and the [funcName] of each of their methods. It leaves the files
// as they are, as they may never become part of a package.
func membersOf(files ...*file) names {
	declared := names{}
	for _, f := range files {
		alone := &file{File: f.File, pkg: newLonePackage()}
		alone.index()
		for name := range alone.pkg.byName {
			declared[name] = true
		}
		for _, d := range alone.decls {
			if name := d.bodyName(); name != "" {
				declared[name] = true
			}
		}
	}
	return declared
}

// receiverName returns the first name in a method's receiver type, which is List in "func (l *List[T]) Len()".
func receiverName(method *ast.FuncDecl) string {
	for n := range ast.Preorder(method.Recv.List[0].Type) {
		if id, ok := n.(*ast.Ident); ok {
			return id.Name
		}
	}
	return ""
}

// declAt returns the declaration of p that holds pos, or nil.
func (p *pkg) declAt(pos token.Pos) *decl {
	for _, f := range p.files {
		if pos < f.FileStart || pos > f.FileEnd {
			continue
		}
		for _, d := range f.decls {
			if contains(d.node, pos) {
				return d
			}
		}
	}
	return nil
}

// contains reports whether pos lies within node.
func contains(node ast.Node, pos token.Pos) bool {
	return node.Pos() <= pos && pos < node.End()
}

// isFunc reports whether d is a function or a method.
func (d *decl) isFunc() bool {
	_, ok := d.node.(*ast.FuncDecl)
	return ok
}

// isConstants reports whether d is a group of constants.
func (d *decl) isConstants() bool {
	_, ok := d.node.(*ast.GenDecl)
	return ok
}

// bodyName returns the [funcName] of a function or method. It is "" for anything else, and for the functions whose
// names do not tell them apart.
func (d *decl) bodyName() string {
	fn, ok := d.node.(*ast.FuncDecl)
	if !ok || funcName(fn) == "init" || fn.Name.Name == "_" {
		return ""
	}
	return funcName(fn)
}

// funcName returns F for a function, and T.M for a method.
func funcName(fn *ast.FuncDecl) string {
	if fn.Recv == nil {
		return fn.Name.Name
	}
	return receiverName(fn) + "." + fn.Name.Name
}

// spansLine reports whether a line, as the runtime counts them, is one of d's.
func (d *decl) spansLine(line int) bool {
	home := d.file.pkg
	return home.line(d.node.Pos()) <= line && line <= home.line(d.node.End())
}

// directives returns the //weft: and //go: comments of d, which may be nil.
func (d *decl) directives() []*ast.Comment {
	if d == nil || d.doc == nil {
		return nil
	}
	var found []*ast.Comment
	for _, c := range d.doc.List {
		if strings.HasPrefix(c.Text, "//weft:") || strings.HasPrefix(c.Text, "//go:") {
			found = append(found, c)
		}
	}
	return found
}

// hasDirective reports whether a directive of d starts with prefix.
func (d *decl) hasDirective(prefix string) bool {
	return slices.ContainsFunc(d.directives(), func(c *ast.Comment) bool {
		return strings.HasPrefix(c.Text, prefix)
	})
}

// references calls found for each name under root, a part of d, that may refer to something outside d. Home is the
// package of which the name may be a member, or nil if it may be a method.
//
// There are no types yet, so it reports too much and never too little. For x.Len it reports a method though Len may
// be a field, and for T{n: len(s)} it reports the members n and len, which the package need not have.
func (d *decl) references(root ast.Node, found func(home *pkg, name string)) {
	var visit func(n ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			imported := d.file.packageNamedBy(n.X)
			found(imported, n.Sel.Name)
			if imported == nil {
				ast.Inspect(n.X, visit)
			}
			return false

		case *ast.InterfaceType:
			// A type must have these methods to be assigned to the interface, even if nothing calls them.
			for _, method := range n.Methods.List {
				for _, id := range method.Names {
					found(nil, id.Name)
				}
			}

		case *ast.Field:
			// The names of fields and parameters are declared here, and refer to nothing.
			ast.Inspect(n.Type, visit)
			return false

		case *ast.Ident:
			if contains(d.node, declaredAt(n)) {
				break
			}
			found(d.file.pkg, n.Name)
			for _, dotted := range d.file.dotted {
				found(dotted, n.Name)
			}
		}
		return true
	}
	ast.Inspect(root, visit)
}

// packageNamedBy returns the imported package that x is the name of. It is nil if x is anything else, such as
// a variable that hides that name.
func (f *file) packageNamedBy(x ast.Expr) *pkg {
	id, ok := x.(*ast.Ident)
	if !ok || declaredAt(id) != token.NoPos {
		return nil
	}
	return f.imports[id.Name]
}

// declaredAt returns where id is declared, if that is in the same file and is not an import.
//
// It has this from the parser, which goes by scope alone, and so takes the key in T{n: 1} for a variable n if there
// is one. That mistake is harmless here.
func declaredAt(id *ast.Ident) token.Pos {
	if id.Obj == nil {
		return token.NoPos
	}
	return id.Obj.Pos()
}
