package weft_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func free[T any](b *weft.Buffer[T]) { check(b.Free()) }

func scale[T int32 | float32](t gpu.Thread, by T, x []T) {
	for i := range t.Stride(len(x)) {
		x[i] *= by
	}
}

var scaleKernel = weft.JIT(scale[float32])

func Example() {
	x := []float32{1, 2, 3}
	check(scaleKernel.Launch(weft.Over(len(x)), 2, x))
	fmt.Println(x)
	// Output: [2 4 6]
}

// The kernel is compiled for each function that it is given.
func ExampleJIT() {
	apply := weft.JIT(func(t gpu.Thread, f func(int) int, x []int) {
		for i := range t.Stride(len(x)) {
			x[i] = f(x[i])
		}
	})
	x := []int{1, 2, 3}
	check(apply.Launch(weft.Over(len(x)), func(v int) int { return v * v }, x))
	check(apply.Launch(weft.Over(len(x)), func(v int) int { return -v }, x))
	fmt.Println(x, len(apply.Variants()))
	// Output: [-1 -4 -9] 2
}

func ExampleBlocks() {
	name := weft.JIT(func(t gpu.Thread, out []int) { out[t.Global().X] = 10*t.BlockIdx().X + t.ThreadIdx().X })
	out := make([]int, 6)
	check(name.Launch(weft.Blocks(2).Threads(3), out))
	fmt.Println(out)
	// Output: [0 1 2 10 11 12]
}

func ExampleBuffer() {
	x := must(weft.Upload(must(weft.Default()), []float32{1, 2, 3, 4}))
	check(scaleKernel.Launch(weft.Over(2), 10, x.Slice(1, 3)))
	fmt.Println(must(x.Download()))
	check(x.Free())
	fmt.Println(errors.Is(x.Fill(0), weft.ErrFreed))
	// Output:
	// [1 20 30 4]
	// true
}

func ExampleView2() {
	x := must(weft.Alloc[int](must(weft.Default()), 6))
	defer free(x)
	number := weft.JIT(func(t gpu.Thread, m gpu.View2[int]) { m.Set(t.Global().Y, t.Global().X, 1+t.Global().Y) })
	check(number.Launch(weft.Blocks(1, 1).Threads(2, 3), weft.View2(x, 2, 3).Transpose()))
	fmt.Println(must(x.Download()))
	// Output: [1 2 3 1 2 3]
}

func ExampleStream() {
	dev := must(weft.Default())
	stream := must(dev.NewStream())
	defer stream.Close()
	x, result := must(weft.AllocAsync[float32](stream, 3)), must(weft.AllocPinned[float32](dev, 3))
	defer free(x)
	defer free(result)

	check(x.FillAsync(stream, 7))
	check(stream.Launch(scaleKernel, weft.Over(3), 6, x))
	check(x.CopyToAsync(stream, result.Host()))
	check(stream.Callback(func() { fmt.Println("copied") }))
	check(stream.Wait(context.Background()))
	fmt.Println(result.Host())
	// Output:
	// copied
	// [42 42 42]
}

func ExampleStream_After() {
	dev := must(weft.Default())
	first, second, x := must(dev.NewStream()), must(dev.NewStream()), must(weft.Alloc[float32](dev, 2))
	defer first.Close()
	defer second.Close()
	defer free(x)

	check(x.FillAsync(first, 3))
	check(second.After(must(first.Record())))
	check(second.Launch(scaleKernel, weft.Over(2), 5, x))
	check(second.Wait(context.Background()))
	fmt.Println(must(x.Download()))
	// Output: [15 15]
}

func ExampleGraph() {
	dev := must(weft.Default())
	stream, x := must(dev.NewStream()), must(weft.Upload(dev, []float32{1}))
	defer stream.Close()
	defer free(x)
	scaleBy := func(by float32) func(*weft.Stream) error {
		return func(s *weft.Stream) error { return s.Launch(scaleKernel, weft.Over(1), by, x) }
	}
	graph := must(dev.Capture(scaleBy(2)))
	defer graph.Close()

	check(stream.Replay(graph))
	check(stream.Replay(graph))
	check(graph.Update(scaleBy(10)))
	check(stream.Replay(graph))
	check(stream.Wait(context.Background()))
	fmt.Println(must(x.Download()))
	// Output: [40]
}

func ExampleAllocManaged() {
	x := must(weft.AllocManaged[float32](must(weft.Default()), 2))
	defer free(x)
	copy(x.Host(), []float32{1, 2})
	check(scaleKernel.Launch(weft.Over(2), 3, x))
	fmt.Println(x.Host())
	// Output: [3 6]
}

func ExamplePanicError() {
	invert := weft.JIT(func(t gpu.Thread, x []int) { x[t.Global().X] = 100 / x[t.Global().X] })
	err := invert.Launch(weft.Blocks(1).Threads(3), []int{5, 0, 2})
	if p, ok := errors.AsType[*weft.PanicError](err); ok {
		fmt.Println(p.Message, "in thread", p.Thread.X)
	}
	// Output: integer divide by zero in thread 1
}

func ExampleCompileError() {
	err := weft.JIT(func(_ gpu.Thread, n *int) { go func() { *n++ }() }).Compile(weft.Simulator())
	if refused, ok := errors.AsType[*weft.CompileError](err); ok {
		fmt.Println(refused.Problems[0].Reason)
		fmt.Println(refused.Problems[0].Advice)
	}
	// Output:
	// a go statement needs the Go scheduler
	// each GPU thread already runs the kernel; launch more threads instead
}

func ExampleInspect() {
	code := must(weft.Inspect(scale[int32], weft.Arch("sm_100")))
	_, check, _ := strings.Cut(must(code.Checks()), ": ") // after the file and line
	fmt.Print(code.Name(), ": ", check)
	// Output: weft_test.scale[int32]: index out of range; tested outside its loop
}

//weft:extern triple
func triple(x int32) int32 { return 3 * x }

func ExampleLink() {
	source := weft.LinkData{
		Name: "triple.cu",
		Data: []byte(`extern "C" __device__ int triple(int x) { return 3 * x; }`),
	}
	kernel := weft.JIT(func(_ gpu.Thread, x *int32) { *x = triple(*x) }, weft.Link(source))
	x := int32(14)
	check(kernel.Launch(weft.Blocks(1).Threads(1), &x))
	fmt.Println(x)
	// Output: 42
}

// On a GPU the first launch times the candidates, and later launches of about that size take the fastest.
func ExampleAutotune() {
	fourEach := func(extent gpu.Dim) weft.Grid { return weft.Over((extent.X + 3) / 4) }
	tuned := weft.Autotune(scaleKernel,
		weft.Candidate{Grid: fourEach},
		weft.Candidate{Kernel: weft.JIT(scale[float32], weft.MaxThreads(64))})

	x := []float32{1, 2, 3}
	check(tuned.Launch(weft.Over(len(x)), 2, x))
	fmt.Println(x) // doubled once, however many trials there were
	for _, choice := range tuned.Choices() {
		fmt.Println(choice.Size) // or choice itself, for each candidate's time
	}
	// Output:
	// [2 4 6]
	// Over(2^2), bytes 2^4
}
