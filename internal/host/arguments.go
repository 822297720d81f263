package host

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
)

// arguments is a launch's arguments, laid out as the kernel wants them.
//
// What an argument may be, and where it lies, is for package abi to say. The code here follows its plan: it copies
// the bytes, and notes the memory and the functions that the arguments refer to.
type arguments struct {
	public PublicTypes // recognises buffers and views

	frame    []byte           // what the kernel gets
	bindings []abi.Binding    // what the funcs and interfaces among them hold
	regions  []region         // the memory that they point to, in the order of the parameters
	uses     []*allocation    // those of the buffers, which stay acquired until release
	linked   []unsafe.Pointer // what the arguments lead to that is not plain data, which the frame does not keep alive

	self    reflect.Value // the kernel, or the body of a loop
	keyText []byte        // room for [arguments.key]

	areUsual bool // all have taken the shortcut of arguments_quick.go
}

// region is memory that an argument points to. It is never empty.
type region struct {
	param   int         // the index of the parameter, for errors
	offset  int64       // of its address in the frame
	memory  *allocation // nil for host memory
	host    []byte      // nil for a buffer
	address uint64      // on the host or the device
	size    int64       // in bytes
	elem    *abi.Form   // of its elements
}

// end returns the address after the region's last byte.
func (r *region) end() uint64 { return r.address + uint64(r.size) }

// argumentError is an argument that does not fit its parameter. Its text lacks a subject, as in "has type float32,
// and the argument is nil", until [Kernel.nameArgument] has looked up the parameter's name.
type argumentError struct {
	param int    // the index of the parameter, or unknownParam
	path  string // from there to the field or element at fault, as in ".Pos[2]"
	error
}

const unknownParam = -1

func (e *argumentError) Unwrap() error { return e.error }

// within puts a step, such as ".Pos" or "[2]", in front of an error's path.
func within(step string, err error) *argumentError {
	if inner, ok := errors.AsType[*argumentError](err); ok {
		inner.path = step + inner.path
		return inner
	}
	return &argumentError{path: step, error: err}
}

// bind lays out one argument for each parameter. The caller must call release, whatever the result.
func (a *arguments) bind(params []parameter, frameSize int64, args []any) error {
	a.frame = append(a.frame[:0], make([]byte, frameSize)...)
	a.areUsual = true

	for i := range params {
		p := &params[i]
		earlier := len(a.regions)
		if !a.putQuickly(p, args[i]) {
			a.areUsual = false
			if err := a.put(p.Form, p.Offset, reflect.ValueOf(args[i])); err != nil {
				bad := within("", err)
				bad.param = i
				return bad
			}
		}
		for k := earlier; k < len(a.regions); k++ {
			a.regions[k].param = i
		}
	}
	return nil
}

// release lets go of the buffers, and of all else that would keep the program's values alive.
// The slices keep their capacity for the next launch.
func (a *arguments) release() {
	for _, memory := range a.uses {
		memory.release()
	}
	clear(a.uses)
	clear(a.regions)
	clear(a.bindings)
	clear(a.linked)
	a.linked = a.linked[:0]
	a.self = reflect.Value{}
	a.uses = a.uses[:0]
	a.regions = a.regions[:0]
	a.bindings = a.bindings[:0]
}

func (a *arguments) putWord(offset int64, word uint64) {
	binary.NativeEndian.PutUint64(a.frame[offset:], word)
}

// device returns the device for the launch, on which all buffers must be. That is want, unless it is nil.
// Then it is the device of the first buffer, or without any, the default one.
func (a *arguments) device(want *Device) (*Device, error) {
	for _, memory := range a.uses {
		if want == nil {
			want = memory.device
		}
		if memory.device != want {
			err := fmt.Errorf("is a buffer of another device (%s) than the launch's (%s)", memory.device, want)
			return nil, &argumentError{param: a.paramOf(memory), error: err}
		}
	}
	if want == nil {
		return Default()
	}
	return want, nil
}

// paramOf returns the index of the first parameter that points to some memory. An empty buffer has no region, so
// its parameter is not known.
func (a *arguments) paramOf(memory *allocation) int {
	i := slices.IndexFunc(a.regions, func(r region) bool { return r.memory == memory })
	if i < 0 {
		return unknownParam
	}
	return a.regions[i].param
}
