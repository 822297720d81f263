package tile

import "github.com/weft-gpu/weft/gpu"

// Load cuts a view into tiles of rows×cols elements, and returns tile (i, j): the one whose first element is at
// (i*rows, j*cols). What lies outside the view is zero.
func Load[T Element](v gpu.View2[T], rows, cols, i, j int) Tile[T] {
	t := newTile[T](rows, cols)
	t.pair(v, i, j, func(own, viewed *T) { *own = *viewed })
	return t
}

// Store writes t as tile (i, j) of a view, as [Load] counts them. What lies outside the view is not written.
// If the view's strides give several elements one place, a GPU leaves any one of them there.
func Store[T Element](v gpu.View2[T], i, j int, t Tile[T]) {
	t.pair(v, i, j, func(own, viewed *T) { *viewed = *own })
}

// AtomicAdd is [Store], but adds each element as [gpu.AtomicAdd] does. So several blocks may add to one place.
func AtomicAdd[T int | int32 | int64 | uint | uint32 | uint64 | float32 | float64](
	v gpu.View2[T], i, j int, t Tile[T],
) {
	t.pair(v, i, j, func(own, viewed *T) { gpu.AtomicAdd(viewed, *own) })
}

// pair calls f for each element of t that has one in the view, if t is the view's tile (i, j).
func (t Tile[T]) pair(v gpu.View2[T], i, j int, f func(own, viewed *T)) {
	rows, cols := t.Shape()
	top, left := i*rows, j*cols
	if top < 0 || left < 0 {
		return
	}
	for row := range min(rows, v.Rows()-top) {
		for col := range min(cols, v.Cols()-left) {
			f(&t.state.data[row*cols+col], v.Ptr(top+row, left+col))
		}
	}
}

// Gather returns the elements of a view at the given rows and columns, which are broadcast as by [Map2].
// What lies outside the view is zero.
func Gather[T Element, R, C Integer](v gpu.View2[T], rows Tile[R], cols Tile[C]) Tile[T] {
	return Map2(rows, cols, func(_, _ int, row R, col C) (x T) {
		if uint(row) < uint(v.Rows()) && uint(col) < uint(v.Cols()) {
			x = v.At(int(row), int(col))
		}
		return x
	})
}
