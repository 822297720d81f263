package gpu_test

import (
	"fmt"
	"log"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// inOneBlock runs a kernel in a block of that many threads.
func inOneBlock(threads int, kernel any, args ...any) {
	if err := weft.JIT(kernel).Launch(weft.Blocks(1).Threads(threads), args...); err != nil {
		log.Fatal(err)
	}
}

func ExampleThread_Stride() {
	owners := make([]int, 7)
	inOneBlock(3, func(t gpu.Thread, owners []int) {
		for i := range t.Stride(len(owners)) {
			owners[i] = t.Global().X
		}
	}, owners)
	fmt.Println(owners)
	// Output: [0 1 2 0 1 2 0]
}

func ExampleShared() {
	x := []int{1, 2, 3, 4}
	inOneBlock(4, func(t gpu.Thread, x []int) {
		held, i := gpu.Shared[[4]int](t), t.ThreadIdx().X
		held[i] = x[i]
		t.Sync()
		x[i] = held[3-i]
	}, x)
	fmt.Println(x)
	// Output: [4 3 2 1]
}

func ExampleAtomicAdd() {
	counts := make([]int32, 3)
	inOneBlock(100, func(t gpu.Thread, counts []int32) { gpu.AtomicAdd(&counts[t.Global().X%3], 1) }, counts)
	fmt.Println(counts)
	// Output: [34 33 33]
}

func ExampleShuffleDown() {
	var total int
	inOneBlock(gpu.WarpSize, func(t gpu.Thread, total *int) {
		sum := t.Lane()
		for delta := gpu.WarpSize / 2; delta > 0; delta /= 2 {
			sum += gpu.ShuffleDown(t, gpu.FullMask, sum, delta)
		}
		if t.Lane() == 0 {
			*total = sum
		}
	}, &total)
	fmt.Println(total)
	// Output: 496
}

func ExampleBallot() {
	var odd uint32
	inOneBlock(gpu.WarpSize, func(t gpu.Thread, odd *uint32) {
		if lanes := gpu.Ballot(t, gpu.FullMask, t.Lane()%2 == 1); t.Lane() == 0 {
			*odd = lanes
		}
	}, &odd)
	fmt.Printf("%#x\n", odd)
	// Output: 0xaaaaaaaa
}

func ExampleBlockScan() {
	x := []int{3, 1, 4, 1, 5}
	inOneBlock(len(x), func(t gpu.Thread, x []int) {
		i := t.ThreadIdx().X
		x[i] = gpu.BlockScan(t, x[i], func(a, b int) int { return max(a, b) })
	}, x)
	fmt.Println(x)
	// Output: [3 3 4 4 5]
}

func ExampleView2() {
	m := gpu.NewView2([]int{1, 2, 3, 4, 5, 6}, 2, 3)
	mirrored := m.Step(1, -1)
	*mirrored.Ptr(0, 0) *= 10
	fmt.Println(m.At(0, 2), m.Transpose().Row(1).At(1), m.Slice(1, 1, 3).Len())
	// Output: 30 5 4
}

func ExampleFloat16x2() {
	x := []gpu.Float16{gpu.NewFloat16(1), gpu.NewFloat16(-2), gpu.NewFloat16(3), gpu.NewFloat16(4)}
	pairs := gpu.AsFloat16x2(x)
	pairs[0] = pairs[0].FMA(pairs[1], pairs[1]).Max(gpu.Float16x2{})
	fmt.Println(pairs[0], x)
	// Output: (6, 0) [6 0 3 4]
}

func ExampleFloat16() {
	third := gpu.NewFloat16(1).Div(gpu.NewFloat16(3))
	fmt.Printf("%.6f %#04x\n", third.Float32(), third.Bits())
	// Output: 0.333252 0x3555
}
