// Package native loads shared libraries and calls their C functions, without cgo.
package native

import (
	"fmt"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Library is a loaded shared library. It is never unloaded.
type Library struct {
	Path   string
	handle uintptr
}

// Func is a C function that takes integers and pointers, and returns an int.
type Func uintptr

// Open loads a library, given a path or a name for the system's loader.
func Open(path string) (*Library, error) {
	handle, err := open(path)
	if err != nil {
		return nil, err
	}
	return &Library{path, handle}, nil
}

// Find returns the first of the named functions that the library has, or 0.
func (l *Library) Find(names ...string) Func {
	for _, name := range names {
		if address, err := symbol(l.handle, name); err == nil {
			return Func(address)
		}
	}
	return 0
}

// Bind finds each function of a table.
func (l *Library) Bind(table map[string]*Func) error {
	for name, fn := range table {
		if *fn = l.Find(name); *fn == 0 {
			return fmt.Errorf("%s has no function %s, and may be too old", l.Path, name)
		}
	}
	return nil
}

// Call calls f. A pointer must be converted to uintptr in the call itself, which keeps its memory in place.
//
//go:uintptrescapes
func (f Func) Call(args ...uintptr) int32 {
	result, _, _ := purego.SyscallN(uintptr(f), args...)
	return int32(result)
}

// CString returns s with the NUL that C expects.
func CString(s string) *byte { return &append([]byte(s), 0)[0] }

// CStrings returns an array of C strings.
func CStrings(list []string) **byte {
	pointers := make([]*byte, len(list)+1)
	for i, s := range list {
		pointers[i] = CString(s)
	}
	return &pointers[0]
}

// GoString copies a C string.
func GoString(p *byte) string {
	n := 0
	for p != nil && *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}

// Pointer returns an address that came from C as a pointer.
func Pointer(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

// Fetch reads a result by NVIDIA's usual pair of calls: one for its size, and one for its bytes.
func Fetch(handle uintptr, size, get Func) []byte {
	var n uintptr
	if size.Call(handle, uintptr(unsafe.Pointer(&n))) != 0 || n == 0 {
		return nil
	}
	data := make([]byte, n+1) // some write a NUL that they do not count
	if get.Call(handle, uintptr(unsafe.Pointer(&data[0]))) != 0 {
		return nil
	}
	return data[:n]
}

// FetchText is [Fetch] for a C string.
func FetchText(handle uintptr, size, get Func) string {
	if data := Fetch(handle, size, get); data != nil {
		return GoString(&data[0])
	}
	return ""
}
