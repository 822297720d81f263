package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// lag lets the last product of a loop's trip run on while the next trip starts its first. Otherwise the tensor cores
// would run dry in between.
//
//	loop:                          loop:
//	    start product                  start product
//	    wait for it           →        wait for that of the last trip
//	    give back its stage            give back the stage of that
//	                               wait, and give back the last stage
type lag struct {
	last, first *ir.Value // the two products, which may be one
	rings       []*ring   // that are given back after the last

	exits   map[*ir.Block]bool // by which the loop is left while the product runs
	running map[*ir.Value]bool // the tiles whose registers it may be writing
}

func (p *plan) findLag() *lag {
	if !p.Lag {
		return nil
	}
	for _, l := range analysis.Loops(p.entry, p.entry.Dominators()) {
		for v := range l.Values {
			if !l.Natural || l.Nested || !p.canRunOn(v) {
				continue
			}
			// Two warpgroups fill each other's gaps, and a stage that is held for longer would only cost.
			if found := p.followLag(l, v); found != nil && (found.first != v || p.warps == groupWarps) {
				return found
			}
		}
	}
	return nil
}

// canRunOn reports whether v is a product of warpgroups that needs no scratch memory for its second factor.
func (p *plan) canRunOn(v *ir.Value) bool {
	product := p.products[v]
	return product != nil && product.unit == byGroups && !isFloat8(product.factor) &&
		product.readsInPlace(product.b, product.n)
}

// readsInPlace is [suitsGroups] for a factor that has some length across its depth.
func (p *product) readsInPlace(s source, length int) bool {
	return s.isFetched && (s.alongDepth || p.factor.Size() == 2 && length*2 >= depthBytes)
}

// followLag follows the loop from a product to the next. It returns nil if anything on the way needs the threads'
// tiles.
func (p *plan) followLag(l *analysis.Loop, last *ir.Value) *lag {
	found := &lag{last: last, exits: map[*ir.Block]bool{}, running: map[*ir.Value]bool{last: true}}
	b, hasTurned := last.Block, false
	values := b.Values[slices.Index(b.Values, last)+1:]
	for {
		for _, v := range values {
			switch {
			case v.IsTile(ir.TileMulAdd):
				found.first = v
				if !hasTurned || !p.canCatch(found) {
					return nil
				}
				found.rings = p.releases.after[last]
				return found
			case p.needsThreads(v) || p.releases.after[v] != nil:
				return nil
			}
		}

		within := slices.DeleteFunc(slices.Clone(b.Succs), func(succ *ir.Block) bool { return !l.Has(succ) })
		if len(within) != 1 || p.releases.atStart[within[0]] != nil || hasTurned && within[0] == l.Header {
			return nil
		}
		for _, succ := range b.Succs {
			found.exits[succ] = !l.Has(succ)
		}
		b, values = within[0], within[0].Values
		hasTurned = hasTurned || b == l.Header
	}
}

// needsThreads reports whether the threads may do more for v than scalar arithmetic, or wait for the fetchers.
func (p *plan) needsThreads(v *ir.Value) bool {
	switch {
	case v.IsTile(ir.TileLoad):
		return p.ringOf[v] == nil || p.users[v].needRegisters
	case v.IsTile(ir.TileTranspose), v.IsTile(ir.TileFull), v.IsTile(ir.TileBlock), v.IsTile(ir.TileGrid):
		return false
	case v.Op == ir.OpPhi:
		return false
	}
	return isOfTiles(v) || v.HasEffect() || p.waiting[v] || p.once[v]
}

// canCatch reports whether the first product can start before the last has ended, and finds the tiles that are running.
func (p *plan) canCatch(l *lag) bool {
	first := p.products[l.first]
	if !p.canRunOn(l.first) || !first.readsInPlace(first.a, first.m) {
		return false
	}
	for before := 0; before < len(l.running); {
		before = len(l.running)
		for v := range p.entry.Values {
			handsOn := isChoice(v) || v.IsTile(ir.TileTranspose)
			if handsOn && slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return l.running[a] }) {
				l.running[v] = true
			}
		}
	}

	// No element may have to move to another thread on the way, which a phi or the sums of the first could ask for.
	isSettled := func(from, to *ir.Value) bool {
		return from.IsTile(ir.TileFull) || slices.Equal(p.layouts[from].threads, p.layouts[to].threads)
	}
	for v := range l.running {
		if v.Op != ir.OpPhi && v != l.last || !slices.Equal(p.layouts[v].threads, p.layouts[l.last].threads) {
			return false
		}
	}
	sums := l.first.Args[0]
	return isSettled(sums, l.first) && l.running[sums] == (l.first == l.last)
}

// startLag makes room for the addresses of the barriers that are owed an arrival. Zero stands for none.
func (e *emitter) startLag() {
	if e.lag == nil {
		return
	}
	e.owed = map[*ring]*ir.Value{}
	for _, r := range e.lag.rings {
		e.owed[r] = e.Alloca(ir.Slot{Size: ir.I32.Size(), Align: ir.I32.Size()})
		e.Store(e.owed[r], e.word(0))
	}
}

// productsLeft returns how many runs of products may be left running after this one has been started.
func (e *emitter) productsLeft(p *product) int {
	if e.lag != nil && p == e.products[e.lag.last] {
		return 1
	}
	return 0
}

// releaseAfter gives back the stages that an instruction is the last to need, or that it has waited for.
func (e *emitter) releaseAfter(v *ir.Value) {
	if e.lag != nil && v == e.lag.first {
		e.payOwed()
	}
	if e.lag == nil || v != e.lag.last {
		e.release(e.releases.after[v])
		return
	}
	for _, r := range e.lag.rings {
		e.Store(e.owed[r], e.turns[r].empty)
	}
}

// endLag comes at the start of each block.
func (e *emitter) endLag(b *ir.Block) {
	if e.lag != nil && e.lag.exits[b] {
		e.Intrinsic(intrinsic.AwaitGroupProducts)
		e.payOwed()
	}
}

func (e *emitter) payOwed() {
	e.endReads(e.lag.rings)
	e.Intrinsic(intrinsic.WarpBarrier)
	for _, r := range e.lag.rings {
		empty := e.Load(ir.I32, e.owed[r])
		e.giveBack(r, empty, e.Binary(ir.OpNe, empty, e.word(0)))
		e.Store(e.owed[r], e.word(0))
	}
}

// pinRunning keeps libNVVM from moving an instruction's arithmetic on running tiles up, ahead of the wait for them.
// It returns what undoes that for other instructions.
func (e *emitter) pinRunning(v *ir.Value) (undo func()) {
	before := map[*ir.Value]*held{}
	for _, t := range v.Args {
		if e.lag == nil || !e.lag.running[t] || v.Op == ir.OpPhi || v == e.lag.first || before[t] != nil {
			continue
		}
		pinned := *e.held[t]
		pinned.registers = e.Intrinsic(intrinsic.Pin(pinned.elem, len(pinned.registers)), pinned.registers...)
		before[t], e.held[t] = e.held[t], &pinned
	}
	return func() {
		for t, h := range before {
			e.held[t] = h
		}
	}
}
