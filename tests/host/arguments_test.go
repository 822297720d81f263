// Package host_test tests the host API on the simulator and on a GPU.
package host_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

var one = weft.Blocks(1).Threads(1)

func saxpy(t gpu.Thread, a float32, x, y []float32) {
	if i := t.Global().X; i < len(y) {
		y[i] += a * x[i]
	}
}

var saxpyKernel = weft.JIT(saxpy)

type celsius float32

type scalars struct {
	B bool
	I int8
	U uint64
	F celsius
	C complex64
}

func collect(_ gpu.Thread, b bool, i int8, u uint64, f celsius, c complex64, out *scalars) {
	*out = scalars{b, i, u, f, c}
}

type filter struct {
	Gain float32
	taps [40]float32
}

func convolve(_ gpu.Thread, f filter, _ struct{}, at int, out *float32) { *out = f.Gain * f.taps[at] }

type series struct {
	Scale float32
	In    []float32
	Inner struct{ out []float32 }
}

func scale(t gpu.Thread, s series) { s.Inner.out[t.Global().X] = s.Scale * s.In[t.Global().X] }

func measure(_ gpu.Thread, s []int, p *int, out *[4]bool) {
	*out = [4]bool{s == nil, p == nil, len(s) == cap(s), len(s) == 0}
}

// shift runs in one thread, so what it reads depends on what it has written if the slices overlap.
func shift(_ gpu.Thread, from, to []int) {
	for i := range to {
		to[i] = from[i] + 1
	}
}

func TestArguments(t *testing.T) {
	f := filter{Gain: 2}
	f.taps[39] = 21
	in := series{Scale: 3, In: []float32{1, 2}}
	in.Inner.out = make([]float32, 2)
	want := in
	want.Inner.out = []float32{3, 6}
	shared := []int{10, 0, 0, 0, 0}
	Run(t,
		Case{
			Name:   "exact types",
			Kernel: collect,
			Args:   []any{true, int8(-3), uint64(math.MaxUint64), celsius(1.5), complex64(2i), &scalars{}},
			Want:   []any{&scalars{true, -3, math.MaxUint64, 1.5, 2i}},
		},
		Case{
			Name:   "as constants",
			Kernel: collect,
			Args:   []any{false, -128.0, 7, 0.1, 3, &scalars{}},
			Want:   []any{&scalars{false, -128, 7, 0.1, 3}},
		},
		Case{
			Name:   "a large struct",
			Kernel: convolve,
			Args:   []any{f, struct{}{}, 39, new(float32)},
			Want:   []any{new(float32(42))},
		},
		Case{
			Name:   "a struct with slices",
			Kernel: scale,
			Grid:   weft.Blocks(1).Threads(2),
			Args:   []any{in},
			Want:   []any{want},
		},
		Case{
			Name:   "nil",
			Kernel: measure,
			Args:   []any{nil, (*int)(nil), new([4]bool)},
			Want:   []any{&[4]bool{true, true, true, true}},
		},
		Case{
			Name:   "empty",
			Kernel: measure,
			Args:   []any{make([]int, 0, 9), new(int), new([4]bool)},
			Want:   []any{&[4]bool{false, false, true, true}},
		},
		Case{
			Name:   "nil is dereferenced",
			Kernel: convolve,
			Args:   []any{f, struct{}{}, 0, nil},
			Panic:  "invalid memory address or nil pointer dereference",
		},
		Case{
			Name:   "overlap",
			Kernel: shift,
			Args:   []any{shared[:4], shared[1:]},
			Want:   []any{[]int{10, 11, 12, 13}, []int{11, 12, 13, 14}},
		},
	)
}

// Such a kernel has a frame of no bytes.
func TestOnlyAnEmptyArgument(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		OK(t, weft.JIT(func(gpu.Thread, struct{}) {}).Compile(dev, struct{}{}))
	})
}

func TestStructOfBuffers(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		type inner struct{ out *weft.Buffer[float32] }
		out := Must(weft.Alloc[float32](dev, 2))(t)
		OK(t, weft.JIT(scale).Launch(weft.Blocks(1).Threads(2), struct {
			In    []float32
			Inner inner
			Scale int
		}{[]float32{1, 2}, inner{out}, 5}))
		if got := Must(out.Download())(t); !slices.Equal(got, []float32{5, 10}) {
			t.Error(got)
		}
	})
}

func TestBadLaunches(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		x, y := []float32{1}, []float32{5}
		freed := Must(weft.Alloc[float32](dev, 1))(t)
		part := freed.Slice(0, 1)
		OK(t, freed.Free())
		captured := make(chan int)
		sharing := weft.JIT(func(t gpu.Thread) { gpu.Shared[[1024]byte](t)[0] = 1 })

		refused := func(name string, err error, want ...string) {
			t.Run(name, func(t *testing.T) { WantError(t, err, want...) })
		}
		refused("not a function", dev.Launch(weft.JIT(42), one), "int is not a function")
		refused("nil", dev.Launch(weft.JIT(nil), one), "nil is not a function")
		refused("nil kernel", dev.Launch(nil, one), "kernel is nil")
		refused("no thread", dev.Launch(weft.JIT(math.Sqrt), one, 1.0), "not a kernel", "gpu.Thread")
		refused("results", dev.Launch(weft.JIT(func(gpu.Thread) int { return 0 }), one), "not a kernel", "results")
		refused("closure", dev.Launch(weft.JIT(func(_ gpu.Thread, p *int) { *p = len(captured) }), one, new(int)),
			"captured is a channel", "arguments_test.go:")

		refused("too few", dev.Launch(saxpyKernel, one, 1, x),
			"3 arguments (a float32, x []float32, y []float32), and 2")
		refused("wrong element", dev.Launch(saxpyKernel, one, 1, []float64{1}, y),
			"parameter x has type []float32", "[]float64")
		refused("wrong buffer", dev.Launch(saxpyKernel, one, 1, x, Must(weft.Alloc[int32](dev, 1))(t)),
			"parameter y", "Buffer[int32]")
		refused("sized number", dev.Launch(saxpyKernel, one, int32(1), x, y), "parameter a has type float32", "int32")
		refused("overflow", dev.Launch(saxpyKernel, one, 1e300, x, y), "parameter a", "cannot hold", "1e+300")
		refused("fraction", dev.Launch(weft.JIT(collect), one, true, 1.5, 0, 0, 0, nil),
			"parameter i has type int8", "1.5")
		refused("negative", dev.Launch(weft.JIT(collect), one, true, 1, -1, 0, 0, nil),
			"parameter u has type uint64", "-1")
		refused("long buffer", dev.Launch(weft.JIT(measure), one, nil, Must(weft.Alloc[int](dev, 2))(t), nil),
			"parameter p", "length 1, not 2")
		refused("missing field", dev.Launch(weft.JIT(scale), one, struct{ Scale, In, Other int }{}),
			"parameter s.In has type []float32")
		refused("string", dev.Launch(weft.JIT(func(_ gpu.Thread, name string) {}), one, []byte("x")),
			"parameter name has type string", "[]uint8")
		refused("channel", dev.Launch(weft.JIT(func(_ gpu.Thread, names chan int) {}), one, make(chan int)),
			"parameter names has type chan int, which cannot be passed")
		refused("nested slices", dev.Launch(weft.JIT(func(_ gpu.Thread, rows [][]int) {}), one, [][]uint{}),
			"parameter rows has type [][]int", "[][]uint")
		refused("freed", dev.Launch(saxpyKernel, one, 1, freed, y), "parameter x", "freed")
		refused("slice of freed", dev.Launch(saxpyKernel, one, 1, x, part), "parameter y", "freed")
		refused("nil buffer", dev.Launch(saxpyKernel, one, 1, (*weft.Buffer[float32])(nil), y), "parameter x", "nil")

		refused("large block", dev.Launch(saxpyKernel, one.Threads(64, 32), 1, x, y), "2048 threads", "1024")
		refused("deep block", dev.Launch(saxpyKernel, one.Threads(1, 1, 65), 1, x, y), "65 threads along Z", "64")
		refused("MaxThreads", dev.Launch(weft.JIT(saxpy, weft.MaxThreads(64)), one.Threads(128), 1, x, y),
			"128 threads", "MaxThreads is 64")
		refused("tall grid", dev.Launch(saxpyKernel, weft.Blocks(1, 65536), 1, x, y), "65536 blocks along Y", "65535")
		refused("negative extent", dev.Launch(saxpyKernel, weft.Over(-1), 1, x, y), "negative size -1")
		refused("no threads", dev.Launch(saxpyKernel, one.Threads(0), 1, x, y), "cannot be empty")
		refused("four axes", dev.Launch(saxpyKernel, weft.Over(1, 1, 1, 1), 1, x, y), "4 sizes")
		refused("no grid", dev.Launch(saxpyKernel, weft.Grid{}, 1, x, y), "Over or Blocks")
		refused("negative shared", dev.Launch(saxpyKernel, one.Shared(-8), 1, x, y), "Shared(-8)")
		refused("large shared", dev.Launch(sharing, one.Shared(1<<20)), "1049600 bytes of shared memory", "limit is")
		tooLarge := weft.JIT(func(t gpu.Thread) { gpu.Shared[[50000]byte](t)[1] = 1 })
		refused("static shared", dev.Launch(tooLarge, one), "50000 bytes of static", "49152")
		refused("bad option", dev.Launch(weft.JIT(saxpy, weft.Arch("hopper")), one, 1, x, y), `Arch("hopper")`)

		if y[0] != 5 {
			t.Error("a launch that was refused has run")
		}
		if err := saxpyKernel.Launch(one, 1, freed, y); !errors.Is(err, weft.ErrFreed) {
			t.Error(err)
		}
	})
}

func TestBufferOfAnotherDevice(t *testing.T) {
	x := Must(weft.Upload(Host(t), []float32{1}))(t)
	y := Must(weft.Upload(weft.Simulator(), []float32{1}))(t)
	WantError(t, saxpyKernel.Launch(one, 1, x, y), "parameter y is a buffer of another device (simulator)", "lli")
	WantError(t, weft.Simulator().Launch(saxpyKernel, one, 1, x, y), "parameter x is a buffer of another device")
}

func TestDefaultBlocks(t *testing.T) {
	shape := func(t gpu.Thread, out *[2]gpu.Dim) {
		if t.Global() == (gpu.Dim{}) {
			*out = [2]gpu.Dim{t.BlockDim(), t.GridDim()}
		}
	}
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		for _, c := range []struct {
			grid    weft.Grid
			options []weft.Option
			want    [2]gpu.Dim
		}{
			{weft.Over(257), nil, [2]gpu.Dim{{X: 256, Y: 1, Z: 1}, {X: 2, Y: 1, Z: 1}}},
			{weft.Over(33, 8), nil, [2]gpu.Dim{{X: 32, Y: 8, Z: 1}, {X: 2, Y: 1, Z: 1}}},
			{weft.Over(1, 1, 3), nil, [2]gpu.Dim{{X: 32, Y: 4, Z: 2}, {X: 1, Y: 1, Z: 2}}},
			{weft.Over(100), []weft.Option{weft.MaxThreads(64)}, [2]gpu.Dim{{X: 64, Y: 1, Z: 1}, {X: 2, Y: 1, Z: 1}}},
			{weft.Over(5, 0), nil, [2]gpu.Dim{}},
		} {
			var got [2]gpu.Dim
			OK(t, dev.Launch(weft.JIT(shape, c.options...), c.grid, &got))
			if got != c.want {
				t.Errorf("got %v, want %v", got, c.want)
			}
		}
	})
}
