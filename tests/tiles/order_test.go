package tiles_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/tile"
)

func TestAccessesStayInOrder(t *testing.T) {
	kernel := weft.JIT(func(_ tile.Block, x, same ints) {
		tile.Store(x, 0, 0, tile.Load(x, 64, 64, 0, 0).Transpose())
		tile.AtomicAdd(same, 0, 0, tile.Generate(64, 64, func(row, col int) int32 { return x.At(63-row, col) }))
		x.Set(0, 0, same.At(63, 63))
	})
	everywhere(t, func(t *testing.T, dev *weft.Device) {
		x := numbered(64, 64, input)
		OK(t, dev.Launch(kernel, weft.Blocks(1), x, x))
		want := numbered(64, 64, func(row, col int) int32 { return input(col, row) + input(col, 63-row) })
		want.Set(0, 0, want.At(63, 63))
		Same(t, elementsOf(x), elementsOf(want))
	})
}

func ones(rows, cols int) floats { return numbered(rows, cols, func(_, _ int) float32 { return 1 }) }

// The threads that load ahead must not take the number of trips from memory that is not written yet.
func TestLoopFollowsWhatTheKernelWrote(t *testing.T) {
	kernel := weft.JIT(func(b tile.Block, out, x floats, all [][300]int, which int) {
		all[b.Index()][which] = 3
		copied := all[b.Index()]
		copied[which/2] = 0
		sum := tile.Zeros[float32](16, 16)
		for range copied[which] {
			sum = tile.MulAdd(sum, tile.Load(x, 16, 16, 0, 0), tile.Load(x, 16, 16, 0, 0))
		}
		tile.AtomicAdd(out, 0, 0, sum)
	})
	everywhere(t, func(t *testing.T, dev *weft.Device) {
		out := ones(1, 1)
		OK(t, dev.Launch(kernel, weft.Blocks(4), out, ones(16, 16), make([][300]int, 4), 5))
		Same(t, out.At(0, 0), float32(1+4*3*16))
	})
}

// The start of a view may have a term that looks like a plane's, but whose index is negative.
func TestViewStartsBeforeItsBase(t *testing.T) {
	kernel := weft.JIT(func(b tile.Block, out floats, data []float32, base, size, rows, cols int) {
		start := (b.Index()-1)*size + base
		x := gpu.NewView1(data).Slice(start, start+size).Reshape2(rows, cols)
		t := tile.Load(x, 16, 16, 0, 0)
		tile.Store(out, b.Index(), 0, tile.MulAdd(tile.Zeros[float32](16, 16), t, t))
	})
	onHopper(t, func(t *testing.T, dev *weft.Device) {
		out := ones(32, 16)
		OK(t, dev.Launch(kernel, weft.Blocks(2), out, elementsOf(ones(32, 16)), 256, 256, 16, 16))
		Same(t, elementsOf(out), Fill(32*16, func(int) float32 { return 16 }))
	})
}

func corner(v floats) tile.Tile[float32] { return tile.Load(v, 16, 16, 0, 0) }

// Each of these ways to choose a plane is known not to be negative.
func TestCopyEngineTakesPlanes(t *testing.T) {
	t.Parallel()
	code := Code(t, func(b tile.Block, out floats, x, y gpu.View3[float32], data []float32, heads, rows, cols int) {
		z := gpu.NewView3(data, heads, rows, cols)
		sum := tile.Load(out, 16, 16, 0, 0)
		for k := range heads {
			sum = tile.MulAdd(sum, corner(x.Plane(b.Index()/heads)), corner(y.Plane(k)))
			sum = tile.MulAdd(sum, corner(x.Plane(b.Index())), corner(z.Plane(k-1)))
		}
		tile.Store(out, 0, 0, sum)
	}, weft.Arch("sm_90"))
	WantText(t, Must(code.LLVM())(t), "cp.async.bulk.tensor", "!cp.async.cg")
}

// lastAddsUp has each block store a tile, and the last one to do so add them all up.
func lastAddsUp(b tile.Block, out, parts ints, done []int) {
	blocks, _, _ := b.Grid()
	tile.Store(parts, b.Index(), 0, tile.Full(64, 64, int32(b.Index())))
	gpu.FenceDevice()
	if gpu.AtomicAdd(&done[0], 1) < blocks-1 {
		return
	}
	gpu.FenceDevice()
	sum := tile.Zeros[int32](64, 64)
	for i := range blocks {
		sum = plus(sum, tile.Load(parts, 64, 64, i, 0))
	}
	tile.Store(out, 0, 0, sum)
}

func TestFencesOrderTheAccessesOfAllThreads(t *testing.T) {
	t.Run("code", func(t *testing.T) {
		order := regexp.MustCompile(`st\.global|bar(rier)?\.sync|membar|fence\.`).FindAllString(PTX(t, lastAddsUp), -1)
		WantText(t, strings.Join(order, " "), "st.global", "!st.global membar", "!st.global fence")
	})
	kernel := weft.JIT(lastAddsUp)
	onHopper(t, func(t *testing.T, dev *weft.Device) {
		out := numbered(64, 64, input)
		OK(t, dev.Launch(kernel, weft.Blocks(9), out, numbered(9*64, 64, input), []int{0}))
		Same(t, elementsOf(out), Fill(64*64, func(int) int32 { return 9 * 8 / 2 }))
	})
}

// The threads that load ahead must round as the others do, or they could make another number of trips.
func TestScalarCodeIsNotFusedBesideFetchers(t *testing.T) {
	t.Parallel()
	ptx := PTX(t, func(_ tile.Block, out, x gpu.View2[bf16], a, b float64) {
		sum := tile.Zeros[float32](16, 16)
		for range int(a*b - 1) {
			t := tile.Load(x, 16, 16, 0, 0)
			sum = tile.MulAdd(sum, t, t)
		}
		tile.Store(out, 0, 0, tile.Convert[bf16](sum))
	}, weft.Arch("sm_90"))
	WantText(t, ptx, "mul.rn.f64", "!fma.rn.f64")
}
