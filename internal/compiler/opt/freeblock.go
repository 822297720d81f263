package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// FreeBlockSize lets the host split the blocks of a kernel that knows its place only by its index in the grid. A block
// must fit on a multiprocessor whole, so smaller ones leave fewer registers unused, and how many a thread needs is
// known only once it is compiled.
//
//	i = block-idx * 256 + thread-idx    →    i = block-idx * block-dim + thread-idx
//	panic at block-idx, thread-idx           panic at i / 256, i % 256
//
// F is the entry of a crowded variant, and its panics have been expanded. It is left alone if it has been bundled.
func FreeBlockSize(f *ir.Func) {
	b := &bundling{f: f, axis: abi.BundleAxis(f.Kernel.GridAxes), areNeighbours: true}
	if f.Kernel.Bundle.Threads > 0 || f.Contains((*ir.Value).IsCall) {
		return
	}
	if !f.Contains(b.isIndex) || !f.HasRoomForExtras(1) {
		return
	}
	f.Kernel.Bundle = abi.Bundle{Axis: b.axis, Threads: 1, MaySplit: true}

	original := slices.Clone(f.Blocks)
	f.Prepend(func(at *ir.Builder) {
		index := b.indexOnGPU(at)
		blocks := f.Extra(guard.Extra{Kind: guard.Itself, Of: f.Kernel.Premises.Blocks(b.axis)}, ir.I32)
		b.placeThread(at, original, index, blocks)
	})
	f.Commit()
	Simplify(f)
}
