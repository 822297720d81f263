package fuzz

import (
	"math/rand/v2"
	"slices"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/tile"
)

// TileRole says what a function of tiles may do with a view.
type TileRole int

// The roles.
const (
	ReadOnly   TileRole = iota
	ReadPlanes          // the same, with a plane for each block
	OwnPlane            // each block reads and writes its own plane
	OwnRows             // or its own row of tiles
	Sums                // all blocks add to it
)

func (r TileRole) hasPlanes() bool { return r == ReadPlanes || r == OwnPlane }

const (
	ownCells         = 4 // that each block has in a slice; the first few belong to all
	failingTileBlock = 1
)

// TileView adds an argument to a launch.
type TileView func(l *tileLaunch)

// tileLaunch is the arguments of one launch. The same random numbers give the same arguments.
type tileLaunch struct {
	*rand.Rand
	blocks int
	isTidy bool // all views are aligned, so the fastest code can run

	args   []any
	memory []any // the slices that they lie in
	owned  []any // the views that are an OwnPlane
}

// TileViewOf describes a view for tiles of some shape. It holds up to two of them along each axis, and may end in one.
func TileViewOf[T tile.Element](role TileRole, rows, cols int) TileView {
	return func(l *tileLaunch) {
		shape := [3]int{1, l.lengthFor(rows), l.lengthFor(cols)}
		if role.hasPlanes() {
			shape[0] = l.blocks
		} else if role == OwnRows {
			shape[1] = rows*l.blocks - l.IntN(rows)
		}
		view := newTileView[T](l, shape)

		if role == OwnPlane {
			same := slices.IndexFunc(l.owned, func(other any) bool { _, is := other.(gpu.View3[T]); return is })
			if same >= 0 && l.IntN(3) == 0 { // arguments that overlap
				view = l.owned[same].(gpu.View3[T]).SwapAxes(1, 1+l.IntN(2))
			}
			l.owned = append(l.owned, view)
		}
		if role.hasPlanes() {
			l.args = append(l.args, view)
		} else {
			l.args = append(l.args, view.Plane(0))
		}
	}
}

func (l *tileLaunch) lengthFor(n int) int {
	if l.IntN(2) == 0 {
		return max(n+n*l.IntN(2)-16*l.IntN(2), n, 2)
	}
	return max(n/2+l.IntN(n+n/2+1), 2)
}

// newTileView returns a view of small numbers in any order, stride and alignment. More of them lie around it.
func newTileView[T tile.Element](l *tileLaunch, shape [3]int) gpu.View3[T] {
	align, step, isTurned := 16, 1, l.IntN(3) == 0
	if !l.isTidy {
		align, step = []int{16, 16, 4, 2, 1}[l.IntN(5)], []int{1, 1, 1, 1, -1, 2}[l.IntN(6)]
	}
	planes, runs, length := shape[0], shape[1], shape[2]
	if isTurned {
		runs, length = length, runs
	}
	span := length * max(step, -step)
	pitch := (span + l.IntN(2) + align - 1) / align * align
	size := planes * (runs + 1) * pitch

	choices := tile.Convert[T](tile.Generate(1, 8, func(_, col int) int { return col%7 - 3 }))
	memory := kerneltest.Fill(align+size+align, func(int) T { return choices.At(0, l.IntN(7)) })
	l.memory = append(l.memory, memory)

	view := gpu.NewView1(memory).Slice(align, align+size).Reshape3(planes, runs+1, pitch)
	view = view.Slice(1, 0, runs).Slice(2, 0, span).Step(2, step)
	if isTurned {
		return view.SwapAxes(1, 2)
	}
	return view
}
