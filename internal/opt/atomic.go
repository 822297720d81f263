package opt

import "github.com/weft-gpu/weft/internal/ir"

var isLocal = &ir.Intrinsic{Name: "llvm.nvvm.isspacep.local", Results: []ir.Type{ir.Bool}}

// guardAtomics uses plain loads and stores where the memory is the thread's own. Go allows an atomic there,
// but it would fault.
func guardAtomics(f *ir.Func) {
	f.Rewrite(func(at *ir.Builder, v *ir.Value) {
		if v.Op != ir.OpAtomic {
			at.Append(v)
			return
		}
		var local *ir.Value
		switch root := v.Args[0].Root(); {
		case root.Op == ir.OpAlloca:
			local = at.Bool(true)
		case root.Op == ir.OpGlobal, root.Op == ir.OpContext, root.Op == ir.OpParam && f.Kernel != nil:
			local = at.Bool(false)
		default:
			local = at.Intrinsic(isLocal, v.Args[0])[0]
		}
		results := func(x *ir.Value) []*ir.Value {
			if v.Type == ir.Void {
				return nil
			}
			return []*ir.Value{x}
		}
		merged := at.If(local,
			func() []*ir.Value { return results(plainAtomic(at, v)) },
			func() []*ir.Value { return results(at.Emit(v.Op, v.Type, v.Int, v.Aux, v.Args...)) })
		if merged != nil {
			v.ReplaceWith(merged[0])
		}
	})
}

func plainAtomic(at *ir.Builder, v *ir.Value) *ir.Value {
	p, kind := v.Args[0], v.Aux.(ir.Atomic).Kind
	if kind == ir.AtomicStore {
		at.Store(p, v.Args[1])
		return nil
	}
	old := at.Load(v.Type, p)
	if kind != ir.AtomicLoad {
		at.Store(p, at.AtomicUpdate(kind, old, v.Args[1:]))
	}
	return old
}
