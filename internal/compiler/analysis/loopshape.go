package analysis

import (
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// LoopShape returns the blocks in which to run a loop, given those that its number of indices asks for.
//
// Wide blocks suit a body that goes along rows. But in a transpose, or a product with one, neighbouring columns touch
// different rows. Each access of a warp then takes a cache line for each column, so it is better off with fewer.
func LoopShape(entry *ir.Func, asked record.Loop) record.Loop {
	spreads := Spreads{}
	for v := range entry.Values { // the last stride of a view is nearly always 1
		for i, a := range v.Args {
			if param := entry.KernelParam(a); v.Op == ir.OpMul && param != nil && param.LastStride {
				spreads[v] = spreads.Of(v.Args[1-i])
			}
		}
	}
	goesDownColumns := func(v *ir.Value) bool {
		isAccess := v.Op == ir.OpLoad || v.Op == ir.OpStore
		return isAccess && v.Args[0].Root().Op == ir.OpParam && spreads.Of(v.Args[0]) == Far
	}
	if asked == record.Plane && entry.Contains(goesDownColumns) {
		return record.Square
	}
	return asked
}
