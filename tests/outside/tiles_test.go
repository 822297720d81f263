package outside_test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/internal/store/shipped"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

const tilesMain = `package main

import (
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tile"
)

type halves = gpu.View2[gpu.BFloat16]

func product(b tile.Block, cols int, c gpu.View2[float32], x, y halves) {
	sum := tile.Zeros[float32](64, cols)
	for k := range tile.Count(x.Cols(), 32) {
		sum = tile.MulAdd(sum, tile.Load(x, 64, 32, 0, k), tile.Load(y, 32, cols, k, b.Index()))
	}
	tile.Store(c, 0, b.Index(), sum)
}

func wide(b tile.Block, c gpu.View2[float32], x, y halves) { product(b, 32, c, x, y) }

var kernel = weft.JIT(wide, weft.MinBlocks(2))

func main() {
	c, x := make([]float32, 64*64), make([]gpu.BFloat16, 64*64)
	x[0] = gpu.NewBFloat16(3)
	err := kernel.Launch(weft.Blocks(2), gpu.NewView2(c, 64, 64), gpu.NewView2(x, 64, 64), gpu.NewView2(x, 64, 64))
	fmt.Println(err, kernel.Choices(), "first:", c[0])
}
`

func (m *module) generated() []*shipped.Kernel {
	return Must(shipped.Decode([]byte(read(m.T, m.dir, shipped.DataFile))))(m.T).Kernels
}

func TestToolsTakeTiles(t *testing.T) {
	NeedToolkit(t)
	m := newModule(t, map[string]string{"main.go": tilesMain})
	m.want("cp.async.bulk.tensor", tool(t), "inspect", "-show=llvm", "wide")

	m.want("", tool(t), "gen", "-arch=sm_90")
	k := m.generated()[0]
	own, later := k.Choose(k.Info.Usual(), nil, "sm_90"), k.Choose(k.Info.Usual(), nil, "sm_120")
	Same(t, []any{own.Assumes, later.Assumes}, []any{k.Info.Usual(), k.Info.Usual()})
	Same(t, len(own.Tiles.Maps) > 0, true)
	WantText(t, string(later.Image), ".target sm_90\n", "mma.sync", "!wgmma")
	Same(t, later.Tiles.Shared <= 99<<10, true) // which is what sm_120 has

	even := k.Info.Usual()
	even.EvenBlocks = [2]bool{true, true}
	Same(t, k.Choose(even, nil, "sm_90").Tiles.Paired, true)
	Same(t, len(k.Variants), 1+2*3) // that, and usual, ragged and general, since the program transposes nothing
}

func TestTilesHaveTensorCoresOnLaterGPUs(t *testing.T) {
	Slow(t)
	NeedToolkit(t)
	m := newModule(t, map[string]string{"main.go": tilesMain})
	m.want("", tool(t), "gen", "-arch=sm_75,sm_80")
	k := m.generated()[0]
	Same(t, bytes.Contains(k.Choose(k.Info.Usual(), nil, "sm_130").Image, []byte("mma.sync")), true)
	m.runAlone("<nil> [] first: 9")
}

func TestVetOfTiles(t *testing.T) {
	m := newModule(t, map[string]string{"main.go": tilesMain + `
func huge(_ tile.Block, c, x, y gpu.View2[float64]) {
	a, b := tile.Load(x, 64, 512, 0, 0), tile.Load(y, 512, 64, 0, 0)
	tile.Store(c, 0, 0, tile.MulAdd(tile.Zeros[float64](64, 64), a, b))
}
func mistakes(c gpu.View2[float32], x halves, fast bool) {
	kernel.Launch(weft.Over(2), c, x, x)                  // line 37
	kernel.Launch(weft.Blocks(2).Threads(32), c, x, x)    // line 38
	kernel.Launch(weft.Blocks(2).Shared(8), c, x, x)      // line 39
	kernel.Launch(weft.Blocks(2).Cooperative(), c, x, x)  // line 40
	kernel.Launch(weft.Blocks(2), c, x)                   // line 41
	weft.JIT(wide, weft.MaxThreads(128))
	weft.JIT(wide, weft.Cluster(2))
	weft.JIT(product)
	weft.JIT(huge)

	grid := weft.Over(2)
	if fast {
		grid = weft.Blocks(2)
	}
	kernel.Launch(grid, c, x, x) // line 51
}
`})
	out, _ := m.try(m.dir, tool(t), "vet")
	const methods = "15: the compiler chooses the threads and the shared memory"
	WantText(t, out, "main.go:37:15: a function of tiles has no threads",
		"main.go:38:"+methods, "main.go:39:"+methods, "main.go:40:"+methods, "takes 3 arguments after the block",
		"cannot have the option MaxThreads", "cannot have the option Cluster",
		"in kernel product: a tile's shape must be known", "in kernel huge: the tiles take",
		"!main.go:51", "!MinBlocks", "!main.go:28")
}

func TestTileSizesAreShipped(t *testing.T) {
	Slow(t)
	arch := GPU(t).Properties().Arch
	m := newModule(t, map[string]string{"main.go": tilesMain})
	m.edit("main.go", "var kernel = weft.JIT(wide, weft.MinBlocks(2))", `
func narrow(b tile.Block, c gpu.View2[float32], x, y halves) { product(b, 16, c, x, y) }

func twice(blocks gpu.Dim) weft.Grid { return weft.Blocks(2 * blocks.X) }

var kernel = weft.Autotune(weft.JIT(wide), weft.Candidate{Kernel: weft.JIT(narrow), Grid: twice})`)
	m.want("(timed)", "env", "WEFT_AUTOTUNE="+shipped.ChoicesFile, "go", "run", ".")

	choices := Must(shipped.ReadChoices(filepath.Join(m.dir, shipped.ChoicesFile)))(t)
	choices[0].Winner = 1 // whichever was faster
	m.write(shipped.ChoicesFile, string(Must(json.Marshal(choices))(t)))
	m.want("", tool(t), "gen", "-arch="+arch)
	m.runAlone("<nil>", "(generated)", "first: 9")
}

const productsMain = `package main

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
)

func multiply(dst, a, b any) error { return algo.MatMul(dst, a, b) }

func main() {
	var halves gpu.View2[gpu.Float16]
	algo.MatMul(halves, halves, halves)
	algo.MatMul([]float32{}, []float32{}, algo.TF32([]float32{}))
	multiply(algo.On(nil, new(weft.Buffer[int32])), weft.View[int8]{}, new(weft.Buffer[int8]))
	algo.MatMulFunc([]uint8{}, func(_, _ int, sum float64) uint8 { return uint8(sum) }, []float64{}, []float64{})
}
`

func TestProductsAreFoundByTheirOperands(t *testing.T) {
	m := newModule(t, map[string]string{"main.go": productsMain})
	listed := Must(m.try(m.dir, tool(t), "inspect"))(t)
	var products []string
	for _, match := range regexp.MustCompile(`productKernel\[[\w.]+, algo\.(.*)\t`).FindAllStringSubmatch(listed, -1) {
		products = append(products, match[1]+"\n")
	}
	slices.Sort(products)
	WantLines(t, strings.Join(slices.Compact(products), ""),
		"exact, float32, gpu.Float16, gpu.Float16]", "exact, float32, gpu.Float16, float32]",
		"rough, float32, float32, float32]", "exact, int32, int8, int32]",
		"exact, float64, float64, uint8] for main.main$1", "exact, float64, float64, float64]")
}

func TestGenWarnsOfUnknownOperands(t *testing.T) {
	m := newModule(t, map[string]string{"main.go": `package main

import (
	"context"

	"github.com/weft-gpu/weft/algo"
)

func main() { algo.MatMul([]int32{}, context.Background().Value(1), []uint8{}) }
`})
	m.want("main.go:9:26: warning: no code is generated for this kernel: source does not show the types of its operands",
		tool(t), "gen", "-check")
}

const shippedProductsMain = `package main

import (
	"fmt"

	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
)

func filled[T any](rows, cols int, x T) gpu.View2[T] {
	v := gpu.NewView2(make([]T, rows*cols), rows, cols)
	for i := range v.Len() {
		v.Set(i/cols, i%cols, x)
	}
	return v
}

func main() {
	wrong, bias := 0, []float32{1}
	addBias := func(_, _ int, sum float32) float32 { return sum + bias[0] }
	sizes := [][3]int{{256, 256, 256}, {67, 131, 35}, {16, 16, 8192}, {1, 300, 64}, {300, 1, 64}, {8, 8, 0}}
	for _, size := range sizes {
		m, n, k := size[0], size[1], size[2]
		one, floats, ints := gpu.NewBFloat16(1), filled[float32](m, n, 0), filled[int32](m, n, 0)
		for _, b := range []gpu.View2[gpu.BFloat16]{filled(k, n, one), filled(n, k, one).Transpose()} {
			err := algo.MatMulFunc(floats, addBias, filled(m, k, one), b)
			if err != nil || floats.At(m-1, n-1) != float32(k+1) {
				fmt.Println(size, err, floats.At(m-1, n-1))
				wrong++
			}
		}
		err := algo.MatMul(ints, filled[int8](m, k, 1), filled[int8](k, n, 2))
		if err != nil || ints.At(0, 0) != int32(2*k) {
			fmt.Println(size, err, ints.At(0, 0))
			wrong++
		}
	}
	fmt.Println("wrong:", wrong)
}
`

func TestProductsAreShipped(t *testing.T) {
	Slow(t)
	arch := GPU(t).Properties().Arch // the simulator needs no generated code
	m := newModule(t, map[string]string{"main.go": shippedProductsMain})
	m.want("", tool(t), "gen", "-arch="+arch)
	m.runAlone("wrong: 0", "!not using", "!simulator")
}
