package pack

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/reach"
)

// A copy that Go's own code is to run on needs real maps. Their entries go through the image like those of a table,
// which points their links at the copies, and are then put in a new map.

var errMapTypeNotFound = errors.New("is a map whose type the simulator cannot find, and so cannot copy for a queued " +
	"launch; capture the map itself, or launch and wait")

func (p *Packer) followNativeMap(shape *reach.Shape, original unsafe.Pointer, at spot) {
	if made, isKnown := p.nativeMaps[original]; isKnown {
		p.setConstant(at, uint64(made.Pointer()))
		return
	}
	m, err := readMap(shape.Map, original)
	typ := p.mapTypeFor(shape.Map.Structure)
	if err == nil && typ == nil {
		err = errMapTypeNotFound
	}
	if err != nil {
		p.fail(p.pathTo(at), err)
		return
	}
	m.native = reflect.MakeMapWithSize(typ, int(m.header.Len))
	put(&p.nativeMaps, original, m.native)

	// Every object needs an edge that leads to it, for its path.
	p.addEntries(m, shape, original, at)
	p.relinks = append(p.relinks, relink{at: at, word: uint64(m.native.Pointer())})
}

// relink is a word that is to point to a new map, and not where its edge leads.
type relink struct {
	at   spot
	word uint64
}

// mapTypeFor returns a type of the program that has some structure, or nil.
func (p *Packer) mapTypeFor(structure string) reflect.Type {
	if p.mapTypes[structure] == nil {
		for t := range p.knownTypes {
			if t.Kind() == reflect.Map {
				put(&p.mapTypes, abi.MapStructure(abi.TypeOf(t)), t)
			}
		}
	}
	return p.mapTypes[structure]
}

// FillMaps finishes a native copy, which has been sent to that memory. It returns the maps, which the caller must keep
// alive.
func (p *Packer) FillMaps(memory unsafe.Pointer) []reflect.Value {
	for _, r := range p.relinks {
		if r.at.from == inFrame {
			p.setWord(r.at.at, r.word)
		} else {
			*(*uint64)(unsafe.Add(memory, p.places[r.at.from]+r.at.at)) = r.word
		}
	}
	for _, m := range p.maps {
		for n := range m.header.Len {
			entry := m.entry(unsafe.Add(memory, p.places[m.entries]), n)
			key := reflect.NewAt(m.native.Type().Key(), unsafe.Add(entry, m.Key.Offset))
			value := reflect.NewAt(m.native.Type().Elem(), unsafe.Add(entry, m.Value.Offset))
			m.native.SetMapIndex(key.Elem(), value.Elem())
		}
	}
	return slices.Collect(maps.Values(p.nativeMaps))
}
