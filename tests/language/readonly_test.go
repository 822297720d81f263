package language_test

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// Each of these loads from memory that is only read, or else from what the thread has just written.
var eitherMemory = map[string]func(t gpu.Thread, n int, in, out []int32){
	"two loads": func(t gpu.Thread, n int, in, out []int32) {
		i, sum := t.Global().X, int32(1)
		for range n {
			if i == n {
				sum += in[i]
			} else {
				sum += out[i]
			}
			if in[i]&1 == 0 {
				out[i] = sum
			}
		}
		out[i] = sum
	},
	"a choice of slices": func(t gpu.Thread, n int, in, out []int32) {
		i, from := t.Global().X, out
		if i%3 == 0 {
			from = in
		}
		for range n {
			out[i] = 2*from[i] + 1
		}
	},
	"a pointer that moves over": func(t gpu.Thread, n int, in, out []int32) {
		i := t.Global().X
		from := &in[i]
		for range n {
			out[i] += *from + 1
			if out[i] > 20 {
				from = &out[i]
			}
		}
	},
}

func TestLoadFromEitherMemorySeesStores(t *testing.T) {
	in := Fill(32, func(i int) int32 { return int32(i) })
	for name, kernel := range eitherMemory {
		t.Run(name, func(t *testing.T) {
			run := func(t *testing.T, dev *weft.Device) []int32 {
				out := make([]int32, len(in))
				OK(t, dev.Launch(weft.JIT(kernel), weft.Blocks(1).Threads(len(in)), 9, in, out))
				return out
			}
			want := run(t, weft.Simulator())
			t.Run("lli", func(t *testing.T) { Same(t, run(t, Host(t)), want) })
			t.Run("gpu", func(t *testing.T) { Same(t, run(t, GPU(t)), want) })
		})
	}
}
