package passes_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

var largeCases = []passCase{{
	pass: "inline-sparingly", claim: "a function with many branches and many callers is there once",
	kernel: mergeOften, holds: has(ptx, `\.func [^;]*mergeInto`),
}, {
	pass: "share-calls", claim: "a function notes all its calls in a panic's stack by one call",
	kernel: mergeOften, holds: matches(ptx, `weft_RecordFrame,`, func(n int) bool { return 0 < n && n < 8 }),
}}

// mergeInto appends the elements of two sorted slices in order, and those that both have only once.
func mergeInto(out, a, b []int32) []int32 {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			out, a = append(out, a[0]), a[1:]
		case b[0] < a[0]:
			out, b = append(out, b[0]), b[1:]
		default:
			a = a[1:]
		}
	}
	return append(append(out, a...), b...)
}

// mergeOften would have sixteen copies of mergeInto, which makes it large. It merges as many parts of x.
func mergeOften(_ gpu.Thread, x []int32) {
	size := len(x) / 16
	part := func(i int) []int32 { return x[i*size : (i+1)*size] }
	var m []int32
	m = mergeInto(nil, mergeInto(nil, m, part(0)), part(1))
	m = mergeInto(nil, mergeInto(nil, m, part(2)), part(3))
	m = mergeInto(nil, mergeInto(nil, m, part(4)), part(5))
	m = mergeInto(nil, mergeInto(nil, m, part(6)), part(7))
	m = mergeInto(nil, mergeInto(nil, m, part(8)), part(9))
	m = mergeInto(nil, mergeInto(nil, m, part(10)), part(11))
	m = mergeInto(nil, mergeInto(nil, m, part(12)), part(13))
	m = mergeInto(nil, mergeInto(nil, m, part(14)), part(15))
	x[len(x)-1] = int32(copy(x, m))
}

func TestLargeKernelRuns(t *testing.T) {
	x := []int32{9, 3, 14, 3, 1, 12, 7, 7, 15, 2, 11, 5, 9, 4, 13, 6, 0}
	OK(t, Host(t).Launch(weft.JIT(mergeOften), weft.Blocks(1).Threads(1), x))
	Same(t, x, []int32{1, 2, 3, 4, 5, 6, 7, 9, 11, 12, 13, 14, 15, 4, 13, 6, 13})
}

// The calls share the code that notes them, and each must still be named by its own line.
func TestLargeKernelNamesTheCallThatPanics(t *testing.T) {
	x := []int32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 0}
	stackAt := func(heapSize int) string {
		err := Host(t).Launch(weft.JIT(mergeOften, weft.HeapSize(heapSize)), weft.Blocks(1).Threads(1), x)
		failure, panicked := errors.AsType[*weft.PanicError](err)
		if !panicked {
			t.Fatalf("with %d bytes: got %v, want a panic", heapSize, err)
		}
		return failure.Error()
	}
	heapSizes := []int{64, 512}
	var spared []string
	for _, size := range heapSizes {
		spared = append(spared, stackAt(size))
	}
	setSwitches(t, "off=inline-sparingly,off=share-calls")
	for i, size := range heapSizes {
		WantText(t, spared[i], "mergeInto", "mergeOften")
		Same(t, spared[i], stackAt(size))
	}
}

func TestLargeKernelIsAssembledApart(t *testing.T) {
	const callOfAnother = "CALL.ABS" // within one piece of code, a call is relative
	WantText(t, Instructions(t, mergeOften), callOfAnother)
	WantText(t, Instructions(t, mergeOften, weft.MinBlocks(2), weft.MaxThreads(1024)), "!"+callOfAnother)
	WantText(t, Instructions(t, appendToArgument), "!"+callOfAnother)
}

type tally struct {
	sum  int32
	last *tally
}

// addUp keeps a link to the tally before, but only if it is asked to.
func addUp(to, before *tally, keeps bool, x []int32) {
	if keeps {
		to.last = before
	}
	to.sum = before.sum
	for _, at := range x { // which gives it too many branches to be inlined sparingly
		if at > 0 && x[at] > 0 && x[x[at]] > 0 {
			to.sum += x[at+1] / x[at+2] % x[at+3] / x[at+4] % x[at+5] / x[at+6]
		}
	}
}

// addUpOften needs no heap for its tallies, as inlining shows that none is kept.
func addUpOften(t gpu.Thread, x []int32) {
	mergeOften(t, x)
	var total tally
	for range x[0] {
		var step tally
		addUp(&step, &total, false, x)
		addUp(&total, &step, false, x)
		addUp(&step, &total, false, x)
		addUp(&total, &step, false, x)
		addUp(&step, &total, false, x)
		addUp(&total, &step, false, x)
	}
	x[0] = total.sum
}

func TestSparingMovesNoVariableToTheHeap(t *testing.T) {
	allocations := Must(Code(t, addUpOften).Allocations())(t)
	if strings.Contains(allocations, "step") {
		t.Errorf("a variable is on the heap:\n%s", allocations)
	}
}

func copyPageOnTheHeap(_ gpu.Thread, n int, out []byte) {
	pages := map[int][1000]byte{n: {1}}
	page := pages[0]
	out[0] = page[n]
}

// NVIDIA's compilers would take seconds to unroll it completely.
func TestLongCopyInAKernelWithAHeapStaysALoop(t *testing.T) {
	WantText(t, Must(Code(t, copyPageOnTheHeap).LLVM())(t), `"llvm.loop.unroll.count", i32 16`)
}
