//go:build !race

package sim

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	// chunksPerWorker is how many chunks of the current size are left for each worker. Chunks thus shrink towards
	// the end, where a long one would leave the other cores idle.
	chunksPerWorker = 8

	// maxChunk spreads a long loop whose work is all in one place. It is large enough that taking a chunk costs nothing
	// beside even the shortest body.
	maxChunk = 4096
)

// chunks hands out the iterations of a loop in order, to at most one worker for each core.
type chunks struct {
	*loop
	maxWorkers int

	taken    atomic.Uint64 // how many iterations have been handed out; it may pass their count
	workers  atomic.Int64  // how many have been asked for; it may pass maxWorkers
	finished sync.WaitGroup

	mutex   sync.Mutex
	failure *loopFailure // the earliest so far
}

// run runs all iterations, and returns the earliest failure.
func (l *loop) run() *loopFailure {
	c := &chunks{loop: l, maxWorkers: min(runtime.GOMAXPROCS(0), l.count)}
	c.addWorker()
	c.finished.Wait()
	return c.failure
}

// addWorker starts a worker, if there is a core for it.
func (c *chunks) addWorker() {
	if c.workers.Add(1) > int64(c.maxWorkers) {
		return
	}
	c.finished.Add(1)
	go c.work() // not by finished.Go, whose frame would show in the stacks of panics
}

// work is a worker's goroutine. It runs chunks until none is left.
func (c *chunks) work() {
	var at cursor
	defer func() {
		if at.inBody {
			c.fail(c.failureAt(&at, recover()))
		}
		c.finished.Done()
	}()

	// Each worker that finds work starts two more. So a loop that is over before other cores wake has started few.
	first, end := c.take()
	if end < c.count {
		c.addWorker()
		c.addWorker()
	}
	for first < end {
		c.call(&at, first, end)
		first, end = c.take()
	}
}

// take returns the next chunk, which is empty if none is left.
func (c *chunks) take() (first, end int) {
	count := uint64(c.count)
	left := count - min(c.taken.Load(), count)
	size := min(left/uint64(chunksPerWorker*c.maxWorkers)+1, maxChunk)
	taken := c.taken.Add(size)
	return int(min(taken-size, count)), int(min(taken, count))
}

// fail notes a failure, and hands out no more chunks. Those that have been taken run on, and so the earliest failure
// is found whichever worker is quickest.
func (c *chunks) fail(failure *loopFailure) {
	c.taken.Store(uint64(c.count))

	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.failure = earlier(c.failure, failure)
}
