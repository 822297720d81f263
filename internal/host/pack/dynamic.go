package pack

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/reach"
)

// tableID identifies the first word of an interface: by the interface's type, and the key of what it holds.
type tableID struct {
	static, name string
	key          int64
}

func (p *Packer) followInterface(link *reach.Link, word unsafe.Pointer, at spot, entry *reach.Entry) {
	held := p.dynamicIn(link, pointerAt(word), at)
	if held == nil {
		return
	}
	if !p.Native {
		p.setConstant(at, uint64(held.Key))
	}

	data, shape := unsafe.Add(word, reach.WordSize), &p.Shapes[held.Shape]
	at.at += reach.WordSize
	if held.Direct {
		for shape.Links[0].Kind == reach.Array { // of one element, which is what the entry describes
			shape = &p.Shapes[shape.Links[0].Elem]
		}
		p.follow(&shape.Links[0], data, at, entry)
		return
	}
	box := p.targetOf(pointerAt(data), shape, false, entry)
	box.flags &^= isWritten
	p.reach(at, &box)
}

// dynamicIn returns the type that an interface holds, given its first word. It is nil if the code does not have that.
func (p *Packer) dynamicIn(link *reach.Link, first unsafe.Pointer, at spot) *dynamic {
	held, isKnown := p.dynamics[first]
	if isKnown {
		return held
	}

	typ := typeIn(first, link.HasMethods)
	held, err := p.dynamicOf(typ)
	switch {
	case err != nil:
		p.fail(p.pathTo(at), err)
	case held == nil:
		p.missType(typ, at)
	case link.HasMethods:
		put(&p.tables, tableID{static: link.Static, name: link.Name, key: held.Key}, first)
	default: // the word is the type itself, and so the same in all interfaces without methods
		put(&p.tables, tableID{key: held.Key}, first)
	}
	put(&p.dynamics, first, held)
	return held
}

func (p *Packer) missType(typ reflect.Type, at spot) {
	if !slices.Contains(p.MissingTypes, typ) {
		p.MissingTypes = append(p.MissingTypes, typ)
	}
	p.noteMissing(at)
}

func (p *Packer) noteMissing(at spot) {
	if p.MissingPath == "" {
		p.MissingPath = p.pathTo(at)
	}
}

func (p *Packer) followFunc(link *reach.Link, value unsafe.Pointer, at spot) {
	if p.learn != nil { // a mirror serves all kernels, and each has its own keys for funcs
		p.opaque = append(p.opaque, value)
		return
	}
	if p.followStandIn(value, at) {
		return
	}
	c := p.closureIn(link, value, at)
	if c == nil {
		return
	}
	if p.Native {
		if len(c.places) > 0 {
			own := p.targetOf(value, &c.own, false, nil)
			p.reach(at, &own)
		}
		return
	}

	record := make([]unsafe.Pointer, 1+len(c.places))
	for i := range c.places {
		record[1+i] = c.places[i].Address(value)
	}
	index := p.addStandIn(value, unsafe.Pointer(&record[0]), c.record, at)
	p.setConstant(spot{from: index}, uint64(c.Key))
	p.tasks = append(p.tasks, task{unsafe.Pointer(&record[0]), c.record, extent{0, c.record.Size}, index})
}

// closureIn returns the function of a func value, or nil if it is not to be followed.
func (p *Packer) closureIn(link *reach.Link, value unsafe.Pointer, at spot) *closure {
	layout, err := executable.ClosureOf(value)
	if err != nil {
		p.fail(p.pathTo(at), err)
		return nil
	}
	if p.Native && len(layout.Fields) == 0 {
		return nil
	}
	if i := slices.Index(p.boundAt, value); p.Native && i >= 0 {
		return p.bound[i]
	}

	c, err := p.foundFunc(funcID{code: *(*uintptr)(value), dict: layout.Dict(value)}, value, link.Static)
	if err != nil {
		p.fail(p.pathTo(at), err)
	} else if c == nil {
		p.missFunc(link, value, layout, at)
	}
	return c
}

func (p *Packer) missFunc(link *reach.Link, value unsafe.Pointer, layout *executable.Closure, at spot) {
	isSame := func(f abi.Found) bool { return f.Func.PC == *(*uintptr)(value) && f.Func.Dict == layout.Dict(value) }
	if !slices.ContainsFunc(p.MissingFuncs, isSame) {
		p.MissingFuncs = append(p.MissingFuncs, abi.Found{Func: executable.FuncAt(value, nil), Static: link.Static})
	}
	p.noteMissing(at)
}

// bufferHeader is the shape of what a buffer is on the device: the address of its elements, and their number.
var bufferHeader = &reach.Shape{Name: "buffer", Size: 2 * reach.WordSize, Align: reach.WordSize}

func (p *Packer) followBuffer(buffer unsafe.Pointer, at spot) {
	if p.followStandIn(buffer, at) {
		return
	}
	elems, err := p.Outside.Buffer(buffer)
	if err != nil {
		p.fail(p.pathTo(at), err)
		return
	}
	p.residents = append(p.residents, resident{address: elems.Address, size: elems.Size, written: p.mayWrite})
	if p.Native {
		p.opaque = append(p.opaque, buffer)
		return
	}
	p.addStandIn(buffer, unsafe.Pointer(&[2]uint64{elems.Address, uint64(elems.Len)}), bufferHeader, at)
}

// followStandIn adds an edge to the object that stands for a buffer or a func value, if that has been made.
func (p *Packer) followStandIn(original unsafe.Pointer, at spot) bool {
	index, isKnown := p.standIns[original]
	if isKnown {
		p.addEdge(at, index)
	}
	return isKnown
}

func (p *Packer) addStandIn(original, standIn unsafe.Pointer, shape *reach.Shape, at spot) int32 {
	t := target{host: standIn, shape: shape, size: shape.Size, owned: shape.Size}
	if at.from == inFrame {
		t.flags = isParam
	}
	index := p.addObject(at, &t)
	put(&p.standIns, original, index)
	put(&p.origins, standIn, original)
	return index
}
