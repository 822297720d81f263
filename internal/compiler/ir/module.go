package ir

import "slices"

// Module is one kernel or device function, with all that it reaches. It keeps no list of its functions:
// one that nothing calls any more is simply no longer found.
type Module struct {
	Entry   *Func
	Runtime Runtime
	Heap    *HeapRuntime // nil if it may not allocate, and in a clone
}

// HeapRuntime holds the functions of package devrt that allocations turn into.
type HeapRuntime struct{ Start, Allocate, Regrow, End *Func }

// Runtime holds the functions of package devrt that passes add calls to. They must be lowered along with the
// kernel, as the source is gone by the time that they are needed.
type Runtime struct {
	RecordPanic     *Func
	RecordLastPanic *Func
	RecordFrame     *Func
	Panicked        *Func
	SealPanic       *Func // nil but in a function of tiles
}

// Funcs returns all of them.
func (r Runtime) Funcs() []*Func {
	all := []*Func{r.RecordPanic, r.RecordLastPanic, r.RecordFrame, r.Panicked}
	if r.SealPanic != nil {
		all = append(all, r.SealPanic)
	}
	return all
}

// Funcs returns the entry and every function that it can call. Callers come before their callees,
// except around a cycle.
func (m *Module) Funcs() []*Func { return Reachable(m.Entry) }

// IsOfTiles reports whether the entry is that of a function of tiles.
func (m *Module) IsOfTiles() bool { return m.Entry.Kernel != nil && m.Entry.Kernel.Tiles != nil }

// Reachable returns root and every function that it can call, in the order of [Module.Funcs].
func Reachable(root *Func) []*Func {
	var calleesFirst []*Func
	seen := map[*Func]bool{}
	var visit func(f *Func)
	visit = func(f *Func) {
		if seen[f] {
			return
		}
		seen[f] = true
		for v := range f.Values {
			for _, callee := range v.Callees() {
				visit(callee)
			}
		}
		calleesFirst = append(calleesFirst, f)
	}
	visit(root)
	slices.Reverse(calleesFirst)
	return calleesFirst
}

// Globals returns the globals that funcs use, and those that these point to.
func Globals(funcs []*Func) []*Global {
	var all []*Global
	seen := map[*Global]bool{}
	var visit func(g *Global)
	visit = func(g *Global) {
		if seen[g] {
			return
		}
		seen[g] = true
		all = append(all, g)
		for _, offset := range g.PointerOffsets() {
			visit(g.Pointers[offset].Global)
		}
	}
	for _, f := range funcs {
		for operand := range f.Operands {
			if operand.Op == OpGlobal {
				visit(operand.Global())
			}
		}
	}
	return all
}
