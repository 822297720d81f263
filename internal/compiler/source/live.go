package source

// The fields of a closure, and the entries of a dictionary, are in the order in which the Go compiler comes upon their
// uses (cmd/compile/internal/noder). That is the order of the source, with two differences.
//
// The body of a loop over a function comes before the function, since the compiler first makes a literal of it.
//
// And some code is never looked at: constants, types, arrays of which a loop needs only the length (length.go), and
// what simple rules show to be dead. Those rules are not the language's, and must be followed exactly:
//
//	if debug && x > 0 { use(y) }    with debug a false constant, mentions neither x nor y
//	if x > 0 && debug { use(y) }    mentions x
//	if (debug && x > 0) { use(y) }  mentions both

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
)

// walkLive calls visit for the expressions in a function's body that the Go compiler looks at, and in its order.
// With isCertain false, it depends on the flags of the build, or on finer points, whether the compiler does.
func (p *Program) walkLive(body *ast.BlockStmt, visit func(x ast.Expr, isCertain bool)) {
	w := liveWalker{info: p.Info, visit: visit}
	w.statements(body.List)
}

// liveWalker is copied for a part of the code in which its state differs.
type liveWalker struct {
	info  *types.Info
	visit func(x ast.Expr, isCertain bool)

	isInDoubt    bool
	isInLoopBody bool // of a loop over a function
}

func (w liveWalker) statements(list []ast.Stmt) {
	lastLabel := -1
	for i, s := range list {
		if _, ok := s.(*ast.LabeledStmt); ok {
			lastLabel = i
		}
	}

	for i, s := range list {
		w.walk(s)
		if i < lastLabel { // a goto may lead to the rest
			continue
		}
		if w.ends(s, false) {
			return
		}
		w.isInDoubt = w.isInDoubt || w.ends(s, true)
	}
}

// walk goes through nodes, of which any may be nil.
func (w liveWalker) walk(nodes ...ast.Node) {
	for _, n := range nodes {
		if n != nil {
			ast.Inspect(n, w.enter)
		}
	}
}

// enter reports whether all parts of n are still to be walked, in the order of the source.
func (w liveWalker) enter(n ast.Node) bool {
	switch n := n.(type) {
	case ast.Expr:
		return w.enterExpression(n)
	case *ast.GenDecl:
		return n.Tok == token.VAR
	case *ast.BlockStmt:
		w.statements(n.List)
	case *ast.CommClause:
		w.walk(n.Comm)
		w.statements(n.Body)
	case *ast.CaseClause:
		for _, x := range n.List {
			w.walk(x)
		}
		w.statements(n.Body)
	case *ast.IfStmt:
		w.ifStatement(n)
	case *ast.ForStmt:
		w.forStatement(n)
	case *ast.RangeStmt:
		w.rangeStatement(n)
	case *ast.SwitchStmt:
		w.switchStatement(n)
	default:
		return true
	}
	return false
}

func (w liveWalker) enterExpression(x ast.Expr) bool {
	if known := w.info.Types[x]; known.Value != nil || known.IsType() {
		return false
	}
	w.visit(x, !w.isInDoubt)

	switch x := x.(type) {
	case *ast.FuncLit:
		w.isInLoopBody = false
		w.statements(x.Body.List)
		return false
	case *ast.CallExpr:
		// In generic code these need not be constant, but they still use only the operand's type.
		return !slices.Contains([]string{"Sizeof", "Alignof", "Offsetof"}, builtinCalledBy(w.info, x))
	}
	return true
}

func (w liveWalker) ifStatement(s *ast.IfStmt) {
	outcome, operands := w.condition(s.Cond)
	w.walk(s.Init)
	w.walk(operands...)
	if outcome != never {
		w.walk(s.Body)
	}
	if outcome != always {
		w.walk(s.Else)
	}
}

func (w liveWalker) forStatement(s *ast.ForStmt) {
	w.walk(s.Init)
	if s.Cond != nil {
		outcome, operands := w.condition(s.Cond)
		w.walk(operands...)
		if outcome == never {
			return
		}
	}
	w.walk(s.Post, s.Body)
}

func (w liveWalker) rangeStatement(s *ast.RangeStmt) {
	w.walk(s.Key, s.Value)
	switch {
	case unevaluatedArray(w.info, s) != nil:
		w.walk(s.Body)
	case isFuncType(w.info.TypeOf(s.X)):
		inBody := w
		inBody.isInLoopBody = true
		inBody.walk(s.Body)
		w.walk(s.X)
	default:
		w.walk(s.X, s.Body)
	}
}

// isFuncType reports whether t is a func type, or a type parameter that only such types satisfy.
func isFuncType(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Signature:
		return true
	case *types.Interface:
		// Code ranges over t, so all of its types are alike. An embedded union may allow more than the others do.
		isLimited := false
		for embedded := range t.EmbeddedTypes() {
			if other, ok := embedded.Underlying().(*types.Interface); ok && other.IsMethodSet() {
				continue
			}
			if !isFuncType(embedded) {
				return false
			}
			isLimited = true
		}
		return isLimited
	case *types.Union:
		for term := range t.Terms() {
			if isFuncType(term.Type()) {
				return true
			}
		}
	}
	return false
}

func (w liveWalker) switchStatement(s *ast.SwitchStmt) {
	w.walk(s.Init, s.Tag)
	chosen, isKnown := w.chosenClause(s)
	if isKnown {
		if chosen != nil {
			w.statements(chosen.Body)
		}
		return
	}
	for _, clause := range s.Body.List {
		w.walk(clause)
	}
}

// chosenClause returns the one clause that runs, or nil if none does, where constants alone decide that.
func (w liveWalker) chosenClause(s *ast.SwitchStmt) (chosen *ast.CaseClause, isKnown bool) {
	tag := constant.MakeBool(true)
	if s.Tag != nil {
		tag = w.info.Types[s.Tag].Value
	}
	if tag == nil {
		return nil, false
	}

	for _, statement := range s.Body.List {
		clause := statement.(*ast.CaseClause)
		if clause.List == nil {
			chosen = clause
		}
		for _, x := range clause.List {
			value := w.info.Types[x].Value
			if value == nil {
				return nil, false
			}
			if constant.Compare(tag, token.EQL, value) {
				return clause, !fallsThrough(clause)
			}
		}
	}
	return chosen, chosen == nil || !fallsThrough(chosen)
}

func fallsThrough(clause *ast.CaseClause) bool {
	last := lastStatement(clause.Body)
	for {
		labeled, ok := last.(*ast.LabeledStmt)
		if !ok {
			branch, isBranch := last.(*ast.BranchStmt)
			return isBranch && branch.Tok == token.FALLTHROUGH
		}
		last = labeled.Stmt
	}
}

// lastStatement returns the last one that is not empty, or nil.
func lastStatement(list []ast.Stmt) ast.Stmt {
	for _, s := range slices.Backward(list) {
		if _, isEmpty := s.(*ast.EmptyStmt); !isEmpty {
			return s
		}
	}
	return nil
}

// truth is what the Go compiler knows about a condition.
type truth uint8

const (
	sometimes truth = iota
	always
	never
)

// condition returns what is known about x, and the operands that remain of it. It sees through && and ||, but not
// through parentheses.
func (w liveWalker) condition(x ast.Expr) (truth, []ast.Node) {
	if value := w.info.Types[x].Value; value != nil {
		if constant.BoolVal(value) {
			return always, nil
		}
		return never, nil
	}
	pair, ok := x.(*ast.BinaryExpr)
	if !ok || pair.Op != token.LAND && pair.Op != token.LOR {
		return sometimes, []ast.Node{x}
	}

	decisive := never // the value of one operand that settles the whole
	if pair.Op == token.LOR {
		decisive = always
	}
	left, operands := w.condition(pair.X)
	if left == decisive {
		return left, operands
	}
	right, more := w.condition(pair.Y)
	operands = append(operands, more...)
	if left != sometimes || right == decisive {
		return right, operands
	}
	return sometimes, operands
}

// ends reports whether the Go compiler takes the statements after s for dead. With orMay, it also reports the cases
// that depend on more: -cover parts a statement from its label, and a jump out of the body of a loop over a function
// becomes a return.
func (w liveWalker) ends(s ast.Stmt, orMay bool) bool {
	switch s := s.(type) {
	case *ast.ReturnStmt:
		return true
	case *ast.BranchStmt:
		return s.Tok == token.GOTO || orMay && w.isInLoopBody
	case *ast.LabeledStmt:
		return orMay && w.ends(s.Stmt, orMay)
	case *ast.BlockStmt:
		return w.ends(lastStatement(s.List), orMay)

	case *ast.ExprStmt:
		call, isCall := ast.Unparen(s.X).(*ast.CallExpr)
		return isCall && builtinCalledBy(w.info, call) == "panic"

	case *ast.IfStmt:
		outcome, _ := w.condition(s.Cond)
		return (outcome == never || w.ends(s.Body, orMay)) && (outcome == always || w.ends(s.Else, orMay))
	}
	return false
}
