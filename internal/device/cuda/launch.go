package cuda

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/nvidia/driver"
)

// Launch queues a kernel. Programs call it for kernels that take microseconds, so it must not allocate.
func (q *queue) Launch(l *device.Launch) error {
	k := l.Kernel.(*kernel)
	if err := q.device.checkFits(k, l); err != nil {
		return err
	}
	if l.Info.Prints {
		if err := q.prepareLog(); err != nil {
			return err
		}
	}
	q.tag = nextTag(q.tag, k.module, l.Tracing)

	// The driver takes a pointer to the value of each parameter. After those that come from the Go function and the
	// extras, every kernel has two more: where to report, and the tag of the launch.
	each := q.parameters.Each[:0]
	for i := range l.Info.Params {
		offset := l.Info.Params[i].Offset
		each = append(each, unsafe.Pointer(&l.Frame[offset]))
	}
	for i := range l.Extras {
		each = append(each, unsafe.Pointer(&l.Extras[i]))
	}
	grid, block, shared := l.Grid, l.Block, l.Shared
	if k.binary.Tiles != nil {
		grid, block, shared = k.tileShape(l)
		var err error
		if each, err = q.appendTileArguments(each, k, l); err != nil {
			return err
		}
	}
	q.parameters.Each = append(each, unsafe.Pointer(&q.recordContext), unsafe.Pointer(&q.tag))

	err := q.stream.Launch(k.function, &grid, &block, shared, l.Cooperative, &q.parameters)
	if err != nil && q.device.madeRoom(err) {
		err = q.stream.Launch(k.function, &grid, &block, shared, l.Cooperative, &q.parameters)
	}
	if err != nil {
		return k.explain(err)
	}
	return nil
}

// explain names local memory as the cause of a failed launch, if it is the likely one. The driver sets that
// aside for every thread that the GPU can hold, however few are launched, and its own error does not say so.
func (k *kernel) explain(err error) error {
	const large = 16 << 10
	if bytes := k.binary.Resources.LocalBytes; bytes >= large && !errors.Is(err, driver.ErrRuined) {
		return fmt.Errorf("%w; each thread that the GPU can hold needs %d bytes of local memory: "+
			"keep large arrays in a buffer", err, bytes)
	}
	return err
}

// nextTag returns the tag of a launch, given that of the stream's previous one. Package record describes its parts.
func nextTag(previous, module uint64, tracing bool) uint64 {
	count := previous &^ (record.ModuleMask | record.Tracing)
	tag := count + record.NextLaunch + module
	if tracing {
		tag |= record.Tracing
	}
	return tag
}

// checkFits refuses a launch that is too large for its kernel, and says why, which the driver's error would not.
func (d *Device) checkFits(k *kernel, l *device.Launch) error {
	if l.BlockThreads() > k.maxThreads {
		return fmt.Errorf("a block has %d threads, and this kernel's registers allow %d; set MaxThreads",
			l.BlockThreads(), k.maxThreads)
	}
	if l.Shared > k.maxDynamic {
		return fmt.Errorf("a block asks for %d bytes of dynamic shared memory, and this kernel leaves %d",
			l.Shared, k.maxDynamic)
	}
	if !l.Cooperative {
		return nil
	}

	perMultiprocessor, err := d.ResidentBlocks(l)
	if err != nil {
		return err
	}
	return device.CheckResident(l, perMultiprocessor*d.properties.Multiprocessors)
}
