package pack

import (
	"unsafe"
)

// Outside is what the host knows of the memory that a device reaches already. It sees to it that whatever it answers
// for stays until the launch is over.
type Outside interface {
	// Buffer returns the elements of a *weft.Buffer.
	Buffer(buffer unsafe.Pointer) (Elems, error)

	// Mapped returns the device's address for some plain data of the host, if the kernel is to use that in place.
	Mapped(host []byte) (address uint64, ok bool)
	// IsMapped is Mapped for memory that the kernel does not get.
	IsMapped(host []byte) bool

	// Mirrors returns those of the device. Use is called for each that the kernel reaches.
	Mirrors() []*Mirror
	Use(m *Mirror) error

	// NameAt returns the name of the argument that lies at some offset of the frame, for an error.
	NameAt(offset int64) string
}

// Elems is the elements of a buffer.
type Elems struct {
	Address uint64
	Len     int
	Size    int64 // in bytes
}

// resident is memory that the kernel reaches in place.
type resident struct {
	address uint64
	size    int64
	host    unsafe.Pointer // nil unless the host reaches it too
	written bool
	isParam bool
}

// AddResident adds memory of the device, which the kernel has as a parameter.
func (p *Packer) AddResident(address uint64, size int64, written bool) {
	p.residents = append(p.residents, resident{address: address, size: size, written: written, isParam: true})
}

// residentAt returns the device's address for a target that is not to be copied.
func (p *Packer) residentAt(at spot, t *target) (address uint64, ok bool) {
	address, ok = p.inMirror(at, t)
	if !ok && t.shape.IsPlain() {
		address, ok = p.Outside.Mapped(bytesAt(t.host, t.size))
	}
	if ok {
		p.residents = append(roomy(p.residents, 0), resident{
			address: address, size: t.size, host: t.host,
			written: t.flags&isWritten != 0, isParam: t.flags&isParam != 0,
		})
	}
	return address, ok
}

// residentsAreDistinct reports whether no parameter has resident memory in common with another link, where either may
// write it.
func (p *Packer) residentsAreDistinct() bool {
	for i := range p.residents {
		param := &p.residents[i]
		if !param.isParam {
			continue
		}
		for k := range p.residents {
			other := &p.residents[k]
			overlaps := param.address < other.address+uint64(other.size) && other.address < param.address+uint64(param.size)
			if k != i && overlaps && (param.written || other.written) {
				return false
			}
		}
	}
	return true
}
