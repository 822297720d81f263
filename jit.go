package weft

import (
	"errors"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/backend"
	"github.com/weft-gpu/weft/internal/compile"
	"github.com/weft-gpu/weft/internal/lower"
	"github.com/weft-gpu/weft/internal/source"
	"github.com/weft-gpu/weft/internal/toolkit"
)

type frontEnd = compile.Front

var errNoSource = source.ErrMissing

// analyse runs the front end on a kernel's source.
func analyse(k *Kernel, bindings []backend.Binding, needsToolkit bool) (*frontEnd, error) {
	o, err := k.options()
	if err != nil {
		return nil, err
	}
	if needsToolkit {
		if kit, err := toolkit.Find(); err == nil { // otherwise the stage that needs it says so
			kit.Preload()
		}
	}
	fn := source.FuncOf(k.fn)
	job := lower.Request{Options: o.Options, Links: o.links, Find: func(p *source.Program) (*ssa.Function, error) { return p.Func(fn) }}
	if job.Workspace, err = source.Running(fn); err != nil {
		return nil, err
	}
	for _, b := range bindings {
		bound := lower.Binding{Offset: b.Offset, Type: b.Type, Data: b.Data}
		if b.Func.IsValid() {
			bound.Func = new(source.FuncOf(b.Func))
		}
		job.Bindings = append(job.Bindings, bound)
	}
	front, err := compile.Analyse(job)
	return front, compileError(k.name, err)
}

func compileError(function string, err error) error {
	refused, ok := errors.AsType[*lower.Refused](err)
	if !ok {
		return err
	}
	if refused.Root != nil {
		function = compile.ShortName(refused.Root)
	}
	public := &CompileError{function: function}
	for _, p := range refused.Problems {
		public.Problems = append(public.Problems, Problem{p.Pos, p.Reason, p.Advice, p.Chain})
	}
	return public
}

// sourceParamNames returns the names of a kernel's parameters after the thread, if its source can be found.
func sourceParamNames(kernel reflect.Value) []string {
	fn := source.FuncOf(kernel)
	workspace, err := source.Running(fn)
	if err != nil {
		return nil
	}
	if names := workspace.ParamNames(fn); len(names) > 0 {
		return names[1:]
	}
	return nil
}
