package algo

import (
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tile"
)

// tiling gives a kernel the shape of its tiles, as constants. Generated code knows a kernel by the name of this type,
// so other numbers need another name.
type tiling interface{ sizes() sizes }

// sizes is the shape of a block's tiles. The columns are for sums of four bytes, and the depth is in bytes.
type sizes struct {
	rows, cols, depth int

	// moreCols is those of a second tile of sums, or 0. With it a block has a width that is no power of two, which
	// may fill the GPU more evenly.
	moreCols int
}

type (
	tiles128x256x128 struct{}
	tiles128x192x128 struct{}
	tiles128x160x128 struct{}
	tiles128x128x256 struct{}
	tiles128x64x256  struct{}
	tiles64x64x256   struct{}
	tiles64x64x128   struct{}
	tiles16x64x512   struct{}
)

func (tiles128x256x128) sizes() sizes { return sizes{128, 256, 128, 0} }
func (tiles128x192x128) sizes() sizes { return sizes{128, 128, 128, 64} }
func (tiles128x160x128) sizes() sizes { return sizes{128, 128, 128, 32} }
func (tiles128x128x256) sizes() sizes { return sizes{128, 128, 256, 0} }
func (tiles128x64x256) sizes() sizes  { return sizes{128, 64, 256, 0} }
func (tiles64x64x256) sizes() sizes   { return sizes{64, 64, 256, 0} }
func (tiles64x64x128) sizes() sizes   { return sizes{64, 64, 128, 0} }
func (tiles16x64x512) sizes() sizes   { return sizes{16, 64, 512, 0} }

// inElements returns the sizes for sums and factors of that many bytes.
func (s sizes) inElements(sumBytes, factorBytes int) sizes {
	return sizes{s.rows, s.cols * 4 / sumBytes, s.depth / factorBytes, s.moreCols * 4 / sumBytes}
}

// precision says how the factors are multiplied. Like a tiling, it has no value but its type.
type precision interface{ isRough() bool }

type (
	exact struct{}
	rough struct{} // by TF32
)

func (exact) isRough() bool { return false }
func (rough) isRough() bool { return true }

// productKernel makes one tile of a product. Each plane of dst gets the sums over one of some parts of the depth, of
// which each has that many steps. Finish may be nil.
func productKernel[Z tiling, P precision, S tile.Sum, T tile.Factor, R tile.Element](
	block tile.Block, finish func(int, int, S) R, z Z, p P, dst gpu.View3[R], a, b gpu.View3[T], parts, steps int,
) {
	s := z.sizes().inElements(sizeOf[S](), sizeOf[T]())
	i, j, plane := block.Index3()
	batch, part := int(uint32(plane)/uint32(parts)), int(uint32(plane)%uint32(parts))
	x, y := a.Plane(batch), b.Plane(batch)

	// The second tiles of all blocks lie to the right of the first ones.
	_, across, _ := block.Grid()
	moreCols := max(s.moreCols, 1)
	moreJ := across*(s.cols/moreCols) + j

	sums, more := tile.Zeros[S](s.rows, s.cols), tile.Zeros[S](s.rows, moreCols)
	for k, end := part*steps, min((part+1)*steps, tile.Count(x.Cols(), s.depth)); k < end; k++ {
		left := tile.Load(x, s.rows, s.depth, i, k)
		sums = addProduct(p, sums, left, tile.Load(y, s.depth, s.cols, k, j))
		if s.moreCols > 0 {
			more = addProduct(p, more, left, tile.Load(y, s.depth, moreCols, k, moreJ))
		}
	}
	storeFinished(dst.Plane(plane), i, j, sums, finish)
	if s.moreCols > 0 {
		storeFinished(dst.Plane(plane), i, moreJ, more, finish)
	}
}

func addProduct[P precision, S tile.Sum, T tile.Factor](p P, sums tile.Tile[S], a, b tile.Tile[T]) tile.Tile[S] {
	if p.isRough() { // and so all are float32
		type floats = tile.Tile[float32]
		return any(tile.MulAddTF32(any(sums).(floats), any(a).(floats), any(b).(floats))).(tile.Tile[S])
	}
	return tile.MulAdd(sums, a, b)
}

func storeFinished[S tile.Sum, R tile.Element](
	dst gpu.View2[R], i, j int, sums tile.Tile[S], finish func(int, int, S) R,
) {
	rows, cols := sums.Shape()
	top, left := i*rows, j*cols
	var results tile.Tile[R]
	switch {
	case finish == nil:
		results = tile.Convert[R](sums)
	case top+rows <= dst.Rows() && left+cols <= dst.Cols():
		results = tile.Map(sums, func(row, col int, sum S) R { return finish(top+row, left+col, sum) })
	default:
		results = tile.Map(sums, func(row, col int, sum S) (result R) {
			if top+row < dst.Rows() && left+col < dst.Cols() {
				result = finish(top+row, left+col, sum)
			}
			return result
		})
	}
	tile.Store(dst, i, j, results)
}

// The tiles of the kernels below, which only stream through memory.
const (
	addedRows, addedCols = 8, 64
	copiedSide           = 64
)

// addPartsKernel finishes a product whose depth has been divided. It adds the parts in order, and four at a time, so
// that their loads overlap.
func addPartsKernel[S tile.Sum, R tile.Element](
	block tile.Block, finish func(int, int, S) R, dst gpu.View3[R], partial gpu.View3[S], parts int,
) {
	i, j, batch := block.Index3()
	add := func(_, _ int, x, y S) S { return x + y }
	part := func(n int) tile.Tile[S] { // past the last, it takes a tile that lies outside, which is zeros
		row := i
		if n >= parts {
			row, n = -1, 0
		}
		return tile.Load(partial.Plane(batch*parts+n), addedRows, addedCols, row, j)
	}
	sums := tile.Zeros[S](addedRows, addedCols)
	for n := 0; n < parts; n += 4 {
		first, second, third, fourth := part(n), part(n+1), part(n+2), part(n+3)
		sums = tile.Map2(sums, tile.Map2(tile.Map2(first, second, add), tile.Map2(third, fourth, add), add), add)
	}
	storeFinished(dst.Plane(batch), i, j, sums, finish)
}

// copyKernel copies between views of any strides.
func copyKernel[T tile.Element](block tile.Block, dst, src gpu.View3[T]) {
	j, i, plane := block.Index3()
	tile.Store(dst.Plane(plane), i, j, tile.Load(src.Plane(plane), copiedSide, copiedSide, i, j))
}
