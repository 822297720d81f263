package algo

import (
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/host"
)

// tuning is the constants that a kernel was compiled with.
type tuning abi.Tuning

// choose returns what to launch for the kernel k, and its tuning. Funcs is the launch's first arguments, up to the
// last that is a func or an interface. They also decide whether [call.launch] waits.
//
// That is k itself, unless "weft gen" of another release has stored the kernel with other constants. So the grid, the
// shared memory and the scratch memory of a launch must follow from the tuning, and never from a constant of this
// package. Once the call has failed, the tuning is still fit to compute with.
func (c *call) choose(k *weft.Kernel, funcs ...any) (*weft.Kernel, tuning) {
	c.waits = c.waits || !c.isQueued && slices.ContainsFunc(funcs, leadsToData)
	if c.err == nil {
		if other := (*host.Kernel)(k).OtherTuning((*host.Device)(c.device), funcs); other != nil {
			k = (*weft.Kernel)(other)
		}
	}
	tuned, err := (*host.Kernel)(k).Tuning()
	if err != nil {
		c.check(err)
		return k, tuning{Threads: 1, Tile: 1}
	}
	return k, tuning(tuned)
}

// tiles returns how many tiles it takes to cover n elements.
func (t tuning) tiles(n int) int { return blocksFor(n, t.Tile) }

// grid returns a grid of that many blocks.
func (t tuning) grid(blocks int) weft.Grid {
	block := abi.Tuning(t).Block()
	return weft.Blocks(blocks).Threads(block[0], block[1])
}
