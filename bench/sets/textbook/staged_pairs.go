package textbook

import (
	"math"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/bench/pair"
)

func blur(m *pair.Memory) pair.Job {
	n := m.Size(8192, 32)
	in, out := pair.Floats(m, 1, n*n, 0, 1), pair.Zeros[float32](m, n*n)
	return pair.Job{
		Kernel:   Blur,
		Shape:    pair.Blocks(n/16, n/16).Of(16, 16),
		Args:     []any{weft.View2(in, n, n), weft.View2(out, n, n)},
		TwinArgs: []any{n, n, in, out},
		Outputs:  near(m, out),
	}
}

func dct(m *pair.Memory) pair.Job {
	n := m.Size(4096, 16)
	basis := pair.Fill(m, 64, func(i int) float32 { return float32(math.Cos(math.Pi*float64(i/8*(i%8*2+1))/16) / 2) })
	pixels, out := pair.Bytes(m, 1, n*n), pair.Zeros[float32](m, n*n)
	return pair.Job{
		Kernel:  DCT,
		Shape:   pair.Blocks(n/8, n/8).Of(8, 8),
		Args:    []any{n, basis, pixels, out},
		Outputs: near(m, out),
	}
}

func fft(m *pair.Memory) pair.Job {
	n := m.Size(1<<24, 1024)
	roots, in, out := rootsOfUnity(m, 256), complexes(m, n), pair.Zeros[complex64](m, n)
	return pair.Job{
		Kernel:  FFT,
		Shape:   pair.Line(n / 2),
		Args:    []any{roots, in, out},
		Outputs: near(m, out),
	}
}

func sortRuns(m *pair.Memory) pair.Job {
	n := m.Size(1<<24, 512)
	in := pair.Fill(m, n, func(i int) uint32 { return uint32(pair.Random(1, i)) })
	out := pair.Zeros[uint32](m, n)
	return pair.Job{
		Kernel:  SortRuns,
		Shape:   pair.Line(n),
		Args:    []any{in, out},
		Outputs: exact(m, out),
	}
}

func descend(m *pair.Memory) pair.Job {
	rows, cols := m.Size(100, 20), m.Size(1<<20, 256)
	wall := pair.Fill(m, rows*cols, func(i int) int32 { return int32(pair.Below(1, i, 10)) })
	out := pair.Zeros[int32](m, cols)
	return pair.Job{
		Kernel:   Descend,
		Shape:    pair.Line(cols),
		Args:     []any{weft.View2(wall, rows, cols), out},
		TwinArgs: []any{rows, cols, wall, out},
		Outputs:  exact(m, out),
	}
}

func warpRows(m *pair.Memory) pair.Job {
	rows := m.Size(1<<19, 16)
	offsets := pair.Offsets(1, rows, 20, 160)
	entries, start := int(offsets[rows]), pair.Upload(m, offsets)
	columns := pair.Fill(m, entries, func(e int) int32 { return int32((e/90 + pair.Below(2, e, 4096)) % rows) })
	values, x, y := pair.Floats(m, 3, entries, 0, 1), pair.Floats(m, 4, rows, 0, 1), pair.Zeros[float32](m, rows)
	return pair.Job{
		Kernel:   WarpRows,
		Shape:    pair.Line(32 * rows),
		Args:     []any{start, columns, values, x, y},
		TwinArgs: []any{rows, start, columns, values, x, y},
		Outputs:  near(m, y),
	}
}

func attend(m *pair.Memory) pair.Job {
	heads, length := m.Size(512, 2), m.Size(512, 128)
	n := heads * length * 16
	queries, keys, values := pair.Floats(m, 1, n, -1, 1), pair.Floats(m, 2, n, -1, 1), pair.Floats(m, 3, n, -1, 1)
	out := pair.Zeros[float32](m, n)
	view := func(b *weft.Buffer[float32]) any { return weft.View3(b, heads, length, 16) }
	return pair.Job{
		Kernel:   Attend,
		Shape:    pair.Blocks(length/128, heads).Of(128, 1),
		Args:     []any{view(queries), view(keys), view(values), view(out)},
		TwinArgs: []any{length, queries, keys, values, out},
		Outputs:  near(m, out),
	}
}

func chaCha(m *pair.Memory) pair.Job {
	blocks := m.Size(1<<21, 256)
	state := pair.Fill(m, 16, func(i int) uint32 { return uint32(pair.Random(1, i)) })
	in, out := pair.Bytes(m, 2, 64*blocks), pair.Zeros[byte](m, 64*blocks)
	return pair.Job{
		Kernel:   ChaCha,
		Shape:    pair.Line(blocks),
		Args:     []any{state, in, out},
		TwinArgs: []any{blocks, state, in, out},
		Outputs:  exact(m, out),
	}
}

func queens(m *pair.Memory) pair.Job {
	n := m.Size(13, 6)
	size := n * n * n * n * n
	counts := pair.Zeros[uint32](m, size)
	return pair.Job{
		Kernel:   Queens,
		Shape:    pair.Line(size),
		Args:     []any{n, counts},
		TwinArgs: []any{size, n, counts},
		Outputs:  exact(m, counts),
	}
}

func align(m *pair.Memory) pair.Job {
	n, size := m.Size(1<<18, 256), 40
	letters := func(salt, n int) *weft.Buffer[byte] {
		return pair.Fill(m, n, func(i int) byte { return byte(pair.Below(salt, i, 20)) })
	}
	scores := pair.Fill(m, 20*20, func(i int) int8 { return int8(pair.Below(1, i, 9) - 5) })
	query, reads, best := letters(2, size), letters(3, 64*n), pair.Zeros[int32](m, n)
	return pair.Job{
		Kernel:   Align,
		Shape:    pair.Line(n),
		Args:     []any{scores, query, reads, best},
		TwinArgs: []any{n, size, scores, query, reads, best},
		Outputs:  exact(m, best),
	}
}

func asian(m *pair.Memory) pair.Job {
	n, steps, drift, volatility := m.Size(1<<20, 256), m.Size(64, 20), 0.001, 0.02
	payoffs := pair.Zeros[float64](m, n)
	return pair.Job{
		Kernel:   Asian,
		Shape:    pair.Line(n),
		Args:     []any{steps, drift, volatility, payoffs},
		TwinArgs: []any{n, steps, drift, volatility, payoffs},
		Outputs:  []pair.Output{pair.Near[float64](m, payoffs, 1e-9, 0)},
	}
}

func distances(m *pair.Memory) pair.Job {
	n := m.Size(1<<15, 256)
	whole := func(salt, i int) float32 { return float32(pair.Below(salt, i, 100)) } // so that no square is rounded
	points := pair.Fill(m, n, func(i int) Body { return Body{X: whole(1, i), Y: whole(2, i), Z: whole(3, i)} })
	counts := pair.Zeros[uint32](m, 64)
	return pair.Job{
		Kernel:   Distances,
		Shape:    pair.Line(n),
		Args:     []any{points, counts},
		TwinArgs: []any{n, points, counts},
		Outputs:  exact(m, counts),
	}
}
