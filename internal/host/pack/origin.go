package pack

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sort"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/reach"
)

// This file finds the host's value for a link that a kernel has stored in the host's data.

var errNotOfHost = errors.New("was set by the kernel to point to memory that the host does not have, " +
	"such as a buffer's elements or a variable of the kernel; no result has been copied back")

// hostLink returns the host's pointer for the first word of a link. Left starts with the link as the kernel has left it.
func (r *receiver) hostLink(link *reach.Link, left []byte) (unsafe.Pointer, error) {
	word := func(i int) uint64 { return binary.NativeEndian.Uint64(left[i*reach.WordSize:]) }
	address := word(0)
	if address == 0 {
		return nil, nil
	}

	// Where nothing can be read, any address will do. One just past an object would keep the next alive.
	switch link.Kind {
	case reach.Pointer, reach.Slice, reach.String:
		isEmpty := link.Kind == reach.Slice && word(2) == 0 || link.Kind == reach.String && word(1) == 0
		if isEmpty || r.Shapes[link.Elem].Size == 0 {
			return Nowhere(), nil
		}
	}

	if host := r.hostAddress(address); host != nil {
		return host, nil
	}
	if link.Kind == reach.String {
		return r.hostText(address, word(1))
	}
	return nil, errNotOfHost
}

// hostAddress returns the host's pointer for a word that the device has, or nil if there is none.
func (r *receiver) hostAddress(address uint64) unsafe.Pointer {
	if host := r.originOf(address); host != nil {
		return host
	}
	for _, use := range r.mirrors {
		if host := use.packed.originOf(address); host != nil {
			return host
		}
	}

	if r.knownOpaque == nil {
		r.knownOpaque = map[uint64]unsafe.Pointer{}
		all := r.opaque
		for _, use := range r.mirrors {
			all = slices.Concat(all, use.packed.opaque)
		}
		for _, host := range all {
			r.knownOpaque[uint64(uintptr(host))] = host
		}
	}
	if host := r.knownOpaque[address]; host != nil {
		return host
	}

	for _, each := range r.residents {
		if offset := address - each.address; each.host != nil && offset <= uint64(each.size) {
			return unsafe.Add(each.host, offset)
		}
	}
	return nil
}

// originOf returns the host's pointer for an address in the piece, or nil.
func (p *Packer) originOf(address uint64) unsafe.Pointer {
	if address == nowhere() {
		return Nowhere()
	}
	place := int64(address - p.base)
	next := sort.Search(len(p.placed), func(i int) bool { return p.spans[p.placed[i]].place > place })
	if next == 0 {
		return nil
	}
	s := &p.spans[p.placed[next-1]]
	if place-s.place > s.size {
		return nil
	}
	if original := p.origins[s.host]; original != nil {
		return original
	}
	return unsafe.Add(s.host, place-s.place)
}

// hostText returns a copy of a string constant of the kernel. Strings never change, so that is as good as the original.
func (r *receiver) hostText(address, length uint64) (unsafe.Pointer, error) {
	key := [2]uint64{address, length}
	if r.texts[key] == nil {
		text := make([]byte, length)
		if err := r.mover.Download(text, address); err != nil {
			return nil, errNotOfHost
		}
		put(&r.texts, key, unsafe.Pointer(&text[0]))
	}
	return r.texts[key], nil
}

// hostInterface returns the host's interface for one that the device has.
func (r *receiver) hostInterface(link *reach.Link, key int64, data uint64) (words, error) {
	if key == 0 {
		return words{}, nil
	}
	held, table := r.dynamicFor(key)
	if held == nil {
		return words{}, errNotOfHost
	}
	first, err := r.firstWord(link, held)
	if err != nil {
		return words{}, err
	}

	// The data is a link of the held type, or else points to a box.
	inner := &reach.Link{Kind: reach.Opaque}
	if shape := &table.Shapes[held.Shape]; shape.Size == 0 {
		return words{first, Nowhere()}, nil
	} else if held.Direct && table == r.Table && shape.Links[0].Kind == reach.Pointer {
		inner = &shape.Links[0]
	}
	value, err := r.hostLink(inner, binary.NativeEndian.AppendUint64(nil, data))
	return words{first, value}, err
}

// dynamicFor returns the type that a key stands for, and the table that has it. Its typ is nil if the host's data has
// never held it.
func (r *receiver) dynamicFor(key int64) (*dynamic, *Table) {
	for _, t := range r.allTables() {
		if known, ok := t.byKey.Load(key); ok {
			return known.(*dynamic), t
		}
	}
	if i := slices.IndexFunc(r.Types, func(d reach.Dynamic) bool { return d.Key == key }); i >= 0 {
		return &dynamic{Dynamic: r.Types[i]}, r.Table
	}
	return nil, nil
}

// firstWord returns the first word of an interface that holds some type. Mostly the data has had such an interface.
// Otherwise both types must be found in the program, and package reflect makes one.
func (r *receiver) firstWord(link *reach.Link, held *dynamic) (unsafe.Pointer, error) {
	id := tableID{static: link.Static, name: link.Name, key: held.Key}
	if first := r.tables[id]; first != nil {
		return first, nil
	}

	typ, iface := held.typ, reflect.TypeFor[any]()
	if typ == nil {
		typ = r.findType(func(t abi.Type) bool { return t.Kind() != reflect.Interface && abi.HeldText(t) == held.Text })
	}
	if link.HasMethods {
		iface = r.findType(func(t abi.Type) bool {
			return t.Kind() == reflect.Interface && t.HasMethods() && abi.TypeText(t) == link.Static
		})
	}
	if typ == nil || iface == nil || !typ.Implements(iface) || isDirect(typ) != held.Direct {
		return nil, fmt.Errorf("was set by the kernel to a %s whose type the host cannot find; "+
			"put one such value in the data beforehand. No result has been copied back", link.Name)
	}

	made := reflect.New(iface)
	made.Elem().Set(reflect.Zero(typ))
	put(&r.tables, id, pointerAt(made.UnsafePointer()))
	return r.tables[id], nil
}

// findType looks for the one type that matches, among the known types and pointers to those. It returns nil if
// there is none, or several.
func (r *receiver) findType(matches func(abi.Type) bool) (found reflect.Type) {
	for t := range r.knownTypes {
		for _, candidate := range [...]reflect.Type{t, reflect.PointerTo(t)} {
			if candidate == found || !matches(abi.TypeOf(candidate)) {
				continue
			}
			if found != nil {
				return nil
			}
			found = candidate
		}
	}
	return found
}

// knownTypes yields the types of all that the kernel was given, and their parts.
func (p *Packer) knownTypes(yield func(reflect.Type) bool) {
	work := []reflect.Type{p.Signature, reflect.TypeFor[error]()}
	for _, t := range p.allTables() {
		for _, c := range t.closures.Range {
			for _, place := range c.(*closure).places {
				work = append(work, place.Type)
			}
		}
		for typ := range t.types.Range {
			work = append(work, typ.(reflect.Type))
		}
		work = append(work, t.root)
	}

	seen := map[reflect.Type]bool{nil: true}
	for ; len(work) > 0; work = work[1:] {
		t := work[0]
		if seen[t] {
			continue
		}
		seen[t] = true
		work = append(work, partsOf(t)...)
		if !yield(t) {
			return
		}
	}
}

func (p *Packer) allTables() []*Table {
	tables := []*Table{p.Table}
	for _, use := range p.mirrors {
		tables = append(tables, use.packed.Table)
	}
	return tables
}

func partsOf(t reflect.Type) (parts []reflect.Type) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return []reflect.Type{t.Elem()}
	case reflect.Map:
		return []reflect.Type{t.Key(), t.Elem()}
	case reflect.Func:
		return slices.AppendSeq(slices.Collect(t.Ins()), t.Outs())
	case reflect.Struct:
		for field := range t.Fields() {
			parts = append(parts, field.Type)
		}
	}
	return parts
}
