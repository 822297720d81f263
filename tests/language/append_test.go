package language_test

import (
	"encoding/binary"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

type pile struct{ items []int32 }

func (p *pile) push(x int32) bool {
	if len(p.items) == cap(p.items) {
		return false
	}
	p.items = append(p.items, x)
	return true
}

func appendWithRoom(op, n int) (out [12]int32) {
	s := out[:0]
	switch op {
	case 0: // constant lengths
		s = append(append(s, 1, 2), int32(n))
	case 1:
		for i := range n {
			if len(s) < cap(s) {
				s = append(s, int32(i))
			}
			if i%5 == 4 {
				s = s[:len(s)-1]
			}
		}
	case 2:
		p := pile{make([]int32, 0, 6)}
		for p.push(int32(n)) {
			n++
		}
		s = s[:copy(out[:], p.items)]
	case 3:
		more := []int32{7, 8, 9, 10}[:n%5]
		for range n {
			if len(s)+len(more) <= cap(s) {
				s = append(s, more...)
			}
		}
	case 4:
		out = [12]int32{1, 2, 3, 4, 5, 6, 7, 8, 9}
		s = slices.Delete(out[:9], n/3, n)
	case 5:
		var text [8]byte
		for i, c := range binary.BigEndian.AppendUint16(utf8.AppendRune(text[:0], rune(n*n*n*n*n)), uint16(n)) {
			out[i] = int32(c)
		}
	}
	out[11] += 100 * int32(len(s))
	return out
}

func TestAppendWithRoom(t *testing.T) {
	Binary(t, "optimised", appendWithRoom, Count(0, 6), Count(0, 20))
	Binary(t, "debug", appendWithRoom, Count(0, 6), Count(0, 20), weft.Debug(true))
}

func appendTooMuch(n int) [4]int {
	x := [...]int{1, 2, 3, 4, 5}
	s := make([]int, 0, 4)
	if len(s) < cap(s) {
		s = append(s, 1)
	}
	x[0] = append(x[:n:5], 9)[n]
	x[2] = append(s, x[:]...)[n]

	for i := range n {
		if len(s) <= cap(s) {
			s = append(s, i)
		}
	}
	return [4]int{x[0], x[2], x[4], appended(s[:4], x[4])[n%5]}
}

func appended(s []int, x int) []int { return append(s, x) }

func TestAppendWithoutRoom(t *testing.T) {
	Unary(t, "grows", appendTooMuch, Count(0, 7))
}

func TestAppendWithRoomNeedsNoHeap(t *testing.T) {
	t.Parallel()
	Same(t, Must(Code(t, appendWithRoom).Allocations())(t), "")
}
