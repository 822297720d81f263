package sim

import (
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft-gpu/weft/internal/device"
)

// launch is one run of a kernel. All its workers share it.
type launch struct {
	device.Launch // whose Frame and Bindings are the caller's, and must not be read after newLaunch

	args           []reflect.Value // for Func; the first is left for the thread
	blocks         int64           // in the grid
	maxWorkers     int             // as many blocks as a GPU would run at a time
	watchdogPeriod time.Duration

	nextBlock atomic.Int64   // the number of the first block that no worker has taken
	hasFailed atomic.Bool    // failure is set, or is about to be
	givenUp   atomic.Bool    // a block has used up its grace, so all threads that wait are aborted
	finished  sync.WaitGroup // counts the workers
	grid      gridBarrier

	mutex   sync.Mutex // guards the rest
	workers []*block
	failure error // the first
}

// newLaunch takes from l all that is needed to run it later.
func newLaunch(l *device.Launch) *launch {
	return &launch{
		Launch:         *l,
		args:           arguments(l),
		blocks:         l.Blocks(),
		maxWorkers:     residentPerDevice(l),
		watchdogPeriod: WatchdogPeriod,
	}
}

// run runs all blocks, and returns the first failure. As on a GPU, the other threads go on after one has panicked.
func (l *launch) run() error {
	l.grid.init(int(l.blocks))

	workers := min(int64(runtime.GOMAXPROCS(0)), l.blocks/int64(l.clusterSize()))
	if l.Cooperative { // then the blocks may wait for each other, so all must run at once
		workers = l.blocks
	}
	for range workers {
		l.addWorker()
	}

	stopWatchdog := l.startWatchdog()
	defer stopWatchdog()
	l.finished.Wait()
	return l.failure
}

// addWorker lets one more cluster run at a time, if any is left to start and a GPU would have room for it.
func (l *launch) addWorker() {
	if l.nextBlock.Load() >= l.blocks {
		return
	}

	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.workers) >= l.maxWorkers {
		return
	}
	c := newCluster(l)
	l.workers = append(l.workers, c.blocks...)
	l.finished.Go(func() { l.work(c) })
}

// work is a worker's goroutine. It runs blocks in c until all have been taken.
func (l *launch) work(c *cluster) {
	defer c.close()
	size := int64(len(c.blocks))
	for {
		number := l.nextBlock.Add(size) - size
		if number >= l.blocks {
			return
		}
		c.run(number)
		if l.Cooperative {
			l.grid.leave(c.blocks[0].index)
		}
	}
}

// failed reports whether a thread has panicked, or a deadlock has been found, in any block.
func (l *launch) failed() bool {
	return l.hasFailed.Load()
}

// fail keeps the first failure. It takes a function, and calls that only for the first, since describing a failure is
// slow, and millions of threads may fail.
func (l *launch) fail(describe func() error) {
	if !l.hasFailed.CompareAndSwap(false, true) {
		return
	}
	failure := describe()

	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.failure = failure
}

// position returns the index along each axis of thread or block number n, in a shape where X changes fastest.
func position(n int64, shape [3]int) [3]int {
	x, y := int64(shape[0]), int64(shape[1])
	return [3]int{int(n % x), int(n / x % y), int(n / x / y)}
}
