package pack

import (
	"math"
	"math/bits"

	"github.com/weft-gpu/weft/internal/abi/reach"
)

// visited is the set of objects that hold links, by address and shape. Unlike in a map, a slot can be
// fetched ahead of its use, and the collector need not look into it.
type visited struct {
	slots    []visit // a power of two of them, of which at most half are taken
	count    int
	expected int // the count of an earlier launch

	shapes     map[*reach.Shape]uint16 // the number of each, from 1
	lastShape  *reach.Shape
	lastNumber uint16
}

type visit struct {
	address uintptr // 0 in a free slot
	object  int32
	shape   uint16
	flags   flags // those of the object, or fewer
}

const minSlots = 64

// slot returns the slot that has an object, or else the free one in which it belongs.
func (v *visited) slot(address uintptr, shape *reach.Shape) *visit {
	if 2*v.count >= len(v.slots) {
		v.grow()
	}
	number := v.numberOf(shape)
	for i := v.first(address); ; i = (i + 1) & (len(v.slots) - 1) {
		s := &v.slots[i]
		if s.address == 0 || s.address == address && s.shape == number {
			return s
		}
	}
}

func (v *visited) numberOf(shape *reach.Shape) uint16 {
	if shape != v.lastShape {
		if v.shapes[shape] == 0 {
			if len(v.shapes) == math.MaxUint16 {
				panic("weft: internal error: the data has more types than a program can")
			}
			put(&v.shapes, shape, uint16(len(v.shapes)+1))
		}
		v.lastShape, v.lastNumber = shape, v.shapes[shape]
	}
	return v.lastNumber
}

func (v *visited) first(address uintptr) int {
	const golden = 0x9e3779b97f4a7c15 // 2^64 divided by the golden ratio, which spreads even strides evenly
	return int(uint64(address) * golden >> (64 - bits.TrailingZeros(uint(len(v.slots)))))
}

func (v *visited) fill(s *visit, with visit, shape *reach.Shape) {
	if s.address == 0 {
		v.count++
	}
	with.shape = v.numberOf(shape)
	*s = with
}

func (v *visited) grow() {
	old := v.slots
	size := max(minSlots, 2*len(old))
	if v.count >= minHinted {
		size = max(size, 2<<bits.Len(uint(v.expected)))
	}
	v.slots = make([]visit, size)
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
	clear(v.shapes)
	v.count, v.lastShape = 0, nil
}
