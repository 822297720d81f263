package emulate

import (
	"encoding/binary"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// The upper half of an address is the number of a region. No number is used twice, so neither a freed allocation nor
// a neighbour can be reached by mistake.
const (
	regionShift = 32
	offsetMask  = 1<<regionShift - 1

	sharedRegion = 1 // the cluster's shared memory
	localRegion  = 2 // the thread's frames
	firstRegion  = 16

	sharedWindow = sharedRegion << regionShift
	localWindow  = localRegion << regionShift
)

// region is one allocation in global memory.
type region struct {
	data     []byte
	start    uint64 // the lower half of the address of data
	readOnly bool
	pooled   bool
}

// memory is a device's global memory.
type memory struct {
	regions []region
	pooled  int64 // bytes
}

func (m *memory) add(r region) (address uint64) {
	if r.pooled {
		m.pooled += int64(len(r.data))
	}
	m.regions = append(m.regions, r)
	return uint64(len(m.regions)-1)<<regionShift + r.start
}

func (m *memory) remove(address uint64) {
	r := &m.regions[address>>regionShift]
	if r.pooled {
		m.pooled -= int64(len(r.data))
	}
	*r = region{}
}

// find returns nil unless the bytes are all in one region.
func (m *memory) find(address, size uint64) (bytes []byte, readOnly bool) {
	if address>>regionShift >= uint64(len(m.regions)) {
		return nil, false
	}
	r := &m.regions[address>>regionShift]
	return within(r.data, address&offsetMask-r.start, size), r.readOnly
}

// within returns a part of data, or nil if it has no such part.
func within(data []byte, offset, size uint64) []byte {
	if length := uint64(len(data)); offset > length || size > length-offset {
		return nil
	}
	return data[offset : offset+size]
}

// access says what is done with memory.
type access bool

const (
	reading access = false
	writing access = true
)

// bytes returns the memory that an instruction reads or writes, and fails if it may not.
func (t *thread) bytes(space ir.AddressSpace, address, size, align uint64, how access) []byte {
	if address&(align-1) != 0 {
		t.failf("the address %#x is not a multiple of %d", address, align)
	}
	switch number := address >> regionShift; {
	case space == ir.SharedSpace:
		return t.sharedBytes(t.block, address, size, how)
	case space == ir.AnySpace && number == sharedRegion:
		b, there := t.locate(address & offsetMask)
		return t.sharedBytes(b, there, size, how)
	case space == ir.AnySpace && number == localRegion:
		bytes := within(t.local, address&offsetMask, size)
		if bytes == nil {
			t.failf("the %d bytes at %#x are outside the thread's frames", size, address)
		}
		return bytes
	}

	bytes, readOnly := t.block.launch.memory.find(address, size)
	if bytes == nil {
		t.failf("the %d bytes at %#x are outside every allocation", size, address)
	}
	if readOnly && how == writing {
		t.failf("the memory at %#x is read-only", address)
	}
	return bytes
}

// get reads a number of 1, 2, 4 or 8 bytes.
func get(bytes []byte) uint64 {
	switch len(bytes) {
	case 1:
		return uint64(bytes[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(bytes))
	case 4:
		return uint64(binary.LittleEndian.Uint32(bytes))
	}
	return binary.LittleEndian.Uint64(bytes)
}

// put is the inverse of get.
func put(bytes []byte, x uint64) {
	switch len(bytes) {
	case 1:
		bytes[0] = byte(x)
	case 2:
		binary.LittleEndian.PutUint16(bytes, uint16(x))
	case 4:
		binary.LittleEndian.PutUint32(bytes, uint32(x))
	default:
		binary.LittleEndian.PutUint64(bytes, x)
	}
}

// fillWithJunk makes NaNs of any format, or -1.
func fillWithJunk(bytes []byte) {
	if len(bytes) == 0 {
		return
	}
	bytes[0] = 0xFF
	for done := 1; done < len(bytes); done *= 2 {
		copy(bytes[done:], bytes[:done])
	}
}

func alignUp(n, align uint64) uint64 { return (n + align - 1) &^ (align - 1) }
