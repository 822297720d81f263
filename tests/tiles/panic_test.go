package tiles_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/tile"
)

// failing is a kernel that panics if it is told that its block is bad.
type failing func(b tile.Block, out, in ints, bad gpu.Dim)

func isBad(b tile.Block, bad gpu.Dim) bool {
	i, j, k := b.Index3()
	return bad == gpu.Dim{X: i, Y: j, Z: k}
}

// panics makes sure of a kernel's panic and its innermost function, and that the kernel then runs without one.
func panics(t *testing.T, name string, fn failing, message, function string) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		kernel := weft.JIT(fn)
		assembles(t, fn)
		onHopper(t, func(t *testing.T, dev *weft.Device) {
			launch := func(dev *weft.Device, bad gpu.Dim) (sums []int32, err error) {
				out := numbered(height, width, input)
				err = dev.Launch(kernel, weft.Blocks(2, 2, 2), out, numbered(height, width, input), bad)
				return elementsOf(out), err
			}
			bad, none := gpu.Dim{X: 1, Z: 1}, gpu.Dim{X: -1}
			_, err := launch(dev, bad)
			p := panicOf(t, err)
			Same(t, []any{p.Message, p.Block, p.Thread}, []any{message, bad, gpu.Dim{}})
			if !strings.Contains(p.Stack[0].Function, function) {
				t.Errorf("the stack starts in %s, want %s", p.Stack[0].Function, function)
			}
			Same(t, Must(launch(dev, none))(t), Must(launch(weft.Simulator(), none))(t))
		})
	})
}

//weft:noinline
func refuseIf(isRefused bool, x int32) int32 {
	if isRefused {
		panic(fmt.Sprintf("%d is refused", x))
	}
	return x
}

// checked panics for one element.
func checked(in ints, panics bool) intTile {
	return tile.Map(tile.Load(in, 64, 64, 0, 0), func(_, _ int, x int32) int32 {
		return max(refuseIf(panics && x == 100, x), 1)
	})
}

func TestPanics(t *testing.T) {
	t.Parallel()
	panics(t, "scalar", func(b tile.Block, out, in ints, bad gpu.Dim) {
		tile.AtomicAdd(out, 0, 0, times(whole(in), refuseIf(isBad(b, bad), 2)))
	}, "2 is refused", "refuseIf")
	panics(t, "map", func(b tile.Block, out, in ints, bad gpu.Dim) {
		tile.AtomicAdd(out, 0, 0, tile.Reduce(checked(in, isBad(b, bad)), 0, add))
	}, "100 is refused", "refuseIf")
	panics(t, "operator", func(b tile.Block, out, in ints, bad gpu.Dim) {
		tile.AtomicAdd(out, 0, 0, tile.Scan(whole(in), 1, func(x, y int32) int32 {
			return x + y + refuseIf(isBad(b, bad), 0)
		}))
	}, "0 is refused", "refuseIf")
	panics(t, "hoisted check", func(b tile.Block, out, in ints, bad gpu.Dim) {
		shift := 0
		if isBad(b, bad) {
			shift = 1
		}
		tile.AtomicAdd(out, 0, 0, tile.Generate(height, width, func(row, col int) int32 {
			return in.At(row, col+shift)
		}))
	}, "index out of range [32] with length 32", "")
	panics(t, "At", func(b tile.Block, out, in ints, bad gpu.Dim) {
		row := 0
		if isBad(b, bad) {
			row = -1
		}
		gpu.AtomicAdd(out.Ptr(0, 0), whole(in).At(row, 3))
	}, "index out of range [-1]", "")
	panics(t, "every element", func(b tile.Block, out, in ints, bad gpu.Dim) {
		if isBad(b, bad) {
			tile.Store(out, 0, 0, tile.Reduce(whole(in), 0, func(_, _ int32) int32 { panic("always") }))
		}
	}, "always", "")
	panics(t, "right after a map", func(b tile.Block, _, in ints, bad gpu.Dim) {
		if isBad(b, bad) {
			times(whole(in), 2)
			panic("after")
		}
	}, "after", "")
	panics(t, "between loads that are made ahead", func(b tile.Block, out, in ints, bad gpu.Dim) {
		sum := tile.Zeros[int32](height, width)
		for k := range 20 {
			x := tile.Load(in, height, 16, 0, k%2)
			refuseIf(isBad(b, bad) && k == 11, int32(k))
			sum = tile.MulAdd(sum, x, whole(in))
		}
		tile.AtomicAdd(out, 0, 0, sum)
	}, "11 is refused", "refuseIf")
}

// These never end for zero, which is what a panic leaves in a tile.

func trailingZeros(x int32) (n int32) {
	for ; x%2 == 0; x /= 2 {
		n++
	}
	return n
}

func commonDivisor(a, b int32) int32 {
	for a != b {
		a, b = min(a, b), max(a, b)-min(a, b)
	}
	return a
}

func TestNothingHangsAfterPanic(t *testing.T) {
	t.Parallel()
	panics(t, "map", func(b tile.Block, out, in ints, bad gpu.Dim) {
		zeros := tile.Map(checked(in, isBad(b, bad)), func(_, _ int, x int32) int32 { return trailingZeros(x) })
		tile.AtomicAdd(out, 0, 0, zeros)
	}, "100 is refused", "refuseIf")
	panics(t, "operator", func(b tile.Block, out, in ints, bad gpu.Dim) {
		tile.AtomicAdd(out, 0, 0, tile.Reduce(tile.Load(in, 2, 4, 0, 0), 1, func(x, y int32) int32 {
			return commonDivisor(x, y+refuseIf(isBad(b, bad) && min(x, y) == 1, 0))
		}))
	}, "0 is refused", "refuseIf")
	panics(t, "scalar", func(b tile.Block, out, in ints, bad gpu.Dim) {
		gpu.AtomicAdd(out.Ptr(0, 0), trailingZeros(checked(in, isBad(b, bad)).At(3, 3)))
	}, "100 is refused", "refuseIf")
}

func TestStackOverflow(t *testing.T) {
	kernel := weft.JIT(func(_ tile.Block, out, in ints, scalar, each int32) {
		n := depth(scalar)
		mapping(func(x int32) int32 { return n + depth(x/(height*width)*each) }, out, in)
	})
	OnDevices(t, func(t *testing.T, dev *weft.Device) { // an emulated GPU has no such stack
		launch := func(scalar, each int32) error {
			x := numbered(height, width, input)
			return dev.Launch(kernel, weft.Blocks(1), x, x, scalar, each)
		}
		if dev != weft.Simulator() { // whose stack grows
			WantError(t, launch(1<<20, 0), "stack overflow")
			WantError(t, launch(0, 1<<20), "stack overflow")
		}
		OK(t, launch(3, 3))
	})
}
