package fuzz

import (
	"testing"

	"github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// Each change leaves all numbers and strings that the graph reaches as they were, or else hides past a length.
func TestGraphsDiffer(t *testing.T) {
	type data struct {
		numbers [4]int
		pointer *int
		slice   []int
		boxed   any
		call    func() int
	}
	build := func() (*Builder, *data) {
		b, d := newBuilder(newRandom(0, graphDataStream)), new(data)
		d.pointer, d.slice, d.boxed = &d.numbers[0], d.numbers[:2], &d.numbers[1]
		Hidden(b, d)
		return b, d
	}
	changes := map[string]func(d *data){
		"":                           func(*data) {},
		".pointer is block 0 + 8":    func(d *data) { d.pointer = &d.numbers[1] },
		"outside the graph":          func(d *data) { d.pointer = new(0) },
		"length 2 and capacity 3":    func(d *data) { d.slice = d.slice[:2:3] },
		".numbers[3] is 1":           func(d *data) { d.slice[:4][3] = 1 },
		".boxed is block 0 + 16":     func(d *data) { d.boxed = &d.numbers[2] },
		".call is an unknown func":   func(d *data) { d.call = func() int { return 0 } },
		".boxed is nil, want a *int": func(d *data) { d.boxed = nil },
	}
	for text, change := range changes {
		want, _ := build()
		got, d := build()
		change(d)
		difference := graphDifference(got, want)
		kerneltest.WantText(t, difference, text)
		kerneltest.Same(t, difference == "", text == "")
	}
}
