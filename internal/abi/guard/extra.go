package guard

import (
	"math"
	"math/bits"
)

// Extra is a number that the host works out once for a launch, to spare each thread the work.
type Extra struct {
	Kind ExtraKind
	Of   Ref // the step that gives the number n. A claim says that its interval holds no other.
}

// ExtraKind says how an extra follows from n.
type ExtraKind string

// The kinds. All but the first need n to be positive.
const (
	Itself ExtraKind = "itself"

	// For x and n below 2^31, x/n is (x * Multiplier) >> Shift. The first is below 2^32.
	Multiplier ExtraKind = "multiplier"
	Shift      ExtraKind = "shift"

	// For any x of 32 or 64 bits, the high half of its product with one of these is x/n, or one less.
	Reciprocal32 ExtraKind = "reciprocal32"
	Reciprocal64 ExtraKind = "reciprocal64"
)

func (e Extra) value(number int64) uint64 {
	if e.Kind == Itself {
		return uint64(number)
	}
	n := uint64(max(number, 1)) // any other belongs to code that this launch does not run

	// The multiplier is 2^shift / n, rounded up by less than 1. Times x, that error is below 2^31, which is no more than
	// 2^shift / n, so it cannot carry a quotient over to the next.
	shift := 31 + min(bits.Len64(n-1), 31)
	switch e.Kind {
	case Multiplier:
		return (1<<shift-1)/n + 1
	case Shift:
		return uint64(shift)
	case Reciprocal32:
		return math.MaxUint32 / n
	}
	return math.MaxUint64 / n
}
