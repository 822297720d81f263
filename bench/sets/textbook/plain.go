package textbook

// Each kernel here is the twin of one in plain.cuh, and works straight on its arguments.

import (
	"math"

	"github.com/weft-gpu/weft/gpu"
)

// MatVec multiplies a matrix by a vector, with a thread to a row.
func MatVec(t gpu.Thread, a gpu.View2[float32], x, y []float32) {
	i := t.Global().X
	if i >= len(y) {
		return
	}
	var sum float32
	for j, v := range x {
		sum += a.At(i, j) * v
	}
	y[i] = sum
}

// Flip transposes a matrix, with no tile.
func Flip(t gpu.Thread, rows, cols int, in, out []float32) {
	x, y := t.Global().X, t.Global().Y
	if x < cols && y < rows {
		out[x*rows+y] = in[y*cols+x]
	}
}

// GemmNT multiplies a by the transpose of b.
func GemmNT(t gpu.Thread, a, b, c gpu.View2[float32]) {
	j, i := t.Global().X, t.Global().Y
	rows, cols := c.Shape()
	if i >= rows || j >= cols {
		return
	}
	_, depth := a.Shape()
	var sum float32
	for k := range depth {
		sum += a.At(i, k) * b.At(j, k)
	}
	c.Set(i, j, sum)
}

// Floyd is round k of Floyd and Warshall's search for shortest paths.
func Floyd(t gpu.Thread, n, k int, distance []int32) {
	j, i := t.Global().X, t.Global().Y
	if i >= n || j >= n {
		return
	}
	if through := distance[i*n+k] + distance[k*n+j]; through < distance[i*n+j] {
		distance[i*n+j] = through
	}
}

// Pool takes the largest of each square of size×size, in every channel.
func Pool(t gpu.Thread, height, width, size int, in, out []float32) {
	i := t.Global().X
	if i >= len(out) {
		return
	}
	outHeight, outWidth := height/size, width/size
	x, y, channel := i%outWidth, i/outWidth%outHeight, i/(outWidth*outHeight)
	top := float32(-math.MaxFloat32)
	for dy := range size {
		for dx := range size {
			top = max(top, in[(channel*height+y*size+dy)*width+x*size+dx])
		}
	}
	out[i] = top
}

// Unfold copies the patch of size×size around each pixel into a column, with zeros beyond the edge.
func Unfold(t gpu.Thread, channels, height, width, size int, in, out []float32) {
	i := t.Global().X
	if i >= channels*height*width {
		return
	}
	x, y, channel := i%width, i/width%height, i/(width*height)
	for dy := range size {
		for dx := range size {
			sy, sx := y+dy-size/2, x+dx-size/2
			var v float32
			if sy >= 0 && sy < height && sx >= 0 && sx < width {
				v = in[(channel*height+sy)*width+sx]
			}
			out[(((channel*size+dy)*size+dx)*height+y)*width+x] = v
		}
	}
}

// Embed copies the table's row for each token.
func Embed(t gpu.Thread, dims int, tokens []int32, table, out []float32) {
	if i := t.Global().X; i < len(out) {
		out[i] = table[int(tokens[i/dims])*dims+i%dims]
	}
}

// Adam is one step of that optimiser.
func Adam(t gpu.Thread, rate float32, gradient, weight, mean, square []float32) {
	for i := range t.Stride(len(weight)) {
		g := gradient[i]
		mean[i] = 0.9*mean[i] + 0.1*g
		square[i] = 0.999*square[i] + 0.001*g*g
		weight[i] -= rate * mean[i] / (gpu.Sqrt(square[i]) + 1e-8)
	}
}

// FIR filters a signal that is zero before its start.
func FIR(t gpu.Thread, taps, in, out []float32) {
	i := t.Global().X
	if i >= len(out) {
		return
	}
	var sum float32
	for k, tap := range taps {
		if i-k >= 0 {
			sum += tap * in[i-k]
		}
	}
	out[i] = sum
}

// Butterfly is one stage of a fast Fourier transform, with a thread to a pair.
func Butterfly(t gpu.Thread, half int, roots, data []complex64) {
	i := t.Global().X
	if i >= len(data)/2 {
		return
	}
	k := i % half
	lo := (i-k)*2 + k
	a, b := data[lo], data[lo+half]
	w := roots[k]
	turned := complex(real(w)*real(b)-imag(w)*imag(b), real(w)*imag(b)+imag(w)*real(b))
	data[lo], data[lo+half] = a+turned, a-turned
}

// Bitonic is one step of a bitonic sort.
func Bitonic(t gpu.Thread, j, k int, keys []uint32) {
	i := t.Global().X
	other := i ^ j
	if i >= len(keys) || other <= i {
		return
	}
	if rising := i&k == 0; rising == (keys[i] > keys[other]) {
		keys[i], keys[other] = keys[other], keys[i]
	}
}

// Scan replaces each run of 256 numbers by its running sums.
func Scan(t gpu.Thread, in, out []int32) {
	sums := gpu.Shared[[256]int32](t)
	id, i := t.ThreadIdx().X, t.Global().X
	sums[id] = in[i]
	t.Sync()
	for step := 1; step < len(sums); step *= 2 {
		var before int32
		if id >= step {
			before = sums[id-step]
		}
		t.Sync()
		sums[id] += before
		t.Sync()
	}
	out[i] = sums[id]
}

// Grey turns pixels of three bytes into their brightness.
func Grey(t gpu.Thread, rgb, out []byte) {
	if i := t.Global().X; i < len(out) {
		out[i] = byte((77*int(rgb[3*i]) + 150*int(rgb[3*i+1]) + 29*int(rgb[3*i+2])) >> 8)
	}
}

// Bilateral smooths an image and keeps its edges.
func Bilateral(t gpu.Thread, radius int, in, out gpu.View2[float32]) {
	x, y := t.Global().X, t.Global().Y
	rows, cols := in.Shape()
	if x >= cols || y >= rows {
		return
	}
	centre := in.At(y, x)
	var sum, weights float32
	for dy := -radius; dy <= radius; dy++ {
		for dx := -radius; dx <= radius; dx++ {
			if y+dy < 0 || y+dy >= rows || x+dx < 0 || x+dx >= cols {
				continue
			}
			v := in.At(y+dy, x+dx)
			weight := gpu.Exp(-0.1*float32(dx*dx+dy*dy) - 8*(v-centre)*(v-centre))
			sum += weight * v
			weights += weight
		}
	}
	out.Set(y, x, sum/weights)
}

// Hotspot is a step of the temperature of a chip, whose edges lose no heat.
func Hotspot(t gpu.Thread, n int, power, in, out []float64) {
	x, y := t.Global().X, t.Global().Y
	if x >= n || y >= n {
		return
	}
	here := in[y*n+x]
	west, east, north, south := here, here, here, here
	if x > 0 {
		west = in[y*n+x-1]
	}
	if x < n-1 {
		east = in[y*n+x+1]
	}
	if y > 0 {
		north = in[(y-1)*n+x]
	}
	if y < n-1 {
		south = in[(y+1)*n+x]
	}
	out[y*n+x] = here + 0.1*(power[y*n+x]+west+east+north+south-4*here)
}

// Body is a point with a charge.
type Body struct{ X, Y, Z, Charge float32 }

// Potential sums the field of all other bodies at each one.
func Potential(t gpu.Thread, bodies []Body, out []float32) {
	i := t.Global().X
	if i >= len(bodies) {
		return
	}
	own := bodies[i]
	var sum float32
	for j, b := range bodies {
		if j != i {
			dx, dy, dz := b.X-own.X, b.Y-own.Y, b.Z-own.Z
			sum += b.Charge / gpu.Sqrt(dx*dx+dy*dy+dz*dz+0.01)
		}
	}
	out[i] = sum
}

// Ball has a place and a velocity.
type Ball struct{ Place, Velocity [3]float32 }

// Bounce moves balls in a box from 0 to 1.
func Bounce(t gpu.Thread, dt float32, balls []Ball) {
	i := t.Global().X
	if i >= len(balls) {
		return
	}
	b := &balls[i]
	for axis := range b.Place {
		b.Place[axis] += dt * b.Velocity[axis]
		if b.Place[axis] < 0 || b.Place[axis] > 1 {
			b.Velocity[axis] = -b.Velocity[axis]
		}
	}
}

// Lookup finds keys in a hash table with open addressing, in which 0 is a free place.
func Lookup(t gpu.Thread, table, keys []uint32, places []int32) {
	i := t.Global().X
	if i >= len(keys) {
		return
	}
	place := int(keys[i]*2654435761) % len(table)
	for table[place] != keys[i] && table[place] != 0 {
		place = (place + 1) % len(table)
	}
	places[i] = int32(place)
}

// Ellpack multiplies a sparse matrix with the same room for each row by a vector. A column of -1 is padding.
func Ellpack(t gpu.Thread, width int, columns []int32, values, x, y []float64) {
	row, rows := t.Global().X, len(y)
	if row >= rows {
		return
	}
	sum := 0.0
	for k := range width {
		if column := columns[k*rows+row]; column >= 0 {
			sum += values[k*rows+row] * x[column]
		}
	}
	y[row] = sum
}

// Shuffle fills each column of out with the elements of in that order names.
func Shuffle(t gpu.Thread, order gpu.View2[int32], in []float32, out gpu.View2[float32]) {
	rows, cols := out.Shape()
	if x := t.Global().X; x < cols {
		for y := range rows {
			out.Set(y, x, in[order.At(y, x)])
		}
	}
}

// Thomas solves tridiagonal systems of at most 32 unknowns, one in each column.
func Thomas(t gpu.Thread, lower, diagonal, upper, x gpu.View2[float32]) {
	s := t.Global().X
	n, systems := x.Shape()
	if s >= systems {
		return
	}
	var factor [32]float32
	factor[0] = upper.At(0, s) / diagonal.At(0, s)
	x.Set(0, s, x.At(0, s)/diagonal.At(0, s))
	for i := 1; i < n; i++ {
		pivot := diagonal.At(i, s) - lower.At(i, s)*factor[i-1]
		factor[i] = upper.At(i, s) / pivot
		x.Set(i, s, (x.At(i, s)-lower.At(i, s)*x.At(i-1, s))/pivot)
	}
	for i := n - 2; i >= 0; i-- {
		x.Set(i, s, x.At(i, s)-factor[i]*x.At(i+1, s))
	}
}

// Nearest finds the distance from each query to its eighth nearest point on a line.
func Nearest(t gpu.Thread, points, queries, out []float32) {
	i := t.Global().X
	if i >= len(queries) {
		return
	}
	var best [8]float32
	for k := range best {
		best[k] = math.MaxFloat32
	}
	for _, p := range points {
		distance := (p - queries[i]) * (p - queries[i])
		if distance >= best[len(best)-1] {
			continue
		}
		k := len(best) - 1
		for ; k > 0 && best[k-1] > distance; k-- {
			best[k] = best[k-1]
		}
		best[k] = distance
	}
	out[i] = best[len(best)-1]
}

// Matches counts the bytes of each line that an automaton accepts. Its table has 256 next states for each state.
func Matches(t gpu.Thread, next, text []byte, start, counts []int32) {
	line := t.Global().X
	if line >= len(counts) {
		return
	}
	state, count := 0, int32(0)
	for i := start[line]; i < start[line+1]; i++ {
		state = int(next[state*256+int(text[i])])
		if state == 1 {
			count++
		}
	}
	counts[line] = count
}

// Collatz counts the steps from each number down to 1.
func Collatz(t gpu.Thread, steps []int32) {
	i := t.Global().X
	if i >= len(steps) {
		return
	}
	var count int32
	for n := i + 1; n != 1; count++ {
		if n%2 == 0 {
			n /= 2
		} else {
			n = 3*n + 1
		}
	}
	steps[i] = count
}

// Project adds up, at each pixel, the rays through it from all angles.
func Project(t gpu.Thread, cosines, sines []float32, rays, image gpu.View2[float32]) {
	x, y := t.Global().X, t.Global().Y
	rows, cols := image.Shape()
	if x >= cols || y >= rows {
		return
	}
	angles, detectors := rays.Shape()
	var sum float32
	for a := range angles {
		position := float32(x-cols/2)*cosines[a] + float32(y-rows/2)*sines[a] + float32(detectors/2)
		if d := int(position); d >= 0 && d < detectors-1 {
			share := position - float32(d)
			sum += (1-share)*rays.At(a, d) + share*rays.At(a, d+1)
		}
	}
	image.Set(y, x, sum)
}
