package intrinsic

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Visitors says what else than a block's running threads may reach its shared memory.
type Visitors struct {
	Copies     bool // those of gpu.CopyAsync
	BulkCopies bool
	Blocks     bool // the others of its cluster
}

// VisitorsOf returns those of a kernel with these functions.
func VisitorsOf(funcs []*ir.Func) (found Visitors) {
	for _, f := range funcs {
		for v := range f.Values {
			if v.Op != ir.OpIntrinsic {
				continue
			}
			row := v.Intrinsic()
			found.Copies = found.Copies || slices.Contains(CopyAsync, row)
			found.BulkCopies = found.BulkCopies || row == CopyBulk
			found.Blocks = found.Blocks || row == InBlock
		}
	}
	return found
}

// NeedKeeper reports whether a thread must stay behind for them, which takes the memory [ir.Departures].
func (v Visitors) NeedKeeper() bool { return v.BulkCopies || v.Blocks }
