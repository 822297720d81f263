package pack

import (
	"slices"
	"sort"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi/reach"
)

// layout says where the objects go in the device's piece of memory. That has three parts, in this order: what is in
// the image and is only read, what is in the image and may be written, and what goes straight from the host.
type layout struct {
	order  []sorted // the objects, by address
	spans  []span   // by address
	placed []int32  // the indices of the spans, by place

	writtenStart, imageSize, size int64

	base   uint64 // of the piece
	image  []byte
	spares []spare
}

// span is a run of the host's memory that objects cover without a gap.
type span struct {
	host       unsafe.Pointer
	size       int64
	place      int64
	first, end int32 // its objects, in order
	flags      flags // of any of them
	hasLinks   bool
}

func (s *span) start() uintptr { return uintptr(s.host) }
func (s *span) limit() uintptr { return uintptr(s.host) + uintptr(s.size) }
func (s *span) bytes() []byte  { return bytesAt(s.host, s.size) }

// minStraight is the size from which plain data gets a copy of its own, which saves copying it into the image.
const minStraight = 64 << 10

func (s *span) goesStraight() bool { return !s.hasLinks && s.size >= minStraight }

// The parts of a piece.
const (
	readPart = iota
	writtenPart
	straightPart
	numParts
)

func (s *span) part() int {
	switch {
	case s.goesStraight():
		return straightPart
	case s.flags&isWritten != 0:
		return writtenPart
	}
	return readPart
}

// Place gives each object its place, after the walk. It refuses data that no layout could serve.
func (p *Packer) Place() error {
	p.checkMirrorReads()
	if len(p.objects) == 0 {
		return nil
	}
	p.findSpans()
	for i := range p.spans {
		if s := &p.spans[i]; s.hasLinks && s.end-s.first > 1 {
			p.checkTypes(s)
		}
	}
	p.checkReads()

	p.placed = slices.Grow(p.placed, len(p.spans))
	for part := range numParts {
		switch part {
		case writtenPart:
			p.size = alignUp(p.size, reach.WordSize)
			p.writtenStart = p.size
		case straightPart:
			p.imageSize = p.size
		}
		for i := range p.spans {
			if p.spans[i].part() == part {
				p.placeSpan(&p.spans[i])
				p.placed = append(p.placed, int32(i))
			}
		}
	}
	return p.err
}

func (p *Packer) findSpans() {
	p.order = slices.Grow(p.order, len(p.objects))
	for i := range p.objects {
		p.order = append(p.order, sorted{address: p.objects[i].start(), object: int32(i)})
	}
	p.order = sortByAddress(p.order)

	p.spans = slices.Grow(p.spans, len(p.objects))
	var last *span
	for i, each := range p.order {
		o := &p.objects[each.object]
		if last == nil || o.start() >= last.limit() {
			p.spans = append(p.spans, span{host: o.host, first: int32(i)})
			last = &p.spans[len(p.spans)-1]
		}
		last.size = max(last.size, int64(o.end()-last.start()))
		last.end = int32(i + 1)
		last.flags |= o.flags
		last.hasLinks = last.hasLinks || !o.shape.IsPlain()
	}
}

// bufferAlignment is that of a buffer, so that a large slice is as fast.
const bufferAlignment = 256

func (p *Packer) placeSpan(s *span) {
	alignment := int64(reach.WordSize)
	if s.size >= bufferAlignment && s.flags&isSlice != 0 {
		alignment = bufferAlignment
	} else if s.flags&isParam != 0 {
		alignment = vectorAlignment
	}
	s.place = alignUp(p.size, alignment)

	// A wider type may lie inside, such as a []float64 in a []byte that starts at an odd address. It stays aligned only
	// if the span starts as far from a multiple of 8 as it does on the host.
	if s.end-s.first > 1 {
		s.place += int64(s.start() % reach.WordSize)
	}
	p.size = s.place + s.size

	// An empty slice may point just past the span, and must not be taken for one into the next.
	if p.MovesLinks && s.flags&isSlice != 0 {
		p.size++
	}
	for _, each := range p.order[s.first:s.end] {
		p.objects[each.object].place = s.place + int64(each.address-s.start())
	}
}

func alignUp(n, alignment int64) int64 { return (n + alignment - 1) &^ (alignment - 1) }

// Size returns the bytes of the device's memory that the data takes.
func (p *Packer) Size() int64 { return p.size }

// spanFrom returns the index of the first span that ends after an address of the host.
func (l *layout) spanFrom(address uintptr) int {
	return sort.Search(len(l.spans), func(i int) bool { return l.spans[i].limit() > address })
}

// Point points the frame at the copies, for a piece at some address. It may be called again with another.
func (p *Packer) Point(base uint64) {
	p.base = base
	for i := range p.edges {
		if e := &p.edges[i]; e.from == inFrame {
			p.setWord(e.at, p.wordOf(e))
		}
	}
}

func (p *Packer) wordOf(e *edge) uint64 {
	if e.to == constant {
		return e.word
	}
	return p.base + uint64(p.objects[e.to].place)
}

// IsAligned reports whether every pointer that the kernel has as a parameter is a multiple of 16, after Point.
func (p *Packer) IsAligned() bool {
	var all uint64
	for i := range p.Entries {
		all |= p.word(p.Entries[i].Address())
	}
	for i := range p.residents {
		if p.residents[i].isParam {
			all |= p.residents[i].address
		}
	}
	for i := range p.edges {
		if e := &p.edges[i]; e.from == inFrame && e.to != constant {
			all |= p.wordOf(e)
		}
	}
	return all%vectorAlignment == 0
}

// IsDistinct reports whether no memory that may be written is reached both through a parameter and in another way.
func (p *Packer) IsDistinct() bool {
	for i := range p.spans {
		s := &p.spans[i]
		hasSeveralWays := s.end-s.first > 1 || s.flags&isShared != 0
		if s.flags&isParam != 0 && s.flags&isWritten != 0 && hasSeveralWays {
			return false
		}
	}
	return p.residentsAreDistinct()
}
