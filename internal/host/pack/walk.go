package pack

import (
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi/reach"
)

// task is some elements of an object, whose links have yet to be followed.
type task struct {
	host   unsafe.Pointer
	shape  *reach.Shape
	extent // as offsets from host
	object int32
}

type extent struct{ start, end int64 }

// arrayID stands for the array that a slice is a part of. Slices of one array mostly end with it.
type arrayID struct {
	end   uintptr
	shape *reach.Shape
}

// target is where a link leads.
type target struct {
	host        unsafe.Pointer
	shape       *reach.Shape
	size, owned int64
	arrayEnd    uintptr // for a slice
	flags       flags
	follows     bool // its links are to be followed
}

var plainBytes = &reach.Shape{Name: "byte", Size: 1, Align: 1}

// AddHost adds a slice or a pointer of plain data, whose address the frame has at some offset.
func (p *Packer) AddHost(offset int64, memory []byte, written bool) {
	size := int64(len(memory))
	t := target{host: unsafe.Pointer(&memory[0]), shape: plainBytes, size: size, owned: size, flags: isParam | isSlice}
	if written {
		t.flags |= isWritten
	}
	p.reach(spot{from: inFrame, at: offset}, &t)
}

// Walk finds all that the kernel can reach from the frame.
func (p *Packer) Walk() error {
	entries := p.Entries
	if p.Native {
		entries = p.Roots
	}

	mostTasks := 0
	p.visited.expected = int(p.earlier.visited.Load())

	// An object is scanned only once. So the ways on which the kernel may write come first.
	for _, deep := range [...]bool{true, false} {
		for i := range entries {
			if entries[i].WritesDeep == deep {
				p.enter(&entries[i])
			}
		}
		p.mayWrite = deep
		for len(p.tasks) > 0 && p.err == nil {
			mostTasks = max(mostTasks, len(p.tasks))
			p.scanBatch()
		}
	}

	if len(p.edges) >= minHinted {
		p.earlier.objects.Store(int64(len(p.objects)))
		p.earlier.edges.Store(int64(len(p.edges)))
		p.earlier.tasks.Store(int64(mostTasks))
		p.earlier.visited.Store(int64(p.visited.count))
	}
	return p.err
}

// batchSize is how many tasks are taken at a time.
const batchSize = 32

func (p *Packer) scanBatch() {
	var room [batchSize]task
	rest := max(0, len(p.tasks)-batchSize)
	batch := room[:copy(room[:], p.tasks[rest:])]
	clear(p.tasks[rest:])
	p.tasks = p.tasks[:rest]

	p.warm(batch)
	for _, t := range batch {
		for at := t.start; at < t.end; at += t.shape.Size {
			p.scanValue(t.shape, unsafe.Add(t.host, at), spot{from: t.object, at: at})
		}
	}
}

// warm brings into the processor's cache what a batch will need. In a large graph nearly all the time goes to waiting
// for memory, and in these short loops the waits overlap. The sum only keeps the loads from being dropped.
//
//go:norace
func (p *Packer) warm(batch []task) {
	if p.visited.count < minWarmed {
		return
	}
	var sum uintptr
	for _, t := range batch {
		sum += uintptr(*(*byte)(unsafe.Add(t.host, t.start)))
	}
	for _, t := range batch {
		for i := range t.shape.Links {
			if link := &t.shape.Links[i]; link.Kind == reach.Pointer {
				target := *(*uintptr)(unsafe.Add(t.host, t.start+link.Offset))
				sum += p.visited.slots[p.visited.first(target)].address
			}
		}
	}
	p.warmth = sum
}

// minWarmed is about how many objects fit in the cache anyway.
const minWarmed = 1 << 12

// enter follows a link in the frame.
func (p *Packer) enter(entry *reach.Entry) {
	address := entry.Address()
	if !entry.Accessed && !p.Native {
		if p.word(address) != 0 {
			p.setConstant(spot{from: inFrame, at: address}, nowhere())
		}
		return
	}

	p.mayWrite = entry.WritesDeep
	at := spot{from: inFrame, at: entry.Offset}
	p.follow(&entry.Link, p.inFrameAt(entry.Offset), at, entry)
}

func nowhere() uint64 { return uint64(uintptr(Nowhere())) }

func (p *Packer) addEdge(at spot, to int32) {
	if len(p.edges) == math.MaxInt32 {
		p.fail("the data", errors.New("has more than 2^31 links"))
		return
	}
	p.edges = append(roomy(p.edges, p.earlier.edges.Load()), edge{at: at.at, from: at.from, to: to})
}

func (p *Packer) setConstant(at spot, word uint64) {
	if n := len(p.constants); n == 0 || p.constants[n-1] != word {
		p.constants = append(roomy(p.constants, 0), word)
	}
	p.addEdge(at, ^int32(len(p.constants)-1))
}

func (p *Packer) scanValue(shape *reach.Shape, value unsafe.Pointer, at spot) {
	for i := range shape.Links {
		link := &shape.Links[i]
		p.follow(link, unsafe.Add(value, link.Offset), spot{from: at.from, at: at.at + link.Offset}, nil)
	}
}

// follow follows the link that lies at word. Entry is set if the kernel has it as a parameter.
func (p *Packer) follow(link *reach.Link, word unsafe.Pointer, at spot, entry *reach.Entry) {
	if link.Kind == reach.Array {
		elem := &p.Shapes[link.Elem]
		for i := int64(0); i < link.Len && !elem.IsPlain(); i++ {
			p.scanValue(elem, unsafe.Add(word, i*elem.Size), spot{from: at.from, at: at.at + i*elem.Size})
		}
		return
	}
	if link.Kind == reach.Opaque && !p.MovesLinks && !p.Native {
		return
	}
	host := pointerAt(word)
	if host == nil {
		return
	}

	switch link.Kind {
	case reach.Pointer:
		t := p.targetOf(host, &p.Shapes[link.Elem], link.Written, entry)
		p.reach(at, &t)
	case reach.Slice, reach.String:
		p.followSlice(link, word, at, entry)
	case reach.Interface:
		p.followInterface(link, word, at, entry)
	case reach.Func:
		p.followFunc(link, host, at)
	case reach.Buffer:
		p.followBuffer(host, at)
	case reach.Map:
		p.followMap(link, host, at)
	case reach.Opaque:
		p.opaque = append(p.opaque, host)
	}
}

// targetOf describes one value.
func (p *Packer) targetOf(host unsafe.Pointer, shape *reach.Shape, written bool, entry *reach.Entry) target {
	t := target{host: host, shape: shape, size: shape.Size, owned: shape.Size, follows: true}
	written = written && p.mayWrite
	if entry != nil {
		t.flags = isParam
		t.follows = entry.Follows || p.Native || p.hasInterface(shape)
		written = entry.Written
	}
	if written {
		t.flags |= isWritten
	}
	return t
}

// hasInterface reports whether a shape has one in itself. A type switch reads its key, which is no pointer.
func (p *Packer) hasInterface(shape *reach.Shape) bool {
	return slices.ContainsFunc(shape.Links, func(link reach.Link) bool {
		return link.Kind == reach.Interface || link.Kind == reach.Array && p.hasInterface(&p.Shapes[link.Elem])
	})
}

func (p *Packer) followSlice(link *reach.Link, word unsafe.Pointer, at spot, entry *reach.Entry) {
	elem := &p.Shapes[link.Elem]
	t := p.targetOf(pointerAt(word), elem, link.Written, entry)
	t.owned = intAt(word, 1) * elem.Size
	t.size = t.owned
	if link.Kind == reach.Slice {
		capacity := intAt(word, 2) * elem.Size
		t.flags |= isSlice
		t.arrayEnd = uintptr(t.host) + uintptr(capacity)

		switch {
		case link.Resliced && p.learn != nil:
			t.size, t.owned = capacity, capacity
		case link.Resliced:
			t.size = capacity
		case t.size == 0 && capacity > 0:
			// Nothing can be read there by this link. But its address must be right, for the case that the kernel stores it,
			// or reslices it by another.
			t.size, t.shape, t.flags = 1, placeholder, t.flags&isParam
		}
	}
	p.reach(at, &t)
}

// placeholder is the shape of an object that only needs an address.
var placeholder = &reach.Shape{Name: "byte", Size: 1, Align: 1}

// reach notes an edge, and the object that it leads to.
func (p *Packer) reach(at spot, t *target) {
	if t.size == 0 {
		p.setConstant(at, nowhere())
		return
	}
	if address, ok := p.residentAt(at, t); ok {
		p.setConstant(at, address)
		return
	}
	if t.shape.IsPlain() || !t.follows { // then it does no harm to have it twice
		p.addObject(at, t)
		return
	}

	t.flags |= hasLinks
	seen := p.visited.slot(uintptr(t.host), t.shape)
	isKnown := seen.address != 0 && (t.size == t.shape.Size || p.objects[seen.object].size >= t.size)
	if isKnown && t.flags&isParam == 0 {
		if seen.flags&isParam != 0 || t.flags&^seen.flags != 0 { // otherwise the object need not be fetched
			seen.flags |= t.flags
			p.objects[seen.object].flags |= t.flags | isShared
		}
		p.addEdge(at, seen.object)
		return
	}
	index := p.addObject(at, t)
	if !isKnown {
		p.visited.fill(seen, visit{address: uintptr(t.host), object: index, flags: t.flags}, t.shape)
		p.addTasks(index, t)
	}
}

func (p *Packer) addObject(at spot, t *target) int32 {
	index := int32(len(p.objects))
	o := object{host: t.host, shape: t.shape, size: t.size, owned: t.owned, edge: int32(len(p.edges)), flags: t.flags}
	if !t.shape.IsPlain() {
		o.flags |= hasLinks
	}
	p.objects = append(roomy(p.objects, p.earlier.objects.Load()), o)
	p.addEdge(at, index)
	return index
}

// roomy doubles a slice that is full. Append would add only a quarter, and so copy a long one many times over.
// One that turns out long gets room for as many as an earlier launch has had, since fresh memory is dear.
func roomy[T any](s []T, earlier int64) []T {
	if len(s) < cap(s) {
		return s
	}
	size := max(2*len(s), minSlots)
	if len(s) >= minHinted && int(earlier) > len(s) {
		size = int(earlier + earlier/16)
	}
	return append(make([]T, 0, size), s...)
}

// minHinted is the length from which a list is taken to become as long as in an earlier launch.
const minHinted = 1 << 14

// minSharedElements is the length from which it pays to ask whether a slice's elements have been scanned as a part of
// another. Without that, n slices of one array of n pointers would take quadratic time.
const minSharedElements = 16

// addTasks sees to it that the links of a new object are followed.
func (p *Packer) addTasks(index int32, t *target) {
	if t.arrayEnd == 0 || t.size < minSharedElements*t.shape.Size {
		p.tasks = append(roomy(p.tasks, p.earlier.tasks.Load()), task{t.host, t.shape, extent{0, t.size}, index})
		return
	}

	id, start := arrayID{end: t.arrayEnd, shape: t.shape}, int64(uintptr(t.host))
	own, done := extent{start, start + t.size}, p.scanned[id]
	if done.end < own.start || own.end < done.start {
		done = extent{own.start, own.start}
	}
	if own.start < done.start {
		p.tasks = append(p.tasks, task{t.host, t.shape, extent{0, done.start - start}, index})
	}
	if done.end < own.end {
		p.tasks = append(p.tasks, task{t.host, t.shape, extent{done.end - start, t.size}, index})
	}
	put(&p.scanned, id, extent{min(own.start, done.start), max(own.end, done.end)})
}
