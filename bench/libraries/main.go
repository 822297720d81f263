// Command libraries is the Go side of the benchmark of the heap and of the standard library.
//
// With "peers" it follows ../peers/libraries.cu, and prints a name, the milliseconds and a checksum for each job.
// With "host" it prints a table of library calls in a loop of weft.Each, beside the same on all cores of the host.
package main

import (
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/weft-gpu/weft"
)

func main() {
	log.SetFlags(0)
	dev := must(weft.Default())
	if slices.Contains(os.Args[1:], "peers") {
		besidePeers(dev)
	} else if !besideHost(dev) {
		os.Exit(1)
	}
}

const threads = 1 << 20

func besidePeers(dev *weft.Device) {
	out := must(weft.Alloc[uint64](dev, threads))
	words := must(weft.Upload(dev, []int{8})) // which the compiler cannot know, so the slice is on the heap
	elapsed := must(median(11, func() error {
		return dev.Each(threads, func(i int) {
			own := make([]uint64, words.Elems()[0])
			for k := range own {
				own[k] = uint64(i + k)
			}
			out.Elems()[i] = own[i%len(own)]
		})
	}))
	var sum uint64
	for _, x := range must(out.Download()) {
		sum += x
	}
	fmt.Println("allocate", elapsed, sum)

	// A hash of 64 bytes takes two compressions. The peer hashes other bytes, so the checksum counts compressions,
	// and the first result is held against the host's.
	const hashes = 16
	chain := func(i int) uint64 {
		m := message(i)
		for range hashes {
			sum := sha256.Sum256(m[:])
			copy(m[:32], sum[:])
			copy(m[32:], sum[:])
		}
		return word(m[:])
	}
	elapsed = must(median(11, func() error { return dev.Each(threads, func(i int) { out.Elems()[i] = chain(i) }) }))
	if got := must(out.Download()); got[0] != chain(0) || got[threads-1] != chain(threads-1) {
		log.Fatal("the hashes differ from the host's")
	}
	fmt.Println("sha256.Sum256", elapsed, 2*hashes*threads)
}

// besideHost reports whether every call has given the host's results.
func besideHost(dev *weft.Device) (agree bool) {
	fmt.Printf("%s and %d cores. Times are medians, and include the copy of the results.\n\n", dev, runtime.GOMAXPROCS(0))
	fmt.Println("| Call | Iterations | First, s | GPU, ms | Host, ms | Times faster |\n|---|--:|--:|--:|--:|--:|")
	agree = true
	for _, c := range allCalls() {
		if err := c.measure(dev); err != nil {
			log.Printf("%s: %v", c.name, err)
			agree = false
		}
	}
	return agree
}

func (c call) measure(dev *weft.Device) error {
	got, want, do := make([]uint64, c.times), make([]uint64, c.times), c.do
	onDevice := func() error { return dev.Each(len(got), func(i int) { got[i] = do(i) }) }
	first, err := median(1, onDevice)
	if err != nil {
		return err
	}
	device, err := median(3, onDevice)
	if err != nil {
		return err
	}
	host := must(median(3, func() error {
		var group sync.WaitGroup
		cores := runtime.GOMAXPROCS(0)
		for core := range cores {
			group.Go(func() {
				for i, end := len(want)*core/cores, len(want)*(core+1)/cores; i < end; i++ {
					want[i] = do(i)
				}
			})
		}
		group.Wait()
		return nil
	}))
	if !slices.Equal(got, want) {
		return fmt.Errorf("the results on %s differ from the host's", dev)
	}
	fmt.Printf("| `%s` | %d | %.1f | %.2f | %.1f | %.1f |\n", c.name, c.times, first/1000, device, host, host/device)
	return nil
}

// median returns the milliseconds that work takes.
func median(samples int, work func() error) (float64, error) {
	times := make([]float64, samples)
	for i := range times {
		start := time.Now()
		if err := work(); err != nil {
			return 0, err
		}
		times[i] = time.Since(start).Seconds() * 1000
	}
	slices.Sort(times)
	return times[samples/2], nil
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
