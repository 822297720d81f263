package abi

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

// The types of this file are stored by "weft gen", so the names and meanings of their fields are fixed.

// Tiles is what holds for every variant of a function of tiles.
type Tiles struct {
	// Matrices are those of its views that the host can work out from the frame. There are at most [MaxMatrices].
	Matrices []Matrix `json:",omitempty"`

	// Multiplies says that it has a product, and so may gain from [Launch.EvenBlocks].
	Multiplies bool `json:",omitzero"`
}

// MaxTileLen is the most elements of a tile. A block holds them in its registers.
const MaxTileLen = 1 << 15

// TileShapeRule says what [IsTileShape] asks, for an error.
const TileShapeRule = "a tile's lengths are powers of two whose product is at most 32768"

// IsTileShape reports whether a tile may have that shape.
func IsTileShape(rows, cols int64) bool {
	isLength := func(n int64) bool { return 0 < n && n <= MaxTileLen && n&(n-1) == 0 }
	return isLength(rows) && isLength(cols) && rows*cols <= MaxTileLen
}

// Number is an integer that follows from a frame: a constant, times the words at some offsets.
type Number struct {
	Times int64
	Words []int64 `json:",omitempty"`
}

// In returns the number for one launch.
func (n *Number) In(frame []byte) int64 {
	product := n.Times
	for _, offset := range n.Words {
		product *= int64(binary.NativeEndian.Uint64(frame[offset:]))
	}
	return product
}

// Matrix is a view of two axes that tiles are loaded from or stored to. It may be one of several planes, between which
// the kernel chooses. Axis 0 is the rows, and all distances count elements.
type Matrix struct {
	Data        int64    // the offset in the frame of its memory's address
	ElemSize    int64    // in bytes
	Start       []Number `json:",omitempty"` // their sum is the position of the first plane's first element
	Shape       [2]Number
	Stride      [2]Number
	PlaneStride Number // zero if there is one plane

	Usual MatrixKind // what to assume if no launch is at hand
}

// Placement is a [Matrix] in one launch.
type Placement struct {
	Address       uint64 // of the first element
	Shape, Stride [2]int64
	PlaneStride   int64
}

// In returns the matrix for one launch.
func (m *Matrix) In(frame []byte) Placement {
	p := Placement{Address: binary.NativeEndian.Uint64(frame[m.Data:]), PlaneStride: m.PlaneStride.In(frame)}
	for i := range m.Start {
		p.Address += uint64(m.Start[i].In(frame) * m.ElemSize)
	}
	for axis := range p.Shape {
		p.Shape[axis], p.Stride[axis] = m.Shape[axis].In(frame), m.Stride[axis].In(frame)
	}
	return p
}

// MatrixKind is what a variant assumes about a [Matrix]: any of the constants below.
type MatrixKind uint8

// The inner axis is that along which elements are neighbours, and the outer one is the other.
const (
	ByRows MatrixKind = 1 << iota // the inner axis is 1
	ByCols                        // it is 0

	// Packed says that each run along the inner axis starts at a multiple of [PackedBytes], in every plane, and that
	// a [TensorMap] can describe the matrix.
	Packed
	// Whole says that each such run also ends at a multiple.
	Whole

	matrixKindBits = iota
)

// Limits on a [Packed] matrix. A tensor map's coordinates have 32 bits and a sign, and its strides 40 bits.
const (
	PackedBytes     = 16
	MaxPackedLength = 1 << 30
	MinPlaneBytes   = 512 // so that no memory has room for too many planes

	maxPackedStride = 1 << 36 // elements
)

// Has reports whether k includes all of the other.
func (k MatrixKind) Has(other MatrixKind) bool { return k&other == other }

// Kind returns all that holds for a matrix whose elements have that many bytes.
func (p Placement) Kind(elemSize int64) MatrixKind {
	kind, inner := ByRows, 1
	switch {
	case p.Stride[1] == 1 && p.Shape[1] > 1:
	case p.Stride[0] == 1 && p.Shape[0] > 1:
		kind, inner = ByCols, 0
	case p.Shape[1] <= 1: // so its stride does not matter
	case p.Shape[0] <= 1:
		kind, inner = ByCols, 0
	default:
		return 0
	}

	steps := func(stride, least int64) bool {
		return least <= stride && stride < maxPackedStride && stride*elemSize%PackedBytes == 0
	}
	length, runs := p.Shape[inner], p.Shape[1-inner]
	hasRoom := min(length, runs) > 0 && max(length, runs) <= MaxPackedLength
	runsFit := runs == 1 || steps(p.Stride[1-inner], length)
	planesFit := p.PlaneStride == 0 || steps(p.PlaneStride, MinPlaneBytes/elemSize)
	if !hasRoom || !runsFit || !planesFit || p.Address%PackedBytes != 0 {
		return kind
	}
	if length*elemSize%PackedBytes != 0 {
		return kind | Packed
	}
	return kind | Packed | Whole
}

// LineBytes is the size of a line of the GPU's caches.
const LineBytes = 128

// StraddlesLines reports whether its runs are long, and do not all start where a line does.
func (p Placement) StraddlesLines(elemSize int64) bool {
	pitch := max(p.Stride[0], p.Stride[1]) * elemSize
	return pitch > LineBytes && pitch%LineBytes != 0
}

// MatrixKinds has a [MatrixKind] for each of a kernel's matrices. The zero value assumes nothing.
type MatrixKinds uint64

// MaxMatrices is how many kinds fit.
const MaxMatrices = 64 / matrixKindBits

// Of returns the kind of matrix number i.
func (all MatrixKinds) Of(i int) MatrixKind {
	return MatrixKind(all >> (i * matrixKindBits) & (1<<matrixKindBits - 1))
}

// KindsIn returns what holds for the matrices in one launch. T may be nil.
func (t *Tiles) KindsIn(frame []byte) MatrixKinds {
	return t.Kinds(func(m *Matrix) MatrixKind { return m.In(frame).Kind(m.ElemSize) })
}

// UsualKinds returns what holds for the matrices in most launches. T may be nil.
func (t *Tiles) UsualKinds() MatrixKinds {
	return t.Kinds(func(m *Matrix) MatrixKind { return m.Usual })
}

// Kinds returns what a function says of each matrix. T may be nil.
func (t *Tiles) Kinds(of func(m *Matrix) MatrixKind) (all MatrixKinds) {
	if t == nil {
		return 0
	}
	for i := range t.Matrices {
		all |= MatrixKinds(of(&t.Matrices[i])) << (i * matrixKindBits)
	}
	return all
}

// TileLaunch says how to launch one variant of a function of tiles. The program's grid is not the GPU's: the kernel
// gets its three sizes as words, after the parameters of its [Info]. Each of Maps follows those.
type TileLaunch struct {
	Threads int // of a block, all along X
	Shared  int // bytes of dynamic shared memory

	// Persistent says that each of the GPU's blocks runs the program's in turn, so that only as many are launched as
	// run at a time. Otherwise one is launched for each. Either way they lie along X.
	Persistent bool `json:",omitzero"`
	// Paired says that the blocks are clusters of two, so their number must be even.
	Paired bool `json:",omitzero"`

	Maps []TensorMap `json:",omitempty"`
}

// MaxTileBlocks is the most blocks that a grid may have for a function of tiles.
const MaxTileBlocks = 1<<31 - 1

// These refuse a grid for a function of tiles: one from Over, and one with Threads, Shared or Cooperative.
var (
	ErrTilesOverThreads = errors.New("a function of tiles has no threads, so its grid must be made with Blocks")
	ErrTilesWithMethods = errors.New("the compiler chooses the threads and the shared memory for a function of tiles, " +
		"so its grid takes nothing but Blocks")
)

// TensorMap is a parameter that describes a [Packed] matrix to the GPU's copy engine. Its three coordinates are along
// the inner axis, along the outer one, and the plane.
type TensorMap struct {
	Matrix int    // its number in [Tiles.Matrices]
	Inner  int    // the axis
	Box    [2]int // the elements that one copy moves, along the inner axis and the outer one
	TF32   bool   `json:",omitzero"` // a copy rounds the float32 elements to TF32
}

// The size and the alignment of a tensor map.
const (
	TensorMapBytes = 128
	TensorMapAlign = 64
)

// Tensor is what a [TensorMap] says in one launch, in the terms of cuTensorMapEncodeTiled.
type Tensor struct {
	Address  uint64
	ElemSize int
	TF32     bool
	Size     [3]uint64
	Stride   [2]uint64 // of the second and the third coordinate, in bytes
	Box      [3]uint32

	// Swizzle is 0 for a box that is 16 bytes wide, and 1, 2 or 3 for one of 32, 64 or 128. That many bits of an
	// address in shared memory, from bit 4 up, are flipped where the bits from 7 up are set.
	Swizzle int
}

// In returns the map's contents for one launch, in which its matrix must be [Packed].
func (t *TensorMap) In(tiles *Tiles, frame []byte) Tensor {
	m := &tiles.Matrices[t.Matrix]
	p, outer := m.In(frame), 1-t.Inner
	tensor := Tensor{
		Address:  p.Address,
		ElemSize: int(m.ElemSize),
		TF32:     t.TF32,
		Size:     [3]uint64{uint64(p.Shape[t.Inner]), uint64(p.Shape[outer]), 1},
		Box:      [3]uint32{uint32(t.Box[0]), uint32(t.Box[1]), 1},
		Swizzle:  bits.Len(uint(t.Box[0])*uint(m.ElemSize)/PackedBytes) - 1,
	}

	// The driver wants a valid stride even for an axis of length 1.
	unused := (uint64(p.Shape[t.Inner]*m.ElemSize) + PackedBytes - 1) &^ (PackedBytes - 1)
	tensor.Stride = [2]uint64{unused, unused}
	if p.Shape[outer] > 1 {
		tensor.Stride[0] = uint64(p.Stride[outer] * m.ElemSize)
	}
	if p.PlaneStride != 0 { // the kernel has checked the plane's index itself
		tensor.Size[2], tensor.Stride[1] = 1<<31, uint64(p.PlaneStride*m.ElemSize)
	}
	return tensor
}
