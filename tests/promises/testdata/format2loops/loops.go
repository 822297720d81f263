package main

import (
	"context"
	"errors"
	"image"
	"image/color"
	"sync/atomic"

	"github.com/weft-gpu/weft"
)

func loops() {
	dev, err := weft.Default()
	check(err)
	stream, err := dev.NewStream()
	check(err)
	buffer, err := weft.Upload(dev, []int{1, 2, 3})
	check(err)
	by := 10
	check(stream.Each(buffer.Len(), func(i int) { buffer.Elems()[i] *= by }, weft.CheckLoops(true)))
	check(stream.Wait(context.Background()))
	x, err := buffer.Download()
	check(err)
	show("stream", x)

	for _, cols := range []int{3, 40} { // which get blocks of different shapes
		gray := image.NewGray(image.Rect(0, 0, cols, 70))
		var total atomic.Int64
		err := dev.Each2(70, cols, func(r, c int) {
			gray.SetGray(c, r, color.Gray{Y: uint8(r + c)})
			total.Add(int64(c))
			if r == 66 && c == 33 {
				panic("far enough")
			}
		})
		if failure, panicked := errors.AsType[*weft.PanicError](err); panicked {
			show("rows and columns", failure.Message, failure.Index)
			continue
		}
		check(err)
		show("rows and columns", gray.GrayAt(2, 69).Y, total.Load())
	}
}

// aliased has a loop that writes what the host would load for it, the second time.
func aliased() {
	x := []int{1, 2}
	for _, step := range []*int{new(5), &x[0]} {
		check(weft.Each(1, func(int) {
			x[0] += *step
			x[1] += *step
		}))
	}
	show("aliased", x)
}

type halver interface {
	~int32
	half() int32
}

// The instances of generic code for these two share their machine code on the host.
type (
	count    int32
	negative int32
)

func (c count) half() int32    { return int32(c) / 2 }
func (n negative) half() int32 { return -int32(n) / 2 }

func halveAll[T halver](x []T) []T {
	check(weft.Each(len(x), func(i int) { x[i] = T(x[i].half()) }))
	return x
}

func generic() { show("generic", halveAll([]count{4, 6}), halveAll([]negative{4, 6})) }

type list[T halver] struct{ items []T }

func (l *list[T]) halve(i int) { l.items[i] = T(l.items[i].half()) }

func (l *list[T]) halveAll() { check(weft.Each(len(l.items), l.halve)) }

type filler struct {
	to    []int
	value int
}

func (f filler) fill(i int) { f.to[i] = f.value }
func (f filler) add(i int)  { f.to[i] += f.value }

func run(n int, bodies ...func(int)) {
	for _, body := range bodies {
		check(weft.Each(n, body))
	}
}

func adding[A interface{ add(int) }](a A) { run(1, a.add) }

func methodValues() {
	f := filler{to: make([]int, 2), value: 3}
	run(2, f.fill, f.add)
	adding(f)

	counts, negatives := &list[count]{[]count{8}}, &list[negative]{[]negative{8}}
	counts.halveAll()
	negatives.halveAll()
	run(1, counts.halve)
	show("method values", f.to, counts.items, negatives.items)
}
