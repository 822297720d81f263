package opt

import (
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// GatherWarpOnce lets matrix products that follow each other share the test that their warp is whole. A branch between
// each two would keep the assembler from overlapping them.
//
//	v1 = gather-warp          →    v1 = gather-warp
//	check v1 == all                check v1 == all
//	mma                            mma
//	v2 = gather-warp               mma
//	check v2 == all
//	mma
//
// A warp that has made a product is whole, and stays so until a lane can branch, panic or call.
func GatherWarpOnce(f *ir.Func) {
	const allLanes = -1
	changed := false
	for _, b := range f.Blocks {
		isWhole := false
		isSettled := map[*ir.Value]bool{} // the answers that are known, and what compares them with all lanes
		for _, v := range b.Values {
			switch {
			case v.Op == ir.OpIntrinsic && v.Intrinsic() == intrinsic.GatherWarp && isWhole:
				isSettled[v] = true
				v.ReplaceWith(f.Const(ir.I32, allLanes))
				changed = true
			case v.Op == ir.OpIntrinsic && intrinsic.IsMatrixProduct(v.Intrinsic()):
				isWhole = true
			case v.Op == ir.OpEq && isSettled[v.Args[0]] && v.Args[1].Is(allLanes):
				isSettled[v] = true
			case v.Op == ir.OpCheck:
				isWhole = isWhole && isSettled[v.Args[0]]
			case !v.IsPure() && v.Op != ir.OpResult && v.Op != ir.OpLoad && v.Op != ir.OpStore:
				isWhole = false
			}
		}
	}
	if changed {
		f.Commit()
		Simplify(f)
	}
}
