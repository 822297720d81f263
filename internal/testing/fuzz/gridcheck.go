package fuzz

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/host"
	"github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// Place is where a thread is in its grid.
type Place struct {
	Global, Thread, Block gpu.Dim
	Threads, Blocks       gpu.Dim // of a block, and of the grid
	Columns, Rows         int     // the threads of the grid along X and Y
}

// PlaceOf returns that of a thread.
func PlaceOf(t gpu.Thread) Place {
	return Place{t.Global(), t.ThreadIdx(), t.BlockIdx(), t.BlockDim(), t.GridDim(), t.GlobalDim().X, t.GlobalDim().Y}
}

// Narrow holds arguments that a guard must read with the right width and sign.
type Narrow struct {
	I8  int8
	U8  uint8
	I32 int32
	U32 uint32
}

// GridKernel is a function for a grid of some axes, and the kernel that calls it.
type GridKernel struct {
	Seed, Axes int
	Kernel     func(t gpu.Thread, w, h, r int, big int64, n Narrow, a []int32, b []uint8, out []int32, total *int32)
	Func       func(p Place, w, h, r int, big int64, n Narrow, a []int32, b []uint8, out []int32, total *int32)
}

// gridMemory is the most elements that a slice has.
const gridMemory = 4096

// CheckGrids is [Check] for grid functions. Its second argument is the number of launches for each.
//
// The code of a launch relies on its sizes, and then serves every later one that its guard lets pass. So the first
// launch has room to spare, and the others often have just enough, or one element less.
func CheckGrids(kernels []GridKernel) {
	c := &gridChecker{session: newSession()}
	random := newRandom(0, gridInputStream)
	c.a = kerneltest.Fill(gridMemory, func(int) int32 { return random.Int32N(40) })
	c.b = kerneltest.Fill(gridMemory, func(int) uint8 { return uint8(random.Uint32()) })
	c.onA, c.onB = must(weft.Upload(c.device, c.a)), must(weft.Upload(c.device, c.b))
	c.onOut = must(weft.Alloc[int32](c.device, gridMemory+1))

	for _, k := range kernels {
		(*host.Device)(c.device).CrowdAll(k.Seed%4 != 0)
		c.compare(k)
	}
	fmt.Printf("%d grid functions on %s, %d launches of each, %d panics, %d differences\n",
		len(kernels), c.device, c.rounds, c.panics, c.differences)
	c.exit()
}

type gridChecker struct {
	*session
	a      []int32
	b      []uint8
	onA    *weft.Buffer[int32]
	onB    *weft.Buffer[uint8]
	onOut  *weft.Buffer[int32] // its last element is the total
	panics int
}

// maxGridVariants is how many compilations one function may take, as those take nearly all the time.
const maxGridVariants = 2

func (c *gridChecker) compare(k GridKernel) {
	random := newRandom(k.Seed, gridInputStream)
	kernel := weft.JIT(k.Kernel)
	kind := drawGridKind(random, k.Axes)
	for round := 0; round < c.rounds && len(kernel.Variants()) < maxGridVariants; round++ {
		l := kind.drawLaunch(random, round == 0)
		if round > 0 {
			c.tighten(k, &l, random, round > c.rounds/2)
		}
		if difference := c.launch(k, kernel, l); difference != "" {
			c.differences++
			fmt.Printf("f%d in round %d, with %+v: %s\n", k.Seed, round, l, difference)
			return
		}
	}
}

// tighten cuts one slice down to the least length with which no more threads panic. If it may, it often cuts one more.
func (c *gridChecker) tighten(k GridKernel, l *gridLaunch, random *rand.Rand, mayFallShort bool) {
	_, before := c.onHost(k, *l)
	which := random.IntN(len(l.Lengths))
	least := sort.Search(gridMemory, func(length int) bool {
		shorter := *l
		shorter.Lengths[which] = length
		_, panics := c.onHost(k, shorter)
		return len(panics) == len(before)
	})
	if mayFallShort {
		least = max(0, least-random.IntN(2))
	}
	l.Lengths[which] = least
}

// threadName is a thread's block, and its place in that.
type threadName struct{ block, thread gpu.Dim }

// onHost runs all threads. It returns what they write, and the message of each that panics.
func (c *gridChecker) onHost(k GridKernel, l gridLaunch) (out []int32, panics map[threadName]string) {
	out, panics = make([]int32, gridMemory+1), map[threadName]string{}
	a, b, own := slices.Clip(c.a[:l.Lengths[0]]), slices.Clip(c.b[:l.Lengths[1]]), slices.Clip(out[:l.Lengths[2]])
	for p := range l.places {
		_, message := kerneltest.Try(func() bool {
			k.Func(p, l.W, l.H, l.R, l.Big, l.Narrow, a, b, own, &out[gridMemory])
			return true
		})
		if message != "" {
			panics[threadName{p.Block, p.Thread}] = message
		}
	}
	return out, panics
}

// launch returns how the device differs from the host, or "". It may report any one of the threads that panic.
func (c *gridChecker) launch(k GridKernel, kernel *weft.Kernel, l gridLaunch) (difference string) {
	want, panics := c.onHost(k, l)
	exitOn(c.onOut.CopyFrom(make([]int32, gridMemory+1)))
	err := c.device.Launch(kernel, l.grid(), l.W, l.H, l.R, l.Big, l.Narrow,
		c.onA.Slice(0, l.Lengths[0]), c.onB.Slice(0, l.Lengths[1]),
		c.onOut.Slice(0, l.Lengths[2]), c.onOut.Slice(gridMemory, gridMemory+1))

	failure, panicked := errors.AsType[*weft.PanicError](err)
	if panicked {
		c.panics++
		if message := panics[threadName{failure.Block, failure.Thread}]; message != failure.Message {
			return fmt.Sprintf("block %v, thread %v panics with %q, want %q",
				failure.Block, failure.Thread, failure.Message, message)
		}
	} else if err != nil {
		return err.Error()
	} else if len(panics) > 0 {
		return fmt.Sprintf("no thread panics, want %d", len(panics))
	}
	return kerneltest.Diff(must(c.onOut.Download()), want, 0)
}
