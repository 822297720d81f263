package discover

import (
	"go/types"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/compiler"
	"github.com/weft-gpu/weft/internal/compiler/lower"
	"github.com/weft-gpu/weft/internal/compiler/source"
)

// Analyse runs the compiler's front end on an instance.
//
// The compiler builds a program of its own, of what the kernel reaches. So it is not given functions and types,
// which belong to [Findings.Program], but ways to find their counterparts in its own.
func (f *Findings) Analyse(in *Instance) (*compiler.Front, error) {
	unrecognisable := f.checkRecognisable(in)
	find := func(p *source.Program) (*ssa.Function, error) {
		if unrecognisable != nil {
			return nil, unrecognisable // here a launch is refused too, and so in the same form
		}
		return p.ImportFunc(in.Function)
	}

	request := lower.Request{
		Workspace: f.Workspace,
		Find:      find,
		Captured:  in.captured(abi.Self, nil),
		Options:   in.Settings.Options,
		Links:     f.absoluteLinks(in.Settings.Links),
	}
	for _, b := range in.Bindings {
		bound := lower.Binding{Offset: b.Offset, Data: b.Data}
		switch {
		case b.Func.Function != nil:
			bound.Func = counterpartOfFunc(b.Func.Function)
			bound.Captured = in.captured(b.Offset, nil)
		case b.Type != nil:
			bound.Type = counterpartOfType(b.Type)
		}
		request.Bindings = append(request.Bindings, bound)
	}
	for _, t := range in.Data.Types {
		request.Types = append(request.Types, counterpartOfType(t))
	}
	for _, found := range in.Data.Funcs {
		static := gotypes.TypeText(found.Static)
		request.Funcs = append(request.Funcs, lower.Found{Static: static, Func: typedCounterpart(found.Func)})
	}
	return compiler.Analyse(request)
}

// Check returns why a launch of an instance would be refused, or nil. What the data only might hold does not count.
func (f *Findings) Check(in *Instance) error {
	front, err := f.Analyse(in)
	if err == nil {
		return checkTiles(in, front)
	}
	if len(in.Inner) == 0 {
		return err
	}
	// Code that is bound to a func cannot store it in the host's data, so a launch then takes it as data too.
	if _, asData := f.Analyse(in.innerAsData()); asData == nil && f.checkRecognisable(in) == nil {
		return nil
	}
	return err
}

func counterpartOfFunc(fn *ssa.Function) func(*source.Program) (*ssa.Function, error) {
	return func(p *source.Program) (*ssa.Function, error) { return p.ImportFunc(fn) }
}

func counterpartOfType(t types.Type) func(*source.Program) (types.Type, error) {
	return func(p *source.Program) (types.Type, error) { return p.ImportType(t) }
}

// absoluteLinks returns a copy of link inputs in which no path is relative. At run time a path counts from where the
// program runs. Source does not show where that is, so the package's folder stands in for it.
func (f *Findings) absoluteLinks(links []abi.Input) []abi.Input {
	_, _, dir := f.Workspace.Root()
	links = slices.Clone(links)
	for i, link := range links {
		if !filepath.IsAbs(link.Name) {
			links[i].Name = filepath.Join(dir, link.Name)
		}
	}
	return links
}
