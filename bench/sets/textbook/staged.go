package textbook

// Each kernel here is the twin of one in staged.cuh, and keeps data in shared memory, in a warp or in a local array.

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/weft-gpu/weft/gpu"
)

// Blur averages 5×5 pixels. A block of 16×16 threads loads its tile with a border, which is zero beyond the edge.
func Blur(t gpu.Thread, in, out gpu.View2[float32]) {
	const side, radius = 16, 2
	tile := gpu.Shared[[side + 2*radius][side + 2*radius]float32](t)
	rows, cols := in.Shape()
	tx, ty := t.ThreadIdx().X, t.ThreadIdx().Y
	left, top := t.BlockIdx().X*side-radius, t.BlockIdx().Y*side-radius
	for i := ty; i < len(tile); i += side {
		for j := tx; j < len(tile); j += side {
			var v float32
			if y, x := top+i, left+j; y >= 0 && y < rows && x >= 0 && x < cols {
				v = in.At(y, x)
			}
			tile[i][j] = v
		}
	}
	t.Sync()
	var sum float32
	for i := range 2*radius + 1 {
		for j := range 2*radius + 1 {
			sum += tile[ty+i][tx+j]
		}
	}
	if x, y := t.Global().X, t.Global().Y; x < cols && y < rows {
		out.Set(y, x, sum*0.04)
	}
}

// DCT transforms each square of 8×8 pixels, with a block to a square.
func DCT(t gpu.Thread, width int, basis []float32, pixels []byte, out []float32) {
	square := gpu.Shared[[8][8]float32](t)
	rows := gpu.Shared[[8][8]float32](t)
	u, v := t.ThreadIdx().X, t.ThreadIdx().Y
	at := t.Global().Y*width + t.Global().X
	square[v][u] = float32(pixels[at]) - 128
	t.Sync()
	var sum float32
	for k := range 8 {
		sum += square[v][k] * basis[u*8+k]
	}
	rows[v][u] = sum
	t.Sync()
	sum = 0
	for k := range 8 {
		sum += rows[k][u] * basis[v*8+k]
	}
	out[at] = sum
}

// FFT transforms each run of 512 numbers, with a block of 256 threads.
func FFT(t gpu.Thread, roots, in, out []complex64) {
	const size, stages = 512, 9
	data := gpu.Shared[[size]complex64](t)
	id, first := t.ThreadIdx().X, t.BlockIdx().X*size
	for i := id; i < size; i += size / 2 {
		data[bits.Reverse32(uint32(i))>>(32-stages)] = in[first+i]
	}
	t.Sync()
	for half := 1; half < size; half *= 2 {
		k := id & (half - 1)
		lo := (id-k)*2 + k
		a, b, w := data[lo], data[lo+half], roots[k*(size/2/half)]
		turned := complex(real(w)*real(b)-imag(w)*imag(b), real(w)*imag(b)+imag(w)*real(b))
		data[lo], data[lo+half] = a+turned, a-turned
		t.Sync()
	}
	for i := id; i < size; i += size / 2 {
		out[first+i] = data[i]
	}
}

// SortRuns sorts each run of 256 keys.
func SortRuns(t gpu.Thread, in, out []uint32) {
	keys := gpu.Shared[[256]uint32](t)
	id := t.ThreadIdx().X
	keys[id] = in[t.Global().X]
	t.Sync()
	for k := 2; k <= len(keys); k *= 2 {
		for j := k / 2; j > 0; j /= 2 {
			if other := id ^ j; other > id && (id&k == 0) == (keys[id] > keys[other]) {
				keys[id], keys[other] = keys[other], keys[id]
			}
			t.Sync()
		}
	}
	out[t.Global().X] = keys[id]
}

// Descend finds the cheapest way down to each cell of a wall's last row, within strips of 256 columns.
func Descend(t gpu.Thread, wall gpu.View2[int32], out []int32) {
	costs := gpu.Shared[[2][256]int32](t)
	id, x := t.ThreadIdx().X, t.Global().X
	rows, _ := wall.Shape()
	costs[0][id] = wall.At(0, x)
	t.Sync()
	for y := 1; y < rows; y++ {
		above := &costs[(y-1)%2]
		costs[y%2][id] = wall.At(y, x) + min(above[max(id-1, 0)], above[id], above[min(id+1, 255)])
		t.Sync()
	}
	out[x] = costs[(rows-1)%2][id]
}

// WarpRows multiplies a sparse matrix by a vector, with a warp to a row.
func WarpRows(t gpu.Thread, start, columns []int32, values, x, y []float32) {
	row := t.Global().X / 32
	if row >= len(y) {
		return
	}
	var sum float32
	for e := int(start[row]) + t.Lane(); e < int(start[row+1]); e += 32 {
		sum += values[e] * x[columns[e]]
	}
	for delta := 16; delta > 0; delta /= 2 {
		sum += gpu.ShuffleDown(t, math.MaxUint32, sum, delta)
	}
	if t.Lane() == 0 {
		y[row] = sum
	}
}

// Attend is causal attention with 16 features, and a thread to a query. Its axes are head, position and feature.
func Attend(t gpu.Thread, queries, keys, values, out gpu.View3[float32]) {
	i, head := t.Global().X, t.Global().Y
	var query, sum [16]float32
	for d := range query {
		query[d] = queries.At(head, i, d)
	}
	top, total := float32(-math.MaxFloat32), float32(0)
	for j := 0; j <= i; j++ {
		var score float32
		for d, q := range query {
			score += q * keys.At(head, j, d)
		}
		next := max(top, score)
		fade, weight := gpu.Exp(top-next), gpu.Exp(score-next)
		top, total = next, total*fade+weight
		for d := range sum {
			sum[d] = sum[d]*fade + weight*values.At(head, j, d)
		}
	}
	for d, s := range sum {
		out.Set(head, i, d, s/total)
	}
}

func quarterRound(s *[16]uint32, a, b, c, d int) {
	s[a] += s[b]
	s[d] = bits.RotateLeft32(s[d]^s[a], 16)
	s[c] += s[d]
	s[b] = bits.RotateLeft32(s[b]^s[c], 12)
	s[a] += s[b]
	s[d] = bits.RotateLeft32(s[d]^s[a], 8)
	s[c] += s[d]
	s[b] = bits.RotateLeft32(s[b]^s[c], 7)
}

// ChaCha encrypts with ChaCha20, with a thread to 64 bytes. State has the constants, the key and the nonce.
func ChaCha(t gpu.Thread, state []uint32, in, out []byte) {
	i := t.Global().X
	if i >= len(in)/64 {
		return
	}
	first := [16]uint32(state)
	first[12] = uint32(i)
	s := first
	for range 10 {
		for k := range 4 {
			quarterRound(&s, k, 4+k, 8+k, 12+k)
		}
		for k := range 4 {
			quarterRound(&s, k, 4+(k+1)%4, 8+(k+2)%4, 12+(k+3)%4)
		}
	}
	from, to := in[64*i:][:64], out[64*i:][:64]
	for k := range s {
		binary.LittleEndian.PutUint32(to[4*k:], binary.LittleEndian.Uint32(from[4*k:])^(s[k]+first[k]))
	}
}

// Queens counts the ways to place n queens, for each choice of columns in the first five rows.
func Queens(t gpu.Thread, n int, counts []uint32) {
	const given = 5
	i := t.Global().X
	if i >= len(counts) {
		return
	}
	type row struct{ columns, left, right, free uint32 }
	all := uint32(1)<<n - 1
	place := func(r row, queen uint32) row {
		next := row{columns: r.columns | queen, left: (r.left | queen) << 1, right: (r.right | queen) >> 1}
		next.free = all &^ (next.columns | next.left | next.right)
		return next
	}

	var stack [16]row
	stack[0].free = all
	for k, code := 0, i; k < given; k, code = k+1, code/n {
		queen := uint32(1) << (code % n)
		if stack[0].free&queen == 0 {
			return
		}
		stack[0] = place(stack[0], queen)
	}
	var count uint32
	for depth := 0; depth >= 0; {
		r := &stack[depth]
		if r.free == 0 {
			depth--
			continue
		}
		queen := r.free & -r.free
		r.free ^= queen
		if r.columns|queen == all {
			count++
			continue
		}
		stack[depth+1] = place(*r, queen)
		depth++
	}
	counts[i] = count
}

// Align gives the best local alignment of each read of 64 letters with a query of at most 48, by a table of scores.
func Align(t gpu.Thread, scores []int8, query, reads []byte, best []int32) {
	const letters, length, gap = 20, 64, 2
	i := t.Global().X
	if i >= len(best) {
		return
	}
	var row [48]int32
	var top int32
	for _, letter := range reads[i*length : (i+1)*length] {
		var diagonal, left int32
		for j, q := range query {
			left = max(0, diagonal+int32(scores[int(letter)*letters+int(q)]), row[j]-gap, left-gap)
			diagonal, row[j] = row[j], left
			top = max(top, left)
		}
	}
	best[i] = top
}

// Asian prices an option on the mean of a path, with a thread to a path.
func Asian(t gpu.Thread, steps int, drift, volatility float64, payoffs []float64) {
	i := t.Global().X
	if i >= len(payoffs) {
		return
	}
	state := uint64(i)*0x9e3779b97f4a7c15 + 1
	uniform := func() float64 {
		state = state*6364136223846793005 + 1442695040888963407
		return (float64(state>>11) + 0.5) / (1 << 53)
	}
	price, sum := 100.0, 0.0
	for range steps {
		size := math.Sqrt(-2 * math.Log(uniform()))
		price *= math.Exp(drift + volatility*size*math.Cos(2*math.Pi*uniform()))
		sum += price
	}
	payoffs[i] = max(sum/float64(steps)-100, 0)
}

// Distances counts pairs of points by their distance. A block of 256 threads counts in shared memory first.
func Distances(t gpu.Thread, points []Body, counts []uint32) {
	const bins = 64
	tile, own := gpu.Shared[[256]Body](t), gpu.Shared[[bins]uint32](t)
	id, p := t.ThreadIdx().X, points[t.Global().X]
	if id < bins {
		own[id] = 0
	}
	for first := 0; first < len(points); first += len(tile) {
		tile[id] = points[first+id]
		t.Sync()
		for j := range tile {
			dx, dy, dz := tile[j].X-p.X, tile[j].Y-p.Y, tile[j].Z-p.Z
			if bin := int(gpu.Sqrt(dx*dx + dy*dy + dz*dz)); bin < bins {
				gpu.AtomicAdd(&own[bin], 1)
			}
		}
		t.Sync()
	}
	if id < bins {
		gpu.AtomicAdd(&counts[id], own[id])
	}
}
