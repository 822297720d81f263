package cuda

import (
	"fmt"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/device"
)

// tileArguments is the memory for what a function of tiles takes besides its frame. A queue reuses it.
type tileArguments struct {
	grid [3]uint64
	maps []byte
}

// settleTiles finds out how many blocks of a function of tiles the device runs at a time.
func (k *kernel) settleTiles(p *device.Properties) error {
	plan := k.binary.Tiles
	if plan.Shared > k.maxDynamic {
		return fmt.Errorf("the kernel's tiles take %d bytes of shared memory, and %s has %d; use smaller tiles",
			plan.Shared, p.Name, k.maxDynamic)
	}
	each, err := k.function.ResidentBlocks(plan.Threads, plan.Shared)
	k.resident = int64(max(each, 1) * p.Multiprocessors)
	if plan.Paired {
		k.resident &^= 1
	}
	return err
}

// tileShape returns the GPU's own launch for that of a function of tiles.
func (k *kernel) tileShape(l *device.Launch) (grid, block [3]int, shared int) {
	plan, blocks := k.binary.Tiles, l.Blocks()
	if plan.Persistent {
		blocks = min(blocks, k.resident)
	}
	return [3]int{int(blocks), 1, 1}, [3]int{plan.Threads, 1, 1}, plan.Shared
}

// appendTileArguments appends a pointer to each of the parameters that [abi.TileLaunch] describes.
func (q *queue) appendTileArguments(each []unsafe.Pointer, k *kernel, l *device.Launch) ([]unsafe.Pointer, error) {
	a, maps := &q.tiles, k.binary.Tiles.Maps
	for axis, blocks := range l.Grid {
		a.grid[axis] = uint64(blocks)
		each = append(each, unsafe.Pointer(&a.grid[axis]))
	}

	if bytes := len(maps)*abi.TensorMapBytes + abi.TensorMapAlign; len(a.maps) < bytes {
		a.maps = make([]byte, bytes)
	}
	aligned := a.maps[-uintptr(unsafe.Pointer(&a.maps[0]))%abi.TensorMapAlign:]
	for i := range maps {
		room, tensor := aligned[i*abi.TensorMapBytes:], maps[i].In(l.Info.Tiles, l.Frame)
		if err := q.device.context.EncodeTensor(room, &tensor); err != nil {
			return nil, fmt.Errorf("describing a matrix to the copy engine: %w", err)
		}
		each = append(each, unsafe.Pointer(&room[0]))
	}
	return each, nil
}
