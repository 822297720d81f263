package sim

import (
	"fmt"
	"os"
	"unsafe"

	"github.com/weft-gpu/weft/internal/backend"
)

// HostMemory returns the bytes of memory that the process may use, or a guess where the system does not say.
func HostMemory() int64 {
	limit := int64(16 << 30)
	var n int64
	if text, err := os.ReadFile("/proc/meminfo"); err == nil {
		if _, err := fmt.Sscanf(string(text), "MemTotal: %d kB", &n); err == nil {
			limit = n << 10
		}
	}
	if text, err := os.ReadFile("/sys/fs/cgroup/memory.max"); err == nil {
		if _, err := fmt.Sscan(string(text), &n); err == nil {
			limit = min(limit, n)
		}
	}
	return limit
}

// alignment is that of a GPU's allocations.
const alignment = 256

// alloc refuses what the machine cannot hold, since Go would end the process.
func (d *Device) alloc(size int64) (backend.Ptr, []byte, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if size > d.properties.Memory-d.used-alignment {
		return 0, nil, backend.ErrOutOfMemory
	}
	memory := make([]byte, size+alignment)
	start := backend.Ptr(uintptr(unsafe.Pointer(&memory[0])))
	p := (start + alignment - 1) &^ (alignment - 1)
	d.allocated[p], d.used = memory, d.used+int64(len(memory))
	return p, memory[p-start:][:size], nil
}

func (d *Device) free(p backend.Ptr) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.used -= int64(len(d.allocated[p]))
	delete(d.allocated, p)
}

func (q *queue) Alloc(size int64) (backend.Ptr, error) {
	p, _, err := q.device.alloc(size)
	return p, err
}

func (q *queue) Free(p backend.Ptr) error {
	q.add(func() { q.device.free(p) })
	return nil
}

// Reserve implements [backend.Device].
func (d *Device) Reserve(kind backend.MemoryKind, size int64) (*backend.Memory, error) {
	if kind == backend.Shareable && size <= d.properties.Memory {
		return share(size)
	}
	p, host, err := d.alloc(size)
	return &backend.Memory{Address: p, Host: host, Release: func() error { d.free(p); return nil }}, err
}

// Allocated implements [backend.Device].
func (d *Device) Allocated() (int64, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.used, nil
}
