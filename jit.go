//go:build !weft_nojit

package weft

import (
	"errors"
	"go/types"
	"reflect"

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

	workspace, err := source.Running(executable.FuncOf(job.Func))
	if err != nil {
		return nil, err
	}
	request := lower.Request{
		Options:   job.Settings.Options,
		Links:     job.Settings.Links,
		Workspace: workspace,
		Find:      funcFinder(job.Func),
	}
	for _, b := range job.Bindings {
		request.Bindings = append(request.Bindings, sourceBinding(b))
	}

	front, err := compiler.Analyse(request)
	return front, j.Explain(job.Name, err)
}

func (jit) Recall(memo abi.Memo, key string, funcs []executable.Func) (abi.Basis, bool) {
	return source.Recall(memo, key, funcs)
}

// sourceBinding tells the compiler how to find, in the source, the function or the type that an argument holds.
func sourceBinding(b abi.Binding) lower.Binding {
	bound := lower.Binding{Offset: b.Offset, Data: b.Data}
	if b.Func.IsValid() {
		bound.Func = funcFinder(b.Func)
	} else if b.Type != nil {
		bound.Type = func(p *source.Program) (types.Type, error) { return p.Type(b.Type) }
	}
	return bound
}

// funcFinder returns what looks up a func value, once the compiler has loaded the source.
func funcFinder(fn reflect.Value) func(*source.Program) (*ssa.Function, error) {
	described := executable.FuncOf(fn)
	return func(p *source.Program) (*ssa.Function, error) { return p.Func(described) }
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
