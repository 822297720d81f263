package reach

import (
	"hash/fnv"

	"github.com/weft-gpu/weft/internal/abi/executable"
)

// WordSize is the bytes of a link, or of a length.
const WordSize = 8

// Plan says how a launch gets Go's data to a kernel, and what may have to come back.
type Plan struct {
	FrameSize int64 // with the words that the plan adds
	Self      int64 // the place in the frame for the func value of the kernel itself, or of a loop's body

	Steps   []Step
	Entries []Entry
	Roots   []Entry // the links that the launch itself puts in the frame, funcs among them

	Shapes []Shape
	Types  []Dynamic // all that the kernel knows an interface to hold
	Funcs  []Closure // the funcs of the host that it knows

	Variables []Variable `json:",omitzero"` // the package variables that it takes from the host

	MovesLinks bool `json:",omitzero"` // it may store a link in the host's data
}

// Step fills words of the frame from what an earlier word points to. If that is nil, they stay zero.
type Step struct {
	Op       Op
	From, To int64 // places in the frame

	Offset, Size int64 `json:",omitzero"` // of what a Load reads, from the address
	Func         int   `json:",omitzero"` // the index among [Plan.Funcs] of the func that a Capture reads
	Variable     int   `json:",omitzero"` // the index among [Plan.Variables] of what a Locate finds

	// Assumed marks a Load that stands for the kernel's own. It is right only if the kernel does not write those bytes
	// by another way, which the launch must make sure of.
	Assumed bool `json:",omitzero"`
	IsLink  bool `json:",omitzero"` // the first word that such a Load reads is an address

	Path string `json:",omitzero"` // of the word at From
}

// Op is what a step does.
type Op string

// The steps.
const (
	Capture Op = "capture" // from a func, to the address of each variable that it captures
	Load    Op = "load"    // from a pointer, to some of the bytes that it points to
	Open    Op = "open"    // from a buffer, to a slice of its elements
	Locate  Op = "locate"  // from nothing, to the address of a package variable
)

// Variable is a package variable. Its address differs from build to build, so a plan has only its name.
type Variable struct {
	Symbol string // as the linker knows it
	Size   int64

	// IsBlank says that it is plain data and starts as zeros, so fresh memory can stand in if the program lacks it.
	IsBlank bool `json:",omitzero"`
}

// Entry is a link in the frame. Its Offset is its place there, and its Path starts with the name of a variable.
// Written is for what it points to directly.
type Entry struct {
	Link

	Accessed   bool `json:",omitzero"` // the kernel does more with it than to compare it with nil
	Follows    bool `json:",omitzero"` // it reads links in what it points to
	WritesDeep bool `json:",omitzero"` // it may write what those lead to

	// Target is the link of a pointer or a buffer that the entry is known to be, or for an interface, to hold.
	// Only the compiler needs it.
	Target *Link `json:"-"`
}

// Address returns the place in the frame of the word that the kernel has as a pointer.
func (e *Entry) Address() int64 {
	if e.Kind == Interface {
		return e.Offset + WordSize
	}
	return e.Offset
}

// Grow adds room to the frame, and returns its place.
func (p *Plan) Grow(size int64) int64 {
	place := p.FrameSize
	p.FrameSize += (size + WordSize - 1) / WordSize * WordSize
	return place
}

// Dynamic is a type that an interface may hold.
type Dynamic struct {
	Text   string // its abi.HeldText
	Key    int64  // what stands for it on the device
	Shape  int
	Direct bool `json:",omitzero"` // a value is one link, which the interface holds itself

	// FromHost says that the host's data may hold it. The other types are only put in interfaces by the kernel.
	FromHost bool `json:",omitzero"`
}

// Key returns what stands for a type that the host's data holds, given its abi.HeldText. It is the same for all
// kernels, so that they can share a mirror.
func Key(text string) int64 {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return int64(hash.Sum64()>>2 | 1<<62) // far from the small numbers that a kernel gives to its own types
}

// Closure is a function of which the host has a func value.
type Closure struct {
	Name      string
	Variables []executable.Variable // that it captures

	// Record is the shape of a func value on the device: a word for Key, and a pointer for each variable.
	Record int

	// Found counts from 1 among the funcs that have been found in the data, and Key stands for the func in a record.
	// Both are 0 for a func that the kernel is bound to.
	Found int   `json:",omitzero"`
	Key   int64 `json:",omitzero"`
}
