package emulate

import (
	"fmt"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/device"
)

// launch is a kernel that is running.
type launch struct {
	*kernel
	memory *memory

	grid, shape  [3]int // as the GPU sees them
	dynamicBytes int
	arguments    []uint64
	context, tag uint64
	tensors      map[uint64]*abi.Tensor // by the address of the tensor map

	borrowed []uint64 // the regions that end with it
	jumps    int      // roughly how many its threads have made
}

func (l *launch) borrow(r region) (address uint64) {
	address = l.memory.add(r)
	l.borrowed = append(l.borrowed, address)
	return address
}

func (l *launch) release() {
	for _, address := range l.borrowed {
		l.memory.remove(address)
	}
}

func (l *launch) run(asked *device.Launch, maxShared int) (err error) {
	defer catch(&err)
	l.prepare(asked)
	if bytes := int(l.dynamicStart-sharedStart) + l.dynamicBytes; bytes > maxShared {
		return fmt.Errorf("a block takes %d bytes of shared memory, and the device has %d", bytes, maxShared)
	}
	if threads := volume(l.shape); threads > l.MaxThreads() {
		return fmt.Errorf("a block has %d threads, and this kernel allows %d", threads, l.MaxThreads())
	}
	if l.grid[0]%l.clusterSize() != 0 {
		return fmt.Errorf("%d blocks along X do not make clusters of %d", l.grid[0], l.clusterSize())
	}

	if asked.Cooperative {
		if err := device.CheckResident(asked, multiprocessors); err != nil {
			return err
		}
	}
	l.runClusters()
	return nil
}

// runClusters runs the clusters in order. The next starts early, if there is room, only while those that run are
// polling and so may be waiting for it.
func (l *launch) runClusters() {
	var running, idle []*cluster
	for next, all := 0, volume(l.grid)/l.clusterSize(); next < all || len(running) > 0; {
		isStuck := !slices.ContainsFunc(running, func(c *cluster) bool { return !c.polling })
		if isStuck && next < all && len(running)*l.clusterSize() < multiprocessors {
			if len(idle) == 0 {
				idle = append(idle, newCluster(l))
			}
			idle[0].start(next)
			running, idle = append(running, idle[0]), idle[1:]
			next++
		}
		running = slices.DeleteFunc(running, func(c *cluster) bool {
			hasEnded := c.takeTurn()
			if hasEnded {
				idle = append(idle, c)
			}
			return hasEnded
		})
	}
}

// prepare works out the GPU's own grid, and the arguments of the entry.
func (l *launch) prepare(asked *device.Launch) {
	l.grid, l.shape, l.dynamicBytes = asked.Grid, asked.Block, asked.Shared
	l.tag = 1 // the number of the launch, which matters only among several that run at once
	if asked.Tracing {
		l.tag |= record.Tracing
	}

	params := l.entry.source.Params
	for i, p := range asked.Info.Params {
		if p.Bytes > 0 {
			copied := slices.Clone(asked.Frame[p.Offset:][:p.Bytes])
			l.arguments = append(l.arguments, l.borrow(region{data: copied, readOnly: true}))
		} else {
			l.arguments = append(l.arguments, get(asked.Frame[p.Offset:][:params[i].Type.Size()]))
		}
	}
	l.arguments = append(l.arguments, asked.Extras...)
	if plan := l.facts.TileLaunch; plan != nil {
		l.prepareTiles(asked, plan)
	}

	if len(l.arguments) != len(params) {
		failf("the entry has %d parameters, and the launch gives %d", len(params), len(l.arguments))
	}
	for i, p := range params {
		l.arguments[i] &= maskOf(p.Type)
	}
}

func (l *launch) prepareTiles(asked *device.Launch, plan *abi.TileLaunch) {
	blocks := int(asked.Blocks())
	if plan.Persistent {
		blocks = max(min(blocks, multiprocessors), l.clusterSize())
	}
	l.grid, l.shape, l.dynamicBytes = [3]int{blocks, 1, 1}, [3]int{plan.Threads, 1, 1}, plan.Shared

	for _, size := range asked.Grid {
		l.arguments = append(l.arguments, uint64(size))
	}
	l.tensors = map[uint64]*abi.Tensor{}
	for i := range plan.Maps {
		tensor := plan.Maps[i].In(asked.Info.Tiles, asked.Frame)
		checkTensor(&tensor)
		address := l.borrow(region{data: make([]byte, abi.TensorMapBytes), readOnly: true})
		l.tensors[address] = &tensor
		l.arguments = append(l.arguments, address)
	}
}

func volume(sizes [3]int) int { return sizes[0] * sizes[1] * sizes[2] }

// indexIn returns the place of a number in a grid or a block, where X counts fastest.
func indexIn(sizes [3]int, number int) [3]int {
	return [3]int{number % sizes[0], number / sizes[0] % sizes[1], number / sizes[0] / sizes[1]}
}
