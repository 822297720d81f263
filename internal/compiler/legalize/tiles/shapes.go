package tiles

import (
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// form is what a tile's type would be, if Go could say its shape.
type form struct {
	shape step
	elem  ir.Type
}

func (f form) len() int   { return f.shape[0] * f.shape[1] }
func (f form) size() int  { return int(f.elem.Size()) }
func (f form) bytes() int { return f.len() * f.size() }

// forms has the form of each tile that has a valid one.
type forms map[*ir.Value]form

// SettleShapes replaces each question for a tile's shape by its answer, and reports whether there were any:
//
//	v1 = tile full 64 128 x
//	v2 = phi v1 v5
//	v3 = tile shape v2 1       →    128
//
// A phi is taken to have the shape of its first argument. [Check] refuses one whose others differ.
func SettleShapes(f *ir.Func) (changed bool) {
	known := findForms(f)
	for v := range f.Values {
		if !v.IsTile(ir.TileShape) {
			continue
		}
		if length, ok := known.number(v); ok {
			v.ReplaceWith(f.Int64(length))
			changed = true
		}
	}
	f.Commit()
	return changed
}

// findForms takes the blocks in an order in which only a phi can use a later value.
func findForms(f *ir.Func) forms {
	f.Prune()
	known := forms{}
	for v := range f.Values {
		if v.Type != ir.Tile {
			continue
		}
		if found, ok := known.derive(v); ok {
			known[v] = found
		}
	}
	return known
}

func (known forms) derive(v *ir.Value) (found form, ok bool) {
	if isChoice(v) {
		for _, a := range v.Args {
			if found, ok = known[a]; ok {
				break
			}
		}
		return found, ok
	}
	if v.Op != ir.OpTile {
		return form{}, false
	}

	if lengths := statedShape(v); lengths != nil {
		rows, hasRows := known.number(lengths[0])
		cols, hasCols := known.number(lengths[1])
		return form{step{int(rows), int(cols)}, v.Tile().Elem}, hasRows && hasCols && abi.IsTileShape(rows, cols)
	}
	found, ok = known[v.Args[0]]
	switch v.Tile().Kind {
	case ir.TileTranspose:
		found.shape = found.shape.transposed()
	case ir.TileReduce:
		axis, isConstant := known.number(v.Args[1])
		found.shape[axis&1] = 1
		ok = ok && isConstant
	}
	return found, ok
}

// isChoice reports whether v is one of several tiles.
func isChoice(v *ir.Value) bool {
	return v.Type == ir.Tile && (v.Op == ir.OpPhi || v.Op == ir.OpSelect)
}

// statedShape returns the two arguments that are the shape of an operation's result, or nil if it has none.
func statedShape(v *ir.Value) []*ir.Value {
	switch v.Tile().Kind {
	case ir.TileFull, ir.TileMap:
		return v.Args[:2]
	case ir.TileLoad:
		return v.Args[len(v.Args)-2:]
	}
	return nil
}

// maxNumberDepth bounds the formulas that are followed. A deeper one is folded bit by bit, between rounds.
const maxNumberDepth = 6

// number returns the value of an integer that follows from constants and shapes.
func (known forms) number(v *ir.Value) (int64, bool) { return known.evaluate(v, maxNumberDepth) }

func (known forms) evaluate(v *ir.Value, depth int) (int64, bool) {
	switch {
	case v.IsConst():
		return v.Bits, true
	case v.IsTile(ir.TileShape):
		found, ok := known[v.Args[0]]
		return int64(found.shape[v.Args[1].Bits]), ok
	case depth == 0:
		return 0, false
	case v.Op == ir.OpSelect:
		cond, ok := known.evaluate(v.Args[0], depth-1)
		if !ok {
			return 0, false
		}
		return known.evaluate(v.Args[2-cond], depth-1)
	case v.Op.IsIntBinary() && !v.Op.IsDivision() && !v.Op.IsShift(), v.Op.IsIntCompare():
		x, hasX := known.evaluate(v.Args[0], depth-1)
		y, hasY := known.evaluate(v.Args[1], depth-1)
		if hasX && hasY {
			return ir.Eval(v.Op, v.Type, v.Args[0].Type, x, y)
		}
	}
	return 0, false
}
