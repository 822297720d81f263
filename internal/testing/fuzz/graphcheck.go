package fuzz

import (
	"fmt"

	"github.com/weft-gpu/weft"
)

// GraphCase is a random body, with the function that builds its data.
type GraphCase struct {
	Seed     int
	Build    func(b *Builder) GraphLoop
	Optimize bool
}

// GraphLoop is a loop over one graph.
type GraphLoop struct {
	Body any // a func(i int) or a func(r, c int)

	// Kernel, unless it is nil, does the same with these arguments, and runs in its place on the device.
	Kernel any
	Args   []any
}

// CheckGraphs is [Check] for loops over graphs. Its second argument is the number of graphs for each body.
//
// It builds each graph twice. A plain loop runs on one, and the device on the other.
func CheckGraphs(cases []GraphCase) {
	s := newSession()
	for _, c := range cases {
		var kernel *weft.Kernel
		for round := range s.rounds {
			want, plain := c.build(round)
			plain.runPlain(want.Rows, want.Cols)

			got, loop := c.build(round)
			option := weft.Optimize(c.Optimize)
			var err error
			if loop.Kernel == nil {
				err = loop.run(s.device, got.Rows, got.Cols, option)
			} else {
				if kernel == nil {
					kernel = weft.JIT(loop.Kernel, option)
				}
				err = s.device.Launch(kernel, weft.Over(got.Rows*got.Cols).Threads(32), loop.Args...)
			}

			difference := fmt.Sprint(err)
			if err == nil {
				difference = graphDifference(got, want)
			}
			if difference != "" {
				s.differences++
				fmt.Printf("graph%d, round %d, on %s: %s\n", c.Seed, round, s.device, difference)
				break
			}
		}
	}
	fmt.Printf("%d bodies on %s, on %d graphs in all, %d differences\n",
		len(cases), s.device, len(cases)*s.rounds, s.differences)
	s.exit()
}

func (c GraphCase) build(round int) (*Builder, GraphLoop) {
	b := newBuilder(newRandom(c.Seed, graphDataStream+uint64(round)))
	loop := c.Build(b)
	b.finish()
	return b, loop
}

func (l GraphLoop) runPlain(rows, cols int) {
	for i := range rows * cols {
		if body, ok := l.Body.(func(r, c int)); ok {
			body(i/cols, i%cols)
		} else {
			l.Body.(func(i int))(i)
		}
	}
}

func (l GraphLoop) run(dev *weft.Device, rows, cols int, option weft.Option) error {
	if body, ok := l.Body.(func(r, c int)); ok {
		return dev.Each2(rows, cols, body, option)
	}
	return dev.Each(rows*cols, l.Body.(func(i int)), option)
}
