package tiles_test

import (
	"errors"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/tile"
)

// The matrices of these tests are squares of this side, which is no multiple of a tile's.
const (
	squareSide = 24
	squareTile = 16
)

var squareGrid = weft.Blocks(2, 2)

func squareOf(x []float32) gpu.View2[float32] { return gpu.NewView2(x, squareSide, squareSide) }

// squareNumbers returns f of some small whole numbers.
func squareNumbers(f func(x float32) float32) []float32 {
	return Fill(squareSide*squareSide, func(i int) float32 { return f(float32(i % 7)) })
}

func unchanged(x float32) float32 { return x }

func squareBuffer(t *testing.T, dev *weft.Device) *weft.Buffer[float32] {
	b := Must(weft.Upload(dev, squareNumbers(unchanged)))(t)
	t.Cleanup(func() { OK(t, b.Free()) })
	return b
}

func mapSquare(b tile.Block, dst, src gpu.View2[float32], f func(float32) float32) {
	i, j := b.Index2()
	loaded := tile.Load(src, squareTile, squareTile, i, j)
	tile.Store(dst, i, j, tile.Map(loaded, func(_, _ int, x float32) float32 { return f(x) }))
}

type affine struct{ scale, shift float32 }

func (a affine) of(x float32) float32 { return a.scale*x + a.shift }

func TestClosureOverHostViews(t *testing.T) {
	onHopper(t, func(t *testing.T, dev *weft.Device) {
		got := make([]float32, squareSide*squareSide)
		dst, src := squareOf(got), squareOf(squareNumbers(unchanged))
		line, extra := affine{2, 1}, float32(0)
		k := weft.JIT(func(b tile.Block) {
			mapSquare(b, dst, src, func(x float32) float32 { return line.of(x) + extra })
		})
		for range 2 {
			extra += 10
			OK(t, dev.Launch(k, squareGrid))
			Same(t, got, squareNumbers(func(x float32) float32 { return 2*x + 1 + extra }))
		}
		Same(t, len(k.Variants()), 1)
	})
}

// squareLayer has a method that is a function of tiles.
type squareLayer struct {
	dst, src *weft.Buffer[float32]
	affine
}

func (l *squareLayer) run(b tile.Block) {
	mapSquare(b, squareOf(l.dst.Elems()), squareOf(l.src.Elems()), l.of)
}

func TestMethodValueOverBuffers(t *testing.T) {
	onHopper(t, func(t *testing.T, dev *weft.Device) {
		x := squareBuffer(t, dev)
		k := weft.JIT((&squareLayer{x, x, affine{2, 0}}).run)
		OK(t, k.Launch(squareGrid))

		s := Must(dev.NewStream())(t)
		OK(t, s.Launch(k, squareGrid))
		graph := Must(dev.Capture(func(s *weft.Stream) error { return s.Launch(k, squareGrid) }))(t)
		OK(t, errors.Join(s.Replay(graph), s.Replay(graph), s.Wait(t.Context()), graph.Close(), s.Close()))
		Same(t, Must(x.Download())(t), squareNumbers(func(x float32) float32 { return 16 * x }))
	})
}

// addProductOf returns a function of tiles that adds x×y to its argument. The views are each other's like, so that a
// write to one of that type could be taken for a write to them.
func addProductOf(x, y gpu.View2[float32]) func(tile.Block, gpu.View2[float32]) {
	return func(b tile.Block, dst gpu.View2[float32]) {
		i, j := b.Index2()
		sum := tile.Load(dst, squareTile, squareTile, i, j)
		for k := range tile.Count(x.Cols(), squareTile) {
			left, right := tile.Load(x, squareTile, squareTile, i, k), tile.Load(y, squareTile, squareTile, k, j)
			sum = tile.MulAdd(sum, left, right)
		}
		tile.Store(dst, i, j, sum)
	}
}

// A queued launch refuses host memory that it may write.
func TestCapturedViewIsOnlyRead(t *testing.T) {
	onHopper(t, func(t *testing.T, dev *weft.Device) {
		twice := squareOf(make([]float32, squareSide*squareSide))
		for i := range squareSide {
			twice.Set(i, i, 2)
		}
		k := weft.JIT(addProductOf(squareOf(squareNumbers(unchanged)), twice))
		dst, s := squareBuffer(t, dev), Must(dev.NewStream())(t)
		OK(t, s.Launch(k, squareGrid, weft.View2(dst, squareSide, squareSide)))
		OK(t, errors.Join(s.Wait(t.Context()), s.Close()))
		Same(t, Must(dst.Download())(t), squareNumbers(func(x float32) float32 { return 3 * x }))
		if !dev.Properties().Simulated && dev.Properties().Arch == "sm_90" {
			WantText(t, Must(k.Variants()[0].LLVM())(t), "cp.async.bulk.tensor.3d.shared")
		}
	})
}

// One slice leads to what is read and to what is written, so only their types tell them apart.
func TestViewsInLinkedDataAreOnlyRead(t *testing.T) {
	type job struct {
		src gpu.View2[float32]
		dst *weft.Buffer[int32]
	}
	onHopper(t, func(t *testing.T, dev *weft.Device) {
		dst, s := Must(weft.Alloc[int32](dev, squareSide*squareSide))(t), Must(dev.NewStream())(t)
		jobs := []job{{squareOf(squareNumbers(unchanged)), dst}}
		k := weft.JIT(func(b tile.Block) {
			i, j, n := b.Index3()
			loaded := tile.Load(jobs[n].src, squareTile, squareTile, i, j)
			tile.Store(gpu.NewView2(jobs[n].dst.Elems(), squareSide, squareSide), i, j, tile.Convert[int32](loaded))
		})
		OK(t, s.Launch(k, squareGrid))
		OK(t, errors.Join(s.Wait(t.Context()), s.Close()))
		Same(t, Must(dst.Download())(t), Fill(dst.Len(), func(i int) int32 { return int32(i % 7) }))
		OK(t, dst.Free())
	})
}

func TestViewsInLinkedDataAreWritten(t *testing.T) {
	onHopper(t, func(t *testing.T, dev *weft.Device) {
		stored, added := []float32{1}, []int32{1}
		floats, ints := []gpu.View2[float32]{gpu.NewView2(stored, 1, 1)}, []gpu.View2[int32]{gpu.NewView2(added, 1, 1)}
		OK(t, dev.Launch(weft.JIT(func(b tile.Block) {
			tile.Store(floats[b.Index()], 0, 0, tile.Full[float32](8, 8, 5))
			tile.AtomicAdd(ints[b.Index()], 0, 0, tile.Full[int32](8, 8, 5))
		}), weft.Blocks(1)))
		Same(t, []any{stored[0], added[0]}, []any{float32(5), int32(6)})
	})
}

func TestQueuedLaunchCannotStoreToHost(t *testing.T) {
	onHopper(t, func(t *testing.T, dev *weft.Device) {
		dst, s := squareOf(squareNumbers(unchanged)), Must(dev.NewStream())(t)
		k := weft.JIT(func(b tile.Block) { tile.Store(dst, b.Index(), 0, tile.Zeros[float32](8, 8)) })
		WantError(t, s.Launch(k, weft.Blocks(1)), "dst", "host memory that the kernel may write")
		OK(t, s.Close())
	})
}

type elementwise interface{ of(x float32) float32 }

func mapSquareBy(b tile.Block, dst, src gpu.View2[float32], e elementwise) {
	mapSquare(b, dst, src, e.of)
}

func TestMappedArguments(t *testing.T) {
	byFunc, byInterface := weft.JIT(mapSquare), weft.JIT(mapSquareBy)
	onHopper(t, func(t *testing.T, dev *weft.Device) {
		x, table := squareNumbers(unchanged), []float32{9, 8, 7, 6, 5, 4, 3}
		lookUp := func(x float32) float32 { return table[int(x)] }
		OK(t, dev.Launch(byFunc, squareGrid, squareOf(x), squareOf(x), lookUp))
		OK(t, dev.Launch(byInterface, squareGrid, squareOf(x), squareOf(x), affine{3, 1}))
		Same(t, x, squareNumbers(func(x float32) float32 { return 3*(9-x) + 1 }))

		err := dev.Launch(byFunc, squareGrid, squareOf(x), squareOf(x), lookUp)
		if _, panicked := errors.AsType[*weft.PanicError](err); !panicked {
			t.Fatalf("got %v, want a panic", err)
		}
	})
}

// A stream queues a launch that it has seen before without laying it out again.
func TestRepeatedLaunchesOnAStream(t *testing.T) {
	k := weft.JIT(func(b tile.Block, x []float32, add float32) {
		mapSquare(b, squareOf(x), squareOf(x), func(x float32) float32 { return x + add })
	})
	onHopper(t, func(t *testing.T, dev *weft.Device) {
		x, y, s := squareBuffer(t, dev), squareBuffer(t, dev), Must(dev.NewStream())(t)
		for i := range 3 {
			OK(t, errors.Join(s.Launch(k, squareGrid, x, float32(i)), s.Launch(k, squareGrid, y, float32(2))))
		}
		OK(t, errors.Join(s.Wait(t.Context()), s.Close()))
		Same(t, Must(x.Download())(t), squareNumbers(func(x float32) float32 { return x + 3 }))
		Same(t, Must(y.Download())(t), squareNumbers(func(x float32) float32 { return x + 6 }))
	})
}

func TestTileStaysInItsKernel(t *testing.T) {
	x, made := squareOf(squareNumbers(unchanged)), tile.Full[float32](8, 8, 1)
	type holder struct{ tiles []tile.Tile[float32] }
	held := &holder{[]tile.Tile[float32]{made}}
	dev := weft.Simulator() // which could run them all
	launch := func(fn any, args ...any) error { return dev.Launch(weft.JIT(fn), weft.Blocks(1), args...) }

	WantError(t, launch(func(_ tile.Block, given tile.Tile[float32]) { tile.Store(x, 0, 0, given) }, made),
		"parameter given has type tile.Tile[float32], which cannot be passed", "pass a gpu.View2")
	WantError(t, launch(func(_ tile.Block, given any) { tile.Store(x, 0, 0, given.(tile.Tile[float32])) }, made),
		"parameter given has type tile.Tile[float32], which cannot be passed")

	const inMemory, inThread = "a tile cannot lie in memory", "only a function of tiles can have one"
	WantError(t, launch(func(tile.Block) { tile.Store(x, 0, 0, made) }), inMemory)
	WantError(t, launch(func(tile.Block) { tile.Store(x, 0, 0, held.tiles[0]) }), inMemory)
	WantError(t, launch(func(gpu.Thread) { tile.Store(x, 0, 0, tile.Zeros[float32](8, 8)) }), inThread)
	WantError(t, dev.Each(1, func(int) { tile.Store(x, 0, 0, tile.Zeros[float32](8, 8)) }), inThread)
}
