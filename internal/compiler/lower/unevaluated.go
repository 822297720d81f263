package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// "If at most one iteration variable is present and x or len(x) is constant, the range expression is not evaluated."
// So "for i := range p.array" must not panic if p is nil. Go/ssa evaluates it all the same.

// findUnevaluated returns the instructions of such expressions.
func (f *function) findUnevaluated() map[ssa.Instruction]bool {
	if f.fn.Syntax() == nil {
		return nil
	}
	ranged := map[ast.Expr]bool{}
	ast.Inspect(f.fn.Syntax(), func(n ast.Node) bool {
		if loop, ok := n.(*ast.RangeStmt); ok && loop.Value == nil && f.hasConstantLength(loop.X) {
			ranged[ast.Unparen(loop.X)] = true
		}
		return true
	})

	skipped := map[ssa.Instruction]bool{}
	for instr := range instructionsOf(f.fn) {
		ref, ok := instr.(*ssa.DebugRef)
		if !ok || ref.IsAddr || !ranged[ref.Expr] {
			continue
		}
		if _, isArray := ref.X.Type().Underlying().(*types.Array); isArray || arrayBehind(ref.X.Type()) != nil {
			skipExpression(ref, skipped)
		}
	}
	return skipped
}

// hasConstantLength reports whether len(x) would be a constant, if x is an array or points to one.
func (f *function) hasConstantLength(x ast.Expr) bool {
	t := f.prog.Info.TypeOf(x)
	if pointer, isPointer := t.Underlying().(*types.Pointer); isPointer {
		t = pointer.Elem()
	}
	_, isArray := t.Underlying().(*types.Array) // which a type parameter is not
	return isArray && !f.callsOrReceives(x)
}

// callsOrReceives reports whether x has what keeps the length of an array from being constant.
func (f *function) callsOrReceives(x ast.Expr) (found bool) {
	ast.Inspect(x, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			found = found || f.prog.Info.Types[n].Value == nil && !f.prog.Info.Types[n.Fun].IsType()
		case *ast.UnaryExpr:
			found = found || n.Op == token.ARROW
		}
		return !found
	})
	return found
}

// skipExpression adds the instructions that serve only the expression which last marks the end of.
func skipExpression(last *ssa.DebugRef, skipped map[ssa.Instruction]bool) {
	all := last.Block().Instrs
	isUsed := func(user ssa.Instruction) bool { return !skipped[user] }
	for _, instr := range slices.Backward(all[:slices.Index(all, ssa.Instruction(last))+1]) {
		if pos := instr.Pos(); pos.IsValid() && (pos < last.Expr.Pos() || pos >= last.Expr.End()) {
			return
		}
		switch instr.(type) {
		case *ssa.DebugRef:
			skipped[instr] = true
		case *ssa.Store: // without calls, one within the expression can only fill a literal
			skipped[instr] = instr.Pos().IsValid()
		case *ssa.UnOp, *ssa.BinOp, *ssa.Field, *ssa.FieldAddr, *ssa.Index, *ssa.IndexAddr, *ssa.Slice, *ssa.Lookup,
			*ssa.TypeAssert, *ssa.Convert, *ssa.ChangeType, *ssa.SliceToArrayPointer:
			skipped[instr] = !slices.ContainsFunc(*instr.(ssa.Value).Referrers(), isUsed)
		}
	}
}
