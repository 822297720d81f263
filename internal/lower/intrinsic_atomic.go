package lower

import (
	"slices"

	"github.com/weft-gpu/weft/internal/ir"
)

// Atomics of package gpu.
func init() {
	intrinsics[gpuPath+".AtomicAdd"] = func(f *function, c *call) value {
		f.checkNotNil(c.args[0][0])
		return value{f.atomic(ir.Atomic{Kind: ir.AtomicAdd}, c.args[1][0].Type, slices.Concat(c.args...)...)}
	}
}
