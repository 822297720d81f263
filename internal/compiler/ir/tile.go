package ir

// TileOp says what an [OpTile] does. Such instructions are made by lowering, for the functions of package tile. They
// stand for the work of a whole block, until package tiles turns them into that of its threads.
//
// A function that is applied to elements is the body of a loop, a walk, so that all passes treat it as ordinary code:
//
//	v1 = tile map rows cols
//	b1: v2 = tile next v1
//	    branch v2 b2 b3
//	b2: v3 = tile input v1 t
//	    tile yield v1 (fmul v3 v3)
//	    jump b1
//	b3: v1 is the result
type TileOp struct {
	Kind   TileKind
	Elem   Type   // of the tile that it gives
	Factor Factor // of a [TileMulAdd]
	Matrix int    // for an access: 1 more than the number of its abi.Matrix, or 0 if it has none
}

// TileKind is a kind of [TileOp]. Each comment gives the arguments. All numbers among them are I64.
type TileKind uint8

// The kinds.
const (
	TileBlock TileKind = iota // (axis): the index of the block
	TileGrid                  // (axis): the number of blocks
	TileShape                 // (t, axis): its length

	TileFull      // (rows, cols, x)
	TileTranspose // (t)
	TileMulAdd    // (sum, a, b)
	TileAt        // (t, row, col): one element, as a scalar

	// An access starts with the [TileViewArgs] of a view, and the index of a tile along each axis.
	TileLoad  // (view..., i, j, rows, cols)
	TileStore // (view..., i, j, t)
	TileAdd   // (view..., i, j, t): adds atomically

	// These start a walk, and give its result.
	TileMap    // (rows, cols)
	TileReduce // (t, axis)
	TileScan   // (t, axis)

	// These are the parts of a walk w.
	TileNext    // (w): whether another element follows
	TileIndex   // (w, axis): where that is in a TileMap
	TileInput   // (w, t): the element of t there, with t broadcast
	TileOperand // (w, side): in another walk, the left operand for 0, and the right one for 1
	TileYield   // (w, x): the result for it
)

// The places of a view's parts among the arguments of an access.
const (
	TileViewData   = 0 // the address of its memory
	TileViewStart  = 1 // the position of its first element
	TileViewShape  = 2 // two numbers
	TileViewStride = 4 // two numbers

	// These are 0 unless the access has a matrix of several planes. The start includes their product.
	TileViewPlane       = 6
	TileViewPlaneStride = 7

	TileViewArgs = 8
)

var tileNames = [...]string{
	TileBlock: "block", TileGrid: "grid", TileShape: "shape", TileFull: "full", TileTranspose: "transpose",
	TileMulAdd: "mul-add", TileAt: "at", TileLoad: "load", TileStore: "store", TileAdd: "add", TileMap: "map",
	TileReduce: "reduce", TileScan: "scan", TileNext: "next", TileIndex: "index", TileInput: "input",
	TileOperand: "operand", TileYield: "yield",
}

func (op *TileOp) String() string { return tileNames[op.Kind] }

// Writes reports whether the kind changes a view's memory.
func (k TileKind) Writes() bool { return k == TileStore || k == TileAdd }

// IsAccess reports whether the kind takes a view.
func (k TileKind) IsAccess() bool { return k == TileLoad || k.Writes() }

// StartsWalk reports whether the kind applies a function.
func (k TileKind) StartsWalk() bool { return k == TileMap || k == TileReduce || k == TileScan }

// hasEffect also holds for the kinds whose arguments may not fit each other. That is refused even if nothing uses them,
// as it panics on the host.
func (k TileKind) hasEffect() bool {
	return k != TileBlock && k != TileGrid && k != TileIndex && k != TileOperand
}

// IsTile reports whether v is an [OpTile] of that kind.
func (v *Value) IsTile(kind TileKind) bool { return v.Op == OpTile && v.Tile().Kind == kind }

// Tile returns what an [OpTile] does.
func (v *Value) Tile() *TileOp { return v.Aux.(*TileOp) }

// Factor is the kind of number that a matrix product multiplies. A [Type] does not tell them all apart.
type Factor uint8

// The factors.
const (
	NoFactor Factor = iota
	FactorFloat16
	FactorBFloat16
	FactorE4M3
	FactorE5M2
	FactorTF32 // a float32, of whose digits only the first 10 bits need count
	FactorFloat32
	FactorFloat64
	FactorInt8
	FactorUint8
	FactorInt32
)

var factorTable = [...]struct {
	inPTX string
	size  int
	sum   Type
}{
	FactorFloat16: {"f16", 2, F32}, FactorBFloat16: {"bf16", 2, F32},
	FactorE4M3: {"e4m3", 1, F32}, FactorE5M2: {"e5m2", 1, F32},
	FactorTF32: {"tf32", 4, F32}, FactorFloat32: {"f32", 4, F32}, FactorFloat64: {"f64", 8, F64},
	FactorInt8: {"s8", 1, I32}, FactorUint8: {"u8", 1, I32}, FactorInt32: {"s32", 4, I32},
}

// String returns PTX's name for f.
func (f Factor) String() string { return factorTable[f].inPTX }

// Size returns the bytes of one number.
func (f Factor) Size() int { return factorTable[f].size }

// Sum returns the type in which the products are added up.
func (f Factor) Sum() Type { return factorTable[f].sum }
