package analysis

import (
	"cmp"
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Allocation is a place where a kernel takes memory from the heap, in the words that a user is shown.
type Allocation struct {
	File string
	Line int
	What string
}

// Allocations lists those of m in the order of the source.
func Allocations(m *ir.Module) []Allocation {
	var all []Allocation
	for _, f := range m.Funcs() {
		for v := range f.Values {
			if v.Op != ir.OpAllocate {
				continue
			}
			found := Allocation{File: "Weft's run-time support", What: v.Allocation().What}
			if frames := v.Loc.Frames(); len(frames) > 0 {
				found.File, found.Line = frames[0].File, frames[0].Line
			}
			all = append(all, found)
		}
	}
	slices.SortFunc(all, func(a, b Allocation) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.What, b.What))
	})
	return slices.Compact(all)
}

// Unfit returns the allocas for which one slot in a frame is not enough, each with the reason. It leaves out those
// that are stored in the host's data, for which the heap would not do either.
func (all Pointers) Unfit() map[*ir.Value]string {
	unfit := map[*ir.Value]string{}
	for _, p := range all {
		p.findUnfit(func(alloca *ir.Value, reason string) { unfit[alloca] = reason })
	}
	return unfit
}

// isOfThread reports whether v uses what each thread must have for itself.
func isOfThread(v *ir.Value) bool { return v.Op == ir.OpAllocate || v.Op == ir.OpLocal }
