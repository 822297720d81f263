//go:build race

package sim

import (
	"runtime"
	"sync"
)

// To the race detector, two iterations are in order if they run on one goroutine, or if their goroutines have taken
// work from one counter. So here the workers share nothing: iterations are dealt to them in turn, like cards, and
// their number does not depend on the cores. Only iterations that are a multiple of that number apart share a worker.

// hands are the numbers of workers to choose from. They are prime, so that no usual stride is a multiple of one, and
// well below the 255 goroutines that the detector can tell apart at a time.
var hands = [...]int{127, 113, 109, 107, 103, 101}

// turnLength is how many iterations a worker runs before it lets the others catch up. The detector reports a race only
// while it still has the trace of the earlier access.
const turnLength = 16

// run runs all iterations, and returns the earliest failure.
func (l *loop) run() *loopFailure {
	workers := l.workers()
	failures := make([]*loopFailure, workers)

	var finished, ended sync.WaitGroup
	finished.Add(workers)
	ended.Add(workers)
	for worker := range workers {
		go func() {
			var at cursor
			defer func() {
				if at.inBody {
					failures[worker] = l.failureAt(&at, recover())
				}
				// The detector reuses the traces of goroutines that have ended. So all stay until the last iteration
				// has run, or a race between the first worker and the last would often go unreported.
				finished.Done()
				finished.Wait()
				ended.Done()
			}()
			l.callEvery(&at, worker, workers)
		}()
	}
	ended.Wait()

	var first *loopFailure
	for _, failure := range failures {
		first = earlier(first, failure)
	}
	return first
}

// workers returns a number of workers with which no iteration shares one with a neighbour, in its row or the next.
func (l *loop) workers() int {
	if l.count <= hands[0] {
		return l.count
	}
	for _, n := range hands {
		if shift := l.cols % n; shift > 1 && shift < n-1 {
			return n
		}
	}
	return hands[0]
}

// callEvery runs the iterations first, first+step and so on.
func (l *loop) callEvery(at *cursor, first, step int) {
	for turn := range (l.count-first-1)/step + 1 {
		number := first + turn*step
		l.call(at, number, number+1)
		if turn%turnLength == turnLength-1 {
			runtime.Gosched()
		}
	}
}
