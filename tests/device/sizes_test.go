package device_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/host"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// These tests are of the code that relies on the sizes of a launch, and of that for crowded ones.

// sizedLaunch makes the grid and the arguments of a launch anew for each device.
type sizedLaunch func() (weft.Grid, []any)

// compareCrowded makes the launches in their order, as if they were crowded, and holds each against the simulator.
// At most one thread of a launch may panic.
func compareCrowded(t *testing.T, fn any, launches ...sizedLaunch) {
	t.Helper()
	compare := func(t *testing.T, dev *weft.Device) {
		(*host.Device)(dev).CrowdAll(true)
		defer (*host.Device)(dev).CrowdAll(false)
		kernel := weft.JIT(fn)
		for i, l := range launches {
			got, gotPanic := l.run(t, dev, kernel)
			want, wantPanic := l.run(t, weft.Simulator(), kernel)
			if !reflect.DeepEqual(gotPanic, wantPanic) {
				t.Fatalf("launch %d: got %v\nbut on the simulator, %v", i, gotPanic, wantPanic)
			}
			if difference := Diff(got[len(got)-1], want[len(want)-1], 0); difference != "" {
				t.Errorf("launch %d: the last argument%s", i, difference)
			}
		}
	}
	t.Run("lli", func(t *testing.T) { compare(t, Host(t)) })
	t.Run("gpu", func(t *testing.T) { compare(t, GPU(t)) })
}

func (l sizedLaunch) run(t *testing.T, dev *weft.Device, kernel *weft.Kernel) ([]any, *weft.PanicError) {
	t.Helper()
	grid, args := l()
	err := dev.Launch(kernel, grid, args...)
	failure, panicked := errors.AsType[*weft.PanicError](err)
	if !panicked {
		OK(t, err)
	}
	return args, failure
}

// crowdedCode returns the variant that a crowded launch gets.
func crowdedCode(t *testing.T, fn any, grid weft.Grid, args ...any) *weft.Code {
	t.Helper()
	dev := Host(t)
	(*host.Device)(dev).CrowdAll(true)
	kernel := weft.JIT(fn, weft.Arch("sm_90"))
	OK(t, dev.Launch(kernel, grid, args...))
	return kernel.Variants()[0]
}

func manyProducts(_ gpu.Thread, a int, out []int) {
	sum := out[0]
	//weft:unroll
	for k := range 520 {
		sum = sum*31 ^ a*(k+2)
	}
	out[0] = sum
}

// Each product takes two claims to be computed in 32 bits. The one that takes the last must still keep its sign.
func TestMoreClaimsThanAGuardHolds(t *testing.T) {
	compareCrowded(t, manyProducts, func() (weft.Grid, []any) { return One, []any{-3, []int{1}} })
}

// largestTable leaves room for a slice and an int among the arguments, and for nothing more.
type largestTable [(abi.MaxArgumentBytes - 32) / 4]int32

func divideTable(t gpu.Thread, table largestTable, n int, out []int32) {
	i := t.Global().X
	out[i] = table[i] + int32(i/n+i/(n+1)+i/(n+2))
}

// The numbers that the host works out for a kernel are parameters too, and CUDA has only so much room for those.
func TestLargestArgumentsInACrowdedLaunch(t *testing.T) {
	NeedToolkit(t)
	out := make([]int32, 8)
	code := crowdedCode(t, divideTable, weft.Blocks(1).Threads(8), largestTable{7: 100}, 2, out)
	Same(t, out, []int32{0, 0, 1, 2, 4, 4, 6, 106})
	Must(code.Resources())(t)
}

func waitForRowAbove(t gpu.Thread, flags []int32) {
	p, width := t.Global(), t.GlobalDim().X
	for p.Y%8 > 0 && gpu.AtomicLoad(&flags[(p.Y-1)*width+p.X]) == 0 {
	}
	gpu.AtomicStore(&flags[p.Y*width+p.X], 1)
}

func waitAWhile(t gpu.Thread, flags []int32) {
	y := t.Global().Y
	for range 1000 {
		if y%8 == 0 || gpu.AtomicLoad(&flags[y-1]) != 0 {
			break
		}
	}
	gpu.AtomicStore(&flags[y], 1)
}

func countEdges(t gpu.Thread, graph []int32) {
	for i := 0; i < int(graph[t.Global().Y]); i++ {
		gpu.AtomicAdd(&graph[100+i], 1)
	}
}

// The threads of a block run at the same time, so one may wait for another. Parts of a block need not.
func TestBlocksThatWaitAreNotSplit(t *testing.T) {
	isSplit := func(fn any) bool {
		code := crowdedCode(t, fn, weft.Blocks(1, 1).Threads(32, 8), make([]int32, 256))
		return strings.Contains(Must(code.LLVM())(t), "sreg.ntid.y")
	}
	if isSplit(waitForRowAbove) || isSplit(waitAWhile) {
		t.Error("the code lets the host split blocks whose threads wait for each other")
	}
	if !isSplit(countEdges) {
		t.Error("a loop that only adds to counts keeps blocks from being split")
	}
}

func shiftedSum(t gpu.Thread, n int, x, out []int32) {
	if i := t.Global().X; i < n {
		out[i] += x[i]
		out[i] ^= x[i+1]
	}
}

func TestBundlesPanicAsTheirThreadsWould(t *testing.T) {
	launch := func(n, xs, outs int) sizedLaunch {
		return func() (weft.Grid, []any) {
			x := Fill(xs, func(i int) int32 { return int32(i * i) })
			return weft.Over(n), []any{n, x, make([]int32, outs)}
		}
	}
	compareCrowded(t, shiftedSum, launch(1301, 1302, 1301), launch(3, 4, 3), launch(1027, 1027, 1027))
}

func lookUp(t gpu.Thread, table, indices, out []int32) {
	p := t.Global()
	i := p.Y*t.GlobalDim().X + p.X
	out[i] = table[indices[i]]
}

// The guard cannot speak for an index that is loaded, so this panic arises in the middle of a bundle.
func TestPanicInASplitBlockNamesItsThread(t *testing.T) {
	const columns, rows = 64, 40
	badAt := func(bad int) sizedLaunch {
		return func() (weft.Grid, []any) {
			indices := Fill(columns*rows, func(i int) int32 { return int32(i % 3) })
			if bad >= 0 {
				indices[bad] = 3
			}
			return weft.Over(columns, rows), []any{[]int32{5, 6, 7}, indices, make([]int32, len(indices))}
		}
	}
	compareCrowded(t, lookUp, badAt(-1), badAt(22*columns+37), badAt(columns*rows-1))
}

// cropping is too large to be passed in registers.
type cropping struct {
	Unused [40]int32
	Top    int8
	Left   uint16
}

func crop(t gpu.Thread, c cropping, rows int, from gpu.View2[int32], out []int32) {
	rows-- // so that the argument is not what the index is tested against
	if y := t.Global().X; y <= rows {
		out[y] = from.At(y+int(c.Top), int(c.Left))
	}
}

func TestGuardsReadStructsAndViews(t *testing.T) {
	launch := func(top int8, left uint16, rows int) sizedLaunch {
		return func() (weft.Grid, []any) {
			from := gpu.NewView2(Fill(60, func(i int) int32 { return int32(i) }), 10, 6)
			return weft.Over(rows), []any{cropping{Top: top, Left: left}, rows, from, make([]int32, 10)}
		}
	}
	// A launch that fails gets code with the check, which would serve the next too. So each starts afresh.
	for _, failing := range []sizedLaunch{launch(3, 5, 8), launch(-1, 0, 8), launch(0, 1<<15, 1)} {
		compareCrowded(t, crop, launch(1, 2, 5), launch(2, 5, 8), failing)
	}
}
