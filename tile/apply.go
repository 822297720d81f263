package tile

// Map returns f of each element of t. F also gets the element's position in the tile.
func Map[T, R Element](t Tile[T], f func(row, col int, x T) R) Tile[R] {
	out := startMap[R](t.Shape())
	for out.next() {
		out.yield(f(out.index(0), out.index(1), input(out, t)))
	}
	return out
}

// Map2 is [Map] for two tiles. Where one has an axis of length 1 and the other has not, it is repeated along that.
func Map2[A, B, R Element](a Tile[A], b Tile[B], f func(row, col int, x A, y B) R) Tile[R] {
	aRows, aCols := a.Shape()
	bRows, bCols := b.Shape()
	out := startMap[R](max(aRows, bRows), max(aCols, bCols))
	for out.next() {
		out.yield(f(out.index(0), out.index(1), input(out, a), input(out, b)))
	}
	return out
}

// Map3 is [Map2] for three tiles.
func Map3[A, B, C, R Element](a Tile[A], b Tile[B], c Tile[C], f func(row, col int, x A, y B, z C) R) Tile[R] {
	aRows, aCols := a.Shape()
	bRows, bCols := b.Shape()
	cRows, cCols := c.Shape()
	out := startMap[R](max(aRows, bRows, cRows), max(aCols, bCols, cCols))
	for out.next() {
		out.yield(f(out.index(0), out.index(1), input(out, a), input(out, b), input(out, c)))
	}
	return out
}

// Generate returns the tile whose elements are f of their positions.
func Generate[T Element](rows, cols int, f func(row, col int) T) Tile[T] {
	out := startMap[T](rows, cols)
	for out.next() {
		out.yield(f(out.index(0), out.index(1)))
	}
	return out
}

// Broadcast repeats t along its axes of length 1, to the given shape.
func Broadcast[T Element](t Tile[T], rows, cols int) Tile[T] {
	out := startMap[T](rows, cols)
	for out.next() {
		out.yield(input(out, t))
	}
	return out
}

// Reduce combines the elements along an axis, which keeps the length 1. So axis 1 gives one number for each row.
// The axis must be a constant. Op must be associative and commute, as the device chooses the order.
func Reduce[T Element](t Tile[T], axis int, op func(a, b T) T) Tile[T] {
	out := startReduce(t, axis)
	for out.next() {
		out.yield(op(out.operand(0), out.operand(1)))
	}
	return out
}

// Scan combines each element with all before it along an axis. The axis must be a constant. Op must be associative,
// and need not commute.
func Scan[T Element](t Tile[T], axis int, op func(a, b T) T) Tile[T] {
	out := startScan(t, axis)
	for out.next() {
		out.yield(op(out.operand(0), out.operand(1)))
	}
	return out
}
