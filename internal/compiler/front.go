package compiler

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/lower"
	"github.com/weft-gpu/weft/internal/compiler/nvvm"
	"github.com/weft-gpu/weft/internal/compiler/nvvm/link"
	"github.com/weft-gpu/weft/internal/compiler/source"
)

// Front is a function that has been accepted, and from which variants can be made. It is safe for concurrent use.
type Front struct {
	abi.Info
	IsKernel bool
	Spans    []source.Span   // of the user's source that it is made from
	Program  *source.Program // that source; nil but for tools, so that a running program does not hold on to it

	// LiveVariables are the package variables of Program that a launch passes.
	LiveVariables []*ssa.Global

	job      lower.Request
	switches switches
	module   *ir.Module // which is never changed: each variant works on a copy
	types    map[int64]*record.Type
	excused  []ir.Problem   // see [lower.Result.Excused]
	loader   *source.Loader // which knows what has been read of the source

	allocations []analysis.Allocation
}

// ShortName returns the name of fn and of its type arguments, with each package by its last name only.
func ShortName(fn *ssa.Function) string { return nvvm.WithoutPaths(fn.String()) }

// Analyse runs the front end. Code that a GPU cannot run gives a [lower.Refused].
func Analyse(job lower.Request) (front *Front, err error) {
	defer catchFault(&err)
	front = &Front{job: job}
	front.job.Variables = false
	if front.switches, err = readSwitches(); err != nil {
		return nil, err
	}
	if front.job.Links, err = loadInputs(job.Links); err != nil {
		return nil, fmt.Errorf("the option Link: %w", err)
	}

	// What is accepted must not depend on the option Optimize. So that is always decided on optimised code,
	// and the work starts again if the user wants the code as it was written.
	//
	// A heap costs registers, so the first attempt does without: it inlines more, and cuts off paths to a panic.
	err = front.accept()
	if _, isRefused := errors.AsType[*lower.Refused](err); isRefused {
		front.job.Heap = true
		err = front.accept()
	}
	if err != nil {
		return nil, err
	}
	if !job.Optimize && !front.module.IsOfTiles() { // whose calls must be inlined in any case
		if err := front.lowerAsWritten(); err != nil {
			return nil, err
		}
	}
	return front, nil
}

func loadInputs(inputs []abi.Input) ([]abi.Input, error) {
	var loaded []abi.Input
	for _, in := range inputs {
		in, err := abi.Load(in)
		if err != nil {
			return nil, err
		}
		loaded = append(loaded, in)
	}
	return loaded, nil
}

// lower translates the function anew, and returns a pipeline for the result.
func (f *Front) lower() (*lower.Result, *pipeline, error) {
	lowered, err := lower.Lower(f.job)
	if err != nil {
		return nil, nil, err
	}
	f.module = lowered.Module
	f.types = lowered.Types
	f.excused = lowered.Excused

	p := newPipeline(f.module, f.job.Options, f.switches)
	p.dump(lowering, "No pass has run yet.")
	p.checkpoint(lowering)
	return lowered, p, nil
}

// accept lowers and inlines the function, refuses it if a GPU cannot run it, and finds what the host must know.
func (f *Front) accept() error {
	lowered, p, err := f.lower()
	if err != nil {
		return err
	}
	p.options.Optimize = true
	p.hoists = f.job.Optimize && !f.job.ReadsInPlace // code as written must have the same parameters
	p.run(measuring, settling, accepting)
	if len(lowered.NextLive) > 0 && p.pointers.MixesGlobals(f.module) {
		f.job.Live = f.job.Live.With(lowered.NextLive)
		return f.accept()
	}
	if len(p.problems) > 0 {
		return &lower.Refused{Problems: p.problems, Root: lowered.Root}
	}
	f.Facts = analysis.Facts(f.module, p.knownPointers())
	if intrinsic.VisitorsOf(f.module.Funcs()).NeedKeeper() {
		f.SharedBytes += ir.Departures.Size
	}
	if f.job.Cluster > 0 { // the grid must stay as the program has given it
		f.Independent, f.IgnoresBlocks = false, false
	}
	f.describe(lowered)
	f.Loop = analysis.LoopShape(f.module.Entry, f.job.Loop)
	f.Reach = analysis.Reach(f.module, p.knownPointers(), f.job.Options)
	f.support(p)
	return nil
}

// support ends the front end's work.
func (f *Front) support(p *pipeline) {
	f.allocations = analysis.Allocations(f.module)
	p.run(supporting)
	if kernel := f.module.Entry.Kernel; kernel != nil {
		f.Params, f.Tiles = kernel.Params, kernel.Tiles
	}
	p.checkpoint("the front end")
	p.reportTimes()
}

// lowerAsWritten does the least that the function needs in order to run, so that a debugger shows it as it is.
func (f *Front) lowerAsWritten() error {
	f.job.Variables = f.job.Debug
	lowered, p, err := f.lower()
	if err != nil {
		return err
	}
	p.run(settling)
	if len(p.problems) > 0 {
		return &lower.Refused{Problems: p.problems, Root: lowered.Root}
	}
	f.support(p)
	return nil
}

// Describe returns what holds for every variant.
func (f *Front) Describe() *abi.Info { return &f.Info }

// Remember implements [abi.Front].
func (f *Front) Remember(memo abi.Memo, key string, funcs []source.Func) abi.Basis {
	return f.loader.Remember(memo, key, funcs)
}

func (f *Front) describe(lowered *lower.Result) {
	f.Name = ShortName(lowered.Root)
	f.Spans = lowered.Program.Spans(lowered.Funcs)
	f.loader = lowered.Program.Loader()
	if lowered.Program.IsOfTool() {
		f.Program, f.LiveVariables = lowered.Program, lowered.Live
	}
	f.Files = f.linkedFiles()
	f.IsKernel = f.module.Entry.Kernel != nil
	for _, origin := range lowered.Origins {
		isLiteral := strings.Contains(origin.Name, ".func")
		isRangeBody := strings.Contains(origin.Name, "-range")
		if isLiteral || isRangeBody {
			f.Funcs = append(f.Funcs, abi.Literal{Name: origin.Name, Pos: origin.Pos})
		}
	}
}

// linkedFiles returns the files that the machine code depends on besides the Go source.
func (f *Front) linkedFiles() []abi.File {
	externs := link.FindForeign(f.module).Externs
	if len(externs) == 0 { // then nothing is linked, whatever the options say
		return nil
	}
	inputs := slices.Clone(f.job.Links)
	for _, in := range externs {
		inputs = append(inputs, in.Extern.Inputs...)
	}
	return abi.Files(inputs)
}
