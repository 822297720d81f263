package fuzz

import (
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// HeapBatch is a kernel whose blocks each run one of Functions. Their seeds count up from First.
type HeapBatch struct {
	First     int
	Kernel    func(t gpu.Thread, in [][2]int, out []int)
	Functions []func(a, b int) int
}

// CheckHeaps is [Check] for functions that allocate. Its second argument is the number of threads for each.
func CheckHeaps(batches []HeapBatch) {
	s := newSession()
	perKernel := len(batches[0].Functions)
	functions := 0
	for _, b := range batches {
		s.differences += b.differences(s, weft.Optimize(b.First/perKernel%10 != 9))
		functions += len(b.Functions)
	}
	fmt.Printf("%d functions that allocate on %s, %d calls of each, %d differences\n",
		functions, s.device, s.rounds, s.differences)
	s.exit()
}

// differences launches the kernel, and counts the functions that give something else on the host. It prints the first
// such call of each.
func (b HeapBatch) differences(s *session, opts ...weft.Option) (count int) {
	var in [][2]int
	for k := range b.Functions {
		random := newRandom(b.First+k, heapInputStream)
		draw := func(int) [2]int { return [2]int{int(random.Uint64()), random.IntN(1 << 16)} }
		in = append(in, kerneltest.Fill(s.rounds, draw)...)
	}
	out := make([]int, len(in))
	grid := weft.Blocks(len(b.Functions)).Threads(s.rounds)
	if err := s.device.Launch(weft.JIT(b.Kernel, opts...), grid, in, out); err != nil {
		fmt.Printf("kernel%d: %v\n", b.First, err)
		return 1
	}

	for k, f := range b.Functions {
		for i := k * s.rounds; i < (k+1)*s.rounds; i++ {
			if want := f(in[i][0], in[i][1]); out[i] != want {
				fmt.Printf("f%d(%d, %d) = %d, want %d\n", b.First+k, in[i][0], in[i][1], out[i], want)
				count++
				break
			}
		}
	}
	return count
}
