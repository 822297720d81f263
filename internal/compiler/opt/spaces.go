package opt

import (
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// knownSpace is the part of [Simplify] that answers whether a pointer is into shared or into global memory, where its
// origin tells. It returns nil if v asks something else, or if that is not known.
//
//	v1 = offset ptr tile i
//	v2 = intrinsic bool is-shared v1    →    true
func knownSpace(f *ir.Func, v *ir.Value) *ir.Value {
	row := v.Intrinsic()
	if row != intrinsic.IsShared && row != intrinsic.IsGlobal {
		return nil
	}
	root := v.Args[0].Root()
	param := f.KernelParam(root)
	switch {
	case root.Op == ir.OpAlloca:
		return f.Bool(false)
	case root.Op == ir.OpGlobal && row == intrinsic.IsShared:
		return f.Bool(root.Global().Space.IsShared())
	case root.Op == ir.OpGlobal:
		return f.Bool(root.Global().Space == ir.ReadOnly)
	case param != nil:
		isArgumentItself := param.Bytes > 0
		return f.Bool(row == intrinsic.IsGlobal && !isArgumentItself)
	}
	return nil
}
