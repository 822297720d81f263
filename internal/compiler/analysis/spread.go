package analysis

import "github.com/weft-gpu/weft/internal/compiler/ir"

// Spreads estimates how much each value differs between two threads that are neighbours along X, and so in one warp.
// For an address that is in bytes, and tells how many cache lines an access of the warp touches. It is a guess, for
// choices that affect only speed.
type Spreads map[*ir.Value]int64

// Spreads that are no number.
const (
	Far       = 1 << 20 // a multiple of some variable, as between the rows of a matrix
	Scattered = 2 * Far // it comes from memory
)

// Of returns the spread of v.
func (s Spreads) Of(v *ir.Value) int64 {
	spread, isKnown := s[v]
	if !isKnown {
		s[v] = 0 // for now, in case a loop leads back to v
		spread = s.compute(v)
		s[v] = spread
	}
	return spread
}

func (s Spreads) compute(v *ir.Value) int64 {
	var widest int64
	for _, a := range v.Args {
		widest = max(widest, s.Of(a))
	}
	times := func(spread, factor int64) int64 { return min(spread*min(max(factor, -factor), Far), Far) }

	switch {
	case v.Op == ir.OpSpecial && v.Special() == ir.Special{Register: ir.ThreadIdx}:
		return 1
	case widest == 0 || widest == Scattered:
		return widest
	case v.Op == ir.OpLoad || v.Op == ir.OpAtomic:
		return Scattered
	case v.Op == ir.OpOffset:
		return max(s.Of(v.Args[0]), times(s.Of(v.Args[1]), v.Scale))
	case v.Op == ir.OpMul && v.Args[1].IsConst():
		return times(widest, v.Args[1].Bits)
	case v.Op == ir.OpShl && v.Args[1].IsConst():
		return times(widest, 1<<min(v.Args[1].Bits, 32))
	case v.Op == ir.OpMul || v.Op == ir.OpShl:
		return Far
	}
	return widest
}
