package source

// A skeleton (nested.go) declares the variables that a literal captures, and needs only their types. What it can leave
// out of their values is host code that is not type-checked, and may be edited without a new compilation.

import (
	"go/ast"
	"go/token"
	"slices"
)

// keepDeclaration returns the statement that stands for n, if n declares a variable that is needed. Otherwise it
// returns nil.
func (s *skeleton) keepDeclaration(n ast.Node) ast.Stmt {
	switch n := n.(type) {
	case *ast.AssignStmt:
		if s.defines(n) {
			return s.keepDefinition(n)
		}
	case *ast.ValueSpec:
		if s.usesAny(n.Names...) {
			return s.keepSpec(n)
		}
	case *ast.FuncLit:
		if s.declaresParameter(n.Type) {
			return s.keepParameters(n)
		}
	case *ast.RangeStmt:
		if s.usesAny(namesAmong(n.Key, n.Value)...) {
			return s.keepRange(n)
		}
	case *ast.TypeSwitchStmt:
		if s.needsSymbolOf(n) {
			return s.keepTypeSwitch(n)
		}
	}

	if s.defines(initOf(n)) {
		return s.block(n)
	}
	return nil
}

// initOf returns the statement before the first semicolon of an if, a for or a switch, or nil.
func initOf(n ast.Node) ast.Stmt {
	switch n := n.(type) {
	case *ast.IfStmt:
		return n.Init
	case *ast.ForStmt:
		return n.Init
	case *ast.SwitchStmt:
		return n.Init
	case *ast.TypeSwitchStmt:
		return n.Init
	}
	return nil
}

// defines reports whether a statement, which may be nil, declares a needed variable with :=.
func (s *skeleton) defines(statement ast.Stmt) bool {
	assign, ok := statement.(*ast.AssignStmt)
	return ok && s.usesAny(namesAmong(assign.Lhs...)...)
}

func namesAmong(list ...ast.Expr) (names []*ast.Ident) {
	for _, x := range list {
		if id, ok := x.(*ast.Ident); ok {
			names = append(names, id)
		}
	}
	return names
}

func (s *skeleton) keepDefinition(n *ast.AssignStmt) ast.Stmt {
	// A name that was declared before keeps its type. It counts as a use, so that declaration is kept too.
	for _, name := range n.Lhs {
		s.addCode(name)
	}
	s.addWord(":=")
	kept := *n
	kept.Rhs = s.keepTypesOf(n.Rhs)
	return &kept
}

func (s *skeleton) keepSpec(n *ast.ValueSpec) ast.Stmt {
	s.addWord("var")
	for _, name := range n.Names {
		s.addCode(name)
	}
	kept := *n
	kept.Values = nil
	if n.Type != nil {
		s.addCode(n.Type)
	}
	if n.Type == nil || s.holdsWanted(n) {
		s.addWord("=")
		kept.Values = s.keepTypesOf(n.Values)
	}
	return &ast.DeclStmt{Decl: groupOf(token.VAR, &kept)}
}

func (s *skeleton) keepTypesOf(values []ast.Expr) (kept []ast.Expr) {
	for _, x := range values {
		kept = append(kept, s.keepTypeOf(x))
	}
	s.addWord(";")
	return kept
}

// keepTypeOf returns an expression of the same type as x. It is shorter if the syntax alone shows the type.
func (s *skeleton) keepTypeOf(x ast.Expr) ast.Expr {
	if !s.holdsWanted(x) {
		if short := s.shorten(x); short != nil {
			return short
		}
	}
	s.addCode(x)
	return x
}

// shorten is keepTypeOf for the expressions that can be shortened, and returns nil for others.
func (s *skeleton) shorten(x ast.Expr) ast.Expr {
	switch x := x.(type) {
	case *ast.FuncLit:
		s.addCode(x.Type)
		s.addWord("literal")
		return &ast.FuncLit{Type: x.Type, Body: endlessBody(x.Body, nil)}

	case *ast.CompositeLit:
		if array, ok := x.Type.(*ast.ArrayType); ok && is[*ast.Ellipsis](array.Len) {
			return nil
		}
		s.addCode(x.Type)
		s.addWord("composite")
		return &ast.CompositeLit{Type: x.Type, Lbrace: x.Lbrace, Rbrace: x.Rbrace}

	case *ast.UnaryExpr:
		if x.Op == token.AND && is[*ast.CompositeLit](x.X) {
			s.addWord("&")
			return &ast.UnaryExpr{OpPos: x.OpPos, Op: x.Op, X: s.keepTypeOf(x.X)}
		}

	case *ast.CallExpr:
		// Only the built-in make takes a type and more, so no other of that name need be ruled out.
		if len(x.Args) > 1 && (is[*ast.ArrayType](x.Args[0]) || is[*ast.MapType](x.Args[0])) {
			s.addCode(x.Args[0])
			s.addWord("make")
			kept := *x
			kept.Args = []ast.Expr{x.Args[0], &ast.BasicLit{ValuePos: x.Args[1].Pos(), Kind: token.INT, Value: "0"}}
			return &kept
		}
	}
	return nil
}

// declaresParameter reports whether a parameter or a result is needed.
func (s *skeleton) declaresParameter(t *ast.FuncType) bool {
	for at := range s.variables {
		if contains(t, at) {
			return true
		}
	}
	return false
}

func (s *skeleton) keepParameters(n *ast.FuncLit) ast.Stmt {
	s.addWord("func")
	s.addCode(n.Type)
	return assignToBlank(&ast.FuncLit{Type: n.Type, Body: endlessBody(n.Body, s.block(n.Body).List)})
}

func (s *skeleton) keepRange(n *ast.RangeStmt) ast.Stmt {
	s.addWord("for")
	for _, name := range namesAmong(n.Key, n.Value) {
		s.addCode(name)
	}
	s.addWord("range")
	kept := *n
	kept.X = s.keepTypeOf(n.X)
	kept.Body = s.block(n.Body)
	return &kept
}

// needsSymbolOf reports whether the v of "switch v := x.(type)" is needed. It goes by the name: the parser takes
// "v, ok := ..." in a clause for the declaration of another v, and the language does not.
func (s *skeleton) needsSymbolOf(n *ast.TypeSwitchStmt) bool {
	assign, ok := n.Assign.(*ast.AssignStmt)
	if !ok {
		return false
	}
	for at, name := range s.variables {
		if contains(n, at) && name == assign.Lhs[0].(*ast.Ident).Name && s.holdsWanted(n.Body) {
			return true
		}
	}
	return false
}

func (s *skeleton) keepTypeSwitch(n *ast.TypeSwitchStmt) ast.Stmt {
	s.addWord(openScope)
	defer s.addWord(closeScope)
	var before []ast.Stmt
	if n.Init != nil {
		before = s.keepIn(blockAt(n.Init, []ast.Stmt{n.Init}))
	}

	s.addWord("switch")
	s.addCode(n.Assign)
	kept := &ast.TypeSwitchStmt{Switch: n.Switch, Assign: n.Assign, Body: blockAt(n.Body, nil)}
	for _, statement := range n.Body.List {
		clause := *statement.(*ast.CaseClause)
		if !s.holdsWanted(statement) {
			continue
		}
		s.addWord("case")
		for _, t := range clause.List {
			s.addCode(t)
		}
		clause.Body = s.block(statement).List
		kept.Body.List = append(kept.Body.List, &clause)
	}
	return blockAt(n, slices.Concat(before, []ast.Stmt{kept}))
}
