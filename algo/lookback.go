package algo

import (
	"math/bits"
	"unsafe"

	"github.com/weft-gpu/weft/gpu"
)

// On the board, a tile has a word for each 32 bits of its value. Every word also holds the state,
// so a value needs no fence: it is whole if its words agree.
const (
	notYet    = iota
	ownResult // of the tile alone
	allSoFar  // of the tile and all before it
)

func wordsOf[T any]() int { return max((sizeOf[T]()+3)/4, 1) }

// words is a T that can be read 32 bits at a time.
type words[T any] struct {
	value T
	_     uint32
}

func (w *words[T]) at(i int) *uint32 { return (*uint32)(unsafe.Add(unsafe.Pointer(w), 4*i)) }

func post[T any](board []uint64, tile, state int, value T) {
	w := words[T]{value: value}
	for i := range wordsOf[T]() {
		gpu.AtomicStore(&board[tile*wordsOf[T]()+i], uint64(state)<<32|uint64(*w.at(i)))
	}
}

func read[T any](board []uint64, tile int) (state int, value T) {
	var w words[T]
	for i := range wordsOf[T]() {
		word := gpu.AtomicLoad(&board[tile*wordsOf[T]()+i])
		if *w.at(i) = uint32(word); i == 0 {
			state = int(word >> 32)
		} else if state != int(word>>32) {
			state = notYet
		}
	}
	return state, w.value
}

// lookBack has a warp find the result for all tiles before this one. From the nearest that knows its own, it combines
// the rest one by one. That is what each of those will do too, so the result does not depend on timing.
//
//weft:inline
func lookBack[T any](t gpu.Thread, board []uint64, tile int, op func(a, b T) T) T {
	seen := gpu.Shared[[maxLookBack]T](t) // nearest first
	lane := t.Lane()
	for {
		for from := 0; from < maxLookBack; from += gpu.WarpSize {
			var state int
			var known uint32
			for {
				state, seen[from+lane] = read[T](board, max(tile-1-from-lane, 0))
				known = gpu.Ballot(t, gpu.FullMask, state == allSoFar)
				if gpu.Ballot(t, gpu.FullMask, state == notYet)&(known^(known-1)) == 0 { // none before the nearest known one
					break
				}
				t.Yield()
			}
			if known == 0 {
				continue
			}
			t.SyncWarp(gpu.FullMask)
			nearest := from + bits.TrailingZeros32(known)
			total := seen[nearest]
			for i := nearest - 1; i >= 0; i-- {
				total = op(total, seen[i])
			}
			return total
		}
		t.Yield()
	}
}
