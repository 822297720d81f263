package tile

import (
	"fmt"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/strided"
)

// Block is the first parameter of a function of tiles, and says which block of the grid it runs for.
type Block struct {
	index, grid [3]int // which the compiler and the simulator fill in
}

// Index returns the block's position along the first axis of weft.Blocks.
func (b Block) Index() int { return b.index[0] }

// Index2 returns its position along the first two. Blocks that are near each other along these tend to run together.
func (b Block) Index2() (i, j int) { return b.index[0], b.index[1] }

// Index3 returns its position along all three. The last suits batches.
func (b Block) Index3() (i, j, k int) { return b.index[0], b.index[1], b.index[2] }

// Grid returns the number of blocks along each axis.
func (b Block) Grid() (i, j, k int) { return b.grid[0], b.grid[1], b.grid[2] }

// Count returns how many tiles of that length it takes to cover n elements.
func Count(n, length int) int {
	if n <= 0 {
		return 0
	}
	return (n-1)/length + 1
}

// Number is the set of Go's own types that a tile can hold.
type Number interface {
	Integer | float32 | float64
}

// Integer is the set of Go's integer types.
type Integer interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64
}

// Element is the set of all types that a tile can hold.
type Element interface {
	Number | gpu.Float16 | gpu.BFloat16 | gpu.Float8E4M3 | gpu.Float8E5M2
}

// MaxLen is the most elements that a tile may have.
const MaxLen = abi.MaxTileLen

// Tile is a small matrix. Axis 0 is its rows, and axis 1 its columns. The zero value is no tile, and cannot be used.
type Tile[T Element] struct {
	_     [0]func() // so that tiles cannot be compared
	state *state[T] // on a GPU, the compiler has its own form for this
}

// state is a tile on the host.
type state[T Element] struct {
	rows, cols int
	data       []T // row by row
	walk[T]
}

func newTile[T Element](rows, cols int) Tile[T] {
	if !abi.IsTileShape(int64(rows), int64(cols)) {
		panic(fmt.Sprintf("tile: the shape is %d×%d, and %s", rows, cols, abi.TileShapeRule))
	}
	return Tile[T]{state: &state[T]{rows: rows, cols: cols, data: make([]T, rows*cols)}}
}

// Zeros returns a tile of zeros.
func Zeros[T Element](rows, cols int) Tile[T] {
	var zero T
	return Full(rows, cols, zero)
}

// Full returns a tile whose elements are all x.
func Full[T Element](rows, cols int, x T) Tile[T] {
	t := newTile[T](rows, cols)
	for i := range t.state.data {
		t.state.data[i] = x
	}
	return t
}

// Shape returns the length of each axis. On a GPU these are constants.
func (t Tile[T]) Shape() (rows, cols int) {
	if t.state == nil {
		panic("tile: the Tile is the zero value")
	}
	return t.state.rows, t.state.cols
}

// At returns one element, such as the result of reducing both axes. On a GPU that makes the whole block wait, and
// later loads cannot start early.
func (t Tile[T]) At(row, col int) T {
	rows, cols := t.Shape()
	strided.CheckIndex(row, rows)
	strided.CheckIndex(col, cols)
	return t.at(row, col)
}

func (t Tile[T]) at(row, col int) T { return t.state.data[row*t.state.cols+col] }

// Transpose exchanges rows and columns.
func (t Tile[T]) Transpose() Tile[T] {
	rows, cols := t.Shape()
	out := newTile[T](cols, rows)
	for i, x := range t.state.data {
		out.state.data[i%cols*rows+i/cols] = x
	}
	return out
}
