package modules_test

import (
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func vectors(p, q r3.Vec) ([8]r3.Vec, [5]float64) {
	triangle := r3.Triangle{p, q, {Z: 1}}
	return [...]r3.Vec{r3.Add(p, q), r3.Sub(p, q), r3.Scale(2, p), r3.Cross(p, q), r3.Unit(p), r3.Rotate(p, 0.5, q), triangle.Centroid(), triangle.Normal()},
		[...]float64{r3.Dot(p, q), r3.Norm(p), r3.Norm2(p), r3.Cos(p, q), r3.NewBox(0, 0, 0, p.X, p.Y, p.Z).Size().Y}
}

func TestVectors(t *testing.T) {
	inputs := []r3.Vec{{}, {X: 1}, {X: 1, Y: -2, Z: 3}, {X: 0.1, Y: 1e3, Z: -7}}
	type results struct {
		vectors [8]r3.Vec
		numbers [5]float64
	}
	Binary(t, "r3", func(p, q r3.Vec) (r results) { r.vectors, r.numbers = vectors(p, q); return r }, inputs, inputs, Tolerance(1e-12))
	Unary(t, "others", func(p r3.Vec) [4]float64 {
		s := []float64{p.X, p.Y, p.Z}
		return [4]float64{floats.Max(s), floats.Dot(s, s), stat.Variance(s, nil), quat.Exp(quat.Number{Real: 1, Imag: p.X, Kmag: p.Z}).Imag}
	}, inputs, Tolerance(1e-12))
}
