package autotune_test

import (
	"math"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/tile"
)

type halves = gpu.View2[gpu.BFloat16]

func multiplyBy(b tile.Block, side int, c, x, y halves) {
	i, j := b.Index2()
	sum := tile.Zeros[float32](side, side)
	for k := range tile.Count(x.Cols(), 32) {
		sum = tile.MulAdd(sum, tile.Load(x, side, 32, i, k), tile.Load(y, 32, side, k, j))
	}
	tile.Store(c, i, j, tile.Convert[gpu.BFloat16](sum))
}

func largeTiles(b tile.Block, c, x, y halves) { multiplyBy(b, 64, c, x, y) }

func smallTiles(b tile.Block, c, x, y halves) { multiplyBy(b, 32, c, x, y) }

func twiceTheBlocks(blocks gpu.Dim) weft.Grid { return weft.Blocks(2*blocks.X, 2*blocks.Y) }

// wantSquare launches a product of ones.
func wantSquare(t *testing.T, dev *weft.Device, k *weft.Kernel) {
	t.Helper()
	const side = 72
	all := func(x float32) []gpu.BFloat16 {
		return Fill(side*side, func(int) gpu.BFloat16 { return gpu.NewBFloat16(x) })
	}
	got, ones := all(0), gpu.NewView2(all(1), side, side)
	OK(t, dev.Launch(k, weft.Blocks(2, 2), gpu.NewView2(got, side, side), ones, ones))
	Same(t, got, all(side))
}

func TestTileSizesAreTuned(t *testing.T) {
	test := func(t *testing.T, dev *weft.Device) (last *weft.Kernel) {
		t.Setenv("WEFT_CACHE", t.TempDir())
		for _, source := range []string{"timed", "cache"} {
			small := weft.Candidate{Kernel: weft.JIT(smallTiles), Grid: twiceTheBlocks}
			last = weft.Autotune(weft.JIT(largeTiles), small)
			wantSquare(t, dev, last)
			choice := last.Choices()[0]
			Same(t, choice.Source, source)
			Same(t, len(choice.Trials), 2) // and so no other blocks or limits
			WantText(t, choice.String(), "!rejected")
		}
		return last
	}
	t.Run("scripted", func(t *testing.T) {
		dev, script := newGPU(t, fastFunc("smallTiles"))
		wantSquare(t, dev, test(t, dev))
		Same(t, script.last(), launch{Func: "smallTiles", Block: [3]int{1, 1, 1}, Grid: [3]int{4, 4, 1}})
	})
	t.Run("gpu", func(t *testing.T) { test(t, GPU(t)) })
}

func TestTilesTakeNoThreads(t *testing.T) {
	k := weft.Autotune(weft.JIT(largeTiles), weft.Candidate{Threads: []int{64}})
	WantError(t, k.Compile(weft.Simulator()), "candidate 1: it has Threads")
}

type mixedHalves struct {
	Brain gpu.BFloat16
	Half  gpu.Float16
}

func storeHalves(_ tile.Block, dst []mixedHalves, brain, half float32) {
	dst[0] = mixedHalves{gpu.NewBFloat16(brain), gpu.NewFloat16(half)}
	dst[1] = mixedHalves{gpu.NewBFloat16(float32(math.Inf(1))), gpu.NewFloat16(float32(math.Inf(-1)))}
}

func storeLargerHalves(b tile.Block, dst []mixedHalves, brain, half float32) {
	storeHalves(b, dst, brain*1.01, half*1.01)
}

func TestToleranceCoversHalves(t *testing.T) {
	dev, _ := newGPU(t, nil)
	exact, larger := weft.JIT(storeHalves), weft.JIT(storeLargerHalves)
	const subnormal = 3e-5
	for _, values := range [][2]float32{{-300, 0}, {0, -300}, {0, subnormal}} {
		for tolerance, verdict := range map[float64]string{0.02: "!differs", 0.004: "element 0 of dst differs"} {
			k := weft.Autotune(exact, weft.Candidate{Kernel: larger, Tolerance: tolerance})
			OK(t, dev.Launch(k, weft.Blocks(1), make([]mixedHalves, 2), values[0], values[1]))
			WantText(t, report(k), "(timed)", verdict)
		}
	}
}
