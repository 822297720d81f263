package textbook

import (
	"math"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/bench/pair"
)

func matVec(m *pair.Memory) pair.Job {
	rows, cols := m.Size(1<<16, 256), m.Size(1024, 20)
	a, x, y := pair.Floats(m, 1, rows*cols, 0, 1), pair.Floats(m, 2, cols, 0, 1), pair.Zeros[float32](m, rows)
	return pair.Job{
		Kernel:   MatVec,
		Shape:    pair.Line(rows),
		Args:     []any{weft.View2(a, rows, cols), x, y},
		TwinArgs: []any{rows, cols, a, x, y},
		Outputs:  near(m, y),
	}
}

func flip(m *pair.Memory) pair.Job {
	rows, cols := m.Size(4096, 16), m.Size(8192, 64)
	in, out := pair.Floats(m, 1, rows*cols, 0, 1), pair.Zeros[float32](m, rows*cols)
	return pair.Job{
		Kernel:  Flip,
		Shape:   pair.Tiles(cols, rows),
		Args:    []any{rows, cols, in, out},
		Outputs: exact(m, out),
	}
}

func gemmNT(m *pair.Memory) pair.Job {
	n, depth := m.Size(2048, 32), m.Size(72, 20)
	a, b := pair.Floats(m, 1, n*depth, 0, 1), pair.Floats(m, 2, n*depth, 0, 1)
	c := pair.Zeros[float32](m, n*n)
	return pair.Job{
		Kernel:   GemmNT,
		Shape:    pair.Blocks(n/16, n/16).Of(16, 16),
		Args:     []any{weft.View2(a, n, depth), weft.View2(b, n, depth), weft.View2(c, n, n)},
		TwinArgs: []any{n, n, depth, a, b, c},
		Outputs:  near(m, c),
	}
}

func floyd(m *pair.Memory) pair.Job {
	n, k := m.Size(8192, 64), 5
	distance := pair.Fill(m, n*n, func(i int) int32 { return int32(pair.Below(1, i, 1000)) })
	return pair.Job{
		Kernel:  Floyd,
		Shape:   pair.Tiles(n, n),
		Args:    []any{n, k, distance},
		Outputs: exact(m, distance),
		Restore: true,
	}
}

func pool(m *pair.Memory) pair.Job {
	channels, side, size := m.Size(2048, 2), m.Size(224, 32), 2
	n := channels * side * side / (size * size)
	in, out := pair.Floats(m, 1, channels*side*side, -1, 1), pair.Zeros[float32](m, n)
	return pair.Job{
		Kernel:   Pool,
		Shape:    pair.Line(n),
		Args:     []any{side, side, size, in, out},
		TwinArgs: []any{n, side, side, size, in, out},
		Outputs:  exact(m, out),
	}
}

func unfold(m *pair.Memory) pair.Job {
	channels, side, size := m.Size(256, 2), m.Size(224, 16), 3
	n := channels * side * side
	in, out := pair.Floats(m, 1, n, -1, 1), pair.Zeros[float32](m, n*size*size)
	return pair.Job{
		Kernel:  Unfold,
		Shape:   pair.Line(n),
		Args:    []any{channels, side, side, size, in, out},
		Outputs: exact(m, out),
	}
}

func embed(m *pair.Memory) pair.Job {
	count, words, dims := m.Size(1<<16, 8), m.Size(50000, 10), m.Size(768, 48)
	tokens := pair.Fill(m, count, func(i int) int32 { return int32(pair.Below(1, i, words)) })
	table, out := pair.Floats(m, 2, words*dims, -1, 1), pair.Zeros[float32](m, count*dims)
	return pair.Job{
		Kernel:   Embed,
		Shape:    pair.Line(count * dims),
		Args:     []any{dims, tokens, table, out},
		TwinArgs: []any{count * dims, dims, tokens, table, out},
		Outputs:  exact(m, out),
	}
}

func adam(m *pair.Memory) pair.Job {
	n, rate := m.Size(1<<25, 1024), float32(0.01)
	gradient, weight := pair.Floats(m, 1, n, -1, 1), pair.Floats(m, 2, n, -1, 1)
	mean, square := pair.Floats(m, 3, n, -1, 1), pair.Floats(m, 4, n, 0.5, 1)
	return pair.Job{
		Kernel:   Adam,
		Shape:    pair.Blocks(m.Size(2048, 2)).Of(256),
		Args:     []any{rate, gradient, weight, mean, square},
		TwinArgs: []any{n, rate, gradient, weight, mean, square},
		Outputs:  near(m, weight, mean, square),
	}
}

func fir(m *pair.Memory) pair.Job {
	n, count := m.Size(1<<24, 512), 63
	taps, in, out := pair.Floats(m, 1, count, 0, 1), pair.Floats(m, 2, n, 0, 1), pair.Zeros[float32](m, n)
	return pair.Job{
		Kernel:   FIR,
		Shape:    pair.Line(n),
		Args:     []any{taps, in, out},
		TwinArgs: []any{n, count, taps, in, out},
		Outputs:  near(m, out),
	}
}

func butterfly(m *pair.Memory) pair.Job {
	n, half := m.Size(1<<25, 1024), m.Size(4096, 64)
	roots, data := rootsOfUnity(m, half), complexes(m, n)
	return pair.Job{
		Kernel:   Butterfly,
		Shape:    pair.Line(n / 2),
		Args:     []any{half, roots, data},
		TwinArgs: []any{n, half, roots, data},
		Outputs:  near(m, data),
		Restore:  true,
	}
}

func bitonic(m *pair.Memory) pair.Job {
	n, j, k := m.Size(1<<26, 1024), 16, 256
	keys := pair.Fill(m, n, func(i int) uint32 { return uint32(pair.Random(1, i)) })
	return pair.Job{
		Kernel:   Bitonic,
		Shape:    pair.Line(n),
		Args:     []any{j, k, keys},
		TwinArgs: []any{n, j, k, keys},
		Outputs:  exact(m, keys),
		Restore:  true,
	}
}

func scan(m *pair.Memory) pair.Job {
	n := m.Size(1<<25, 512)
	in := pair.Fill(m, n, func(i int) int32 { return int32(pair.Below(1, i, 100)) })
	out := pair.Zeros[int32](m, n)
	return pair.Job{
		Kernel:  Scan,
		Shape:   pair.Line(n),
		Args:    []any{in, out},
		Outputs: exact(m, out),
	}
}

func grey(m *pair.Memory) pair.Job {
	n := m.Size(1<<26, 512)
	rgb, out := pair.Bytes(m, 1, 3*n), pair.Zeros[byte](m, n)
	return pair.Job{
		Kernel:   Grey,
		Shape:    pair.Line(n),
		Args:     []any{rgb, out},
		TwinArgs: []any{n, rgb, out},
		Outputs:  exact(m, out),
	}
}

func bilateral(m *pair.Memory) pair.Job {
	n, radius := m.Size(2048, 32), 4
	in, out := pair.Floats(m, 1, n*n, 0, 1), pair.Zeros[float32](m, n*n)
	return pair.Job{
		Kernel:   Bilateral,
		Shape:    pair.Blocks(n/16, n/16).Of(16, 16),
		Args:     []any{radius, weft.View2(in, n, n), weft.View2(out, n, n)},
		TwinArgs: []any{n, n, radius, in, out},
		Outputs:  near(m, out),
	}
}

func hotspot(m *pair.Memory) pair.Job {
	n := m.Size(6000, 40)
	power, in, out := doubles(m, 1, n*n), doubles(m, 2, n*n), pair.Zeros[float64](m, n*n)
	return pair.Job{
		Kernel:  Hotspot,
		Shape:   pair.Tiles(n, n),
		Args:    []any{n, power, in, out},
		Outputs: []pair.Output{pair.Near[float64](m, out, 1e-12, 0)},
	}
}

func potential(m *pair.Memory) pair.Job {
	n := m.Size(1<<15, 256)
	bodies := pair.Fill(m, n, func(i int) Body {
		return Body{pair.Unit(1, i), pair.Unit(2, i), pair.Unit(3, i), pair.Unit(4, i)}
	})
	out := pair.Zeros[float32](m, n)
	return pair.Job{
		Kernel:   Potential,
		Shape:    pair.Line(n),
		Args:     []any{bodies, out},
		TwinArgs: []any{n, bodies, out},
		Outputs:  near(m, out),
	}
}

func bounce(m *pair.Memory) pair.Job {
	n, dt := m.Size(1<<24, 256), float32(0.125)
	balls := pair.Fill(m, n, func(i int) (b Ball) {
		for axis := range b.Place {
			b.Place[axis], b.Velocity[axis] = pair.Unit(axis, i), pair.Unit(3+axis, i)-0.5
		}
		return b
	})
	return pair.Job{
		Kernel:   Bounce,
		Shape:    pair.Line(n),
		Args:     []any{dt, balls},
		TwinArgs: []any{n, dt, balls},
		Outputs:  exact(m, balls),
		Restore:  true,
	}
}

func lookup(m *pair.Memory) pair.Job {
	n, size := m.Size(1<<24, 256), m.Size(1000003, 101)
	key := func(i int) uint32 { return uint32(pair.Random(1, i)) | 1 }
	slots := make([]uint32, size)
	for i := range size / 2 {
		place := int(key(i)*2654435761) % size
		for slots[place] != 0 {
			place = (place + 1) % size
		}
		slots[place] = key(i)
	}
	table, places := pair.Upload(m, slots), pair.Zeros[int32](m, n)
	keys := pair.Fill(m, n, func(i int) uint32 { return key(pair.Below(2, i, size)) })
	return pair.Job{
		Kernel:   Lookup,
		Shape:    pair.Line(n),
		Args:     []any{table, keys, places},
		TwinArgs: []any{n, size, table, keys, places},
		Outputs:  exact(m, places),
	}
}

func ellpack(m *pair.Memory) pair.Job {
	rows, width := m.Size(1<<21, 256), 27
	columns := pair.Fill(m, rows*width, func(i int) int32 {
		row, k := i%rows, i/rows
		if k >= 20+pair.Below(1, row, 8) {
			return -1
		}
		return int32((row + 100*k) % rows)
	})
	values, x, y := doubles(m, 2, rows*width), doubles(m, 3, rows), pair.Zeros[float64](m, rows)
	return pair.Job{
		Kernel:   Ellpack,
		Shape:    pair.Line(rows),
		Args:     []any{width, columns, values, x, y},
		TwinArgs: []any{rows, width, columns, values, x, y},
		Outputs:  []pair.Output{pair.Near[float64](m, y, 1e-12, 0)},
	}
}

func shuffle(m *pair.Memory) pair.Job {
	rows, cols := m.Size(512, 20), m.Size(1<<16, 256)
	n := rows * cols
	order := pair.Fill(m, n, func(i int) int32 { return int32((i + pair.Below(1, i, 64)) % n) })
	in, out := pair.Floats(m, 2, n, 0, 1), pair.Zeros[float32](m, n)
	return pair.Job{
		Kernel:   Shuffle,
		Shape:    pair.Line(cols),
		Args:     []any{weft.View2(order, rows, cols), in, weft.View2(out, rows, cols)},
		TwinArgs: []any{rows, cols, order, in, out},
		Outputs:  exact(m, out),
	}
}

func thomas(m *pair.Memory) pair.Job {
	n, systems := 30, m.Size(1<<20, 256)
	lower, upper := pair.Floats(m, 1, n*systems, -1, 1), pair.Floats(m, 2, n*systems, -1, 1)
	diagonal, x := pair.Floats(m, 3, n*systems, 3, 4), pair.Floats(m, 4, n*systems, -1, 1)
	view := func(b *weft.Buffer[float32]) any { return weft.View2(b, n, systems) }
	return pair.Job{
		Kernel:   Thomas,
		Shape:    pair.Line(systems),
		Args:     []any{view(lower), view(diagonal), view(upper), view(x)},
		TwinArgs: []any{n, systems, lower, diagonal, upper, x},
		Outputs:  near(m, x),
		Restore:  true,
	}
}

func nearest(m *pair.Memory) pair.Job {
	n, count := m.Size(1<<18, 256), m.Size(2048, 40)
	points, queries := pair.Floats(m, 1, count, 0, 100), pair.Floats(m, 2, n, 0, 100)
	out := pair.Zeros[float32](m, n)
	return pair.Job{
		Kernel:   Nearest,
		Shape:    pair.Line(n),
		Args:     []any{points, queries, out},
		TwinArgs: []any{n, count, points, queries, out},
		Outputs:  near(m, out),
	}
}

func matches(m *pair.Memory) pair.Job {
	lines, states := m.Size(1<<21, 256), 16
	offsets := pair.Offsets(1, lines, 20, 100)
	next := pair.Fill(m, states*256, func(i int) byte { return byte(pair.Below(2, i, states)) })
	text, start := pair.Bytes(m, 3, int(offsets[lines])), pair.Upload(m, offsets)
	counts := pair.Zeros[int32](m, lines)
	return pair.Job{
		Kernel:   Matches,
		Shape:    pair.Line(lines),
		Args:     []any{next, text, start, counts},
		TwinArgs: []any{lines, next, text, start, counts},
		Outputs:  exact(m, counts),
	}
}

func collatz(m *pair.Memory) pair.Job {
	n := m.Size(1<<22, 256)
	steps := pair.Zeros[int32](m, n)
	return pair.Job{
		Kernel:   Collatz,
		Shape:    pair.Line(n),
		Args:     []any{steps},
		TwinArgs: []any{n, steps},
		Outputs:  exact(m, steps),
	}
}

func project(m *pair.Memory) pair.Job {
	n, angles, detectors := m.Size(2048, 32), m.Size(180, 20), m.Size(3072, 64)
	angle := func(a int) float64 { return math.Pi * float64(a) / float64(angles) }
	cosines := pair.Fill(m, angles, func(a int) float32 { return float32(math.Cos(angle(a))) })
	sines := pair.Fill(m, angles, func(a int) float32 { return float32(math.Sin(angle(a))) })
	rays, image := pair.Floats(m, 1, angles*detectors, 0, 1), pair.Zeros[float32](m, n*n)
	return pair.Job{
		Kernel:   Project,
		Shape:    pair.Tiles(n, n),
		Args:     []any{cosines, sines, weft.View2(rays, angles, detectors), weft.View2(image, n, n)},
		TwinArgs: []any{n, n, angles, detectors, cosines, sines, rays, image},
		Outputs:  near(m, image),
	}
}
