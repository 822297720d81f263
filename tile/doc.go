// Package tile lets a kernel say what a block does to whole pieces of matrices. The compiler chooses the threads, the
// shared memory, the copies and the instructions for the GPU at hand, tensor cores among them.
//
// A function of tiles takes a [Block] first, and is launched on a grid of weft.Blocks:
//
//	func product(b tile.Block, c gpu.View2[float32], x, y gpu.View2[gpu.BFloat16]) {
//		row, col := b.Index2()
//		sum := tile.Zeros[float32](128, 256)
//		for k := range tile.Count(x.Cols(), 64) {
//			sum = tile.MulAdd(sum, tile.Load(x, 128, 64, row, k), tile.Load(y, 64, 256, k, col))
//		}
//		tile.Store(c, row, col, sum)
//	}
//
//	err := weft.JIT(product).Launch(weft.Blocks(tile.Count(m, 128), tile.Count(n, 256)), c, x, y)
//
// It runs once for each block, as one goroutine would. Blocks run in no order and at once, and must not wait for each
// other. Without a GPU it is a plain call, and the functions of this package work on the host too.
//
// A [Tile] is a value: no function changes one. Its lengths are powers of two, and must be constants once calls are
// inlined. It has at most [MaxLen] elements.
//
// A function that is applied to elements, as by [Map], runs for all of them at once, and maybe several times for each.
// So it may read anything, but must write only its own variables. Each application may allocate as much as a thread
// of another kernel, and the code around it not at all. If it panics, the launch returns a weft.PanicError, and what
// the kernel may write is unspecified. If later code would panic too, the error may be that one's.
//
// Tiles may be in structs, and in arrays that are indexed by constants or by the counter of a short loop of a constant
// length.
//
//	tile.go      blocks and tiles
//	memory.go    loads and stores
//	product.go   matrix products
//	apply.go     applying a function to elements
//	walk.go      the steps of that, which the compiler replaces
//	convert.go   other types of element
package tile
