package tiles_test

import (
	"fmt"
	"runtime"
	"testing"
	"weak"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/gpu/diag"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler"
	"github.com/weft-gpu/weft/internal/host"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/internal/testing/pretend"
	"github.com/weft-gpu/weft/tile"
)

// sumLookedUp multiplies two matrices, and looks each sum up in a table.
func sumLookedUp(_ tile.Block, dst, x, y gpu.View2[float32], table []float32) {
	sum := tile.Zeros[float32](16, 16)
	for k := range tile.Count(x.Cols(), 16) {
		sum = tile.MulAdd(sum, tile.Load(x, 16, 16, 0, k), tile.Load(y, 16, 16, k, 0))
	}
	tile.Store(dst, 0, 0, tile.Map(sum, func(_, _ int, s float32) float32 { return table[int(s)/16] }))
}

func lookUpArguments() (got []float32, args []any) {
	got, ones := make([]float32, 16*16), Fill(16*32, func(int) float32 { return 1 })
	x, y := gpu.NewView2(ones, 16, 32), gpu.NewView2(ones, 32, 16)
	return got, []any{gpu.NewView2(got, 16, 16), x, y, []float32{5, 6, 7}}
}

func TestOptionsOfTiles(t *testing.T) {
	options := map[string]weft.Option{
		"Optimize": weft.Optimize(false), "Debug": weft.Debug(true), "LineInfo": weft.LineInfo(true),
		"BoundsChecks": weft.BoundsChecks(false), "MinBlocks": weft.MinBlocks(2), "MaxRegisters": weft.MaxRegisters(64),
	}
	for name, option := range options {
		t.Run(name, func(t *testing.T) {
			k := weft.JIT(sumLookedUp, option)
			onHopper(t, func(t *testing.T, dev *weft.Device) {
				got, args := lookUpArguments()
				OK(t, dev.Launch(k, weft.Blocks(1), args...))
				Same(t, got, Fill(len(got), func(int) float32 { return 7 }))
			})
			NeedToolkit(t)
			if resources := Must(k.Variants()[0].Resources())(t); resources.Registers == 0 {
				t.Errorf("it takes %+v", resources)
			}
		})
	}
}

func TestOptionsThatTilesRefuse(t *testing.T) {
	for name, option := range map[string]weft.Option{"MaxThreads": weft.MaxThreads(128), "Cluster": weft.Cluster(2)} {
		want := "a function of tiles cannot have the option " + name
		_, err := weft.Inspect(sumLookedUp, option)
		WantError(t, err, want)
		_, args := lookUpArguments()
		WantError(t, weft.Simulator().Launch(weft.JIT(sumLookedUp, option), weft.Blocks(2), args...), want)
	}
}

func TestListingsOfTiles(t *testing.T) {
	t.Parallel()
	code := Code(t, sumLookedUp)
	WantText(t, Must(code.Types())(t), "// sum tile.Tile[float32]", "!func Map[")
	WantText(t, Must(code.Checks())(t), "tools_test.go:26: index out of range")
	WantText(t, Must(code.PTX())(t), "cp.async.bulk.tensor")
	WantText(t, Must(code.SASS())(t), "UTMALDG", "tools_test.go:24: sum = tile.MulAdd(")
	WantText(t, Must(Code(t, sumLookedUp, weft.BoundsChecks(false)).Checks())(t), "!index out of range")
}

func TestCompilingTilesAhead(t *testing.T) {
	onHopper(t, func(t *testing.T, dev *weft.Device) {
		k := weft.JIT(sumLookedUp)
		OK(t, k.Compile(dev))
		if blocks := Must(k.Occupancy(dev, weft.Blocks(1)))(t); blocks < 1 {
			t.Errorf("a multiprocessor holds %d blocks", blocks)
		}
		_, args := lookUpArguments()
		OK(t, dev.Launch(k, weft.Blocks(1), args...))
		Same(t, len(k.Variants()), 1)

		_, err := k.Occupancy(dev, weft.Blocks(1).Threads(64))
		WantError(t, err, "takes nothing but Blocks")
	})
}

// A kernel is a new one to the cache, as it is in another process.
func TestTilesInTheDiskCache(t *testing.T) {
	NeedToolkit(t)
	t.Setenv("WEFT_CACHE", t.TempDir())
	var binaries []*abi.Binary
	dev := pretend.GPU(func(binary *abi.Binary, _ error) { binaries = append(binaries, binary) })
	OK(t, weft.JIT(sumLookedUp).Compile(dev))
	t.Setenv("WEFT_SOURCE", "/nowhere")
	OK(t, weft.JIT(sumLookedUp).Compile(dev))
	Same(t, len(binaries[1].Tiles.Maps) > 0, true)
	Same(t, fmt.Sprint(*binaries[1].Tiles), fmt.Sprint(*binaries[0].Tiles))
}

func printCorner(b tile.Block, x gpu.View2[float32]) {
	fmt.Println("block", b.Index(), "has", tile.Load(x, 8, 8, b.Index(), 0).At(0, 1))
}

func TestBlockPrintsOnce(t *testing.T) {
	test := func(t *testing.T, dev *weft.Device) {
		x := gpu.NewView2([]float32{0, 3}, 1, 2)
		launch := func() { OK(t, dev.Launch(weft.JIT(printCorner), weft.Blocks(2), x)) }
		WantLines(t, Output(t, launch), "block 0 has 3", "block 1 has 0")
	}
	OnDevices(t, test)
	t.Run("emulated_sm_90", func(t *testing.T) { test(t, Emulated("sm_90")) })
}

func TestDiagNeedsAThread(t *testing.T) {
	traced := func(tile.Block) { diag.Trace(gpu.Thread{}, diag.User, "here") }
	err := weft.Simulator().Launch(weft.JIT(traced, weft.Trace(diag.User)), weft.Blocks(1))
	WantError(t, err, "needs a thread, and a function of tiles has none")
}

// A program keeps the code of each variant, and that of a function of tiles has many instructions.
func TestCodeDoesNotKeepItsIR(t *testing.T) {
	code := Must(weft.Inspect(sumLookedUp))(t)
	Must((*host.Code)(code).Text(func(unit abi.Unit) (string, error) {
		first, _, err := unit.(*compiler.Unit).Module()
		OK(t, err)
		size, kept := first.Entry.Size(), weak.Make(first.Entry)
		runtime.GC()
		Same(t, kept.Value() == nil, true)

		again, _, err := unit.(*compiler.Unit).Module()
		OK(t, err)
		Same(t, again.Entry.Size(), size)
		return "", nil
	}))(t)
	runtime.KeepAlive(code)
}

func wideProduct(_ tile.Block, dst gpu.View2[float32], x, y gpu.View2[gpu.BFloat16]) {
	sum := tile.Zeros[float32](128, 128)
	for k := range tile.Count(x.Cols(), 64) {
		sum = tile.MulAdd(sum, tile.Load(x, 128, 64, 0, k), tile.Load(y, 64, 128, k, 0))
	}
	tile.Store(dst, 0, 0, sum)
}

// The assembler would refuse to leave a warpgroup fewer registers than its sums take.
func TestMinBlocksYieldsToTheSums(t *testing.T) {
	NeedToolkit(t)
	resources := Must(Must(weft.Inspect(wideProduct, weft.Arch("sm_90"), weft.MinBlocks(4)))(t).Resources())(t)
	if resources.SpillStores > 0 {
		t.Errorf("it takes %+v", resources)
	}
}
