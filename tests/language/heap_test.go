package language_test

import (
	"errors"
	"math"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

type treeNode struct {
	left, right *treeNode
	key         int
}

func (n *treeNode) with(key int) *treeNode {
	switch {
	case n == nil:
		return &treeNode{key: key}
	case key < n.key:
		n.left = n.left.with(key)
	default:
		n.right = n.right.with(key)
	}
	return n
}

func (n *treeNode) digest() int {
	if n == nil {
		return 1
	}
	return n.left.digest()*31 + n.key*7 + n.right.digest()
}

//weft:noinline
func counterFrom(n int) func() int {
	return func() int { n++; return n }
}

//weft:noinline
func keepIn(box **int, n int) { *box = &n }

func allocating(op, n int) (sum int) {
	switch op {
	case 0: // it grows through three tiers of slots
		var s []int32
		for i := range n * 40 {
			s = append(s, int32(i*i))
		}
		for _, x := range s {
			sum = sum*3 + int(x)
		}
	case 1: // what make gives is zero, and apart
		a, b := make([]byte, n), make([]int16, n, 2*n)
		for i := range a {
			sum += int(a[i]) + int(b[i])
			a[i], b[i] = 255, -1
		}
		sum += int(b[:cap(b)][2*n-1])
	case 2:
		text := ""
		for i := range n {
			text += string(rune('a' + i*37))
		}
		runes, bytes := []rune(text+"\xff"), []byte(text)
		runes[0], bytes[0] = -1, '!'
		sum = digest(text + string(runes) + string(bytes))
	case 3:
		var root *treeNode
		for i := range n {
			root = root.with(i * 7919 % 101)
		}
		sum = root.digest()
	case 4: // each trip has a variable of its own
		var funcs []func() int
		var boxes []any
		for i := range n {
			funcs = append(funcs, counterFrom(i), func() int { return i * i })
			boxes = append(boxes, i, [2]int{i, -i})
		}
		for i, f := range funcs {
			sum = sum*5 + f() + f()
			if pair, ok := boxes[i].([2]int); ok {
				sum += pair[1]
			}
		}
	case 5:
		var first, second *int
		keepIn(&first, n)
		keepIn(&second, -n)
		sum = *first*3 + *second
	case 6:
		var large [40_000]int
		large[n*100] = n
		sum = large[n*100] + large[n*50+1]
	case 7:
		sum = len(make([]int, n<<44)[:0]) + len(make([]int32, 1, n<<45+1))
	case 8:
		sum = len(append(make([]struct{}, math.MaxInt-100), make([]struct{}, n)...))
	}
	return sum
}

func TestHeap(t *testing.T) {
	t.Parallel()
	Binary(t, "optimised", allocating, Count(0, 9), []int{-1, 0, 9, 70, 300}, Large{})
	Binary(t, "as written", allocating, Count(0, 9), []int{0, 70}, weft.Optimize(false), Large{})
}

// fillOwn allocates in several steps, and looks afterwards whether another thread has been there.
func fillOwn(t gpu.Thread, words, out []int) {
	i := t.Global().X
	if i >= len(out) {
		return
	}
	n := words[i%len(words)]
	parts := [3][]int{make([]int, n/16), make([]int, n/4), make([]int, n)}
	for _, part := range parts {
		for k := range part {
			part[k] += i + k
		}
	}
	for _, part := range parts {
		for k, x := range part {
			out[i] += x - k
		}
	}
}

func TestThreadsTakeTurnsWithTheHeap(t *testing.T) {
	t.Parallel()
	kernel := weft.JIT(fillOwn)
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		// More threads ask for the larger slots than there are.
		words, threads := []int{8, 100, 3000, 40, 20_000, 8, 600, 8, 8, 8, 8, 300_000}, 120
		if dev.Name() != "lli" && !dev.Properties().Simulated {
			words, threads = append(words, Fill(2000, func(i int) int { return i % 700 })...), 1_000_000
		}
		out := make([]int, threads)
		OK(t, dev.Launch(kernel, weft.Over(threads), words, out))
		Same(t, out, Fill(threads, func(i int) int { n := words[i%len(words)]; return i * (n/16 + n/4 + n) }))
	})
}

func allocateInSteps(t gpu.Thread, steps, bytes int, out []int) {
	for range steps {
		b := make([]byte, bytes)
		b[bytes-1] = 1
		out[t.Global().X] += int(b[0] + b[bytes-1])
	}
}

// The simulator has Go's heap, and so no limit.
func TestHeapSize(t *testing.T) {
	t.Parallel()
	const limit = 40_000
	kernel := weft.JIT(allocateInSteps, weft.HeapSize(limit))
	for name, device := range map[string]func(testing.TB) *weft.Device{"lli": Host, "gpu": GPU} {
		t.Run(name, func(t *testing.T) {
			dev, grid := device(t), weft.Blocks(3).Threads(32)
			for _, bytes := range []int{8, 1000, 5000, limit} {
				out := make([]int, 96)
				failure, _ := errors.AsType[*weft.PanicError](dev.Launch(kernel, grid, limit/bytes+1, bytes, out))
				WantError(t, failure, "a thread allocates more than 40000 bytes; see weft.HeapSize", "allocateInSteps")

				OK(t, dev.Launch(kernel, grid, limit/bytes, bytes, out))
				Same(t, out, Fill(96, func(int) int { return limit / bytes }))
			}
		})
	}
}

func TestHeapInStreamsAndGraphs(t *testing.T) {
	t.Parallel()
	kernel := weft.JIT(allocateInSteps)
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		const threads = 2048
		out, s := Must(weft.Alloc[int](dev, threads))(t), Must(dev.NewStream())(t)
		steps := 3
		queue := func(s *weft.Stream) error {
			return errors.Join(
				s.Launch(kernel, weft.Blocks(1).Threads(64), 1, 100, out),
				s.Launch(kernel, weft.Over(threads), 2, 9000, out),
				s.Each(threads, func(i int) { out.Elems()[i] += len(make([]byte, 700*steps)[i:]) + i }))
		}
		graph := Must(dev.Capture(queue))(t)
		OK(t, errors.Join(queue(s), s.Replay(graph), queue(s), s.Replay(graph), s.Wait(t.Context())))
		Same(t, Must(out.Download())(t), Fill(threads, func(i int) int { return 4 * (2102 + max(0, min(1, 64-i))) }))
		OK(t, errors.Join(graph.Close(), s.Close(), out.Free()))
	})
}

func keepsASlice(_ gpu.Thread, rows [][]int) {
	rows[0] = append(rows[0], 1) // want `what the thread has allocated, which ends with it`
}

//weft:noinline
func joinInto(to *string, a, b string) { *to = a + b }

func keepsAString(_ gpu.Thread, names []string) {
	joinInto(&names[0], names[1], names[2]) // want `what the thread has allocated, which ends with it`
}

func TestHeapEndsWithItsThread(t *testing.T) {
	t.Parallel()
	Refused(t, compileForSimulator, keepsASlice, keepsAString)
}

// With the loops of each append in place, a kernel that builds text would take twice as long to assemble.
func TestAppendGrowsInACall(t *testing.T) {
	t.Parallel()
	NeedToolkit(t)
	words, lengths := []string{"a"}, []int{0}
	code := Code(t, func(i int) {
		var text []byte
		for _, word := range words {
			text = append(text, word...)
		}
		lengths[i] = int(text[i])
	})
	WantText(t, Must(code.PTX())(t), "weft_Regrow")
}

func TestAllocationsAreListed(t *testing.T) {
	t.Parallel()
	WantText(t, Must(Code(t, allocating).Allocations())(t), "heap_test.go:21: this language_test.treeNode outlives its function",
		": append\n", ": joining strings\n", "variable large takes 320000 bytes")
}
