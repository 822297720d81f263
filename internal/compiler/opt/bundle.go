package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// BundleThreads makes each thread of the GPU run several of the program's, side by side. A short kernel spends most of
// its time waiting for one load, and a GPU cannot hold enough threads to keep its memory busy that way. The threads of
// a bundle wait together, share what they have in common, and may take their elements in one wide access.
//
//	i = the thread's index    →    i = 4 * the thread's index
//	if i < n {                     if i < n && i+1 < n && i+2 < n && i+3 < n {
//	    y[i] += a * x[i]               y[i], y[i+1], y[i+2], y[i+3] += a * (x[i], x[i+1], x[i+2], x[i+3])
//	}                              } else {
//	                                   for each of the four { the kernel as it was }
//	                               }
//
// Threads that do not cooperate may run in any order, and this is one. The second way is taken whenever the threads
// disagree or one would panic. That is always before the first write, so each starts again with no harm done, and
// a panic names the thread that it would have named.
//
// F is the entry of a crowded variant, and its panics have been expanded.
func BundleThreads(f *ir.Func) {
	if f.Size() > maxBundledKernel || f.Contains(needsOwnThread) || !f.HasRoomForExtras(1) {
		return
	}
	b := newBundling(f)
	if b == nil {
		return
	}
	f.Kernel.Bundle = abi.Bundle{Axis: b.axis, Threads: b.threads, MaySplit: b.areNeighbours}
	b.apply()
	Simplify(f)
}

// needsOwnThread reports whether v keeps a kernel from being bundled. A call may ask which thread makes it, and
// local memory would have to be there for each.
func needsOwnThread(v *ir.Value) bool {
	return v.IsCall() || v.Op == ir.OpAlloca
}

// bundling is the plan for one kernel.
type bundling struct {
	*analysis.Divergence
	f       *ir.Func
	loops   []*analysis.Loop
	axis    int
	threads int // of a bundle

	// areNeighbours says that the threads follow each other along the axis. Otherwise they have the same place in
	// blocks that do, and each access of a warp stays as it was.
	areNeighbours bool
}

// newBundling returns nil if the kernel cannot be bundled, or would not gain by it.
func newBundling(f *ir.Func) *bundling {
	b := &bundling{f: f, loops: analysis.Loops(f, f.Dominators()), axis: abi.BundleAxis(f.Kernel.GridAxes)}
	for _, b.areNeighbours = range []bool{true, false} {
		b.Divergence = analysis.NewDivergence(f, b.isIndex)
		if b.Divergence != nil && (!b.areNeighbours || b.suitsNeighbours()) {
			break
		}
	}
	if b.Divergence == nil {
		return nil
	}
	if b.threads = b.bestSize(); b.threads < 2 {
		return nil
	}
	return b
}

func (b *bundling) blockSize() int64 { return int64(b.f.Kernel.Block[b.axis]) }

func (b *bundling) isRegister(v *ir.Value, r ir.Register) bool {
	return v.Op == ir.OpSpecial && v.Special() == ir.Special{Register: r, Axis: uint8(b.axis)}
}

// isIndex reports whether v is what rises by 1 from each thread of a bundle to the next: its index in the grid, or
// that of its block.
func (b *bundling) isIndex(v *ir.Value) bool {
	if !b.areNeighbours {
		return b.isRegister(v, ir.BlockIdx)
	}
	if v.Op != ir.OpAdd {
		return false
	}
	x, y := v.Args[0], v.Args[1]
	return b.isBlockStart(x) && b.isRegister(y, ir.ThreadIdx) || b.isBlockStart(y) && b.isRegister(x, ir.ThreadIdx)
}

// isBlockStart reports whether v is the index in the grid of a block's first thread.
func (b *bundling) isBlockStart(v *ir.Value) bool {
	return v.Op == ir.OpMul && b.isRegister(v.Args[0], ir.BlockIdx) && v.Args[1].Is(b.blockSize())
}

// usualValues yields the instructions that the threads may come to, together or one by one.
func (b *bundling) usualValues(yield func(*ir.Value) bool) {
	for v := range b.f.Values {
		if b.IsUsual(v.Block) && !yield(v) {
			return
		}
	}
}

// suitsNeighbours reports whether the kernel knows its place only by its index in the grid, and if neighbours are
// along X, whether its accesses then become wide ones. Any other would be spread over more of the memory.
func (b *bundling) suitsNeighbours() bool {
	isPartOfIndex := func(v *ir.Value) bool {
		return b.isRegister(v, ir.BlockIdx) || b.isRegister(v, ir.ThreadIdx) || b.isBlockStart(v)
	}
	for v := range b.usualValues {
		if slices.ContainsFunc(v.Args, isPartOfIndex) && !b.isIndex(v) && !b.isBlockStart(v) {
			return false
		}
		isAccess := v.Op == ir.OpLoad || v.HasEffect()
		if b.axis == 0 && isAccess && !b.widens(v) {
			return false
		}
	}
	return true
}

// widens reports whether an access is the same for all threads, or can become one for all of them.
func (b *bundling) widens(access *ir.Value) bool {
	if access.Op != ir.OpLoad && access.Op != ir.OpStore || !slices.Contains(b.Blocks, access.Block) {
		return false
	}
	address, _ := access.Args[0].Base()
	if !b.Varies[address] {
		return true
	}
	if address.Op != ir.OpOffset || address.Scale*largestBundle > widestAccess {
		return false
	}
	param, index := b.f.KernelParam(address.Args[0]), address.Args[1]
	if index.Op == ir.OpSExt || index.Op == ir.OpZExt {
		index = index.Args[0]
	}
	if access.Op == ir.OpLoad && index.Op == ir.OpAdd && index.Args[1].IsConst() { // which a neighbour loads anyway
		index = index.Args[0]
	}
	return param != nil && param.Align >= widestAccess && b.isIndex(index)
}

// apply puts the code for whole bundles before the kernel, and makes the kernel a loop over the threads of one.
func (b *bundling) apply() {
	f := b.f
	original := slices.Clone(f.Blocks)
	entry, apart := f.NewBlock(), f.NewBlock()
	apart.Cold = true
	f.Blocks[0], f.Blocks[len(original)] = entry, original[0]

	at := ir.At(entry, f.StartLoc())
	number := func(n int64) *ir.Value { return at.Const(ir.I32, n) }
	blocks := f.Extra(guard.Extra{Kind: guard.Itself, Of: f.Kernel.Premises.Blocks(b.axis)}, ir.I32)
	own, end := at.Special(ir.BlockIdx, b.axis), blocks
	if b.areNeighbours {
		own = b.indexOnGPU(at)
		end = exactly(at, ir.OpMul, blocks, number(b.blockSize()))
	}
	first := exactly(at, ir.OpMul, own, number(int64(b.threads)))

	var indices []*ir.Value
	for thread := range b.threads {
		indices = append(indices, exactly(at, ir.OpAdd, first, number(int64(thread))))
	}
	together := f.NewBlock()
	at.Branch(at.Binary(ir.OpSLt, indices[b.threads-1], end), together, apart)

	b.copyInLockstep(ir.At(together, at.Loc), indices, blocks, apart)
	b.loopOverThreads(ir.At(apart, at.Loc), original, first, end, blocks)
	f.Commit()
}

// indexOnGPU returns the index of the GPU's own thread along the axis, whatever the size of its block.
func (b *bundling) indexOnGPU(at *ir.Builder) *ir.Value {
	start := exactly(at, ir.OpMul, at.Special(ir.BlockIdx, b.axis), at.Special(ir.BlockDim, b.axis))
	return exactly(at, ir.OpAdd, start, at.Special(ir.ThreadIdx, b.axis))
}

// exactly applies arithmetic that cannot overflow. The grid of a crowded launch is small enough for all here.
func exactly(at *ir.Builder, op ir.Op, x, y *ir.Value) *ir.Value {
	return at.Emit(op, x.Type, ir.Details{NoWrap: true}, x, y)
}

// loopOverThreads runs the original blocks for each index from first on that belongs to the bundle and is below end.
func (b *bundling) loopOverThreads(at *ir.Builder, original []*ir.Block, first, end, blocks *ir.Value) {
	header, trip, latch, done := at.NewBlock(), at.NewBlock(), at.NewBlock(), at.NewBlock()
	header.Unroll = 1
	next := at.Binary(ir.OpAdd, first, at.Const(ir.I32, int64(b.threads)))
	end = at.Select(at.Binary(ir.OpSLt, next, end), next, end)
	at.Jump(header)

	at.Block = header
	index := header.NewPhi(ir.I32, at.Loc, first)
	at.Branch(at.Binary(ir.OpSLt, index, end), trip, done)

	at.Block = trip
	b.placeThread(at, original, index, blocks)
	at.Jump(original[0])

	for _, l := range b.loops { // this way is seldom taken, so it should not cost registers or time to compile
		l.Header.Unroll = 1
	}
	for _, block := range original {
		if block.Exit == ir.Return {
			ir.At(block, block.Loc).Jump(latch)
		}
	}

	at.Block = latch
	index.Args = append(index.Args, at.Binary(ir.OpAdd, index, at.Const(ir.I32, 1)))
	at.Jump(header)
	ir.At(done, at.Loc).Return()
}

// placeThread makes the original blocks see the place that the program's thread of an index has in its grid.
func (b *bundling) placeThread(at *ir.Builder, original []*ir.Block, index, blocks *ir.Value) {
	size := at.Const(ir.I32, b.blockSize())
	registers := map[ir.Register]*ir.Value{ir.GridDim: blocks, ir.BlockDim: size}
	if b.areNeighbours {
		registers[ir.BlockIdx] = at.Binary(ir.OpUDiv, index, size)
		registers[ir.ThreadIdx] = at.Binary(ir.OpURem, index, size)
	}
	for _, block := range original {
		for _, v := range block.Values {
			if b.isIndex(v) {
				v.ReplaceWith(index)
			}
			for register, own := range registers {
				if b.isRegister(v, register) {
					v.ReplaceWith(own)
				}
			}
		}
	}
}
