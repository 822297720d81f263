package device_test

import (
	"errors"
	"reflect"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// A mistake is what a kernel of this file is to do wrong.
type mistake int

const (
	noMistake mistake = iota
	noWait
	tooLong
	oddSize
	misalignedSource
	misalignedDestination
	toGlobal
	fromShared
	negativeCount
	noInit
	initTwice
	noArrivals
	ownBarrier
	neverArrive
	tooManyBytes
	producerPanics
	nobodyWaits
)

// misplace makes one of the mistakes that both kinds of copy can have.
func misplace(m mistake, dst, src, global []int32) (to, from []int32) {
	switch m {
	case tooLong:
		return dst[:2], src
	case oddSize:
		return dst[:3], src[:3]
	case misalignedSource:
		return dst, global[1:][:len(src)]
	case misalignedDestination:
		return dst[1:][:len(dst)], src
	case toGlobal:
		return global[:len(dst)], src
	case fromShared:
		return dst, dst
	}
	return dst, src
}

const copyThreads = 64

// junkWord is what the simulator shows of a copy that has not been waited for.
var junkWord = int32(0xCDCDCDCD - 1<<32)

// reverseRounds copies x in rounds, each thread some elements at a time, and keeps one round under way while it writes
// the one before to out in reverse. After the end of x come zeros.
func reverseRounds(t gpu.Thread, m mistake, each int, x, out []int32) {
	stages, round := gpu.Shared[[2][4*copyThreads + 4]int32](t), each*copyThreads
	own := t.ThreadIdx().X * each
	for r := range len(out)/round + 1 {
		from := x[min(r*round+own, len(x)):]
		dst, src := misplace(m, stages[r%2][own:][:each], from[:min(each, len(from))], out)
		gpu.CopyAsync(t, dst, src)
		t.CommitCopies()
		switch m {
		case noWait:
			t.WaitCopies(2)
		case negativeCount:
			t.WaitCopies(-each)
		default:
			t.WaitCopies(1)
		}
		t.Sync()
		for i := own; i < own+each && r > 0; i++ {
			out[(r-1)*round+i] = stages[(r-1)%2][round-1-i]
		}
		t.Sync()
	}
}

func TestCopyAsync(t *testing.T) {
	t.Parallel()
	kernel, grid := weft.JIT(reverseRounds), weft.Blocks(1).Threads(copyThreads)
	x := Fill(3*4*copyThreads-7, func(i int) int32 { return int32(i + 1) })
	out := make([]int32, len(x)+7)
	reversed := func(each int) []int32 {
		want := append(slices.Clone(x), make([]int32, 7)...)
		for round := range slices.Chunk(want, each*copyThreads) {
			slices.Reverse(round)
		}
		return want
	}

	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		for m, message := range map[mistake]string{
			tooLong:               "longer than its destination",
			oddSize:               "4, 8 or 16 bytes",
			misalignedSource:      "not aligned",
			misalignedDestination: "not aligned",
			toGlobal:              "not in the block's shared memory",
			fromShared:            "not in global memory",
			negativeCount:         "negative count",
		} {
			WantError(t, dev.Launch(kernel, grid, m, 4, x, out), message)
		}
		for _, each := range []int{1, 2, 4} {
			OK(t, dev.Launch(kernel, grid, noMistake, each, x, out))
			Same(t, out, reversed(each))
		}
	})

	OK(t, weft.Simulator().Launch(kernel, grid, noWait, 4, x, out))
	Same(t, out[0], junkWord)
}

const stageSize = 1024

// sumStages has its first thread fetch x in stages, and the second warp add those up. Each block makes the same sums.
func sumStages(t gpu.Thread, m mistake, x, sums []int32) {
	stages := gpu.Shared[[2][stageSize + 4]int32](t)
	barriers := gpu.Shared[[2][2]gpu.Barrier](t)
	full, empty := &barriers[0], &barriers[1]
	if t.ThreadIdx().X == 0 && m != noInit {
		for s := range stages {
			full[s].Init(t, 1)
			empty[s].Init(t, gpu.WarpSize)
		}
		misuseInit(t, m, &full[0])
	}
	t.Sync()

	var sum int32
	for r := range len(x) / stageSize {
		s, phase := r%2, r/2
		if t.ThreadIdx().X == 0 {
			empty[s].Wait(t, phase-1)
			dst, src := misplace(m, stages[s][:stageSize], x[r*stageSize:][:stageSize], x)
			if !fetch(t, m, dst, src, &full[s]) {
				return
			}
		} else if t.ThreadIdx().X >= gpu.WarpSize && m != nobodyWaits {
			if m != noWait {
				full[s].Wait(t, phase)
			}
			for i := t.Lane(); i < stageSize; i += gpu.WarpSize {
				sum += stages[s][i] * int32(r+1)
			}
			empty[s].Arrive(t)
		}
	}
	gpu.AtomicAdd(&sums[t.BlockIdx().X], sum)
}

func misuseInit(t gpu.Thread, m mistake, b *gpu.Barrier) {
	var own gpu.Barrier
	switch m {
	case initTwice:
		b.Init(t, 1)
	case noArrivals:
		b.Init(t, 0)
	case ownBarrier:
		own.Init(t, 1)
	}
}

// fetch reports whether the thread is to go on.
func fetch(t gpu.Thread, m mistake, dst, src []int32, full *gpu.Barrier) bool {
	gpu.CopyBulk(t, dst, src, full)
	switch m {
	case producerPanics:
		panic("the producer gives up")
	case nobodyWaits, neverArrive:
		return false
	case tooManyBytes:
		for range 1 << 20 / (4 * stageSize) {
			gpu.CopyBulk(t, dst, src, full)
		}
	}
	full.Arrive(t)
	return true
}

func TestCopyBulk(t *testing.T) {
	t.Parallel()
	const blocks = 3
	kernel, grid := weft.JIT(sumStages, weft.ZeroShared(false)), weft.Blocks(blocks).Threads(2*gpu.WarpSize)
	x, sums := Fill(7*stageSize, func(i int) int32 { return int32(i % 1001) }), make([]int32, blocks)
	var want int32
	for i, v := range x {
		want += v * int32(i/stageSize+1)
	}

	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		for m, message := range map[mistake]string{
			tooLong:               "longer than its destination",
			oddSize:               "a multiple of 16 bytes",
			misalignedSource:      "not aligned",
			misalignedDestination: "not aligned",
			toGlobal:              "not in the block's shared memory",
			fromShared:            "not in global memory",
			noInit:                "not initialised",
			initTwice:             "initialised twice",
			noArrivals:            "1 to 1048575 arrivals",
			ownBarrier:            "Barrier is not in the block's shared memory",
			tooManyBytes:          "1 MiB or more",
			producerPanics:        "the producer gives up",
		} {
			WantError(t, dev.Launch(kernel, grid, m, x, sums), message)
		}
		OK(t, dev.Launch(kernel, grid, nobodyWaits, x, sums)) // with a copy under way
		clear(sums)
		OK(t, dev.Launch(kernel, grid, noMistake, x, sums))
		Same(t, sums, []int32{want, want, want})
	})

	// A GPU would hang, or might by chance be right.
	sim := weft.Simulator()
	err := sim.Launch(kernel, grid, neverArrive, x, sums)
	Same(t, errors.Is(err, weft.ErrDeadlock), true)
	WantError(t, err, "threads 32-63 wait at a Barrier that has had 0 of 1 arrivals", "sumStages")

	info, _ := debug.ReadBuildInfo()
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return // the detector would rightly report what follows
	}
	clear(sums)
	OK(t, sim.Launch(kernel, grid, noWait, x[:stageSize], sums))
	Same(t, sums[0], junkWord*stageSize)
}

// arriveTooOften would ruin a GPU's context if an arrival got through while the copy is under way.
func arriveTooOften(t gpu.Thread, x []int32) {
	full := gpu.Shared[gpu.Barrier](t)
	if t.ThreadIdx().X == 0 {
		full.Init(t, 1)
		gpu.CopyBulk(t, gpu.DynamicShared[int32](t), x, full)
	}
	t.Sync()
	full.Arrive(t)
}

func TestTooManyArrivals(t *testing.T) {
	t.Parallel()
	x := make([]int32, 8<<10)
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		err := dev.Launch(weft.JIT(arriveTooOften), weft.Blocks(1).Threads(128).Shared(4*len(x)), x)
		WantError(t, err, "too many arrivals")
	})
}

func useSm80Copies(t gpu.Thread, x, out []float32) {
	held := gpu.Shared[[128]float32](t)
	done := gpu.Shared[gpu.Barrier](t)
	if t.ThreadIdx().X == 0 {
		done.Init(t, gpu.WarpSize)
	}
	t.Sync()
	i := 4 * t.Lane()
	gpu.CopyAsync(t, held[i:i+4], x[i:i+4])
	t.CommitCopies()
	t.WaitCopies(0)
	done.Arrive(t)
	done.Wait(t, 0)
	out[i] = held[127-i]
}

func TestCopiesAssemble(t *testing.T) {
	t.Parallel()
	wantInstructions(t, useSm80Copies, "sm_80", "LDGSTS.E.BYPASS.128", "!LDGSTS.E.64", "!QSPC")
	wantInstructions(t, sumStages, "sm_90", "UBLKCP", "SYNCS")
	wantInstructions(t, arriveTooOften, "sm_100", "UBLKCP")
	wantInstructions(t, arriveTooOften, "sm_120", "UBLKCP")
}

func TestCompilerKnowsBarriersFields(t *testing.T) {
	barrier := reflect.TypeFor[gpu.Barrier]()
	Same(t, int(barrier.Size()), ir.BarrierSize)
	for name, offset := range map[string]int{
		"state": 0, "arrivals": ir.BarrierArrivals, "tickets": ir.BarrierTickets, "phase": ir.BarrierPhase,
	} {
		field, found := barrier.FieldByName(name)
		Same(t, []any{found, int(field.Offset)}, []any{true, offset})
	}
}

// A stream takes host memory only if the kernel does not write it.
func TestCopyOnlyReadsItsSource(t *testing.T) {
	t.Parallel()
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		stream, out := Must(dev.NewStream())(t), Must(weft.Alloc[float32](dev, 128))(t)
		defer func() { OK(t, out.Free()) }()
		defer stream.Close()
		x := Fill(128, func(i int) float32 { return float32(i) })
		OK(t, stream.Launch(weft.JIT(useSm80Copies), weft.Blocks(1).Threads(32), x, out))
		OK(t, stream.Wait(t.Context()))
		Same(t, Must(out.Download())(t)[4], x[123])
	})
}
