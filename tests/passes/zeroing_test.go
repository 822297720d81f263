package passes_test

import (
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// The kernels of this file run in blocks of 8×4 threads. N is 0, but they cannot know that.
type zeroingKernel = func(t gpu.Thread, n int32, x []int32)

var zeroingGrid = weft.Blocks(1).Threads(8, 4).Shared(256)

var zeroingCases = []passCase{{
	pass: "skip-zeroing", claim: "a tile that is filled first is not cleared",
	kernel: fillPaddedTile, holds: isNotCleared,
}}

// isNotCleared looks at the variant of a launch, as only that knows the block's shape.
func isNotCleared(t *testing.T, c passCase) (bool, string) {
	kernel := weft.JIT(c.kernel, weft.Arch("sm_90"))
	_ = weft.Simulator().Launch(kernel, zeroingGrid, int32(0), make([]int32, 32)) // some panic, and leave a variant too
	seen := Must(kernel.Variants()[0].LLVM())(t)
	seen, _, _ = strings.Cut(seen, "@llvm.nvvm.barrier0()")
	return !strings.Contains(seen, "store i64 0,"), seen // the kernels themselves store 32 bits
}

func own(t gpu.Thread) int { return t.ThreadIdx().Y*8 + t.ThreadIdx().X }

func fillPaddedTile(t gpu.Thread, n int32, x []int32) {
	tile, at := gpu.Shared[[4][9]int32](t), t.ThreadIdx()
	tile[at.Y][at.X] = n + 1
	t.Sync()
	x[own(t)] = tile[3-at.Y][7-at.X]
}

// filledFirst holds kernels that write all that they read.
var filledFirst = map[string]zeroingKernel{
	"in a loop": func(t gpu.Thread, n int32, x []int32) {
		s := gpu.Shared[[500]int32](t)
		for i := own(t); i < len(s); i += 32 {
			s[i] = n + 1
		}
		t.Sync()
		x[own(t)] = s[499-own(t)]
	},
	"a part of the dynamic memory": func(t gpu.Thread, n int32, x []int32) {
		s := gpu.DynamicShared[int32](t)
		s[own(t)] = n + 1
		t.Sync()
		x[own(t)] = s[31-own(t)]
	},
	"in steps, with padding": func(t gpu.Thread, n int32, x []int32) {
		s, at := gpu.Shared[[8][9]int32](t), t.ThreadIdx()
		for j := 0; j < 8; j += 4 {
			s[at.Y+j][at.X] = n + 1
		}
		t.Sync()
		for j := 0; j < 8; j += 4 {
			x[own(t)] += s[at.X][at.Y+j]
		}
	},
	"on both ways": func(t gpu.Thread, n int32, x []int32) {
		s := gpu.Shared[[32]int32](t)
		if own(t) < len(x)/2 {
			s[own(t)] = x[own(t)] + n
		} else {
			s[own(t)] = 1
		}
		t.Sync()
		x[own(t)] = s[31-own(t)]
	},
	"on each trip": func(t gpu.Thread, n int32, x []int32) {
		s := gpu.Shared[[32]int32](t)
		for i := int32(0); i < n; i++ {
			s[own(t)] = i + 1
			t.Sync()
			x[own(t)] += s[31-own(t)]
			t.Sync()
		}
	},
	"unless all return": func(t gpu.Thread, n int32, x []int32) {
		s := gpu.Shared[[32]int32](t)
		if t.BlockIdx().X > int(n) {
			return
		}
		s[own(t)] = 1
		t.Sync()
		x[own(t)] = s[31-own(t)]
	},
	"by some, after a loop": func(t gpu.Thread, n int32, x []int32) {
		s, sum := gpu.Shared[[4]int32](t), int32(1)
		for i := range n {
			sum += sum * i
		}
		if t.ThreadIdx().X == 0 {
			s[t.ThreadIdx().Y] = sum
		}
		t.Sync()
		x[own(t)] = s[own(t)%4]
	},
}

// fillThenRead reads every element after fill, unless that has told it to return.
func fillThenRead(t gpu.Thread, x []int32, fill func(s *[32]int32, i int) (goOn bool)) {
	s := gpu.Shared[[32]int32](t)
	if fill(s, own(t)) {
		t.Sync()
		x[own(t)] = s[31-own(t)]
	}
}

// countsOnZeros holds kernels that may read what no thread has written.
var countsOnZeros = map[string]zeroingKernel{
	"the end of the dynamic memory": func(t gpu.Thread, n int32, x []int32) {
		s := gpu.DynamicShared[int32](t)
		s[own(t)] = n + 1
		t.Sync()
		x[own(t)] = s[len(s)-1]
	},
	"the dynamic memory as another type": func(t gpu.Thread, n int32, x []int32) {
		gpu.DynamicShared[int16](t)[own(t)] = int16(n) + 1
		t.Sync()
		x[own(t)] = gpu.DynamicShared[int32](t)[own(t)]
	},
	"one is left out": func(t gpu.Thread, n int32, x []int32) {
		fillThenRead(t, x, func(s *[32]int32, i int) bool { s[max(i, 1)] = 1; return true })
	},
	"under a condition": func(t gpu.Thread, n int32, x []int32) {
		fillThenRead(t, x, func(s *[32]int32, i int) bool {
			if n > 0 {
				s[i] = 1
			}
			return true
		})
	},
	"some return": func(t gpu.Thread, n int32, x []int32) {
		fillThenRead(t, x, func(s *[32]int32, i int) bool {
			if i > int(n) {
				return false
			}
			s[i] = 1
			return true
		})
	},
	"some return if all agree": func(t gpu.Thread, n int32, x []int32) {
		fillThenRead(t, x, func(s *[32]int32, i int) bool {
			if i > 20 && n == 0 {
				return false
			}
			s[i] = 1
			return true
		})
	},
	"some panic": func(t gpu.Thread, n int32, x []int32) {
		fillThenRead(t, x, func(s *[32]int32, i int) bool { s[i] = x[i+int(n)+1] + 1; return true })
	},
	"a loop makes no trip": func(t gpu.Thread, n int32, x []int32) {
		fillThenRead(t, x, func(s *[32]int32, i int) bool {
			for trip := range n {
				s[i] = trip
				t.Sync()
			}
			return true
		})
	},
	"at an unknown place": func(t gpu.Thread, n int32, x []int32) {
		fillThenRead(t, x, func(s *[32]int32, i int) bool { s[(i+int(n))/2&31] = 1; return true })
	},
	"it is added to": func(t gpu.Thread, n int32, x []int32) {
		fillThenRead(t, x, func(s *[32]int32, i int) bool { s[i]++; return true })
	},
	"it is added to atomically": func(t gpu.Thread, n int32, x []int32) {
		fillThenRead(t, x, func(s *[32]int32, i int) bool { gpu.AtomicAdd(&s[i], 1); s[i] = s[i] * 2; return true })
	},
	"a call reads it": func(t gpu.Thread, n int32, x []int32) {
		fillThenRead(t, x, func(s *[32]int32, i int) bool { s[i] = plusOne(&s[i]); return true })
	},
	"a part of each element": func(t gpu.Thread, n int32, x []int32) {
		s := gpu.Shared[[32][2]int32](t)
		s[own(t)][0] = 1
		t.Sync()
		x[own(t)] = s[31-own(t)][(n+1)&1]
	},
	"the last step reads the padding": func(t gpu.Thread, n int32, x []int32) {
		s, at := gpu.Shared[[4][9]int32](t), t.ThreadIdx()
		s[at.Y][at.X] = 1
		t.Sync()
		for j := 0; j < 9; j += 4 {
			x[own(t)] += s[at.Y][j]
		}
	},
	"only after the read": func(t gpu.Thread, n int32, x []int32) {
		s := gpu.Shared[[32]int32](t)
		t.Sync()
		if own(t) == 31 {
			x[0] = s[0]
		}
		t.Sync()
		s[own(t)] = 1
		t.Sync()
		x[own(t)] += s[31-own(t)]
	},
}

//weft:noinline
func plusOne(p *int32) int32 { return *p + 1 }

func TestWhichSharedMemoryIsCleared(t *testing.T) {
	for want, kernels := range map[bool]map[string]zeroingKernel{true: filledFirst, false: countsOnZeros} {
		for name, kernel := range kernels {
			t.Run(name, func(t *testing.T) {
				if got, seen := isNotCleared(t, passCase{kernel: kernel}); got != want {
					t.Errorf("it is cleared: %v, want %v\n%s", !got, !want, seen)
				}
			})
		}
	}
}

// soil leaves junk in the shared memory that the next kernel will get.
func soil(t gpu.Thread, x []int32) {
	s := gpu.Shared[[1024]int32](t)
	for i := own(t); i < len(s); i += 32 {
		s[i] = -1
	}
	t.Sync()
	gpu.AtomicAdd(&x[0], s[x[1]])
}

func TestUnclearedMemoryIsNeverSeen(t *testing.T) {
	dev := GPU(t)
	for name, kernel := range filledFirst {
		for _, n := range []int32{0, 3} {
			got, want := make([]int32, 32), make([]int32, 32)
			OK(t, dev.Launch(weft.JIT(soil), weft.Blocks(4096).Threads(8, 4), make([]int32, 32)))
			OK(t, dev.Launch(weft.JIT(kernel), zeroingGrid, n, got))
			OK(t, weft.Simulator().Launch(weft.JIT(kernel), zeroingGrid, n, want))
			if diff := Diff(got, want, 0); diff != "" {
				t.Errorf("%s, with %d: x%s", name, n, diff)
			}
		}
	}
}
