package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// relay is the work of threads between two products in a loop, such as the softmax of attention. The tensor cores idle
// if both warpgroups do that at the same time. So they take turns at it, and each multiplies while the other is there:
//
//	first group     product | relay   | product product | relay   | product
//	second group              product | relay           | product product | relay
//
// Each group has a barrier, at which it waits for the other to hand over.
type relay struct {
	after, before *ir.Value // the two products
}

// firstRelayBarrier is the number of the first group's barrier. The block and [emitter.meet] have those below it.
const firstRelayBarrier = 2

// findRelay picks a relay, if both groups are sure to pass through all of it, and once at a time.
func (p *plan) findRelay() *relay {
	if !p.Relay || p.warps != maxProductWarps {
		return nil
	}
	for after := range p.tileOps(ir.TileMulAdd) {
		if p.products[after].unit != byGroups || !p.order.isInLoop(after) {
			continue
		}
		way := relayWay{plan: p, onPath: map[*ir.Block]bool{after.Block: true}, done: map[*ir.Block]bool{}}
		rest := after.Block.Values[slices.Index(after.Block.Values, after)+1:]
		if way.follow(after.Block, rest) && way.hasWork && way.isEnteredOnlyFrom(after.Block) {
			return &relay{after: after, before: way.end}
		}
	}
	return nil
}

// relayWay follows all paths from a product to the next.
type relayWay struct {
	*plan
	onPath, done map[*ir.Block]bool
	end          *ir.Value
	hasWork      bool // a function is applied on the way
}

// follow reports whether all paths from some instructions of a block come to one product, and without a loop.
func (w *relayWay) follow(b *ir.Block, values []*ir.Value) bool {
	for _, v := range values {
		w.hasWork = w.hasWork || w.applied[v] != nil
		if v.IsTile(ir.TileMulAdd) {
			isSame := w.end == nil || w.end == v
			w.end = v
			return isSame && w.products[v].unit == byGroups
		}
	}
	for _, succ := range b.Succs {
		if w.done[succ] {
			continue
		}
		if w.onPath[succ] {
			return false
		}
		w.onPath[succ] = true
		if !w.follow(succ, succ.Values) {
			return false
		}
		w.done[succ] = true
	}
	return len(b.Succs) > 0
}

// isEnteredOnlyFrom reports whether no path comes to the way but through its first block.
func (w *relayWay) isEnteredOnlyFrom(first *ir.Block) bool {
	isElsewhere := func(b *ir.Block) bool { return b != first && (!w.done[b] || b == w.end.Block) }
	for b := range w.done {
		if slices.ContainsFunc(b.Preds, isElsewhere) {
			return false
		}
	}
	return true
}

// group returns the number of the thread's warpgroup, 0 or 1.
func (e *emitter) group() *ir.Value { return e.Binary(ir.OpLShr, e.warp, e.word(log2(groupWarps))) }

func (e *emitter) awaitBaton() {
	e.Intrinsic(intrinsic.AwaitHandOver, e.Binary(ir.OpAdd, e.group(), e.word(firstRelayBarrier)))
}

func (e *emitter) passBaton() {
	e.Intrinsic(intrinsic.HandOver, e.Binary(ir.OpSub, e.word(firstRelayBarrier+1), e.group()))
}

// startRelay gives the first group the first turn, and endRelay takes the one that is left over.

func (e *emitter) startRelay() {
	if e.relay != nil {
		e.When(e.Binary(ir.OpEq, e.group(), e.word(1)), e.passBaton)
	}
}

func (e *emitter) endRelay() {
	if e.relay != nil {
		e.When(e.Binary(ir.OpEq, e.group(), e.word(0)), e.awaitBaton)
	}
}

// enterRelay follows the first product.
func (e *emitter) enterRelay(v *ir.Value) {
	if e.relay != nil && v == e.relay.after {
		e.awaitBaton()
		e.meetingsBefore = e.meetings
	}
}

// leaveRelay comes just before the instructions of the second. If all threads have had to meet on the way, the relay
// would wait for ever, and the code must be made again without it.
func (e *emitter) leaveRelay(p *product) {
	if e.relay != nil && p == e.products[e.relay.before] {
		e.passBaton()
		e.relayMeets = e.meetings > e.meetingsBefore
	}
}
