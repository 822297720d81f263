package passes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/tile"
)

var forAmpere = []weft.Option{weft.Arch("sm_80")}

var tileCases = []passCase{{
	pass: "inline-tiles", claim: "a function that handles tiles is inlined, whatever its directive says",
	kernel: fillByCall, holds: isAccepted,
}, {
	pass: "unroll-over-tiles", claim: "a short loop may index an array of tiles",
	kernel: fillFromArray, holds: isAccepted,
}, {
	pass: "settle-shapes", claim: "code may choose between tiles by a shape",
	kernel: transposeIfTall, holds: isAccepted,
}, {
	pass: "refuse-tiles", claim: "a tile's shape cannot be an argument",
	kernel: clearAnyShape, holds: isRefused("must be known when the kernel is compiled"),
}, {
	pass: "find-matrices", claim: "the copy engine can be told of a view",
	kernel: multiplyTiles, holds: has(llvm, `cp\.async\.bulk\.tensor`),
}, {
	pass: "multiply-by-warps", claim: "tensor cores multiply on sm_80",
	kernel: multiplyTiles, options: forAmpere, holds: has(llvm, `mma\.sync`),
}, {
	pass: "multiply-by-groups", claim: "warpgroups multiply on sm_90",
	kernel: multiplyTiles, holds: has(llvm, `wgmma\.mma_async`),
}, {
	pass: "fetch-ahead", claim: "factors are loaded while earlier ones are multiplied",
	kernel: multiplyTiles, options: forAmpere, holds: has(llvm, `cp\.async\.cg`),
}, {
	pass: "use-copy-engine", claim: "the copy engine loads the factors",
	kernel: multiplyTiles, holds: has(llvm, `cp\.async\.bulk\.tensor`),
}, {
	pass: "relay-groups", claim: "two warpgroups wait for their turns",
	kernel: multiplyTwice, holds: has(llvm, `bar\.arrive`),
}, {
	pass: "lag-products", claim: "a product is still under way when the next one starts",
	kernel: multiplyTiles, holds: has(llvm, `wgmma\.wait_group\.sync\.aligned 1`),
}, {
	pass: "pair-blocks", claim: "two blocks share a load",
	kernel: multiplyTiles, holds: sharesLoads,
}, {
	pass: "hoist-tile-checks", claim: "a bias is loaded four elements at a time, as no check lies between them",
	kernel: addBiasToTile, holds: has(ptx, `ld\.global\.nc\.v4\.u32`),
}, {
	pass: "specialise-tiles", claim: "a launch's small numbers take 32 bits",
	kernel: transposeIfTall, holds: has(ptx, `\.param \.u32`),
}, {
	pass: "expand-tiles", claim: "threads do the work of a block",
	kernel: fillByCall, holds: fillsWith(7),
}}

// llvm is enough to see the instructions that Weft writes as inline PTX.
func llvm(t *testing.T, c passCase) string {
	return Must(Must(weft.Inspect(c.kernel, c.options...))(t).LLVM())(t)
}

// fillsWith claims that one block sets all elements of a small matrix to want.
func fillsWith(want int32) property {
	return func(_ *testing.T, c passCase) (bool, string) {
		got := make([]int32, 4)
		err := Emulated("sm_90").Launch(weft.JIT(c.kernel, c.options...), weft.Blocks(1), gpu.NewView2(got, 2, 2))
		return err == nil && Diff(got, []int32{want, want, want, want}, 0) == "", fmt.Sprint(got, err)
	}
}

// sharesLoads launches [multiplyTiles], since only a launch shows that the blocks can be paired.
func sharesLoads(t *testing.T, c passCase) (bool, string) {
	const side = 136 // so that rows straddle the lines of the cache
	k, factor := weft.JIT(c.kernel), gpu.NewView2(make([]gpu.BFloat16, side*side), side, side)
	OK(t, Emulated("sm_90").Launch(k, weft.Blocks(2, 1), gpu.NewView2(make([]float32, side), 1, side), factor, factor))
	seen := Must(k.Variants()[0].LLVM())(t)
	return strings.Contains(seen, "multicast"), seen
}

//weft:noinline
func sevens() tile.Tile[int32] { return tile.Full[int32](8, 8, 7) }

func fillByCall(_ tile.Block, x gpu.View2[int32]) { tile.Store(x, 0, 0, sevens()) }

func fillFromArray(_ tile.Block, x gpu.View2[int32]) {
	for i, t := range [...]tile.Tile[int32]{sevens(), tile.Zeros[int32](8, 8)} {
		tile.Store(x, i, 0, t)
	}
}

func transposeIfTall(b tile.Block, x gpu.View2[int32]) {
	t := tile.Load(x, 16, 8, 0, 0)
	if rows, cols := t.Shape(); rows > cols {
		t = t.Transpose()
	}
	tile.Store(x, b.Index(), 0, t)
}

func clearAnyShape(_ tile.Block, x gpu.View2[int32], side int) {
	tile.Store(x, 0, 0, tile.Zeros[int32](side, side))
}

func multiplyTiles(b tile.Block, c gpu.View2[float32], x, y gpu.View2[gpu.BFloat16]) {
	i, j := b.Index2()
	sum := tile.Zeros[float32](64, 32)
	for k := range tile.Count(x.Cols(), 64) {
		sum = tile.MulAdd(sum, tile.Load(x, 64, 64, i, k), tile.Load(y, 64, 32, k, j))
	}
	tile.Store(c, i, j, sum)
}

// multiplyTwice has work between two products, as attention has.
func multiplyTwice(b tile.Block, c gpu.View2[float32], q, k, v gpu.View2[gpu.BFloat16]) {
	queries, sum := tile.Load(q, 128, 64, b.Index(), 0), tile.Zeros[float32](128, 64)
	for j := range tile.Count(k.Cols(), 64) {
		scores := tile.MulAdd(tile.Zeros[float32](128, 64), queries, tile.Load(k, 64, 64, 0, j))
		sum = tile.MulAdd(sum, tile.Convert[gpu.BFloat16](scores), tile.Load(v, 64, 64, j, 0))
	}
	tile.Store(c, b.Index(), 0, sum)
}

func addBiasToTile(b tile.Block, x gpu.View2[int32], bias []int32) {
	j := b.Index()
	add := func(_, col int, v int32) int32 { return v + bias[64*j+col] }
	tile.Store(x, 0, j, tile.Map(tile.Load(x, 16, 64, 0, j), add))
}
