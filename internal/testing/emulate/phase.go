package emulate

import "fmt"

// phases is an mbarrier.
type phases struct {
	address  uint64
	arrivals int // that each phase takes
	pending  int // that this one lacks
	bytes    int // that are expected, less those that have come
	ended    int // phases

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

func (t *thread) mbarrier(address uint64) *phases {
	p := t.block.mbarriers[address]
	if p == nil {
		t.failf("no mbarrier has been initialised at %#x", address)
	}
	return p
}

func (in *instruction) mbarrier() step {
	in.need("shared", "shared::cta")
	in.need("b64")
	if in.need("init", "arrive") == "init" {
		r := in.scalars(2)
		return func(t *thread) { t.initPhases(t.r[r[0]], int(t.r[r[1]])) }
	}

	expects := in.has("expect_tx")
	r := append(in.scalars(2+int(bit(expects))), in.constant(0))
	if r[0] != sink {
		in.refuse("it is known only with _ for its result")
	}
	return func(t *thread) { t.mbarrier(t.r[r[1]]).count(t, t.place(), 1, -int(t.r[r[2]])) }
}

func (t *thread) initPhases(address uint64, arrivals int) {
	t.sharedRange(address, 8)
	if address%8 != 0 || arrivals < 1 || arrivals > maxCount {
		t.failf("there can be no mbarrier at %#x for %d arrivals", address, arrivals)
	}
	t.usableChunk(address, 8, writing).mbarriers |= halfOfChunk(address)
	t.block.mbarriers[address] = &phases{address: address, arrivals: arrivals, pending: arrivals}
}

// awaitPhase is a loop around the test of a parity, without the test's first operand.
func (in *instruction) awaitPhase() step {
	in.need("test_wait", "try_wait")
	in.need("shared", "shared::cta")
	in.needAll("parity", "b64")
	r := in.scalars(2)
	return func(t *thread) {
		p, parity := t.mbarrier(t.r[r[0]]), t.r[r[1]]
		if parity > 1 {
			t.failf("the parity is %d", parity)
		}
		if uint64(p.ended%2) == parity {
			t.awaits = p
			p.waiters = append(p.waiters, t)
			t.stop()
		}
	}
}

// landAwaited lands the copies for one mbarrier that a thread waits for, but no more than end its phase. It reports
// whether there were any.
func (b *block) landAwaited() bool {
	for _, w := range b.order {
		for i := range w.lanes {
			p := w.lanes[i].awaits
			if p == nil || len(p.due) == 0 {
				continue
			}
			for phase := p.ended; p.ended == phase && len(p.due) > 0; p.due = p.due[1:] {
				next := p.due[0]
				for _, c := range next.copies {
					c.land()
				}
				p.count(next.issuer, next.origin, next.arrivals, next.bytes)
			}
			return true
		}
	}
	return false
}
