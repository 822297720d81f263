package tiles_test

import (
	"math/rand/v2"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/tile"
)

// everywhere runs a test on the simulator, on an emulated GPU of each kind that gets other code, and on a real one.
func everywhere(t *testing.T, test func(t *testing.T, dev *weft.Device)) {
	t.Helper()
	t.Parallel()
	OnDevices(t, test)
	for _, arch := range []string{"sm_75", "sm_80", "sm_90", "sm_120"} {
		t.Run("emulated_"+arch, func(t *testing.T) { test(t, Emulated(arch)) })
	}
}

// as converts a number as [tile.Convert] does.
func as[R, T tile.Element](x T) R { return tile.Convert[R](tile.Full(1, 1, x)).At(0, 0) }

// guard is in all memory that a view leaves out. Every type holds it exactly.
const guard = 96

// matrix is a view, and all the memory around it.
type matrix[T tile.Element] struct {
	gpu.View2[T]
	memory []T
}

// placement is a way for a matrix to lie in memory.
type placement struct {
	name       string
	transposed bool
	align      int // of the start and of the distance between runs, in elements
	step       int // between neighbours
}

var (
	byRows     = placement{"rows", false, 16, 1}
	byCols     = placement{"cols", true, 16, 1}
	unaligned  = placement{"unaligned", false, 1, 1}
	scattered  = placement{"scattered", true, 1, -2}
	placements = []placement{byRows, byCols, unaligned, scattered}
)

// newMatrix returns a matrix of small whole numbers, so that sums of their products are exact in any order.
func newMatrix[T tile.Element](random *rand.Rand, rows, cols int, p placement) matrix[T] {
	runs, length := rows, cols
	if p.transposed {
		runs, length = cols, rows
	}
	span := length * max(p.step, -p.step)
	pitch := (span/p.align + 1) * p.align
	m := matrix[T]{memory: Fill(p.align+runs*pitch+p.align, func(int) T { return as[T](guard) })}
	padded := gpu.NewView1(m.memory).Slice(p.align, p.align+runs*pitch).Reshape2(runs, pitch)
	m.View2 = padded.Slice(1, 0, span).Step(1, p.step)
	if p.transposed {
		m.View2 = m.Transpose()
	}

	choices := []T{as[T](0), as[T](1), as[T](2), as[T](3), as[T](-1), as[T](-2)}
	for row := range rows {
		for col := range cols {
			m.Set(row, col, choices[random.IntN(len(choices))])
		}
	}
	return m
}

// float64s returns the elements row by row.
func (m matrix[T]) float64s() []float64 {
	return Fill(m.Len(), func(i int) float64 { return as[float64](m.At(i/m.Cols(), i%m.Cols())) })
}

// check compares the elements, and makes sure that nothing around them has changed. It overwrites them.
func (m matrix[T]) check(t *testing.T, want []float64, tolerance float64) {
	t.Helper()
	if difference := Diff(m.float64s(), want, tolerance); difference != "" {
		t.Fatalf("in a result of %d×%d, element %s", m.Rows(), m.Cols(), difference)
	}
	for i := range m.Len() {
		m.Set(i/m.Cols(), i%m.Cols(), as[T](guard))
	}
	Same(t, m.memory, Fill(len(m.memory), func(int) T { return as[T](guard) }))
}

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }
