package host_test

import (
	"context"
	"errors"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// A stream queues a launch that it has seen before by a shortcut. These tests change one thing at a time.

func addFrom(t gpu.Thread, first int, a float32, x, y []float32) {
	if i := first + t.Global().X; i < len(y) {
		y[i] += a * x[i]
	}
}

func TestRepeatedLaunchesSeeWhatHasChanged(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		s := Must(dev.NewStream())(t)
		defer s.Close()
		kernel, four := weft.JIT(addFrom), weft.Blocks(1).Threads(4)
		x := Must(weft.Upload(dev, []float32{1, 2, 3, 4}))(t)
		y := Must(weft.Alloc[float32](dev, 4))(t)

		for _, step := range []struct {
			grid weft.Grid
			args []any
			want []float32
		}{
			{four, []any{0, 1, x, y}, []float32{1, 2, 3, 4}},
			{four, []any{0, 1, x, y}, []float32{2, 4, 6, 8}},
			{four, []any{0, 0.5, x, y}, []float32{2.5, 5, 7.5, 10}},
			{four, []any{3, 1, x, y}, []float32{2.5, 5, 7.5, 14}},
			{four.Threads(1), []any{0, 1, x, y}, []float32{3.5, 5, 7.5, 14}},
			{four, []any{0, 1, x, y.Slice(0, 2)}, []float32{4.5, 7, 7.5, 14}},
			{four, []any{0, 1, x, y.Slice(2, 4)}, []float32{4.5, 7, 8.5, 16}},
			{four, []any{0, 1, y, y}, []float32{9, 14, 17, 32}},
			{four, []any{0, float32(-2), x, y}, []float32{7, 10, 11, 24}},
		} {
			OK(t, s.Launch(kernel, step.grid, step.args...))
			Same(t, Must(y.Download())(t), step.want) // which must wait for the launch
		}

		OK(t, s.Launch(kernel, four, 0, 1, x.Slice(0, 3), y))
		WantError(t, s.Wait(context.Background()), "index out of range [3] with length 3")
	})
}

func TestRepeatedLaunchesReportMistakes(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		s := Must(dev.NewStream())(t)
		kernel, grid := weft.JIT(addFrom), weft.Over(4)
		x, y := Must(weft.Alloc[float32](dev, 4))(t), Must(weft.Alloc[float32](dev, 4))(t)
		OK(t, s.Launch(kernel, grid, 0, 1, x, y))
		OK(t, s.Launch(kernel, grid, 0, 1, y, y))

		WantError(t, s.Launch(kernel, grid, 0, 1, x), "it takes 4 arguments")
		WantError(t, s.Launch(kernel, grid, 0, 1e300, x, y), "float32")
		WantError(t, s.Launch(kernel, grid, 0, 1, x, (*weft.Buffer[float32])(nil)), "cannot take its argument")
		WantError(t, s.Launch(kernel, grid.Shared(-1), 0, 1, x, y), "negative")
		OK(t, x.Free())
		Same(t, errors.Is(s.Launch(kernel, grid, 0, 1, x, y), weft.ErrFreed), true)
		OK(t, s.Close())
		Same(t, errors.Is(s.Launch(kernel, grid, 0, 1, y, y), weft.ErrClosed), true)
	})
}
