package opt

import "github.com/weft-gpu/weft/internal/compiler/ir"

// ShareAddresses takes the constant out of a 32-bit index, so that neighbouring elements are reached from one address.
// Only then does libNVVM see in time that they are neighbours, and make one wide access of them.
//
//	p = offset x (sext i)                →    p = offset x (sext i)
//	q = offset x (sext (add i 1 nowrap))      q = p + 4
func ShareAddresses(f *ir.Func) {
	if !f.Contains(hasConstantInIndex) {
		return
	}
	f.Rewrite(func(at *ir.Builder, v *ir.Value) {
		if !hasConstantInIndex(v) {
			at.Append(v)
			return
		}
		sum := v.Args[1].Args[0]
		base := at.IndexUnchecked(v.Args[0], at.Resize(sum.Args[0], ir.I64, true), v.Scale) // x[i] need not exist
		v.ReplaceWith(at.IndexUnchecked(base, at.Int64(sum.Args[1].Bits*v.Scale), 1))
	})
	Simplify(f)
}

func hasConstantInIndex(v *ir.Value) bool {
	if v.Op != ir.OpOffset || v.Args[1].Op != ir.OpSExt || v.Root().Op != ir.OpParam {
		return false
	}
	sum := v.Args[1].Args[0]
	return sum.Op == ir.OpAdd && sum.NoWrap && sum.Args[1].IsConst()
}
