package analysis

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// FuncSet is a set of functions.
type FuncSet map[*ir.Func]bool

// LeadingTo returns those of funcs that match, and those that call a match, directly or through others.
// The module must have no dispatch left.
func LeadingTo(funcs []*ir.Func, match func(f *ir.Func) bool) FuncSet {
	return leadingThrough(funcs, match, func(*ir.Value) bool { return true })
}

// leadingThrough is [LeadingTo] for only the calls that count.
func leadingThrough(funcs []*ir.Func, match func(f *ir.Func) bool, counts func(call *ir.Value) bool) FuncSet {
	callers := map[*ir.Func][]*ir.Func{}
	for _, f := range funcs {
		for v := range f.Values {
			if v.Op == ir.OpCall && counts(v) {
				callers[v.Callee()] = append(callers[v.Callee()], f)
			}
		}
	}

	found := FuncSet{}
	var add func(f *ir.Func)
	add = func(f *ir.Func) {
		if found[f] {
			return
		}
		found[f] = true
		for _, caller := range callers[f] {
			add(caller)
		}
	}
	for _, f := range funcs {
		if match(f) {
			add(f)
		}
	}
	return found
}

// Cooperating returns the functions in which threads may meet, or see each other's writes.
func Cooperating(funcs []*ir.Func) FuncSet {
	return LeadingTo(funcs, func(f *ir.Func) bool { return f.Contains((*ir.Value).Cooperates) })
}

// Waiting is [Cooperating] without the calls of run-time support that ends its own waits.
func Waiting(funcs []*ir.Func) FuncSet {
	cooperates := func(f *ir.Func) bool { return f.Contains((*ir.Value).Cooperates) }
	return leadingThrough(funcs, cooperates, func(call *ir.Value) bool { return !call.Callee().Origin.EndsWaits })
}

// Panicking returns the functions that a panic can leave.
func Panicking(funcs []*ir.Func) FuncSet {
	panicsItself := func(f *ir.Func) bool {
		return slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool { return b.Exit == ir.Unwind }) ||
			f.Contains(func(v *ir.Value) bool { return v.Op == ir.OpCheck })
	}
	return leadingThrough(funcs, panicsItself, func(call *ir.Value) bool { return !call.Catches })
}

// Recursive returns the functions that can reach themselves.
func Recursive(funcs []*ir.Func) FuncSet {
	search := cycleSearch{recursive: FuncSet{}, number: map[*ir.Func]int{}, onStack: FuncSet{}}
	for _, f := range funcs {
		if search.number[f] == 0 {
			search.visit(f)
		}
	}
	return search.recursive
}

// cycleSearch is Tarjan's algorithm, which finds each group of functions that all reach each other.
type cycleSearch struct {
	recursive FuncSet
	number    map[*ir.Func]int // in the order of the visits, from 1
	stack     []*ir.Func       // visited, and not yet in a finished group
	onStack   FuncSet
}

// visit returns the lowest number of a function on the stack that f can reach.
func (s *cycleSearch) visit(f *ir.Func) (lowest int) {
	lowest = len(s.number) + 1
	s.number[f] = lowest
	start := len(s.stack)
	s.stack = append(s.stack, f)
	s.onStack[f] = true

	for v := range f.Values {
		for _, callee := range v.Callees() {
			switch {
			case callee == f:
				s.recursive[f] = true
			case s.number[callee] == 0:
				lowest = min(lowest, s.visit(callee))
			case s.onStack[callee]:
				lowest = min(lowest, s.number[callee])
			}
		}
	}

	if lowest == s.number[f] { // f reaches nothing before it, so it and all after it form a group
		group := s.stack[start:]
		for _, member := range group {
			s.onStack[member] = false
			if len(group) > 1 {
				s.recursive[member] = true
			}
		}
		s.stack = s.stack[:start]
	}
	return lowest
}
