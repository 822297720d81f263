package host

import (
	"github.com/weft-gpu/weft/internal/device"
)

// mover makes the copies of a launch or a mirror. It implements pack.Mover.
type mover struct {
	queue  device.Queue
	device *Device
	log    *launchLog
}

// minDirectCopy is the size from which it pays to ask whether the host's memory is pinned.
const minDirectCopy = 64 << 10

// pinned returns the device's address for pinned memory, which it can copy without a stop on the way. Only calls that
// wait copy such memory, so it stays as it is until that is done.
func (m *mover) pinned(host []byte) (address device.Ptr, ok bool) {
	if len(host) < minDirectCopy {
		return 0, false
	}
	b := m.device.findMapped(host)
	if b == nil || !b.memory.pinned {
		return 0, false
	}
	return b.address(), true
}

func (m *mover) Upload(address uint64, host []byte) error {
	defer m.log.sent(len(host), m.log.now())
	if source, ok := m.pinned(host); ok {
		return m.queue.Copy(device.Ptr(address), source, int64(len(host)), m.device.backend)
	}
	return m.queue.Upload(device.Ptr(address), host)
}

func (m *mover) Download(host []byte, address uint64) error {
	defer m.log.received(len(host), m.log.now())
	target, ok := m.pinned(host)
	if !ok {
		return m.queue.Download(host, device.Ptr(address))
	}
	if err := m.queue.Copy(target, device.Ptr(address), int64(len(host)), m.device.backend); err != nil {
		return err
	}
	return device.Drain(m.queue)
}

// hostMover is a mover whose device is some of the host's own memory.
type hostMover []byte

func (m hostMover) Upload(address uint64, host []byte) error {
	copy(m[uintptr(address)-hostAddress(m):], host)
	return nil
}

func (m hostMover) Download(host []byte, address uint64) error {
	copy(host, m[uintptr(address)-hostAddress(m):])
	return nil
}
