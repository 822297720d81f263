package source

// In "for i := range grid.rows", where that is an array, Go evaluates nothing but the array's length. So a literal does
// not capture grid for the sake of such a loop. Go/ssa would still load it, from a variable that the func value lacks.

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
)

// foldLengths makes go/ssa take such loops for loops over a constant, where they name a variable from outside their
// function literal.
func (c *packageCheck) foldLengths() {
	info := c.program.Info
	for _, f := range c.files {
		ast.PreorderStack(f, nil, func(n ast.Node, stack []ast.Node) bool {
			loop, ok := n.(*ast.RangeStmt)
			if !ok {
				return true
			}
			if array := unevaluatedArray(info, loop); array != nil && namesCaptured(info, loop.X, stack) {
				length := types.TypeAndValue{Type: types.Typ[types.Int], Value: constant.MakeInt64(array.Len())}
				info.Types[loop.X] = length
				info.Types[ast.Unparen(loop.X)] = length
			}
			return true
		})
	}
}

// namesCaptured reports whether x names a variable that the innermost literal among the nodes around it would capture.
func namesCaptured(info *types.Info, x ast.Expr, around []ast.Node) bool {
	var innermost *ast.FuncLit
	for _, n := range around {
		if literal, ok := n.(*ast.FuncLit); ok {
			innermost = literal
		}
	}
	if innermost == nil {
		return false
	}
	for n := range ast.Preorder(x) {
		if id, ok := n.(*ast.Ident); ok && outerVariable(info, id, innermost) != nil {
			return true
		}
	}
	return false
}

// unevaluatedArray returns the type of the array that a loop ranges over, if the loop needs only its length.
func unevaluatedArray(info *types.Info, loop *ast.RangeStmt) *types.Array {
	t := info.TypeOf(loop.X)
	if t == nil || loop.Value != nil {
		return nil
	}
	array, ok := withoutPointer(t).Underlying().(*types.Array)
	if !ok || callsOrReceives(info, loop.X) {
		return nil
	}
	return array
}

// callsOrReceives is the test by which the length of an array is no constant.
func callsOrReceives(info *types.Info, x ast.Expr) (found bool) {
	ast.Inspect(x, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.UnaryExpr:
			found = found || n.Op == token.ARROW
		case *ast.CallExpr:
			isConstant := info.Types[n].Value != nil
			found = found || !isConstant && !info.Types[n.Fun].IsType()

			// The operand of another constant may still count, as in unsafe.Sizeof(f()).
			name := builtinCalledBy(info, n)
			return !isConstant || name != "len" && name != "cap"
		}
		return true
	})
	return found
}

// builtinCalledBy returns the name of the built-in function that a call is of, or "".
func builtinCalledBy(info *types.Info, call *ast.CallExpr) string {
	id, _ := calledName(call.Fun).(*ast.Ident)
	if builtin, ok := info.Uses[id].(*types.Builtin); ok {
		return builtin.Name()
	}
	return ""
}
