package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// ChainCarries keeps the carry of a long sum or difference in the GPU's carry flag, from one word to the next.
// A word then takes two instructions, where libNVVM's arithmetic in 128 bits takes six or more.
//
//	v1 = "add.word" x y c     →    v3 = "add.chained" x y (zext c)
//	v2 = "add.carry" x y c         v1 = result 0 of v3
//	                               v2 = ne (result 1 of v3) 0
//
// A step with an operand that is 0 stays as it is. Such steps make up a sum of just two words, as in a product that
// is added to. libNVVM does better with those, as it joins several sums.
func ChainCarries(f *ir.Func) {
	isZero := func(v *ir.Value) bool { return v.Is(0) }
	f.Rewrite(func(at *ir.Builder, v *ir.Value) {
		rows, ok := carryRowsOf(v)
		if !ok || slices.ContainsFunc(v.Args, isZero) {
			at.Append(v)
			return
		}
		// The word and the carry each get such an instruction, and libNVVM makes one of the two.
		results := at.Intrinsic(rows.Chained, v.Args[0], v.Args[1], at.Resize(v.Args[2], ir.I32, false))
		if v.Intrinsic() == rows.Word {
			v.ReplaceWith(results[0])
		} else {
			v.ReplaceWith(at.FromBits(results[1], ir.Bool))
		}
	})
}

// carryRowsOf returns the operation whose word or carry v is.
func carryRowsOf(v *ir.Value) (rows intrinsic.WithCarry, ok bool) {
	if v.Op != ir.OpIntrinsic {
		return rows, false
	}
	for _, rows := range []intrinsic.WithCarry{intrinsic.Add64, intrinsic.Sub64} {
		if v.Intrinsic() == rows.Word || v.Intrinsic() == rows.Carry {
			return rows, true
		}
	}
	return rows, false
}
