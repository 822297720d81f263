package tiles

import "github.com/weft-gpu/weft/internal/compiler/ir"

// bandHeight is how many blocks along the grid's first axis run before the next along its second. Blocks that run
// together then cover about a square of a product, and find most of their factors in the second-level cache.
const bandHeight = 16

// eachBlock builds the loop over the blocks of the program's grid that fall to this one of the GPU's. Body builds the
// code for one, which must end in finished, and returns its first block.
func (e *emitter) eachBlock(body func(finished *ir.Block) (first *ir.Block)) {
	e.counters = map[*ring]*ir.Value{}
	for _, r := range e.rings {
		e.counters[r] = e.Alloca(ir.Slot{Size: 2 * ir.I32.Size(), Align: ir.I32.Size()})
		e.Store(e.counters[r], e.word(0))
		e.Store(e.Offset(e.counters[r], ir.I32.Size()), e.word(0))
	}
	run := func(number *ir.Value) {
		e.block = e.blockAt(number)
		before, finished := *e.Builder, e.NewBlock()
		before.Jump(body(finished))
		e.Builder = ir.At(finished, before.Loc)
	}
	own, running := e.Special(ir.BlockIdx, 0), e.Special(ir.GridDim, 0)
	if !e.Kernel.TileLaunch.Persistent {
		run(own)
		return
	}

	// The GPU's blocks take theirs forwards and backwards in turn, which evens out work that grows along the grid.
	total := e.Binary(ir.OpMul, e.Binary(ir.OpMul, e.grid[0], e.grid[1]), e.grid[2])
	mirrored := e.Binary(ir.OpSub, e.Binary(ir.OpSub, running, e.word(1)), own)
	header, done := e.NewBlock(), e.NewBlock()
	header.Unroll = 1
	e.Jump(header)
	e.Block = header
	number, place := header.NewPhi(ir.I32, e.Loc, own), header.NewPhi(ir.I32, e.Loc, own)
	run(number)

	nextPlace := e.Binary(ir.OpXor, place, e.Binary(ir.OpXor, own, mirrored))
	next := e.Binary(ir.OpAdd, e.Binary(ir.OpSub, number, place), e.Binary(ir.OpAdd, running, nextPlace))
	number.Args, place.Args = append(number.Args, next), append(place.Args, nextPlace)
	e.Branch(e.Binary(ir.OpULt, next, total), header, done)
	e.Block = done
}

// blockAt returns the position in the program's grid of the block that has some number in the order of running.
func (e *emitter) blockAt(number *ir.Value) [3]*ir.Value {
	divide := func(x, y *ir.Value) (quotient, rest *ir.Value) {
		quotient = e.Binary(ir.OpUDiv, x, y)
		return quotient, e.Binary(ir.OpSub, x, e.Binary(ir.OpMul, quotient, y))
	}
	least := func(x, y *ir.Value) *ir.Value { return e.Select(e.Binary(ir.OpULt, x, y), x, y) }

	// A pair counts as one block of a grid that is half as long. The GPU's two have successive numbers.
	grid, height := e.grid, bandHeight
	if e.pairing != nil {
		grid[e.pairing.axis] = e.Binary(ir.OpUDiv, grid[e.pairing.axis], e.word(pairSize))
		number = e.Binary(ir.OpUDiv, number, e.word(pairSize))
		if e.pairing.axis == 0 {
			height /= pairSize
		}
	}

	z, inPlane := divide(number, e.Binary(ir.OpMul, grid[0], grid[1]))
	full := least(grid[0], e.word(height))
	band, inBand := divide(inPlane, e.Binary(ir.OpMul, full, grid[1]))
	top := e.Binary(ir.OpMul, band, full)
	y, x := divide(inBand, least(full, e.Binary(ir.OpSub, grid[0], top)))
	block := [3]*ir.Value{e.Binary(ir.OpAdd, top, x), y, z}
	if e.pairing != nil {
		first := e.Binary(ir.OpMul, block[e.pairing.axis], e.word(pairSize))
		block[e.pairing.axis] = e.Binary(ir.OpAdd, first, e.rank())
	}
	return block
}
