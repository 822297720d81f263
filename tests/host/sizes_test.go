package host_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// A variant may rely on the sizes of the launch that it was compiled for. These tests launch other sizes.

// compiling runs a test on the devices that run the compiler's code.
func compiling(t *testing.T, test func(t *testing.T, dev *weft.Device)) {
	t.Run("lli", func(t *testing.T) { test(t, Host(t)) })
	t.Run("gpu", func(t *testing.T) { test(t, GPU(t)) })
}

func takeEveryNth(t gpu.Thread, n int, from, to []int32) {
	if i := t.Global().X; i < len(to) {
		to[i] = from[i*n]
	}
}

// everyNth launches that kernel on the numbers from 0 up to size, and checks its result or its panic.
func everyNth(t *testing.T, dev *weft.Device, kernel *weft.Kernel, n, size, taken int) {
	t.Helper()
	from, to := Fill(size, func(i int) int32 { return int32(i) }), make([]int32, taken)
	err := dev.Launch(kernel, weft.Over(taken), n, from, to)
	if last := (taken - 1) * n; last >= size {
		WantError(t, err, fmt.Sprintf("index out of range [%d] with length %d", last, size))
		return
	}
	OK(t, err)
	Same(t, to, Fill(taken, func(i int) int32 { return int32(i * n) }))
}

func TestSizesThatFitShareOneVariant(t *testing.T) {
	compiling(t, func(t *testing.T, dev *weft.Device) {
		kernel := weft.JIT(takeEveryNth)
		everyNth(t, dev, kernel, 3, 1000, 100)
		everyNth(t, dev, kernel, 7, 64, 10)
		everyNth(t, dev, kernel, 2, 4000, 2000)
		Same(t, len(kernel.Variants()), 1)
		Same(t, Must(kernel.Variants()[0].Checks())(t), "")
	})
}

func TestSizesThatDoNotFitGetTheirChecks(t *testing.T) {
	compiling(t, func(t *testing.T, dev *weft.Device) {
		kernel := weft.JIT(takeEveryNth)
		everyNth(t, dev, kernel, 3, 298, 100)
		everyNth(t, dev, kernel, 3, 297, 100)
		everyNth(t, dev, kernel, 3, 298, 100)
		everyNth(t, dev, kernel, 3, 298, 101)
		Same(t, len(kernel.Variants()), 2)
	})
}

// The first kernel leaves code without a check on disk. The second finds that, and must not run it.
func TestStoredCodeKeepsItsGuard(t *testing.T) {
	dev := GPU(t)
	t.Setenv("WEFT_CACHE", t.TempDir())
	everyNth(t, dev, weft.JIT(takeEveryNth), 3, 298, 100)

	everyNth(t, dev, weft.JIT(takeEveryNth), 3, 297, 100)

	again := weft.JIT(takeEveryNth)
	everyNth(t, dev, again, 5, 1000, 100)
	Same(t, Must(again.Variants()[0].Checks())(t), "")
}

func TestTooLittleSharedMemoryGetsItsCheck(t *testing.T) {
	dev := GPU(t)
	kernel := weft.JIT(func(t gpu.Thread, x []int32) {
		tile, i := gpu.DynamicShared[int32](t), t.ThreadIdx().X
		tile[i] = int32(i)
		t.Sync()
		x[i] = tile[31-i]
	})
	warp, x := weft.Blocks(1).Threads(32), make([]int32, 32)
	OK(t, dev.Launch(kernel, warp.Shared(128), x))
	Same(t, x, Fill(32, func(i int) int32 { return int32(31 - i) }))
	WantError(t, dev.Launch(kernel, warp.Shared(127), x), "index out of range [31] with length 31")
}

// Rows of 8 are read with wide loads, at which a GPU would fault in rows of 7 or 6.
func TestRowsOfOtherLengthsAreReadRight(t *testing.T) {
	compiling(t, func(t *testing.T, dev *weft.Device) {
		kernel := weft.JIT(func(t gpu.Thread, n int, x, sums []int32) {
			i := t.Global().X
			sums[i] = x[i*n] + x[i*n+1] + x[i*n+2] + x[i*n+3]
		})
		x, sums := Fill(64, func(i int) int32 { return int32(i) }), make([]int32, 4)
		for _, n := range []int{8, 6, 7, 12} {
			OK(t, dev.Launch(kernel, weft.Blocks(1).Threads(4), n, x, sums))
			Same(t, sums, Fill(4, func(i int) int32 { return int32(4*i*n + 6) }))
		}
	})
}

func readFromOne(t gpu.Thread, which *int, a, b, c, d, e []int32, out *int32) {
	i := t.Global().X
	switch *which {
	case 0:
		*out = a[i]
	case 1:
		*out = b[i] + 1
	case 2:
		*out = c[i] + 2
	case 3:
		*out = d[i] + 3
	default:
		*out = e[i] + 4
	}
}

// Each of these launches leaves another slice empty, and so breaks the guard of all before it.
func TestFewVariantsRelyOnSizes(t *testing.T) {
	compiling(t, func(t *testing.T, dev *weft.Device) {
		kernel := weft.JIT(readFromOne)
		for empty := range 5 {
			which, out := (empty+1)%5, new(int32)
			args := []any{&which}
			for i := range 5 {
				args = append(args, Fill(min(1, i^empty), func(int) int32 { return 10 }))
			}
			OK(t, dev.Launch(kernel, weft.Blocks(1).Threads(1), append(args, out)...))
			Same(t, *out, int32(10+which))
		}
		Same(t, len(kernel.Variants()), 4)
	})
}

func divideAll(t gpu.Thread, width, height int, in, out []int32) {
	if x, y := t.Global().X, t.Global().Y; x < width && y < height {
		out[y*width+x] = 1000000 / in[y*width+x]
	}
}

// A GPU runs such grids in fewer threads than they have, and perhaps in other blocks. No edge may be lost by that, and
// a panic must name the program's own thread.
func TestLargeGridsAreWhole(t *testing.T) {
	dev := GPU(t)
	for _, shape := range []struct{ width, height, blockWidth, blockHeight int }{
		{4_000_003, 1, 256, 1}, {3_000_001, 1, 96, 1}, {2001, 1503, 32, 8}, {1030, 3001, 16, 3},
	} {
		size := shape.width * shape.height
		grid := weft.Over(shape.width).Threads(shape.blockWidth)
		if shape.height > 1 {
			grid = weft.Over(shape.width, shape.height).Threads(shape.blockWidth, shape.blockHeight)
		}
		kernel := weft.JIT(divideAll)
		in, out := Fill(size, func(i int) int32 { return int32(1 + i%999) }), make([]int32, size)
		OK(t, dev.Launch(kernel, grid, shape.width, shape.height, in, out))
		Same(t, out, Fill(size, func(i int) int32 { return 1000000 / in[i] }))

		x, y := shape.width*2/3, shape.height*2/3
		in[y*shape.width+x] = 0
		err := dev.Launch(kernel, grid, shape.width, shape.height, in, out)
		WantError(t, err, "divide by zero")
		failure, _ := errors.AsType[*weft.PanicError](err)
		Same(t, failure.Block, gpu.Dim{X: x / shape.blockWidth, Y: y / shape.blockHeight})
		Same(t, failure.Thread, gpu.Dim{X: x % shape.blockWidth, Y: y % shape.blockHeight})
	}
}
