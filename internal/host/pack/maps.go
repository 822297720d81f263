package pack

import (
	"cmp"
	"errors"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/hashmap"
	"github.com/weft-gpu/weft/internal/abi/reach"
)

// A map of the host has two stand-ins: the header of a table, and its entries, which get a copy of each key and value.
// The walk goes through those as through any objects. The keys are hashed last, since the hash of a pointer goes by its
// address on the device.

// hostMap is a map that the kernel reaches.
type hostMap struct {
	*hashmap.Layout
	header  *hashmap.MapHeader
	entries int32         // the object; not set for an empty map
	native  reflect.Value // the Go map that a native copy has instead of a table
}

func (m *hostMap) entry(entries unsafe.Pointer, i uint32) unsafe.Pointer {
	return unsafe.Add(entries, int64(i)*m.Stride)
}

// maxMapLen leaves room in the numbers of entries for a clone to grow.
const maxMapLen = math.MaxInt32

func (p *Packer) followMap(link *reach.Link, original unsafe.Pointer, at spot) {
	shape := &p.Shapes[link.Elem]
	if p.followMirroredMap(shape, original, at) {
		return
	}
	if p.Native {
		p.followNativeMap(shape, original, at)
		return
	}
	if p.followStandIn(original, at) {
		return
	}
	m, err := readMap(shape.Map, original)
	if err != nil {
		p.fail(p.pathTo(at), err)
		return
	}
	header := p.addStandIn(original, unsafe.Pointer(m.header), shape, at)
	p.objects[header].flags |= isTable
	p.addEntries(m, shape, original, spot{from: header})
}

// addEntries adds the stand-in for the entries of a map, and sees to it that their links are followed.
func (p *Packer) addEntries(m hostMap, header *reach.Shape, original unsafe.Pointer, at spot) {
	if m.header.Len == 0 {
		return
	}
	shape, size := &p.Shapes[header.Links[0].Elem], int64(m.header.Len)*m.Stride
	m.entries = p.addObject(at, &target{host: m.header.Entries, shape: shape, size: size, owned: size, flags: isTable})
	put(&p.origins, m.header.Entries, original)
	if !shape.IsPlain() {
		p.tasks = append(p.tasks, task{m.header.Entries, shape, extent{0, size}, m.entries})
	}
	p.maps = append(p.maps, m)
	p.mapEntries += int(m.header.Len)
}

// followMirroredMap uses the table that a mirror has for a map, and reports whether there is one.
func (p *Packer) followMirroredMap(shape *reach.Shape, original unsafe.Pointer, at spot) bool {
	for _, m := range p.Outside.Mirrors() {
		index, isKnown := m.packed.standIns[original]
		if !isKnown {
			continue
		}
		t := p.targetOf(m.packed.objects[index].host, shape, false, nil)
		address, ok := p.residentAt(at, &t)
		if ok && m.onHost {
			address = uint64(uintptr(original))
		}
		if ok {
			p.setConstant(at, address)
		}
		return ok
	}
	return false
}

// readMap copies the keys and values of a map into entries, which are not yet in any bucket.
//
// A plan does not have Go's types. But to go through a map takes only the sizes and alignments of its keys and values,
// so it is read as one of arrays of integers. The collector does not see the pointers in the copy, but the map has them too.
func readMap(layout *hashmap.Layout, original unsafe.Pointer) (hostMap, error) {
	keyType, valueType := integersFor(layout.Key), integersFor(layout.Value)
	source := reflect.NewAt(reflect.MapOf(keyType, valueType), unsafe.Pointer(&original)).Elem()
	length := source.Len()
	if length > maxMapLen {
		return hostMap{}, errors.New("is a map of more than 2^31 keys")
	}
	m := hostMap{Layout: layout, header: new(hashmap.MapHeader)}
	hashmap.MapStart(m.header, 0, math.MaxUint32)
	if length == 0 {
		return m, nil
	}

	words := make([]uint64, int64(length)*layout.Stride/reach.WordSize+1)
	m.header.Entries = unsafe.Pointer(&words[0])
	key, value := reflect.New(keyType), reflect.New(valueType)
	for each := source.MapRange(); int(m.header.Len) < length && each.Next(); m.header.Len++ {
		key.Elem().SetIterKey(each)
		value.Elem().SetIterValue(each)
		entry := bytesAt(m.entry(m.header.Entries, m.header.Len), layout.Stride)
		copy(entry[layout.Key.Offset:], bytesAt(key.UnsafePointer(), layout.Key.Size))
		copy(entry[layout.Value.Offset:], bytesAt(value.UnsafePointer(), layout.Value.Size))
	}
	m.header.Used, m.header.Cap = m.header.Len, m.header.Len
	return m, nil
}

// integersFor returns a type without pointers that has the size and the alignment of a key or a value.
func integersFor(place hashmap.Place) reflect.Type {
	integer := reflect.TypeFor[uint64]()
	for _, t := range []reflect.Type{reflect.TypeFor[uint8](), reflect.TypeFor[uint16](), reflect.TypeFor[uint32]()} {
		if int64(t.Align()) == place.Align {
			integer = t
		}
	}
	return reflect.ArrayOf(int(place.Size/place.Align), integer)
}

// hashMaps puts the entries of each table in their buckets, once the image has the device's addresses.
func (p *Packer) hashMaps() {
	for i := range p.maps {
		m := &p.maps[i]
		table := hashmap.MapHeader{Entries: m.header.Entries, Cap: m.header.Cap}
		if place := p.places[m.entries]; place < p.imageSize { // and it does not go straight
			table.Entries = unsafe.Pointer(&p.image[place])
		}
		for n := range m.header.Len {
			(*hashmap.MapEntry)(m.entry(table.Entries, n)).Head = 0
		}
		for n := range m.header.Len {
			offset := int64(n)*m.Stride + m.Key.Offset
			sum := mixParts(0, m.Parts, unsafe.Add(m.header.Entries, offset), unsafe.Add(table.Entries, offset))
			hashmap.MapAdd(&table, uintptr(m.Stride), hashmap.MapHash(sum))
		}
	}
}

// mixParts adds to a hash the parts of a key. Sent is the same key as the device has it, or nil in a box.
func mixParts(sum uint64, parts []hashmap.Part, key, sent unsafe.Pointer) uint64 {
	for i := range parts {
		sum = mixPart(sum, &parts[i], unsafe.Add(key, parts[i].Offset), addUnlessNil(sent, parts[i].Offset))
	}
	return sum
}

func addUnlessNil(p unsafe.Pointer, offset int64) unsafe.Pointer {
	if p == nil {
		return nil
	}
	return unsafe.Add(p, offset)
}

func mixPart(sum uint64, part *hashmap.Part, key, sent unsafe.Pointer) uint64 {
	var word uint64
	switch part.Kind {
	case hashmap.Bits:
		copy(bytesAt(unsafe.Pointer(&word), reach.WordSize), bytesAt(key, part.Size))
	case hashmap.Address:
		if sent != nil {
			word = *(*uint64)(sent) & math.MaxUint32
		}
	case hashmap.Float:
		if part.Size == reach.WordSize {
			return hashmap.MapMixFloat(sum, *(*float64)(key))
		}
		return hashmap.MapMixFloat(sum, float64(*(*float32)(key)))
	case hashmap.String:
		return hashmap.MapMixString(sum, *(*string)(key))
	case hashmap.Interface:
		return mixInterface(sum, part, key, sent)
	case hashmap.Array:
		for i := range part.Len {
			sum = mixParts(sum, part.Parts, unsafe.Add(key, i*part.Size), addUnlessNil(sent, i*part.Size))
		}
		return sum
	}
	return hashmap.MapMixWord(sum, word)
}

func mixInterface(sum uint64, part *hashmap.Part, key, sent unsafe.Pointer) uint64 {
	if pointerAt(key) == nil {
		return sum
	}
	held, data := typeIn(pointerAt(key), part.HasMethods), unsafe.Add(key, reach.WordSize)
	parts := abi.KeyParts(abi.TypeOf(held))
	if isDirect(held) {
		return mixParts(sum, parts, data, addUnlessNil(sent, reach.WordSize))
	}
	return mixParts(sum, parts, pointerAt(data), nil)
}

// placeTablesLast orders the spans of a part so that a mirror has the same layout after each refresh. Tables are new
// objects each time, so they go by the addresses of their maps.
func (p *Packer) placeTablesLast(spans []int32) {
	rank := func(i int32) (original uintptr, object int32) {
		if s := &p.spans[i]; s.flags&isTable != 0 {
			return uintptr(p.origins[s.host]), p.order[s.first].object
		}
		return 0, i
	}
	slices.SortFunc(spans, func(a, b int32) int {
		mapOfA, objectOfA := rank(a)
		mapOfB, objectOfB := rank(b)
		return cmp.Or(cmp.Compare(mapOfA, mapOfB), cmp.Compare(objectOfA, objectOfB))
	})
}
