package executable

import (
	"encoding/binary"
	"reflect"
	"runtime"
	"sync"
	"unsafe"
)

const wordSize = unsafe.Sizeof(uintptr(0))

// span is a range of addresses.
type span struct{ start, end uintptr }

func (s span) has(address uintptr) bool { return s.start <= address && address < s.end }

// image is where the system has loaded the Go code of an executable, a library or a plugin.
type image struct {
	code     span
	types    span // holds the descriptors of types, and their names
	readOnly span // all that comes before the variables; it may have gaps that cannot be read

	// uses gives, for an address in the code, the instructions that put it in a register.
	uses func() map[uintptr][]uintptr
}

// images holds an *image for each start of code.
var images sync.Map

// imageOf returns the image that holds a function. It is nil if a release of Go no longer tells.
func imageOf(entry uintptr) *image {
	isKnown := true
	address := func(name string) uintptr {
		field := runtimeField(entry, "datap", name)
		if !field.CanUint() {
			isKnown = false
			return 0
		}
		return uintptr(field.Uint())
	}
	if known, ok := images.Load(address("text")); ok {
		return known.(*image)
	}

	m := &image{code: span{address("text"), address("etext")}, types: span{address("types"), address("etypes")}}
	m.readOnly.start = min(m.code.start, m.types.start, address("rodata"))
	m.readOnly.end = min(address("noptrdata"), address("data"), address("bss"), address("noptrbss"))
	if !isKnown {
		return nil
	}
	m.uses = sync.OnceValue(m.findUses)
	known, _ := images.LoadOrStore(m.code.start, m)
	return known.(*image)
}

func (m *image) findUses() map[uintptr][]uintptr {
	const funcAlignment = 16
	uses := map[uintptr][]uintptr{}
	for at, address := range addressesIn(m.code) {
		if m.code.has(address) && address%funcAlignment == 0 {
			uses[address] = append(uses[address], at)
		}
	}
	return uses
}

// isFunc reports whether a function starts at an address.
func (m *image) isFunc(address uintptr) bool {
	return m.code.has(address) && entryOf(address) == address
}

// entryOf returns the start of the function that holds an instruction, or 0.
func entryOf(pc uintptr) uintptr {
	if fn := runtime.FuncForPC(pc); fn != nil {
		return fn.Entry()
	}
	return 0
}

// descriptor is how the runtime's description of a type starts.
type descriptor struct {
	size, pointerBytes             uintptr
	_                              uint32
	_, align, fieldAlign, kindBits uint8
	_, _                           uintptr
	name, _                        uint32 // from the start of image.types
}

// typeAt returns the type that is described at an address. It is nil if something else is there.
func (m *image) typeAt(address uintptr) reflect.Type {
	if !m.types.has(address) || !m.types.has(address+unsafe.Sizeof(descriptor{})-1) || address%wordSize != 0 {
		return nil
	}
	pointer := unsafe.Add(nil, address)
	d := (*descriptor)(pointer)

	const kindMask = 1<<5 - 1
	kind := reflect.Kind(d.kindBits & kindMask)
	isAligned := d.align == d.fieldAlign && (d.align == 1 || d.align == 2 || d.align == 4 || d.align == 8)
	hasSize := isAligned && d.size%uintptr(d.align) == 0 && d.pointerBytes <= d.size
	if kind == reflect.Invalid || kind > reflect.UnsafePointer || !hasSize || !m.isNameAt(d.name) {
		return nil
	}

	// An interface starts with the descriptor of its type, and TypeOf looks no further.
	words := [2]unsafe.Pointer{pointer}
	return reflect.TypeOf(*(*any)(unsafe.Pointer(&words)))
}

// isNameAt reports whether the name of a type is at an offset: a byte of flags, a length, and text.
func (m *image) isNameAt(offset uint32) bool {
	start := m.types.start + uintptr(offset)
	if offset == 0 || !m.types.has(start+1) {
		return false
	}
	rest := loaded(start+1, m.types.end-start-1)
	length, skip := binary.Uvarint(rest)
	if length == 0 || length > uint64(len(rest)-skip) {
		return false
	}
	for _, c := range rest[skip:][:length] {
		if c < ' ' {
			return false
		}
	}
	return true
}

// wordAt reads memory that is known to be there.
func wordAt(address uintptr) uintptr { return *(*uintptr)(unsafe.Add(nil, address)) }
