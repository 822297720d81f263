package discover

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/settings"
	"github.com/weft-gpu/weft/internal/compiler"
)

// Instance is a kernel or the body of a loop, with its options, and with its func and interface arguments fixed.
type Instance struct {
	Func
	Pos      token.Position // of the call in the package that leads to it
	Settings *settings.Settings
	Bindings []Binding // one for each func or interface in the argument frame
	Inner    []Inner   // what its closures are certain to hold
	Shapes   []Shape   // of its launches, where constants give them
	Data     Data      // empty but after [Findings.AnalyseForAnyData]
}

// Func is a function as a value.
type Func struct {
	*ssa.Function

	// Uses lists where generic code makes the value, as in weft.JIT(add[T]). There the Go compiler makes a wrapper
	// that is named after the enclosing function, so the running program can recognise it only by its line.
	Uses []token.Pos

	closure value // the instruction that makes it, if it captures and the walk has seen that
}

// IsMethodValue reports whether the function is that of x.M, whose one free variable is the receiver itself.
func (fn Func) IsMethodValue() bool { return fn.Parent() == nil && len(fn.FreeVars) == 1 }

// is reports whether two are the same function, or are both missing. Go/ssa makes a new one for each x.M.
func (fn Func) is(other Func) bool {
	if fn.Function == nil || other.Function == nil || !fn.IsMethodValue() || !other.IsMethodValue() {
		return fn.Function == other.Function
	}
	return fn.Object().Id() == other.Object().Id() &&
		types.Identical(fn.FreeVars[0].Type(), other.FreeVars[0].Type()) &&
		slices.EqualFunc(fn.TypeArgs(), other.TypeArgs(), types.Identical)
}

// Shape is a block, and the number of axes of its grid.
type Shape struct {
	Block [3]int
	Axes  int
}

// UsualLaunch returns what holds for most launches of that shape.
func (s Shape) UsualLaunch() abi.Launch {
	launch := abi.Usual
	launch.Block = s.Block
	launch.GridAxes = s.Axes
	return launch
}

// Name returns the instance's function, with what its arguments and its closures hold: "main.apply for main.halve".
func (in *Instance) Name() string {
	var held []string
	add := func(fn Func, t types.Type) {
		switch {
		case fn.Function != nil:
			held = append(held, compiler.ShortName(fn.Function))
		case t != nil:
			held = append(held, types.TypeString(t, (*types.Package).Name))
		}
	}
	for _, b := range in.Bindings {
		add(b.Func, b.Type)
	}
	for _, inner := range in.Inner {
		add(inner.Func, inner.Type)
	}

	name := compiler.ShortName(in.Function)
	if held == nil {
		return name
	}
	return name + " for " + strings.Join(held, ", ")
}

// With returns a copy of the instance that has other settings.
func (in *Instance) With(change func(*settings.Settings)) *Instance {
	other := *in
	other.Settings = new(*in.Settings)
	change(other.Settings)
	return &other
}

// SameAs reports whether two instances would be compiled and stored alike, wherever and however they are launched.
func (in *Instance) SameAs(other *Instance) bool {
	return in.is(other.Func) &&
		in.Settings.Options == other.Settings.Options &&
		in.Settings.Arch == other.Settings.Arch &&
		in.Settings.Name == other.Settings.Name &&
		slices.Equal(in.Settings.LinkNames(), other.Settings.LinkNames()) &&
		slices.EqualFunc(in.Bindings, other.Bindings, Binding.equal) &&
		slices.EqualFunc(in.Inner, other.Inner, Inner.equal)
}

// Merge adds the shapes and places of another sighting of the same instance.
func (in *Instance) Merge(other *Instance) {
	in.Shapes = union(in.Shapes, other.Shapes)
	in.Uses = union(in.Uses, other.Uses)
	for i, b := range other.Bindings {
		in.Bindings[i].Func.Uses = union(in.Bindings[i].Func.Uses, b.Func.Uses)
	}
	for i, inner := range other.Inner {
		in.Inner[i].Func.Uses = union(in.Inner[i].Func.Uses, inner.Func.Uses)
	}
}

// boundFuncs returns the instance's function, and those that its arguments and its closures hold.
func (in *Instance) boundFuncs() []Func {
	funcs := []Func{in.Func}
	for _, b := range in.Bindings {
		funcs = append(funcs, b.Func)
	}
	for _, inner := range in.Inner {
		funcs = append(funcs, inner.Func)
	}
	return slices.DeleteFunc(funcs, func(fn Func) bool { return fn.Function == nil })
}

// boundTypes returns the types that the interfaces among its arguments and in its closures hold.
func (in *Instance) boundTypes() []types.Type {
	var all []types.Type
	for _, b := range in.Bindings {
		all = append(all, b.Type)
	}
	for _, inner := range in.Inner {
		all = append(all, inner.Type)
	}
	return slices.DeleteFunc(all, func(t types.Type) bool { return t == nil })
}

// allFuncs is [Instance.boundFuncs], with those of the data.
func (in *Instance) allFuncs() []Func {
	funcs := in.boundFuncs()
	for _, found := range in.Data.Funcs {
		funcs = append(funcs, found.Func)
	}
	return funcs
}

// CapturedTypes returns those of the free variables of all functions that the instance is compiled for.
func (in *Instance) CapturedTypes() []types.Type {
	var all []types.Type
	for _, fn := range in.allFuncs() {
		for _, v := range fn.FreeVars {
			all = append(all, v.Type())
		}
	}
	return all
}

// AllUses returns the [Func.Uses] of all functions that the instance is compiled for.
func (in *Instance) AllUses() []token.Pos {
	var uses []token.Pos
	for _, fn := range in.allFuncs() {
		uses = union(uses, fn.Uses)
	}
	return uses
}

// union returns list, followed by what it lacks of more. It leaves list's array alone, which instances may share.
func union[T comparable](list, more []T) []T {
	for _, x := range more {
		if !slices.Contains(list, x) {
			list = append(slices.Clip(list), x)
		}
	}
	return list
}
