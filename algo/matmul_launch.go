package algo

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/settings"
	"github.com/weft-gpu/weft/internal/abi/strided"
	"github.com/weft-gpu/weft/internal/host"
	"github.com/weft-gpu/weft/tile"
)

// matrix is a batch of matrices on the device.
type matrix[T any] struct {
	buffer *weft.Buffer[T]
	strided.Layout
}

func (m matrix[T]) view() weft.View[T] { return weft.View[T](host.ViewOf(m.buffer, m.Layout)) }

// extent returns the addresses among which its elements lie.
func (m matrix[T]) extent() (lo, hi uintptr) {
	first, end := m.Extent()
	return addressOf(m.buffer) + uintptr(first*sizeOf[T]()), addressOf(m.buffer) + uintptr(end*sizeOf[T]())
}

// kind returns what the compiler could rely on for it.
func (m matrix[T]) kind() abi.MatrixKind {
	return abi.Placement{
		Address:     uint64(addressOf(m.buffer)) + uint64(m.Offset*sizeOf[T]()),
		Shape:       [2]int64{int64(m.Shape[rowAxis]), int64(m.Shape[colAxis])},
		Stride:      [2]int64{int64(m.Stride[rowAxis]), int64(m.Stride[colAxis])},
		PlaneStride: int64(m.Stride[planeAxis]),
	}.Kind(int64(sizeOf[T]()))
}

// newMatrix returns scratch memory for a shape, in which the runs along an axis are packed.
func newMatrix[T any](c *call, shape [strided.MaxRank]int, inner int) matrix[T] {
	outer, each := rowAxis+colAxis-inner, abi.LineBytes/sizeOf[T]()
	l := strided.Layout{Shape: shape, Count: shape[0] * shape[1] * shape[2]}
	l.Stride[inner] = 1
	l.Stride[outer] = blocksFor(shape[inner], each) * each
	l.Stride[planeAxis] = max(shape[outer]*l.Stride[outer], abi.MinPlaneBytes/sizeOf[T]())
	return matrix[T]{uncleared[T](c, shape[planeAxis]*l.Stride[planeAxis]), l}
}

// copied returns a copy of a factor, whose neighbours lie along an axis.
func copied[T tile.Element](c *call, m matrix[T], inner int) matrix[T] {
	planes, isRepeated := m.Shape[planeAxis], m.Stride[planeAxis] == 0
	if isRepeated {
		m.Shape[planeAxis] = 1
	}
	to := newMatrix[T](c, m.Shape, inner)
	k, tuned := c.choose(kernel("algo.matmul.copy", copyKernel[T], settings.Threads(1), settings.Tile(copiedSide)))
	grid := weft.Blocks(tuned.tiles(m.Shape[colAxis]), tuned.tiles(m.Shape[rowAxis]), m.Shape[planeAxis])
	c.launch(k, grid, to.view(), m.view())
	if isRepeated {
		to.Shape[planeAxis], to.Stride[planeAxis] = planes, 0
	}
	return to
}

// prepared returns a factor as the tensor cores take it best, and apart from the result. A copy costs little beside the
// product, which reads each element many times. Its depth lies along some axis.
func prepared[T tile.Element, R any](
	c *call, m matrix[T], dst matrix[R], depthAxis int, mustLieAlongDepth bool,
) matrix[T] {
	if m.Empty() {
		return m
	}
	kind, inner := m.kind(), colAxis
	if kind.Has(abi.ByCols) {
		inner = rowAxis
	}
	lo, hi := m.extent()
	dstLo, dstHi := dst.extent()
	switch {
	case mustLieAlongDepth && inner != depthAxis:
		return copied(c, m, depthAxis)
	case !kind.Has(abi.Packed), lo < dstHi && dstLo < hi:
		return copied(c, m, inner)
	}
	return m
}

// multiply queues a product that is not empty.
func multiply[S tile.Sum, T tile.Factor, R tile.Element](
	p *productCall, dst matrix[R], a, b matrix[T], finish func(int, int, S) R,
) {
	p.waits = !p.isQueued && leadsToData(finish)

	// The tensor cores read only 16-bit numbers in both orders. Of TF32 they can take one factor through registers.
	isNarrow := sizeOf[T]() == 1
	a = prepared(p.call, a, dst, colAxis, isNarrow)
	b = prepared(p.call, b, dst, rowAxis, isNarrow || p.isRough && !a.kind().Has(abi.ByRows))

	size := productSize{
		batches: dst.Shape[planeAxis], m: dst.Shape[rowAxis], n: dst.Shape[colAxis], k: a.Shape[colAxis],
		factorBytes: sizeOf[T](), sumBytes: sizeOf[S](), resultBytes: sizeOf[R](), isRough: p.isRough,
	}
	chosen := choosePlan(size, p.device.Properties())
	if chosen.parts == 1 {
		launchProduct(p, chosen, dst, a, b, finish)
		return
	}

	partial := newMatrix[S](p.call, [...]int{size.batches * chosen.parts, size.m, size.n}, colAxis)
	launchProduct[S, T, S](p, chosen, partial, a, b, nil)
	k, tuned := p.choose(kernel("algo.matmul.add", addPartsKernel[S, R],
		settings.Threads(1), settings.Rows(addedRows), settings.Tile(addedCols)), finish)
	grid := weft.Blocks(blocksFor(size.m, max(tuned.Rows, 1)), tuned.tiles(size.n), size.batches)
	p.launch(k, grid, finish, dst.view(), partial.view(), chosen.parts)
}

func launchProduct[S tile.Sum, T tile.Factor, R tile.Element](
	p *productCall, chosen productPlan, dst matrix[R], a, b matrix[T], finish func(int, int, S) R,
) {
	l := productLaunch[S, T, R]{p, chosen, dst, a, b, finish}
	switch z := chosen.tiling.(type) {
	case tiles128x256x128:
		launchTiled(l, z)
	case tiles128x128x256:
		launchTiled(l, z)
	case tiles128x64x256:
		launchTiled(l, z)
	case tiles64x64x256:
		launchTiled(l, z)
	case tiles64x64x128:
		launchTiled(l, z, weft.MinBlocks(3))
	case tiles128x192x128:
		launchTiled(l, z)
	case tiles128x160x128:
		launchTiled(l, z)
	case tiles16x64x512:
		launchTiled(l, z)
	}
}

// productLaunch is all that a launch of [productKernel] needs but its tiling.
type productLaunch[S, T, R any] struct {
	*productCall
	productPlan
	dst    matrix[R]
	a, b   matrix[T]
	finish func(int, int, S) R
}

func launchTiled[Z tiling, S tile.Sum, T tile.Factor, R tile.Element](
	l productLaunch[S, T, R], z Z, opts ...weft.Option,
) {
	const name = "algo.matmul"
	s := z.sizes().inElements(sizeOf[S](), sizeOf[T]())
	rows, cols := s.rows, s.cols+s.moreCols
	shape := l.dst.Shape
	grid := weft.Blocks(blocksFor(shape[rowAxis], rows), blocksFor(shape[colAxis], cols), shape[planeAxis])
	dst, a, b := l.dst.view(), l.a.view(), l.b.view()
	tuned := append([]weft.Option{settings.Threads(1)}, opts...) // the rest of its tuning is in the name of Z
	switch {
	case holds[exact](l.precision):
		k, _ := l.choose(kernel(name, productKernel[Z, exact, S, T, R], tuned...), l.finish)
		l.launch(k, grid, l.finish, z, exact{}, dst, a, b, l.parts, l.steps)
	case holds[float32](*new(T)): // for other factors the call has failed
		k, _ := l.choose(kernel(name, productKernel[Z, rough, S, T, R], tuned...), l.finish)
		l.launch(k, grid, l.finish, z, rough{}, dst, a, b, l.parts, l.steps)
	}
}
