package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// AskForInlining marks each function that handles tiles, or calls one that does. A tile is spread over the registers of
// many threads, in a way that depends on all its uses, so it cannot be passed to a call.
func AskForInlining(m *ir.Module) {
	handlesTiles := func(f *ir.Func) bool {
		return f.Contains(isOfTiles) || slices.ContainsFunc(f.Params, isOfTiles) || slices.Contains(f.Results, ir.Tile)
	}
	for f := range analysis.LeadingTo(m.Funcs(), handlesTiles) {
		f.Inlining = ir.InlineAlways
	}
}

// isOfTiles reports whether v is a tile, or works on one.
func isOfTiles(v *ir.Value) bool { return v.Op == ir.OpTile || v.Type == ir.Tile }
