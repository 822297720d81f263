package fields

import (
	"image/color"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/bench/pair"
	"github.com/weft-gpu/weft/gpu"
)

// Sobel gives the strength of the edge at each pixel of a grey image, and 0 on its border.
func Sobel(t gpu.Thread, width, height int, in, out []byte) {
	x, y := t.Global().X, t.Global().Y
	if x >= width || y >= height {
		return
	}
	strength := 0
	if x > 0 && x < width-1 && y > 0 && y < height-1 {
		above := in[(y-1)*width : y*width]
		row := in[y*width : (y+1)*width]
		below := in[(y+1)*width : (y+2)*width]
		gx := smooth(above[x+1], row[x+1], below[x+1]) - smooth(above[x-1], row[x-1], below[x-1])
		gy := smooth(below[x-1], below[x], below[x+1]) - smooth(above[x-1], above[x], above[x+1])
		strength = min((abs(gx)+abs(gy))/4, 255)
	}
	out[y*width+x] = byte(strength)
}

func smooth(a, b, c byte) int { return int(a) + 2*int(b) + int(c) }

func abs(v int) int {
	if v < 0 {
		return -v
	}
	return v
}

func sobel(m *pair.Memory) pair.Job {
	width, height := m.Size(16384, 40), m.Size(8192, 12)
	in := pair.Bytes(m, 1, width*height)
	out := pair.Zeros[byte](m, width*height)
	return pair.Job{
		Kernel:  Sobel,
		Shape:   pair.Tiles(width, height),
		Args:    []any{width, height, in, out},
		Outputs: []pair.Output{pair.Exact(m, out, 0)},
	}
}

// Resize scales an image to the size of out, by bilinear interpolation.
func Resize(t gpu.Thread, in, out gpu.View2[color.RGBA]) {
	x, y := t.Global().X, t.Global().Y
	rows, cols := out.Shape()
	if x >= cols || y >= rows {
		return
	}
	inRows, inCols := in.Shape()
	x0, x1, fx := between((float32(x)+0.5)*(float32(inCols)/float32(cols))-0.5, inCols)
	y0, y1, fy := between((float32(y)+0.5)*(float32(inRows)/float32(rows))-0.5, inRows)
	blend := func(a, b, c, d uint8) uint8 {
		top := lerp(float32(a), float32(b), fx)
		bottom := lerp(float32(c), float32(d), fx)
		return uint8(lerp(top, bottom, fy) + 0.5)
	}
	a, b, c, d := in.At(y0, x0), in.At(y0, x1), in.At(y1, x0), in.At(y1, x1)
	out.Set(y, x, color.RGBA{
		R: blend(a.R, b.R, c.R, d.R),
		G: blend(a.G, b.G, c.G, d.G),
		B: blend(a.B, b.B, c.B, d.B),
		A: blend(a.A, b.A, c.A, d.A),
	})
}

// between clamps a position to an axis of n samples. It returns those on either side, and the share of the second.
func between(position float32, n int) (lo, hi int, share float32) {
	position = min(max(position, 0), float32(n-1))
	lo = int(position)
	return lo, min(lo+1, n-1), position - float32(lo)
}

func lerp(a, b, share float32) float32 { return a + share*(b-a) }

func resize(m *pair.Memory) pair.Job {
	rows, cols := m.Size(8192, 12), m.Size(12288, 40)
	inRows, inCols := rows*3/4, cols*3/4 // at this scale no float is rounded, so the pixels must be equal
	in := pair.Fill(m, inRows*inCols, func(i int) color.RGBA {
		v := pair.Random(1, i)
		return color.RGBA{R: uint8(v), G: uint8(v >> 8), B: uint8(v >> 16), A: uint8(v >> 24)}
	})
	out := pair.Zeros[color.RGBA](m, rows*cols)
	return pair.Job{
		Kernel:   Resize,
		Shape:    pair.Tiles(cols, rows),
		Args:     []any{weft.View2(in, inRows, inCols), weft.View2(out, rows, cols)},
		TwinArgs: []any{inRows, inCols, rows, cols, in, out},
		Outputs:  []pair.Output{pair.Exact(m, out, 0)},
	}
}

// Median replaces each pixel by the median of the 3×3 around it. The image's edge repeats outwards.
func Median(t gpu.Thread, in, out gpu.View2[uint16]) {
	x, y := t.Global().X, t.Global().Y
	rows, cols := in.Shape()
	if x >= cols || y >= rows {
		return
	}
	var window [9]uint16
	for i := range 3 {
		row := in.Row(min(max(y+i-1, 0), rows-1))
		for j := range 3 {
			window[3*i+j] = row.At(min(max(x+j-1, 0), cols-1))
		}
	}

	// A selection sort can stop at the middle.
	for i := range 5 {
		for j := i + 1; j < len(window); j++ {
			window[i], window[j] = min(window[i], window[j]), max(window[i], window[j])
		}
	}
	out.Set(y, x, window[4])
}

func median(m *pair.Memory) pair.Job {
	rows, cols := m.Size(8192, 12), m.Size(8192, 40)
	in := pair.Fill(m, rows*cols, func(i int) uint16 { return uint16(pair.Random(1, i)) })
	out := pair.Zeros[uint16](m, rows*cols)
	return pair.Job{
		Kernel:   Median,
		Shape:    pair.Tiles(cols, rows),
		Args:     []any{weft.View2(in, rows, cols), weft.View2(out, rows, cols)},
		TwinArgs: []any{rows, cols, in, out},
		Outputs:  []pair.Output{pair.Exact(m, out, 0)},
	}
}
