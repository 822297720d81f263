package discover

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
)

// maxFrames is how many frames a function gets. Their number can grow exponentially with the depth of a program's
// calls, so all further calls share one. The functions of package algo have no limit, as their depth is fixed.
const maxFrames = 100

// frame is a function as it is called with certain arguments. Keeping its calls apart is what pairs the right things:
// a helper that is called with (add, halve) and with (scale, square) does not yield add with square.
type frame struct {
	fn       *ssa.Function
	args     []value // for its parameters; nil, or a zero element, if not known or of no interest
	captured []value // for its free variables, if it is a closure

	// merged takes the place of those two in a frame that unlike calls share. It has all that they pass for each
	// parameter and free variable.
	merged map[ssa.Value]*growing[value]

	parent *frame    // from which it was first entered, or nil
	site   token.Pos // where in the parent that was

	isMentioned bool // it is entered as a value, which may never be called without arguments of interest
}

// value is a value of go/ssa in a frame.
type value struct {
	ssa.Value
	in *frame
}

// with returns another value of the same frame as v.
func (v value) with(other ssa.Value) value { return value{Value: other, in: v.in} }

// values puts values of go/ssa in a frame. It returns nil if there are none.
func values(list []ssa.Value, in *frame) []value {
	var all []value
	for _, v := range list {
		all = append(all, value{Value: v, in: in})
	}
	return all
}

// passed returns what was passed for v, if that is a parameter or a free variable and its frame knows. Otherwise it
// returns v.
func (v value) passed() value {
	var given value
	switch x := v.Value.(type) {
	case *ssa.Parameter:
		if v.in.args != nil {
			given = v.in.args[slices.Index(x.Parent().Params, x)]
		}
	case *ssa.FreeVar:
		if v.in.captured != nil {
			given = v.in.captured[slices.Index(x.Parent().FreeVars, x)]
		}
	}
	if given.Value == nil {
		return v
	}
	return given
}

// frameKey is a link in a list of a function, what it captures and its arguments. Equal lists are the same pointer.
type frameKey struct {
	earlier *frameKey
	value
}

// frameFor returns the frame of a function with these values, and whether it is new. Calls that pass on the same
// values share one, so a program that hands one object down through all its functions has one frame for each.
func (fl *flow) frameFor(fn *ssa.Function, args, captured []value, from *frame) (f *frame, isNew bool) {
	var key *frameKey
	for _, v := range slices.Concat([]value{{Value: fn}}, captured, args) {
		link := frameKey{earlier: key, value: v}
		if fl.keys[link] == nil {
			fl.keys[link] = &link
		}
		key = fl.keys[link]
	}
	if f := fl.frames[key]; f != nil {
		return f, false
	}

	// Recursion would ask for frames without end.
	isPastLimit := fl.frameCounts[fn] >= maxFrames && packagePath(fn) != algoPath
	if isPastLimit || from.isWithin(fn) {
		return fl.mergedFrameFor(fn, args, captured)
	}
	fl.frameCounts[fn]++
	fl.frames[key] = &frame{fn: fn, args: args, captured: captured}
	return fl.frames[key], true
}

// mergedFrameFor is [flow.frameFor] for a call that gets no frame of its own.
func (fl *flow) mergedFrameFor(fn *ssa.Function, args, captured []value) (f *frame, isNew bool) {
	f = fl.mergedFrames[fn]
	if f == nil {
		f, isNew = &frame{fn: fn, merged: map[ssa.Value]*growing[value]{}}, true
		fl.mergedFrames[fn] = f
	}
	for i, arg := range args {
		if arg.Value != nil {
			fl.mergedInto(f, fn.Params[i]).add(arg)
		}
	}
	for i, variable := range captured {
		fl.mergedInto(f, fn.FreeVars[i]).add(variable)
	}
	return f, isNew
}

// mergedInto returns all that is passed for a parameter or a free variable of a merged frame.
func (fl *flow) mergedInto(f *frame, variable ssa.Value) *growing[value] {
	return setFor(&fl.agenda, f.merged, variable, func(*growing[value]) {})
}

// isWithin reports whether f, which may be nil, is a frame of fn or was entered from one.
func (f *frame) isWithin(fn *ssa.Function) bool {
	return f != nil && (f.fn == fn || f.parent.isWithin(fn))
}

// argumentsOfInterest returns the arguments that could say which kernel a function launches or how, with zero in the
// place of the others. If there is none, it returns nil.
func (fl *flow) argumentsOfInterest(fn *ssa.Function, args []value) []value {
	anyMatters := slices.ContainsFunc(args, func(arg value) bool { return fl.matters(arg.Type()) })
	if !anyMatters && !fl.describesLaunch(fn) {
		return nil
	}

	var kept []value
	for i, arg := range args {
		arg = arg.passed()
		_, isConstant := arg.Value.(*ssa.Const)
		if isConstant || fl.matters(arg.Type()) || fl.describesLaunch(fn) {
			if kept == nil {
				kept = make([]value, len(args))
			}
			kept[i] = arg
		}
	}
	return kept
}

// describesLaunch reports whether a function itself makes an option or a grid, so that its numbers matter too.
func (fl *flow) describesLaunch(fn *ssa.Function) bool {
	describes, known := fl.describing[fn]
	if known {
		return describes
	}
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			if call, ok := instr.(*ssa.Call); ok && weftName(call) != "" {
				describes = describes || isWeftType(call.Type(), "Option", "Grid")
			}
		}
	}
	fl.describing[fn] = describes
	return describes
}

// matters reports whether a value of a type can hold a kernel, an option, a grid, a function or a dynamic type.
// Anything else is taken to be mere data.
func (fl *flow) matters(t types.Type) bool {
	matters, known := fl.mattering[t]
	if !known {
		matters = mayHoldLaunch(t, map[types.Type]bool{})
		fl.mattering[t] = matters
	}
	return matters
}

func mayHoldLaunch(t types.Type, seen map[types.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true

	named, isNamed := types.Unalias(t).(*types.Named)
	if isNamed && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == abi.ModulePath && !types.IsInterface(t) {
		return isWeftType(t, "Kernel", "Option", "Grid", "LinkData", "Candidate")
	}

	switch t := t.Underlying().(type) {
	case *types.Basic:
		return false
	case *types.Struct:
		for field := range t.Fields() {
			if mayHoldLaunch(field.Type(), seen) {
				return true
			}
		}
		return false
	case interface{ Elem() types.Type }: // a pointer, slice, array, map or channel
		return mayHoldLaunch(t.Elem(), seen)
	default:
		return true
	}
}
