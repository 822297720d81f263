package main

// This file has what format 1 could not store.

import (
	"errors"

	"example.com/app/app/below"
	"example.com/app/lib"
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
)

func surroundings() {
	const offset = 100
	x := make([]int, 3)
	check(weft.JIT(func(_ gpu.Thread, x []int) {
		x[0] = lib.Squares[len(x)]
		x[1] = lib.Size()
		x[2] = offset + below.Second
	}).Launch(one, x))
	show("surroundings", x)
}

// stepping is made in generic code, and its signature does not show S.
func stepping[T ~int, S operator](_ gpu.Thread, x *T) { *x = T((*new(S)).apply(int(*x) + 1)) }

func generic[T ~int]() {
	x := T(4)
	check(weft.JIT(stepping[T, plus]).Launch(one, &x))
	show("generic", x)
}

// pick takes more than 4 KiB of arguments.
func pick(t gpu.Thread, table [2000]int32, x []int32) { x[t.Lane()] = table[x[t.Lane()]] }

func largeArguments() {
	x := []int32{1, 1999}
	check(weft.JIT(pick).Launch(weft.Blocks(1).Threads(2), [2000]int32{1: 7, 1999: 8}, x))
	show("large", x)
}

type wide [40]int64

func addEnds(a, b wide) wide {
	a[0] += b[0]
	a[39] += b[39]
	return a
}

func wideScan() {
	x := make([]wide, 3000)
	for i := range x {
		x[i] = wide{0: 1, 39: int64(i)}
	}
	check(algo.InclusiveScan(x, x, addEnds))
	show("wide scan", x[2999][0], x[2999][39])
}

// spread has code that relies on its sizes, and divides by multiplying.
func spread(t gpu.Thread, n int, from, to []int32) {
	if i := t.Global().X; i < len(to) {
		to[i] = from[i/n] + int32(uint32(i)*2654435761%uint32(n)) + int32(uint64(i)<<40/uint64(n))
	}
}

// tripleAll runs in bundles, if its launch is large.
func tripleAll(t gpu.Thread, x []int32) {
	if i := t.Global().X; i < len(x) {
		x[i] *= 3
	}
}

var spreadKernel, tripleAllKernel = weft.JIT(spread), weft.JIT(tripleAll)

func guarded() {
	from := make([]int32, 1001)
	for i := range from {
		from[i] = int32(i)
	}
	for _, size := range []int{1000, 1_001_000, 1_001_001} { // the last is one too many
		to := make([]int32, size)
		err := spreadKernel.Launch(weft.Over(size), 1000, from, to)
		if failure, panicked := errors.AsType[*weft.PanicError](err); panicked {
			show("guarded", failure.Message, failure.Block, failure.Thread)
			continue
		}
		check(err)
		check(tripleAllKernel.Launch(weft.Over(size), to[:size-1]))
		var sum int32
		for _, v := range to {
			sum = sum*31 + v
		}
		show("guarded", sum)
	}
}
