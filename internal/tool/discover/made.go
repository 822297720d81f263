package discover

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/compiler/source"
)

// made is a type that some code puts in an interface, or a function that it uses as a value.
//
// It may belong to another program than [Findings.Program], so it is compared by names and texts.
type made struct {
	typ types.Type // one of these is set
	fn  Func

	text string // which tells it from all others
	prog *source.Program
}

// makers holds the answers of this file and of library.go, which only data with interfaces or funcs asks for.
type makers struct {
	followed  map[string]bool   // the packages that the walk enters
	walked    []*ssa.Function   // all that it has entered
	byProgram []made            // in those
	byLibrary map[string][]made // by the text of the type that may hold them
}

// madeByProgram returns what the functions that the walk has entered make.
func (f *Findings) madeByProgram() []made {
	if f.byProgram == nil {
		f.byProgram = madeBy(f.Program, f.walked)
	}
	return f.byProgram
}

// madeBy returns what some functions make, in an order that depends only on the source.
func madeBy(prog *source.Program, funcs []*ssa.Function) []made {
	all := map[string]made{}
	for _, outer := range funcs {
		for instr := range instructionsOf(outer) {
			for _, m := range madeAt(prog, instr) {
				m.fn.Uses = union(all[m.text].fn.Uses, m.fn.Uses)
				slices.Sort(m.fn.Uses)
				all[m.text] = m
			}
		}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b made) int { return cmp.Compare(a.text, b.text) })
}

func madeAt(prog *source.Program, instr ssa.Instruction) []made {
	var all []made
	addFunc := func(v ssa.Value) {
		fn := funcMadeBy(instr.Parent(), v)
		text := fmt.Sprint("func ", fn.Function, " ", gotypes.TypeText(fn.Signature))
		all = append(all, made{fn: fn, text: text, prog: prog})
	}

	switch instr := instr.(type) {
	case *ssa.DebugRef:
		return nil
	case *ssa.MakeClosure:
		if !isUsedUp(instr) {
			addFunc(instr)
		}
		return all
	case *ssa.MakeInterface:
		if t := types.Default(instr.X.Type()); !isUsedUp(instr) {
			all = append(all, made{typ: t, text: "type " + gotypes.TypeText(t), prog: prog})
		}
	}
	for _, operand := range instr.Operands(nil) {
		if fn, ok := (*operand).(*ssa.Function); ok && !usesUp(instr, fn) {
			addFunc(fn)
		}
	}
	return all
}

// isUsedUp reports whether a value is used, and only in ways that keep it out of the program's data. Otherwise each
// call of fmt.Println would add to what an interface may hold.
func isUsedUp(v ssa.Value) bool {
	isUsed := false
	for _, instr := range *v.Referrers() {
		if _, isDebug := instr.(*ssa.DebugRef); isDebug {
			continue
		}
		if !usesUp(instr, v) {
			return false
		}
		isUsed = true
	}
	return isUsed
}

// keepNothing lists packages whose functions do not hand back what they are passed.
var keepNothing = []string{"fmt", "log", "log/slog", "testing", abi.ModulePath, algoPath}

// usesUp is [isUsedUp] for one instruction.
func usesUp(instr ssa.Instruction, v ssa.Value) bool {
	switch instr := instr.(type) {
	case ssa.CallInstruction:
		call := instr.Common()
		callee := call.StaticCallee()
		return !slices.Contains(call.Args, v) || callee != nil && slices.Contains(keepNothing, packagePath(callee))
	case *ssa.Panic:
		return true
	case *ssa.MakeInterface:
		return isUsedUp(instr)
	case *ssa.Store:
		slice := variadicSliceAt(instr.Addr)
		return slice != nil && isUsedUp(slice)
	}
	return false
}

// variadicSliceAt returns the slice of a call's variadic arguments, if one of them lies at an address.
func variadicSliceAt(address ssa.Value) *ssa.Slice {
	element, ok := address.(*ssa.IndexAddr)
	if !ok {
		return nil
	}
	array, ok := element.X.(*ssa.Alloc)
	if !ok || array.Comment != "varargs" {
		return nil
	}
	for _, instr := range *array.Referrers() {
		if slice, ok := instr.(*ssa.Slice); ok {
			return slice
		}
	}
	return nil
}

// fits reports whether an interface or a func of that type may hold it. For methods it compares only their names,
// since a type too many does no harm.
func (m made) fits(static types.Type) bool {
	switch static := static.Underlying().(type) {
	case *types.Signature:
		return m.typ == nil && m.fn.Signature.Variadic() == static.Variadic() &&
			gotypes.TypeText(m.fn.Signature) == gotypes.TypeText(static)
	case *types.Interface:
		return m.typ != nil && hasMethodsNamed(m.typ, static)
	}
	return false
}

func hasMethodsNamed(t types.Type, wanted *types.Interface) bool {
	methods := types.NewMethodSet(t)
	for method := range wanted.Methods() {
		if methods.Lookup(method.Pkg(), method.Name()) == nil {
			return false
		}
	}
	return true
}

// isRecognisable reports whether a launch could tell it from all others.
func (m made) isRecognisable() bool {
	if m.typ != nil {
		return m.prog.CheckType(m.typ) == nil
	}
	isLoopBody := strings.HasPrefix(m.fn.Synthetic, "range-over-func")
	return !isLoopBody && m.prog.CheckFunc(m.fn.Function, m.fn.Uses) == nil && m.prog.CheckType(m.fn.Signature) == nil
}
