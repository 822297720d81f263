package abi

import "github.com/weft-gpu/weft/internal/abi/record"

// Launch is what a variant assumes about the launches that use it. The zero value assumes nothing.
//
// A variant is a kernel compiled for one kind of launch. The more it assumes, the faster it can be: it may count
// in 32 bits, load 16 bytes at a time, or keep in a register what another pointer could otherwise have changed.
// The same type says what is true of an actual launch, for [Launch.Allows] to compare.
type Launch struct {
	Block      [3]int // the shape of a block; all zero for any
	GridAxes   int    // how many of the grid's axes may have several blocks; 0 for all
	SmallGrid  bool   // the grid has at most SmallGridThreads along each axis
	Aligned    bool   // every slice and pointer starts at a multiple of 16 bytes
	Short      bool   // every slice has fewer than 2^31 elements
	SmallInts  bool   // every 64-bit integer argument lies in [0, 2^31)
	Contiguous bool   // in every view, the elements along the last axis are neighbours
	Distinct   bool   // no memory that may be written is reached through two arguments

	// Crowded says that the kernel's threads are independent, and so many that a fraction of them fill the GPU.
	// Code that assumes it is right for any launch, but slower for a small one.
	Crowded bool `json:",omitempty"`

	// These are for a function of tiles.
	Matrices   MatrixKinds `json:",omitzero"`
	EvenBlocks [2]bool     `json:",omitzero"` // the grid has an even number of blocks along X, and along Y
}

// SmallGridThreads is the most threads along an axis of a small grid. It leaves room to add the grid's size to
// an index without leaving 32 bits, as a loop that strides over the grid does.
const SmallGridThreads = 1 << 30

// Usual holds for most launches, whatever their shape.
var Usual = Launch{SmallGrid: true, Aligned: true, Short: true, SmallInts: true, Contiguous: true, Distinct: true}

// DefaultBlocks holds the shape of a block for a grid of one, two and three axes.
var DefaultBlocks = [...][3]int{{256, 1, 1}, {32, 8, 1}, {32, 4, 2}}

// Allows reports whether a variant that assumes l may serve a launch of which actual is true.
func (l Launch) Allows(actual Launch) bool {
	blockFits := l.Block == [3]int{} || l.Block == actual.Block
	axesFit := l.GridAxes == 0 || (actual.GridAxes > 0 && actual.GridAxes <= l.GridAxes)
	if l.Crowded { // the axis of a bundle goes by their number
		axesFit = actual.GridAxes == l.GridAxes
	}
	return blockFits && axesFit && l.Matrices&^actual.Matrices == 0 &&
		implies(l.EvenBlocks[0], actual.EvenBlocks[0]) &&
		implies(l.EvenBlocks[1], actual.EvenBlocks[1]) &&
		implies(l.SmallGrid, actual.SmallGrid) &&
		implies(l.Aligned, actual.Aligned) &&
		implies(l.Short, actual.Short) &&
		implies(l.SmallInts, actual.SmallInts) &&
		implies(l.Contiguous, actual.Contiguous) &&
		implies(l.Distinct, actual.Distinct) &&
		implies(l.Crowded, actual.Crowded)
}

// implies reports whether something holds, if it is assumed.
func implies(assumed, holds bool) bool {
	return !assumed || holds
}

// Binary is one variant, ready to load.
type Binary struct {
	Entry     string       // the kernel's symbol
	Image     []byte       // what the driver loads
	Stack     int          // bytes that a thread needs, if the driver cannot know, as with recursion
	Table     record.Table // for decoding the panics and output that the code records
	Resources Resources    // what it takes of a GPU
	Terms     Terms        `json:",omitzero"`
	Tiles     *TileLaunch  `json:",omitzero"` // nil unless it is a function of tiles
}

// Resources is what a kernel takes of a GPU.
type Resources struct {
	Registers   int // of each thread
	SpillStores int // bytes that are stored to local memory for lack of registers
	SpillLoads  int // bytes that are loaded back
	SharedBytes int // of static shared memory, for each block
	LocalBytes  int // of local memory, for each thread
}
