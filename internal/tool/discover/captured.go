package discover

// A launch compiles a closure for the funcs and interfaces that it has captured, so that calls of them are direct:
//
//	func apply(x []float32, f func(float32) float32) { weft.Each(len(x), func(i int) { x[i] = f(x[i]) }) }
//
// For apply(x, halve) that gives the instance "main.apply$1 for main.halve". This file finds such variables.

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/compiler/lower"
	"github.com/weft-gpu/weft/internal/compiler/source"
)

// Inner is an [abi.Inner] as source shows it: the one thing that a captured func or interface holds.
type Inner struct {
	Root   int64      // the offset of the binding that has the outermost closure, or [abi.Self]
	Path   []int      // the index of a variable among those that it captures, and then in each closure below
	Static types.Type // of the last variable

	Func Func // one of these is set
	Type types.Type
}

func (a Inner) equal(b Inner) bool {
	return a.Root == b.Root && slices.Equal(a.Path, b.Path) &&
		a.Func.is(b.Func) && sameType(a.Type, b.Type)
}

// maxInner limits how many an instance has. Closures can hold each other to any depth.
const maxInner = 16

// innerSearch collects those of one instance.
type innerSearch struct {
	*flow
	found []Inner
	open  []*ssa.Function // the closures that lead to the one at hand
}

// innerOf returns what the closures of an instance are certain to hold.
func (fl *flow) innerOf(in *Instance) []Inner {
	s := &innerSearch{flow: fl}
	s.visit(in.Func, abi.Self, nil)
	for _, b := range in.Bindings {
		s.visit(b.Func, b.Offset, nil)
	}
	return s.found
}

func (s *innerSearch) visit(fn Func, root int64, path []int) {
	closure, isClosure := fn.closure.Value.(*ssa.MakeClosure)
	if !isClosure {
		return
	}
	s.open = append(s.open, fn.Function)
	defer func() { s.open = s.open[:len(s.open)-1] }()

	_, freeVars, _ := s.prog.Captures(fn.Function) // the compiler reports the error
	for i, free := range freeVars {
		held, isCertain := s.heldBy(fn, fn.closure.with(closure.Bindings[free]))
		if !isCertain || len(s.found) == maxInner || slices.Contains(s.open, held.Func.Function) {
			continue
		}
		held.Root = root
		held.Path = append(slices.Clip(path), i)
		s.found = append(s.found, held)
		s.visit(held.Func, root, held.Path)
	}
}

// heldBy returns what one of a closure's bindings holds, if that is a func or an interface and can be only one thing.
func (s *innerSearch) heldBy(fn Func, binding value) (held Inner, isCertain bool) {
	held.Static = binding.Type()
	if !fn.IsMethodValue() { // a literal has the address of the variable
		held.Static = binding.Type().(*types.Pointer).Elem()
	}
	if !isFunc(held.Static) && !types.IsInterface(held.Static) {
		return held, false
	}

	var origins []value
	if fn.IsMethodValue() {
		origins = s.origins(binding)
	} else if variable := binding.passed(); isSetOnce(variable.Value) {
		origins = s.root(variable).contents().all()
	}
	if len(origins) != 1 {
		return held, false
	}

	if box, isBox := origins[0].Value.(*ssa.MakeInterface); isBox {
		held.Type = types.Default(box.X.Type())
	} else if funcs := funcsAmong(origins); funcs != nil {
		held.Func = funcs[0]
	}
	return held, held.Type != nil || held.Func.Function != nil
}

// isSetOnce reports whether an address is that of a variable which gets its only value where it is declared.
func isSetOnce(address ssa.Value) bool {
	variable, ok := address.(*ssa.Alloc)
	if !ok {
		return false
	}
	var stores []ssa.Instruction
	for _, instr := range *variable.Referrers() {
		if store, ok := instr.(*ssa.Store); ok && store.Addr == variable {
			stores = append(stores, store)
		}
	}
	return len(stores) == 1 && stores[0].Block() == variable.Block()
}

// captured tells the compiler what the closure holds to which a root and a path lead.
func (in *Instance) captured(root int64, path []int) lower.Captured {
	known := map[int]lower.Inner{}
	for _, inner := range in.Inner {
		last := len(inner.Path) - 1
		switch {
		case inner.Root != root || !slices.Equal(inner.Path[:last], path):
		case inner.Type != nil:
			known[inner.Path[last]] = lower.Inner{Type: counterpartOfType(inner.Type)}
		default:
			known[inner.Path[last]] = lower.Inner{Func: typedCounterpart(inner.Func), Captured: in.captured(root, inner.Path)}
		}
	}
	return func([]executable.Variable) (map[int]lower.Inner, error) { return known, nil }
}

func typedCounterpart(fn Func) lower.FuncFinder {
	return func(p *source.Program, _ *types.Signature) (*ssa.Function, error) { return p.ImportFunc(fn.Function) }
}

// Unbound returns a copy of the instance that finds as data all that its closures hold, and so serves any of them.
func (in *Instance) Unbound() *Instance {
	other := *in
	other.Inner = nil
	other.Data = Data{}
	return &other
}

// innerAsData is [Instance.Unbound], with the data that the instance is certain to meet.
func (in *Instance) innerAsData() *Instance {
	other := in.Unbound()
	for _, inner := range in.Inner {
		if inner.Type != nil {
			other.Data.Types = append(other.Data.Types, inner.Type)
		} else {
			other.Data.Funcs = append(other.Data.Funcs, Found{Func: inner.Func, Static: inner.Static})
		}
	}
	return other
}
