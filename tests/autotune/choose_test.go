package autotune_test

import (
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/host"
	"github.com/weft-gpu/weft/internal/store/shipped"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// These all add a*x to y, so a launch that ran twice would show.

func axpy(t gpu.Thread, a float32, x, y []float32) {
	if i := t.Global().X; i < len(y) {
		y[i] += a * x[i]
	}
}

func axpyStride(t gpu.Thread, a float32, x, y []float32) {
	for i := range t.Stride(len(y)) {
		y[i] += a * x[i]
	}
}

// These do not.

func offByOne(t gpu.Thread, a float32, x, y []float32) {
	if i := t.Global().X; i < len(y)-1 {
		y[i] += a * x[i]
	}
}

func unchecked(t gpu.Thread, a float32, x, y []float32) { y[t.Global().X] += a * x[t.Global().X] }

func spoilsInput(t gpu.Thread, a float32, x, y []float32) {
	if i := t.Global().X; i < len(y) {
		y[i] += a * x[i]
		x[i] = -1
	}
}

func nearly(t gpu.Thread, a float32, x, y []float32) {
	if i := t.Global().X; i < len(y) {
		y[i] += a*x[i] + 0.01
	}
}

// The kernels are shared, so that each is analysed once.
var (
	axpyKernel   = weft.JIT(axpy)
	strideKernel = weft.JIT(axpyStride)
)

const n = 1000

// wantAxpy launches a kernel once on host memory, and checks that it has acted once.
func wantAxpy(t *testing.T, dev *weft.Device, k *weft.Kernel, n int) {
	t.Helper()
	x, y := count(n), count(n)
	OK(t, dev.Launch(k, weft.Over(n), 2, x, y))
	Same(t, x, count(n))
	Same(t, y, times(3, n))
}

func TestFastestBlockIsChosenOnceForEachSize(t *testing.T) {
	dev, script := newGPU(t, fastIf(func(l launch) bool { return l.Block[0] == 128 }))
	k := weft.Autotune(axpyKernel)
	wantAxpy(t, dev, k, n)
	Same(t, script.last().Block, [3]int{128, 1, 1})
	WantText(t, report(k), "scripted, Over(2^10), bytes 2^12 2^12 (timed)", "40ms  default\n",
		"*       20ms  default, Threads(128)", "Threads(1024): a block has 1024 threads, and its registers allow 512")

	// The default would have 768 threads, and so has this.
	wantAxpy(t, dev, k, 600)
	launches, _ := script.take()
	Same(t, launches, []launch{{Func: "axpy", Block: [3]int{128, 1, 1}, Grid: [3]int{6, 1, 1}}})

	wantAxpy(t, dev, k, 100)
	Same(t, len(k.Choices()), 2)
	WantText(t, k.Choices()[1].String(), "Over(2^7)", "Threads(128)", "!Threads(512)")
	Same(t, Must(dev.Allocated())(t), int64(0))
}

func TestBlockThatWouldAddThreadsIsNotUsed(t *testing.T) {
	dev, script := newGPU(t, fastIf(func(l launch) bool { return l.Block[0] == 512 }))
	k := weft.Autotune(axpyKernel)
	wantAxpy(t, dev, k, n)
	Same(t, script.last().Block[0], 512)
	wantAxpy(t, dev, k, 600)
	Same(t, script.last(), launch{Func: "axpy", Block: [3]int{256, 1, 1}, Grid: [3]int{3, 1, 1}})
}

//weft:ptx mov.u32 $0, %ntid.x;
//weft:pure
func blockByPTX() uint32 { return 0 }

// None of these writes anything that would show a difference: it is the compiler that must tell.
func TestBlocksAreLeftAloneIfTheyMayMatter(t *testing.T) {
	dev, _ := newGPU(t, nil)
	hasOtherBlocks := func(k *weft.Kernel, grid weft.Grid) bool {
		k = weft.Autotune(k)
		OK(t, dev.Launch(k, grid, make([]int32, 4)))
		Same(t, k.Choices()[0].Source, "timed")
		return len(k.Choices()[0].Trials) > 1
	}

	options := weft.MaxRegisters(32) // which saves making machine code
	for name, fn := range map[string]func(gpu.Thread, []int32){
		"ThreadIdx": func(t gpu.Thread, x []int32) { _ = x[t.ThreadIdx().X>>20] },
		"BlockDim":  func(t gpu.Thread, x []int32) { _ = x[(t.Global().X+t.BlockDim().X)>>20] },
		"mixed axes": func(t gpu.Thread, x []int32) {
			_ = x[(t.BlockIdx().X*t.BlockDim().X+t.ThreadIdx().Y)>>20]
		},
		"barrier": func(t gpu.Thread, _ []int32) { t.Sync() },
		"shared":  func(t gpu.Thread, x []int32) { _ = x[gpu.Shared[[4]int32](t)[t.Global().X%4]] },
		"PTX":     func(_ gpu.Thread, x []int32) { _ = x[blockByPTX()>>20] },
	} {
		if hasOtherBlocks(weft.JIT(fn, options), weft.Over(n)) {
			t.Errorf("a kernel with %s gets other blocks", name)
		}
	}

	free := weft.JIT(func(t gpu.Thread, x []int32) {
		for i := range t.Stride(n) {
			gpu.AtomicAdd(&x[i%4], 1)
		}
	}, options)
	Same(t, hasOtherBlocks(free, weft.Over(n)), true)
	Same(t, hasOtherBlocks(free, weft.Over(64, 16)), true)
	Same(t, hasOtherBlocks(free, weft.Over(n).Threads(256)), false)
	Same(t, hasOtherBlocks(free, weft.Blocks(4)), false)
}

func TestDefaultWinsWithinNoise(t *testing.T) {
	const µs = time.Microsecond
	for name, c := range map[string]struct {
		byDefault, other []time.Duration // the times of launches, in a cycle
		want             string
	}{
		"equal":          {[]time.Duration{100 * µs}, []time.Duration{100 * µs}, "axpy"},
		"1% faster":      {[]time.Duration{100 * µs}, []time.Duration{99 * µs}, "axpy"},
		"5% faster":      {[]time.Duration{100 * µs}, []time.Duration{95 * µs}, "axpyStride"},
		"a clock's tick": {[]time.Duration{3000}, []time.Duration{2700}, "axpy"},
		"scattered":      {[]time.Duration{100 * µs}, []time.Duration{80 * µs, 90 * µs, 120 * µs}, "axpy"},
		"one outlier": {[]time.Duration{100 * µs},
			append(slices.Repeat([]time.Duration{90 * µs}, 9), 900*µs), "axpyStride"},
	} {
		t.Run(name, func(t *testing.T) {
			runs := map[string]int{}
			dev, script := newGPU(t, func(l launch) time.Duration {
				cycle := map[string][]time.Duration{"axpy": c.byDefault, "axpyStride": c.other}[l.Func]
				runs[l.Func]++
				return cycle[runs[l.Func]%len(cycle)]
			})
			k := weft.Autotune(axpyKernel, weft.Candidate{Kernel: strideKernel})
			OK(t, dev.Launch(k, weft.Over(8).Threads(8), 2, count(8), count(8)))
			Same(t, script.last().Func, c.want)
		})
	}
}

// A GPU that gets faster as it warms up would favour whoever came last, if each were timed in one piece.
func TestCandidatesTakeTurns(t *testing.T) {
	cost := slow
	dev, script := newGPU(t, func(launch) time.Duration {
		cost -= cost / 50
		return cost
	})
	k := weft.Autotune(axpyKernel, weft.Candidate{Kernel: strideKernel})
	OK(t, dev.Launch(k, weft.Over(8).Threads(8), 2, count(8), count(8)))
	Same(t, script.last().Func, "axpy")
}

func quarter(extent gpu.Dim) weft.Grid { return weft.Over((extent.X + 3) / 4) }

func TestCandidateHasItsOwnGrid(t *testing.T) {
	dev, script := newGPU(t, func(l launch) time.Duration {
		return slow - time.Duration(l.Grid[0]%4)*time.Millisecond - time.Duration(len(l.Func))*time.Millisecond
	})
	k := weft.Autotune(axpyKernel,
		weft.Candidate{Threads: []int{32}},
		weft.Candidate{Kernel: strideKernel, Grid: quarter})
	wantAxpy(t, dev, k, n)
	Same(t, script.last(), launch{Func: "axpyStride", Block: [3]int{128, 1, 1}, Grid: [3]int{2, 1, 1}})
	WantText(t, report(k), "1: autotune_test.axpy, Threads(32)", "2: autotune_test.axpyStride, Threads(64)")
}

func TestDefaultTakesOverWhereTheWinnerCannotBeLaunched(t *testing.T) {
	dev, script := newGPU(t, fastFunc("axpyStride"))
	k := weft.Autotune(axpyKernel, weft.Candidate{Kernel: strideKernel, Grid: func(extent gpu.Dim) weft.Grid {
		return weft.Blocks(1).Threads(2 * (extent.X - 400))
	}})
	wantAxpy(t, dev, k, 600)
	Same(t, script.last().Func, "axpyStride")
	wantAxpy(t, dev, k, n)
	Same(t, script.last().Func, "axpy")
}

func TestWrongCandidatesAreRejected(t *testing.T) {
	dev, script := newGPU(t, fastIf(func(l launch) bool { return l.Func != "axpy" }))
	refused := weft.JIT(func(_ gpu.Thread, _ float32, _, _ []float32) { go func() {}() })
	k := weft.Autotune(axpyKernel,
		weft.Candidate{Kernel: weft.JIT(offByOne), Tolerance: 0.1},
		weft.Candidate{Kernel: weft.JIT(unchecked)},
		weft.Candidate{Kernel: weft.JIT(spoilsInput)},
		weft.Candidate{Kernel: refused},
		weft.Candidate{Kernel: weft.JIT(axpyStride, weft.MaxRegisters(1))},
		weft.Candidate{Kernel: strideKernel, Threads: []int{2048}},
		weft.Candidate{Kernel: strideKernel, Grid: func(gpu.Dim) weft.Grid { return weft.Over(0) }})

	x, y := upload(t, dev, count(n)), upload(t, dev, count(n))
	s := newStream(t, dev) // whose Wait must not meet the candidate's panic
	OK(t, s.Launch(k, weft.Over(n), 2, x, y))
	Same(t, Must(x.Download())(t), count(n))
	Same(t, Must(y.Download())(t), times(3, n))
	Same(t, script.last().Func, "axpy")

	for i, why := range []string{
		"element 999 of y differs from the default's",
		"index out of range",
		"element 0 of x differs from the default's",
		"cannot compile",
		"MaxRegisters(1): want 16 to 255",
		"a block has 2048 threads",
		"its grid is empty",
	} {
		WantText(t, k.Choices()[0].Trials[i+1].Rejected, why)
	}
}

func TestTolerance(t *testing.T) {
	nearlyKernel := weft.JIT(nearly)
	for tolerance, want := range map[float64]string{0: "axpy", 1e-6: "axpy", 1e-5: "nearly"} {
		dev, script := newGPU(t, fastFunc("nearly"))
		k := weft.Autotune(axpyKernel, weft.Candidate{Kernel: nearlyKernel, Tolerance: tolerance})
		OK(t, dev.Launch(k, weft.Blocks(4), 2, count(n), count(n))) // the largest result is about 3000
		Same(t, script.last().Func, want)
	}
}

type particle struct {
	ID  int32
	Pos [2]float64
}

func place(_ gpu.Thread, p *particle, id int32, x float64) { *p = particle{id, [2]float64{1, x}} }

func placeOtherwise(_ gpu.Thread, p *particle, id int32, x float64) {
	*p = particle{id &^ 1, [2]float64{1.001, min(x, 1e9)}}
}

func TestToleranceCoversOnlyFiniteFloats(t *testing.T) {
	placeKernel, other := weft.JIT(place), weft.JIT(placeOtherwise)
	for _, c := range []struct {
		id   int32
		x    float64
		want string
	}{{2, 1, "placeOtherwise"}, {2, math.NaN(), "placeOtherwise"}, {1001, 1, "place"}, {2, math.Inf(1), "place"}} {
		dev, script := newGPU(t, fastFunc("placeOtherwise"))
		k := weft.Autotune(placeKernel, weft.Candidate{Kernel: other, Tolerance: 0.01})
		OK(t, dev.Launch(k, weft.Blocks(1).Threads(1), new(particle), c.id, c.x))
		Same(t, script.last().Func, c.want)
	}
}

// jitter stands for a kernel with float atomics. The device changes its noise, so its last bits differ from run to run.
func jitter(t gpu.Thread, noise uint8, x []float64) {
	if t.Global().X == 0 {
		x[0] = 1 + float64(noise)*1e-12
	}
}

func TestResultsThatVaryNeedATolerance(t *testing.T) {
	dev, script := newGPU(t, fastIf(func(l launch) bool { return l.Block[0] == 64 }))
	script.tamper = func(frame []byte) { frame[0]++ }
	plain := weft.JIT(jitter)

	k := weft.Autotune(plain)
	OK(t, dev.Launch(k, weft.Over(1), 0, []float64{0}))
	Same(t, script.last().Block[0], 256)
	WantText(t, report(k), "the default, as its results vary from run to run")

	OK(t, dev.Launch(weft.Autotune(plain, weft.Candidate{Tolerance: 1e-5}), weft.Over(1), 0, []float64{0}))
	Same(t, script.last().Block[0], 64)
}

// hungry keeps more than 32 numbers in registers.
func hungry(t gpu.Thread, x []float32) {
	var sums [40]float32
	for _, v := range x {
		for k := range sums {
			sums[k] = sums[k]*v + float32(k)
		}
	}
	for k := range sums {
		x[k] += sums[k]
	}
}

func TestRegisterLimits(t *testing.T) {
	dev, script := newGPU(t, fastIf(func(l launch) bool { return l.MaxRegisters == 40 }))
	k := weft.Autotune(weft.JIT(hungry))
	OK(t, dev.Launch(k, weft.Blocks(1).Threads(1), make([]float32, 40)))
	Same(t, script.last().MaxRegisters, 40)
	WantText(t, report(k), "*       20ms  default, MaxRegisters(40)", "!MaxRegisters(128)")
	Same(t, len(k.Variants()), 2)
}

func apply(t gpu.Thread, f func(float32) float32, x []float32) {
	for i := range t.Stride(len(x)) {
		x[i] = f(x[i])
	}
}

func TestEachFuncArgumentHasItsOwnChoice(t *testing.T) {
	dev, script := newGPU(t, fastIf(func(l launch) bool { return l.Block[0] == 64 }))
	k, x := weft.Autotune(weft.JIT(apply, weft.MaxRegisters(32))), count(n)
	OK(t, dev.Launch(k, weft.Over(n), func(v float32) float32 { return 2 * v }, x))
	OK(t, dev.Launch(k, weft.Over(n), func(v float32) float32 { return 3 * v }, x))
	Same(t, x, times(6, n))
	Same(t, script.last().Block[0], 64)
	Same(t, len(k.Choices()), 2)
}

func TestChoiceIsKeptOnDisk(t *testing.T) {
	newGPU(t, nil)
	t.Setenv("WEFT_CACHE", t.TempDir())
	source := func(model string, n int, other any, grid func(gpu.Dim) weft.Grid) string {
		dev, script := another(model, fastIf(func(l launch) bool { return l.Func == "axpyStride" && l.Block[0] == 64 }))
		k := weft.Autotune(weft.JIT(axpy), weft.Candidate{Kernel: weft.JIT(other), Grid: grid, Threads: []int{64}})
		wantAxpy(t, dev, k, n)

		launches, timed := script.take()
		if !timed {
			Same(t, len(launches), 1)
			Same(t, launches[0].Func, "axpyStride")
		}
		Same(t, timed, k.Choices()[0].Source == "timed")
		return k.Choices()[0].Source
	}
	Same(t, source("A", n, axpyStride, nil), "timed")
	Same(t, source("A", 900, axpyStride, nil), "cache")
	Same(t, source("B", n, axpyStride, nil), "timed")
	Same(t, source("A", 2*n, axpyStride, nil), "timed")
	Same(t, source("A", n, offByOne, nil), "timed")
	Same(t, source("A", n, axpyStride, quarter), "timed")
	Same(t, source("A", n, axpyStride, nil), "cache")
}

func TestEnvironment(t *testing.T) {
	dev, script := newGPU(t, fastIf(func(l launch) bool { return l.Block[0] == 64 }))
	t.Setenv("WEFT_AUTOTUNE", "off")
	wantAxpy(t, dev, weft.Autotune(axpyKernel), n)
	launches, _ := script.take()
	Same(t, len(launches), 1)

	path := filepath.Join(t.TempDir(), shipped.ChoicesFile)
	t.Setenv("WEFT_AUTOTUNE", path)
	for _, n := range []int{n, 100, n} {
		wantAxpy(t, dev, weft.Autotune(axpyKernel), n)
	}
	choices := Must(shipped.ReadChoices(path))(t)
	Same(t, len(choices), 2)
	Same(t, choices[0].Block, [3]int{64, 1, 1})

	y := count(n)
	OK(t, os.WriteFile(path, []byte("{}"), 0o644))
	WantError(t, dev.Launch(weft.Autotune(axpyKernel), weft.Over(n), 2, y, y), "is not a file of choices")
	t.Setenv("WEFT_AUTOTUNE", "1")
	WantError(t, dev.Launch(weft.Autotune(axpyKernel), weft.Over(n), 2, y, y), "must be off or the path")
	Same(t, y, count(n))
}

func TestMistakes(t *testing.T) {
	tuned := weft.Autotune(axpyKernel)
	with := func(c weft.Candidate) *weft.Kernel { return weft.Autotune(axpyKernel, weft.Candidate{}, c) }
	for want, k := range map[string]*weft.Kernel{
		"the kernel is nil":                          weft.Autotune(nil),
		"is not a function":                          weft.Autotune(weft.JIT(3)),
		"Autotune: the kernel comes from Autotune":   weft.Autotune(tuned),
		"candidate 2: its kernel comes from":         with(weft.Candidate{Kernel: tuned}),
		"candidate 2: the kernel is nil":             with(weft.Candidate{Kernel: new(weft.Kernel)}),
		"candidate 2: autotune_test.hungry is a":     with(weft.Candidate{Kernel: weft.JIT(hungry)}),
		"candidate 2: its Tolerance is NaN":          with(weft.Candidate{Tolerance: math.NaN()}),
		"candidate 2: Threads has the negative size": with(weft.Candidate{Threads: []int{-1}}),
	} {
		WantError(t, weft.Simulator().Launch(k, weft.Over(1), 2, count(1), count(1)), want)
		WantError(t, k.Compile(weft.Simulator()), want)
	}

	dev, _ := newGPU(t, nil)
	WantError(t, dev.Launch(tuned, weft.Over(1), 2), "it takes 3 arguments")
	WantError(t, dev.Launch(tuned, weft.Grid{}, 2, count(1), count(1)), "the grid is not set")
	WantError(t, newStream(t, dev).Launch(tuned, weft.Over(1), 2, count(1), count(1)), "parameter y is host memory")
	OK(t, dev.Launch(tuned, weft.Over(0), 2, count(1), count(1)))
	Same(t, len(tuned.Choices()), 0)
}

func TestSimulatorTakesTheDefault(t *testing.T) {
	k := weft.Autotune(axpyKernel, weft.Candidate{Kernel: weft.JIT(offByOne)})
	wantAxpy(t, weft.Simulator(), k, n)
	WantText(t, report(k), "the default, as the simulator times nothing")
	OK(t, k.Compile(weft.Simulator()))
	Same(t, Must(k.Occupancy(weft.Simulator(), weft.Over(n)))(t), 8)
}

// idle is a device that launches nothing, and on which blocks of 128 threads are fastest.
type idle struct{ *scripted }

type idleQueue struct{ *queue }

func (d idle) NewQueue() (device.Queue, error) {
	q, err := d.scripted.NewQueue()
	return idleQueue{q.(*queue)}, err
}

func (q idleQueue) Launch(l *device.Launch) error {
	q.clock += q.device.cost(launch{Block: l.Block})
	return nil
}

// queuedLaunches returns a function that queues k on an idle device, and has called it once.
func queuedLaunches(t testing.TB, k *weft.Kernel) func() {
	NeedToolkit(t)
	_, script := another("idle", fastIf(func(l launch) bool { return l.Block[0] == 128 }))
	dev := (*weft.Device)(host.NewDevice(idle{script}))
	x, y, s := upload(t, dev, count(n)), upload(t, dev, count(n)), newStream(t, dev)
	queue := func() {
		if err := s.Launch(k, weft.Over(n), 2, x, y); err != nil {
			t.Fatal(err)
		}
	}
	queue()
	return queue
}

func TestLaunchesAllocateNothing(t *testing.T) {
	build, _ := debug.ReadBuildInfo()
	if slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes every launch allocate")
	}
	t.Setenv("WEFT_CACHE", "off")
	tuned := weft.Autotune(axpyKernel)
	for _, k := range []*weft.Kernel{axpyKernel, tuned} {
		Same(t, testing.AllocsPerRun(100, queuedLaunches(t, k)), 0.0)
	}
	WantText(t, report(tuned), "*       20ms  default, Threads(128)")
}

// BenchmarkQueuedLaunch measures what the look-up of a choice adds to a launch.
func BenchmarkQueuedLaunch(b *testing.B) {
	b.Setenv("WEFT_CACHE", "off")
	for name, k := range map[string]*weft.Kernel{"plain": axpyKernel, "tuned": weft.Autotune(axpyKernel)} {
		b.Run(name, func(b *testing.B) {
			for queue := queuedLaunches(b, k); b.Loop(); {
				queue()
			}
		})
	}
}
