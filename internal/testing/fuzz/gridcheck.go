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
	Global, Thread, Block, Blocks gpu.Dim
	Columns                       int // the threads of the grid along X
}

// PlaceOf returns that of a thread.
func PlaceOf(t gpu.Thread) Place {
	return Place{t.Global(), t.ThreadIdx(), t.BlockIdx(), t.GridDim(), t.GlobalDim().X}
}

// GridKernel is a function for a grid of one or two axes, and the kernel that calls it.
type GridKernel struct {
	Seed, Axes int
	Kernel     func(t gpu.Thread, w, h, r int, big int64, a []int32, b []uint8, out []int32, total *int32)
	Func       func(p Place, w, h, r int, big int64, a []int32, b []uint8, out []int32, total *int32)
}

// gridMemory is the most elements that a slice has.
const gridMemory = 4096

// gridLaunch is the sizes of one launch.
type gridLaunch struct {
	Block, Blocks gpu.Dim
	W, H, R       int
	Big           int64
	Lengths       [3]int // of a, b and out
}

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

// gridBlocks holds the shapes of blocks, for one axis and for two.
var gridBlocks = [][]gpu.Dim{
	{{X: 8, Y: 1}, {X: 8, Y: 1}, {X: 5, Y: 1}, {X: 1, Y: 1}},
	{{X: 4, Y: 2}, {X: 4, Y: 2}, {X: 3, Y: 3}, {X: 4, Y: 1}},
}

func (c *gridChecker) compare(k GridKernel) {
	random := newRandom(k.Seed, gridInputStream)
	kernel := weft.JIT(k.Kernel)
	block := anyOf(random, gridBlocks[k.Axes-1])
	for round := 0; round < c.rounds && len(kernel.Variants()) < maxGridVariants; round++ {
		l := drawGridLaunch(random, k.Axes, block, round == 0)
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

func drawGridLaunch(random *rand.Rand, axes int, block gpu.Dim, isFirst bool) gridLaunch {
	l := gridLaunch{
		Block: block, Blocks: gpu.Dim{X: 1, Y: 1},
		W: 6 + random.IntN(30), H: 1, R: 1 + random.IntN(4), Big: 1 + random.Int64N(50),
		Lengths: [3]int{gridMemory, gridMemory, gridMemory},
	}
	if axes == 2 {
		l.H = 6 + random.IntN(14)
	}
	if !isFirst && random.IntN(6) == 0 {
		l.W, l.R = random.IntN(5), random.IntN(3)
	}
	if !isFirst && random.IntN(4) == 0 {
		l.Big = anyOf(random, []int64{1, 3, 1 << 16, 1<<30 + 1, 1<<31 - 1, 0x55555556})
	}
	l.Blocks.X = max(1, (l.W+block.X-1)/block.X+anyOf(random, []int{0, 0, 0, 1, -1}))
	if axes == 2 {
		l.Blocks.Y = (l.H + block.Y - 1) / block.Y
	}
	return l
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
	p := Place{Blocks: l.Blocks, Columns: l.Blocks.X * l.Block.X}
	for y := range l.Blocks.Y * l.Block.Y {
		for x := range p.Columns {
			p.Global = gpu.Dim{X: x, Y: y}
			p.Thread, p.Block = gpu.Dim{X: x % l.Block.X, Y: y % l.Block.Y}, gpu.Dim{X: x / l.Block.X, Y: y / l.Block.Y}
			_, message := kerneltest.Try(func() bool {
				k.Func(p, l.W, l.H, l.R, l.Big, a, b, own, &out[gridMemory])
				return true
			})
			if message != "" {
				panics[threadName{p.Block, p.Thread}] = message
			}
		}
	}
	return out, panics
}

// launch returns how the device differs from the host, or "". It may report any one of the threads that panic.
func (c *gridChecker) launch(k GridKernel, kernel *weft.Kernel, l gridLaunch) (difference string) {
	want, panics := c.onHost(k, l)
	grid := weft.Blocks(l.Blocks.X).Threads(l.Block.X)
	if k.Axes == 2 {
		grid = weft.Blocks(l.Blocks.X, l.Blocks.Y).Threads(l.Block.X, l.Block.Y)
	}
	exitOn(c.onOut.CopyFrom(make([]int32, gridMemory+1)))
	err := c.device.Launch(kernel, grid, l.W, l.H, l.R, l.Big, c.onA.Slice(0, l.Lengths[0]), c.onB.Slice(0, l.Lengths[1]),
		c.onOut.Slice(0, l.Lengths[2]), c.onOut.Slice(gridMemory, gridMemory+1))

	failure, panicked := errors.AsType[*weft.PanicError](err)
	if panicked {
		c.panics++
		if message := panics[threadName{failure.Block, failure.Thread}]; message != failure.Message {
			return fmt.Sprintf("block %v, thread %v panics with %q, want %q", failure.Block, failure.Thread, failure.Message, message)
		}
	} else if err != nil {
		return err.Error()
	} else if len(panics) > 0 {
		return fmt.Sprintf("no thread panics, want %d", len(panics))
	}
	return kerneltest.Diff(must(c.onOut.Download()), want, 0)
}
