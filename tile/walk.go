package tile

import "fmt"

// A function is applied by a loop, a walk, which fills a new tile. On a GPU the compiler takes the loop's body, and
// spreads it over the threads. It knows the functions of this file by name.

// walk is how far such a loop has come on the host.
type walk[T Element] struct {
	place int // in the data that is walked over

	// These are for combining along an axis.
	source   *state[T]
	axis     int
	operands [2]T
	target   int // where in the result's data they go
}

func startMap[T Element](rows, cols int) Tile[T] {
	out := newTile[T](rows, cols)
	out.state.place = -1
	return out
}

func startReduce[T Element](t Tile[T], axis int) Tile[T] {
	rows, cols := t.Shape()
	if axis == 0 {
		return startCombining(t, axis, 1, cols)
	}
	return startCombining(t, axis, rows, 1)
}

func startScan[T Element](t Tile[T], axis int) Tile[T] {
	rows, cols := t.Shape()
	return startCombining(t, axis, rows, cols)
}

func startCombining[T Element](t Tile[T], axis, rows, cols int) Tile[T] {
	if axis != 0 && axis != 1 {
		panic(fmt.Sprintf("tile: the axis is %d, and must be 0 or 1", axis))
	}
	out := startMap[T](rows, cols)
	out.state.source, out.state.axis = t.state, axis
	return out
}

// next moves on, and reports whether there is more to compute.
func (t Tile[T]) next() bool {
	s := t.state
	s.place++
	if s.source == nil {
		s.target = s.place
		return s.place < len(s.data)
	}

	for ; s.place < len(s.source.data); s.place++ {
		at, x := [2]int{s.place / s.source.cols, s.place % s.source.cols}, s.source.data[s.place]
		s.target = s.repeated(at)
		if at[s.axis] > 0 {
			at[s.axis]--
			s.operands = [2]T{s.data[s.repeated(at)], x}
			return true
		}
		s.data[s.target] = x
	}
	s.source = nil
	return false
}

// repeated returns where in the data a position is, if axes of length 1 are repeated.
func (s *state[T]) repeated(at [2]int) int { return at[0]&(s.rows-1)*s.cols + at[1]&(s.cols-1) }

// index returns the position along an axis of the element that is being mapped.
func (t Tile[T]) index(axis int) int {
	if axis == 0 {
		return t.state.place / t.state.cols
	}
	return t.state.place % t.state.cols
}

// input returns the element of another tile that belongs to the one that is being mapped.
func input[R, T Element](out Tile[R], t Tile[T]) T {
	rows, cols := t.Shape()
	if s := out.state; rows != 1 && rows != s.rows || cols != 1 && cols != s.cols {
		panic(fmt.Sprintf("tile: %d×%d cannot be broadcast to %d×%d", rows, cols, s.rows, s.cols))
	}
	return t.state.data[t.state.repeated([2]int{out.index(0), out.index(1)})]
}

// operand returns the left or the right of what is being combined, for 0 or 1.
func (t Tile[T]) operand(side int) T { return t.state.operands[side] }

// yield takes the result of this step.
func (t Tile[T]) yield(x T) { t.state.data[t.state.target] = x }
