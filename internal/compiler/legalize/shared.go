package legalize

import (
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// ZeroShared makes the threads of a block clear its shared memory together, before they do anything else. In Go a new
// variable is zero, and on a GPU shared memory holds what the last block left there.
//
//	body    →    for i := thread; i < pieces; i += threads { zero piece i }
//	             barrier
//	             body
func ZeroShared(m *ir.Module) {
	var arrays []*ir.Global
	for _, g := range ir.Globals(m.Funcs()) {
		if g.Space.IsShared() && !g.Scratch {
			arrays = append(arrays, g)
		}
	}
	if len(arrays) == 0 {
		return
	}
	m.Entry.Prepend(func(at *ir.Builder) {
		c := newClearer(at)
		for _, g := range arrays {
			c.clear(g)
		}
		at.Intrinsic(barrierFor(intrinsic.VisitorsOf(m.Funcs())))
	})
}

// clearer builds code that spreads the clearing over the threads of a block.
type clearer struct {
	*ir.Builder
	thread  *ir.Value // the thread's number in its block
	threads *ir.Value // how many the block has
}

func newClearer(at *ir.Builder) clearer {
	c := clearer{Builder: at, thread: at.Const(ir.I32, 0), threads: at.Const(ir.I32, 1)}
	for axis, known := range at.Kernel.Block {
		size := at.Special(ir.BlockDim, axis)
		if known > 0 {
			size = at.Const(ir.I32, int64(known))
		}
		if !size.Is(1) {
			c.thread = at.Binary(ir.OpAdd, c.thread, at.Binary(ir.OpMul, at.Special(ir.ThreadIdx, axis), c.threads))
			c.threads = at.Binary(ir.OpMul, c.threads, size)
		}
	}
	return c
}

// clear works in pieces as large as the array's alignment.
func (c clearer) clear(g *ir.Global) {
	bytes, piece := c.Const(ir.I32, g.Size), c.Const(ir.I32, g.Align)
	if g.Space == ir.DynamicShared { // its size need not be a whole number of pieces, so the rest goes by bytes
		bytes = c.Special(ir.DynamicSharedSize, 0)
		inWholePieces := c.Binary(ir.OpAnd, bytes, c.Const(ir.I32, -g.Align))
		c.clearPieces(g, inWholePieces, bytes, 1)
	}
	c.clearPieces(g, c.Const(ir.I32, 0), c.Binary(ir.OpUDiv, bytes, piece), g.Align)
}

// clearPieces clears the pieces of that size from one number up to the other.
func (c clearer) clearPieces(g *ir.Global, from, to *ir.Value, size int64) {
	first := c.Binary(ir.OpAdd, from, c.thread)
	clearPiece := func(i *ir.Value) {
		c.Zero(c.Index(c.Addr(g), c.Resize(i, ir.I64, false), size), c.Int64(size), size)
	}
	if atMostOneEach := c.Binary(ir.OpSLe, to, c.threads); atMostOneEach.Is(1) {
		c.When(c.Binary(ir.OpSLt, first, to), func() { clearPiece(first) })
		return
	}
	header := len(c.Blocks)
	c.Loop(first, to, c.threads, nil, func(i *ir.Value, _ []*ir.Value) []*ir.Value {
		clearPiece(i)
		return nil
	})
	c.Blocks[header].Unroll = 1 // it makes few trips, so copies of it would only add code
}
