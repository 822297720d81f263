package fields

import (
	"math/bits"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/bench/pair"
	"github.com/weft-gpu/weft/gpu"
)

// Life makes one generation of Conway's game, on a board whose edges are joined.
func Life(t gpu.Thread, width, height int, board, next []bool) {
	x, y := t.Global().X, t.Global().Y
	if x >= width || y >= height {
		return
	}
	neighbours := 0
	for dy := -1; dy <= 1; dy++ {
		for dx := -1; dx <= 1; dx++ {
			if dx == 0 && dy == 0 {
				continue
			}
			if board[(y+dy+height)%height*width+(x+dx+width)%width] {
				neighbours++
			}
		}
	}
	next[y*width+x] = neighbours == 3 || neighbours == 2 && board[y*width+x]
}

func life(m *pair.Memory) pair.Job {
	width, height := m.Size(10000, 40), m.Size(8000, 12)
	board := pair.Fill(m, width*height, func(i int) bool { return pair.Below(1, i, 3) == 0 })
	next := pair.Zeros[bool](m, width*height)
	return pair.Job{
		Kernel:  Life,
		Shape:   pair.Tiles(width, height),
		Args:    []any{width, height, board, next},
		Outputs: []pair.Output{pair.Exact(m, next, 0)},
	}
}

// LennardJones sums the forces on each atom in a periodic cube. Column i of neighbours lists the atoms that may be
// within the cutoff of atom i.
func LennardJones(t gpu.Thread, side, cutoff float32, neighbours gpu.View2[int32], atoms, forces []Vec) {
	i := t.Global().X
	if i >= len(atoms) {
		return
	}
	perSide := 1 / side
	nearestImage := func(d float32) float32 { return d - side*gpu.RoundToEven(d*perSide) }
	own, list := atoms[i], neighbours.Col(i)
	var force Vec
	for k := range list.Len() {
		other := atoms[list.At(k)]
		d := Vec{nearestImage(own.X - other.X), nearestImage(own.Y - other.Y), nearestImage(own.Z - other.Z)}
		r2 := d.X*d.X + d.Y*d.Y + d.Z*d.Z
		if r2 >= cutoff*cutoff {
			continue
		}
		inverse2 := 1 / r2
		inverse6 := inverse2 * inverse2 * inverse2
		push := 24 * inverse2 * inverse6 * (2*inverse6 - 1)
		force.X += push * d.X
		force.Y += push * d.Y
		force.Z += push * d.Z
	}
	forces[i] = force
}

func lennardJones(m *pair.Memory) pair.Job {
	cells := m.Size(160, 5)
	n := cells * cells * cells
	side, cutoff := latticeSpacing*float32(cells), float32(1.625)
	atoms := pair.Fill(m, n, func(i int) Vec { return latticeAtom(cells, i) })
	neighbours := pair.Fill(m, latticeNeighbours*n, func(e int) int32 { return latticeNeighbour(cells, e%n, e/n) })
	forces := pair.Zeros[Vec](m, n)
	return pair.Job{
		Kernel:   LennardJones,
		Shape:    pair.Line(n),
		Args:     []any{side, cutoff, weft.View2(neighbours, latticeNeighbours, n), atoms, forces},
		TwinArgs: []any{n, latticeNeighbours, side, cutoff, neighbours, atoms, forces},
		Outputs:  []pair.Output{pair.Near[float32](m, forces, 1e-4, 0)},
	}
}

const (
	latticeSpacing    = 1.125
	latticeNeighbours = 26
)

// latticeAtom returns a position near point i of a cubic lattice. Its coordinates are multiples of 1/64, so that no
// distance is rounded, and both sides agree on which are within the cutoff.
func latticeAtom(cells, i int) Vec {
	place := func(salt, cell int) float32 { return latticeSpacing*float32(cell) + float32(pair.Below(salt, i, 8))/64 }
	return Vec{place(1, i%cells), place(2, i/cells%cells), place(3, i/cells/cells)}
}

// latticeNeighbour returns the kth of the points around point i.
func latticeNeighbour(cells, i, k int) int32 {
	if k >= latticeNeighbours/2 {
		k++ // the middle of the 3×3×3 points is i itself
	}
	move := func(cell, step int) int { return (cell + step%3 - 1 + cells) % cells }
	x, y, z := move(i%cells, k), move(i/cells%cells, k/3), move(i/cells/cells, k/9)
	return int32((z*cells+y)*cells + x)
}

// Generator is the state of Blackman and Vigna's xoroshiro128++.
type Generator struct{ A, B uint64 }

// Next returns 64 random bits.
func (g *Generator) Next() uint64 {
	result := bits.RotateLeft64(g.A+g.B, 17) + g.A
	mixed := g.A ^ g.B
	g.A = bits.RotateLeft64(g.A, 49) ^ mixed ^ mixed<<21
	g.B = bits.RotateLeft64(mixed, 28)
	return result
}

// RandomWalk walks on a square lattice until it leaves a disc, and counts the walks by their steps. The last count
// is of all that take at least so many.
func RandomWalk(t gpu.Thread, radius int, generators []Generator, counts []uint32) {
	i := t.Global().X
	if i >= len(generators) {
		return
	}
	random := generators[i]
	x, y, steps := 0, 0, 0
	for steps < len(counts)-1 && x*x+y*y < radius*radius {
		switch random.Next() >> 62 {
		case 0:
			x++
		case 1:
			x--
		case 2:
			y++
		default:
			y--
		}
		steps++
	}
	generators[i] = random
	gpu.AtomicAdd(&counts[steps], 1)
}

func randomWalk(m *pair.Memory) pair.Job {
	n, radius, limit := m.Size(1<<19, 300), m.Size(16, 4), m.Size(512, 32)
	generators := pair.Fill(m, n, func(i int) Generator { return Generator{pair.Random(1, i), pair.Random(2, i)} })
	counts := pair.Zeros[uint32](m, limit+1)
	return pair.Job{
		Kernel:   RandomWalk,
		Shape:    pair.Line(n),
		Args:     []any{radius, generators, counts},
		TwinArgs: []any{n, radius, limit, generators, counts},
		Outputs:  []pair.Output{pair.Exact(m, counts, 0), pair.Exact(m, generators, 0)},
		Restore:  true,
	}
}
