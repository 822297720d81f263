package analysis

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// ignoresBlocks reports whether no thread of f can tell how the grid is divided into blocks. That is so if threads
// share nothing within a block or a warp, and read their registers only as Thread.Global and Thread.GlobalDim do:
//
//	block-idx * block-dim + thread-idx
//	grid-dim * block-dim
func ignoresBlocks(f *ir.Func) bool {
	for _, b := range f.Blocks {
		if slices.ContainsFunc(b.Args, showsBlocks) {
			return false
		}
	}
	for v := range f.Values {
		if v.Op == ir.OpIntrinsic && (v.Cooperates() || v.Intrinsic().Pos.IsValid()) { // a user's PTX may read anything
			return false
		}
		if slices.ContainsFunc(v.Args, showsBlocks) && !showsBlocks(v) && !isOfWholeGrid(v) {
			return false
		}
	}
	return !mayWait(f)
}

// showsBlocks reports whether v is a register, the index of a block's first thread, or the address of shared memory.
func showsBlocks(v *ir.Value) bool {
	if v.Op == ir.OpGlobal {
		return v.Global().Space.IsShared()
	}
	_, isRegister := registerIn(v)
	_, isBlockStart := timesBlockDim(v, ir.BlockIdx)
	return isRegister || isBlockStart
}

// isOfWholeGrid reports whether v is the grid's size or the thread's position in it, along one axis.
func isOfWholeGrid(v *ir.Value) bool {
	if _, isSize := timesBlockDim(v, ir.GridDim); isSize {
		return true
	}
	if v.Op != ir.OpAdd {
		return false
	}
	axis, isBlockStart := timesBlockDim(v.Args[0], ir.BlockIdx)
	return isBlockStart && reads(v.Args[1], ir.ThreadIdx, axis)
}

// timesBlockDim reports whether v is the product of a register and the block's size, and along which axis.
func timesBlockDim(v *ir.Value, r ir.Register) (axis uint8, ok bool) {
	if v.Op != ir.OpMul {
		return 0, false
	}
	first, _ := registerIn(v.Args[0])
	return first.Axis, reads(v.Args[0], r, first.Axis) && reads(v.Args[1], ir.BlockDim, first.Axis)
}

func reads(v *ir.Value, r ir.Register, axis uint8) bool {
	found, ok := registerIn(v)
	return ok && found == ir.Special{Register: r, Axis: axis}
}

// registerIn returns the register that v is, widened or not.
func registerIn(v *ir.Value) (ir.Special, bool) {
	if v.Op == ir.OpZExt {
		v = v.Args[0]
	}
	if v.Op != ir.OpSpecial {
		return ir.Special{}, false
	}
	return v.Special(), true
}

// mayWriteUnseen reports whether v may lead to a write that is not among abi.Facts.Written: one to a variable of
// linked code, or through an address that has been a number.
func mayWriteUnseen(v *ir.Value) bool {
	if v.Op != ir.OpIntrinsic {
		return v.Op == ir.OpIntToPtr
	}
	in := v.Intrinsic()
	mayBeAddress := func(arg *ir.Value) bool { return arg.Type == ir.I64 }
	isUsersPTX := in.Pos.IsValid()
	return in.Extern != nil || isUsersPTX && in.Effect.MayWrite() && slices.ContainsFunc(v.Args, mayBeAddress)
}
