package hashmap

import "unsafe"

// This file is also compiled into kernels, as a part of package devrt. So it may import nothing but unsafe, and its
// names say that they are about maps. What depends on a map's types is in package lower, or else is a parameter: stride
// is the size of an entry.

// MapHeader is what a map points to.
type MapHeader struct {
	Entries unsafe.Pointer

	Len  uint32 // the entries that hold a key
	Used uint32 // the highest number of one that has ever held a key
	Cap  uint32 // all entries
	Free uint32 // the first one up to Used that holds none, or 0
	Hint uint32 // how many to start with

	// AddressMask is the bits of an address that count towards a hash. It is 0 in a table that is made in the compiler,
	// where objects do not have the addresses that they will have on the device.
	AddressMask uint32
}

// MapEntry is the start of an entry, which the key and the value follow.
type MapEntry struct {
	Head uint32 // the first entry of the bucket that has this entry's number
	Next uint32 // the next in this entry's own bucket, or the next free one
	Hash uint32 // of the key, or 0 if there is none
}

// MapEntryAt returns the entry with number n.
func MapEntryAt(m *MapHeader, stride uintptr, n uint32) *MapEntry {
	return (*MapEntry)(unsafe.Add(m.Entries, uintptr(n-1)*stride))
}

// mapBucket returns the head of the bucket for a hash. Scaling the hash serves any capacity, and needs no division.
func mapBucket(m *MapHeader, stride uintptr, hash uint32) *uint32 {
	return &MapEntryAt(m, stride, uint32(uint64(hash)*uint64(m.Cap)>>32)+1).Head
}

// MapLen returns len(m).
func MapLen(m *MapHeader) int {
	if m == nil {
		return 0
	}
	return int(m.Len)
}

// MapAddressMask returns that field of a map that may be nil.
func MapAddressMask(m *MapHeader) uint32 {
	if m == nil {
		return 0
	}
	return m.AddressMask
}

// MapFirst returns the first entry that may hold a key with that hash, or 0.
func MapFirst(m *MapHeader, stride uintptr, hash uint32) uint32 {
	if m == nil || m.Len == 0 {
		return 0
	}
	return *mapBucket(m, stride, hash)
}

// MapNext returns the entry that follows entry n in its bucket, or 0, and whether entry n has that hash.
func MapNext(m *MapHeader, stride uintptr, n, hash uint32) (next uint32, isAlike bool) {
	e := MapEntryAt(m, stride, n)
	return e.Next, e.Hash == hash
}

// A thread's heap is small, and a hint may be far too large. So it counts only up to a limit.
const (
	mapLeastCap = 4
	mapMostHint = 64
)

// MapStart fills a cleared header. As in Go, a negative hint is no error.
func MapStart(m *MapHeader, hint int, addressMask uint32) {
	m.Hint, m.AddressMask = mapLeastCap, addressMask
	if hint > 0 {
		m.Hint = uint32(min(hint, mapMostHint))
	}
}

// MapGrowth returns the capacity that m must get before it can take another key, or 0 if it has room.
func MapGrowth(m *MapHeader) uint32 {
	if m.Len < m.Cap {
		return 0
	}
	return max(2*m.Cap, m.Hint, 1)
}

// MapMoved gives a full table more entries, which start with a copy of the old ones, and are otherwise cleared.
func MapMoved(m *MapHeader, stride uintptr, entries unsafe.Pointer, capacity uint32) {
	// By a header of its own, the compiler sees that this writes only the new entries.
	moved := MapHeader{Entries: entries, Cap: capacity}
	for i := range m.Used {
		MapEntryAt(&moved, stride, i+1).Head = 0
	}
	for i := range m.Used {
		mapLink(&moved, stride, i+1)
	}
	m.Entries, m.Cap = entries, capacity
}

func mapLink(m *MapHeader, stride uintptr, n uint32) {
	e := MapEntryAt(m, stride, n)
	head := mapBucket(m, stride, e.Hash)
	e.Next, *head = *head, n
}

// MapCap returns how many entries a map has that is not nil.
func MapCap(m *MapHeader) uint32 { return m.Cap }

// MapCloned makes m a copy of another map, given a copy of its entries. It goes field by field, so that the compiler sees
// that m never leads to the other's entries.
func MapCloned(m, of *MapHeader, entries unsafe.Pointer) {
	m.Entries, m.Len, m.Used, m.Cap = entries, of.Len, of.Used, of.Cap
	m.Free, m.Hint, m.AddressMask = of.Free, of.Hint, of.AddressMask
}

// MapAdd takes an entry for a new key, and returns its number. There must be room.
func MapAdd(m *MapHeader, stride uintptr, hash uint32) uint32 {
	n := m.Free
	if n != 0 {
		m.Free = MapEntryAt(m, stride, n).Next
	} else {
		m.Used++
		n = m.Used
	}
	m.Len++
	MapEntryAt(m, stride, n).Hash = hash
	mapLink(m, stride, n)
	return n
}

// MapRemove frees entry n, unless that is 0.
func MapRemove(m *MapHeader, stride uintptr, n uint32) {
	if n == 0 {
		return
	}
	e := MapEntryAt(m, stride, n)
	link := mapBucket(m, stride, e.Hash)
	for *link != n {
		link = &MapEntryAt(m, stride, *link).Next
	}
	*link = e.Next
	e.Next, e.Hash = m.Free, 0
	m.Free = n
	m.Len--
}

// MapClear frees all entries, and keeps their memory.
func MapClear(m *MapHeader, stride uintptr) {
	if m == nil {
		return
	}
	for i := range m.Used {
		if e := MapEntryAt(m, stride, i+1); e.Hash != 0 {
			*mapBucket(m, stride, e.Hash) = 0
			e.Hash = 0
		}
	}
	m.Len, m.Used, m.Free = 0, 0, 0
}

// MapLast returns the number at which a range loop ends. Go lets it skip what is added after it has started, and so a
// loop ends even if it adds a key on each trip.
func MapLast(m *MapHeader) uint32 {
	if m == nil {
		return 0
	}
	return m.Used
}

// MapAfter returns the first entry after n, and up to last, that holds a key, or 0.
func MapAfter(m *MapHeader, stride uintptr, n, last uint32) uint32 {
	for n < last {
		n++
		if MapEntryAt(m, stride, n).Hash != 0 {
			return n
		}
	}
	return 0
}

// A hash starts as 0, takes in each part of the key, and is finished by [MapHash].

// mapMultiplier is 2⁶⁴ divided by the golden ratio, whose multiples are spread most evenly.
const mapMultiplier = 0x9e3779b97f4a7c15

// MapMixWord adds an integer to a hash.
func MapMixWord(h, word uint64) uint64 {
	h = (h ^ word) * mapMultiplier
	return h ^ h>>32
}

// MapMixFloat adds a float to a hash. The two zeros are equal, and so must hash alike.
func MapMixFloat(h uint64, x float64) uint64 {
	bits := *(*uint64)(unsafe.Pointer(&x))
	if bits<<1 == 0 {
		bits = 0
	}
	return MapMixWord(h, bits)
}

// MapMixString adds a string to a hash.
func MapMixString(h uint64, s string) uint64 {
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * mapMultiplier
	}
	return MapMixWord(h, uint64(len(s)))
}

// MapHash finishes a hash. It is never 0.
func MapHash(h uint64) uint32 { return uint32(h*mapMultiplier>>32) | 1 }

// MapScatter returns a hash for a new key that does not equal itself, such as a NaN. No search can find that, so any
// hash will do, and with its own all such keys would fill one bucket.
func MapScatter(m *MapHeader) uint32 { return MapHash(MapMixWord(1, uint64(m.Len))) }
