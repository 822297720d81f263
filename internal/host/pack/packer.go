package pack

import (
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/reach"
)

// Packer holds the state of one launch. The zero value is ready for [Packer.Begin], and one can be used again and
// again, so that a launch of a few objects allocates nothing.
type Packer struct {
	Job

	// What the data holds and the code does not have. If there is any, the walk is incomplete.
	MissingTypes []reflect.Type
	MissingFuncs []abi.Found
	MissingPath  string // of the first

	// MustReadInPlace says that the code counts on the host to load what the device may change.
	MustReadInPlace bool

	err error // the first

	objects   []object
	edges     []edge
	constants []uint64
	tasks     []task
	warmth    uintptr // see [Packer.warm]
	visited   visited
	scanned   map[arrayID]extent

	mayWrite bool // the kernel may write what the links lead to that are followed now

	reads    []read
	bound    []*closure                  // of the plan's Capture steps
	boundAt  []unsafe.Pointer            // and their func values
	dynamics map[unsafe.Pointer]*dynamic // by an interface's first word
	tables   map[tableID]unsafe.Pointer  // those words
	standIns map[unsafe.Pointer]int32    // the object that stands for a buffer or a func value
	origins  map[unsafe.Pointer]unsafe.Pointer
	opaque   []unsafe.Pointer // the links that are not followed, if the kernel may move them or is native

	maps       []hostMap
	mapEntries int                              // of them all
	nativeMaps map[unsafe.Pointer]reflect.Value // the copy of each map, for Go's own code
	mapTypes   map[string]reflect.Type          // those of the program, by their structure
	relinks    []relink

	residents []resident
	mirrors   []mirrorUse

	layout
}

// Job is what a launch tells the packer.
type Job struct {
	*Table
	Frame   []byte // with room for what the plan adds
	Outside Outside

	// Addresses has that of each package variable of the plan. If it is nil, those are left out.
	Addresses []unsafe.Pointer

	// Native asks for a copy that Go's own code can run on: interfaces and closures keep their form.
	Native bool
	// Recorded says that the launch goes into a graph, and so runs at times when a mirror may be different.
	Recorded bool
	// Signature is the type of the kernel, among whose parts are types that it may put in interfaces.
	Signature reflect.Type
}

// object is what a link leads to: one value, or the elements of a slice.
type object struct {
	host  unsafe.Pointer
	shape *reach.Shape // of one element
	size  int64
	owned int64 // the bytes up to a slice's length; the rest is spare capacity, which may be another goroutine's
	edge  int32 // the first that has led to it
	flags flags
}

type flags uint8

const (
	isWritten flags = 1 << iota
	isParam         // the kernel has a parameter that points to it
	isShared        // more than one edge leads to it
	isSlice
	hasLinks
	isTable // it is the header or the entries of a map
)

func (o *object) start() uintptr { return uintptr(o.host) }
func (o *object) end() uintptr   { return uintptr(o.host) + uintptr(o.size) }

// edge is a word that differs on the device. It has the fields of a spot, and not one itself, which would be padded.
type edge struct {
	at   int64
	from int32
	to   int32 // the object that it points to, or if negative, the complement of its index among the constants
}

func (e *edge) spot() spot { return spot{at: e.at, from: e.from} }

// spot is where a link lies.
type spot struct {
	at   int64 // the offset in that
	from int32 // an object, or inFrame
}

const inFrame = -1

// Begin starts a launch. The caller must call End, whatever happens.
func (p *Packer) Begin(job Job) { p.Job = job }

// reuseLimit is the most objects or bytes, roughly, whose memory is kept for the next launch.
const reuseLimit = 1 << 16

// End lets go of all that would keep the program's data alive.
func (p *Packer) End() {
	if len(p.edges) > reuseLimit || len(p.opaque) > reuseLimit || len(p.image) > 64*reuseLimit {
		*p = Packer{}
		return
	}
	clear(p.scanned)
	clear(p.dynamics)
	clear(p.tables)
	clear(p.standIns)
	clear(p.origins)
	p.visited.clear()
	*p = Packer{
		objects: emptied(p.objects), edges: p.edges[:0], constants: p.constants[:0],
		tasks: emptied(p.tasks), visited: p.visited, scanned: p.scanned,
		reads: emptied(p.reads), bound: p.bound[:0], boundAt: emptied(p.boundAt), opaque: emptied(p.opaque),
		dynamics: p.dynamics, tables: p.tables, standIns: p.standIns, origins: p.origins,
		residents: emptied(p.residents), mirrors: emptied(p.mirrors),
		layout: layout{order: p.order[:0], spans: emptied(p.spans), placed: p.placed[:0], places: p.places[:0], image: p.image[:0]},
	}
}

func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}

// put sets a key of a map that may be nil.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// IsComplete reports whether the code has all the types and funcs that the data holds.
func (p *Packer) IsComplete() bool { return p.MissingPath == "" }

// Objects returns how many pieces of the host's memory the kernel reaches.
func (p *Packer) Objects() int { return len(p.objects) }

// Links returns how many links lead to them. An entry of a map takes as long to follow, and counts as one.
func (p *Packer) Links() int { return len(p.edges) + p.mapEntries }

// Uncopied returns the host's memory that a native copy points to. The collector does not look inside the copy, and the
// program may drop its own pointers before the kernel runs.
func (p *Packer) Uncopied() []unsafe.Pointer {
	all := slices.Clone(p.opaque)
	for _, each := range p.residents {
		all = append(all, each.host)
	}
	return all
}

// ReachesBuffers reports whether other data could have buffers that only a walk would find.
func (p *Packer) ReachesBuffers() bool {
	isBuffer := func(link reach.Link) bool { return link.Kind == reach.Buffer }
	return slices.ContainsFunc(p.Shapes, func(s reach.Shape) bool { return slices.ContainsFunc(s.Links, isBuffer) })
}

func (p *Packer) word(offset int64) uint64 { return binary.NativeEndian.Uint64(p.Frame[offset:]) }

func (p *Packer) setWord(offset int64, word uint64) {
	binary.NativeEndian.PutUint64(p.Frame[offset:], word)
}

// inFrameAt returns the address of some bytes of the frame. The collector does not see the pointers there, but the
// launch's arguments keep what they point to alive.
func (p *Packer) inFrameAt(offset int64) unsafe.Pointer { return unsafe.Pointer(&p.Frame[offset]) }

func pointerAt(p unsafe.Pointer) unsafe.Pointer { return *(*unsafe.Pointer)(p) }

func intAt(p unsafe.Pointer, word int) int64 { return *(*int64)(unsafe.Add(p, word*reach.WordSize)) }

func bytesAt(p unsafe.Pointer, size int64) []byte { return unsafe.Slice((*byte)(p), size) }

// vectorAlignment is what [abi.Launch.Aligned] promises of every pointer, in bytes.
const vectorAlignment = 16

// unused is large enough to hold an address that is a multiple of vectorAlignment.
var unused [2 * vectorAlignment]byte

// Nowhere returns what an empty slice points to, so that it is not nil. Nothing is read there, but the simulator
// makes a Go pointer of it, so it is a real address. It is aligned, as the usual variant assumes of every pointer.
func Nowhere() unsafe.Pointer {
	middle := unsafe.Pointer(&unused[vectorAlignment])
	return unsafe.Add(middle, -int(uintptr(middle)%vectorAlignment))
}
