package device_test

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// wantInstructions is [WantText] for the machine code of a kernel, in a subtest that is named after the architecture.
func wantInstructions(t *testing.T, kernel any, arch string, parts ...string) {
	t.Helper()
	t.Run(arch, func(t *testing.T) { WantText(t, Instructions(t, kernel, weft.Arch(arch)), parts...) })
}

func needsSm80(t gpu.Thread, x []float32, out *gpu.Accumulator[float32]) {
	var a gpu.FragmentA[gpu.Float16]
	var b gpu.FragmentB[gpu.Float16]
	done := gpu.Shared[gpu.Barrier](t)
	*out = gpu.MulAdd(t, a, b, *out)                  // want `gpu.MulAdd needs sm_80 or later, .* for sm_75`
	gpu.CopyAsync(t, gpu.Shared[[4]float32](t)[:], x) // want `gpu.CopyAsync needs sm_80`
	t.CommitCopies()                                  // want `gpu.Thread.CommitCopies needs sm_80`
	t.WaitCopies(0)                                   // want `gpu.Thread.WaitCopies needs sm_80`
	done.Init(t, 1)                                   // want `gpu.Barrier.Init needs sm_80`
	done.Arrive(t)                                    // want `gpu.Barrier.Arrive needs sm_80`
	done.Wait(t, 0)                                   // want `gpu.Barrier.Wait needs sm_80`
}

func needsLater(t gpu.Thread, x []float32, out *gpu.Accumulator[float32]) {
	var a gpu.FragmentA[gpu.Float8E4M3]
	var b gpu.FragmentB[gpu.Float8E4M3]
	held := gpu.Shared[[4]float32](t)
	*out = gpu.MulAdd(t, a, b, *out)                        // want `gpu.MulAdd of Float8E4M3 needs sm_89`
	gpu.CopyBulk(t, held[:], x, gpu.Shared[gpu.Barrier](t)) // want `gpu.CopyBulk needs sm_90`
	t.SyncCluster()                                         // want `gpu.Thread.SyncCluster needs sm_90`
	x[0] = gpu.ClusterShared(t, held, 1)[0]                 // want `Cluster\w+ needs sm_90`
}

type stageWithBarrier struct {
	data [4]float32
	full gpu.Barrier
}

func hidesBarriers(t gpu.Thread) {
	gpu.Shared[stageWithBarrier](t).data[0] = 1     // want `cannot hold a gpu.Barrier`
	gpu.DynamicShared[gpu.Barrier](t)[0].Init(t, 1) // want `cannot hold a gpu.Barrier`
	gpu.Shared[stageWithBarrier](t).full.Arrive(t)  // want `cannot hold a gpu.Barrier`
}

func TestLeastArchitectureIsNamed(t *testing.T) {
	t.Parallel()
	compile := func(fn any, opts ...weft.Option) error {
		code, err := weft.Inspect(fn, append(opts, weft.Arch("sm_75"))...)
		if err == nil {
			_, err = code.LLVM()
		}
		return err
	}
	Refused(t, func(fn any) error { return compile(fn) }, needsSm80, needsLater, hidesBarriers)
	WantError(t, compile(doubleEach, weft.Cluster(2)), "the option Cluster needs sm_90 or later")
	WantError(t, compile(doubleEach, weft.Cluster(9)), "Cluster(9): want 1 to 8")
}
