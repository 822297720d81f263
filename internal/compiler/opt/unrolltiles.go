package opt

import "github.com/weft-gpu/weft/internal/compiler/ir"

// UnrollOverTiles is [UnrollOverLocals] for arrays that hold tiles, which cannot lie in memory at all. It reports
// whether it has unrolled a loop.
//
//	for i := range 2 {               →    sums[0] = f(sums[0])
//	    sums[i] = f(sums[i])              sums[1] = f(sums[1])
//	}
func UnrollOverTiles(f *ir.Func, clean func(*ir.Func)) (changed bool) {
	if !f.Contains(movesTile) {
		return false
	}
	unrollCompletely(f, clean, func(l countedLoop, _ []countedLoop) bool {
		isWanted := l.trips <= maxTileTrips && f.Contains(movesTile) && l.Contains(func(v *ir.Value) bool {
			return indexesLocal(v) && l.followsCounter(v.Args[1], maxTileIndexDepth) && mayHoldTiles(v.Root())
		})
		changed = changed || isWanted
		return isWanted
	})
	return changed
}

const (
	maxTileTrips      = 64
	maxTileIndexDepth = 8 // a division of the counter takes several instructions
)

// movesTile reports whether v loads a tile from memory, or stores one there.
func movesTile(v *ir.Value) bool {
	return v.Op == ir.OpLoad && v.Type == ir.Tile || v.Op == ir.OpStore && v.Args[1].Type == ir.Tile
}

// mayHoldTiles also holds for an array that is copied, or whose address is kept, as a tile may get there that way.
func mayHoldTiles(array *ir.Value) bool {
	isWithin := func(address *ir.Value) bool { return address.Root() == array }
	return array.Block.Func.Contains(func(v *ir.Value) bool {
		switch {
		case movesTile(v):
			return isWithin(v.Args[0])
		case v.Op == ir.OpMove:
			return isWithin(v.Args[0]) || isWithin(v.Args[1])
		}
		return v.Op == ir.OpStore && isWithin(v.Args[1])
	})
}
