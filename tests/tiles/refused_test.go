package tiles_test

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/tile"
)

func inThread(_ gpu.Thread, out ints) {
	tile.Store(out, 0, 0, tile.Zeros[int32](1, 1)) // want `only a function of tiles can have one`
}

func doubled(t intTile, n int) intTile {
	if n == 0 {
		return t
	}
	return doubled(t.Transpose(), n-1) // want `cannot be recursive; use a loop`
}

func recursive(_ tile.Block, x ints, n int) {
	tile.Store(x, 0, 0, doubled(tile.Load(x, 4, 4, 0, 0), n)) // want `cannot be recursive`
}

func indexed(_ tile.Block, x ints, i int) {
	tile.Store(x, 0, 0, []intTile{whole(x), whole(x)}[i]) // want `a tile cannot lie in memory`
}

func unset(_ tile.Block, x ints, n int) {
	var t intTile
	for range n {
		t = whole(x)
	}
	tile.Store(x, 0, 0, t) // want `may be the zero value of its type; start it with tile.Zeros`
}

func unsetAndMapped(_ tile.Block, x ints) {
	tile.Store(x, 0, 0, tile.Convert[int32](tile.Tile[int8]{})) // want `may be the zero value`
}

func variableAxis(_ tile.Block, x ints, axis int) {
	tile.Store(x, 0, 0, tile.Scan(whole(x), axis, add)) // want `the axis must be the constant 0 or 1`
}

func thirdAxis(_ tile.Block, x ints) {
	tile.Store(x, 0, 0, tile.Reduce(whole(x), 2, add)) // want `the axis must be the constant 0 or 1`
}

func oddShape(_ tile.Block, x ints) {
	tile.Load(x, 3, 4, 0, 0) // want `the shape is 3×4, and a tile's lengths are powers of two`
}

func hugeShape(_ tile.Block, x ints) {
	tile.Store(x, 0, 0, tile.Zeros[int32](256, 256)) // want `the shape is 256×256`
}

func variableShape(_ tile.Block, x ints) {
	tile.Load(x, x.Rows(), 4, 0, 0) // want `shape must be known when the kernel is compiled`
}

func changingShape(_ tile.Block, x ints, n int) {
	t := whole(x)
	for range n {
		t = t.Transpose() // want `this tile is 32×16, and takes the place of one that is 16×32`
	}
	tile.Store(x, 0, 0, t)
}

func badBroadcast(_ tile.Block, x ints) {
	tile.Broadcast(whole(x), 32, 32) // want `16×32 cannot be broadcast to 32×32`
}

func badProduct(_ tile.Block, x ints) {
	tile.MulAdd(whole(x), whole(x), whole(x)) // want `a product of 16×32 and 16×32 cannot be added to 16×32`
}

func badSum(_ tile.Block, x floats) {
	t := tile.Load(x, 4, 4, 0, 0)
	tile.MulAdd(tile.Zeros[float64](4, 4), t, t) // want `added up in float32, and not in float64`
}

func scalarAllocation(_ tile.Block, x ints, n int) {
	x.Set(0, 0, make([]int32, n)[x.At(0, 1)]) // want `can allocate only in a function that it applies`
}

func ownMemory(_ tile.Block, x ints) {
	var own [4]int32
	tile.Store(x, 0, 0, tile.Load(gpu.NewView2(own[:], 2, 2), 2, 2, 0, 0)) // want `memory that the launch gives`
}

func eitherMemory(_ tile.Block, x []int32, i int) {
	var own [4]int32
	to := own[:]
	if i > 1 {
		to = x
	}
	to[i] = 1 // want `may change both the function's own variables and what lies outside`
	x[0] = own[i/2]
}

//weft:noinline
func peek(to *[4]int32, from *int32, i int) { to[i] = gpu.AtomicLoad(from) }

func atomicIntoOwn(_ tile.Block, x []int32, i int) {
	var own [4]int32
	peek(&own, &x[1], i) // want `read an atomic`
	x[0] = own[i/2]
}

func changesCaptured(_ tile.Block, x ints) {
	count := int32(0)
	tile.Generate(4, 4, func(_, _ int) int32 { // want `cannot change a variable that it has captured`
		count++
		return 0
	})
	x.Set(0, 0, count)
}

func changesCapturedArray(_ tile.Block, x ints) {
	var counts [4]int32
	tile.Generate(4, 4, func(row, _ int) int32 {
		counts[row]++ // want `cannot write anything but its own variables`
		return 0
	})
	x.Set(0, 0, counts[x.Rows()])
}

func writesArgument(_ tile.Block, x []int32) {
	tile.Generate(4, 4, func(row, _ int) int32 {
		return gpu.AtomicAdd(&x[row], 1) // want `cannot write anything but its own variables`
	})
}

func defersAroundMap(_ tile.Block, x []int32) {
	defer func() { x[0] = 1 }()
	tile.Generate(4, 4, func(row, _ int) int32 { return x[row] }) // want `cannot defer calls while`
}

func recoversAroundMap(_ tile.Block, x []int32) {
	defer func() { _ = recover() }()
	tile.Generate(4, 4, func(row, _ int) int32 { return x[row] }) // want `cannot defer calls while`
	panic("the end")
}

func nested(_ tile.Block, x ints) {
	t := whole(x)
	tile.Generate(4, 4, func(row, col int) int32 {
		return t.At(row, col) // want `cannot work on tiles; pass the tile to tile.Map2`
	})
}

func printsElements(_ tile.Block) {
	tile.Generate(4, 4, func(row, _ int) int32 {
		println(row) // want `cannot print`
		return 0
	})
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	Refused(t, func(fn any) error { return weft.JIT(fn).Compile(weft.Simulator()) },
		inThread, recursive, indexed, unset, unsetAndMapped, variableAxis, thirdAxis, oddShape, hugeShape,
		variableShape, changingShape, badBroadcast, badProduct, badSum, scalarAllocation, ownMemory, eitherMemory,
		atomicIntoOwn, changesCaptured, changesCapturedArray, writesArgument, defersAroundMap, recoversAroundMap,
		nested, printsElements)
}

func TestTilesMustFitSharedMemory(t *testing.T) {
	t.Parallel()
	err := weft.JIT(func(_ tile.Block, x floats) {
		a, b := tile.Load(x, 128, 256, 0, 0), tile.Load(x, 256, 128, 0, 0)
		tile.Store(x, 0, 0, tile.MulAdd(tile.Zeros[float32](128, 128), a, b))
	}).Compile(Emulated("sm_90"))
	WantError(t, err, "bytes of shared memory, and sm_90 has", "use smaller tiles")
}
