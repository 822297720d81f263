package each

import (
	"reflect"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/bench/pair"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/host"
)

// Set is a set of pairs, and what has been derived from its kernels.
type Set struct {
	pair.Set
	Forms []Form
}

// Form is a kernel, and either its loop or why it has none.
type Form struct {
	Kernel   any
	Loop     func(args []any, threads gpu.Dim) Loop // for a job's arguments, and the size of its grid
	Obstacle string                                 // the calls that need a block or a warp
}

// formOf returns the form of a kernel of the set.
func (s Set) formOf(kernel any) Form {
	for _, form := range s.Forms {
		if reflect.ValueOf(form.Kernel).Pointer() == reflect.ValueOf(kernel).Pointer() {
			return form
		}
	}
	panic("the kernel is not an exported function of its set")
}

// Loop is the arguments of Each, Each2 or Each3, as the type of its body says.
type Loop struct {
	Planes, Rows, Cols int
	Body               any
}

func (l Loop) queue(s *weft.Stream) error {
	switch body := l.Body.(type) {
	case func(p, r, c int):
		return s.Each3(l.Planes, l.Rows, l.Cols, body)
	case func(r, c int):
		return s.Each2(l.Rows, l.Cols, body)
	}
	return s.Each(l.Cols, l.Body.(func(i int)))
}

// threadsOf returns the size of a grid, in threads.
func threadsOf(shape pair.Shape) gpu.Dim {
	size := [3]int{1, 1, 1}
	copy(size[:], shape.Blocks)
	for axis, threads := range shape.Threads {
		size[axis] *= threads
	}
	return gpu.Dim{X: size[0], Y: size[1], Z: size[2]}
}

// Buffer returns an argument that is a buffer.
func Buffer[T any](arg any) *weft.Buffer[T] { return arg.(*weft.Buffer[T]) }

// View2 returns what weft.View2 has made an argument of.
func View2[T any](arg any) (b *weft.Buffer[T], rows, cols int) {
	b, _, rows, cols = View3[T](arg)
	return b, rows, cols
}

// View3 returns what weft.View3 has made an argument of.
func View3[T any](arg any) (b *weft.Buffer[T], planes, rows, cols int) {
	parts := host.View[*weft.Buffer[T]](arg.(weft.View[T])).Parts()
	shape := parts.Layout.Shape
	return Buffer[T](parts.Buffer), shape[0], shape[1], shape[2]
}
