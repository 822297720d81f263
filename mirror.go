package weft

import "github.com/weft-gpu/weft/internal/host"

// Mirror is a copy of Go data that stays on a device, so that loops and kernels need not copy it each time.
// They go on using the data's own pointers and slices: whatever leads into a mirror leads to the copy.
//
// Code on the device may change the copy's numbers, but not its pointers, slices, strings or interfaces.
// The two sides agree only after [Mirror.Refresh] or [Mirror.Fetch]. Without a GPU they are the same memory.
// Its methods are safe for concurrent use.
type Mirror host.Mirror

func (m *Mirror) impl() *host.Mirror { return (*host.Mirror)(m) }

// NewMirror copies all that root leads to, which is usually a pointer or a slice. The mirror lasts until it is freed.
func NewMirror(dev *Device, root any) (*Mirror, error) {
	m, err := host.NewMirror(dev.impl(), root)
	return (*Mirror)(m), err
}

// Refresh copies the host's data to the device again, after the work that is queued on the mirror.
// The graphs that use it stay valid if the data has the same objects as before.
func (m *Mirror) Refresh() error { return m.impl().Refresh() }

// Fetch waits for the work that is queued on the mirror, and copies to the host what the device has changed.
func (m *Mirror) Fetch() error { return m.impl().Fetch() }

// Free ends the mirror, and drops the changes that have not been fetched. Launches copy the data again afterwards.
func (m *Mirror) Free() error { return m.impl().Free() }
