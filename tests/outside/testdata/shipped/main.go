// The generated files beside this one are in format 1. Neither they nor this source may change:
// they stand for what users have stored.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"example.com/app/lib"
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
)

type operator interface{ apply(int) int }

type plus struct{ n int }

func (p plus) apply(x int) int { return lib.Lookup(x) + p.n }

func apply(t gpu.Thread, op operator, x gpu.View1[int]) { x.Set(t.Lane(), op.apply(x.At(t.Lane()))) }

func scale[T int32 | int64 | uint8](_ gpu.Thread, x *int) { *x *= int(T(2)) }

func through[T any](_ gpu.Thread, f func(T) T, x *T) { *x = f(*x) }

func factorial(n int) int {
	if n == 0 {
		return 1
	}
	return n * factorial(n-1)
}

//weft:extern halve half.cu
func halve(x float32) float32 { return x / 2 }

var applyKernel = weft.JIT(apply, weft.FMA(false))

func run[T any](f func(T) T, x *T) error { return weft.JIT(through[T]).Launch(one, f, x) }

var one = weft.Blocks(1).Threads(1)

func main() {
	x, n, half, keys, product := []int{0, 1}, 5, []float32{3}, []int32{3, 1, 2}, 6
	halving := weft.JIT(func(_ gpu.Thread, x []float32) { x[0] = halve(x[0]) })
	two := weft.Blocks(1).Threads(2)
	if err := errors.Join(applyKernel.Launch(two, plus{2}, gpu.NewView1(x)), weft.JIT(scale[int64]).Launch(one, &n),
		weft.JIT(scale[uint8]).Launch(one, new(int)), halving.Launch(one, half), run(factorial, &product), algo.Sort[int32](keys)); err != nil {
		log.Fatal(err)
	}
	failure, _ := errors.AsType[*weft.PanicError](applyKernel.Launch(two, plus{}, gpu.NewView1([]int{0, 9})))
	fmt.Println(x, n, half, product, keys, failure.Message, failure.Stack[0].File)

	// Without the compiler, only generated code says that a kernel leaves host memory alone.
	dev, _ := weft.Default()
	stream, _ := dev.NewStream()
	show := weft.JIT(func(_ gpu.Thread, f func(int) int, x []int) { fmt.Println("all generated", f(x[0])) })
	if err := errors.Join(stream.Launch(show, one, func(x int) int { return -x }, x), stream.Wait(context.Background())); err != nil {
		log.Fatal(err)
	}
}
