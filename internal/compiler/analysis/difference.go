package analysis

import (
	"cmp"
	"slices"

	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/abi/interval"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Intervals do not know that two values rise together. Each of (y-1)*w and (y+1)*w may be anything up to the size of
// an image, and yet their difference is 2*w. This file multiplies both out, so that what they share cancels.

const (
	maxFactors    = 3  // of a product
	maxProducts   = 12 // in a sum
	maxExpansion  = 5  // of the instructions that are multiplied out
	maxMultiplier = 1 << 30
)

// product is a constant times some values, which stand in the order of their IDs.
type product struct {
	multiplier int64
	factors    []*ir.Value
}

// difference returns the span of a number that equals x - y in wrapping arithmetic, if anything cancels in that.
func (s *spans) difference(x, y *ir.Value) (span guard.Ref, cancels bool) {
	left, right := multiplyOut(x, maxExpansion), multiplyOut(y, maxExpansion)
	isShared := func(p product) bool { return len(p.factors) > 0 && indexOfFactors(right, p.factors) >= 0 }
	if !slices.ContainsFunc(left, isShared) {
		return 0, false
	}

	span = s.Number(0)
	for _, p := range addSums(left, right, -1) {
		term := s.Number(p.multiplier)
		for _, factor := range p.factors {
			term = s.Apply(interval.Mul, 64, term, s.span(factor))
		}
		span = s.Apply(interval.Add, 64, span, term)
	}
	return span, true
}

// IsSum reports whether total is shown to equal x + y in wrapping arithmetic. All three have one type.
func IsSum(total, x, y *ir.Value) bool {
	sum := addSums(multiplyOut(x, maxExpansion), multiplyOut(y, maxExpansion), 1)
	return len(addSums(multiplyOut(total, maxExpansion), sum, -1)) == 0
}

// multiplyOut returns v as a sum of products. That is v alone where anything else would grow too large.
func multiplyOut(v *ir.Value, depth int) []product {
	itself := []product{{1, []*ir.Value{v}}}
	var sum []product
	switch {
	case v.IsConst():
		sum = []product{{multiplier: v.Bits}}
	case depth == 0 || !v.Op.CanOverflow():
		return itself
	case v.Op == ir.OpAdd:
		sum = addSums(multiplyOut(v.Args[0], depth-1), multiplyOut(v.Args[1], depth-1), 1)
	case v.Op == ir.OpSub:
		sum = addSums(multiplyOut(v.Args[0], depth-1), multiplyOut(v.Args[1], depth-1), -1)
	default:
		sum = multiplySums(multiplyOut(v.Args[0], depth-1), multiplyOut(v.Args[1], depth-1))
	}

	isTooLarge := func(p product) bool {
		return len(p.factors) > maxFactors || p.multiplier < -maxMultiplier || p.multiplier > maxMultiplier
	}
	if len(sum) > maxProducts || slices.ContainsFunc(sum, isTooLarge) {
		return itself
	}
	return sum
}

func indexOfFactors(sum []product, factors []*ir.Value) int {
	return slices.IndexFunc(sum, func(p product) bool { return slices.Equal(p.factors, factors) })
}

// addSums returns a + times*b.
func addSums(a, b []product, times int64) []product {
	sum := slices.Clone(a)
	for _, p := range b {
		if i := indexOfFactors(sum, p.factors); i >= 0 {
			sum[i].multiplier += times * p.multiplier
		} else {
			sum = append(sum, product{times * p.multiplier, p.factors})
		}
	}
	return slices.DeleteFunc(sum, func(p product) bool { return p.multiplier == 0 })
}

func multiplySums(a, b []product) []product {
	var sum []product
	for _, p := range a {
		for _, q := range b {
			factors := slices.Concat(p.factors, q.factors)
			slices.SortFunc(factors, func(x, y *ir.Value) int { return cmp.Compare(x.ID, y.ID) })
			sum = addSums(sum, []product{{p.multiplier * q.multiplier, factors}}, 1)
		}
	}
	return sum
}
