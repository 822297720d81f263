package discover

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
)

// Binding is an [abi.Binding] as source shows it: what a func or interface in the argument frame holds.
// It is nil if neither Func nor Type is set.
type Binding struct {
	Offset   int64      // of the func or interface in the frame
	Func     Func       // what a func holds
	FuncType types.Type // the type of the value that gives Func, which may be a named one
	Type     types.Type // what an interface holds
	Data     int64      // where the interface's value is in the frame
}

func (b Binding) equal(other Binding) bool {
	return b.Offset == other.Offset &&
		b.Func.is(other.Func) &&
		sameType(b.FuncType, other.FuncType) &&
		sameType(b.Type, other.Type)
}

// sameType is types.Identical for types that may be missing.
func sameType(a, b types.Type) bool {
	if a == nil || b == nil {
		return a == b
	}
	return types.Identical(a, b)
}

// frameState is one way in which a launch may have filled its frame, up to some point.
type frameState struct {
	bindings []Binding
	size     int64 // with the values of the interfaces so far
}

func (s frameState) with(b Binding) frameState {
	s.bindings = append(slices.Clip(s.bindings), b)
	return s
}

// equal also compares where generic code has made the functions, since each such place must be stored, and what they
// have captured.
func (s frameState) equal(other frameState) bool {
	return slices.EqualFunc(s.bindings, other.bindings, func(a, b Binding) bool {
		return a.equal(b) && slices.Equal(a.Func.Uses, b.Func.Uses) && a.Func.closure == b.Func.closure
	})
}

// given is what a launch may find in an argument, or in a part of one.
type given struct {
	typ      types.Type // the dynamic one, so never an interface; nil for a nil interface
	origins  []value    // of a func
	mayBeNil bool       // a func
	holder   *place     // of a struct or an array
	box      value      // the making of the interface that it is in, if any
}

// binder works out the bindings of one launch. It goes over the plan as a launch does. But where a launch has one
// value, source may show several, or none.
type binder struct {
	*flow
	open  map[value]bool // the interfaces whose values are being bound
	tries int            // how many values have been
}

// maxTries ends the search among values that can hold each other in any order.
const maxTries = 100_000

// bindings returns each way in which some arguments may fix a kernel. A kernel without func or interface
// parameters has one way, whatever the arguments.
func (f *finder) bindings(sig *types.Signature, args []value) [][]Binding {
	if !gotypes.IsKernel(sig) {
		return [][]Binding{nil}
	}

	b := &binder{flow: f.flow, open: map[value]bool{}}
	plan := gotypes.PlanOf(sig)
	states := []frameState{{size: plan.Size}}
	for i, param := range plan.Params {
		var choices []given
		if param.Binds && len(args) == len(plan.Params) {
			choices = b.givenIn(args[i])
		}
		states = b.bind(states, param.Form, param.Offset, choices)
	}

	var all [][]Binding
	for _, state := range states {
		all = append(all, state.bindings)
	}
	return all
}

// givenIn returns what a launch may find in a value.
func (b *binder) givenIn(v value) []given {
	if !isAggregate(v.Type()) {
		origins := b.origins(v)
		return b.givenAmong(v.Type(), origins, slices.ContainsFunc(origins, isNil))
	}
	var choices []given
	for _, holder := range b.holders(v) {
		choices = append(choices, given{typ: v.Type(), holder: holder})
	}
	return choices
}

// givenAt returns what a launch may find in a field or an element of type t.
func (b *binder) givenAt(t types.Type, p *place) []given {
	if isAggregate(t) {
		return []given{{typ: t, holder: p}}
	}
	origins := p.contents().all()
	return b.givenAmong(t, origins, slices.ContainsFunc(origins, isNil) || p.mayBeUnset(map[*place]bool{}))
}

// givenAmong returns what a launch may find in a value of type t, which is no struct or array.
func (b *binder) givenAmong(t types.Type, origins []value, mayBeNil bool) []given {
	if !types.IsInterface(t) {
		return []given{{typ: t, origins: origins, mayBeNil: mayBeNil}}
	}

	var choices []given
	for _, origin := range origins {
		// An interface may seem to hold itself, as when a loop wraps a value again and again.
		box, ok := origin.Value.(*ssa.MakeInterface)
		if !ok || b.open[origin] {
			continue
		}
		for _, held := range b.givenIn(origin.with(box.X)) {
			held.box = origin
			choices = append(choices, held)
		}
	}
	if mayBeNil {
		choices = append(choices, given{})
	}
	return choices
}

// bind extends each state by each thing that the funcs and interfaces in a form may hold, if the form lies at
// offset and gets one of the given values.
func (b *binder) bind(states []frameState, form *abi.Form, offset int64, choices []given) []frameState {
	if !form.Binds || len(states) == 0 {
		return states
	}

	var next []frameState
	for _, g := range choices {
		b.tries++
		if b.tries > maxTries {
			break
		}

		wasOpen := b.open[g.box]
		b.open[g.box] = true
		for _, state := range b.bindOne(states, form, offset, g) {
			if len(next) < maxChoices && !slices.ContainsFunc(next, state.equal) {
				next = append(next, state)
			}
		}
		b.open[g.box] = wasOpen
	}
	return next
}

// bindOne is [binder.bind] for one value. One that a launch would refuse leads nowhere.
func (b *binder) bindOne(states []frameState, form *abi.Form, offset int64, g given) []frameState {
	arg := new(abi.Argument)
	if g.typ != nil {
		arg = gotypes.ArgumentOf(g.typ)
	}
	if arg == nil {
		return nil
	}
	way, err := form.Fit(arg)
	if err != nil && g.mayBeNil && isFunc(g.typ) { // a launch takes a nil func of any type
		arg.NilFunc = true
		way, err = form.Fit(arg)
	}
	if err != nil {
		return nil
	}

	switch way {
	case abi.BindNil:
		return extendAll(states, Binding{Offset: offset})
	case abi.BindFunc:
		return append(bindFuncs(states, offset, g), bindNilFunc(states, offset, g)...)
	case abi.BindType:
		return append(b.bindType(states, offset, form.Held(arg), g), bindNilFunc(states, offset, g)...)
	case abi.ByField:
		return b.bindFields(states, form, offset, g)
	case abi.ByElement:
		return b.bindElements(states, form, offset, g)
	default:
		panic(abi.Unknown(way))
	}
}

func extendAll(states []frameState, b Binding) []frameState {
	var next []frameState
	for _, state := range states {
		next = append(next, state.with(b))
	}
	return next
}

// bindFuncs binds the func at offset to each function that g may be.
func bindFuncs(states []frameState, offset int64, g given) []frameState {
	var next []frameState
	for _, fn := range funcsAmong(g.origins) {
		// Following a value can find too much, such as the functions of another instance of generic code.
		if types.AssignableTo(fn.Signature, g.typ) {
			next = append(next, extendAll(states, Binding{Offset: offset, Func: fn, FuncType: g.typ})...)
		}
	}
	return next
}

// bindNilFunc binds the func or interface at offset to nil, if g may be a nil func.
func bindNilFunc(states []frameState, offset int64, g given) []frameState {
	if !g.mayBeNil || !isFunc(g.typ) {
		return nil
	}
	return extendAll(states, Binding{Offset: offset})
}

// bindType binds the interface at offset to the type of the held form, and goes on to what g holds in turn.
func (b *binder) bindType(states []frameState, offset int64, held *abi.Form, g given) []frameState {
	g.mayBeNil = false // a launch takes a nil func for a nil interface

	var next []frameState
	for _, state := range states {
		data := state.size
		state = state.with(Binding{Offset: offset, Type: gotypes.Source(held.Type), Data: data})
		state.size += held.Room()
		next = append(next, b.bind([]frameState{state}, held, data, []given{g})...)
	}
	return next
}

func (b *binder) bindFields(states []frameState, form *abi.Form, offset int64, g given) []frameState {
	for i, field := range form.Fields {
		index, err := form.FieldFor(i, gotypes.TypeOf(g.typ))
		if err != nil {
			return nil
		}
		if field.Binds {
			which := fieldOf(g.typ, index)
			states = b.bind(states, field.Form, offset+field.Offset, b.givenAt(which.field.Type(), g.holder.at(which)))
		}
	}
	return states
}

func (b *binder) bindElements(states []frameState, form *abi.Form, offset int64, g given) []frameState {
	elem := g.typ.Underlying().(*types.Array).Elem()
	for i := int64(0); i < form.Len && len(states) > 0; i++ {
		states = b.bind(states, form.Elem, offset+i*form.Elem.Size, b.givenAt(elem, g.holder.at(elementNumber(i))))
	}
	return states
}

// ArgumentOf describes a value that is given to a launch. It returns nil if source does not show enough of it.
func ArgumentOf(v ssa.Value) *abi.Argument {
	nilConstant := isNil(value{Value: v})
	if nilConstant && types.IsInterface(v.Type()) {
		return new(abi.Argument)
	}

	arg := gotypes.ArgumentOf(v.Type())
	if arg != nil {
		arg.NilFunc = nilConstant && isFunc(v.Type())
	}
	return arg
}

func isFunc(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

func isNil(v value) bool {
	c, ok := v.Value.(*ssa.Const)
	return ok && c.IsNil()
}
