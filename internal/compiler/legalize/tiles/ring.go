package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// ring is shared memory for the next few results of some loads. Fetchers fill its stages in turn, as far ahead as there
// is room, and the threads that compute empty them in the same order. Each stage has two mbarriers: one ends a phase
// when the stage is full, and the other when all warps are done with it.
//
// Both sides come to the loads in the program's order, and a stage is given back before its load comes round again.
// So neither side can wait for ever.
type ring struct {
	loads    []*ir.Value // they follow each other in one block, and have the same users
	byEngine bool        // or else by the fetchers' own copies
	isInner  bool        // no ring is in a loop if this one is not

	// isAwaitedLate says that a product follows at once, which waits for the loads when it has prepared all else. The
	// assembler cannot move anything across a wait.
	isAwaitedLate bool

	// These are in bytes of shared memory.
	stageBytes      int
	start, barriers int
	stages          int
}

// minFetchedBytes is the least that is worth a ring, unless it is a factor.
const minFetchedBytes = 1 << 10

// findRings picks the loads that are made ahead: the factors of products, and what else a loop loads beside them.
func (p *plan) findRings() {
	p.ringOf, p.users = map[*ir.Value]*ring{}, map[*ir.Value]users{}
	hasProducts := p.entry.Contains(func(v *ir.Value) bool { return v.IsTile(ir.TileMulAdd) })
	if !p.Fetchers || !p.has("sm_80") || !hasProducts {
		return
	}

	for v := range p.tileOps(ir.TileLoad) {
		p.users[v] = p.usersOf(v)
		if !p.isWorthFetching(v) || !p.canFetch(v) {
			continue
		}
		r := &ring{byEngine: p.canUseEngine(v) && p.forms[v].shape[1-p.innerOf(v)] >= minBoxRuns}
		if last := len(p.rings) - 1; last >= 0 && p.canJoin(p.rings[last], v, r.byEngine) {
			r = p.rings[last]
		} else {
			p.rings = append(p.rings, r)
		}
		r.loads = append(r.loads, v)
		r.stageBytes += roundUp(p.forms[v].bytes(), sharedAlign)
		p.ringOf[v] = r
	}

	isInLoop := func(r *ring) bool { return p.order.isInLoop(r.loads[0]) }
	for _, r := range p.rings {
		r.isInner = isInLoop(r) || !slices.ContainsFunc(p.rings, isInLoop)
		r.isAwaitedLate = p.isMultipliedAtOnce(r.loads[len(r.loads)-1])
	}
}

func (p *plan) isMultipliedAtOnce(load *ir.Value) bool {
	rest := load.Block.Values[slices.Index(load.Block.Values, load)+1:]
	next := slices.IndexFunc(rest, func(v *ir.Value) bool { return v.HasEffect() && !v.IsTile(ir.TileTranspose) })
	return !p.users[load].needRegisters && next >= 0 && slices.Contains(p.users[load].products, rest[next])
}

// leadsToRing reports whether a load that has a ring may follow a block.
func (p *plan) leadsToRing(b *ir.Block) bool {
	return slices.ContainsFunc(p.rings, func(r *ring) bool { return p.order.after[b][r.loads[0].Block] })
}

// isAheadOfRing reports whether such a load may follow an instruction, or is that.
func (p *plan) isAheadOfRing(v *ir.Value) bool {
	return slices.ContainsFunc(p.rings, func(r *ring) bool {
		last := r.loads[len(r.loads)-1]
		return v == last || p.order.leadsTo(v, last)
	})
}

func (p *plan) isWorthFetching(load *ir.Value) bool {
	return len(p.users[load].products) > 0 || p.order.isInLoop(load) && p.forms[load].bytes() >= minFetchedBytes
}

// canFetch reports whether a load may be made early, and by threads that know nothing of any tile.
func (p *plan) canFetch(load *ir.Value) bool {
	if f := p.forms[load]; f.shape[p.innerOf(load)]*f.size() < vectorBytes || p.order.waits(load) {
		return false
	}
	return !p.entry.Contains(func(v *ir.Value) bool {
		// Each thread makes its own copy of an array, and a fetcher would not wait for what the others write to that.
		isUnknown := p.isAnswer(v) || v.Op != ir.OpTile && p.order.mayChange(v)
		return isUnknown && p.order.leadsTo(v, load)
	})
}

// canJoin reports whether a load can share the barriers of those before it.
func (p *plan) canJoin(r *ring, load *ir.Value, byEngine bool) bool {
	last := r.loads[len(r.loads)-1]
	own, theirs := p.users[load], p.users[last]
	hasSameUsers := !own.needRegisters && !theirs.needRegisters && slices.Equal(own.products, theirs.products)
	if r.byEngine != byEngine || last.Block != load.Block || !hasSameUsers {
		return false
	}
	values := load.Block.Values
	between := values[slices.Index(values, last)+1 : slices.Index(values, load)]
	return !slices.ContainsFunc(between, func(v *ir.Value) bool { return v.HasEffect() && !v.IsTile(ir.TileTranspose) })
}

// users is what uses a tile or its transpose.
type users struct {
	products      []*ir.Value // of which it is a factor
	needRegisters bool        // anything else does
}

func (p *plan) usersOf(t *ir.Value) (found users) {
	for v := range p.entry.Values {
		for i, a := range v.Args {
			switch {
			case a != t:
			case v.IsTile(ir.TileTranspose):
				more := p.usersOf(v)
				found = users{append(found.products, more.products...), found.needRegisters || more.needRegisters}
			case v.IsTile(ir.TileMulAdd) && i > 0:
				found.products = append(found.products, v)
			default:
				found.needRegisters = true
			}
		}
	}
	return found
}

// releases says where the threads are done with the current stage of each ring.
type releases struct {
	after   map[*ir.Value][]*ring
	atStart map[*ir.Block][]*ring
}

// findReleases follows each way from a ring's loads, to the last product on it that reads them.
func (p *plan) findReleases() {
	p.releases = releases{after: map[*ir.Value][]*ring{}, atStart: map[*ir.Block][]*ring{}}
	for _, r := range p.rings {
		load := r.loads[len(r.loads)-1]
		products := p.users[load].products

		neededIn := map[*ir.Block]bool{} // at their starts
		var work []*ir.Block
		for _, product := range products {
			work = append(work, product.Block)
		}
		for ; len(work) > 0; work = work[1:] {
			if b := work[0]; b != load.Block && !neededIn[b] {
				neededIn[b] = true
				work = append(work, b.Preds...)
			}
		}

		for _, b := range p.entry.Blocks {
			if neededIn[b] || b == load.Block {
				p.releaseWithin(b, r, append(slices.Clone(products), load), neededIn)
			}
		}
	}
}

// releaseWithin places the releases for a block in which a ring's stage is held. Readers are those that need it.
func (p *plan) releaseWithin(b *ir.Block, r *ring, readers []*ir.Value, neededIn map[*ir.Block]bool) {
	if slices.ContainsFunc(b.Succs, func(succ *ir.Block) bool { return neededIn[succ] }) {
		for _, succ := range b.Succs {
			if !neededIn[succ] { // as b branches, nothing else leads there
				p.releases.atStart[succ] = append(p.releases.atStart[succ], r)
			}
		}
		return
	}
	for _, v := range slices.Backward(b.Values) {
		if slices.Contains(readers, v) {
			p.releases.after[v] = append(p.releases.after[v], r)
			return
		}
	}
}

// turn is one side's use of a stage.
type turn struct {
	memory, full, empty *ir.Value // addresses
	parity              *ir.Value // of the phases that belong to it
}

const barrierBytes = 8

// nextTurn moves on to the next stage of a ring.
func (e *emitter) nextTurn(r *ring) turn {
	counter := e.counters[r]
	stageAt, parityAt := counter, e.Offset(counter, ir.I32.Size())
	stage, parity := e.Load(ir.I32, stageAt), e.Load(ir.I32, parityAt)
	next := e.Binary(ir.OpAdd, stage, e.word(1))
	wraps := e.Binary(ir.OpEq, next, e.word(r.stages))
	e.Store(stageAt, e.Select(wraps, e.word(0), next))
	e.Store(parityAt, e.Binary(ir.OpXor, parity, e.Resize(wraps, ir.I32, false)))

	place := func(start, each int) *ir.Value {
		return e.Binary(ir.OpAdd, e.sharedAt(start), e.Binary(ir.OpMul, stage, e.word(each)))
	}
	full := place(r.barriers, 2*barrierBytes)
	return turn{place(r.start, r.stageBytes), full, e.Binary(ir.OpAdd, full, e.word(barrierBytes)), parity}
}

// placeIn returns where the result of a load lies in its ring's stage.
func (e *emitter) placeIn(t turn, load *ir.Value) *sharedTile {
	loads, offset := e.ringOf[load].loads, 0
	for _, earlier := range loads[:slices.Index(loads, load)] {
		offset += roundUp(e.forms[earlier].bytes(), sharedAlign)
	}
	address := e.Binary(ir.OpAdd, t.memory, e.word(offset))
	return &sharedTile{form: e.forms[load], inner: e.innerOf(load), address: address}
}

func (e *emitter) await(barrier, parity *ir.Value) {
	e.Intrinsic(intrinsic.AwaitParity(e.Arch, e.Deadline), barrier, parity)
}

// receive waits for the result of a load that the fetchers make.
func (e *emitter) receive(load *ir.Value) *held {
	r := e.ringOf[load]
	if load == r.loads[0] {
		e.turns[r] = e.nextTurn(r)
		e.unawaited = append(e.unawaited, r)
		if !r.isAwaitedLate {
			e.awaitFactors()
		}
	}
	h := &held{form: e.forms[load], shared: e.placeIn(e.turns[r], load)}
	if e.users[load].needRegisters {
		h.layout = e.layouts[load]
		h.registers = e.readShared(h.shared, h.layout, step{})
	}
	return h
}

// awaitFactors waits for the loads that have been put off.
func (e *emitter) awaitFactors() {
	for _, r := range e.unawaited {
		e.await(e.turns[r].full, e.turns[r].parity)
		if !r.byEngine && e.has("sm_90") {
			e.Intrinsic(intrinsic.FenceEngines)
		}
	}
	e.unawaited = nil
}

// awaitRoom makes a fetcher wait until a stage is empty. It is so at first, as the phase before the first counts as
// over.
func (e *emitter) awaitRoom(t turn) { e.await(t.empty, e.Binary(ir.OpXor, t.parity, e.word(1))) }

// release gives the current stages of some rings back to the fetchers.
func (e *emitter) release(rings []*ring) {
	e.endReads(rings)
	if len(rings) > 0 {
		e.Intrinsic(intrinsic.WarpBarrier) // one lane speaks for all
	}
	for _, r := range rings {
		e.giveBack(r, e.turns[r].empty, e.Bool(true))
	}
}

// endReads must come before stages are given back. An arrival does not wait for the thread's loads from shared memory,
// and the copy engine would overtake them.
func (e *emitter) endReads(rings []*ring) {
	isAtRisk := func(r *ring) bool { return r.byEngine && slices.ContainsFunc(r.loads, e.isReadByThreads) }
	if slices.ContainsFunc(rings, isAtRisk) {
		e.Intrinsic(intrinsic.FenceEngines)
	}
}

// isReadByThreads is false if only the products of warpgroups read the result of a load, where it lies.
func (p *plan) isReadByThreads(load *ir.Value) bool {
	return p.users[load].needRegisters || slices.ContainsFunc(p.users[load].products, func(v *ir.Value) bool {
		each := p.products[v]
		isMoved := func(s source, length int) bool { return s.isFetched && !each.readsInPlace(s, length) }
		return each.unit != byGroups || isMoved(each.a, each.m) || isMoved(each.b, each.n)
	})
}
