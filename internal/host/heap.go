package host

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/device"
)

// A kernel that allocates gets a heap for the time of its launch, from the device's pool. Package record describes it.

const (
	maxHeapBytes   = 1 << 30 // of a launch's heap, unless HeapSize asks for slots that are larger still
	heapFraction   = 16      // and it takes no more than this part of the device's memory
	threadsPerUnit = 2048    // no multiprocessor runs more at once
	maxTileThreads = 512     // that compute in a block of a function of tiles, whose grid does not name any
)

// heapPlan is the heap of one launch.
type heapPlan struct {
	record.Heap
	limit uint64 // the bytes that a thread may allocate
}

func (h *heapPlan) size() int64    { return int64(h.FirstSlot(record.Tiers(h.limit), h.limit)) }
func (h *heapPlan) cleared() int64 { return int64(h.Mailboxes(record.Tiers(h.limit), h.limit)) }

// needsHeap reports whether the launch does. The simulator runs the Go function, which has Go's heap.
func (l *launchState) needsHeap(d *Device) bool {
	return l.launch.Info.HeapParam() != nil && !d.properties.Simulated
}

// takeHeap plans a heap, and gives it to take. If memory is short it tries one with fewer slots, which is only slower.
func (l *launchState) takeHeap(d *Device, take func(bytes int64) (device.Ptr, error)) (heapPlan, error) {
	h := heapPlan{limit: uint64(l.launch.Options.HeapBytes())}
	resident := int64(d.properties.Multiprocessors) * threadsPerUnit
	threads := int64(l.launch.BlockThreads())
	if l.launch.Info.Tiles != nil {
		threads = maxTileThreads
	}
	h.Threads = uint32(min(min(l.launch.Blocks(), resident)*threads, resident))
	h.Share = uint32(min(maxHeapBytes, d.properties.Memory/heapFraction) / int64(record.Tiers(h.limit)))

	for ; ; h.Share /= 8 {
		base, err := take(h.size())
		if err == nil {
			h.Base = uint64(base)
			return h, nil
		}
		if h.Share < record.SmallestSlot || !errors.Is(err, device.ErrOutOfMemory) {
			return h, fmt.Errorf("making room for the kernel's heap, whose size follows from weft.HeapSize: %w", err)
		}
	}
}

// start queues the kernel.
func (l *launchState) start(q device.Queue, d *Device) (err error) {
	if !l.needsHeap(d) {
		return q.Launch(&l.launch)
	}
	h := l.graphHeap
	if h.Base == 0 {
		h, err = l.takeHeap(d, func(bytes int64) (device.Ptr, error) { return d.takeFromPool(q, bytes) })
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, q.Free(device.Ptr(h.Base))) }()
	}
	if err := q.Fill(device.Ptr(h.Base), h.cleared(), []byte{0}); err != nil {
		return err
	}

	launch := l.launch
	launch.Frame = make([]byte, launch.Info.HeapParam().Offset)
	copy(launch.Frame, l.launch.Frame)
	if launch.Frame, err = binary.Append(launch.Frame, binary.NativeEndian, h.Heap); err != nil {
		return err
	}
	return q.Launch(&launch)
}

// findGraphHeap gives a launch that is being captured a heap that lasts as long as the graph. The steps of a graph
// run one after another, so they share one where it is large enough.
func (l *launchState) findGraphHeap(d *Device, s *Stream) (err error) {
	if s == nil || s.capture == nil || !l.needsHeap(d) {
		return nil
	}
	c := s.capture
	c.heapMutex.Lock()
	defer c.heapMutex.Unlock()

	l.graphHeap, err = l.takeHeap(d, func(bytes int64) (device.Ptr, error) {
		if c.heap == nil || c.heap.size < bytes {
			memory, err := c.allocate(d, bytes)
			if err != nil {
				return 0, err
			}
			c.heap = memory
		}
		return c.heap.address, nil
	})
	return err
}
