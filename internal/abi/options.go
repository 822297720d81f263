package abi

import (
	"cmp"

	"github.com/weft-gpu/weft/internal/abi/record"
)

// Options are the choices that change the code of a kernel. Stored or cached code serves only if they are all equal.
// Package settings makes them from the options of package weft, which has their full documentation.
type Options struct {
	Optimize     bool // run the optimisers
	BoundsChecks bool // check indices and slice bounds
	FMA          bool // x*y + z may be rounded once
	ZeroShared   bool // shared memory is zeroed when a block starts
	Debug        bool // add what cuda-gdb needs
	LineInfo     bool // add Go lines, for profilers
	FastMath     bool // trade the accuracy of float32 for speed

	MaxThreads   int // that a block has; 0 if not set
	MinBlocks    int // that must fit on a multiprocessor; 0 if not set
	MaxRegisters int // of a thread; 0 if not set
	StackSize    int // bytes that recursion may take
	HeapSize     int `json:",omitzero"` // bytes that a thread may allocate; 0 if not set

	Cluster int `json:",omitzero"` // the blocks of a cluster, along X; 0 if not set

	PanicIfUnsupported bool `json:",omitzero"` // what a GPU cannot run is a panic, and not a refusal

	Diagnostics Diagnostics
	Tuning      Tuning `json:",omitzero"` // zero unless the kernel is of Weft's own library

	Loop record.Loop `json:",omitzero"` // zero unless the function is the body of a loop

	// ReadsInPlace keeps the host from loading anything in the kernel's stead. A launch sets it if its data is such
	// that the kernel may write what the host would load.
	ReadsInPlace bool `json:",omitzero"`
}

// defaultHeapSize never changes, as stored kernels have it built in.
const defaultHeapSize = 16 << 20

// HeapBytes returns how many bytes a thread may allocate, which is a whole number of words.
func (o *Options) HeapBytes() int64 {
	return int64(cmp.Or(o.HeapSize, defaultHeapSize)+WordSize-1) &^ (WordSize - 1)
}

// Tuning is the numbers that a kernel of Weft's own library is compiled with, and that its launches must agree with.
// They are stored with generated code, so that a release which has chosen others can still launch it.
type Tuning struct {
	Revision int // of the rules by which a launch follows from the other numbers; 0 for the first release's
	Threads  int // of a block, along X
	Rows     int // of a block, along Y, or of a tile; 0 counts as 1
	Tile     int // the elements that a block takes, or the side of a square of them
	Staged   int // the size of the largest element that goes through dynamic shared memory
}

// Block returns the shape of a block.
func (t Tuning) Block() [3]int { return [3]int{t.Threads, max(t.Rows, 1), 1} }

// Untuned returns the options without those that a release may choose anew for a kernel of its own library. What is
// left is what the environment chooses. The options of any other kernel are returned as they are.
func (o Options) Untuned() Options {
	if o.Tuning == (Tuning{}) {
		return o
	}
	return Options{Optimize: o.Optimize, Debug: o.Debug, Diagnostics: o.Diagnostics}
}

// Diagnostics says which calls of package diag do something. The others are compiled to nothing.
type Diagnostics struct {
	Trace  uint32 // the categories that are traced, one in each bit
	Assert uint8  // the level of assertions
	Warn   uint8  // the class of warnings
}
