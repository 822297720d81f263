// Package pair describes a kernel that is written twice, in Go and as its twin in CUDA C++, and a launch that suits
// both. The packages below ../sets hold the pairs, and the command bench compares them.
//
//	pair.go    sets, pairs and their launches
//	memory.go  the buffers of a launch
//	random.go  inputs that are the same in every run
//	output.go  comparing what the two kernels write
package pair

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weft-gpu/weft"
)

// Set is the pairs of one package. Their twins are in the file kernels.cu of the folder sets/Name.
type Set struct {
	Name  string
	Pairs []Pair
}

// Pair is a kernel and its twin.
type Pair struct {
	// Name is that of the twin. A name such as "stencil/view" is for a further form in Go of the pair "stencil".
	Name string

	// Prepare makes the arguments. It may panic with an error.
	Prepare func(m *Memory) Job
}

// Twin returns the name of the kernel in CUDA C++.
func (p Pair) Twin() string {
	name, _, _ := strings.Cut(p.Name, "/")
	return name
}

// IsForm reports whether p is a further form of another pair. Those do not count towards a mean.
func (p Pair) IsForm() bool { return p.Name != p.Twin() }

// Run prepares the job on a device, calls use, and frees the job's buffers.
func (p Pair) Run(dev *weft.Device, scale Scale, use func(job Job) error) (err error) {
	m := &Memory{device: dev, scale: scale}
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("%v", problem)
		}
		err = errors.Join(err, m.free())
	}()
	job := p.Prepare(m)
	if job.TwinArgs == nil {
		job.TwinArgs = job.Args
	}
	return use(job)
}

// Job is one launch, in both languages.
type Job struct {
	Kernel any
	Shape  Shape
	Args   []any

	TwinShape Shape // only a further form may need this; the default is Shape
	TwinArgs  []any // buffers and numbers, of which an int is passed as 32 bits; the default is Args

	// Outputs is all that the kernels write.
	Outputs []Output

	// Restore says that the kernel's work depends on what it has written, so each launch needs the outputs reset.
	Restore bool
}

// Shape is the blocks of a launch, and the threads of each, along one to three axes.
type Shape struct{ Blocks, Threads []int }

// Blocks returns a shape of that many blocks. [Shape.Of] completes it.
func Blocks(count ...int) Shape { return Shape{Blocks: count} }

// Of sets the threads of a block.
func (s Shape) Of(threads ...int) Shape {
	s.Threads = threads
	return s
}

// Line returns blocks of 256 threads, with at least one thread for each of n elements.
func Line(n int) Shape { return Blocks(parts(n, 256)).Of(256) }

// Tiles returns blocks of 32×8 threads, with at least one thread for each pixel.
func Tiles(width, height int) Shape { return Blocks(parts(width, 32), parts(height, 8)).Of(32, 8) }

// Bricks returns blocks of 32×4×2 threads, with at least one thread for each cell of a box.
func Bricks(nx, ny, nz int) Shape {
	return Blocks(parts(nx, 32), parts(ny, 4), parts(nz, 2)).Of(32, 4, 2)
}

// Grid returns the shape as Weft takes it.
func (s Shape) Grid() weft.Grid { return weft.Blocks(s.Blocks...).Threads(s.Threads...) }

// parts returns how many parts of a size it takes to cover n.
func parts(n, size int) int { return (n + size - 1) / size }
