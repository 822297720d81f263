package emulate

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/host"
)

// Device implements [device.Device]. It does each piece of work at once.
type Device struct {
	properties device.Properties

	mutex  sync.Mutex // guards the memory and the queues, and is held while a kernel runs
	memory memory
}

// sharedKiB is the most shared memory that a block can have, by architecture.
var sharedKiB = map[string]int{"sm_75": 64, "sm_80": 163, "sm_89": 99, "sm_90": 227, "sm_100": 227, "sm_120": 99}

const (
	multiprocessors = 2 // each holds one block, so that a persistent kernel has to loop
	maxThreads      = 1024
)

// New returns a device of an architecture: sm_75, sm_80, sm_89, sm_90, sm_100 or sm_120. It panics for any other.
func New(arch string) *Device {
	if sharedKiB[arch] == 0 {
		panic("emulate: unknown architecture " + arch)
	}
	return &Device{
		properties: device.Properties{
			Name:            "emulated " + arch,
			Arch:            arch,
			Memory:          256 << 20,
			Multiprocessors: multiprocessors,
			MaxThreads:      maxThreads,
			MaxBlock:        [3]int{maxThreads, maxThreads, 64},
			MaxGrid:         [3]int{math.MaxInt32, 65535, 65535},
			MaxShared:       sharedKiB[arch] << 10,
		},
		memory: memory{regions: make([]region, firstRegion)},
	}
}

// Properties implements [device.Device].
func (d *Device) Properties() *device.Properties { return &d.properties }

// kernel implements [device.Kernel].
type kernel struct {
	*program
	facts *ir.Kernel
	table *record.Table
}

func (k *kernel) MaxThreads() int {
	if k.facts.MaxThreads > 0 {
		return k.facts.MaxThreads
	}
	return maxThreads
}

// Load implements [device.Device]. It does not run NVIDIA's compilers.
func (d *Device) Load(_ *abi.Info, code device.Compiled) (device.Kernel, error) {
	var unit *compiler.Unit
	_, err := code.(*host.Code).Text(func(u abi.Unit) (string, error) {
		unit = u.(*compiler.Unit)
		return "", nil
	})
	if err != nil {
		return nil, err
	}
	m, table, err := unit.Module()
	if err != nil {
		return nil, err
	}
	return d.LoadModule(m, table)
}

// LoadModule is [Device.Load] for a module that needs no more passes. The table explains its panics and its output.
func (d *Device) LoadModule(m *ir.Module, table *record.Table) (loaded device.Kernel, err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	defer catch(&err)
	return &kernel{program: translate(m, &d.memory), facts: m.Entry.Kernel, table: table}, nil
}

// fault is what loading and running panic with if the kernel is at fault.
type fault string

func (f fault) Error() string { return "emulate: " + string(f) }

func failf(format string, args ...any) { panic(fault(fmt.Sprintf(format, args...))) }

// catch, when it is deferred, makes an error of a fault.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case fault:
		*err = r
	default:
		panic(r)
	}
}

// ResidentBlocks implements [device.Device].
func (d *Device) ResidentBlocks(*device.Launch) (int, error) { return 1, nil }

func (d *Device) alloc(size int64) (device.Ptr, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if size > d.properties.Memory-d.memory.pooled {
		return 0, device.ErrOutOfMemory
	}
	data := make([]byte, size)
	fillWithJunk(data)
	return device.Ptr(d.memory.add(region{data: data, pooled: true})), nil
}

// Free implements [device.Device].
func (d *Device) Free(p device.Ptr) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.memory.remove(uint64(p))
	return nil
}

// Pin implements [device.Device].
func (d *Device) Pin(bytes []byte) (*device.Memory, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	const page = 4096
	start := uint64(uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) % page) // which keeps the alignment
	p := device.Ptr(d.memory.add(region{data: bytes, start: start}))
	return &device.Memory{Address: p, Release: func() error { return d.Free(p) }}, nil
}

// Reserve implements [device.Device]. It refuses, since the device's addresses mean nothing to the host.
func (d *Device) Reserve(device.MemoryKind, int64) (*device.Memory, error) {
	return nil, errors.ErrUnsupported
}

// Open implements [device.Device]. It refuses, as no other process has such a device.
func (d *Device) Open([]byte, int64) (*device.Memory, error) { return nil, errors.ErrUnsupported }

// WrapQueue implements [device.Device]. It refuses, as there is no CUDA.
func (d *Device) WrapQueue(uintptr) (device.Queue, error) { return nil, errors.ErrUnsupported }

// Allocated implements [device.Device].
func (d *Device) Allocated() (int64, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.memory.pooled, nil
}

// Reclaim implements [device.Device]. The pool keeps no unused memory.
func (d *Device) Reclaim() int64 { return 0 }

// Profile implements [device.Device]. No profiler can be attached.
func (d *Device) Profile(bool) error { return nil }
