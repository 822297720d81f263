package passes_test

import (
	"regexp"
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

var labelOrAccess = regexp.MustCompile(`(?m):$|(ld|st)\.global\.f32`)

// A trip loads the element that it writes, and has the one before from the last trip.
func TestRecurrenceStaysInRegister(t *testing.T) {
	for name, kernel := range map[string]any{
		"down a column": func(t gpu.Thread, n, w int, x []float32) {
			column := t.Global().X
			//weft:unroll 1
			for i := 1; i < n; i++ {
				x[i*w+column] += x[(i-1)*w+column]
			}
		},
		"up a view": func(t gpu.Thread, n int, x gpu.View2[float32]) {
			column := t.Global().X
			//weft:unroll 1
			for i := n - 2; i >= 0; i-- {
				x.Set(i, column, x.At(i, column)+x.At(i+1, column))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			steps := labelOrAccess.FindAllString(PTX(t, kernel), -1)
			if outline := strings.Join(steps, " "); !strings.Contains(outline, ": ld.global.f32 st.global.f32") {
				t.Error("no loop has just one load before its store:", outline)
			}
		})
	}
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
