package emulate

import (
	"fmt"
	"slices"
	"strings"
)

// cluster is blocks that run together. A kernel without clusters has one block in each. It is used again for the next.
type cluster struct {
	blocks  []*block // by rank
	order   []*block // the first has the next turn
	polling bool     // after its last turn, only threads that poll could go on
	clock   int      // orders writes to shared memory and fences

	live    int // threads that have not ended
	arrived int // those of them that have arrived at its barrier
	passed  int // how often all have
	waiters []*thread
}

func (l *launch) clusterSize() int { return max(l.facts.Cluster, 1) }

func newCluster(l *launch) *cluster {
	c := &cluster{}
	for rank := range l.clusterSize() {
		c.blocks = append(c.blocks, newBlock(l, c, rank))
	}
	return c
}

func (c *cluster) start(number int) {
	*c = cluster{blocks: c.blocks, order: slices.Clone(c.blocks)}
	if number%2 == 1 {
		slices.Reverse(c.order)
	}
	for rank, b := range c.blocks {
		b.start(number*len(c.blocks) + rank)
		c.live += b.live
	}
}

func (c *cluster) tick() int {
	c.clock++
	return c.clock
}

// takeTurn gives one block a turn, and reports whether all have ended. A block keeps its place for as long as it can
// go on, so that it gets as far ahead of the others as its waits allow.
func (c *cluster) takeTurn() bool {
	b := c.order[0]
	goesOn := b.takeTurn()
	if b.live == 0 {
		c.order = c.order[1:]
	} else if !goesOn {
		copy(c.order, c.order[1:])
		c.order[len(c.order)-1] = b
	}
	if len(c.order) == 0 {
		return true
	}

	c.polling = !goesOn && !slices.ContainsFunc(c.order, (*block).canGoOn)
	if c.polling && !slices.ContainsFunc(c.order, (*block).hasPaused) {
		var waits []string
		for _, b := range c.blocks {
			waits = append(waits, fmt.Sprintf("in block %d:%s", b.number, b.describeWaits()))
		}
		failf("deadlock %s", strings.Join(waits, "\nand "))
	}
	return false
}

// clusterBarrier is barrier.cluster. It counts threads, not warps.
func (in *instruction) clusterBarrier() step {
	in.scalars(0)
	if in.need("arrive", "wait") == "arrive" {
		return (*thread).arriveInCluster
	}
	return (*thread).awaitCluster
}

func (t *thread) arriveInCluster() {
	c := t.block.cluster
	if t.passes != 0 {
		t.failf("it has not waited since it last arrived")
	}
	t.passes = c.passed + 1
	c.arrived++
	c.tryBarrier()
}

func (t *thread) awaitCluster() {
	c := t.block.cluster
	if t.passes == 0 {
		t.failf("it has not arrived")
	}
	if t.passes <= c.passed {
		t.passes = 0
		return
	}
	c.waiters = append(c.waiters, t)
	t.stop()
}

// exit keeps the barrier from waiting for a thread that has ended.
func (c *cluster) exit(t *thread) {
	c.live--
	if t.passes > c.passed {
		c.arrived--
	}
	c.tryBarrier()
}

// tryBarrier lets the threads go on if all have come.
func (c *cluster) tryBarrier() {
	if c.arrived < c.live {
		return
	}
	c.passed++
	for _, t := range c.waiters {
		t.passes = 0
		t.warp.ready |= t.bit()
	}
	c.arrived, c.waiters = 0, c.waiters[:0]
}
