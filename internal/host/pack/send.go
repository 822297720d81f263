package pack

import (
	"bytes"
	"slices"
	"unsafe"
)

// Mover copies between the host and a device. Upload is done with the host's memory when it returns, and Download waits.
type Mover interface {
	Upload(address uint64, host []byte) error
	Download(host []byte, address uint64) error
}

// spare is a part of a large slice past its length, as it was sent. Another goroutine may own it, so only the bytes
// that the kernel has changed come back.
type spare struct {
	host, sent []byte
	place      int64
}

// Send copies the data to a piece of the device's memory, and points the frame at it.
func (p *Packer) Send(base uint64, mover Mover) error {
	p.Point(base)
	if p.imageSize > 0 {
		p.buildImage()
		if !p.Native {
			p.hashMaps()
		}
		if err := mover.Upload(base, p.image); err != nil {
			return err
		}
	}
	for _, i := range p.placed {
		s := &p.spans[i]
		if !s.goesStraight() {
			continue
		}
		if err := p.sendStraight(s, mover); err != nil {
			return err
		}
	}
	return nil
}

func (p *Packer) buildImage() {
	p.image = slices.Grow(p.image[:0], int(p.imageSize))[:p.imageSize]
	inParallel(p, len(p.spans), (*Packer).copySpans)
	inParallel(p, len(p.edges), (*Packer).pointEdges)
}

// copySpans also copies the fields that the kernel does not touch, and that other goroutines are free to change.
//
//go:norace
func (p *Packer) copySpans(from, to int) {
	for i := from; i < to; i++ {
		if s := &p.spans[i]; !s.goesStraight() {
			copy(p.image[s.place:], s.bytes())
		}
	}
}

// pointEdges may write a word twice, where objects overlap, but then with the same value.
//
//go:norace
func (p *Packer) pointEdges(from, to int) {
	for i := from; i < to; i++ {
		if e := &p.edges[i]; e.from != inFrame {
			*(*uint64)(unsafe.Pointer(&p.image[p.places[e.from]+e.at])) = p.wordOf(e)
		}
	}
}

func (p *Packer) sendStraight(s *span, mover Mover) error {
	if err := mover.Upload(p.base+uint64(s.place), s.bytes()); err != nil {
		return err
	}
	var err error
	p.eachWrittenRun(s, func(o *object) extent { return extent{o.owned, o.size} }, func(run extent) {
		part := spare{host: s.bytes()[run.start:run.end], place: s.place + run.start}
		part.sent = bytes.Clone(part.host)
		p.spares = append(p.spares, part)
		if err == nil { // again, since it may have changed in between
			err = mover.Upload(p.base+uint64(part.place), part.sent)
		}
	})
	return err
}

// eachWrittenRun calls visit with the offsets in a span that are in some part of an object which may be written.
func (p *Packer) eachWrittenRun(s *span, partOf func(o *object) extent, visit func(run extent)) {
	var parts []extent
	for _, each := range p.order[s.first:s.end] {
		o := &p.objects[each.object]
		if part, shift := partOf(o), p.places[each.object]-s.place; o.flags&isWritten != 0 && part.start < part.end {
			parts = append(parts, extent{part.start + shift, part.end + shift})
		}
	}
	slices.SortFunc(parts, func(a, b extent) int { return int(a.start - b.start) })

	for len(parts) > 0 {
		run := parts[0]
		for parts = parts[1:]; len(parts) > 0 && parts[0].start <= run.end; parts = parts[1:] {
			run.end = max(run.end, parts[0].end)
		}
		visit(run)
	}
}
