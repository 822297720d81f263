package abi

import "github.com/weft-gpu/weft/internal/abi/guard"

// Terms say how to launch a variant that was compiled for a sample launch. They are zero for any other.
type Terms struct {
	Guard  guard.Guard `json:",omitzero"`
	Bundle Bundle      `json:",omitzero"`
	Sample guard.Sizes `json:",omitzero"` // with which the same code can be made again, for a listing
}

// Bundle says that each thread of the GPU runs several of the program's, which lie along one axis of the grid.
// The launch then has that many times fewer blocks along the axis, rounded up.
type Bundle struct {
	Axis    int
	Threads int

	// MaySplit says that the blocks may be any part of their size along the axis, with that many times more of them.
	MaySplit bool `json:",omitempty"`
}

// BundleAxis returns the axis along which threads are bundled, in a grid of that many axes. Rows are better than
// columns: the threads of a warp then still read neighbouring elements.
func BundleAxis(axes int) int { return min(axes, 2) - 1 }
