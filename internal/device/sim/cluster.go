package sim

import (
	"sync"
	"unsafe"
)

// cluster is what a worker runs at a time: some neighbouring blocks, each with a scheduler and a goroutine of its own.
// Without the option Cluster it is one block. It owns their shared memory, which so outlives each of them.
type cluster struct {
	launch  *launch
	blocks  []*block // by rank
	dynamic *sharedArray

	mutex   sync.Mutex // guards the rest
	changed sync.Cond  // tells of a new round
	arrays  []*sharedArray
	running int     // the blocks that have not ended
	round   int     // how often all of those have come to the barrier
	arrived []*byte // as in gridBarrier
	passed  []*byte
}

// clusterSize returns the number of blocks in a cluster.
func (l *launch) clusterSize() int { return max(l.Options.Cluster, 1) }

func newCluster(l *launch) *cluster {
	c := &cluster{launch: l}
	c.changed.L = &c.mutex
	c.dynamic = c.addSharedArray(&sharedArray{}, l.Shared)
	for rank := range l.clusterSize() {
		b := newBlock(l)
		b.cluster, b.rank = c, rank
		c.blocks = append(c.blocks, b)
	}
	return c
}

// run runs the blocks of the grid from that number on, until all have ended.
func (c *cluster) run(first int64) {
	for _, array := range c.arrays {
		c.initShared(array)
	}
	if len(c.blocks) == 1 {
		c.running = 1
		c.blocks[0].run(first)
		return
	}

	c.running = len(c.blocks)
	var all sync.WaitGroup
	for rank, b := range c.blocks {
		all.Go(func() {
			b.run(first + int64(rank))
			c.leave()
		})
	}
	all.Wait()
}

// wait waits for the other blocks that have not ended. Order is as for [gridBarrier.wait].
func (c *cluster) wait(order *byte) {
	c.mutex.Lock()
	defer c.mutex.Unlock()

	round := c.round
	c.arrived = append(c.arrived, order)
	c.tryRound()
	for c.round == round {
		c.changed.Wait()
	}
	raceMerge(order, c.passed)
}

// leave notes that a block has ended, which may be all that the others were waiting for.
func (c *cluster) leave() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.running--
	c.tryRound()
}

func (c *cluster) tryRound() {
	if len(c.arrived) == c.running {
		c.passed, c.arrived = c.arrived, nil
		c.round++
		c.changed.Broadcast()
	}
}

func (c *cluster) close() {
	for _, b := range c.blocks {
		b.fibers.close()
	}
}

// ClusterRank returns the place of the thread's block in its cluster.
func (t *Thread) ClusterRank() int { return t.block.rank }

// ClusterSize returns the number of blocks in a cluster.
func (t *Thread) ClusterSize() int { return len(t.block.cluster.blocks) }

// SyncCluster waits for the threads of the cluster that have not ended.
func (t *Thread) SyncCluster() { t.ask(request{kind: clusterSync}) }

// IsShared reports whether p points into the shared memory of the thread's own block.
func (t *Thread) IsShared(p unsafe.Pointer) bool {
	array, _ := t.findShared(p, t.block.rank)
	return array != nil
}

// IsInCluster reports whether p points into the shared memory of any block of the cluster.
func (t *Thread) IsInCluster(p unsafe.Pointer) bool {
	for rank := range t.ClusterSize() {
		if array, _ := t.findShared(p, rank); array != nil {
			return true
		}
	}
	return false
}

// InBlock returns what p, for which [Thread.IsShared] holds, is in the block of that rank.
func (t *Thread) InBlock(p unsafe.Pointer, rank int) unsafe.Pointer {
	array, offset := t.findShared(p, t.block.rank)
	return unsafe.Pointer(&array.memory[rank][offset])
}

// findShared returns the array of the block of that rank that p points into, or nil. It need look only among those that
// the thread's own block has asked for.
//
//go:norace
func (t *Thread) findShared(p unsafe.Pointer, rank int) (array *sharedArray, offset uintptr) {
	if offset, ok := t.block.cluster.dynamic.offsetOf(p, rank); ok {
		return t.block.cluster.dynamic, offset
	}
	for _, known := range t.block.sharedCallers {
		if offset, ok := known.array.offsetOf(p, rank); ok {
			return known.array, offset
		}
	}
	return nil, 0
}
