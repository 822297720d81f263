// Package everyday is the benchmark's second set: twelve kernels of the kind that applications are made of.
//
//	kernels.go  the kernels
//	kernels.cu  their twins
//	pairs.go    their sizes, inputs and launch shapes
package everyday

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/bench/pair"
)

// Set lists the pairs.
var Set = pair.Set{Name: "everyday", Pairs: []pair.Pair{
	{Name: "lbm", Prepare: lbm},
	{Name: "conv2d", Prepare: conv2d},
	{Name: "bfs", Prepare: bfs},
	{Name: "kmeans", Prepare: kmeans},
	{Name: "softmax", Prepare: softmax},
	{Name: "sgemm", Prepare: sgemm},
	{Name: "raytrace", Prepare: raytrace},
	{Name: "edit_distance", Prepare: editDistance},
	{Name: "sha256", Prepare: sha256},
	{Name: "montmul", Prepare: montMul},
	{Name: "binary_search", Prepare: binarySearch},
	{Name: "pic", Prepare: pic},
}}

func lbm(m *pair.Memory) pair.Job {
	nx, ny, omega := m.Size(4096, 64), m.Size(3072, 16), float32(1.2)
	src := pair.Fill(m, 9*nx*ny, func(i int) float32 { return latticeWeight[i/(nx*ny)] * (0.9 + 0.2*pair.Unit(1, i)) })
	dst := pair.Zeros[float32](m, 9*nx*ny)
	return pair.Job{
		Kernel:  LBM,
		Shape:   pair.Blocks(nx/64, ny/4).Of(64, 4),
		Args:    []any{nx, ny, omega, src, dst},
		Outputs: []pair.Output{pair.Near[float32](m, dst, 1e-6, 0)},
	}
}

func conv2d(m *pair.Memory) pair.Job {
	n, taps := m.Size(4096, 32), 7
	in := pair.Floats(m, 1, n*n, 0, 1)
	filter := pair.Floats(m, 2, taps*taps, -1, 1)
	out := pair.Zeros[float32](m, n*n)
	return pair.Job{
		Kernel:   Conv2D,
		Shape:    pair.Tiles(n, n),
		Args:     []any{weft.View2(in, n, n), weft.View2(filter, taps, taps), weft.View2(out, n, n)},
		TwinArgs: []any{n, n, taps, taps, in, filter, out},
		Outputs:  []pair.Output{pair.Near[float32](m, out, 1e-5, 0)},
	}
}

func bfs(m *pair.Memory) pair.Job {
	n, depth := m.Size(1<<23, 512), int32(2)
	offsets := pair.Offsets(1, n, 2, 14)
	start := pair.Upload(m, offsets)
	edges := pair.Fill(m, int(offsets[n]), func(e int) int32 { return int32((e/8 + pair.Below(2, e, 1<<16)) % n) })
	level := pair.Fill(m, n, func(v int) int32 { return int32(max(pair.Below(3, v, 5)-2, -1)) })
	changed := pair.Zeros[int32](m, 1)
	return pair.Job{
		Kernel:   BFS,
		Shape:    pair.Line(n),
		Args:     []any{depth, start, edges, level, changed},
		TwinArgs: []any{n, depth, start, edges, level, changed},
		Outputs:  []pair.Output{pair.Exact(m, level, 0), pair.Exact(m, changed, 0)},
		Restore:  true,
	}
}

func kmeans(m *pair.Memory) pair.Job {
	n, k, dims := m.Size(1<<20, 256), 32, 34
	points := pair.Floats(m, 1, n*dims, 0, 1)
	centres := pair.Floats(m, 2, k*dims, 0, 1)
	nearest := pair.Zeros[int32](m, n)
	return pair.Job{
		Kernel:   KMeans,
		Shape:    pair.Line(n),
		Args:     []any{k, dims, points, centres, nearest},
		TwinArgs: []any{n, k, dims, points, centres, nearest},
		Outputs:  []pair.Output{pair.Exact(m, nearest, 1e-5)},
	}
}

func softmax(m *pair.Memory) pair.Job {
	rows, cols := m.Size(16384, 2), 4096
	in := pair.Floats(m, 1, rows*cols, -8, 8)
	out := pair.Zeros[float32](m, rows*cols)
	return pair.Job{
		Kernel:  Softmax,
		Shape:   pair.Blocks(rows).Of(256),
		Args:    []any{cols, in, out},
		Outputs: []pair.Output{pair.Near[float32](m, out, 1e-8, 0)},
	}
}

func sgemm(m *pair.Memory) pair.Job {
	n := m.Size(4096, 128)
	a := pair.Floats(m, 1, n*n, -1, 1)
	b := pair.Floats(m, 2, n*n, -1, 1)
	c := pair.Zeros[float32](m, n*n)
	return pair.Job{
		Kernel:  SGEMM,
		Shape:   pair.Blocks(n/128, n/128).Of(256),
		Args:    []any{n, a, b, c},
		Outputs: []pair.Output{pair.Near[float32](m, c, 1e-4, 0)},
	}
}

func raytrace(m *pair.Memory) pair.Job {
	const outliers = 1e-3 // rays that graze a sphere can go either way
	n, count := m.Size(2048, 32), 64
	scene := pair.Fill(m, count, func(i int) Sphere {
		return Sphere{
			Centre: Vec{12*pair.Unit(1, i) - 6, 12*pair.Unit(2, i) - 6, 10 + 8*pair.Unit(3, i)},
			Radius: 0.5 + 0.7*pair.Unit(4, i),
			Colour: Vec{pair.Unit(5, i), pair.Unit(6, i), pair.Unit(7, i)},
			Mirror: 0.6 * pair.Unit(8, i),
		}
	})
	image := pair.Zeros[Vec](m, n*n)
	return pair.Job{
		Kernel:   Raytrace,
		Shape:    pair.Blocks(n/16, n/16).Of(16, 16),
		Args:     []any{n, n, scene, image},
		TwinArgs: []any{n, n, count, scene, image},
		Outputs:  []pair.Output{pair.Near[float32](m, image, 1e-2, outliers)},
	}
}

func editDistance(m *pair.Memory) pair.Job {
	words, length := m.Size(1<<18, 128), 48
	offsets := pair.Offsets(1, words, 32, 64)
	query := pair.Fill(m, length, func(i int) byte { return "ACGT"[pair.Below(2, i, 4)] })
	text := pair.Fill(m, int(offsets[words]), func(i int) byte { return "ACGT"[pair.Below(3, i, 4)] })
	start := pair.Upload(m, offsets)
	distance := pair.Zeros[int32](m, words)
	return pair.Job{
		Kernel:   EditDistance,
		Shape:    pair.Blocks(words / 128).Of(128),
		Args:     []any{query, text, start, distance},
		TwinArgs: []any{words, length, query, text, start, distance},
		Outputs:  []pair.Output{pair.Exact(m, distance, 0)},
	}
}

func sha256(m *pair.Memory) pair.Job {
	n, times := m.Size(1<<20, 256), 16
	seeds := pair.Fill(m, n, func(i int) (d Digest) {
		for j := range d {
			d[j] = uint32(pair.Random(j, i))
		}
		return d
	})
	out := pair.Zeros[Digest](m, n)
	return pair.Job{
		Kernel:   SHA256,
		Shape:    pair.Line(n),
		Args:     []any{times, seeds, out},
		TwinArgs: []any{n, times, seeds, out},
		Outputs:  []pair.Output{pair.Exact(m, out, 0)},
	}
}

func montMul(m *pair.Memory) pair.Job {
	n, times := m.Size(1<<20, 256), 32
	elements := func(salt int) *weft.Buffer[Element] {
		return pair.Fill(m, n, func(i int) (e Element) {
			for j := range e {
				e[j] = pair.Random(salt, 4*i+j)
			}
			e[3] %= modulus[3]
			return e
		})
	}
	x, y := elements(1), elements(2)
	out := pair.Zeros[Element](m, n)
	return pair.Job{
		Kernel:   MontMul,
		Shape:    pair.Line(n),
		Args:     []any{times, x, y, out},
		TwinArgs: []any{n, times, x, y, out},
		Outputs:  []pair.Output{pair.Exact(m, out, 0)},
	}
}

func binarySearch(m *pair.Memory) pair.Job {
	count, n := m.Size(1<<20, 1000), m.Size(1<<24, 256)
	keys := pair.Fill(m, count, func(i int) uint32 { return uint32(3*i + pair.Below(1, i, 3)) })
	queries := pair.Fill(m, n, func(i int) uint32 { return uint32(pair.Below(2, i, 3*count)) })
	places := pair.Zeros[int32](m, n)
	return pair.Job{
		Kernel:   BinarySearch,
		Shape:    pair.Line(n),
		Args:     []any{keys, queries, places},
		TwinArgs: []any{count, n, keys, queries, places},
		Outputs:  []pair.Output{pair.Exact(m, places, 0)},
	}
}

func pic(m *pair.Memory) pair.Job {
	n, dt := m.Size(2048, 8), float32(0.5)
	count := 4 * n * n
	particles := pair.Fill(m, count, func(i int) Particle { // in the order of their cells, as after a sort
		return Particle{
			X:  float32(i/4%n) + pair.Unit(1, i),
			Y:  float32(i/4/n) + pair.Unit(2, i),
			VX: pair.Unit(3, i) - 0.5,
			VY: pair.Unit(4, i) - 0.5,
		}
	})
	fieldX := pair.Floats(m, 5, n*n, -0.1, 0.1)
	fieldY := pair.Floats(m, 6, n*n, -0.1, 0.1)
	charge := pair.Zeros[float32](m, n*n)
	return pair.Job{
		Kernel:   PIC,
		Shape:    pair.Line(count),
		Args:     []any{n, dt, particles, fieldX, fieldY, charge},
		TwinArgs: []any{count, n, dt, particles, fieldX, fieldY, charge},
		Outputs:  []pair.Output{pair.Near[float32](m, particles, 1e-5, 1e-6), pair.Near[float32](m, charge, 1e-3, 0)},
		Restore:  true,
	}
}
