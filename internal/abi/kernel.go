package abi

import (
	"go/token"

	"github.com/weft-gpu/weft/internal/abi/reach"
	"github.com/weft-gpu/weft/internal/abi/record"
)

// The types of this file and of variant.go, terms.go and options.go are stored by "weft gen", as JSON. The names and
// meanings of their fields are therefore fixed.

// Info is what holds for every variant of a kernel.
type Info struct {
	Name string // as messages show it
	Facts
	Params []Param   // of the entry function
	Files  []File    // all that is linked from disk, and what that includes
	Funcs  []Literal // the function literals, whose names at run time depend on inlining

	// Loop is the blocks to launch, if the function is the body of a loop.
	Loop record.Loop `json:",omitzero"`

	// Tiles is nil unless it is a function of tiles.
	Tiles *Tiles `json:",omitzero"`

	// Reach is nil if the kernel captures nothing, and its arguments lead only to plain data.
	Reach *reach.Plan `json:",omitzero"`
}

// Usual returns what holds for most launches of the kernel, whatever their shape.
func (i *Info) Usual() Launch {
	usual := Usual
	usual.Matrices = i.Tiles.UsualKinds()
	return usual
}

// HeapParam returns the parameter that describes the heap, or nil if the kernel does not allocate.
func (i *Info) HeapParam() *Param {
	if last := len(i.Params) - 1; last >= 0 && i.Params[last].IsHeap {
		return &i.Params[last]
	}
	return nil
}

// Param is a parameter of the entry function, which is the one that a GPU starts. Unlike a Go parameter it is
// one scalar: a slice gives two, its address and its length. The device takes each from its place in the frame.
type Param struct {
	Name   string // of the Go parameter, with the path to the part: "s.data.len"
	Offset int64  // in the frame
	Bytes  int64  // if not 0, the parameter is the address of a read-only copy of that many bytes

	// These tell a launch which words of the frame decide the variant.
	Wide       bool // it is a 64-bit integer
	Length     bool // it is the length of a slice
	LastStride bool // it is the stride of a view's last axis

	// These are what the compiler may rely on. They grow with what a variant assumes.
	Small    bool  // it is known to lie in [0, 2^31)
	Align    int64 // a power of two that it is known to be a multiple of
	NoAlias  bool  // no other pointer reaches memory that is both reached through this one and written
	ReadOnly bool  // nothing is written through it

	// IsHeap says that it is a record.Heap, which the launch adds to the frame. It is the last of an [Info].
	IsHeap bool `json:",omitzero"`

	// IsExtra says that it is not in the frame, but is one of the extras of a variant's guard. No [Info] has such.
	IsExtra bool `json:"-"`
}

// Literal is a function literal of the source.
type Literal struct {
	Name string         // as the Go runtime would print it, were nothing inlined
	Pos  token.Position // where it starts
}

// Facts is what the compiler has found out about a kernel.
type Facts struct {
	Written     map[int64]bool // offsets in the argument frame of the pointers that it may write through
	SharedBytes int64          // of static shared memory
	Cooperates  bool           // threads meet or order their memory accesses
	Fences      bool           // it may read what others write while it runs
	Prints      bool           // it may leave output for the host to print
	SyncsGrid   bool           // it calls SyncGrid, so all its blocks must run at once

	// Independent says that no thread can tell which others run with it, so that they may be bundled.
	Independent bool `json:",omitempty"`

	IgnoresBlocks bool `json:",omitzero"` // no thread can tell how the grid is divided into blocks
	WritesKnown   bool `json:",omitzero"` // Written is all: it has no linked code, and uses no raw address
}

// Writes reports whether the kernel may write through the pointer at that offset in the argument frame.
// If it has not been analysed, as when the simulator runs it without source, it may.
func (f *Facts) Writes(offset int64) bool {
	return f.Written == nil || f.Written[offset]
}
