package main

import (
	"os"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
)

func apply(x []int16, f func(int16) int16) {
	check(weft.Each(len(x), func(i int) { x[i] = f(x[i]) }))
}

func negate(v int16) int16 { return -v }

func plus(n int16) func(int16) int16 {
	return func(v int16) int16 { return v + n }
}

// capturedFuncs has one call that source shows the func of, and one that finds it as data.
func capturedFuncs() {
	x := []int16{1, 2}
	apply(x, plus(10))
	for _, f := range []func(int16) int16{negate, plus(1)} {
		apply(x, f)
	}
	show("captured funcs", x)
}

type shape interface{ area() int32 }

type square struct{ side int32 }

type group struct {
	parts  []shape
	adjust adjustment
	done   chan bool // which nothing touches
}

type adjustment func(int32) int32

// process cannot run on a GPU, and is left out.
type process struct{}

func (s square) area() int32 { return s.side * s.side }
func (process) area() int32  { return int32(os.Getpid()) }

func (g *group) area() (sum int32) {
	for _, part := range g.parts {
		sum += part.area()
	}
	return g.adjust(sum)
}

func halving[T halver](extra T) adjustment {
	return func(v int32) int32 { return (T(v) + extra).half() }
}

func (s square) within(v int32) int32 { return s.area() - v }

func dynamicData() {
	parts := []shape{square{2}, square{4}}
	shapes := []shape{
		square{3},
		&group{parts: parts, adjust: halving(count(2))},
		&group{parts: parts, adjust: halving(negative(2))},
		&group{parts: parts, adjust: square{10}.within},
		process{},
	}[:4:4]
	areas := make([]int32, len(shapes))
	check(weft.Each(len(shapes), func(i int) { areas[i] = shapes[i].area() }))
	show("dynamic data", areas)
}

type node struct {
	name string
	next *node
}

func arguments() {
	lengths, extra := [][]int{{0}, {0}}, 100
	first := &node{name: "one", next: &node{name: "three"}}
	check(weft.JIT(func(_ gpu.Thread, n *node, to [][]int) {
		for i := 0; n != nil; i, n = i+1, n.next {
			to[i][0] = len(n.name) + extra
		}
	}).Launch(weft.Blocks(1).Threads(1), first, lengths))

	x, table := []int{1, 0}, []int{7, 8}
	check(algo.Map(x, func(v int) int { return table[v] + extra }, x))
	show("arguments", lengths, x)
}
