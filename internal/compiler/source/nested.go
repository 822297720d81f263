package source

// A kernel is often a function literal in a main function that reaches the whole program. So a literal, or a local
// type, can be wanted without the code around it. What is type-checked is then a skeleton of the declaration: the
// wanted nodes, the blocks around them, the constants and types of those blocks, and what gives the variables that the
// nodes use their types. A skeleton is never run.
//
//	func main() {                              func main() {
//		const n = 4                                const n = 4
//		config := readConfig()
//		x := make([]int, config.size)              x := make([]int, 0)
//		if config.fast {                           {
//			run(func(i int) { x[i] = n })              _ = func(i int) { x[i] = n }
//		}                                          }
//		serve(config)                              for {}
//	}                                          }

import (
	"go/ast"
	"go/token"
	"slices"
)

// wantNested wants a function literal or a local type, which is node, in the declaration d.
func (l *Loader) wantNested(d *decl, node ast.Node) {
	if slices.Contains(l.nested[d], node) {
		return
	}
	l.nested[d] = append(l.nested[d], node)
	l.grew = true
	l.use(d.file.pkg)
	if d.isFunc() {
		l.want(d, signature)
	}

	l.follow(d, node, deep)
	s := d.skeleton(l.nested[d])
	for _, code := range s.code() {
		l.follow(d, code, signature)
	}
	if s.needsWhole {
		l.want(d, shallow)
	}
}

// skeleton is what is kept of a declaration for the sake of some nodes in it.
type skeleton struct {
	wanted    []ast.Node
	variables map[token.Pos]string // the names of the local ones that the kept code uses, by where they are declared

	statements []ast.Stmt
	pieces     []piece // all that the statements are made of, in order
	needsWhole bool    // they would not type-check, as they use a variable of the same top-level declaration
}

// piece is some code of the declaration, or a word for how the code around it is put together.
type piece struct {
	code ast.Node
	word string
}

const (
	openScope  = "{"
	closeScope = "}"
)

// skeleton returns the skeleton of d that holds the wanted nodes.
func (d *decl) skeleton(wanted []ast.Node) *skeleton {
	s := &skeleton{wanted: wanted, variables: map[token.Pos]string{}}
	outer := d.node
	if fn, ok := outer.(*ast.FuncDecl); ok && fn.Body != nil {
		outer = fn.Body // which is one scope with the parameters
	}

	// The declaration of one variable may use others.
	for known := -1; known < len(s.variables); {
		known = len(s.variables)
		s.pieces = nil
		s.statements = s.keepIn(outer)
		for _, code := range s.code() {
			s.addVariablesOf(code, d.node)
		}
	}

	spec, isVariable := d.node.(*ast.ValueSpec)
	s.needsWhole = isVariable && s.usesAny(spec.Names...)
	return s
}

// code returns the parts of the declaration that the skeleton has.
func (s *skeleton) code() (all []ast.Node) {
	for _, p := range s.pieces {
		if p.code != nil {
			all = append(all, p.code)
		}
	}
	return all
}

// addVariablesOf notes the variables that code names, and that are declared elsewhere in outer.
func (s *skeleton) addVariablesOf(code, outer ast.Node) {
	for n := range ast.Preorder(code) {
		id, ok := n.(*ast.Ident)
		if !ok || id.Obj == nil || id.Obj.Kind != ast.Var {
			continue
		}
		if at := declaredAt(id); contains(outer, at) && !contains(code, at) {
			s.variables[at] = id.Name
		}
	}
}

// usesAny reports whether the skeleton needs a variable that one of the names declares.
func (s *skeleton) usesAny(names ...*ast.Ident) bool {
	return slices.ContainsFunc(names, func(id *ast.Ident) bool { return s.variables[id.Pos()] != "" })
}

func (s *skeleton) holdsWanted(n ast.Node) bool {
	return slices.ContainsFunc(s.wanted, func(w ast.Node) bool { return contains(n, w.Pos()) })
}

func (s *skeleton) addWord(word string) { s.pieces = append(s.pieces, piece{word: word}) }

func (s *skeleton) addCode(code ast.Node) { s.pieces = append(s.pieces, piece{code: code}) }

// keepIn returns the statements that stand for the inside of a scope. A wanted local type is kept as all types are.
func (s *skeleton) keepIn(scope ast.Node) (kept []ast.Stmt) {
	ast.Inspect(scope, func(n ast.Node) bool {
		if n == nil || n == scope {
			return true
		}
		if statement := s.keep(n); statement != nil {
			kept = append(kept, statement)
			return false
		}
		switch n.(type) {
		case *ast.DeclStmt, *ast.GenDecl, *ast.LabeledStmt: // which may declare a variable for the code after them
			return true
		}
		return s.holdsWanted(n)
	})
	return kept
}

// keep returns the statement that stands for all of n, or nil if there is none.
func (s *skeleton) keep(n ast.Node) ast.Stmt {
	switch n := n.(type) {
	case *ast.FuncLit:
		if slices.Contains(s.wanted, ast.Node(n)) {
			s.addCode(n)
			return assignToBlank(n)
		}

	case *ast.DeclStmt:
		if n.Decl.(*ast.GenDecl).Tok != token.VAR {
			s.addCode(n)
			return n
		}

	case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause:
		if s.holdsWanted(n) {
			return s.block(n)
		}
	}
	return s.keepDeclaration(n)
}

// block returns a block that stands for a scope.
func (s *skeleton) block(scope ast.Node) *ast.BlockStmt {
	s.addWord(openScope)
	defer s.addWord(closeScope)
	return blockAt(scope, s.keepIn(scope))
}

// skeletonBody returns a function body that holds the wanted nodes of d, or nil if none is wanted.
func (d *decl) skeletonBody(wanted []ast.Node) *ast.BlockStmt {
	if wanted == nil {
		return nil
	}
	return endlessBody(d.node, d.skeleton(wanted).statements)
}

// endlessBody returns a body for any function. One that has results must end in a return statement, or in a loop
// without an end.
func endlessBody(place ast.Node, statements []ast.Stmt) *ast.BlockStmt {
	forever := &ast.ForStmt{For: place.End() - 1, Body: &ast.BlockStmt{}}
	return blockAt(place, append(statements, forever))
}

// assignToBlank returns the statement "_ = x".
func assignToBlank(x ast.Expr) ast.Stmt {
	blank := &ast.Ident{Name: "_", NamePos: x.Pos()}
	return &ast.AssignStmt{Lhs: []ast.Expr{blank}, Tok: token.ASSIGN, TokPos: x.Pos(), Rhs: []ast.Expr{x}}
}

// blockAt returns a block of the statements that spans the same source as place.
func blockAt(place ast.Node, statements []ast.Stmt) *ast.BlockStmt {
	return &ast.BlockStmt{Lbrace: place.Pos(), List: statements, Rbrace: place.End() - 1}
}
