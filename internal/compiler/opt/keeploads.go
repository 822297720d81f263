package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// KeepLoadsTogether keeps neighbouring loads ahead of a kernel's test for an earlier kernel's panic. libNVVM moves each
// load to the only branch that needs it, in any order, and then fails to make one wide access of them. A use on the
// other branch prevents that, and gives no instruction.
//
//	v1 = load p align=8       →    the same loads
//	v2 = load p+4                  if !healthy { mention v1; mention v2; return }
//	if !healthy { return }
func KeepLoadsTogether(kernel *ir.Func) {
	for _, b := range slices.Clone(kernel.Blocks) {
		if b.Exit != ir.Branch || !testsHealth(b.Args[0]) {
			continue
		}
		loads := mergeableLoads(b)
		if len(loads) == 0 {
			continue
		}
		at := ir.At(b.SplitEdge(1), b.Loc)
		for _, load := range loads {
			if load.Type == ir.I8 { // for which PTX has no register
				load = at.Resize(load, ir.I32, false)
			}
			at.Intrinsic(intrinsic.Mention.For(load.Type), load)
		}
	}
}

// testsHealth reports whether cond is what legalize.SkipAfterPanic branches on.
func testsHealth(cond *ir.Value) bool {
	return cond.Op == ir.OpULe && cond.Args[0].Op == ir.OpLaunchTag
}

// mergeableLoads returns the loads of b that share their base with another, and with one that is aligned for more.
func mergeableLoads(b *ir.Block) []*ir.Value {
	loads := slices.DeleteFunc(slices.Clone(b.Values), func(v *ir.Value) bool {
		return !isLoad(v) || v.Type == ir.Bool || v.Args[0].Root().Op != ir.OpParam
	})
	count, isAligned := map[*ir.Value]int{}, map[*ir.Value]bool{}
	for _, v := range loads {
		base, _ := v.Args[0].Base()
		count[base]++
		isAligned[base] = isAligned[base] || v.Align > v.Type.Size()
	}
	return slices.DeleteFunc(loads, func(v *ir.Value) bool {
		base, _ := v.Args[0].Base()
		return count[base] < 2 || !isAligned[base]
	})
}
