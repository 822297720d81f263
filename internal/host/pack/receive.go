package pack

import (
	"bytes"
	"encoding/binary"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi/reach"
)

// receiver brings back what a kernel has written.
type receiver struct {
	*Packer
	mover Mover

	// after is the image from some place on, as the kernel has left it. Its links are put back as they were sent, once
	// they are among changes.
	after      []byte
	afterStart int64
	changes    []change

	knownOpaque map[uint64]unsafe.Pointer
	texts       map[[2]uint64]unsafe.Pointer // the device's own strings, by address and length
}

// change is a pointer to be stored in the host's memory. Holding both keeps them alive while others are overwritten.
type change struct {
	at    *unsafe.Pointer
	value unsafe.Pointer
}

// Receive copies back what the kernel has changed. If that has a link which the host cannot have, nothing is changed.
func (p *Packer) Receive(mover Mover) error {
	mayHaveChanged := func(span int) bool { return p.spans[span].flags&isWritten != 0 }
	return p.receive(mover, p.writtenStart, mayHaveChanged, nil)
}

// receive looks at the image from some place on. It calls keep, unless that is nil, with what the device has there.
func (p *Packer) receive(mover Mover, from int64, mayHaveChanged func(span int) bool, keep func([]byte)) error {
	r := receiver{Packer: p, mover: mover, afterStart: from, after: make([]byte, p.imageSize-from)}
	if len(r.after) > 0 {
		if err := mover.Download(r.after, p.base+uint64(from)); err != nil {
			return err
		}
	}
	var kept []byte
	if keep != nil {
		kept = bytes.Clone(r.after)
	}

	for i := range p.spans {
		if s := &p.spans[i]; s.flags&hasLinks != 0 && mayHaveChanged(i) && !bytes.Equal(r.sent(s), r.left(s)) {
			r.findChanges(s)
		}
	}
	if p.err != nil {
		return p.err
	}
	if err := r.receiveStraight(mayHaveChanged); err != nil {
		return err
	}

	for i := range p.spans {
		if s := &p.spans[i]; !s.goesStraight() && mayHaveChanged(i) {
			storeChanged(s.bytes(), r.sent(s), r.left(s))
		}
	}
	for _, c := range r.changes {
		*c.at = c.value
	}
	if keep != nil {
		keep(kept)
	}
	return nil
}

func (r *receiver) sent(s *span) []byte { return r.image[s.place:][:s.size] }
func (r *receiver) left(s *span) []byte { return r.after[s.place-r.afterStart:][:s.size] }

// storeChanged stores in host the bytes in which left differs from sent.
func storeChanged(host, sent, left []byte) {
	const block = 256 // most are unchanged, and quicker to compare whole
	for len(host) > 0 {
		n := min(len(host), block)
		if !bytes.Equal(sent[:n], left[:n]) {
			storeChangedWords(host[:n], sent, left)
		}
		host, sent, left = host[n:], sent[n:], left[n:]
	}
}

func storeChangedWords(host, sent, left []byte) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for len(host) > 0 {
		n := min(len(host), reach.WordSize)
		if n == reach.WordSize {
			word := binary.NativeEndian.Uint64(left)
			difference := word ^ binary.NativeEndian.Uint64(sent)
			hasEqualByte := (difference-ones)&^difference&highs != 0
			if !hasEqualByte {
				binary.NativeEndian.PutUint64(host, word)
			}
			if difference == 0 || !hasEqualByte {
				host, sent, left = host[n:], sent[n:], left[n:]
				continue
			}
		}
		for i := range n {
			if left[i] != sent[i] {
				host[i] = left[i]
			}
		}
		host, sent, left = host[n:], sent[n:], left[n:]
	}
}

// findChanges turns the links of a span that the kernel has changed into the host's.
func (r *receiver) findChanges(s *span) {
	r.eachNewPart(s, func(index int32, from int64) {
		o := &r.objects[index]
		r.eachLink(o, from, func(link *reach.Link, at int64) {
			if r.err != nil {
				return
			}
			if err := r.findChange(link, unsafe.Add(o.host, at), r.places[index]+at); err != nil {
				r.fail(r.pathTo(spot{from: index, at: at}), err)
			}
		})
	})
}

func (r *receiver) findChange(link *reach.Link, host unsafe.Pointer, place int64) error {
	sent, left := r.image[place:], r.after[place-r.afterStart:]
	first := binary.NativeEndian.Uint64(left)

	// An interface that the kernel does not touch has the host's words, unless it has come from a mirror.
	size := reach.WordSize
	if link.Kind == reach.Interface || link.Kind == reach.Opaque && link.Static != "" && first&keyBit != 0 {
		size *= 2
	}
	if bytes.Equal(sent[:size], left[:size]) {
		return nil
	}

	var value words
	var err error
	if size > reach.WordSize {
		value, err = r.hostInterface(link, int64(first), binary.NativeEndian.Uint64(left[reach.WordSize:]))
	} else {
		value[0], err = r.hostLink(link, left)
	}
	for i := range size / reach.WordSize {
		r.changes = append(r.changes, change{at: (*unsafe.Pointer)(unsafe.Add(host, i*reach.WordSize)), value: value[i]})
	}
	copy(left[:size], sent)
	return err
}

// keyBit is set in every [reach.Key], and in no address.
const keyBit = 1 << 62
