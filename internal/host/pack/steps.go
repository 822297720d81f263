package pack

import (
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/reach"
)

// read is bytes that the host has loaded in the kernel's stead.
type read struct {
	host unsafe.Pointer
	size int64
}

// Follow fills the frame by the plan's steps.
func (p *Packer) Follow(facts *abi.Facts) error {
	for i := range p.Steps {
		step := &p.Steps[i]
		from := pointerAt(p.inFrameAt(step.From))
		switch {
		case step.Op == reach.Locate && p.Addresses != nil:
			p.setWord(step.To, uint64(uintptr(p.Addresses[step.Variable])))
		case from == nil:
		case step.Op == reach.Capture:
			p.capture(step, from)
		case p.Native && step.Assumed:
		case step.Op == reach.Load:
			p.load(step, from)
		case step.Op == reach.Open && !p.Native:
			p.open(step, from, facts.Writes(step.To))
		}
	}
	return p.err
}

func (p *Packer) capture(step *reach.Step, value unsafe.Pointer) {
	c, err := p.closureOf(step.Func, value)
	if err != nil {
		p.fail(step.Path, err)
		return
	}
	for i := range c.places {
		p.setWord(step.To+int64(i)*reach.WordSize, uint64(uintptr(c.places[i].Address(value))))
	}
	p.bound = append(p.bound, c)
	p.boundAt = append(p.boundAt, value)
}

func (p *Packer) load(step *reach.Step, from unsafe.Pointer) {
	source := unsafe.Add(from, step.Offset)
	into := p.Frame[step.To:][:step.Size]
	if step.Assumed {
		if m, span := p.mirrorOf(source, step.Size); m != nil {
			p.loadFromMirror(into, source, step.IsLink, m, span)
			return
		}
		if !step.IsLink && p.Outside.IsMapped(bytesAt(source, step.Size)) { // where earlier work may be writing it
			p.MustReadInPlace = true
		}
		p.reads = append(p.reads, read{host: source, size: step.Size})
	}
	copy(into, bytesAt(source, step.Size))
}

func (p *Packer) open(step *reach.Step, buffer unsafe.Pointer, written bool) {
	elems, err := p.Outside.Buffer(buffer)
	if err != nil {
		p.fail(step.Path, err)
		return
	}
	p.setWord(step.To, elems.Address)
	p.setWord(step.To+reach.WordSize, uint64(elems.Len))
	p.AddResident(elems.Address, elems.Size, written)
}
