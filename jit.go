//go:build !weft_nojit

package weft

import (
	"errors"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/progress"
	"github.com/weft-gpu/weft/internal/compiler"
	"github.com/weft-gpu/weft/internal/compiler/lower"
	"github.com/weft-gpu/weft/internal/compiler/source"
	"github.com/weft-gpu/weft/internal/host"
	"github.com/weft-gpu/weft/internal/nvidia/toolkit"
)

// jit implements host.Compiler with Weft's compiler. No other file of the package imports that, so leaving this
// one out, with the tag weft_nojit, leaves go/types and x/tools out of a program.
type jit struct{}

func (j jit) Analyse(job host.Job) (abi.Front, error) {
	defer progress.Start("translating %s", job.Name)()

	if job.NeedsToolkit {
		// NVIDIA's libraries load while the front end runs. If they are missing, the stage that needs them says so.
		if kit, err := toolkit.Find(); err == nil {
			kit.Preload()
		}
	}

	workspace, err := source.Running(job.Func)
	if err != nil {
		return nil, err
	}
	request := lower.Request{
		Options:   job.Settings.Options,
		Links:     job.Settings.Links,
		Workspace: workspace,
		Find:      funcFinder(job.Func),
		Captured:  capturedBy(&job.Subject, &job.Func, abi.Self, nil),
	}
	for _, b := range job.Bound {
		request.Bindings = append(request.Bindings, sourceBinding(&job.Subject, b))
	}
	for _, t := range job.Types {
		request.Types = append(request.Types, typeFinder(t))
	}
	for _, found := range job.Funcs {
		request.Funcs = append(request.Funcs, lower.Found{Static: found.Static, Func: typedFuncFinder(found.Func)})
	}

	front, err := compiler.Analyse(request)
	return front, j.Explain(job.Name, err)
}

func (jit) Recall(memo abi.Memo, key string, funcs []executable.Func) (abi.Basis, bool) {
	return source.Recall(memo, key, funcs)
}

func (jit) LinkAgain(fn executable.Func, file string) error {
	workspace, err := source.Running(fn)
	if err != nil {
		return err
	}
	return workspace.LinkAgain(file)
}

// sourceBinding tells the compiler how to find, in the source, the function or the type that an argument holds.
func sourceBinding(subject *abi.Subject, b abi.Fixed) lower.Binding {
	bound := lower.Binding{Offset: b.Offset, Data: b.Data}
	if b.Func != nil {
		bound.Func = funcFinder(*b.Func)
		bound.Captured = capturedBy(subject, b.Func, b.Offset, nil)
	} else if b.Type != nil {
		bound.Type = typeFinder(b.Type)
	}
	return bound
}

// capturedBy tells the compiler what the funcs and interfaces in a closure hold. Root and path lead to the closure.
func capturedBy(subject *abi.Subject, fn *executable.Func, root int64, path []uintptr) lower.Captured {
	return func(vars []executable.Variable) (map[int]lower.Inner, error) {
		if fn.Closure == nil { // finding the function has failed for that
			return nil, nil
		}
		places, err := fn.Closure.Locate(vars)
		known := map[int]lower.Inner{}
		for i, place := range places {
			field := append(slices.Clip(path), place.Offset)
			at := slices.IndexFunc(subject.Inner, func(in abi.Inner) bool { return in.Root == root && slices.Equal(in.Path, field) })
			switch {
			case at < 0:
			case subject.Inner[at].Func != nil:
				held := subject.Inner[at].Func
				known[i] = lower.Inner{Func: typedFuncFinder(*held), Captured: capturedBy(subject, held, root, field)}
			default:
				known[i] = lower.Inner{Type: typeFinder(subject.Inner[at].Type)}
			}
		}
		return known, err
	}
}

// funcFinder returns what looks up a func value, once the compiler has loaded the source.
func funcFinder(fn executable.Func) func(*source.Program) (*ssa.Function, error) {
	return func(p *source.Program) (*ssa.Function, error) { return p.Func(fn) }
}

// typedFuncFinder is funcFinder for a value whose type only the source tells.
func typedFuncFinder(fn executable.Func) lower.FuncFinder {
	return func(p *source.Program, sig *types.Signature) (*ssa.Function, error) { return p.FuncAs(fn, sig) }
}

func typeFinder(t reflect.Type) lower.TypeFinder {
	return func(p *source.Program) (types.Type, error) { return p.Type(t) }
}

func (jit) Explain(function string, err error) error {
	refused, ok := errors.AsType[*lower.Refused](err)
	if !ok {
		return err
	}
	if refused.Root != nil {
		function = compiler.ShortName(refused.Root)
	}

	public := &CompileError{function: function}
	for _, p := range refused.List() {
		public.Problems = append(public.Problems, Problem(p))
	}
	return public
}

func (jit) ParamNames(kernel reflect.Value) []string {
	fn := executable.FuncOf(kernel)
	workspace, err := source.Running(fn)
	if err != nil {
		return nil
	}
	names := workspace.ParamNames(fn)
	if len(names) == 0 {
		return nil
	}
	return names[1:] // the first is the thread
}
