package library_test

import (
	"math"
	"math/bits"
	"testing"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

type long [3]uint64

// longArithmetic passes carries from word to word, in straight code and round a loop of unknown length.
func longArithmetic(x, y long) (out struct {
	sum, difference, inLoop long
	carries                 [3]uint64
	product                 [2]uint64
}) {
	for i := range x {
		out.sum[i], out.carries[0] = bits.Add64(x[i], y[i], out.carries[0])
		out.difference[i], out.carries[1] = bits.Sub64(x[i], y[i], out.carries[1])
	}
	for i := range 2 + x[0]&1 { // each carry becomes a borrow, and the other way round
		word, carry := bits.Add64(x[i], y[i], out.carries[2])
		out.inLoop[i], out.carries[2] = bits.Sub64(word, y[2-i], carry)
	}

	high, low := bits.Mul64(x[0], y[0])
	low, carry := bits.Add64(low, x[1], 0)
	high, _ = bits.Add64(high, 0, carry)
	low, borrow := bits.Sub64(low, y[1], 0)
	high, _ = bits.Sub64(high, 0, borrow)
	out.product = [2]uint64{high, low}
	return out
}

func TestLongArithmetic(t *testing.T) {
	edges := []uint64{0, 1, 1<<63 + 1<<32 - 1, math.MaxUint64}
	numbers := Fill(64, func(i int) long { return long{edges[i%4], edges[i/4%4], edges[i/16]} })
	Binary(t, "optimised", longArithmetic, numbers, numbers)
	Binary(t, "as written", longArithmetic, numbers, numbers[:16], weft.Optimize(false))
}
