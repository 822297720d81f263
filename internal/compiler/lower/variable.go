package lower

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/initvars"
	"github.com/weft-gpu/weft/internal/compiler/initvars/writers"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// A package variable that never changes once the program has started is a constant of the kernel. Even a constant
// table, such as those of math/bits, is filled by code as the program starts, so the compiler has to run that code:
//
//  1. At the first use of a variable, package writers finds all code that may write it. If that is only its initial
//     value and the init functions of its package, those are lowered like any other function. They may use more
//     variables in turn. For the time being, each use is an [ir.OpVariable].
//  2. When all bodies are built, package initvars interprets that code, in the order in which Go runs it.
//  3. What the code has left in each variable becomes the data of a global, and each use becomes its address.
//
// A variable that fails at any step gets a refusal. That counts only if the kernel can reach one of its uses, and the
// variable cannot be taken from the host instead; see live.go.

// packageVariables holds the package variables that the lowered code uses.
type packageVariables struct {
	variables  []*variable // in the order of their first uses
	variableOf map[*ssa.Global]*variable

	lazyInits  []*lazyInit // see once.go
	lazyInitOf map[*ssa.Global]*lazyInit
}

// variable is one of them.
type variable struct {
	ir.Variable      // its memory on the device, and its refusal if it has one
	writers.Findings // the code that may write it
	source           *ssa.Global
	hasDirective     bool
	address          *ir.Value // the parameter of the kernel's entry, if it is live
}

// maxConstantBytes is the size of a GPU's constant bank.
const maxConstantBytes = 64 << 10

// refuse notes why a kernel cannot use v, unless there is a reason already. The text follows the variable's name.
func (v *variable) refuse(advice, format string, args ...any) {
	if v.Refusal != nil {
		return
	}
	name := v.source.Pkg.Pkg.Name() + "." + v.source.Name()
	v.Refusal = &ir.Refusal{Reason: "package variable " + name + " " + fmt.Sprintf(format, args...), Advice: advice}
}

// variable returns the address of a package variable.
func (f *function) variable(g *ssa.Global) *ir.Value {
	v := f.variableOf[g]
	if v == nil {
		v = f.newVariable(g)
	}
	return f.Emit(ir.OpVariable, ir.Ptr, ir.Details{Aux: &v.Variable})
}

// newVariable takes the first step for g.
func (l *lowerer) newVariable(g *ssa.Global) *variable {
	held := l.layout(elemOf(g.Type()))
	global := &ir.Global{
		Name:     g.String(),
		Size:     held.size,
		Align:    max(held.align, sharedAlign), // so that it can be read 128 bits at a time, as shared memory can
		Variable: true,
	}
	v := &variable{Variable: ir.Variable{Global: global}, source: g}
	l.variables = append(l.variables, v)
	l.variableOf[g] = v

	l.applyVariableDirectives(v)
	switch {
	case l.isLive(g):
		l.makeLive(v)
	case describesCPU(g) && !l.Heap:
		v.refuse(l.variableAdvice(v.source), "describes the host's processor")
	case describesCPU(g):
		// It stays zero, which says that the processor has no special instructions.
	case isOfRuntime(g) || l.prog.SetByLinker(g):
		v.refuse(l.variableAdvice(v.source), "is set by the Go runtime or the linker")
	case held.size > initvars.MaxBytes:
		v.refuse("keep its data in a buffer, and pass that in",
			"takes %d bytes, and the limit is %d", held.size, initvars.MaxBytes)
	default:
		l.findWriters(v)
	}
	return v
}

// applyVariableDirectives follows the //weft: comments on the declaration of v.
func (l *lowerer) applyVariableDirectives(v *variable) {
	for _, comment := range l.prog.VariableDirectives(v.source) {
		switch word := strings.Fields(comment.Text)[0]; {
		case word == directivePrefix+"constant":
			v.Global.Space, v.hasDirective = ir.Constant, true
		case strings.HasPrefix(word, directivePrefix):
			v.hasDirective = true
			v.refuse("the only directive for variables is //weft:constant", "has the unknown directive %s", word)
		}
	}
}

// isOfRuntime reports whether g describes the host, or belongs to code that only the host can run.
func isOfRuntime(g *ssa.Global) bool {
	path := g.Pkg.Pkg.Path()
	return isHostOnly(path) || path == "internal/cpu"
}

// findWriters declares the functions that initialise v, or refuses v if other code may write it too.
func (l *lowerer) findWriters(v *variable) {
	_, found, err := l.writersOf(v.source)
	v.Findings = found
	if err != nil {
		v.refuse(l.variableAdvice(v.source), "is used by code that cannot be read: %v", err)
		return
	}
	if v.Later != nil {
		v.refuse(l.variableAdvice(v.source), "%s, so a kernel could see a stale value", l.describeWrite(v.Later))
		return
	}
	for _, fn := range v.AtInit {
		l.function(fn)
	}
}

// writersOf returns the function that holds g's initial value, or nil, and all code that may write g, with that one.
func (l *lowerer) writersOf(g *ssa.Global) (initial *ssa.Function, found writers.Findings, err error) {
	initial, initialErr := l.prog.Initialiser(g)
	found, findErr := writers.Find(l.prog, g)
	if initial != nil && !slices.Contains(found.AtInit, initial) {
		found.AtInit = append(found.AtInit, initial)
	}
	return initial, found, errors.Join(initialErr, findErr)
}

// describeWrite returns words such as "is written at table.go:12".
func (l *lowerer) describeWrite(w *writers.Write) string {
	verb := "may be written by way of"
	if w.Certain {
		verb = "is written at"
	}
	pos := l.prog.Fset.Position(w.Pos)
	return fmt.Sprintf("%s %s:%d", verb, filepath.Base(pos.Filename), pos.Line)
}

// initialiseVariables takes the second and the third step. Afterwards only the uses of refused variables are left as
// [ir.OpVariable].
func (l *lowerer) initialiseVariables(m *ir.Module) {
	l.refuseUnguarded()
	var usable []*variable
	for _, v := range l.variables {
		if v.Refusal == nil {
			usable = append(usable, v)
		}
	}

	machine := initvars.New()
	l.runInitialisation(machine, usable)
	l.runLazyInits(machine, usable)
	l.emptyLazyRuns(m)

	// A variable that never changes may still point to memory that does, as a slice whose elements are written later.
	// Other variables may point there too, so all such memory is marked before any variable is exported.
	for _, v := range usable {
		if v.Behind != nil {
			why := fmt.Errorf("what %s points to %s", v.source.Name(), l.describeWrite(v.Behind))
			machine.Spoil(v.Global, false, why)
		}
	}

	l.exportVariables(machine, usable)
	for _, f := range m.Funcs() {
		resolveVariables(f)
	}
}

// runInitialisation runs the code that initialises these variables. If a function cannot be run to its end, as when it
// reads a file, then the variables that it writes have no known value, but the others may still have.
func (l *lowerer) runInitialisation(machine *initvars.Machine, variables []*variable) {
	for _, fn := range l.initialisationOrder(variables) {
		err := machine.Run(l.funcs[fn])
		if err == nil {
			continue
		}
		for _, v := range variables {
			if slices.Contains(v.AtInit, fn) {
				machine.Spoil(v.Global, true, err)
			}
		}
	}
}

// initialisationOrder returns the functions that initialise these variables, each once, in the order in which Go runs
// them.
func (l *lowerer) initialisationOrder(variables []*variable) []*ssa.Function {
	var code []*ssa.Function
	for _, v := range variables {
		code = append(code, v.AtInit...)
	}
	slices.SortFunc(code, func(a, b *ssa.Function) int {
		orderOfA, _ := l.prog.InitOrder(a)
		orderOfB, _ := l.prog.InitOrder(b)
		return slices.Compare(orderOfA, orderOfB)
	})
	return slices.Compact(code)
}

// exportVariables gives the global of each variable the data that the machine holds for it, or refuses the variable.
func (l *lowerer) exportVariables(machine *initvars.Machine, variables []*variable) {
	var constantBytes int64
	for _, v := range variables {
		if err := machine.Export(v.Global); err != nil {
			v.refuse(l.variableAdvice(v.source), "has no value that is known when the kernel is compiled: %v", err)
		}
		constantBytes += v.Global.ConstantBytes()
		if v.Global.Space == ir.Constant && constantBytes > maxConstantBytes {
			v.refuse("use fewer or smaller variables with //weft:constant",
				"brings constant memory to %d bytes, and the limit is %d",
				constantBytes, maxConstantBytes)
		}
	}
}

// resolveVariables replaces each use in f of a variable that has its value by the address of its global.
func resolveVariables(f *ir.Func) {
	for v := range f.Values {
		if v.Op == ir.OpVariable && v.Refusal() == nil {
			v.ReplaceWith(f.Addr(v.Variable().Global))
		}
	}
	f.Commit()
}
