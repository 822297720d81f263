package passes_test

import (
	"testing"

	"github.com/weft-gpu/weft/gpu"
)

// needNoCheck holds kernels in which every index can be shown to lie inside its slice.
var needNoCheck = map[string]any{
	"the counter of a range loop is not negative": func(t gpu.Thread, v float32) {
		tile := gpu.Shared[[16]float32](t)
		for i := range 8 {
			tile[2*i+1] = v
			t.Sync()
		}
	},
	"a clamp by min and max": func(_ gpu.Thread, i int, x []int32) {
		if len(x) > 0 {
			x[min(max(i*i-5, 0), len(x)-1)]++
		}
	},
	"a clamp by if": func(_ gpu.Thread, i int, x []int32) {
		if len(x) == 0 {
			return
		}
		if i = i*i - 5; i < 0 {
			i = 0
		} else if i >= len(x) {
			i = len(x) - 1
		}
		x[i]++
	},
	"the neighbours of an inner element": func(_ gpu.Thread, i int, x []int32) {
		if i > 0 && i < len(x)-1 {
			x[i] = x[i-1] + x[i+1]
		}
	},
	"an index below one that is tested": func(t gpu.Thread, x []int32) {
		if i := t.Global().X; i+2 < len(x) {
			x[i] = x[i+1] + x[i/2]
		}
	},
	"a chain of tests": func(t gpu.Thread, n int, x []int32) {
		if i := t.Global().X; n <= len(x) && i < n {
			x[i]++
		}
	},
	"a loop down from the end": func(_ gpu.Thread, x []int32) {
		for i := len(x) - 1; i > 0; i-- {
			x[i] += x[i-1]
		}
	},
	"the upper one of a pair": func(t gpu.Thread, x *[64]int32) {
		lane := t.Lane()
		within := lane & 7
		x[(lane-within)*2+within+8]++
	},
	"a triangle": func(_ gpu.Thread, x []int32) {
		for i := range x {
			for j := range i {
				x[i] += x[j]
			}
		}
	},
	"a mask": func(_ gpu.Thread, hash int, table []int32) {
		if len(table) > 0 {
			table[hash*hash*hash&(len(table)-1)]++
		}
	},
	"a row is as long as its width": func(_ gpu.Thread, row, width int, x []int32) {
		cells := x[row*width : (row+1)*width]
		for i := range width {
			cells[i]++
		}
	},
}

func TestChecksThatRangesRemove(t *testing.T) {
	for name, kernel := range needNoCheck {
		t.Run(name, func(t *testing.T) {
			if holds, seen := lacks(checks, "index out of range")(t, passCase{kernel: kernel}); !holds {
				t.Error(seen)
			}
		})
	}
}

func TestOnlyTheEndsOfNeighboursAreTested(t *testing.T) {
	sumOfFive := func(_ gpu.Thread, at *int, x []int32, out *int32) {
		i := *at
		*out = x[i] + x[i+1] + x[i+2] + x[i+3] + x[i+4]
	}
	// Two comparisons of indices, the last of which leads to the branch, and then the five loads.
	twoTests := `ld\.global\.nc\.u64([^$]*?setp\.\w+\.u64){2}`
	threeTests := `ld\.global\.nc\.u64([^$@]*?setp\.\w+\.u64){3}`
	for _, p := range []property{loadsTogether(5), has(ptx, twoTests), lacks(ptx, threeTests)} {
		if holds, seen := p(t, passCase{kernel: sumOfFive}); !holds {
			t.Error(seen)
		}
	}
}
