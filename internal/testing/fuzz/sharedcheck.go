package fuzz

import (
	"fmt"
	"strings"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// sharedInput is the small numbers that a kernel with shared memory decides by. They are two arguments, as a large
// struct would be loaded from memory, and the compiler takes no load to be the same for all threads.
type sharedInput struct {
	N   int
	Own [64]int // one for each thread
}

// SharedKernel is such a kernel, and the block that it is written for.
type SharedKernel struct {
	Seed   int
	Block  gpu.Dim
	Kernel func(t gpu.Thread, n int, own [64]int, out []int32)
}

const (
	sharedGridBlocks = 2
	dynamicBytes     = 800 // enough for the largest array

	// enoughSharedKernels is so many that some of them must go without clearing, or else they test nothing.
	enoughSharedKernels = 30
)

// CheckShared is [Check] for kernels with shared memory. Its second argument is the number of launches for each.
//
// Where the compiler has left the clearing out, the simulator runs the kernel on junk, which must not show.
func CheckShared(kernels []SharedKernel) {
	s := newSession()
	uncleared := 0
	for _, k := range kernels {
		random := newRandom(k.Seed, sharedInputStream)
		kernel := weft.JIT(k.Kernel, weft.Arch("sm_90"))
		for round := range s.rounds {
			in := sharedInput{N: round * (1 + random.IntN(2))}
			for i := range in.Own {
				in.Own[i] = random.IntN(4) - 1
			}

			want := k.run(weft.Simulator(), kernel, in)
			if skipsClearing(kernel) {
				uncleared++
				s.compareShared(k, weft.Simulator(), in, want, weft.ZeroShared(false))
			}
			if s.device != weft.Simulator() {
				exitOn(s.device.Launch(weft.JIT(soil), weft.Blocks(1024).Threads(64), make([]int32, 2)))
				s.compareShared(k, s.device, in, want)
			}
		}
	}
	fmt.Printf("%d kernels on %s, %d launches of each, %d without clearing, %d differences\n",
		len(kernels), s.device, s.rounds, uncleared, s.differences)
	if uncleared == 0 && len(kernels) >= enoughSharedKernels {
		s.differences++
	}
	s.exit()
}

func (s *session) compareShared(k SharedKernel, dev *weft.Device, in sharedInput, want []int32, with ...weft.Option) {
	if difference := kerneltest.Diff(k.run(dev, weft.JIT(k.Kernel, with...), in), want, 0); difference != "" {
		s.differences++
		fmt.Printf("kernel%d(%+v) on %s: out%s\n", k.Seed, in, dev, difference)
	}
}

func (k SharedKernel) run(dev *weft.Device, kernel *weft.Kernel, in sharedInput) []int32 {
	out := make([]int32, sharedGridBlocks*k.Block.X*k.Block.Y)
	grid := weft.Blocks(sharedGridBlocks).Threads(k.Block.X, k.Block.Y).Shared(dynamicBytes)
	exitOn(dev.Launch(kernel, grid, in.N, in.Own, out))
	return out
}

// skipsClearing reports whether no variant of the kernel stores zeros before its first barrier.
func skipsClearing(kernel *weft.Kernel) bool {
	for _, variant := range kernel.Variants() {
		start, _, _ := strings.Cut(must(variant.LLVM()), "@llvm.nvvm.barrier0()")
		if strings.Contains(start, "store i64 0,") { // the kernels themselves store 32 bits
			return false
		}
	}
	return true
}

// soil leaves junk in the shared memory that a GPU's next kernel will get.
func soil(t gpu.Thread, x []int32) {
	s := gpu.Shared[[256]int32](t)
	for i := t.ThreadIdx().X; i < len(s); i += t.BlockDim().X {
		s[i] = -1
	}
	t.Sync()
	gpu.AtomicAdd(&x[0], s[x[1]]) // so that the stores are needed
}
