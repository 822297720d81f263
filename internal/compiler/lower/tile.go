package lower

import (
	"go/types"
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/abi/strided"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// A tile.Tile is one value of the type [ir.Tile], and the functions that work on it become [ir.TileOp]s.

const tilePath = abi.ModulePath + "/tile"

// tileExpansions is the part of [expansionTable] for package tile, by the names within that.
func tileExpansions() map[string]expansion {
	return map[string]expansion{
		"Full":           tileOp(ir.TileFull),
		"Load":           tileAccess(ir.TileLoad),
		"Store":          tileAccess(ir.TileStore),
		"AtomicAdd":      tileAccess(ir.TileAdd),
		"MulAdd":         (*function).tileProduct,
		"MulAddTF32":     func(f *function, c *call) value { return f.tileMulAdd(ir.FactorTF32, c) },
		"Tile.Shape":     (*function).tileShape,
		"Tile.Transpose": tileOp(ir.TileTranspose),
		"Tile.at":        tileOp(ir.TileAt),
		"startMap":       tileOp(ir.TileMap),
		"startReduce":    tileOp(ir.TileReduce),
		"startScan":      tileOp(ir.TileScan),
		"Tile.next":      tileOp(ir.TileNext),
		"Tile.index":     tileOp(ir.TileIndex),
		"Tile.operand":   tileOp(ir.TileOperand),
		"Tile.yield":     tileOp(ir.TileYield),
		"input":          tileOp(ir.TileInput),
	}
}

// isTileState reports whether field is the one in which a tile.Tile holds its elements on the host.
func isTileState(field *types.Var) bool {
	return field.Name() == "state" && field.Pkg() != nil && field.Pkg().Path() == tilePath
}

func isTile(t types.Type) bool { return abi.IsTile(gotypes.TypeOf(t)) }

// tileElem returns the type of the elements of a tile.Tile.
func tileElem(t types.Type) types.Type { return types.Unalias(t).(*types.Named).TypeArgs().At(0) }

// tileOp expands a function whose arguments are those of the instruction.
func tileOp(kind ir.TileKind) expansion {
	return func(f *function, c *call) value {
		return f.emitTile(ir.TileOp{Kind: kind}, c, slices.Concat(c.args...))
	}
}

// emitTile adds an instruction that gives the result of c, if that has any.
func (f *function) emitTile(op ir.TileOp, c *call, args value) value {
	result := c.resultType()
	if isTile(result) {
		op.Elem = f.scalars(tileElem(result))[0]
	}
	scalars := f.scalars(result)
	if len(scalars) == 0 {
		f.Emit(ir.OpTile, ir.Void, ir.Details{Aux: &op}, args...)
		return nil
	}
	return value{f.Emit(ir.OpTile, scalars[0], ir.Details{Aux: &op}, args...)}
}

// tileNumber adds an instruction whose last argument is an axis.
func (f *function) tileNumber(kind ir.TileKind, axis int64, args ...*ir.Value) *ir.Value {
	return f.Emit(ir.OpTile, ir.I64, ir.Details{Aux: &ir.TileOp{Kind: kind}}, append(args, f.Int64(axis))...)
}

func (f *function) tileShape(c *call) value {
	t := c.args[0].scalar()
	return value{f.tileNumber(ir.TileShape, 0, t), f.tileNumber(ir.TileShape, 1, t)}
}

// tileBlock returns the tile.Block that the entry passes.
func (f *function) tileBlock() (block value) {
	for _, kind := range []ir.TileKind{ir.TileBlock, ir.TileGrid} {
		for axis := range int64(3) {
			block = append(block, f.tileNumber(kind, axis))
		}
	}
	return block
}

// tileAccess expands a function whose first parameter is a gpu.View2.
func tileAccess(kind ir.TileKind) expansion {
	const sliceWords = 3
	var layout strided.Layout
	return func(f *function, c *call) value {
		view := c.args[0]
		field := func(offset uintptr) value { return view[sliceWords+offset/abi.WordSize:] }
		shape, stride := field(unsafe.Offsetof(layout.Shape)), field(unsafe.Offsetof(layout.Stride))
		args := slices.Concat(view[:1], field(unsafe.Offsetof(layout.Offset))[:1], shape[1:3], stride[1:3])
		args = append(args, f.Int64(0), f.Int64(0)) // the plane and its stride

		rest := slices.Concat(c.args[1:]...)
		if kind == ir.TileLoad { // which takes the shape before the indices
			rest = slices.Concat(rest[2:], rest[:2])
		}
		return f.emitTile(ir.TileOp{Kind: kind}, c, append(args, rest...))
	}
}

var tileFactors = map[string]ir.Factor{
	"gpu.Float16": ir.FactorFloat16, "gpu.BFloat16": ir.FactorBFloat16,
	"gpu.Float8E4M3": ir.FactorE4M3, "gpu.Float8E5M2": ir.FactorE5M2,
	"float32": ir.FactorFloat32, "float64": ir.FactorFloat64,
	"int8": ir.FactorInt8, "uint8": ir.FactorUint8, "int32": ir.FactorInt32,
}

// tileProduct expands MulAdd. Types that do not fit are refused only if the call is reached, so that generic code may
// choose between several.
func (f *function) tileProduct(c *call) value {
	return f.tileMulAdd(tileFactors[typeName(tileElem(c.paramType(1)))], c)
}

func (f *function) tileMulAdd(factor ir.Factor, c *call) value {
	return f.emitTile(ir.TileOp{Kind: ir.TileMulAdd, Factor: factor}, c, slices.Concat(c.args...))
}
