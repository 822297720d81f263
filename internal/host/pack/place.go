package pack

import (
	"math"
	"runtime"
	"slices"
	"sort"
	"sync"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi/reach"
)

// layout says where the objects go in the device's piece of memory. That has three parts, in this order: what is in
// the image and is only read, what is in the image and may be written, and what goes straight from the host.
type layout struct {
	order  []sorted // the objects, by address
	spans  []span   // by address
	places []int64  // of each object
	placed []int32  // the indices of the spans, by place

	writtenStart, imageSize, size int64

	base   uint64 // of the piece
	image  []byte
	doubts []doubt
}

// span is a run of the host's memory that objects cover without a gap.
type span struct {
	host       unsafe.Pointer
	size       int64
	place      int64
	first, end int32 // its objects, in order
	flags      flags // of any of them
}

func (s *span) start() uintptr { return uintptr(s.host) }
func (s *span) limit() uintptr { return uintptr(s.host) + uintptr(s.size) }
func (s *span) bytes() []byte  { return bytesAt(s.host, s.size) }

// minStraight is the size from which plain data gets a copy of its own, which saves copying it into the image.
const minStraight = 64 << 10

func (s *span) goesStraight() bool { return s.flags&hasLinks == 0 && s.size >= minStraight }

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
		if s := &p.spans[i]; s.flags&hasLinks != 0 && s.end-s.first > 1 {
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
		first := len(p.placed)
		for i := range p.spans {
			if p.spans[i].part() == part {
				p.placed = append(p.placed, int32(i))
			}
		}
		if p.learn != nil && len(p.standIns) > 0 {
			p.placeTablesLast(p.placed[first:])
		}
		for _, i := range p.placed[first:] {
			p.placeSpan(&p.spans[i])
		}
	}

	p.places = slices.Grow(p.places, len(p.objects))[:len(p.objects)]
	inParallel(p, len(p.spans), (*Packer).placeObjects)
	return p.err
}

// placeObjects does so for the spans from one index up to another.
func (p *Packer) placeObjects(from, to int) {
	for _, s := range p.spans[from:to] {
		for _, each := range p.order[s.first:s.end] {
			p.places[each.object] = s.place + int64(each.address-s.start())
		}
	}
}

// minParallel is the fewest items that are worth a goroutine.
const minParallel = 1 << 14

// inParallel divides n items among the cores.
func inParallel(p *Packer, n int, work func(p *Packer, from, to int)) {
	if n < 2*minParallel {
		work(p, 0, n)
		return
	}
	var group sync.WaitGroup
	parts := min(runtime.GOMAXPROCS(0), n/minParallel)
	for part := range parts {
		group.Go(func() { work(p, n*part/parts, n*(part+1)/parts) })
	}
	group.Wait()
}

func (p *Packer) findSpans() {
	p.order = slices.Grow(p.order, len(p.objects))
	for i := range p.objects {
		o := &p.objects[i]
		each := sorted{address: o.start(), object: int32(i), flags: o.flags}
		if o.size <= math.MaxUint16 {
			each.size = uint16(o.size)
		}
		p.order = append(p.order, each)
	}
	p.order = sortByAddress(p.order)

	p.spans = slices.Grow(p.spans, len(p.objects))
	var last *span
	for i, each := range p.order {
		if last == nil || each.address >= last.limit() {
			host := pointerAt(unsafe.Pointer(&each.address)) // which the object keeps alive
			p.spans = append(p.spans, span{host: host, first: int32(i)})
			last = &p.spans[len(p.spans)-1]
		}
		size := int64(each.size)
		if size == 0 {
			size = p.objects[each.object].size
		}
		last.size = max(last.size, int64(each.address-last.start())+size)
		last.end = int32(i + 1)
		last.flags |= each.flags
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
	if e.to < 0 {
		return p.constants[^e.to]
	}
	return p.base + uint64(p.places[e.to])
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
		if e := &p.edges[i]; e.from == inFrame && e.to >= 0 {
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
