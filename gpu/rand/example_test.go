package rand_test

import (
	"fmt"
	"log"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/gpu/rand"
)

func ExamplePhilox() {
	const threads, darts = 1024, 1000
	throw := weft.JIT(func(t gpu.Thread, seed uint64, hits *int) {
		random, own := rand.NewPhilox(seed, uint64(t.Global().X)), 0
		for range darts {
			if x, y := random.Float64(), random.Float64(); x*x+y*y < 1 {
				own++
			}
		}
		gpu.AtomicAdd(hits, own)
	})
	var hits int
	if err := throw.Launch(weft.Over(threads), 1, &hits); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("π is about %.2f\n", 4*float64(hits)/(threads*darts))
	// Output: π is about 3.14
}

// The generators go on from one launch to the next, and give what they would on the host.
func ExampleXoroshiroStreams() {
	draw := weft.JIT(func(t gpu.Thread, streams []rand.Xoroshiro, out []uint64) {
		for i := range t.Stride(len(out)) {
			out[i] = streams[i].Uint64()
		}
	})
	streams, out := rand.XoroshiroStreams(7, 4), make([]uint64, 4)
	onHost := streams[2]
	for range 2 {
		if err := draw.Launch(weft.Over(len(out)), streams, out); err != nil {
			log.Fatal(err)
		}
		fmt.Println(out[2] == onHost.Uint64())
	}
	// Output:
	// true
	// true
}
