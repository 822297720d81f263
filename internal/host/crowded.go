package host

import (
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/device"
)

const (
	// crowdedThreads is how many threads for each multiprocessor make a launch crowded. One holds up to 2,048 at a time,
	// so a quarter of these still keep it busy.
	crowdedThreads = 6 << 10

	// crowdedAxis is the fewest threads along the axis of a bundle. Those at the edges are slower.
	crowdedAxis = 64
)

// isCrowded reports whether a launch of independent threads gains if each of the GPU's runs several.
func (d *Device) isCrowded(l *device.Launch, axes int) bool {
	axis := abi.BundleAxis(axes)
	fillsDevice := l.Blocks() >= int64(d.properties.Multiprocessors*crowdedThreads/l.BlockThreads())
	return fillsDevice && l.Grid[axis]*l.Block[axis] >= crowdedAxis || d.crowdsAll.Load()
}

// CrowdAll makes small launches on d get the code of large ones, so that tests and listings can see that.
func (d *Device) CrowdAll(on bool) { d.crowdsAll.Store(on) }

// minSplitBlock is the fewest threads that a block is split into. A multiprocessor holds only so many blocks.
const minSplitBlock = 64

// bestSplit returns into how many parts to split a variant's blocks, so that the most threads run at a time.
func (v *variant) bestSplit(info *abi.Info) (parts int, err error) {
	l := device.Launch{Kernel: v.loaded, Info: info, Block: v.assumes.Block}
	best, most := 1, 0
	for parts := 1; ; parts *= 2 {
		blocks, err := v.device.backend.ResidentBlocks(&l)
		if err != nil {
			return 0, err
		}
		if threads := blocks * l.BlockThreads(); threads > most {
			best, most = parts, threads
		}
		if l.Block[v.bundle.Axis]%2 != 0 || l.BlockThreads()%(2*minSplitBlock) != 0 {
			return best, nil
		}
		l.Block[v.bundle.Axis] /= 2
	}
}

// reshape turns the program's grid into the one that a variant with a bundle is launched with.
func (v *variant) reshape(l *device.Launch) {
	axis := v.bundle.Axis
	l.Grid[axis] = (l.Grid[axis] + v.bundle.Threads - 1) / v.bundle.Threads
	if v.split > 1 && l.Grid[axis]*v.split <= v.device.properties.MaxGrid[axis] {
		l.Grid[axis] *= v.split
		l.Block[axis] /= v.split
	}
}
