package discover

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/source"
)

// flow is what a walk over the program has noted. With that, the methods in origin.go say where values come from.
type flow struct {
	agenda
	memory
	prog   *source.Program
	follow map[string]bool // the packages whose functions are entered

	// calls lists the calls of package weft, once for each frame in which they stand.
	calls []site

	// typeTests lists the calls by which package algo chooses its kernels; see typetest.go.
	typeTests []site

	// entered lists the functions that have a frame, but for those of Weft's own library.
	entered []*ssa.Function

	frames       map[*frameKey]*frame
	keys         map[frameKey]*frameKey
	frameCounts  map[*ssa.Function]int
	mergedFrames map[*ssa.Function]*frame

	// These hold the answers that have been asked for.
	originSets map[value]*growing[value]
	calleeSets map[site]*growing[*frame]
	mattering  map[types.Type]bool
	describing map[*ssa.Function]bool
}

// site is a call, or a go or defer statement, in a frame.
type site struct {
	ssa.CallInstruction
	in *frame
}

// walk enters some functions, and all that they lead to in the packages that are to be followed.
func walk(prog *source.Program, follow map[string]bool, funcs []*ssa.Function) *flow {
	fl := &flow{
		prog:         prog,
		follow:       follow,
		frames:       map[*frameKey]*frame{},
		keys:         map[frameKey]*frameKey{},
		frameCounts:  map[*ssa.Function]int{},
		mergedFrames: map[*ssa.Function]*frame{},
		originSets:   map[value]*growing[value]{},
		calleeSets:   map[site]*growing[*frame]{},
		mattering:    map[types.Type]bool{},
		describing:   map[*ssa.Function]bool{},
	}
	fl.initMemory()

	for _, fn := range funcs {
		if fn.TypeParams().Len() == 0 { // the instances of a generic function are entered where they are used
			fl.enter(fn, nil, nil, nil, token.NoPos)
		}
	}
	fl.finish()
	return fl
}

// enter returns the frame for a function with some values. If that is new, its instructions will be visited.
func (fl *flow) enter(fn *ssa.Function, args, captured []value, parent *frame, at token.Pos) *frame {
	f, isNew := fl.frameFor(fn, args, captured, parent)
	if !isNew {
		return f
	}
	if fl.frameCounts[fn] == 1 && f.merged == nil && packagePath(fn) != algoPath {
		fl.entered = append(fl.entered, fn)
	}
	f.parent = parent
	f.site = at
	fl.later(func() {
		for _, block := range fn.Blocks {
			fl.whenReached(block, f, func() {
				for _, instr := range block.Instrs {
					fl.visit(f, instr)
				}
			})
		}
	})
	return f
}

// visit notes what an instruction stores or calls, and enters the code that it mentions.
func (fl *flow) visit(f *frame, instr ssa.Instruction) {
	in := func(v ssa.Value) value { return value{Value: v, in: f} }

	var callee ssa.Value
	switch instr := instr.(type) {
	case *ssa.DebugRef:
		// It only ties a value to the source. Its operand would make every callee look like a func value too.
		return
	case *ssa.MakeClosure:
		fl.enterMentioned(in(instr), instr.Pos())
		return
	case *ssa.Store:
		fl.places(in(instr.Addr)).each(func(p *place) { p.store(in(instr.Val)) })
	case *ssa.MapUpdate:
		fl.eachPart(in(instr.Map), elementAt(instr.Key), func(p *place) { p.store(in(instr.Value)) })
	case *ssa.Send:
		fl.eachPart(in(instr.Chan), everyElement, func(p *place) { p.store(in(instr.X)) })
	case ssa.CallInstruction:
		callee = instr.Common().Value
		fl.visitCall(site{CallInstruction: instr, in: f})
	}

	for _, operand := range instr.Operands(nil) {
		switch operand := (*operand).(type) {
		case *ssa.Function:
			if operand != callee {
				fl.enterMentioned(in(operand), instr.Pos())
			}
		case *ssa.Global:
			fl.enterInitialiser(operand)
		}
	}
}

// visitCall notes a call of package weft, or enters each function that another call may reach.
func (fl *flow) visitCall(call site) {
	switch {
	case weftCallee(call.Common()) != "":
		fl.calls = append(fl.calls, call)
	case isTypeTest(call.Common()):
		fl.typeTests = append(fl.typeTests, call)
	case isBuiltin(call.Common(), "copy"):
		args := call.arguments()
		fl.places(args[0]).each(func(to *place) { fl.copyElements(to, args[1]) })
	default:
		fl.callees(call)
	}
}

// callees returns the frames that a call leads to. Nil among them stands for code that is not followed.
func (fl *flow) callees(call site) *growing[*frame] {
	return setFor(&fl.agenda, fl.calleeSets, call, func(callees *growing[*frame]) {
		common := call.Common()
		fl.originSet(value{Value: common.Value, in: call.in}).each(func(target value) {
			if isNil(target) {
				return
			}
			args := call.arguments()
			if box, ok := target.Value.(*ssa.MakeInterface); ok {
				args = append([]value{target.with(box.X)}, args...)
				target = target.with(fl.method(box.X.Type(), common.Method))
			}
			callees.add(fl.enterValue(target, args, call.in, call.Pos()))
		})
	})
}

// method returns the function that a type has for an interface's method, or nil if that has not been loaded.
func (fl *flow) method(receiver types.Type, method *types.Func) ssa.Value {
	if found := fl.prog.MethodSets.MethodSet(receiver).Lookup(method.Pkg(), method.Name()); found != nil {
		if fn := fl.prog.MethodValue(found); fn != nil {
			return fn
		}
	}
	return nil
}

// enterMentioned enters a function that is used as a value. It may be called where the walk cannot see it, as a
// handler is.
func (fl *flow) enterMentioned(v value, at token.Pos) {
	if f := fl.enterValue(v, nil, v.in, at); f != nil {
		f.isMentioned = true
	}
}

// enterValue enters v if it is a function or a closure that can be followed. Otherwise it returns nil.
func (fl *flow) enterValue(v value, args []value, from *frame, at token.Pos) *frame {
	code := v.Value
	var captured []value
	if closure, ok := code.(*ssa.MakeClosure); ok {
		code = closure.Fn
		for _, variable := range values(closure.Bindings, v.in) {
			captured = append(captured, variable.passed())
		}
	}

	fn, ok := code.(*ssa.Function)
	if !ok {
		return nil
	}
	// For a method value such as kernel.Launch, go/ssa makes a function that calls the method.
	isWrapper := fn.Syntax() == nil && fn.Blocks != nil
	if !isWrapper && !fl.follow[packagePath(fn)] {
		return nil
	}
	if err := fl.prog.Body(fn); err != nil { // if it is merely not loaded, the next walk will have it
		return nil
	}

	if len(args) != len(fn.Params) {
		args = nil
	}
	return fl.enter(fn, fl.argumentsOfInterest(fn, args), captured, from, at)
}

// enterInitialiser enters the code that gives a package variable its first value, so that this store is noted too.
func (fl *flow) enterInitialiser(variable *ssa.Global) {
	isDeclared := variable.Pos().IsValid() // go/ssa makes up some variables of its own
	if !isDeclared || !fl.follow[variable.Pkg.Pkg.Path()] {
		return
	}
	if initialiser, _ := fl.prog.Initialiser(variable); initialiser != nil {
		fl.enter(initialiser, nil, nil, nil, token.NoPos)
	}
}
