package gpu

import (
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi/strided"
)

// Factor is the types of the matrices that a warp can multiply.
type Factor interface {
	Float16 | BFloat16 | Float8E4M3 | Float8E5M2 | int8 | float32 | float64
}

// FragmentA is one lane's part of the left factor of [MulAdd]. The whole has 16 rows, each of 32 bytes: so it has 16
// columns of a 16-bit type, and 8 of float32. The zero value is zeros.
type FragmentA[T Factor] struct{ words [4]uint32 }

// FragmentB is one lane's part of the right factor. The whole has 8 columns, and a row for each column of a
// [FragmentA]. The zero value is zeros.
type FragmentB[T Factor] struct{ words [2]uint32 }

// Accumulator is one lane's part of a sum of products, which has 16 rows and 8 columns.
type Accumulator[S float32 | float64 | int32] [4]S

// A line is a row of the left factor, or a column of the right one. The code for both is the same but for their number.
const (
	linesOfA  = 16
	linesOfB  = 8
	lineBytes = 32
)

// LoadA returns the thread's part of the matrix that starts at a row and a column of v. It panics unless all of that
// lies in v. All lanes of a warp must pass the same.
//
// A 16-bit type loads fastest from shared memory in which either the rows or the columns are contiguous, and start at
// multiples of 16 bytes. For the other types but float64, it must be the rows.
//
//weft:inline
func LoadA[T Factor](t Thread, v View2[T], row, col int) FragmentA[T] {
	checkPart(v, row, col, linesOfA, lineBytes/sizeOf[T]())
	return FragmentA[T]{loadLines(t, v, row, col, linesOfA)}
}

// LoadB is [LoadA] for the right factor. Where that is fastest with contiguous rows, this is with contiguous columns.
//
//weft:inline
func LoadB[T Factor](t Thread, v View2[T], row, col int) FragmentB[T] {
	checkPart(v, row, col, lineBytes/sizeOf[T](), linesOfB)
	words := loadLines(t, v.Transpose(), col, row, linesOfB)
	return FragmentB[T]{[2]uint32{words[0], words[1]}}
}

// Len returns how many elements each lane has.
func (a FragmentA[T]) Len() int { return elementsOfLane[T](linesOfA) }

// Len returns how many elements each lane has.
func (b FragmentB[T]) Len() int { return elementsOfLane[T](linesOfB) }

// Position returns where in the matrix the thread's element i is.
func (a FragmentA[T]) Position(t Thread, i int) (row, col int) {
	strided.CheckIndex(i, a.Len())
	return placeInLines[T](t.Lane(), i, linesOfA)
}

// Position returns where in the matrix the thread's element i is.
func (b FragmentB[T]) Position(t Thread, i int) (row, col int) {
	strided.CheckIndex(i, b.Len())
	col, row = placeInLines[T](t.Lane(), i, linesOfB)
	return row, col
}

// At returns the thread's element i.
func (a FragmentA[T]) At(i int) T {
	strided.CheckIndex(i, a.Len())
	return unpack[T](a.words[:], i)
}

// At returns the thread's element i.
func (b FragmentB[T]) At(i int) T {
	strided.CheckIndex(i, b.Len())
	return unpack[T](b.words[:], i)
}

// Set changes the thread's element i to x.
func (a *FragmentA[T]) Set(i int, x T) {
	strided.CheckIndex(i, a.Len())
	pack(a.words[:], i, x)
}

// Set changes the thread's element i to x.
func (b *FragmentB[T]) Set(i int, x T) {
	strided.CheckIndex(i, b.Len())
	pack(b.words[:], i, x)
}

// LoadAccumulator is [LoadA] for an accumulator.
//
//weft:inline
func LoadAccumulator[S float32 | float64 | int32](t Thread, v View2[S], row, col int) (c Accumulator[S]) {
	checkPart(v, row, col, linesOfA, linesOfB)
	//weft:unroll
	for i := range len(c) {
		down, across := c.Position(t, i)
		c[i] = *v.unchecked(row+down, col+across)
	}
	return c
}

// Store writes the thread's part of c to the matrix that starts at a row and a column of v. It panics unless all of
// that lies in v.
//
//weft:inline
func (c Accumulator[S]) Store(t Thread, v View2[S], row, col int) {
	checkPart(v, row, col, linesOfA, linesOfB)
	//weft:unroll
	for i := range len(c) {
		down, across := c.Position(t, i)
		*v.unchecked(row+down, col+across) = c[i]
	}
}

// Position returns where in the matrix the thread's c[i] is.
func (c Accumulator[S]) Position(t Thread, i int) (row, col int) {
	strided.CheckIndex(i, len(c))
	return placeInAccumulator(t.Lane(), i)
}

func placeInAccumulator(lane, i int) (row, col int) { return lane/4 + i/2*8, lane%4*2 + i%2 }

func elementsOfLane[T Factor](lines int) int { return lines * lineBytes / WarpSize / sizeOf[T]() }

// placeInLines returns the line that has a lane's element i, and how far along it that is.
//
// Four neighbouring lanes take turns along a line, each with a word or a float64, and so a warp covers 8 lines. A
// lane's next word is in the next 8 lines if there are 16, and otherwise further along.
func placeInLines[T Factor](lane, i, lines int) (line, along int) {
	inTurn := max(4/sizeOf[T](), 1)
	turn, groups := i/inTurn, lines/8
	return lane/4 + turn%groups*8, (turn/groups*4+lane%4)*inTurn + i%inTurn
}

// checkPart panics unless v has so many rows and columns from a position on.
func checkPart[T any](v View2[T], row, col, rows, cols int) {
	strided.CheckRange(row, row+rows, v.layout.Shape[1])
	strided.CheckRange(col, col+cols, v.layout.Shape[2])
}

// unchecked is Ptr for an element that [checkPart] has covered.
func (v View2[T]) unchecked(row, col int) *T {
	return element(v.data, v.layout.Offset+row*v.layout.Stride[1]+col*v.layout.Stride[2])
}

// pack makes x element i of words.
func pack[T Factor](words []uint32, i int, x T) {
	size, bits := sizeOf[T](), factorBits(x)
	if size == 8 {
		words[2*i], words[2*i+1] = uint32(bits), uint32(bits>>32)
		return
	}
	word, shift, mask := &words[i*size/4], i*size%4*8, uint32(uint64(1)<<(8*size)-1)
	*word = *word&^(mask<<shift) | uint32(bits)<<shift
}

// unpack returns element i of words.
func unpack[T Factor](words []uint32, i int) T {
	size := sizeOf[T]()
	if size == 8 {
		return factorFromBits[T](uint64(words[2*i]) | uint64(words[2*i+1])<<32)
	}
	return factorFromBits[T](uint64(words[i*size/4] >> (i * size % 4 * 8)))
}

// The compiler replaces these two. Like a GPU, every host that Weft runs on keeps the lowest byte first.

func factorBits[T Factor](x T) (bits uint64) {
	*(*T)(unsafe.Pointer(&bits)) = x
	return bits
}

func factorFromBits[T Factor](bits uint64) T { return *(*T)(unsafe.Pointer(&bits)) }
