package passes_test

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/host"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// These passes need a launch, so each kernel here is compiled for one.
var launchCases = []passCase{{
	pass: "rely-on-sizes", claim: "a check that depends only on sizes is left to the host",
	kernel: addEveryNth, holds: lacks(launchedChecks, "index out of range"),
}, {
	pass: "rely-on-sizes", claim: "so is one that follows from several divisions",
	kernel: readByPlace, holds: lacks(launchedChecks, "index out of range|divide by zero"),
}, {
	pass: "rely-on-sizes", claim: "and one that follows from a multiple of an argument",
	kernel: readUpperOfPair, holds: lacks(launchedChecks, "index out of range"),
}, {
	pass: "rely-on-sizes", claim: "and one of dynamic shared memory",
	kernel: throughDynamic, holds: lacks(launchedChecks, "index out of range"),
}, {
	pass: "rely-on-sizes", claim: "and those of a view that each thread makes",
	kernel: makeCube, holds: lacks(launchedChecks, "a view"),
}, {
	pass: "rely-on-sizes", claim: "a sum over a window is seen to fit 32 bits",
	kernel: compareShifted, holds: has(launchedPTX, `setp\.\w+\.[su]32\s+%p\d+, %r\d+, (1999|2000);`),
}, {
	pass: "drop-single-strides", claim: "a stride that the grid covers is no loop",
	kernel: strideOnce, holds: noneInLoops(launchedPTX, `atom\.|red\.`),
}, {
	pass: "unroll-windows", claim: "a kernel with a small window can be bundled",
	kernel: sumAround, holds: has(crowdedPTX, `st\.global\.v4`),
}, {
	pass: "divide-by-sizes", claim: "nothing is divided by an argument",
	kernel: rowAndColumn, holds: lacks(launchedPTX, `(div|rem)\.[su]`),
}, {
	pass: "rely-on-even-sizes", claim: "a row whose length is an argument is read in one access",
	kernel: sumStartOfRow, holds: has(launchedPTX, `ld\.global\.nc\.v4`),
}, {
	pass: "bundle-threads", claim: "four threads take their elements in one access",
	kernel: addScaled, holds: has(crowdedPTX, `ld\.global\.nc\.v4.*st\.global\.v4`),
}, {
	pass: "free-block-size", claim: "a kernel that cannot be bundled serves blocks of any size",
	kernel: countSteps, holds: has(crowdedPTX, `%ntid\.x`),
}, {
	pass: "share-addresses", claim: "the accesses of a bundle are wide at an offset too",
	kernel: addShifted, holds: hasExactly(crowdedPTX, 2, `ld\.global\.nc\.v4`),
}}

// launched returns the code for one launch of a case's kernel, with 256 threads, the number 3 and two slices.
func launched(t *testing.T, c passCase, crowded bool) *weft.Code {
	NeedToolkit(t)
	return codeOfLaunch(t, c.kernel, crowded, 3, make([]int32, 1024), make([]int32, 256))
}

func codeOfLaunch(t *testing.T, fn any, crowded bool, args ...any) *weft.Code {
	dev := weft.Simulator()
	(*host.Device)(dev).CrowdAll(crowded)
	defer (*host.Device)(dev).CrowdAll(false)

	kernel := weft.JIT(fn, weft.Arch("sm_90"))
	OK(t, dev.Launch(kernel, weft.Over(256).Shared(2048), args...))
	return kernel.Variants()[0]
}

// The copy of the first host argument starts its piece of device memory, and is no more nil than the others.
func TestHostPointerIsKnownNotToBeNil(t *testing.T) {
	store := func(_ gpu.Thread, out *int32) { *out = 1 }
	WantText(t, Must(codeOfLaunch(t, store, false, new(int32)).Checks())(t), "!nil pointer")
}

func launchedChecks(t *testing.T, c passCase) string { return Must(launched(t, c, false).Checks())(t) }

func launchedPTX(t *testing.T, c passCase) string { return Must(launched(t, c, false).PTX())(t) }

// crowdedPTX is for a launch with far more threads than a GPU holds at a time.
func crowdedPTX(t *testing.T, c passCase) string { return Must(launched(t, c, true).PTX())(t) }

func addEveryNth(t gpu.Thread, n int, x, y []int32) {
	i := t.Global().X
	y[i] += x[i*n]
}

func readByPlace(t gpu.Thread, n int, x, y []int32) {
	i, width := int32(t.Global().X), int32(len(y)-250)
	height := width / int32(n-1)
	y[i] = x[(i/width/height*height+i/width%height)*width+i%width]
}

// The last thread reads x[1023].
func readUpperOfPair(t gpu.Thread, n int, x, y []int32) {
	i, half := t.Global().X, n+1
	y[i] = x[(i-i%half)*4+i%half+3*half]
}

func compareShifted(t gpu.Thread, n int, x, y []int32) {
	column, row := t.ThreadIdx().X%32, t.ThreadIdx().X/32
	width := len(x) / 8
	if column < 8 || row < 1 || row >= n+4 {
		return
	}
	for shift := range n {
		sum := 0
		for j := range n {
			for i := -3; i <= 3; i++ {
				sum += int(uint8(x[(row+j-1)*width+column+i] - x[(row+j-1)*width+column+i-shift]))
			}
		}
		if sum < 2000 {
			y[t.Global().X] = int32(shift)
		}
	}
}

func throughDynamic(t gpu.Thread, n int, x, y []int32) {
	tile, i := gpu.DynamicShared[int32](t), t.ThreadIdx().X
	tile[i+n] = x[i]
	t.Sync()
	y[i] = tile[i]
}

func strideOnce(t gpu.Thread, _ int, x, y []int32) {
	for i := range t.Stride(len(y)) {
		gpu.AtomicAdd(&x[0], y[i])
	}
}

func sumAround(t gpu.Thread, _ int, x, y []int32) {
	i := t.Global().X
	var sum int32
	for offset := range 3 {
		sum += x[i+offset]
	}
	y[i] = sum
}

func rowAndColumn(t gpu.Thread, n int, x, y []int32) {
	i := t.Global().X
	y[i] = x[i/n] + x[i%n]
}

func addScaled(t gpu.Thread, n int, x, y []int32) {
	if i := t.Global().X; i < len(y) {
		y[i] += int32(n) * x[i]
	}
}

func countSteps(t gpu.Thread, _ int, x, y []int32) {
	i := t.Global().X
	var steps int32
	for v := x[i]; v > 0; v = v * 3 / 4 {
		steps++
	}
	y[i] = steps
}

func addShifted(t gpu.Thread, _ int, x, y []int32) {
	i := t.Global().X
	y[i] = x[i] + x[i+8]
}

func sumStartOfRow(t gpu.Thread, _ int, x, y []int32) {
	i := t.Global().X
	row := x[i%4*len(y):]
	y[i] = row[0] + row[1] + row[2] + row[3]
}

func makeCube(t gpu.Thread, n int, x, y []int32) {
	y[t.Global().X] = gpu.NewView3(x, n, n, n).At(1, 1, 1)
}
