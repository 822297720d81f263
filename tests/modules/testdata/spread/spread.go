// Package spread is a library that spreads its work over goroutines, in the ways that libraries do.
package spread

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// InParts calls work for parts of 0 to n, one for each processor.
func InParts(n int, work func(from, to int)) {
	wg := sync.WaitGroup{}
	parts := runtime.NumCPU()
	for part := range parts {
		wg.Add(1)
		go func(group *sync.WaitGroup) {
			work(n*part/parts, n*(part+1)/parts)
			group.Done()
		}(&wg)
	}
	wg.Wait()
}

// Double takes a token before it starts a goroutine.
func Double(x []int) {
	tokens := make(chan struct{}, runtime.GOMAXPROCS(0))
	wg := new(sync.WaitGroup)
	wg.Add(len(x))
	defer wg.Wait()
	for i := range x {
		tokens <- struct{}{}
		go func() {
			defer func() {
				wg.Done()
				<-tokens
			}()
			x[i] *= 2
		}()
	}
}

// Divide has each goroutine take its own token.
func Divide(x []int, by int) {
	tokens := make(chan struct{}, 2)
	var wg sync.WaitGroup
	for i := range x {
		wg.Go(func() {
			tokens <- struct{}{}
			defer func() { <-tokens }()
			x[i] /= by
		})
	}
	wg.Wait()
}

// Stuck never returns, unless it has room for a token and its goroutine says that it is done.
func Stuck(room int, isDone bool) {
	tokens := make(chan struct{}, room)
	var wg sync.WaitGroup
	wg.Add(1)
	tokens <- struct{}{}
	go func() {
		<-tokens
		if isDone {
			wg.Done()
			return
		}
	}()
	wg.Wait()
}

// Processors returns how many parts there would be.
func Processors() int {
	var wg sync.WaitGroup
	wg.Go(func() {})
	wg.Wait()
	return runtime.NumCPU()
}

var atStart = Processors()

// ProcessorsAtStart returns what the host has found.
func ProcessorsAtStart() int { return atStart }

// The goroutines of the rest wait for something, or are not waited for.

// AfterSignal has its goroutine wait for a channel.
func AfterSignal(x []int) {
	start := make(chan struct{}, 1)
	var wg sync.WaitGroup
	wg.Go(func() { <-start; x[0] *= 2 })
	x[0]++
	start <- struct{}{}
	wg.Wait()
}

// AfterFlag has it wait for an atomic.
func AfterFlag(x []int) {
	var start atomic.Bool
	var wg sync.WaitGroup
	wg.Go(func() {
		for !start.Load() {
		}
		x[0] *= 2
	})
	x[0]++
	start.Store(true)
	wg.Wait()
}

// AfterGroup has it wait for another group.
func AfterGroup(x []int) {
	var start, wg sync.WaitGroup
	start.Add(1)
	wg.Go(func() { start.Wait(); x[0] *= 2 })
	x[0]++
	start.Done()
	wg.Wait()
}

// Forever starts one that never ends.
func Forever(x []int) {
	var wg sync.WaitGroup
	wg.Go(func() { x[0]++ })
	go func() {
		for {
			x[1]++
		}
	}()
	wg.Wait()
}

// Lingering starts one that goes on when it has said that it is done.
func Lingering(x []int) {
	var wg sync.WaitGroup
	wg.Add(1)
	go func() {
		wg.Done()
		for {
			x[1]++
		}
	}()
	wg.Wait()
}

// Join waits for the caller's group.
func Join(wg *sync.WaitGroup) { wg.Wait() }
