package passes_test

import (
	"strings"
	"testing"

	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// steppedPointers counts those that the loops of a kernel carry.
func steppedPointers(t *testing.T, kernel any) int {
	return strings.Count(Must(Code(t, kernel).LLVM())(t), "phi i8*")
}

// With a pointer each, libNVVM would not make one wide access of them.
func TestNeighboursShareOnePointer(t *testing.T) {
	Same(t, steppedPointers(t, func(_ gpu.Thread, n int, x []int32, out *int32) {
		var sum int32
		for i := range n {
			sum = sum*x[8*i] + x[8*i+1]*x[8*i+2] + x[8*i+3]
		}
		*out = sum
	}), 1)
}

// libNVVM splits such a loop in two, if it can see the counter.
func TestLoopThatSkipsOneTripKeepsItsCounter(t *testing.T) {
	Same(t, steppedPointers(t, func(t gpu.Thread, x []float32, out *float32) {
		var sum float32
		for j, v := range x {
			if j != t.Global().X {
				sum += 1 / v
			}
		}
		*out = sum
	}), 0)
}
