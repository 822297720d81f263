// Package textbook is the benchmark's fourth set: short kernels as a course or a first attempt has them. Several read
// memory in a poor order, so they show whether what helps a tidy kernel harms another.
//
//	pairs.go         the list of pairs
//	plain.go         the kernels that work straight on their arguments
//	staged.go        those that keep data nearer
//	plain_pairs.go,  their sizes, inputs and launch shapes
//	staged_pairs.go
//	kernels.cu       their twins, which it takes from plain.cuh and staged.cuh
//
// The kernels stay as written: speed has to come from the compiler.
package textbook

import (
	"math"
	"math/cmplx"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/bench/pair"
)

// Set lists the pairs.
var Set = pair.Set{Name: "textbook", Pairs: []pair.Pair{
	{Name: "matvec", Prepare: matVec},
	{Name: "flip", Prepare: flip},
	{Name: "gemm_nt", Prepare: gemmNT},
	{Name: "floyd", Prepare: floyd},
	{Name: "pool", Prepare: pool},
	{Name: "unfold", Prepare: unfold},
	{Name: "embed", Prepare: embed},
	{Name: "adam", Prepare: adam},
	{Name: "fir", Prepare: fir},
	{Name: "butterfly", Prepare: butterfly},
	{Name: "bitonic", Prepare: bitonic},
	{Name: "scan", Prepare: scan},
	{Name: "grey", Prepare: grey},
	{Name: "bilateral", Prepare: bilateral},
	{Name: "hotspot", Prepare: hotspot},
	{Name: "potential", Prepare: potential},
	{Name: "bounce", Prepare: bounce},
	{Name: "lookup", Prepare: lookup},
	{Name: "ellpack", Prepare: ellpack},
	{Name: "shuffle", Prepare: shuffle},
	{Name: "thomas", Prepare: thomas},
	{Name: "nearest", Prepare: nearest},
	{Name: "matches", Prepare: matches},
	{Name: "collatz", Prepare: collatz},
	{Name: "project", Prepare: project},

	{Name: "blur", Prepare: blur},
	{Name: "dct", Prepare: dct},
	{Name: "fft", Prepare: fft},
	{Name: "sort_runs", Prepare: sortRuns},
	{Name: "descend", Prepare: descend},
	{Name: "warp_rows", Prepare: warpRows},
	{Name: "attend", Prepare: attend},
	{Name: "chacha", Prepare: chaCha},
	{Name: "queens", Prepare: queens},
	{Name: "align", Prepare: align},
	{Name: "asian", Prepare: asian},
	{Name: "distances", Prepare: distances},
}}

func exact[T comparable](m *pair.Memory, b *weft.Buffer[T]) []pair.Output {
	return []pair.Output{pair.Exact(m, b, 0)}
}

// near is for buffers whose elements consist of float32.
func near[T any](m *pair.Memory, buffers ...*weft.Buffer[T]) (outputs []pair.Output) {
	for _, b := range buffers {
		outputs = append(outputs, pair.Near[float32](m, b, 1e-4, 0))
	}
	return outputs
}

func doubles(m *pair.Memory, salt, n int) *weft.Buffer[float64] {
	return pair.Fill(m, n, func(i int) float64 { return float64(pair.Unit(salt, i)) })
}

// rootsOfUnity returns n that go round half of the circle.
func rootsOfUnity(m *pair.Memory, n int) *weft.Buffer[complex64] {
	return pair.Fill(m, n, func(k int) complex64 { return complex64(cmplx.Rect(1, -math.Pi*float64(k)/float64(n))) })
}

func complexes(m *pair.Memory, n int) *weft.Buffer[complex64] {
	return pair.Fill(m, n, func(i int) complex64 { return complex(pair.Unit(1, i), pair.Unit(2, i)) })
}
