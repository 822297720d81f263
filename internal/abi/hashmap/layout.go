package hashmap

import (
	_ "embed"
	"slices"
	"unsafe"
)

// TableSource is the text of table.go, which the compiler builds into kernels.
//
//go:embed table.go
var TableSource []byte

// HeaderSize is the bytes of a [MapHeader].
const HeaderSize = int64(unsafe.Sizeof(MapHeader{}))

// Layout describes the entries of the maps of one type.
type Layout struct {
	Key, Value    Place
	Stride, Align int64  // of an entry
	Parts         []Part `json:",omitzero"` // of a key

	// Structure is the same for two types of map just if the Go runtime treats them alike.
	Structure string
}

// Place is where the key or the value lies in an entry.
type Place struct{ Offset, Size, Align int64 }

// Arrange sets all that follows from the sizes and alignments of the key and the value.
func (l *Layout) Arrange() {
	alignUp := func(n, alignment int64) int64 { return (n + alignment - 1) / alignment * alignment }
	l.Key.Offset = alignUp(int64(unsafe.Sizeof(MapEntry{})), l.Key.Align)
	l.Value.Offset = alignUp(l.Key.Offset+l.Key.Size, l.Value.Align)
	l.Align = max(int64(unsafe.Alignof(MapEntry{})), l.Key.Align, l.Value.Align)
	l.Stride = alignUp(l.Value.Offset+l.Value.Size, l.Align)
}

// Part is a piece of a key that counts towards its hash. Padding and blank fields do not.
type Part struct {
	Kind         Kind
	Offset, Size int64

	// An array has Len elements of that Size, each with these parts.
	Len   int64  `json:",omitzero"`
	Parts []Part `json:",omitzero"`

	HasMethods bool `json:",omitzero"` // of an interface
}

// Kind says how a part is hashed.
type Kind uint8

// The kinds. Their numbers are stored.
const (
	Bits    Kind = iota // an integer or a boolean, extended with zeros
	Float               // as a float64
	String              // by its bytes
	Address             // the bits of [MapHeader.AddressMask], as the device has them
	Array

	// Interface is hashed by the parts of its value, and not by its type, whose key differs from kernel to kernel.
	// If the value is in a box, the mask of its addresses is 0, since a launch does not always know what the device has there.
	Interface
)

// Has reports whether some part is of one of the kinds.
func Has(parts []Part, kinds ...Kind) bool {
	for _, part := range parts {
		if slices.Contains(kinds, part.Kind) || Has(part.Parts, kinds...) {
			return true
		}
	}
	return false
}
