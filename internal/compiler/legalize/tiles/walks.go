package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// walk is a loop that applies a function to elements; see [ir.TileOp].
type walk struct {
	start, next *ir.Value
	blocks      []*ir.Block // of the body, with the first one first
}

// findWalks returns the walks of f, each before those inside it.
func findWalks(f *ir.Func) []*walk {
	dom := f.Dominators()
	var walks []*walk
	for _, header := range f.Blocks {
		if header.Exit != ir.Branch || !header.Args[0].IsTile(ir.TileNext) {
			continue
		}
		w := &walk{start: header.Args[0].Args[0], next: header.Args[0]}
		for _, b := range f.Blocks {
			if dom.Dominates(header.Succs[0], b) {
				w.blocks = append(w.blocks, b)
			}
		}
		walks = append(walks, w)
	}
	return walks
}

func (w *walk) has(b *ir.Block) bool { return slices.Contains(w.blocks, b) }

// values yields the instructions of the body.
func (w *walk) values(yield func(*ir.Value) bool) {
	for _, b := range w.blocks {
		for _, v := range b.Values {
			if !yield(v) {
				return
			}
		}
	}
}

// applied is the body of a walk as a function. Its parameters are two numbers, an element of each input, and then what
// is the same for all elements. The two are the row and the column for a map, and otherwise the operands.
type applied struct {
	body   *ir.Func
	inputs int // how many tiles a map takes
	axis   int // along which others combine

	isWary bool // it is left out after a panic

	// safe is a map's body without the checks that can be made once for the whole tile, or nil if there are none.
	safe    *ir.Func
	hoisted []*ir.Value // those checks, in body
}

// firstInput is the number of the parameter after the two numbers.
const firstInput = 2

// tilesOf returns the arguments of an outlined walk that are tiles, and sameForAll the others.

func (a *applied) tilesOf(v *ir.Value) []*ir.Value    { return v.Args[:a.inputs] }
func (a *applied) sameForAll(v *ir.Value) []*ir.Value { return v.Args[a.inputs:] }

// outline moves the body of a walk to a function of its own. What is left of the loop is the instruction that it
// returns, whose arguments are the tiles, and then the other values that the body uses.
func (w *walk) outline() (*ir.Value, *applied) {
	f, op := w.next.Block.Func, w.start.Tile()
	a := new(applied)
	var tiles []*ir.Value
	numbers := ir.I64
	if op.Kind != ir.TileMap {
		a.axis, numbers, tiles = int(w.start.Args[1].Bits), op.Elem, w.start.Args[:1:1]
	}
	a.body = ir.NewFunc(f.Name+".applied", f.Origin, []ir.Type{numbers, numbers}, []ir.Type{op.Elem})

	replacements := map[*ir.Value]*ir.Value{}
	for v := range w.values {
		switch {
		case v.IsTile(ir.TileIndex), v.IsTile(ir.TileOperand):
			replacements[v] = a.body.Params[v.Args[1].Bits]
		case v.IsTile(ir.TileInput):
			replacements[v] = a.body.AddParam(v.Type)
			tiles = append(tiles, v.Args[1])
		}
	}
	a.inputs = len(tiles)

	copier := ir.NewCopier(a.body)
	outside := w.usedFromOutside()
	for _, v := range outside {
		copier.Values[v] = a.body.AddParam(v.Type)
	}
	copies := copier.Copy(w.blocks)
	copies[0].Preds = nil
	ir.At(a.body.Blocks[0], w.next.Loc).Jump(copies[0])
	for v := range w.values {
		switch copied := copier.Values[v]; {
		case replacements[v] != nil:
			copied.ReplaceWith(replacements[v])
		case v.IsTile(ir.TileYield): // which is the last thing before the way back
			copied.Block.Succs = nil
			ir.At(copied.Block, v.Loc).Return(copied.Args[1])
			copied.Remove()
		}
	}
	a.body.Commit()
	a.body.Prune()

	header := w.next.Block
	result := f.NewValue(ir.OpTile, ir.Tile, slices.Concat(tiles, outside)...)
	result.Aux = op
	ir.At(header, w.start.Loc).Append(result)
	header.KeepSucc(1)
	w.next.Remove()
	w.start.ReplaceWith(result)
	return result, a
}

// usedFromOutside returns the scalars that the body uses and does not compute.
func (w *walk) usedFromOutside() []*ir.Value {
	var used []*ir.Value
	note := func(args []*ir.Value) {
		for _, a := range args {
			isOutside := a.Op == ir.OpParam || !a.Op.IsLeaf() && !w.has(a.Block)
			if isOutside && a.Type != ir.Tile && !slices.Contains(used, a) {
				used = append(used, a)
			}
		}
	}
	for _, b := range w.blocks {
		note(b.Args)
		for _, v := range b.Values {
			note(v.Args)
		}
	}
	return used
}
