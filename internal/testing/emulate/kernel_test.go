package emulate_test

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// sumMirrored adds up, for each warp, the elements at the other end of its block.
func sumMirrored(t gpu.Thread, x, sums []int32) {
	staged, i := gpu.Shared[[64]int32](t), t.ThreadIdx().X
	staged[i] = x[t.Global().X]
	t.Sync()
	sum := staged[63-i]
	for apart := 16; apart > 0; apart /= 2 {
		sum += gpu.ShuffleXor(t, gpu.FullMask, sum, apart)
	}
	if t.Lane() == 0 {
		gpu.AtomicAdd(&sums[i/32], sum)
	}
}

func TestThreadsCooperate(t *testing.T) {
	dev, kernel, grid := Emulated("sm_75"), weft.JIT(sumMirrored), weft.Blocks(2).Threads(64)
	x, got, want := make([]int32, 128), make([]int32, 2), make([]int32, 2)
	for i := range x {
		x[i] = int32(i * i)
		want[1-i/32%2] += x[i]
	}
	OK(t, dev.Launch(kernel, grid, x, got))
	Same(t, got, want)
	WantError(t, dev.Launch(kernel, grid, x[:127], got), "index out of range [127] with length 127")
}

func TestAlgo(t *testing.T) {
	numbers := make([]int32, 3000)
	for i := range numbers {
		numbers[i] = int32(i * 7919 % 5003)
	}
	buffer := Must(weft.Upload(Emulated("sm_90"), numbers))(t)
	OK(t, algo.InclusiveScan(buffer, buffer, func(x, y int32) int32 { return x + y }))
	for i := 1; i < len(numbers); i++ {
		numbers[i] += numbers[i-1]
	}
	Same(t, Must(buffer.Download())(t), numbers)
}
