package emulate

import (
	"cmp"
	"fmt"
)

// phases is an mbarrier.
type phases struct {
	address  uint64
	arrivals int // that each phase takes
	pending  int // that this one lacks
	bytes    int // that are expected, less those that have come
	ended    int // phases
	born     int // how often the cluster had passed its barrier when it was initialised

	waiters []*thread
	due     []completion // in the order in which they were started
}

// completion is what happens to an mbarrier when some copies have landed.
type completion struct {
	copies          []*transfer
	arrivals, bytes int
	issuer          *thread
	origin          origin
}

// maxCount is the limit on an mbarrier's arrivals and bytes.
const maxCount = 1<<20 - 1

func (p *phases) String() string {
	return fmt.Sprintf("phase %d of the mbarrier at %#x, which lacks %d arrivals and %d bytes",
		p.ended, p.address, p.pending, p.bytes)
}

// count takes arrivals and bytes off what the phase lacks. Thread t has caused them at that place.
func (p *phases) count(t *thread, place origin, arrivals, bytes int) {
	if arrivals > p.pending || max(p.bytes-bytes, bytes-p.bytes) > maxCount {
		t.failAt(place, fmt.Sprintf("%d arrivals and %d bytes are too many for %v", arrivals, bytes, p))
	}
	p.pending -= arrivals
	p.bytes -= bytes
	if p.pending != 0 || p.bytes != 0 {
		return
	}
	p.ended++
	p.pending = p.arrivals
	for _, waiter := range p.waiters { // each tests again, and waits on if the next phase has ended by then
		waiter.awaits = nil
		waiter.pc--
		waiter.warp.ready |= waiter.bit()
	}
	p.waiters = p.waiters[:0]
}

// mbarrier returns one of a block's. Another block can be sure that it is there only after the cluster's barrier.
func (t *thread) mbarrier(b *block, address uint64) *phases {
	p := b.mbarriers[address]
	if p == nil {
		t.failf("no mbarrier has been initialised at %#x%s", address, t.ofBlock(b))
	}
	if b != t.block && p.born == b.cluster.passed {
		t.failf("no barrier.cluster has followed the initialising of the mbarrier at %#x%s", address, t.ofBlock(b))
	}
	return p
}

func (in *instruction) mbarrier() step {
	in.need("b64")
	kind := in.need("init", "arrive", "expect_tx", "test_wait", "try_wait")
	if kind == "arrive" {
		return in.arrive()
	}
	in.need("shared", "shared::cta")
	switch kind {
	case "init":
		r := in.scalars(2)
		return func(t *thread) { t.initPhases(t.r[r[0]], int(t.r[r[1]])) }
	case "expect_tx":
		in.takeOrder()
		r := in.scalars(2)
		return func(t *thread) { t.mbarrier(t.block, t.r[r[0]]).count(t, t.place(), 0, -int(t.r[r[1]])) }
	}
	return in.testPhase()
}

// arrive is mbarrier.arrive. Its third operand is the bytes to expect, or else the number of arrivals.
func (in *instruction) arrive() step {
	inCluster := in.need("shared", "shared::cta", "shared::cluster") == "shared::cluster"
	arrivals, bytes := in.constant(1), in.constant(0)
	var r []register
	switch {
	case in.has("expect_tx"):
		r = in.scalars(3)
		bytes = r[2]
	case len(in.operands) == 3:
		r = in.scalars(3)
		arrivals = r[2]
	default:
		r = in.scalars(2)
	}
	if inCluster && r[0] != sink {
		in.refuse("it is known only with _ for its result")
	}
	return func(t *thread) {
		b, address := t.block, t.r[r[1]]
		if inCluster {
			b, address = t.locate(address)
		}
		p := t.mbarrier(b, address)
		t.r[r[0]] = uint64(p.ended) // the state, which is opaque
		p.count(t, t.place(), int(t.r[arrivals]), -int(t.r[bytes]))
	}
}

func (t *thread) initPhases(address uint64, arrivals int) {
	t.sharedRange(t.block, address, 8)
	if address%8 != 0 || arrivals < 1 || arrivals > maxCount {
		t.failf("there can be no mbarrier at %#x for %d arrivals", address, arrivals)
	}
	t.usableChunk(t.block, address, 8, writing).mbarriers |= halfOfChunk(address)
	t.block.mbarriers[address] = &phases{
		address: address, arrivals: arrivals, pending: arrivals, born: t.block.cluster.passed,
	}
}

// awaitPhase is a loop around the test of a parity, without the test's first operand.
func (in *instruction) awaitPhase() step {
	in.need("test_wait", "try_wait")
	in.need("shared", "shared::cta")
	in.needAll("parity", "b64")
	r := in.scalars(2)
	return func(t *thread) {
		if p := t.mbarrier(t.block, t.r[r[0]]); !t.hasEnded(p, t.r[r[1]]) {
			t.awaits = p
			p.waiters = append(p.waiters, t)
			t.stop()
		}
	}
}

// testPhase is the test of a parity by itself. If it fails, the others have a turn, and copies may land.
func (in *instruction) testPhase() step {
	in.need("parity")
	r := in.scalars(3)
	return func(t *thread) {
		p := t.mbarrier(t.block, t.r[r[1]])
		hasEnded := t.hasEnded(p, t.r[r[2]])
		t.r[r[0]], t.tested = bit(hasEnded), nil
		if !hasEnded {
			t.tested = p
			t.pause()
		}
	}
}

func (t *thread) hasEnded(p *phases, parity uint64) bool {
	if parity > 1 {
		t.failf("the parity is %d", parity)
	}
	return uint64(p.ended%2) != parity
}

// awaited returns an mbarrier that a thread waits for and that has copies to come, or nil.
func (b *block) awaited() *phases {
	for _, w := range b.order {
		for i := range w.lanes {
			if p := cmp.Or(w.lanes[i].awaits, w.lanes[i].tested); p != nil && len(p.due) > 0 {
				return p
			}
		}
	}
	return nil
}

// landAwaited lands the copies for one mbarrier that a thread waits for, but no more than end its phase. It reports
// whether there were any.
func (b *block) landAwaited() bool {
	p := b.awaited()
	if p == nil {
		return false
	}
	for phase := p.ended; p.ended == phase && len(p.due) > 0; p.due = p.due[1:] {
		next := p.due[0]
		landAll(next.copies)
		p.count(next.issuer, next.origin, next.arrivals, next.bytes)
	}
	return true
}
