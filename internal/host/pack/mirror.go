package pack

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/reach"
)

// Mirror is data that stays on a device. Code goes on using the host's pointers, and a launch that comes to one of
// them uses the copy, and walks no further.
//
// The copy serves all kernels, so it has all that its root leads to. Kernels may change its numbers but not its links,
// which could otherwise come to point at memory that lasts only for a launch.
type Mirror struct {
	Owner any // for the host

	packed   *Packer
	onHost   bool            // the device uses the host's memory itself
	held     map[string]bool // the types of the interfaces that it has, by their texts
	unpacked map[string]bool // the names of the types whose values it does not have: funcs, and what is the system's

	mutex      sync.Mutex // guards the rest, and the image
	written    map[int]bool
	allWritten bool
	isInGraph  bool // so that it may be written at any time
}

// mirrorUse is what a launch does with a mirror.
type mirrorUse struct {
	*Mirror
	isChecked  bool         // the kernel has code for all that its links lead to
	read       map[int]bool // the spans that the host has loaded from
	written    map[int]bool
	writesDeep bool
}

// NewMirror finds and places all that a value leads to. OnHost is for a device that needs no copy.
func NewMirror(root any, outside Outside, onHost bool) (*Mirror, error) {
	m := &Mirror{packed: new(Packer), onHost: onHost, held: map[string]bool{}, unpacked: map[string]bool{}}

	// A pointer to a shape stays right when the list grows, as a shape that is finished never changes.
	table := &Table{Plan: &reach.Plan{FrameSize: 2 * reach.WordSize, MovesLinks: true}, root: reflect.TypeOf(root)}
	shaper := &abi.Shaper{Plan: table.Plan, Use: m.use, Meet: m.meet}
	table.learn = func(t reflect.Type) {
		text := abi.HeldText(abi.TypeOf(t))
		shape := shaper.Shape(abi.TypeOf(t), "")
		table.Types = append(table.Types, reach.Dynamic{
			Text: text, Key: reach.Key(text), Shape: shape, Direct: isDirect(t), FromHost: true,
		})
	}
	link := reach.Link{Kind: reach.Interface, Path: "root", Written: true}
	table.Entries = []reach.Entry{{Link: link, Accessed: true, Follows: true, WritesDeep: true}}

	p := m.packed
	p.Begin(Job{Table: table, Frame: bytesAt(unsafe.Pointer(&[]any{root}[0]), table.FrameSize), Outside: outside})
	if err := p.Walk(); err != nil {
		return nil, err
	}
	return m, p.Place()
}

// systemPackages are those whose types a mirror does not follow. No kernel can call their methods, and other goroutines
// may be changing them.
var systemPackages = []string{"context", "internal", "log", "net", "os", "reflect", "runtime", "sync", "testing"}

func (m *Mirror) use(t abi.Type, _ abi.Holder) abi.Use {
	if t.Kind() == reflect.Pointer {
		top, _, _ := strings.Cut(t.Elem().PkgPath(), "/")
		if slices.Contains(systemPackages, top) && t.Elem().PkgPath() != "sync/atomic" {
			m.unpacked[t.Elem().String()] = true
			return abi.Use{}
		}
	}
	return abi.Use{Touched: true, Written: true, Resliced: true}
}

func (m *Mirror) meet(t abi.Type, _ string) {
	switch t.Kind() {
	case reflect.Interface:
		m.held[abi.TypeText(t)] = true
	case reflect.Func:
		m.unpacked[abi.TypeText(t)] = true
	}
}

// Size returns the bytes of the device's memory that the mirror takes.
func (m *Mirror) Size() int64 { return m.packed.size }

// Parts is [Packer.Parts], before Send.
func (m *Mirror) Parts(n int) []Part { return m.packed.Parts(n) }

// Send copies the data to a piece of the device's memory, and drops what only that needs.
func (m *Mirror) Send(base uint64, mover Mover) (err error) {
	p := m.packed
	p.Frame = slices.Clone(p.Frame) // the collector must not see the device's addresses in an interface
	if !m.onHost {
		err = p.Send(base, mover)
	}
	p.edges, p.constants, p.tasks, p.visited, p.scanned, p.Outside = nil, nil, nil, visited{}, nil, nil
	return err
}

// HasLayoutOf reports whether two mirrors have the same objects in the same places. Then what has been recorded for one
// is right for the other, and m takes over that it may be written at any time.
func (m *Mirror) HasLayoutOf(old *Mirror) bool {
	isSame := func(i, k int32) bool {
		a, b := &m.packed.spans[i], &old.packed.spans[k]
		isAlike := a.host == b.host || m.packed.origins[a.host] != nil
		if (a.flags|b.flags)&isTable != 0 {
			isAlike = m.packed.origins[a.host] == old.packed.origins[b.host]
		}
		return isAlike && a.size == b.size && a.place == b.place
	}
	sameTypes := slices.EqualFunc(m.packed.Types, old.packed.Types, func(a, b reach.Dynamic) bool { return a.Key == b.Key })
	if !sameTypes || !slices.EqualFunc(m.packed.placed, old.packed.placed, isSame) {
		return false
	}
	old.mutex.Lock()
	defer old.mutex.Unlock()
	m.isInGraph, m.allWritten = old.isInGraph, old.isInGraph
	return true
}

// Receive copies back what kernels have changed since the mirror was sent or last received.
func (m *Mirror) Receive(mover Mover) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.onHost || !m.allWritten && len(m.written) == 0 {
		return nil
	}

	p := m.packed
	keep := func(left []byte) { copy(p.image[p.writtenStart:], left) }
	err := p.receive(mover, p.writtenStart, m.mayHaveChanged, keep)
	if p.err = nil; err == nil && !m.isInGraph {
		m.written, m.allWritten = nil, false
	}
	return err
}

func (m *Mirror) mayHaveChanged(span int) bool {
	return (m.allWritten || m.written[span]) && m.packed.spans[span].flags&isWritten != 0
}

// minOwnConstant is the size from which a launch uses a mirror's copy of a string or a box, which never change.
// Unrelated data shares the smaller ones, such as a literal or the 1 in an interface. A launch that came to the
// mirror by those would wait for its work, and fail when it is freed.
const minOwnConstant = 4 << 10

// mirrorOf returns the mirror that has some of the given bytes, and the index of its span.
func (p *Packer) mirrorOf(host unsafe.Pointer, size int64) (*Mirror, int) {
	for _, m := range p.Outside.Mirrors() {
		i := m.packed.spanFrom(uintptr(host))
		if i == len(m.packed.spans) {
			continue
		}
		s := &m.packed.spans[i]
		mayBeShared := s.flags&isWritten == 0 && s.size < minOwnConstant
		if s.start() < uintptr(host)+uintptr(size) && !mayBeShared {
			return m, i
		}
	}
	return nil, 0
}

func (s *span) holds(host unsafe.Pointer, size int64) bool {
	return s.start() <= uintptr(host) && uintptr(host)+uintptr(size) <= s.limit()
}

// useMirror returns the note of what the launch does with a mirror.
func (p *Packer) useMirror(m *Mirror) *mirrorUse {
	if i := slices.IndexFunc(p.mirrors, func(use mirrorUse) bool { return use.Mirror == m }); i >= 0 {
		return &p.mirrors[i]
	}
	if err := p.Outside.Use(m); err != nil {
		p.fail("a mirror", err)
	}
	p.mirrors = append(p.mirrors, mirrorUse{Mirror: m})
	return &p.mirrors[len(p.mirrors)-1]
}

// loadFromMirror does a step's load from the image, which has what the device has unless a kernel has written that.
func (p *Packer) loadFromMirror(into []byte, source unsafe.Pointer, isLink bool, m *Mirror, index int) {
	copy(into, bytesAt(source, int64(len(into))))
	use, s := p.useMirror(m), &m.packed.spans[index]
	if m.onHost {
		return
	}
	put(&use.read, index, true)

	m.mutex.Lock()
	defer m.mutex.Unlock()
	if p.Recorded || s.goesStraight() || m.mayHaveChanged(index) || !s.holds(source, int64(len(into))) {
		p.MustReadInPlace = true
		return
	}
	copy(into, m.packed.image[s.place+int64(uintptr(source)-s.start()):])
	if word := (*uint64)(unsafe.Pointer(&into[0])); isLink && *word != 0 {
		*word = uint64(uintptr(m.packed.originOf(*word)))
		p.MustReadInPlace = p.MustReadInPlace || *word == 0
	}
}

var errLinksInMirror = errors.New("is in a mirror, and the kernel may store pointers, slices, strings or interfaces " +
	"there; a kernel may change only a mirror's numbers")

// inMirror returns the device's address for a target that is in a mirror.
func (p *Packer) inMirror(at spot, t *target) (address uint64, ok bool) {
	m, index := p.mirrorOf(t.host, t.size)
	if m == nil {
		return 0, false
	}
	s, written := &m.packed.spans[index], t.flags&isWritten != 0
	switch {
	case s.flags&isWritten == 0 && (p.learn != nil || written || !s.holds(t.host, t.size)):
		return 0, false // a string or a box, which never changes, and so may be had twice
	case p.learn != nil:
		p.fail(p.pathTo(at), errors.New("is in another mirror already"))
		return 0, false
	case !s.holds(t.host, t.size):
		p.fail(p.pathTo(at), errors.New("is only partly in a mirror; mirror all of it, or none"))
		return 0, false
	}

	use := p.useMirror(m)
	if written {
		put(&use.written, index, true)
	}
	if !t.shape.IsPlain() {
		if !p.Native && p.MovesLinks && (written || p.mayWrite && t.follows) && p.mayStoreLinks(t.shape, written, map[*reach.Shape]bool{}) {
			p.fail(p.pathTo(at), errLinksInMirror)
		}
		if t.follows {
			p.enterMirror(use, at)
		}
	}
	if m.onHost {
		return uint64(uintptr(t.host)), true
	}
	return m.packed.base + uint64(s.place) + uint64(uintptr(t.host)-s.start()), true
}

// mayStoreLinks reports whether the kernel may write a value with links that a shape is or leads to.
func (p *Packer) mayStoreLinks(shape *reach.Shape, written bool, seen map[*reach.Shape]bool) bool {
	if written && !shape.IsPlain() {
		return true
	}
	if seen[shape] || !p.mayWrite {
		return false
	}
	seen[shape] = true
	return slices.ContainsFunc(shape.Links, func(link reach.Link) bool {
		switch link.Kind {
		case reach.Pointer, reach.Slice, reach.Array:
			return p.mayStoreLinks(&p.Shapes[link.Elem], link.Written && link.Kind != reach.Array, seen)
		case reach.Map:
			return p.mayStoreLinks(&p.Shapes[link.Elem], false, seen)
		case reach.Interface:
			return slices.ContainsFunc(p.Types, func(d reach.Dynamic) bool {
				return p.mayStoreLinks(&p.Shapes[d.Shape], false, seen)
			})
		}
		return false
	})
}

// enterMirror notes that the kernel follows links in a mirror, and so may come to anything there.
func (p *Packer) enterMirror(use *mirrorUse, at spot) {
	m := use.packed
	if !use.isChecked || p.mayWrite && !use.writesDeep {
		p.residents = append(p.residents, resident{address: m.base, size: m.size, written: p.mayWrite})
		for _, each := range m.residents {
			p.residents = append(p.residents, resident{address: each.address, size: each.size, host: each.host, written: p.mayWrite})
		}
	}
	use.writesDeep = use.writesDeep || p.mayWrite
	if !use.isChecked {
		use.isChecked = true
		p.checkMirror(use.Mirror, at)
	}
}

// checkMirror makes sure that the kernel has code for all that it could find in a mirror.
func (p *Packer) checkMirror(m *Mirror, at spot) {
	for _, shape := range p.Shapes {
		for _, link := range shape.Links {
			switch {
			case link.Kind == reach.Interface && m.held[link.Static]:
				p.checkHeld(m, &link, at)
			case link.Kind == reach.Func && m.unpacked[link.Static],
				link.Kind == reach.Pointer && m.unpacked[p.Shapes[link.Elem].Name]:
				p.fail(p.pathTo(at), fmt.Errorf("is in a mirror, and the kernel touches %s%s, which a mirror does not hold; "+
					"let the kernel capture it apart", shape.Name, link.Path))
			}
		}
	}
}

func (p *Packer) checkHeld(m *Mirror, link *reach.Link, at spot) {
	for id := range m.packed.tables {
		if isAlike := id.static == link.Static || id.static == "" && !link.HasMethods; !isAlike {
			continue
		}
		held, _ := m.packed.byKey.Load(id.key)
		typ := held.(*dynamic).typ
		if own, err := p.dynamicOf(typ); err != nil {
			p.fail(p.pathTo(at), err)
		} else if own == nil || own.Key != id.key {
			p.missType(typ, at)
		}
	}
}

// checkMirrorReads finds out whether the kernel may write what the host has loaded for it from a mirror.
func (p *Packer) checkMirrorReads() {
	for _, use := range p.mirrors {
		for span := range use.read {
			if use.writesDeep || use.written[span] {
				p.MustReadInPlace = true
			}
		}
	}
}

// MarkMirrors tells the mirrors what the launch may write. It comes just before that is queued.
func (p *Packer) MarkMirrors() {
	for _, use := range p.mirrors {
		m := use.Mirror
		m.mutex.Lock()
		for span := range use.written {
			put(&m.written, span, true)
		}
		m.allWritten = m.allWritten || use.writesDeep
		m.isInGraph = m.isInGraph || p.Recorded && (use.writesDeep || len(use.written) > 0)
		m.mutex.Unlock()
	}
}
