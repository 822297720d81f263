package cuda

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/nvidia/driver"
)

// kernel is one variant of a kernel, loaded on one device.
type kernel struct {
	binary     *abi.Binary
	function   *driver.Function
	module     uint64 // the number with which it signs what it records; see Device.addTable
	maxThreads int    // in a block
	maxDynamic int    // bytes of shared memory that its static ones leave
	resident   int64  // for a function of tiles, the blocks that run at a time
}

func (k *kernel) MaxThreads() int {
	return k.maxThreads
}

// imageHash tells machine code apart.
type imageHash [sha256.Size]byte

// Load implements [device.Device]. Code is never unloaded, so kernels that are the same share theirs. Otherwise a
// program that calls JIT for each request would grow for ever, and each time wait for the kernels that are running.
func (d *Device) Load(_ *abi.Info, code device.Compiled) (device.Kernel, error) {
	binary, compileErr := code.Binary()
	startErr := d.start()
	if err := errors.Join(compileErr, startErr); err != nil {
		return nil, err
	}

	d.loading.Lock()
	defer d.loading.Unlock()
	if code.IsLinked() {
		return d.load(binary) // its variables are its own
	}

	hash := sha256.Sum256(binary.Image)
	for _, k := range d.loaded[hash] {
		if reflect.DeepEqual(k.binary, binary) { // the same code may have other messages
			return k, nil
		}
	}
	k, err := d.load(binary)
	if err == nil {
		d.loaded[hash] = append(d.loaded[hash], k.(*kernel))
	}
	return k, err
}

// load hands a binary to the driver, which waits for the whole device.
func (d *Device) load(binary *abi.Binary) (device.Kernel, error) {
	if err := d.growStack(binary.Stack); err != nil {
		return nil, err
	}

	function, err := d.context.Load(binary.Image, binary.Entry)
	if result, ok := errors.AsType[driver.Result](err); ok && result.RefusesImage() {
		err = device.ImageError{Cause: err}
	}
	if errors.Is(err, device.ErrOutOfMemory) {
		return nil, fmt.Errorf("loading the kernel: %w", err)
	}
	if err != nil {
		const hint = "the toolkit's major version must be no newer than the driver's"
		return nil, fmt.Errorf("loading the kernel (%s): %w", hint, err)
	}

	k := &kernel{binary: binary, function: function}
	if err := k.settleLimits(d.properties.MaxShared); err != nil {
		return nil, err
	}
	if binary.Tiles != nil {
		if err := k.settleTiles(&d.properties); err != nil {
			return nil, err
		}
	}
	k.module, err = d.addTable(&binary.Table)
	if err != nil {
		return nil, err
	}
	return k, nil
}

// growStack gives each thread the stack that a kernel asks for, if it asks for any. The size holds for all kernels.
func (d *Device) growStack(bytes int) error {
	if bytes <= 0 {
		return nil
	}

	d.stack.Lock()
	err := d.context.GrowStack(bytes)
	d.stack.Unlock()
	if err != nil {
		return fmt.Errorf("setting aside %d bytes of stack for each thread: %w", bytes, err)
	}
	return nil
}

// settleLimits finds out how large a block can be. It also lets the kernel have all the shared memory that the device
// offers, where the driver would allow only 48 KiB unless asked.
func (k *kernel) settleLimits(maxShared int) error {
	static, staticErr := k.function.Attribute(driver.FunctionStaticShared)
	maxThreads, threadsErr := k.function.Attribute(driver.FunctionMaxThreads)
	k.maxThreads = maxThreads
	k.maxDynamic = maxShared - static

	allowErr := k.function.SetAttribute(driver.FunctionMaxDynamicShared, k.maxDynamic)
	return errors.Join(threadsErr, staticErr, allowErr)
}

// addTable keeps the table that explains what a kernel records, and returns the module number under which
// [Device.table] finds it. The numbers start at 1, since 0 means that nothing has been recorded.
func (d *Device) addTable(table *record.Table) (module uint64, err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()

	if len(d.tables) == record.ModuleMask { // the next number would not fit in a launch's tag
		return 0, errors.New("too many kernels are loaded")
	}
	d.tables = append(d.tables, table)
	return uint64(len(d.tables)), nil
}

// table returns the table of the kernel that has this module number.
func (d *Device) table(module uint32) *record.Table {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.tables[module-1]
}

// ResidentBlocks implements [device.Device].
func (d *Device) ResidentBlocks(l *device.Launch) (int, error) {
	k := l.Kernel.(*kernel)
	if plan := k.binary.Tiles; plan != nil {
		return k.function.ResidentBlocks(plan.Threads, plan.Shared)
	}
	return k.function.ResidentBlocks(l.BlockThreads(), l.Shared)
}
