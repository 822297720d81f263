package host

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/device"
)

// Grid is what a program has asked for: how many threads a launch has, and how they are grouped in blocks.
//
// Its methods work in place, as copies of a grid would be a good part of a launch's cost. They return no error, so
// that the public ones can be chained. The first mistake is kept for the launch to report.
type Grid struct {
	sizes gridSizes
	err   error
}

// gridSizes is the part of a Grid that a launch compares with that of the launch before it.
// The axes are X, Y and Z, and those that the program has not named have the size 1.
type gridSizes struct {
	extent      [3]int // in threads, or if inBlocks, in blocks
	threads     [3]int // of a block; zero for the default
	dimensions  int    // how many axes the program has named; 0 in the zero value
	shared      int    // bytes of dynamic shared memory for a block
	inBlocks    bool
	cooperative bool
}

const (
	axisNames = "XYZ"

	// maxBlocksAlongYZ is CUDA's limit for those two axes. Along X there is room for far more.
	maxBlocksAlongYZ = math.MaxUint16
)

// SetExtent sets the size of the whole grid: in blocks, or else in threads.
func (g *Grid) SetExtent(extent []int, inBlocks bool) {
	g.sizes.dimensions = len(extent)
	g.sizes.inBlocks = inBlocks

	call := "Over"
	if inBlocks {
		call = "Blocks"
	}
	g.setAxes(&g.sizes.extent, call, extent, 0)
}

// SetThreads sets the size of a block.
func (g *Grid) SetThreads(count []int) { g.setAxes(&g.sizes.threads, "Threads", count, 1) }

// SetShared sets the bytes of dynamic shared memory for each block.
func (g *Grid) SetShared(bytes int) {
	g.sizes.shared = bytes
	if bytes < 0 {
		g.reject(fmt.Errorf("Shared(%d): the size is negative", bytes))
	}
}

// SetCooperative asks for all blocks to run at the same time.
func (g *Grid) SetCooperative() { g.sizes.cooperative = true }

// setAxes copies one to three sizes, none of which may be below least. Call names the public function, for errors.
func (g *Grid) setAxes(axes *[3]int, call string, sizes []int, least int) {
	axes[0], axes[1], axes[2] = 1, 1, 1
	if len(sizes) < 1 || len(sizes) > len(axes) {
		g.reject(fmt.Errorf("%s has %d sizes, and takes one to three", call, len(sizes)))
		return
	}

	for axis, size := range sizes {
		axes[axis] = size
		if size < 0 {
			g.reject(fmt.Errorf("%s has the negative size %d", call, size))
		} else if size < least {
			g.reject(fmt.Errorf("%s has the size %d, and a block cannot be empty", call, size))
		}
	}
}

// reject notes a mistake, unless there has been one before.
func (g *Grid) reject(err error) {
	if g.err == nil {
		g.err = err
	}
}

// shape fills in a launch's sizes, and checks them against the device's limits.
// MaxThreads is the kernel's option of that name, or 0.
func (g *Grid) shape(l *device.Launch, limits *device.Properties, maxThreads int) error {
	if g.err != nil {
		return g.err
	}
	sizes := &g.sizes
	if sizes.dimensions == 0 {
		return errors.New("the grid is not set; make it with Over or Blocks")
	}

	l.Shared = sizes.shared
	l.Cooperative = sizes.cooperative
	l.Block = sizes.threads
	if l.Block[0] == 0 {
		l.Block = sizes.defaultBlock(cmp.Or(maxThreads, limits.MaxThreads))
	}

	l.Grid = sizes.extent
	if !sizes.inBlocks {
		for axis, threads := range l.Block {
			// This rounds up without overflow. The test of threads only saves a division.
			if l.Grid[axis] > 0 && threads > 1 {
				l.Grid[axis] = (l.Grid[axis]-1)/threads + 1
			}
		}
	}
	return checkSizes(l, limits, maxThreads)
}

// shapeTiles is shape for a function of tiles. Its launch counts as having one thread in each block.
func (g *Grid) shapeTiles(l *device.Launch) error {
	sizes := &g.sizes
	switch {
	case g.err != nil:
		return g.err
	case !sizes.inBlocks:
		return abi.ErrTilesOverThreads
	case sizes.threads[0] != 0 || sizes.shared != 0 || sizes.cooperative:
		return abi.ErrTilesWithMethods
	}
	l.Grid, l.Block, l.Shared, l.Cooperative = sizes.extent, [3]int{1, 1, 1}, 0, false

	if x, y, z := float64(l.Grid[0]), float64(l.Grid[1]), float64(l.Grid[2]); x*y*z > abi.MaxTileBlocks {
		return fmt.Errorf("the grid has %.0f blocks, and the limit for a function of tiles is %d",
			x*y*z, abi.MaxTileBlocks)
	}
	return nil
}

// defaultBlock returns the shape of a block, of at most limit threads, for a grid that does not name one.
func (s *gridSizes) defaultBlock(limit int) [3]int {
	const x, y, z = 0, 1, 2
	block := abi.DefaultBlocks[s.dimensions-1]

	// Few blocks fit along Y and Z, so a long extent there takes threads from X.
	// Over(4, 1_000_000) would need 125,000 blocks of 32×8 along Y, and gets 62,500 of 16×16.
	if !s.inBlocks {
		for axis := y; axis <= z; axis++ {
			for s.extent[axis] > block[axis]*maxBlocksAlongYZ && block[x] > 1 {
				block[x] /= 2
				block[axis] *= 2
			}
		}
	}

	// X shrinks last, since neighbours along it share a warp.
	for axis := z; axis >= x; axis-- {
		for block[x]*block[y]*block[z] > limit && block[axis] > 1 {
			block[axis] /= 2
		}
	}
	return block
}

// checkSizes refuses blocks and grids that are too large, with a better error than the driver's.
func checkSizes(l *device.Launch, limits *device.Properties, maxThreads int) error {
	threads := countThreads(&l.Block)
	if threads > uint64(limits.MaxThreads) {
		return fmt.Errorf("a block has %d threads, and the device's limit of threads per block is %d",
			threads, limits.MaxThreads)
	}
	if maxThreads > 0 && threads > uint64(maxThreads) {
		return fmt.Errorf("a block has %d threads, and the kernel's MaxThreads is %d", threads, maxThreads)
	}

	for axis := range l.Block {
		if l.Block[axis] > limits.MaxBlock[axis] {
			return fmt.Errorf("a block has %d threads along %c, and the device's limit is %d",
				l.Block[axis], axisNames[axis], limits.MaxBlock[axis])
		}
		if l.Grid[axis] > limits.MaxGrid[axis] {
			return fmt.Errorf("the grid has %d blocks along %c, and the device's limit is %d",
				l.Grid[axis], axisNames[axis], limits.MaxGrid[axis])
		}
	}
	return nil
}

// countThreads multiplies the sizes of a block. It leaves out a factor that would overflow, so that an absurd block
// cannot wrap around to a small one.
func countThreads(block *[3]int) uint64 {
	threads := uint64(1)
	for _, size := range block {
		high, low := bits.Mul64(threads, uint64(size))
		if high == 0 {
			threads = low
		}
	}
	return threads
}

// checkClusters refuses a grid that does not suit the kernel's option Cluster.
func checkClusters(l *device.Launch) error {
	size := l.Options.Cluster
	switch {
	case size == 0:
		return nil
	case l.Options.Loop.IsSet():
		return errors.New("a loop has no blocks, so it cannot have the option Cluster")
	case l.Cooperative:
		return errors.New("the kernel has the option Cluster, so its grid cannot be Cooperative")
	case l.Grid[0]%size != 0:
		return fmt.Errorf("the grid has %d blocks along X, which is no multiple of the kernel's Cluster(%d)",
			l.Grid[0], size)
	}
	return nil
}

// checkShared refuses a launch whose blocks need more shared memory than the device has for one.
func checkShared(l *device.Launch, limits *device.Properties) error {
	static := l.Info.SharedBytes
	if static > device.MaxStaticShared {
		return fmt.Errorf("the kernel has %d bytes of static shared memory, and the limit is %d; "+
			"gpu.DynamicShared can have more", static, device.MaxStaticShared)
	}
	if int64(l.Shared) > int64(limits.MaxShared)-static { // a sum could overflow
		return fmt.Errorf("a block needs %d bytes of shared memory (%d dynamic and %d static), "+
			"and the device's limit is %d", uint64(l.Shared)+uint64(static), l.Shared, static, limits.MaxShared)
	}
	return nil
}
