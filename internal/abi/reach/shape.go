package reach

import "github.com/weft-gpu/weft/internal/abi/hashmap"

// Shape says where the links of a type are.
type Shape struct {
	Name  string // of the type, as a message shows it
	Size  int64
	Align int64
	Links []Link  `json:",omitzero"` // in the order of their offsets
	Views []int64 `json:"-"`         // the offsets of the layouts of gpu's views, which only the compiler needs

	// Map is set for the header of a map's table, whose one link is a pointer to the entries.
	Map *hashmap.Layout `json:",omitzero"`
}

// Link is a word that leads elsewhere, with the words that belong to it, such as a slice's length.
type Link struct {
	Kind   Kind
	Offset int64
	Path   string `json:",omitzero"` // from the start of the value, as in ".camera.lens"

	Elem int   `json:",omitzero"` // the shape of what a pointer, slice or string leads to, or an array holds
	Len  int64 `json:",omitzero"` // of an array

	// These describe an interface or func type. Static is its abi.TypeText, which leaves out an interface's methods.
	Static     string `json:",omitzero"`
	Name       string `json:",omitzero"`
	HasMethods bool   `json:",omitzero"`

	Written  bool `json:",omitzero"` // the code may write what it leads to
	Resliced bool `json:",omitzero"` // the code may reach past a slice's length
}

// Kind is the kind of a link.
type Kind uint8

// The kinds. Their numbers are stored.
const (
	Pointer Kind = iota
	Slice
	String
	Interface
	Func
	Buffer
	Array  // of elements that have links
	Opaque // one word that is not followed; an interface is two of these, and the first describes its type
	Map    // whose Elem is the shape of the header of its table
)

// Size returns the bytes of a link, with the words that belong to it.
func (p *Plan) Size(link *Link) int64 {
	switch link.Kind {
	case Slice:
		return 3 * WordSize
	case String, Interface:
		return 2 * WordSize
	case Array:
		return link.Len * p.Shapes[link.Elem].Size
	}
	return WordSize
}

// LinkAt returns the link that has the byte at some offset of a value, with its offset and its path from the value's
// start. It looks inside arrays, and reports false if the byte is plain data.
func (p *Plan) LinkAt(shape *Shape, offset int64) (Link, bool) {
	for _, link := range shape.Links {
		within := offset - link.Offset
		if within < 0 || within >= p.Size(&link) {
			continue
		}
		if link.Kind != Array {
			return link, true
		}
		size := p.Shapes[link.Elem].Size
		inner, ok := p.LinkAt(&p.Shapes[link.Elem], within%size)
		inner.Offset += link.Offset + within/size*size
		inner.Path = link.Path + "[]" + inner.Path
		return inner, ok
	}
	return Link{}, false
}

// IsPlain reports whether a value of the shape has no link.
func (s *Shape) IsPlain() bool { return len(s.Links) == 0 }
