package pack

import (
	"slices"
	"unsafe"
)

// Mover copies between the host and a device. Upload is done with the host's memory when it returns, and Download waits.
type Mover interface {
	Upload(address uint64, host []byte) error
	Download(host []byte, address uint64) error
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
		if !p.spans[i].goesStraight() {
			continue
		}
		if err := p.sendStraight(int(i), mover); err != nil {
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
func (p *Packer) copySpans(from, to int) {
	for i := from; i < to; i++ {
		if s := &p.spans[i]; !s.goesStraight() {
			copyUnwatched(p.image[s.place:], s.bytes())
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
