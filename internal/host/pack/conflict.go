package pack

import (
	"fmt"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi/reach"
)

// eachNewPart calls visit for the objects of a span, each with the offset from which it has elements that no earlier
// one of its shape has.
func (p *Packer) eachNewPart(s *span, visit func(index int32, from int64)) {
	if s.end-s.first == 1 {
		visit(p.order[s.first].object, 0)
		return
	}
	covering := map[*reach.Shape]*object{} // the one that ends last
	for _, each := range p.order[s.first:s.end] {
		o := &p.objects[each.object]
		var from int64
		if other := covering[o.shape]; other != nil && int64(o.start()-other.start())%o.shape.Size == 0 {
			from = max(0, int64(other.end())-int64(o.start()))
		}
		if from < o.size {
			covering[o.shape] = o
			visit(each.object, from)
		}
	}
}

// eachLink calls visit for the links of an object from some offset on, each with its own offset.
func (p *Packer) eachLink(o *object, from int64, visit func(link *reach.Link, at int64)) {
	for at := from; at < o.size && !o.shape.IsPlain(); at += o.shape.Size {
		p.eachLinkOf(o.shape, at, visit)
	}
}

func (p *Packer) eachLinkOf(shape *reach.Shape, start int64, visit func(link *reach.Link, at int64)) {
	for i := range shape.Links {
		link := &shape.Links[i]
		if link.Kind != reach.Array {
			visit(link, start+link.Offset)
			continue
		}
		elem := &p.Shapes[link.Elem]
		for k := int64(0); k < link.Len && !elem.IsPlain(); k++ {
			p.eachLinkOf(elem, start+link.Offset+k*elem.Size, visit)
		}
	}
}

// meaning is what a word is taken for. Each has another form on the device.
type meaning uint8

const (
	asNumber meaning = iota
	asAnyLink
	asAddress
	asType
	asFunc
	asBuffer
	asMap
)

func meaningOf(kind reach.Kind) meaning {
	switch kind {
	case reach.Interface:
		return asType
	case reach.Func:
		return asFunc
	case reach.Buffer:
		return asBuffer
	case reach.Map:
		return asMap
	case reach.Opaque:
		return asAnyLink
	}
	return asAddress
}

func (m meaning) agreesWith(other meaning) bool {
	return m == other || min(m, other) == asAnyLink
}

// checkTypes refuses a span in which one object has a link where another has something else, as package unsafe allows.
// The copy could be right for only one of them.
func (p *Packer) checkTypes(s *span) {
	type claim struct {
		object  int32 // counted from 1
		meaning meaning
	}
	origin := s.start() / reach.WordSize
	claims := make([]claim, (s.limit()-1)/reach.WordSize-origin+1)
	var own []meaning

	p.eachNewPart(s, func(index int32, from int64) {
		o := &p.objects[index]
		if o.shape == placeholder {
			return
		}
		first := (o.start() + uintptr(from)) / reach.WordSize
		own = append(own[:0], make([]meaning, (o.end()-1)/reach.WordSize-first+1)...)
		p.eachLink(o, from, func(link *reach.Link, at int64) {
			word := (at - from) / reach.WordSize
			own[word] = meaningOf(link.Kind)
			if link.Kind == reach.Interface {
				own[word+1] = asAnyLink
			}
		})

		for i, m := range own {
			earlier := &claims[first-origin+uintptr(i)]
			if earlier.object == 0 || earlier.meaning.agreesWith(m) {
				*earlier = claim{object: index + 1, meaning: max(m, earlier.meaning)}
				continue
			}
			// Go keeps the zero values of all types in one place, where they are never written.
			word := unsafe.Add(s.host, int64((first+uintptr(i))*reach.WordSize)-int64(s.start()))
			if s.flags&isWritten != 0 || *(*uintptr)(word) != 0 {
				p.failTypes(index, earlier.object-1)
				return
			}
		}
	})
}

func (p *Packer) failTypes(one, other int32) {
	if p.err == nil {
		p.fail(p.pathOf(one), fmt.Errorf("is memory of type %s, which %s has as %s; "+
			"memory that holds pointers must keep one type", p.objects[one].shape.Name, p.pathOf(other), p.objects[other].shape.Name))
	}
}

// checkReads finds out whether the kernel may write what the host has loaded for it.
func (p *Packer) checkReads() {
	for _, r := range p.reads {
		start, end := uintptr(r.host), uintptr(r.host)+uintptr(r.size)
		for i := p.spanFrom(start); i < len(p.spans) && p.spans[i].start() < end; i++ {
			s := &p.spans[i]
			if s.flags&isWritten == 0 {
				continue
			}
			for _, each := range p.order[s.first:s.end] {
				if o := &p.objects[each.object]; o.flags&isWritten != 0 && o.start() < end && start < o.end() {
					p.MustReadInPlace = true
					return
				}
			}
		}
	}
}
