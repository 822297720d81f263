package opt

import (
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// SimplifyShifts drops the test of a shift's count. In Go a large count shifts all bits out, which LLVM cannot
// express, but the GPU's own instruction does so too.
//
//	v1 = shl x (and n 31)              →    v2 = "shl.b32" x n
//	v2 = select (ult n 32) v1 0
//
// The instruction reads 32 bits of the count, so a wider one keeps its test.
func SimplifyShifts(f *ir.Func) {
	f.Rewrite(func(at *ir.Builder, v *ir.Value) {
		at.Append(v)
		if v.Op != ir.OpSelect || !v.Args[2].Is(0) || !v.Type.IsInt() || v.Type.Size() < ir.I32.Size() {
			return
		}
		test, shift, width := v.Args[0], v.Args[1], v.Type.Bits()
		if test.Op != ir.OpULt || !test.Args[1].Is(width) || shift.Op != ir.OpShl && shift.Op != ir.OpLShr {
			return
		}
		count, masked := test.Args[0], lowByte(shift.Args[1])
		isThatCount := masked.Op == ir.OpAnd && masked.Args[1].Is(width-1) && lowByte(masked.Args[0]) == lowByte(count)
		if !isThatCount || count.Type == ir.I64 {
			return
		}
		rows := intrinsic.ShiftLeft
		if shift.Op == ir.OpLShr {
			rows = intrinsic.ShiftRight
		}
		v.ReplaceWith(at.Intrinsic(rows.For(v.Type), shift.Args[0], at.Resize(count, ir.I32, false))[0])
	})
}

// lowByte looks through conversions between integers, all of which keep the lowest byte.
func lowByte(v *ir.Value) *ir.Value {
	for (v.Op == ir.OpTrunc || v.Op == ir.OpZExt || v.Op == ir.OpSExt) && v.Args[0].Type.IsInt() {
		v = v.Args[0]
	}
	return v
}
