package lower

import (
	"errors"
	"go/types"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/devrt"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/source"
)

// Request says what to lower.
//
// The program may be built several times, each time with more of the source, and the functions and types of one
// build mean nothing in the next. That is why a request holds ways to find them rather than the things themselves.
type Request struct {
	Workspace *source.Workspace                            // where the source is
	Find      func(*source.Program) (*ssa.Function, error) // gives the kernel or the device function
	Bindings  []Binding                                    // one for each func or interface in a kernel's arguments
	Captured  Captured                                     // by the kernel itself

	// Types and Funcs are what the host has found in the other interfaces and funcs that the kernel reaches.
	Types []TypeFinder
	Funcs []Found

	// Live has package variables that the kernel takes from the host. Lowering adds those that cannot be constants.
	Live Live

	abi.Options
	Links     []abi.Input // inputs of the link, besides those that declarations name
	Variables bool        // keep a copy of each variable in memory, for debuggers
	Heap      bool        // the kernel may allocate

	hostOnce bool // each sync.Once is the host's; see hostonce.go
}

// Binding fixes what a func or an interface in a kernel's arguments holds. That is nil if neither Func nor Type is set.
type Binding struct {
	Offset int64                                        // of the func or the interface in the argument frame
	Func   func(*source.Program) (*ssa.Function, error) // gives the function that a func holds
	Type   func(*source.Program) (types.Type, error)    // gives the dynamic type of an interface
	Data   int64                                        // the offset of the interface's value in the frame

	Captured Captured // by the function
}

// Result is a lowered kernel or device function.
type Result struct {
	Module  *ir.Module
	Types   map[int64]*record.Type // those whose values the code records for the host, by their keys
	Program *source.Program        // the build that Root and Funcs belong to
	Root    *ssa.Function          // the function that was asked for
	Funcs   []*ssa.Function        // all that were lowered from their source
	Origins []*ir.Origin           // one for each of Funcs
	Excused []ir.Problem           // what the option PanicIfUnsupported has turned into panics

	// Live has the package variables that the kernel takes from the host. NextLive names those to add if the passes
	// find that pointers into the others meet the host's data.
	Live     []*ssa.Global
	NextLive []string
}

// Refused is the error for code that a GPU cannot run.
type Refused struct {
	Problems []ir.Problem
	Root     *ssa.Function // the function that was asked for, or nil if it was not found
}

func (r *Refused) Error() string { return abi.ProblemsText(r.List()) }

// List returns the problems as plain data.
func (r *Refused) List() []abi.Problem {
	var list []abi.Problem
	for _, p := range r.Problems {
		list = append(list, abi.Problem{Pos: p.Pos, Reason: p.Reason, Advice: p.Advice, Chain: p.Chain})
	}
	return list
}

// Lower translates a kernel or a device function, and all that it reaches.
func Lower(r Request) (*Result, error) {
	loader := r.Workspace.NewLoader(source.Config{Opaque: r.isOpaque, Runtime: devrt.Source()})
	recovers := false
	for {
		prog, err := loader.Build()
		if err != nil {
			return nil, err
		}
		result, err := r.attempt(prog, &recovers)
		for !loader.Grew() && r.learnsFrom(err) {
			result, err = r.attempt(prog, &recovers)
		}

		// To save time, the loader type-checks only the declarations that have been asked for. If this attempt has
		// asked for more, then its outcome means nothing, even if that is an error.
		if loader.Grew() {
			continue
		}
		if bad, ok := errors.AsType[*source.ValueError](err); ok {
			refusal := ir.Refusal{Reason: bad.Reason, Advice: bad.Advice}
			err = &Refused{Problems: []ir.Problem{{Refusal: refusal, Pos: bad.Pos}}}
		}
		return result, err
	}
}

// learnsFrom reports whether an attempt has ended because the next must differ, and changes the request for that.
func (r *Request) learnsFrom(err error) bool {
	if more, ok := errors.AsType[liveError](err); ok {
		r.Live = r.Live.With(more)
		return true
	}
	if errors.Is(err, errHostOnce) {
		r.hostOnce = true
		return true
	}
	return false
}

// attempt lowers with as much of the program as has been loaded. If that meets recover for the first time, it notes so
// in recovers, and starts again.
func (r Request) attempt(prog *source.Program, recovers *bool) (*Result, error) {
	for {
		l := newLowerer(r, prog)
		l.recovers = *recovers
		result, err := l.run()
		if !l.missedRecover() {
			return result, err
		}
		*recovers = true
	}
}

// lowerer holds what the functions of one module share.
type lowerer struct {
	Request
	prog    *source.Program
	ofTiles bool // the kernel is a function of tiles

	funcs   map[*ssa.Function]*ir.Func   // the functions that have been declared
	origins map[*ssa.Function]*ir.Origin // how they appear in a stack
	pending []func()                     // each builds the body of a function that has only been declared
	lowered []*ssa.Function              // those whose bodies come from their source
	size    int                          // the instructions in all bodies so far

	layouts    typeutil.Map              // the *layout of each type
	strings    map[string]*ir.Global     // the bytes of each string constant
	shared     map[sharedKey]*sharedSite // the calls of gpu.Shared
	externs    int                       // how many calls of C functions there are, to give each a name
	panicTexts map[*ir.Block]string      // for a block that ends in a panic, the message if there is no better one

	deferredCalls []*ir.Block // those in which deferred calls are made

	recovery
	dynamic
	encoding
	packageVariables
	hostData
	mapTables
	goroutines
	formatting
}

func newLowerer(r Request, prog *source.Program) *lowerer {
	return &lowerer{
		Request:    r,
		prog:       prog,
		funcs:      map[*ssa.Function]*ir.Func{},
		origins:    map[*ssa.Function]*ir.Origin{},
		strings:    map[string]*ir.Global{},
		shared:     map[sharedKey]*sharedSite{},
		panicTexts: map[*ir.Block]string{},
		recovery:   recovery{written: map[*ir.Func]bool{}, offers: map[*ir.Value]*ir.Value{}},
		dynamic: dynamic{
			staticClosures: map[*ssa.Function]*ir.Global{},
			methodsCalled:  map[int64][]*ssa.Function{},
			queriesByKind:  map[string]*typeutil.Map{},
		},
		packageVariables: packageVariables{variableOf: map[*ssa.Global]*variable{}},
		goroutines:       goroutines{joined: map[ssa.Instruction]bool{}, direct: map[*ssa.CallCommon]bool{}},
		hostData:         hostData{unseen: map[*ssa.Function]bool{}},
	}
}

// run makes one attempt, with as much of the program as has been loaded.
func (l *lowerer) run() (*Result, error) {
	root, err := l.Find(l.prog)
	if err != nil {
		return nil, err
	}
	if err := l.addFoundTypes(); err != nil {
		return nil, err
	}
	module, err := l.declareModule(root)
	if err != nil {
		return nil, err
	}

	var planned *planner
	for len(l.pending) > 0 {
		l.buildBodies()
		if l.tooLarge() {
			return nil, &Refused{Problems: []ir.Problem{module.TooLarge()}, Root: root}
		}
		if l.prog.Incomplete() || l.missedRecover() {
			return nil, source.ErrNotLoaded
		}
		if planned = l.planReach(root); planned.err != nil {
			return nil, planned.err
		}
	}
	if planned.Plan != nil {
		module.Entry.Kernel.Reach = planned.Plan
		module.Entry.Kernel.OverrunsSlices = planned.overrunsSlices
	}

	l.judgeGoroutines()
	l.unalignBarriers(module)
	l.makeCatchable()
	l.initialiseVariables(module)
	l.allowGoroutines()
	l.startHashingAddresses()
	l.passLiveVariables(module)
	problems := l.refusals(module)
	if more := l.refusedButMayBeLive(module); len(more) > 0 {
		return nil, liveError(more)
	}
	if planned.meetsOnce && !l.hostOnce && !l.makesOnce() {
		return nil, errHostOnce
	}
	var excused []ir.Problem
	if l.excusesProblems() {
		excused, problems = problems, nil
		panicAtRefusals(module)
	}
	if len(problems) > 0 {
		planned.explain(module)
	}
	if problems = append(planned.problems, problems...); len(problems) > 0 {
		return nil, &Refused{Problems: problems, Root: root}
	}

	result := &Result{Module: module, Types: l.described, Program: l.prog, Root: root, Funcs: l.lowered}
	for _, v := range l.liveVariables() {
		result.Live = append(result.Live, v.source)
	}
	result.NextLive = l.likeliestToMeetHost(module)
	result.Excused = excused
	for _, fn := range l.lowered {
		result.Origins = append(result.Origins, l.origin(fn))
	}
	return result, nil
}

// declareModule declares the functions from which all others are reached.
func (l *lowerer) declareModule(root *ssa.Function) (*ir.Module, error) {
	module := new(ir.Module)
	var err error
	switch {
	case l.Loop.IsSet():
		module.Entry, err = l.loopEntry(root)
	case gotypes.IsKernel(root.Signature):
		module.Entry, err = l.kernelEntry(root)
	default:
		module.Entry = l.function(root)
	}
	if err != nil {
		return nil, err
	}
	module.Runtime = ir.Runtime{
		RecordPanic:     l.runtime("RecordPanic"),
		RecordLastPanic: l.runtime("RecordLastPanic"),
		RecordFrame:     l.runtime("RecordFrame"),
		Panicked:        l.runtime("Panicked"),
	}
	if l.ofTiles {
		module.Runtime.SealPanic = l.runtime("SealPanic")
	}
	l.declareRecovery()
	if l.Heap {
		module.Heap = l.heapRuntime()
	}
	return module, nil
}

// buildBodies builds function bodies until no call is left without a target, or the module is too large.
//
// A body declares the functions that it calls. It may also put a new type in an interface, which gives the calls
// through that interface a new target, and that has a body again. So the two steps take turns until neither adds work.
func (l *lowerer) buildBodies() {
	for !l.tooLarge() {
		if len(l.pending) == 0 {
			l.answerQueries()
		}
		if len(l.pending) == 0 {
			return
		}
		build := l.pending[0]
		l.pending = l.pending[1:]
		build()
	}
}

func (l *lowerer) tooLarge() bool { return l.size > ir.MaxInstructions }

// runtime returns the function of package devrt that has this name.
func (l *lowerer) runtime(name string) *ir.Func { return l.function(l.prog.Runtime(name)) }
