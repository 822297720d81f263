package sim

import "slices"

// phases is the state of a gpu.Barrier. Only the scheduler touches it, and knows it by the address of the word in which
// a GPU keeps the same. Package gpu sees to it that it is initialised, and that no phase has too many arrivals.
type phases struct {
	arrivals int // of each phase
	arrived  int // in the current one
	parity   uint32
	copies   []pendingCopy // that the current one waits for

	// These are for the race detector: what the threads did before they arrived in the current phase, and in the last.
	arriving, ended *byte
}

// phaseOp is what a thread asks of a barrier.
type phaseOp struct {
	kind   phaseOpKind
	state  *uint64
	number int // the arrivals of each phase, or a parity
	copy   pendingCopy
}

type phaseOpKind uint8

const (
	initPhases phaseOpKind = iota
	arrive
	addCopy
	testPhase
	awaitPhase
)

// InitPhases makes a barrier.
func (t *Thread) InitPhases(state *uint64, arrivals int) {
	t.askBarrier(phaseOp{kind: initPhases, state: state, number: arrivals})
}

// Arrive arrives at a barrier.
func (t *Thread) Arrive(state *uint64) { t.askBarrier(phaseOp{kind: arrive, state: state}) }

// CopyBulk starts a copy that the current phase of a barrier waits for.
func (t *Thread) CopyBulk(to, from []byte, state *uint64) {
	t.askBarrier(phaseOp{kind: addCopy, state: state, copy: startCopy(to, from)})
}

// HasEnded reports whether the current phase of a barrier has another parity.
func (t *Thread) HasEnded(state *uint64, parity uint32) bool {
	return t.askBarrier(phaseOp{kind: testPhase, state: state, number: int(parity)}).votes > 0
}

// AwaitEnd waits until that is so.
func (t *Thread) AwaitEnd(state *uint64, parity uint32) {
	t.askBarrier(phaseOp{kind: awaitPhase, state: state, number: int(parity)})
}

func (t *Thread) askBarrier(op phaseOp) reply { return t.ask(request{kind: phaseBarrier, phase: op}) }

// settlePhase acts on a thread's request of a barrier.
func (b *block) settlePhase(t *Thread) {
	op := t.request.phase
	p := b.phases[op.state]
	if p == nil && op.kind != initPhases { // the thread that initialises it has only begun to
		b.abort(func() error { return b.barrierTooEarly(t) })
		b.wake([]*Thread{t}, reply{abort: true})
		return
	}

	var r reply
	switch op.kind {
	case initPhases:
		b.phases[op.state] = &phases{arrivals: op.number, arriving: raceJoin(nil)}
	case arrive:
		p.arrived++
		raceMerge(p.arriving, []*byte{&t.history})
	case addCopy:
		p.copies = append(p.copies, op.copy)
		raceMerge(p.arriving, []*byte{&t.history})
	case testPhase:
		if p.parity != uint32(op.number) {
			r.votes = 1
		}
	case awaitPhase:
		if p.parity == uint32(op.number) {
			b.atPhase = append(b.atPhase, t)
			b.tryPhase(op.state)
			return
		}
		r.order = p.ended
	}
	b.wake([]*Thread{t}, r)
	b.tryPhase(op.state)
}

// tryPhase ends the current phase of a barrier if it has had its arrivals. One with copies ends only when a thread
// waits for it.
func (b *block) tryPhase(state *uint64) {
	p := b.phases[state]
	if p.arrived < p.arrivals {
		return
	}
	var waiting []*Thread
	b.atPhase = slices.DeleteFunc(b.atPhase, func(t *Thread) bool {
		waitsHere := t.request.phase.state == state
		if waitsHere {
			waiting = append(waiting, t)
		}
		return waitsHere
	})
	if len(p.copies) > 0 && len(waiting) == 0 {
		return
	}

	for _, c := range p.copies {
		copyUnseen(c.to, c.from)
	}
	*p = phases{arrivals: p.arrivals, parity: p.parity ^ 1, arriving: raceJoin(nil), ended: p.arriving}
	b.wake(waiting, reply{order: p.ended})
}

// copyUnseen copies for the scheduler, which the race detector knows to be in no order with the threads. The thread
// that has started the copy has written the destination in its stead.
//
//go:norace
func copyUnseen(to, from []byte) {
	for i := range from { //nolint:staticcheck // the built-in copy tells the detector in spite of the directive
		to[i] = from[i]
	}
}
