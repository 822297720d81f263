package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This is the part of [BundleThreads] that writes the code for a whole bundle. An instruction that varies gets a copy
// for each thread, and any other stays single. Where the threads part, each gets a copy of the blocks up to the join:
//
//	v = load x[i]          →    v0 = load x[i]
//	if v > 0 { w = f(v) }       v1 = load x[i+1]
//	store y[i] w                if v0 > 0 { w0 = f(v0) }
//	                            if v1 > 0 { w1 = f(v1) }
//	                            store y[i] w0
//	                            store y[i+1] w1

// lockstep is the state of copying blocks for some threads: all of a bundle, or one by itself.
type lockstep struct {
	*bundling
	indices []*ir.Value // of those threads
	blocks  *ir.Value   // of the program's grid, along the axis
	apart   *ir.Block   // where the threads start again, one after another

	values map[*ir.Value][]*ir.Value // the copies of each: one for each thread, or one for all
	heads  map[*ir.Block]*head

	// These are set for a thread by itself.
	whole  *lockstep
	thread int
}

// head is the start of a block's copy, with the copies of each of its phis.
type head struct {
	block *ir.Block
	phis  [][]*ir.Value
}

func (b *bundling) copyInLockstep(at *ir.Builder, indices []*ir.Value, blocks *ir.Value, apart *ir.Block) {
	c := &lockstep{bundling: b, indices: indices, blocks: blocks, apart: apart}
	c.start(b.Blocks)
	at.Jump(c.heads[b.Blocks[0]].block)
	c.copyBlocks(b.Blocks)
}

// start makes the heads of the blocks, as an edge may lead to one before it is copied.
func (c *lockstep) start(blocks []*ir.Block) {
	c.values = map[*ir.Value][]*ir.Value{}
	c.heads = map[*ir.Block]*head{}
	for _, b := range blocks {
		h := &head{block: c.f.NewBlock()}
		c.heads[b] = h
		if b == nil { // the end of the kernel
			continue
		}
		if c.whole == nil {
			h.block.Unroll = c.unrolling(b)
		}
		for _, phi := range b.Phis() {
			h.phis = append(h.phis, c.forEach(phi, func(int) *ir.Value { return h.block.NewPhi(phi.Type, phi.Loc) }))
		}
	}
}

// unrolling returns what to ask of a loop's copy, whose body is longer than the original's.
func (c *lockstep) unrolling(header *ir.Block) int {
	if header.Unroll > c.threads {
		return header.Unroll / c.threads
	}
	return min(header.Unroll, 1)
}

// forEach makes the copies of v.
func (c *lockstep) forEach(v *ir.Value, copyFor func(thread int) *ir.Value) []*ir.Value {
	copies := []*ir.Value{copyFor(0)}
	for thread := 1; c.Varies[v] && thread < len(c.indices); thread++ {
		copies = append(copies, copyFor(thread))
	}
	return copies
}

// of returns what v is for a thread.
func (c *lockstep) of(v *ir.Value, thread int) *ir.Value {
	if copies, ok := c.values[v]; ok {
		return copies[min(thread, len(copies)-1)]
	}
	if c.whole != nil {
		return c.whole.of(v, c.thread)
	}
	return v
}

func (c *lockstep) copyBlocks(blocks []*ir.Block) {
	for _, b := range blocks {
		h := c.heads[b]
		at := ir.At(h.block, b.Loc)
		for i, v := range b.Values {
			if v.Op == ir.OpPhi {
				c.values[v] = h.phis[i]
			} else {
				c.values[v] = c.forEach(v, func(thread int) *ir.Value { return c.copyValue(at, v, thread) })
			}
		}
		if p := c.Partings[b]; p != nil && c.whole == nil {
			c.part(at, b, p)
		} else {
			c.copyExit(at, b)
		}
	}
}

func (c *lockstep) copyValue(at *ir.Builder, v *ir.Value, thread int) *ir.Value {
	switch {
	case c.isIndex(v):
		return c.indices[thread]
	case c.isRegister(v, ir.GridDim):
		return c.blocks
	case c.isRegister(v, ir.BlockDim):
		return at.Const(ir.I32, c.blockSize())
	}
	copied := at.NewValue(v.Op, v.Type)
	copied.Details, copied.Loc = v.Details, v.Loc
	for _, a := range v.Args {
		copied.Args = append(copied.Args, c.of(a, thread))
	}
	return at.Append(copied)
}

// copyExit ends a block's copy. An edge is taken if all the threads would take it.
func (c *lockstep) copyExit(at *ir.Builder, b *ir.Block) {
	switch b.Exit {
	case ir.Return:
		c.follow(at, b, nil)
		return
	case ir.Jump:
		c.follow(at, b, b.Succs[0])
		return
	}

	cond := b.Args[0]
	edges := slices.DeleteFunc([]int{0, 1}, func(edge int) bool { return !c.IsUsual(b.Succs[edge]) })
	if endsAtOnce(b.Succs[edges[0]]) {
		slices.Reverse(edges)
	}
	for _, edge := range edges {
		if edge != edges[0] && (!c.Varies[cond] || len(c.indices) == 1) { // the first has decided it
			c.follow(at, b, b.Succs[edge])
			return
		}
		if edge != edges[0] && endsAtOnce(b.Succs[edge]) { // which the threads do as quickly one by one
			break
		}
		all := at.Bool(true)
		for thread := range c.indices {
			if 0 < thread && thread < len(c.indices)-1 && c.changesOnce(cond) {
				continue
			}
			takes := c.of(cond, thread)
			if edge == 1 {
				takes = at.Not(takes)
			}
			all = at.Binary(ir.OpAnd, all, takes)
		}
		taken, otherwise := at.NewBlock(), at.NewBlock()
		at.Branch(all, taken, otherwise)
		c.follow(ir.At(taken, b.Loc), b, b.Succs[edge])
		at.Block = otherwise
	}
	at.Jump(c.apart)
}

func endsAtOnce(b *ir.Block) bool { return b.Exit == ir.Return && len(b.Values) == 0 }

// changesOnce reports whether a condition holds for all threads between two for which it does, and fails likewise.
func (c *lockstep) changesOnce(cond *ir.Value) bool {
	var rises func(v *ir.Value) bool
	rises = func(v *ir.Value) bool {
		return c.isIndex(v) || v.Op == ir.OpAdd && v.NoWrap && !c.Varies[v.Args[1]] && rises(v.Args[0])
	}
	if !cond.Op.IsSignedOrder() {
		return false
	}
	x, y := cond.Args[0], cond.Args[1]
	return rises(x) && !c.Varies[y] || rises(y) && !c.Varies[x]
}

// follow ends the builder's block with the copy of an edge. To is nil for the end of the kernel.
func (c *lockstep) follow(at *ir.Builder, from, to *ir.Block) {
	var args []*ir.Value
	if to != nil {
		args = to.PhiArgs(from)
	}
	c.jump(at, to, func(phi, thread int) *ir.Value { return c.of(args[phi], thread) })
}

func (c *lockstep) jump(at *ir.Builder, to *ir.Block, arg func(phi, thread int) *ir.Value) {
	h := c.heads[to]
	if h == nil {
		at.Return()
		return
	}
	at.Jump(h.block)
	for i, copies := range h.phis {
		for thread, phi := range copies {
			phi.Args = append(phi.Args, arg(i, thread))
		}
	}
}

// part ends the copy of b by taking each thread in turn from its branch to the join.
func (c *lockstep) part(at *ir.Builder, b *ir.Block, p *analysis.Parting) {
	var arrivals []*head
	for thread, index := range c.indices {
		alone := &lockstep{
			bundling: c.bundling, indices: []*ir.Value{index}, blocks: c.blocks, apart: c.apart,
			whole: c, thread: thread,
		}
		alone.start(append(slices.Clone(p.Blocks), p.Join))
		alone.copyExit(at, b)
		alone.copyBlocks(p.Blocks)
		arrivals = append(arrivals, alone.heads[p.Join])
		at.Block = alone.heads[p.Join].block
	}
	c.jump(at, p.Join, func(phi, thread int) *ir.Value { return arrivals[thread].phis[phi][0] })
}
