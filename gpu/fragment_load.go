package gpu

import "unsafe"

// The instruction ldmatrix loads a fragment from shared memory all at once. It reads a square of 8 pieces of 16 bytes
// for each word, and each piece's address comes from another lane.
const pieceBytes = 16

// loadLines returns the thread's words of the fragment whose lines are rows of v. The caller has checked the bounds.
//
//weft:inline
func loadLines[T Factor](t Thread, v View2[T], row, col, lines int) (words [4]uint32) {
	size, groups := sizeOf[T](), lines/8
	square, piece := t.Lane()/8%(2*groups), t.Lane()%8
	down, across := square%groups*8, square/groups*pieceBytes/size

	switch {
	case size <= 4 && v.layout.Stride[2] == 1:
		if p := v.unchecked(row+down+piece, col+across); canLoadSquares(t, p) {
			if lines == linesOfA {
				return loadSquares4(t, p)
			}
			words[0], words[1] = loadSquares2(t, p)
			return words
		}
	case size == 2 && v.layout.Stride[1] == 1:
		if p := v.unchecked(row+down, col+across+piece); canLoadSquares(t, p) {
			if lines == linesOfA {
				return loadTransposed4(t, p)
			}
			words[0], words[1] = loadTransposed2(t, p)
			return words
		}
	}

	//weft:unroll
	for i := range elementsOfLane[T](lines) {
		line, along := placeInLines[T](t.Lane(), i, lines)
		pack(words[:], i, *v.unchecked(row+line, col+along))
	}
	return words
}

// canLoadSquares reports whether the whole warp is here, and has addresses that ldmatrix takes. It waits for no lane.
func canLoadSquares[T Factor](t Thread, p *T) bool {
	return isShared(t, p) && ActiveMask(t) == FullMask && voteAll(t, FullMask, address(p)%pieceBytes == 0)
}

// The compiler replaces the four functions below. Their bodies are the simulator's.

func loadSquares4[T Factor](t Thread, p *T) [4]uint32    { return loadSquares(t, p, false) }
func loadTransposed4[T Factor](t Thread, p *T) [4]uint32 { return loadSquares(t, p, true) }

func loadSquares2[T Factor](t Thread, p *T) (first, second uint32) {
	words := loadSquares(t, p, false)
	return words[0], words[1]
}

func loadTransposed2[T Factor](t Thread, p *T) (first, second uint32) {
	words := loadSquares(t, p, true)
	return words[0], words[1]
}

func loadSquares[T Factor](t Thread, p *T, transposed bool) (words [4]uint32) {
	pieces := &t.sim().Meet("matrix load", FullMask, (*[8]uint16)(unsafe.Pointer(p))).Values
	for i := range 2 * len(words) {
		square, half := i/2, i%2
		piece, along := t.Lane()/4, t.Lane()%4*2+half
		if transposed {
			piece, along = along, piece
		}
		words[square] |= uint32(pieces[8*square+piece].(*[8]uint16)[along]) << (16 * half)
	}
	return words
}
