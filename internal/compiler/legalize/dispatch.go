package legalize

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// ExpandDispatches turns each dispatch into a call of a function that tries one key after another:
//
//	dispatch key x    →    call dispatch key x
//
//	                       func dispatch(key, x):
//	                           if key == 1 { return circle.Area(x) }
//	                           return square.Area(x)
//
// That is complete, as lowering has listed every function and type that the kernel can make. All calls are then
// direct, so they can be inlined and analysed. It reports whether there was any dispatch.
func ExpandDispatches(m *ir.Module) bool {
	switches := map[*ir.Dispatch]*ir.Func{}
	for _, f := range m.Funcs() {
		for v := range f.Values {
			if v.Op != ir.OpDispatch {
				continue
			}
			d := v.Dispatch()
			if switches[d] == nil {
				switches[d] = buildSwitch(d, ir.TypesOf(v.Args))
			}
			v.Op = ir.OpCall
			v.Aux = switches[d]
		}
	}
	return len(switches) > 0
}

// buildSwitch returns the function for a dispatch. Its first parameter is the key.
func buildSwitch(d *ir.Dispatch, params []ir.Type) *ir.Func {
	origin := &ir.Origin{Name: "dispatch", Hidden: true}
	f := ir.NewFunc(origin.Name, origin, params, d.Results)
	f.Catchable = slices.ContainsFunc(d.Targets(), func(target *ir.Func) bool { return target.Catchable })
	key, args := f.Params[0], f.Params[1:]
	at := ir.At(f.Blocks[0], f.StartLoc())

	// Without a default, some case always matches, so the last one needs no test.
	tested, otherwise := d.Cases, d.Default
	if n := len(tested); otherwise == nil && n > 0 {
		otherwise = tested[n-1].Func
		tested = tested[:n-1]
	}

	for _, c := range tested {
		match, next := f.NewBlock(), f.NewBlock()
		at.Branch(at.Binary(ir.OpEq, key, f.Int64(c.Key)), match, next)
		at.Block = match
		at.Return(at.Call(c.Func, args...)...)
		at.Block = next
	}
	if otherwise == nil { // the kernel makes no such value, so the check for nil before the call always fails
		at.End(ir.Unreachable, nil)
	} else {
		at.Return(at.Call(otherwise, args...)...)
	}
	return f
}
