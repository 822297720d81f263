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

func countRows(t gpu.Thread, counts []int32) {
	for i := range t.Global().Y {
		gpu.AtomicAdd(&counts[i], 1)
	}
}

// The threads of a block run at the same time, so one may wait for another. Parts of a block need not.
func TestBlocksThatWaitAreNotSplit(t *testing.T) {
	isSplit := func(fn any) bool {
		code := crowdedCode(t, fn, weft.Blocks(1, 1).Threads(32, 8), make([]int32, 256))
		return strings.Contains(Must(code.LLVM())(t), "sreg.ntid.y")
	}
	if isSplit(waitForRowAbove) {
		t.Error("the code lets the host split blocks whose threads wait for each other")
	}
	if !isSplit(countRows) {
		t.Error("a counted loop with atomics keeps blocks from being split")
	}
}
