package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// The copy engine moves a box of a matrix between global and shared memory, while the threads do something else.

const (
	minBoxRuns = 8 // so that each panel starts where the swizzle does
	maxBoxRuns = 256

	// A warp has room for two boxes on their way out. It fills one while the engine reads the other.
	stagedBoxes  = 2
	maxStagedBox = 2 << 10
)

// canUseEngine reports whether the copy engine can reach the view of an access.
func (p *plan) canUseEngine(v *ir.Value) bool {
	return p.CopyEngine && p.has("sm_90") && p.kindOf(v).Has(abi.Packed)
}

// mapFor returns the parameter that describes an access's matrix to the engine, for boxes of some shape.
func (e *emitter) mapFor(v *ir.Value, box step, tf32 bool) *ir.Value {
	inner, launch := e.innerOf(v), e.Kernel.TileLaunch
	wanted := abi.TensorMap{
		Matrix: v.Tile().Matrix - 1, Inner: inner, Box: [2]int{box[inner], box[1-inner]}, TF32: tf32,
	}
	if i := slices.Index(launch.Maps, wanted); i >= 0 {
		return e.maps[i]
	}
	launch.Maps = append(launch.Maps, wanted)
	param := abi.Param{Name: "map", Bytes: abi.TensorMapBytes, Align: abi.TensorMapAlign}
	e.maps = append(e.maps, e.addParam(ir.Ptr, param))
	return e.maps[len(e.maps)-1]
}

// plus adds a step to a position.
func (e *emitter) plus(at [2]*ir.Value, s step) [2]*ir.Value {
	return [2]*ir.Value{e.Binary(ir.OpAdd, at[0], e.word(s[0])), e.Binary(ir.OpAdd, at[1], e.word(s[1]))}
}

// coordinates returns what tells the engine where a box starts, given its position in a window as I32.
func (e *emitter) coordinates(v *ir.Value, args []*ir.Value, w *window, at [2]*ir.Value) []*ir.Value {
	var all []*ir.Value
	for _, axis := range []int{w.inner, 1 - w.inner} {
		// Any corner outside the view will do for one that has too many bits.
		limit := e.Int64(abi.MaxPackedLength)
		corner := e.Select(e.Binary(ir.OpULt, w.corner[axis], limit), w.corner[axis], limit)
		all = append(all, e.Binary(ir.OpAdd, e.Resize(corner, ir.I32, false), at[axis]))
	}
	// If all planes are the same memory, the map has only one.
	isFirst := e.Binary(ir.OpEq, args[ir.TileViewPlaneStride], e.Int64(0))
	return append(all, e.Select(isFirst, e.word(0), e.Resize(args[ir.TileViewPlane], ir.I32, false)))
}

// boxStore is a store that each warp makes by itself, in boxes that it hands to the engine. The tensor cores can then
// start on the next tile while this one is written.
type boxStore struct {
	box    step
	rounds []step // the steps of registers that lead from one box to another
}

func (p *plan) planBoxStores() {
	p.boxed, p.siblings = map[*ir.Value]*boxStore{}, map[*ir.Value][]*ir.Value{}
	for v := range p.tileOps(ir.TileStore) {
		p.findSiblings(v)

		// The engine clips a run only to 16 bytes, and would write past the end of one that is not whole.
		l, hasLayout := p.layouts[accessed(v)]
		hasEngine := len(p.rings) > 0 && hasLayout && p.canUseEngine(v)
		if !hasEngine || !p.kindOf(v).Has(abi.Whole) || !p.mayBeWrittenLate(v) {
			continue
		}

		inner, size := p.innerOf(v), p.forms[accessed(v)].size()
		ofWarp := slices.Concat(l.registers, l.lanes())
		var box step
		box[inner] = runOf(ofWarp, inner, maxPanelWidth/size)
		box[1-inner] = runOf(ofWarp, 1-inner, maxStagedBox/(box[inner]*size))
		isOutside := func(s step) bool { return s.within(box) != s }
		isLargeEnough := box[inner]*size >= 2*vectorBytes && box[1-inner] >= minBoxRuns
		if isLargeEnough && !slices.ContainsFunc(l.lanes(), isOutside) {
			p.boxed[v] = &boxStore{box: box, rounds: without(l.registers, l.within(box).registers)}
		}
	}
}

// areSiblings reports whether two accesses are stores to one packed view, of which the first always comes before the
// second, and once. Their indices then tell whether they overlap.
func (p *plan) areSiblings(first, second *ir.Value) bool {
	return first.IsTile(ir.TileStore) && second.IsTile(ir.TileStore) && p.kindOf(first).Has(abi.Packed) &&
		slices.Equal(first.Args[:ir.TileViewArgs], second.Args[:ir.TileViewArgs]) &&
		p.order.leadsTo(first, second) && !p.order.isInLoop(first) &&
		p.entry.Dominators().Dominates(first.Block, second.Block)
}

// findSiblings notes the siblings before a store, for which it need not wait as for other accesses.
func (p *plan) findSiblings(v *ir.Value) {
	for earlier := range p.tileOps(ir.TileStore) {
		if p.areSiblings(earlier, v) {
			p.siblings[v] = append(p.siblings[v], earlier)
		}
	}
	p.waiting[v] = p.order.anyConflict(v, func(other *access) bool {
		return p.order.leadsTo(other.Value, v) && !slices.Contains(p.siblings[v], other.Value)
	})
}

// mayBeWrittenLate reports whether a store may be left to the engine, which is in no order with other writes, nor with
// anything later.
func (p *plan) mayBeWrittenLate(v *ir.Value) bool {
	return !p.order.anyConflict(v, func(other *access) bool {
		if p.areSiblings(v, other.Value) || p.areSiblings(other.Value, v) {
			return false
		}
		return p.order.leadsTo(v, other.Value) || other.writes.IsGiven() && p.order.leadsTo(other.Value, v)
	})
}

// awaitSiblings puts a store after those of its siblings that it overlaps.
func (e *emitter) awaitSiblings(v *ir.Value) {
	overlaps := e.Bool(false)
	for _, earlier := range e.siblings[v] {
		// Both corners are multiples of their lengths, so the shorter tile lies within the longer, or outside it.
		own, other, inBoth := e.windowOf(v, v.Args), e.windowOf(earlier, earlier.Args), e.Bool(true)
		for axis := range own.shape {
			apart := e.Binary(ir.OpXor, own.corner[axis], other.corner[axis])
			longer := e.Int64(int64(max(own.shape[axis], other.shape[axis])))
			inBoth = e.Binary(ir.OpAnd, inBoth, e.Binary(ir.OpULt, apart, longer))
		}
		overlaps = e.Binary(ir.OpOr, overlaps, inBoth)
	}
	e.When(overlaps, func() {
		if len(e.boxed) > 0 {
			e.Intrinsic(intrinsic.AwaitBoxesWritten)
		}
		e.meet()
	})
}

// stagingBytes returns the shared memory that such stores need.
func (p *plan) stagingBytes() int {
	if len(p.boxed) == 0 {
		return 0
	}
	return p.warps * stagedBoxes * maxStagedBox
}

func (e *emitter) storeBoxes(v *ir.Value, plan *boxStore) {
	w, h := e.windowOf(v, v.Args), e.laidOut(e.held[accessed(v)], e.layouts[accessed(v)])
	tensorMap := e.mapFor(v, plan.box, false)
	ownRoom := e.Binary(ir.OpAdd, e.sharedAt(e.room.staging),
		e.Binary(ir.OpMul, e.warp, e.word(stagedBoxes*maxStagedBox)))
	ownCorner := e.position(slices.Concat(make([]step, laneBits), h.layout.warps()))
	sends := e.Binary(ir.OpEq, e.masked(e.thread, h.layout.copies()|(warpSize-1)), e.word(0))

	// Within its own room, a warp writes as if it were the only one.
	part := &held{form: form{plan.box, h.elem}, layout: h.layout.within(plan.box)}
	part.layout.threads = part.layout.lanes()
	for round := range 1 << len(plan.rounds) {
		first := sumOf(plan.rounds, round)
		part.registers = make([]*ir.Value, part.layout.len())
		for i := range part.registers {
			part.registers[i] = h.registers[h.layout.register(first.plus(part.layout.position(i)))]
		}

		if round == 0 { // the last store may have ended with either room
			e.Intrinsic(intrinsic.AwaitBoxesRead(0))
		} else {
			e.Intrinsic(intrinsic.AwaitBoxesRead(stagedBoxes - 1))
		}
		e.Intrinsic(intrinsic.WarpBarrier)
		room := e.Binary(ir.OpAdd, ownRoom, e.word(round%stagedBoxes*maxStagedBox))
		e.writeShared(&sharedTile{form: part.form, inner: w.inner, address: room}, part)
		e.Intrinsic(intrinsic.FenceEngines)
		e.Intrinsic(intrinsic.WarpBarrier)

		coordinates := e.coordinates(v, v.Args, w, e.plus(ownCorner, first))
		e.Intrinsic(intrinsic.StoreBox, slices.Concat([]*ir.Value{sends, tensorMap}, coordinates, []*ir.Value{room})...)
	}
}
