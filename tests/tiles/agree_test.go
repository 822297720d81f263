package tiles_test

import (
	"errors"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/tile"
)

type (
	ints   = gpu.View2[int32]
	floats = gpu.View2[float32]
)

// onHopper is [everywhere], for code that is the same on all GPUs or that only differs with fetchers.
func onHopper(t *testing.T, test func(t *testing.T, dev *weft.Device)) {
	t.Helper()
	t.Parallel()
	OnDevices(t, test)
	t.Run("emulated_sm_90", func(t *testing.T) { test(t, Emulated("sm_90")) })
}

// assembles has NVIDIA's tools compile a kernel, which an emulated GPU does without.
func assembles(t *testing.T, fn any) {
	t.Helper()
	t.Run("assembled", func(t *testing.T) {
		Slow(t)
		Must(Code(t, fn, weft.Arch("sm_90")).Resources())(t)
	})
}

// numbered returns a matrix whose elements are f of their positions.
func numbered[T any](rows, cols int, f func(row, col int) T) gpu.View2[T] {
	return gpu.NewView2(Fill(rows*cols, func(i int) T { return f(i/cols, i%cols) }), rows, cols)
}

func elementsOf[T any](v gpu.View2[T]) []T {
	return Fill(v.Len(), func(i int) T { return v.At(i/v.Cols(), i%v.Cols()) })
}

// The shape of the matrices that [gives] passes.
const height, width = 16, 32

// input is the element of the matrix that [gives] passes, from 1 up.
func input(row, col int) int32 { return int32(row*width + col + 1) }

func whole[T tile.Element](v gpu.View2[T]) tile.Tile[T] { return tile.Load(v, height, width, 0, 0) }

func add[T tile.Number](a, b T) T { return a + b }

// gives runs one block of a kernel, and compares each element of its output with want.
func gives(t *testing.T, name string, fn func(b tile.Block, out, in ints), want func(row, col int) int32) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		kernel := weft.JIT(fn)
		assembles(t, fn)
		onHopper(t, func(t *testing.T, dev *weft.Device) {
			out := gpu.NewView2(make([]int32, height*width), height, width)
			OK(t, dev.Launch(kernel, weft.Blocks(1), out, numbered(height, width, input)))
			Same(t, elementsOf(out), elementsOf(numbered(height, width, want)))
		})
	})
}

func panicOf(t *testing.T, err error) *weft.PanicError {
	t.Helper()
	p, panics := errors.AsType[*weft.PanicError](err)
	if !panics {
		t.Fatalf("got %v, want a panic", err)
	}
	return p
}
