package fuzz

import (
	"math"
	"math/rand/v2"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// gridKind is what all launches of one grid function share, so that one variant may serve them.
type gridKind struct {
	Axes  int
	Block gpu.Dim
	bigs  []int64 // the values of the argument big
}

// gridBlocks holds the shapes of blocks, for each number of axes. The host may split those of 128 threads.
var gridBlocks = [][]gpu.Dim{
	{{X: 8, Y: 1, Z: 1}, {X: 5, Y: 1, Z: 1}, {X: 1, Y: 1, Z: 1}, {X: 128, Y: 1, Z: 1}, {X: 128, Y: 1, Z: 1}},
	{{X: 4, Y: 2, Z: 1}, {X: 3, Y: 3, Z: 1}, {X: 4, Y: 1, Z: 1}, {X: 16, Y: 8, Z: 1}, {X: 16, Y: 8, Z: 1}},
	{{X: 4, Y: 2, Z: 1}, {X: 3, Y: 1, Z: 2}, {X: 16, Y: 4, Z: 2}},
}

// A variant is made either for integers that all lie in [0, 2^31), or for others. The first of each list is ordinary.
var (
	smallBigs = []int64{37, 0, 1, 2, 3, 7, 1 << 16, 1<<30 + 1, 1<<31 - 1, 0x55555556}
	otherBigs = []int64{1 << 31, -1, -5, 1<<31 + 1, 1<<32 - 1, 1 << 32, 1<<32 + 3, math.MaxInt64, math.MinInt64}
)

func drawGridKind(random *rand.Rand, axes int) gridKind {
	return gridKind{
		Axes:  axes,
		Block: anyOf(random, gridBlocks[axes-1]),
		bigs:  anyOf(random, [][]int64{smallBigs, smallBigs, otherBigs}),
	}
}

// gridLaunch is the sizes of one launch.
type gridLaunch struct {
	Axes          int
	Block, Blocks gpu.Dim
	W, H, R       int
	Big           int64
	Narrow        Narrow
	Lengths       [3]int // of a, b and out
}

// drawLaunch returns one with room to spare. The first has ordinary numbers, so that its code relies on much.
func (k gridKind) drawLaunch(random *rand.Rand, isFirst bool) gridLaunch {
	l := gridLaunch{
		Axes: k.Axes, Block: k.Block, Blocks: gpu.Dim{X: 1, Y: 1, Z: 1},
		W: 6 + random.IntN(30), H: 1, R: 1 + random.IntN(4),
		Big: k.bigs[0], Narrow: Narrow{I8: 2, U8: 3, I32: 5, U32: 7},
		Lengths: [3]int{gridMemory, gridMemory, gridMemory},
	}
	if k.Axes > 1 {
		l.H = 6 + random.IntN(14)
	} else {
		l.W += random.IntN(5 * k.Block.X) // so that there are often enough blocks for a bundle of them
	}
	if !isFirst {
		l.drawEdges(random, k.bigs)
	}

	blocksFor := func(threads, perBlock int) int { return max(1, (threads+perBlock-1)/perBlock) }
	l.Blocks.X = blocksFor(l.W+k.Block.X*anyOf(random, []int{0, 0, 0, 1, -1}), k.Block.X)
	if k.Axes == 3 {
		l.Blocks.Z = 1 + random.IntN(2)
	}
	l.Blocks.Y = blocksFor(l.H, k.Block.Y*k.Block.Z*l.Blocks.Z)
	return l
}

// drawEdges sets some of the numbers to values where mistakes show.
func (l *gridLaunch) drawEdges(random *rand.Rand, bigs []int64) {
	if random.IntN(6) == 0 {
		l.W, l.R = random.IntN(5), random.IntN(3)
	}
	if random.IntN(2) == 0 {
		l.Big = anyOf(random, bigs)
	}
	if random.IntN(2) == 0 {
		l.Narrow = Narrow{
			I8:  anyOf(random, []int8{0, 1, 3, -1, math.MinInt8}),
			U8:  anyOf(random, []uint8{0, 1, 127, 128, math.MaxUint8}),
			I32: anyOf(random, []int32{0, 1, 3, -1, -7, math.MaxInt32, math.MinInt32}),
			U32: anyOf(random, []uint32{0, 1, 3, math.MaxInt32, 1 << 31, math.MaxUint32}),
		}
	}
}

func (l gridLaunch) grid() weft.Grid {
	along := func(d gpu.Dim) []int { return []int{d.X, d.Y, d.Z}[:l.Axes] }
	return weft.Blocks(along(l.Blocks)...).Threads(along(l.Block)...)
}

// places yields that of each thread.
func (l gridLaunch) places(yield func(Place) bool) {
	size := l.Block
	p := Place{Threads: size, Blocks: l.Blocks, Columns: l.Blocks.X * size.X, Rows: l.Blocks.Y * size.Y}
	for i := range p.Columns * p.Rows * l.Blocks.Z * size.Z {
		x, y, z := i%p.Columns, i/p.Columns%p.Rows, i/p.Columns/p.Rows
		p.Global = gpu.Dim{X: x, Y: y, Z: z}
		p.Thread = gpu.Dim{X: x % size.X, Y: y % size.Y, Z: z % size.Z}
		p.Block = gpu.Dim{X: x / size.X, Y: y / size.Y, Z: z / size.Z}
		if !yield(p) {
			return
		}
	}
}
