package modules_test

import (
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// scaling is an implementation of BLAS whose dot products show that it is in use.
type scaling struct {
	gonum.Implementation
	by float64
}

func (s scaling) Ddot(n int, x []float64, incX int, y []float64, incY int) float64 {
	return s.by * s.Implementation.Ddot(n, x, incX, y, incY)
}

func TestChosenImplementation(t *testing.T) {
	defer blas64.Use(blas64.Implementation())
	x, dots := blas64.Vector{N: 3, Inc: 1, Data: []float64{1, 2, 3}}, make([]float64, 1)
	body := func(i int) { dots[i] = blas64.Dot(x, x) }
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		blas64.Use(gonum.Implementation{})
		OK(t, dev.Each(1, body))
		Same(t, dots[0], 14.0)

		blas64.Use(scaling{by: 3})
		OK(t, dev.Each(1, body))
		Same(t, dots[0], 42.0)
	})
}
