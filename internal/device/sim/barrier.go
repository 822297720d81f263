package sim

import "sync"

// tryBarrier lets the threads at the barrier pass, if all that are alive have come.
// If it is a barrier of the cluster or the grid, the worker first waits here for the other blocks.
func (b *block) tryBarrier() {
	threads := b.atBarrier
	if len(threads) < b.alive {
		return
	}

	if !b.launch.atOneBarrier(threads) {
		b.abort(b.differentBarriers)
		return
	}

	r := reply{members: len(threads)}
	for _, t := range threads {
		if t.request.vote {
			r.votes++
		}
	}
	r.order = raceJoin(threads)

	if threads[0].request.kind == clusterSync {
		b.progress.noteNoThread()
		b.cluster.wait(r.order)
	}
	if threads[0].request.kind == gridSync {
		b.progress.noteNoThread() // or the watchdog would take the wait for a thread that spins
		allCame := b.launch.grid.wait(b, r.order)
		r.abort = !allCame
	}

	b.wake(threads, r)
	b.atBarrier = threads[:0]
}

// atOneBarrier reports whether threads all wait at the same place.
//
// One that has panicked may wait anywhere, in a deferred call. Its panic is what has taken it from the others, and
// would be lost if the launch failed here.
func (l *launch) atOneBarrier(threads []*Thread) bool {
	common := &threads[0].request
	for _, t := range threads {
		r := &t.request
		switch {
		case r.kind != common.kind:
			return false
		case l.samePlace(r, common), r.site.duringPanic():
			continue
		case common.site.duringPanic():
			common = r
		default:
			return false
		}
	}
	return true
}

// gridBarrier makes the blocks of a cooperative launch wait for each other. Each has a worker of its own.
type gridBarrier struct {
	blocks int // in the grid

	mutex   sync.Mutex // guards the rest
	changed sync.Cond  // tells of a new round, or of a block that has ended
	round   int        // how often all blocks have come
	arrived []*byte    // for each block that waits in this round, what the race detector knows of it
	passed  []*byte    // the same, for the round that has just ended
	ended   *[3]int    // the index of a block that has ended, and so will never come
}

// init prepares the barrier for a grid of that many blocks.
func (g *gridBarrier) init(blocks int) {
	g.blocks = blocks
	g.changed.L = &g.mutex
}

// wait waits for the other blocks, and reports whether all came. If one has ended instead, it fails the launch.
// Order is that of the block's reply; it learns what the threads of all other blocks did before the barrier.
func (g *gridBarrier) wait(b *block, order *byte) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()

	round := g.round
	g.arrived = append(g.arrived, order)
	if len(g.arrived) == g.blocks {
		g.passed = g.arrived
		g.arrived = nil
		g.round++
		g.changed.Broadcast()
	}

	for g.round == round && g.ended == nil {
		g.changed.Wait()
	}

	// A block may pass the last barrier and end before this one wakes up. So the round tells whether all came.
	if g.round == round {
		b.launch.fail(func() error { return b.gridDeadlock(*g.ended) })
		return false
	}
	raceMerge(order, g.passed)
	return true
}

// leave notes that a block has ended, so that no other waits for it for ever.
func (g *gridBarrier) leave(index [3]int) {
	g.mutex.Lock()
	defer g.mutex.Unlock()

	g.ended = &index
	g.changed.Broadcast()
}
