package legalize

import (
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// GuardAtomics keeps atomics away from a thread's own memory. Go allows one on a local variable, but a GPU would
// fault. No other thread can see such memory, so a plain load and store do the same. Where it is not known what
// the address points to, the thread finds out as it runs:
//
//	v1 = atomic add p x    →    if isLocal(p) { v1 = load p; store p (v1 + x) }
//	                            else          { v1 = atomic add p x }
//
// An atomic that stays is also told its address space, if that is known, and whether its result is needed.
func GuardAtomics(f *ir.Func) {
	used := map[*ir.Value]bool{}
	for operand := range f.Operands {
		if operand.Op == ir.OpAtomic {
			used[operand] = true
		}
	}
	isLocal := intrinsic.IsLocal
	if f.Contains(func(v *ir.Value) bool { return v.Op == ir.OpLoad && v.Type == ir.Ptr && !isOfContext(v) }) {
		isLocal = intrinsic.IsLoadedLocal
	}
	f.Rewrite(func(at *ir.Builder, v *ir.Value) {
		if v.Op != ir.OpAtomic {
			at.Append(v)
			return
		}
		if !used[v] && canDropResult(v.Atomic()) {
			v.Type = ir.Void // then the thread need not wait for it
		}
		guardAtomic(at, v, isLocal)
	})
}

func isOfContext(load *ir.Value) bool { return load.Args[0].Root().Op == ir.OpContext }

// canDropResult reports whether PTX has a form of the atomic that gives no result.
func canDropResult(a ir.Atomic) bool {
	return !a.Ordered && a.Kind != ir.AtomicSwap && a.Kind != ir.AtomicCAS && a.Kind != ir.AtomicLoad
}

func guardAtomic(at *ir.Builder, v *ir.Value, isLocal *ir.Intrinsic) {
	atomic, address := v.Atomic(), v.Args[0]
	root := steppedRoot(address)
	atomic.Space = spaceOf(at.Func, root)

	local := at.Bool(root.Op == ir.OpAlloca)
	if root.Op != ir.OpAlloca && atomic.Space == ir.AnySpace {
		local = at.Intrinsic(isLocal, address)[0]
	}

	results := func(old *ir.Value) []*ir.Value {
		if v.Type == ir.Void {
			return nil
		}
		return []*ir.Value{old}
	}
	merged := at.If(local,
		func() []*ir.Value { return results(plainAtomic(at, v)) },
		func() []*ir.Value { return results(at.Atomic(atomic, v.Type, v.Args...)) })
	if merged != nil {
		v.ReplaceWith(merged[0])
	}
}

// spaceOf returns where a root pointer of f is known to point.
func spaceOf(f *ir.Func, root *ir.Value) ir.AddressSpace {
	param := f.KernelParam(root)
	switch {
	case root.Op == ir.OpGlobal && root.Global().Space.IsShared():
		return ir.SharedSpace
	case root.Op == ir.OpContext:
		return ir.GlobalSpace
	case param != nil && param.Bytes == 0: // a pointer that the host has passed, and not the address of an argument
		return ir.GlobalSpace
	}
	return ir.AnySpace
}

// plainAtomic does what the atomic v does with a load and a store, and returns the old value.
func plainAtomic(at *ir.Builder, v *ir.Value) *ir.Value {
	address, operands := v.Args[0], v.Args[1:]
	switch v.Atomic().Kind {
	case ir.AtomicLoad:
		return at.Load(v.Type, address)
	case ir.AtomicStore:
		at.Store(address, operands[0])
		return nil
	}
	old := at.Load(operands[0].Type, address)
	at.Store(address, at.AtomicUpdate(v.Atomic().Kind, old, operands))
	return old
}

// steppedRoot is [ir.Value.Root], and also looks through a pointer that a loop moves on by an offset on each trip.
func steppedRoot(p *ir.Value) *ir.Value {
	root := p.Root()
	if root.Op != ir.OpPhi || len(root.Args) != 2 {
		return root
	}
	for i, next := range root.Args {
		if next.Root() == root {
			first := root.Args[1-i]
			return first.Root()
		}
	}
	return root
}
