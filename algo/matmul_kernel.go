package algo

import (
	"unsafe"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tile"
)

// tiling gives a kernel the shape of its tiles, as constants. The columns are for sums of four bytes, and the depth is in
// bytes. Generated code knows a kernel by this type's name, so other numbers need another name.
type tiling interface {
	sizes() (rows, cols, depthBytes int)
}

type (
	tiles128x256x128 struct{}
	tiles128x128x128 struct{}
	tiles128x128x256 struct{}
	tiles128x64x256  struct{}
	tiles64x128x256  struct{}
	tiles64x64x256   struct{}
	tiles64x64x128   struct{}
	tiles64x32x256   struct{}
)

func (tiles128x256x128) sizes() (int, int, int) { return 128, 256, 128 }
func (tiles128x128x128) sizes() (int, int, int) { return 128, 128, 128 }
func (tiles128x128x256) sizes() (int, int, int) { return 128, 128, 256 }
func (tiles128x64x256) sizes() (int, int, int)  { return 128, 64, 256 }
func (tiles64x128x256) sizes() (int, int, int)  { return 64, 128, 256 }
func (tiles64x64x256) sizes() (int, int, int)   { return 64, 64, 256 }
func (tiles64x64x128) sizes() (int, int, int)   { return 64, 64, 128 }
func (tiles64x32x256) sizes() (int, int, int)   { return 64, 32, 256 }

// tileShape returns the elements of a tile of sums along each axis, and the depth of a step.
func tileShape[S, T any](z tiling) (rows, cols, depth int) {
	rows, cols, depthBytes := z.sizes()
	return rows, cols * 4 / int(unsafe.Sizeof(*new(S))), depthBytes / int(unsafe.Sizeof(*new(T)))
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
	rows, cols, depth := tileShape[S, T](z)
	i, j, plane := block.Index3()
	batch, part := int(uint32(plane)/uint32(parts)), int(uint32(plane)%uint32(parts))
	x, y := a.Plane(batch), b.Plane(batch)

	sums := tile.Zeros[S](rows, cols)
	for k, end := part*steps, min((part+1)*steps, tile.Count(x.Cols(), depth)); k < end; k++ {
		sums = addProduct(p, sums, tile.Load(x, rows, depth, i, k), tile.Load(y, depth, cols, k, j))
	}
	storeFinished(dst.Plane(plane), i, j, sums, finish)
}

func addProduct[P precision, S tile.Sum, T tile.Factor](p P, sums tile.Tile[S], a, b tile.Tile[T]) tile.Tile[S] {
	if p.isRough() { // and so all are float32
		type floats = tile.Tile[float32]
		return any(tile.MulAddTF32(any(sums).(floats), any(a).(floats), any(b).(floats))).(tile.Tile[S])
	}
	return tile.MulAdd(sums, a, b)
}

func storeFinished[S tile.Sum, R tile.Element](dst gpu.View2[R], i, j int, sums tile.Tile[S], finish func(int, int, S) R) {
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

// addPartsKernel finishes a product whose depth has been divided. It adds the parts in order, and four at a time, so that
// their loads overlap.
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
