package host

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/host/pack"
)

// Mirror is linked data that stays on a device. Its device keeps it until it is freed, since launches find it by the
// addresses of the data, and the program need not hold it.
type Mirror struct {
	device *Device
	root   any

	mutex   sync.Mutex // guards current
	current *mirrored  // nil once it is freed
}

// mirrored is one copy of a mirror's data.
type mirrored struct {
	packed *pack.Mirror
	uses   []*allocation // the copy's own memory, and then that of the buffers in the data
}

var errNoMirror = errors.New("the mirror is nil, or was not made by NewMirror")

// NewMirror copies all that root leads to.
func NewMirror(d *Device, root any) (*Mirror, error) {
	const doing = "making a mirror"
	switch {
	case d == nil:
		return nil, failure(errNoDevice, doing)
	case root == nil:
		return nil, failure(errors.New("the data is nil"), doing)
	}
	m := &Mirror{device: d, root: root}
	if err := m.send(); err != nil {
		return nil, failure(err, doing)
	}
	return m, nil
}

// send makes a copy of the data as it is now, which takes the place of any earlier one.
func (m *Mirror) send() error {
	d, old := m.device, m.current
	var args arguments
	defer args.release()
	var others outside
	others.begin(&args, nil, d, nil)
	others.mirrors = slices.DeleteFunc(slices.Clone(others.mirrors), old.is)

	packed, err := pack.NewMirror(m.root, &others, d.properties.Simulated)
	if err != nil {
		return err
	}
	size := packed.Size()
	if d.properties.Simulated { // then the memory only serves to order the work
		size = 0
	} else if size > d.properties.Memory {
		return tooLarge(size, packed.Parts(1), device.ErrOutOfMemory)
	}
	fill := func(q device.Queue, a *allocation) error {
		return packed.Send(uint64(a.address), &mover{queue: q, device: d})
	}

	// If the same memory can serve, the graphs that use the mirror stay valid.
	var memory *allocation
	if old != nil && packed.HasLayoutOf(old.packed) {
		memory = old.uses[0]
		err = d.submit(nil, append(old.uses[:1:1], args.uses...), func(q device.Queue) error { return fill(q, memory) })
	} else if memory, err = d.allocate(nil, size, fill); size == 0 && err == nil {
		err = packed.Send(uint64(memory.address), nil)
	}
	if err != nil {
		return tooLarge(size, packed.Parts(1), err)
	}

	m.current = &mirrored{packed: packed, uses: append([]*allocation{memory}, args.uses...)}
	packed.Owner = m.current
	d.replaceMirror(old, packed)
	if old != nil && old.uses[0] != memory {
		return old.uses[0].free()
	}
	return nil
}

func (m *mirrored) is(packed *pack.Mirror) bool { return m != nil && m.packed == packed }

// replaceMirror changes the list that launches look in. Either may be nil.
func (d *Device) replaceMirror(old *mirrored, packed *pack.Mirror) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	all := slices.DeleteFunc(slices.Clone(*cmp.Or(d.mirrors.Load(), new([]*pack.Mirror))), old.is)
	if packed != nil {
		all = append(all, packed)
	}
	d.mirrors.Store(&all)
}

// with does some work on a mirror that has not been freed.
func (m *Mirror) with(doing string, work func() error) error {
	if m == nil || m.device == nil {
		return failure(errNoMirror, doing)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.current == nil {
		return failure(ErrFreed, doing)
	}
	return failure(work(), doing)
}

// Refresh copies the data to the device again.
func (m *Mirror) Refresh() error { return m.with("refreshing a mirror", m.send) }

// Fetch copies to the host what kernels have changed.
func (m *Mirror) Fetch() error {
	return m.with("fetching a mirror", func() error {
		return m.device.submit(nil, m.current.uses[:1], func(q device.Queue) error {
			if err := device.Drain(q); err != nil {
				return err
			}
			return m.current.packed.Receive(&mover{queue: q, device: m.device})
		})
	})
}

// Free ends the mirror. It does not wait for the work that is queued on it.
func (m *Mirror) Free() error {
	return m.with("freeing a mirror", func() error {
		old := m.current
		m.current, m.root = nil, nil
		m.device.replaceMirror(old, nil)
		return old.uses[0].free()
	})
}
