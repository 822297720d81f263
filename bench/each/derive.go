package each

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// A kernel becomes a function that takes a job's arguments, and returns a loop that captures them:
//
//	func Scale(t gpu.Thread, a float32, x []float32) {    func loopOfScale(args []any, threads gpu.Dim) each.Loop {
//		if i := t.Global().X; i < len(x) {                    a := args[0].(float32)
//			x[i] *= a                                         xBuffer := each.Buffer[float32](args[1])
//		}                                                     return each.Loop{Cols: threads.X, Body: func(loopX int) {
//	}                                                             x := xBuffer.Elems()
//	                                                              if i := loopX; i < len(x) {
//	                                                                  ...
//
// The loop has an iteration for each thread of the grid, so it keeps the kernel's own test of its index. A grid of two
// or three axes becomes an Each2 or an Each3. A loop over t.Stride(n) becomes n iterations.

// derivation is the work on one kernel.
type derivation struct {
	source string // of its file, whose first byte has position 1
	kernel *ast.FuncDecl
	thread string // the name of the first parameter

	edits     []edit
	axes      int      // how many of the grid's it uses
	stride    ast.Expr // the argument of its call of Stride, if any
	obstacles []string // the calls that no loop can make

	captures []string          // statements before the loop
	prologue []string          // statements at the start of its body
	lengths  map[string]string // from "len(x)" or "v.Len()" to what gives that outside the body
}

// edit replaces the text of a node.
type edit struct {
	node ast.Node
	text string
}

// isKernel reports whether a function is exported, and takes a thread first.
func isKernel(f *ast.FuncDecl) bool {
	params := f.Type.Params.List
	return f.Recv == nil && f.Name.IsExported() && len(params) > 0 && types.ExprString(params[0].Type) == "gpu.Thread"
}

// derive returns the source of a kernel's loop form, or else what keeps it from having one.
func derive(source string, kernel *ast.FuncDecl) (form, obstacle string) {
	d := &derivation{
		source:  source,
		kernel:  kernel,
		thread:  kernel.Type.Params.List[0].Names[0].Name,
		axes:    1,
		lengths: map[string]string{},
	}
	ast.Inspect(kernel.Body, d.visit)
	if d.obstacles != nil {
		slices.Sort(d.obstacles)
		return "", strings.Join(slices.Compact(d.obstacles), ", ")
	}

	index := 0
	for _, field := range kernel.Type.Params.List[1:] {
		for _, name := range field.Names {
			d.capture(name.Name, field.Type, fmt.Sprintf("args[%d]", index))
			index++
		}
	}
	return d.function(), ""
}

// visit replaces the uses of the thread that a loop's index can stand for, and notes all others as obstacles.
func (d *derivation) visit(node ast.Node) (descend bool) {
	switch node := node.(type) {
	case *ast.SelectorExpr:
		// The kernels that take Z from the block's index have blocks of one plane.
		called, axis := types.ExprString(node.X), node.Sel.Name
		if called == d.thread+".Global()" || (called == d.thread+".BlockIdx()" && axis == "Z") {
			d.axes = max(d.axes, 1+strings.Index("XYZ", axis))
			d.edits = append(d.edits, edit{node, "loop" + axis})
			return false
		}

	case *ast.RangeStmt:
		if call, ok := node.X.(*ast.CallExpr); ok && types.ExprString(call.Fun) == d.thread+".Stride" {
			d.stride = call.Args[0]
			body := fmt.Sprintf("{\n%s := loopX\n%s\n}", node.Key, d.text(node.Body, nil))
			d.edits = append(d.edits, edit{node, body})
			return false
		}

	case *ast.CallExpr:
		if types.ExprString(node) == d.thread+".Global()" {
			d.axes = 3
			d.edits = append(d.edits, edit{node, "gpu.Dim{X: loopX, Y: loopY, Z: loopZ}"})
			return false
		}
		callee, _, _ := strings.Cut(types.ExprString(node.Fun), "[")
		takesThread := len(node.Args) > 0 && types.ExprString(node.Args[0]) == d.thread
		if takesThread || strings.HasPrefix(callee, d.thread+".") {
			d.obstacles = append(d.obstacles, callee)
		}
	}
	return true
}

// capture adds the statements that give the body a variable in the place of a parameter.
func (d *derivation) capture(name string, typ ast.Expr, arg string) {
	buffer := name + "Buffer"
	add := func(list *[]string, format string, args ...any) { *list = append(*list, fmt.Sprintf(format, args...)) }

	switch typ := typ.(type) {
	case *ast.ArrayType:
		add(&d.captures, "%s := each.Buffer[%s](%s)", buffer, types.ExprString(typ.Elt), arg)
		add(&d.prologue, "%s := %s.Elems()", name, buffer)
		d.lengths["len("+name+")"] = buffer + ".Len()"

	case *ast.StarExpr:
		add(&d.captures, "%s := each.Buffer[%s](%s)", buffer, types.ExprString(typ.X), arg)
		add(&d.prologue, "%s := &%s.Elems()[0]", name, buffer)

	case *ast.IndexExpr: // gpu.View2[T] or gpu.View3[T]
		view := strings.TrimPrefix(types.ExprString(typ.X), "gpu.")
		shape := []string{name + "Rows", name + "Cols"}
		if view == "View3" {
			shape = slices.Insert(shape, 0, name+"Planes")
		}
		sizes := strings.Join(shape, ", ")
		add(&d.captures, "%s, %s := each.%s[%s](%s)", buffer, sizes, view, types.ExprString(typ.Index), arg)
		add(&d.prologue, "%s := gpu.New%s(%s.Elems(), %s)", name, view, buffer, sizes)
		d.lengths[name+".Len()"] = "(" + strings.Join(shape, "*") + ")"

	default:
		add(&d.captures, "%s := %s.(%s)", name, arg, types.ExprString(typ))
	}
}

// function returns the source of the whole form.
func (d *derivation) function() string {
	var loop string
	switch {
	case d.stride != nil:
		loop = fmt.Sprintf("Cols: %s, Body: func(loopX int) {", d.outsideBody(d.stride))
	case d.axes == 1:
		loop = "Cols: threads.X, Body: func(loopX int) {"
	case d.axes == 2:
		loop = "Rows: threads.Y, Cols: threads.X, Body: func(loopY, loopX int) {"
	default:
		loop = "Planes: threads.Z, Rows: threads.Y, Cols: threads.X, Body: func(loopZ, loopY, loopX int) {"
	}
	lines := slices.Concat(
		[]string{"func loopOf" + d.kernel.Name.Name + "(args []any, threads gpu.Dim) each.Loop {"},
		d.captures,
		[]string{"return each.Loop{" + loop},
		d.prologue,
		[]string{d.text(d.kernel.Body, d.edits), "}}", "}\n"},
	)
	return strings.Join(lines, "\n")
}

// outsideBody returns an expression of the kernel's lengths in a form that the host can work out.
func (d *derivation) outsideBody(expr ast.Expr) string {
	var edits []edit
	ast.Inspect(expr, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok && d.lengths[types.ExprString(call)] != "" {
			edits = append(edits, edit{call, d.lengths[types.ExprString(call)]})
		}
		return true
	})
	return d.text(expr, edits)
}

// text returns the source of a node, with some edits inside it that do not overlap.
func (d *derivation) text(node ast.Node, edits []edit) string {
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.node.Pos(), b.node.Pos()) })
	var out strings.Builder
	at := node.Pos()
	for _, e := range edits {
		out.WriteString(d.source[at-1:e.node.Pos()-1] + e.text)
		at = e.node.End()
	}
	return out.String() + d.source[at-1:node.End()-1]
}
