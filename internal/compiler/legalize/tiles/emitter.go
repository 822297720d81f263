package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// emitter builds the code of the threads.
type emitter struct {
	*plan
	*ir.Builder
	room   room
	trades bool // the fetchers hand registers to the others

	sharedStart              *ir.Value    // the address of all shared memory
	grid                     [3]*ir.Value // the program's
	maps                     []*ir.Value  // the parameters for abi.TileLaunch.Maps
	scratchUsed              int          // bytes
	meetings, meetingsBefore int          // how many have been built: in all, and before the relay
	relayMeets               bool
	bodies                   map[*ir.Func]bool

	// These belong to the threads at hand: those that compute, or the fetchers.
	thread, warp *ir.Value    // their numbers among those, as I32
	block        [3]*ir.Value // of the program's grid
	counters     map[*ring]*ir.Value
	turns        map[*ring]turn
	owed         map[*ring]*ir.Value // see [emitter.startLag]
	unawaited    []*ring             // whose loads the next product waits for

	held     map[*ir.Value]*held
	outcomes map[*ir.Value][]*ir.Value
}

// word returns an I32 constant.
func (e *emitter) word(n int) *ir.Value { return e.Const(ir.I32, int64(n)) }

func (e *emitter) masked(x *ir.Value, mask int) *ir.Value { return e.Binary(ir.OpAnd, x, e.word(mask)) }

// do applies an intrinsic that has one result.
func (e *emitter) do(row *ir.Intrinsic, args ...*ir.Value) *ir.Value {
	return e.Intrinsic(row, args...)[0]
}

// meet makes the threads that compute wait for each other.
func (e *emitter) meet() {
	e.Intrinsic(intrinsic.PartialBarrier(e.warps * warpSize))
	e.meetings++
}

func (e *emitter) sharedAt(offset int) *ir.Value {
	return e.Binary(ir.OpAdd, e.sharedStart, e.word(offset))
}

// addParam adds one of the parameters that [abi.TileLaunch] describes.
func (e *emitter) addParam(t ir.Type, p abi.Param) *ir.Value {
	p.IsExtra = true
	e.Kernel.Params = append(e.Kernel.Params, p)
	return e.AddParam(t)
}

// position returns where the thread's first element is, given the steps of its bits.
func (e *emitter) position(threads []step) [2]*ir.Value { return e.sumOfSteps(threads, e.thread) }

// sumOfSteps is [sumOf] for a number that is not a constant. It moves a run of bits at a time.
func (e *emitter) sumOfSteps(steps []step, n *ir.Value) [2]*ir.Value {
	sum := [2]*ir.Value{e.word(0), e.word(0)}
	for bit := 0; bit < len(steps); {
		first, length := steps[bit], 1
		for bit+length < len(steps) && steps[bit+length] == (step{first[0] << length, first[1] << length}) {
			length++
		}
		for axis, distance := range first {
			if distance != 0 {
				run := e.masked(e.Binary(ir.OpLShr, n, e.word(bit)), 1<<length-1)
				sum[axis] = e.Binary(ir.OpOr, sum[axis], e.Binary(ir.OpShl, run, e.word(log2(distance))))
			}
		}
		bit += length
	}
	return sum
}

// holdsFirstCopy builds the test that no thread before this one holds the same elements.
func (e *emitter) holdsFirstCopy(l layout) *ir.Value {
	return e.Binary(ir.OpEq, e.masked(e.thread, l.copies()), e.word(0))
}

// blockNumber returns what stands for an [ir.TileBlock] or an [ir.TileGrid].
func (e *emitter) blockNumber(v *ir.Value) *ir.Value {
	numbers := e.grid
	if v.IsTile(ir.TileBlock) {
		numbers = e.block
	}
	return e.Resize(numbers[v.Args[0].Bits], ir.I64, false)
}

// sealPanic follows a panic, after which the thread goes on.
func (e *emitter) sealPanic() {
	e.Block.Cold = true
	e.Call(e.module.Runtime.SealPanic, e.block[:]...)
}

// compute turns the function's own blocks into the code of the threads that compute.
func (e *emitter) compute(body []*ir.Block) {
	var phis []*ir.Value
	for _, b := range body {
		own := slices.Clone(b.Phis())
		for _, phi := range own {
			if isTile(phi) {
				phis = append(phis, phi)
				e.held[phi] = e.newPhis(phi)
			}
		}

		// An empty block has no instruction before which to release, so each gets one that stands for its start.
		start := e.entry.NewValue(ir.OpInvalid, ir.Void)
		start.Loc = b.Loc
		b.Values = slices.Insert(b.Values, len(b.Phis()), start)
		b.Rewrite(func(at *ir.Builder, v *ir.Value) {
			e.Builder = at
			if v != start {
				undo := e.pinRunning(v)
				e.expand(v)
				undo()
				e.releaseAfter(v)
				e.enterRelay(v)
				return
			}
			e.endLag(b)
			e.release(e.releases.atStart[b])
			if b == e.failed {
				e.sealPanic()
			}
		})
	}

	for _, phi := range phis {
		to := e.held[phi]
		for i, pred := range phi.Block.Preds {
			e.Builder = ir.At(pred, phi.Loc)
			for n, x := range e.registersOf(e.held[phi.Args[i]], to.layout) {
				to.registers[n].Args = append(to.registers[n].Args, x)
			}
		}
	}
}

// newPhis returns a tile with a phi for each register, which has no arguments yet.
func (e *emitter) newPhis(phi *ir.Value) *held {
	h := &held{form: e.forms[phi], layout: e.layouts[phi]}
	for range h.layout.len() {
		h.registers = append(h.registers, phi.Block.NewPhi(h.elem, phi.Loc))
	}
	return h
}

// expand appends what takes the place of an instruction.
func (e *emitter) expand(v *ir.Value) {
	if e.waiting[v] {
		if e.boxed[v] != nil { // the copy engine would overtake the threads' loads of what it overwrites
			e.Intrinsic(intrinsic.AwaitBoxesWritten)
		}
		e.meet()
	}
	switch {
	case v.Op == ir.OpTile:
		e.expandTileOp(v)
	case isTile(v) && v.Op == ir.OpSelect:
		h := &held{form: e.forms[v], layout: e.layouts[v]}
		otherwise := e.registersOf(e.held[v.Args[2]], h.layout)
		for i, x := range e.registersOf(e.held[v.Args[1]], h.layout) {
			h.registers = append(h.registers, e.Select(v.Args[0], x, otherwise[i]))
		}
		e.held[v] = h
	case isTile(v): // a phi
	case e.once[v]:
		e.runOnce(v)
	case (v.Op == ir.OpResult || v.Op == ir.OpFailed) && e.once[v.Args[0]]:
		v.ReplaceWith(e.outcomeOf(v))
	default:
		e.Append(v)
	}
}

func (e *emitter) expandTileOp(v *ir.Value) {
	switch v.Tile().Kind {
	case ir.TileBlock, ir.TileGrid:
		v.ReplaceWith(e.blockNumber(v))
	case ir.TileAt:
		v.ReplaceWith(e.elementAt(v))
	case ir.TileFull:
		e.held[v] = &held{form: e.forms[v], same: v.Args[2]}
	case ir.TileTranspose:
		e.held[v] = e.held[v.Args[0]].transposed()
	case ir.TileMulAdd:
		e.held[v] = e.multiply(v)
	case ir.TileMap:
		e.held[v] = e.mapOver(v)
	case ir.TileReduce:
		e.held[v] = e.reduce(v)
	case ir.TileScan:
		e.held[v] = e.scan(v)
	case ir.TileLoad:
		if e.ringOf[v] != nil {
			e.held[v] = e.receive(v)
		} else {
			e.held[v] = e.load(v)
		}
	case ir.TileStore, ir.TileAdd:
		e.awaitSiblings(v)
		if e.boxed[v] != nil {
			e.storeBoxes(v, e.boxed[v])
		} else {
			e.store(v)
		}
	default:
		panic("tiles: " + v.Instruction() + " is left over")
	}
}
