package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// pairing has two neighbouring blocks of the grid run in step, as a cluster. They need the same tiles of one factor, so
// each loads half of those for both. A product then takes a third less from the second-level cache. The launch says
// whether that is worth it.
//
// A stage of such a ring is empty when the warps of both blocks are done with it.
type pairing struct {
	axis   int                // of the grid, along which the two are neighbours
	common map[*ir.Value]bool // the loads
}

const pairSize = 2

// findPairing picks the axis along which the most can be shared, if there is any.
func (p *plan) findPairing() (best *pairing) {
	if !p.Pairs || !p.isHopper() || p.fetchersCopy() {
		return nil
	}
	most := 0
	for axis, isEven := range p.Launch.EvenBlocks {
		differs, isKnown := p.differingAlong(axis)
		if !isEven || !isKnown {
			continue
		}
		found, bytes := &pairing{axis: axis, common: map[*ir.Value]bool{}}, 0
		for load, r := range p.ringOf {
			if r.isInner && !differs[load] && p.forms[load].shape[1-p.innerOf(load)] >= pairSize*minBoxRuns {
				found.common[load] = true
				bytes += p.forms[load].bytes()
			}
		}
		if bytes > most {
			best, most = found, bytes
		}
	}
	return best
}

// differingAlong returns the values that may differ between neighbours along an axis. It reports false unless the two
// are sure to come to the same loads, in the same order.
func (p *plan) differingAlong(axis int) (differs map[*ir.Value]bool, isKnown bool) {
	differs = map[*ir.Value]bool{}
	isDifferent := func(v *ir.Value) bool { return differs[v] }
	for before := -1; before < len(differs); {
		before = len(differs)
		for v := range p.entry.Values {
			if v.IsTile(ir.TileBlock) && v.Args[0].Is(int64(axis)) || slices.ContainsFunc(v.Args, isDifferent) {
				differs[v] = true
			}
		}
	}

	for _, b := range p.entry.Blocks {
		if p.leadsToRing(b) && slices.ContainsFunc(b.Args, isDifferent) {
			return nil, false
		}
		for _, v := range b.Values {
			// What goes through the thread's own memory is not followed.
			goesToMemory := v.HasEffect() && v.Op != ir.OpTile && !p.once[v]
			if differs[v] && goesToMemory && p.isAheadOfRing(v) {
				return nil, false
			}
		}
	}
	return differs, true
}

// isCommon reports whether a ring has a load that both blocks share.
func (p *plan) isCommon(r *ring) bool {
	return p.pairing != nil && slices.ContainsFunc(r.loads, func(load *ir.Value) bool { return p.pairing.common[load] })
}

// rank returns which of the pair this block is.
func (e *emitter) rank() *ir.Value { return e.masked(e.Special(ir.BlockIdx, 0), pairSize-1) }

// outlivePartner makes the fetcher wait until the other block has given back all stages. A block's barriers end with
// it.
func (e *emitter) outlivePartner() {
	for _, r := range e.rings {
		if !e.isCommon(r) {
			continue
		}
		header := len(e.Blocks)
		e.Loop(e.word(0), e.word(r.stages), e.word(1), nil, func(*ir.Value, []*ir.Value) []*ir.Value {
			e.awaitRoom(e.nextTurn(r))
			return nil
		})
		e.Blocks[header].Unroll = 1
	}
}

// giveBack tells the fetchers that the warp is done with a stage, if cond holds. The lanes must have met.
func (e *emitter) giveBack(r *ring, empty, cond *ir.Value) {
	lane := e.masked(e.thread, warpSize-1)
	if e.isCommon(r) {
		isRank := e.Binary(ir.OpULt, lane, e.word(pairSize))
		e.Intrinsic(intrinsic.ArriveInBlockIf, e.Binary(ir.OpAnd, cond, isRank), empty, lane)
	} else {
		e.Intrinsic(intrinsic.ArriveIf, e.Binary(ir.OpAnd, cond, e.Binary(ir.OpEq, lane, e.word(0))), empty)
	}
}
