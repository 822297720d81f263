package device_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/host"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// What the last block of each cluster does, and what the others ask for.
const (
	lastStays = iota
	lastReturns
	lastPanics
	badRank
	globalPointer
	foreignPointer
)

const clusterThreads = 64

// passAround has each thread read what its twin in the next block has stored, and count itself in the last block.
func passAround(t gpu.Thread, plan int, out [][2]int32) {
	rank, last := t.ClusterRank(), t.ClusterSize()-1
	own, count := &gpu.DynamicShared[int32](t)[t.ThreadIdx().X], gpu.Shared[int32](t)
	switch {
	case plan == lastReturns && rank == last:
		return
	case plan == lastPanics && rank == last:
		panic("the last block gives up")
	case plan == badRank:
		last++
	case plan == globalPointer:
		count = &out[0][0]
	case plan == foreignPointer:
		count = gpu.ClusterShared(t, count, (rank+1)%t.ClusterSize())
	}

	// A block that has ended would be gone by the end of this.
	t.SyncCluster()
	t.Nanosleep(20_000)

	*own = int32(t.Global().X + 1)
	total := gpu.ClusterShared(t, count, last)
	gpu.AtomicAdd(total, 1)
	t.SyncCluster()
	out[t.Global().X] = [2]int32{*gpu.ClusterShared(t, own, (rank+1)%t.ClusterSize()), *total}
}

func TestClusters(t *testing.T) {
	t.Parallel()
	const size, blocks = 4, 12
	kernel := weft.JIT(passAround, weft.Cluster(size))
	grid := weft.Blocks(blocks).Threads(clusterThreads).Shared(4 * clusterThreads)
	want := func(staying int) [][2]int32 {
		return Fill(blocks*clusterThreads, func(i int) (seen [2]int32) {
			rank := i / clusterThreads % size
			next := (rank + 1) % size
			if rank < staying {
				seen[1] = int32(staying * clusterThreads)
			}
			if rank < staying && next < staying {
				seen[0] = int32(i + (next-rank)*clusterThreads + 1)
			}
			return seen
		})
	}

	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		out := make([][2]int32, blocks*clusterThreads)
		for plan, message := range map[int]string{
			lastPanics:     "the last block gives up",
			badRank:        "no block of this rank",
			globalPointer:  "the block's own shared memory",
			foreignPointer: "the block's own shared memory",
		} {
			WantError(t, dev.Launch(kernel, grid, plan, out), message, "passAround")
		}
		WantError(t, dev.Launch(kernel, weft.Blocks(6), lastStays, out), "6 blocks along X", "Cluster(4)")
		WantError(t, dev.Launch(kernel, grid.Cooperative(), lastStays, out), "cannot be Cooperative")

		clear(out)
		OK(t, dev.Launch(kernel, grid, lastReturns, out))
		Same(t, out, want(size-1))

		stream, buffer := Must(dev.NewStream())(t), Must(weft.Alloc[[2]int32](dev, len(out)))(t)
		defer func() { OK(t, buffer.Free()) }()
		defer stream.Close()
		graph := Must(dev.Capture(func(s *weft.Stream) error { return s.Launch(kernel, grid, lastStays, buffer) }))(t)
		defer graph.Close()
		OK(t, stream.Replay(graph))
		OK(t, stream.Wait(t.Context()))
		Same(t, Must(buffer.Download())(t), want(size))

		// The launch after a panic is skipped, and its blocks must not wait for each other for ever.
		OK(t, stream.Launch(kernel, grid, lastPanics, buffer))
		err := stream.Launch(kernel, grid, lastStays, buffer)
		WantError(t, errors.Join(err, stream.Wait(t.Context())), "the last block gives up")
	})

	for _, arch := range []string{"sm_90", "sm_100", "sm_120"} {
		t.Run(arch, func(t *testing.T) {
			code := Code(t, passAround, weft.Cluster(size), weft.Arch(arch))
			WantText(t, Must(code.PTX())(t), ".reqnctapercluster 4, 1, 1")
			WantText(t, Must(code.SASS())(t), "UCGABAR_ARV")
		})
	}
}

func doubleEach(t gpu.Thread, x []float32) { x[t.Global().X] *= 2 }

// With bundles, the grid that is launched would no longer consist of whole clusters.
func TestClustersAreNotBundled(t *testing.T) {
	t.Parallel()
	NeedToolkit(t)
	dev := Host(t)
	(*host.Device)(dev).CrowdAll(true)
	ptxWith := func(opts ...weft.Option) string {
		kernel := weft.JIT(doubleEach, append(opts, weft.Arch("sm_90"))...)
		x := slices.Repeat([]float32{1}, 3*256)
		OK(t, dev.Launch(kernel, weft.Blocks(3).Threads(256), x))
		Same(t, x, slices.Repeat([]float32{2}, len(x)))
		return Must(kernel.Variants()[0].PTX())(t)
	}
	WantText(t, ptxWith(), "st.global.v")
	WantText(t, ptxWith(weft.Cluster(3)), "!st.global.v")
}
