package opt

import (
	"math"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// StrengthenDivisions multiplies by a reciprocal where a loop divides unsigned 32-bit numbers by one that it does not
// change. A GPU has no divider, and takes some twenty instructions for each division.
//
//	b1: q = udiv x d    →        r = udiv 0xffffffff d
//	                         b1: q = (x * r) >> 32             in 64 bits
//	                             if x - q*d >= d { q++ }
//
// The reciprocal is rounded down by less than 1, so the product gives the quotient or one less.
func StrengthenDivisions(f *ir.Func) {
	dom := f.Dominators()
	reciprocals := map[*ir.Value]*ir.Value{}
	for _, l := range analysis.Loops(f, dom) { // outer ones first, so that each goes as far out as it can
		if !l.Natural {
			continue
		}
		for v := range l.Values {
			if reciprocals[v] == nil && dividesByVariable(v) && l.Invariant(v.Args[1]) {
				reciprocals[v] = reciprocal(ir.At(dom.Parent(l.Header), v.Loc), v.Args[1])
			}
		}
	}
	if len(reciprocals) == 0 {
		return
	}

	f.Rewrite(func(at *ir.Builder, v *ir.Value) {
		if reciprocals[v] == nil {
			at.Append(v)
			return
		}
		v.ReplaceWith(divideByMultiplying(at, v, reciprocals[v]))
	})
	Simplify(f)
}

// dividesByVariable leaves constants out, as libNVVM deals with those.
func dividesByVariable(v *ir.Value) bool {
	return v.Type == ir.I32 && (v.Op == ir.OpUDiv || v.Op == ir.OpURem) && !v.Args[1].IsConst()
}

// reciprocal returns (2^32 - 1) / divisor as an I64. It runs before the check that the divisor is not 0.
func reciprocal(at *ir.Builder, divisor *ir.Value) *ir.Value {
	isZero := at.Binary(ir.OpEq, divisor, at.Const(ir.I32, 0))
	notZero := at.Select(isZero, at.Const(ir.I32, 1), divisor)
	return at.Resize(at.Binary(ir.OpUDiv, at.Const(ir.I32, math.MaxUint32), notZero), ir.I64, false)
}

func divideByMultiplying(at *ir.Builder, division, reciprocal *ir.Value) *ir.Value {
	product := at.Binary(ir.OpMul, at.Resize(division.Args[0], ir.I64, false), reciprocal)
	return correctQuotient(at, division, low(at, at.Binary(ir.OpLShr, product, at.Int64(32))))
}

// correctQuotient returns the result of an unsigned division, given its quotient or one less.
func correctQuotient(at *ir.Builder, division, quotient *ir.Value) *ir.Value {
	x, divisor := division.Args[0], division.Args[1]
	remainder := at.Binary(ir.OpSub, x, at.Binary(ir.OpMul, quotient, divisor))
	oneShort := at.Binary(ir.OpULe, divisor, remainder)
	if division.Op == ir.OpUDiv {
		return at.Binary(ir.OpAdd, quotient, at.Resize(oneShort, x.Type, false))
	}
	return at.Select(oneShort, at.Binary(ir.OpSub, remainder, divisor), remainder)
}
