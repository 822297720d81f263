package pack

import (
	"math/bits"

	"github.com/weft-gpu/weft/internal/abi/reach"
)

// visited is the set of objects that hold links, by address and shape. It takes about half the time of a map, and the
// collector need not look into it.
type visited struct {
	slots []visit // a power of two of them, of which at most half are taken
	count int
}

type visit struct {
	address uintptr // 0 in a free slot
	object  int32
}

const minSlots = 64

// slot returns the slot that has an object, or else the free one in which it belongs.
func (v *visited) slot(address uintptr, shape *reach.Shape, objects []object) *visit {
	if 2*v.count >= len(v.slots) {
		v.grow()
	}
	for i := v.first(address); ; i = (i + 1) & (len(v.slots) - 1) {
		s := &v.slots[i]
		if s.address == 0 || s.address == address && objects[s.object].shape == shape {
			return s
		}
	}
}

func (v *visited) first(address uintptr) int {
	const golden = 0x9e3779b97f4a7c15 // 2^64 divided by the golden ratio, which spreads even strides evenly
	return int(uint64(address) * golden >> (64 - bits.TrailingZeros(uint(len(v.slots)))))
}

func (v *visited) fill(s *visit, address uintptr, object int32) {
	if s.address == 0 {
		v.count++
	}
	*s = visit{address: address, object: object}
}

func (v *visited) grow() {
	old := v.slots
	v.slots = make([]visit, max(minSlots, 4*len(old)))
	for _, s := range old {
		if s.address == 0 {
			continue
		}
		i := v.first(s.address)
		for v.slots[i].address != 0 {
			i = (i + 1) & (len(v.slots) - 1)
		}
		v.slots[i] = s
	}
}

func (v *visited) clear() {
	if len(v.slots) > 16*max(v.count, minSlots) { // clearing would take longer than a launch like the last
		v.slots = nil
	} else if v.count > 0 {
		clear(v.slots)
	}
	v.count = 0
}
