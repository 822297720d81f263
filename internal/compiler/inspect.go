package compiler

import (
	"fmt"
	"go/ast"
	"go/types"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/lower"
	"github.com/weft-gpu/weft/internal/nvidia/toolkit"
)

// Types returns the source of each function that is compiled, with its signature and the types of its variables.
func (u *Unit) Types() (text string, err error) {
	defer catchFault(&err)
	// A front keeps no source, as that would hold the syntax of every package for the life of the program.
	lowered, err := lower.Lower(u.front.job)
	if err != nil {
		return "", err
	}

	var out strings.Builder
	lines := sourceLines{}
	for i, fn := range lowered.Funcs {
		if fn.Syntax() == nil || fn.Name() == "_" {
			continue
		}
		shownInParent := slices.Contains(lowered.Funcs, fn.Parent())
		if fn == lowered.Root || !lowered.Origins[i].Hidden && !shownInParent {
			annotate(&out, fn, lines)
		}
	}
	if out.Len() == 0 {
		return fmt.Sprintf("// %v %v has no Go body on a GPU\n", lowered.Root, lowered.Root.Signature), nil
	}
	return out.String(), nil
}

// annotate writes the source of fn, with a comment after each line that declares variables.
func annotate(out *strings.Builder, fn *ssa.Function, lines sourceLines) {
	start := fn.Prog.Fset.Position(fn.Syntax().Pos())
	end := fn.Prog.Fset.Position(fn.Syntax().End())
	fmt.Fprintf(out, "// %s\n// %s\n// %s:%d\n", fn, shortType(fn.Signature), start.Filename, start.Line)

	variables := declarations{}
	variables.addFunc(fn)
	for n := start.Line; n <= end.Line; n++ {
		out.WriteString(lines.line(start.Filename, n))
		if variables[n] != nil {
			out.WriteString(" // " + strings.Join(variables[n], ", "))
		}
		out.WriteString("\n")
	}
	out.WriteString("\n")
}

func shortType(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

// declarations lists the local variables that each line declares, as "name type".
type declarations map[int][]string

// addFunc adds the variables of fn and of the literals in it. Their types come from go/ssa and not from the syntax,
// so that those of generic code have the type arguments filled in.
func (d declarations) addFunc(fn *ssa.Function) {
	for _, b := range fn.Blocks {
		for _, instr := range b.Instrs {
			if ref, ok := instr.(*ssa.DebugRef); ok && namesLocalVariable(ref) {
				d.add(fn.Prog.Fset.Position(ref.Object().Pos()).Line, ref)
			}
		}
	}
	for _, literal := range fn.AnonFuncs {
		d.addFunc(literal)
	}
}

func namesLocalVariable(ref *ssa.DebugRef) bool {
	_, isName := ref.Expr.(*ast.Ident)
	v, isVariable := ref.Object().(*types.Var)
	return isName && isVariable && !v.IsField() && v.Kind() != types.ParamVar && v.Kind() != types.PackageVar
}

func (d declarations) add(line int, ref *ssa.DebugRef) {
	t := ref.X.Type()
	if ref.IsAddr {
		t = t.Underlying().(*types.Pointer).Elem()
	}
	text := ref.Object().Name() + " " + shortType(types.Default(t))
	if !slices.Contains(d[line], text) {
		d[line] = append(d[line], text)
	}
}

// sourceLines holds the lines of the files that have been asked for.
type sourceLines map[string][]string

// line returns line number n of a file, or "" if it cannot be read. The first line is 1.
func (s sourceLines) line(file string, n int) string {
	if s[file] == nil {
		text, _ := os.ReadFile(file) // a listing without the source is better than none
		s[file] = strings.Split(string(text), "\n")
	}
	if n < 1 || n > len(s[file]) {
		return ""
	}
	return strings.TrimRight(s[file][n-1], "\r")
}

// lineNote is how nvdisasm says which line the next instructions come from.
var lineNote = regexp.MustCompile(`(?m)^\s*//## File "(.*?)", line (\d+).*$`)

// SASS returns the machine code, with the line of source before each run of instructions.
func (u *Unit) SASS() (string, error) {
	text, err := u.disassemble("--print-code", "--print-line-info")
	if err != nil {
		return "", err
	}
	lines := sourceLines{}
	return lineNote.ReplaceAllStringFunc(text, func(note string) string {
		parts := lineNote.FindStringSubmatch(note)
		file := parts[1]
		n, _ := strconv.Atoi(parts[2]) // the pattern allows only digits
		comment := fmt.Sprintf("// %s:%d: %s", file, n, strings.TrimSpace(lines.line(file, n)))
		return strings.TrimRight(comment, ": ")
	}), nil
}

// FlowGraph returns the basic blocks of the machine code, for Graphviz.
func (u *Unit) FlowGraph() (string, error) {
	return u.disassemble("--output-control-flow-graph-with-basic-blocks")
}

// disassemble runs nvdisasm on the variant, with lines added if it has none. That changes no instruction.
func (u *Unit) disassemble(options ...string) (string, error) {
	kit, err := toolkit.Find()
	if err != nil {
		return "", err
	}
	// Say that the tool is missing before compiling for it. A device function gets the link's error instead.
	if u.front.IsKernel {
		if _, err := kit.Path(toolkit.Nvdisasm); err != nil {
			return "", err
		}
	}

	withLines := u
	if !u.program.HasLines {
		to := u.target
		to.withLines = true
		withLines, err = u.front.variant(u.launch, u.sample, to)
		if err != nil {
			return "", err
		}
	}
	linked, err := withLines.Link(nil)
	if err != nil {
		return "", err
	}
	return kit.Disassemble(linked.Image, options...)
}

// Unsupported lists what a GPU cannot run and has become a panic, by line.
func (u *Unit) Unsupported() string {
	var out strings.Builder
	for _, p := range u.front.excused {
		fmt.Fprintf(&out, "%s:%d: %s\n", p.Pos.Filename, p.Pos.Line, p.Reason)
	}
	return out.String()
}

// Checks lists the run-time checks that remain, by line.
func (u *Unit) Checks() string {
	var out strings.Builder
	for _, c := range u.checks {
		fmt.Fprintf(&out, "%s:%d: %s; %s\n", c.File, c.Line, c.Failure, c.Place)
	}
	return out.String()
}

// Allocations lists what takes memory from the heap, by line.
func (u *Unit) Allocations() string {
	var out strings.Builder
	for _, a := range u.front.allocations {
		fmt.Fprintf(&out, "%s:%d: %s\n", a.File, a.Line, a.What)
	}
	return out.String()
}
