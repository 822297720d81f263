package sim

import (
	"reflect"
	"runtime"
	"slices"
	"unsafe"
)

// sharedArray is the memory of one call of gpu.Shared in the source. It is reused by all blocks of a worker.
//
// A call is known by its file and line, and not by its program counter, since the Go compiler may inline one call
// in several places. The type tells apart the instances of a generic function.
type sharedArray struct {
	file   string
	line   int
	typ    reflect.Type
	memory [][]byte // for each block of the cluster
}

// offsetOf reports whether p points into the memory of the block of that rank, and how far.
//
//go:norace
func (a *sharedArray) offsetOf(p unsafe.Pointer, rank int) (offset uintptr, ok bool) {
	offset = uintptr(p) - uintptr(unsafe.Pointer(&a.memory[rank][0]))
	return offset, offset < uintptr(len(a.memory[rank]))
}

// sharedCaller leads from a program counter to its array, which is far quicker than looking up the file and line.
type sharedCaller struct {
	pc    uintptr
	array *sharedArray
}

// addSharedCaller makes sure that b.sharedCallers has an entry for a call of gpu.Shared.
func (b *block) addSharedCaller(pc uintptr, typ reflect.Type) {
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	caller := sharedCaller{pc: pc, array: b.cluster.sharedArrayAt(frame.File, frame.Line, typ)}

	// Several threads may have asked before the first was answered.
	if !slices.Contains(b.sharedCallers, caller) {
		b.sharedCallers = append(b.sharedCallers, caller)
	}
}

// sharedArrayAt returns the array for a place in the source, and makes it if there is none yet.
func (c *cluster) sharedArrayAt(file string, line int, typ reflect.Type) *sharedArray {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, array := range c.arrays {
		if array.file == file && array.line == line && array.typ == typ {
			return array
		}
	}
	return c.addSharedArray(&sharedArray{file: file, line: line, typ: typ}, int(typ.Size()))
}

// addSharedArray gives an array its memory, and returns it.
func (c *cluster) addSharedArray(array *sharedArray, size int) *sharedArray {
	for range c.launch.clusterSize() {
		array.memory = append(array.memory, newSharedMemory(size))
	}
	c.initShared(array)
	c.arrays = append(c.arrays, array)
	return array
}

// newSharedMemory returns memory that is aligned for any Go type. It has one byte more than size, so that it has an
// address even if size is 0.
func newSharedMemory(size int) []byte {
	const elementSize = int(unsafe.Sizeof(complex128(0)))
	elements := make([]complex128, size/elementSize+1)
	return unsafe.Slice((*byte)(unsafe.Pointer(&elements[0])), size+1)
}

// junk fills shared memory that is not to be zeroed. On a GPU that may hold anything, so a kernel that reads it
// before writing it should go wrong here too.
const junk = 0xCD

func fillWithJunk(memory []byte) {
	for i := range memory {
		memory[i] = junk
	}
}

// initShared makes an array as a new block finds it.
func (c *cluster) initShared(array *sharedArray) {
	for _, memory := range array.memory {
		if c.launch.Options.ZeroShared || isBarriers(array.typ) {
			clear(memory)
		} else {
			fillWithJunk(memory)
		}
	}
}

// isBarriers reports whether t is gpu.Barrier or an array of them, which a GPU always clears. T may be nil.
func isBarriers(t reflect.Type) bool {
	if t != nil && t.Kind() == reflect.Array {
		return isBarriers(t.Elem())
	}
	return t != nil && t.Name() == "Barrier" && t.PkgPath() == "github.com/weft-gpu/weft/gpu"
}
