package writers

import (
	"go/ast"

	"golang.org/x/tools/go/ssa"
)

// starters returns the initialisation code of the variable's package that runs fn, and reports whether nothing else
// can run it. The list is of use only then. Seen holds the functions that this search has met.
func (a *analysis) starters(fn *ssa.Function, seen map[*ssa.Function]bool) (found []*ssa.Function, only bool) {
	isOwn := fn.Pkg == a.variable.Pkg
	if _, isInit := a.prog.InitOrder(fn); isInit || isLazyLiteral(fn) {
		return []*ssa.Function{fn}, isOwn
	}
	// A method may be called through an interface, and main is called by the runtime.
	if !isOwn || fn.Signature.Recv() != nil || fn.Name() == "main" {
		return nil, false
	}
	if seen[fn] {
		return nil, true // its callers count where it was first met
	}
	seen[fn] = true

	mentions := a.mentionsOf(fn.Object())
	if len(mentions) == 0 {
		return nil, false // it may be a test, or be what a tool compiles
	}
	for _, m := range mentions {
		if lazyArgument(m.user) == fn {
			found = append(found, fn)
			continue
		}
		if !onlyCalls(m.user, m.operand) || !runsInPlace(m.user.Parent()) {
			return nil, false
		}
		more, only := a.starters(m.root, seen)
		if !only {
			return nil, false
		}
		found = append(found, more...)
	}
	return found, true
}

// runsInPlace reports whether fn runs only while the declaration that holds it does. A literal that is called where
// it stands does. One that is stored or passed on may be called much later.
func runsInPlace(fn *ssa.Function) bool {
	if fn.Parent() == nil || isLazyLiteral(fn) {
		return true
	}
	// Go/ssa makes a function of the body of a loop over an iterator, and Go lets that run only during the loop.
	_, isLoopBody := fn.Syntax().(*ast.RangeStmt)
	return (isLoopBody || isOnlyCalled(fn)) && runsInPlace(fn.Parent())
}

// isOnlyCalled reports whether every use of a literal, or of a closure that is made of it, is a plain call.
func isOnlyCalled(literal ssa.Value) bool {
	for _, user := range *literal.Referrers() {
		closure, isClosure := user.(*ssa.MakeClosure)
		if isClosure && closure.Fn == literal {
			if !isOnlyCalled(closure) {
				return false
			}
		} else if !onlyCalls(user, literal) {
			return false
		}
	}
	return true
}

// onlyCalls reports whether user does no more with fn than call it. A go or a defer statement is not such a call.
func onlyCalls(user ssa.Instruction, fn ssa.Value) bool {
	if call, isCall := user.(*ssa.Call); isCall {
		return call.Call.Value == fn
	}
	return isDebugRef(user)
}
