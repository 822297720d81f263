package guard

import (
	"encoding/binary"
	"math"

	"github.com/weft-gpu/weft/internal/abi/interval"
)

// Ref is the number of a step, and stands for its result.
type Ref int32

// Step computes an interval, from those of earlier steps. If one of them is empty, the code that the step describes
// does not run in this launch, and its own is empty too.
type Step struct {
	Op    interval.Op // one of that package, or of those below
	A     Ref         `json:",omitempty"`
	B     Ref         `json:",omitempty"`
	C     Ref         `json:",omitempty"`
	Width int64       `json:",omitempty"` // in bits
	At    int64       `json:",omitempty"`

	Bounds interval.Interval `json:",omitzero"`
}

// The steps that are not arithmetic.
const (
	constant interval.Op = "const"  // Bounds
	argument interval.Op = "arg"    // the integer of Width bits at the offset At in the frame
	isSet    interval.Op = "set"    // 1 if the pointer at the offset At in the frame is not nil, and else 0
	blocks   interval.Op = "grid"   // the blocks along the axis At
	shared   interval.Op = "shared" // the bytes of dynamic shared memory

	meet  interval.Op = "meet"  // what lies in A and in B
	join  interval.Op = "join"  // what lies in either, so one may be empty
	upTo  interval.Op = "up-to" // all that is at most some number of A
	from  interval.Op = "from"  // all that is at least some number of A
	fit   interval.Op = "fit"   // A if it lies within Bounds, and else Bounds
	given interval.Op = "given" // A if no number of B is greater than any of C, and else all numbers

	// What lies in A and differs from B by a multiple of C, if each of those two holds one number, and else A.
	inSteps interval.Op = "in-steps"
)

// operands returns the earlier steps that s uses.
func (s *Step) operands() []*Ref {
	switch s.Op {
	case constant, argument, isSet, blocks, shared:
		return nil
	case upTo, from, fit:
		return []*Ref{&s.A}
	case given, inSteps:
		return []*Ref{&s.A, &s.B, &s.C}
	}
	return []*Ref{&s.A, &s.B}
}

// isInput reports whether s reads the launch.
func (s *Step) isInput() bool {
	return s.Op == argument || s.Op == isSet || s.Op == blocks || s.Op == shared
}

// Read returns the number that one of [Guard.Inputs] finds in a launch.
func (s *Step) Read(sizes *Sizes) int64 {
	// Every launch comes here, and only an argument has a width, which is quicker to compare than an Op.
	switch {
	case s.Width == 32:
		return int64(int32(binary.NativeEndian.Uint32(sizes.Frame[s.At:])))
	case s.Width == 64:
		return int64(binary.NativeEndian.Uint64(sizes.Frame[s.At:]))
	case s.Width == 16:
		return int64(int16(binary.NativeEndian.Uint16(sizes.Frame[s.At:])))
	case s.Width == 8:
		return int64(int8(sizes.Frame[s.At]))
	case s.Op == blocks:
		return int64(sizes.Grid[s.At])
	case s.Op == shared:
		return int64(sizes.Shared)
	}
	return int64(min(binary.NativeEndian.Uint64(sizes.Frame[s.At:]), 1))
}

func (s *Step) evaluate(sizes *Sizes, earlier []interval.Interval) interval.Interval {
	switch {
	case s.Op == constant:
		return s.Bounds
	case s.isInput():
		return interval.Only(s.Read(sizes))
	}

	a := earlier[s.A]
	if s.Op == join {
		return a.Join(earlier[s.B]) // which is the other, if one is [interval.None]
	}
	if a.IsEmpty() {
		return interval.None
	}
	switch s.Op {
	case upTo:
		return interval.Between(math.MinInt64, a.Hi)
	case from:
		return interval.Between(a.Lo, math.MaxInt64)
	case fit:
		if a.Within(s.Bounds) {
			return a
		}
		return s.Bounds
	case given:
		if (Claim{Low: s.B, High: s.C}).holds(earlier) {
			return a
		}
		return interval.All
	case inSteps:
		return roundInwards(a, earlier[s.B], earlier[s.C])
	}

	b := earlier[s.B]
	switch {
	case b.IsEmpty(), s.Op == meet && a.Meet(b).IsEmpty():
		return interval.None
	case s.Op == meet:
		return a.Meet(b)
	}
	return interval.Apply(s.Op, s.Width, a, b)
}

// roundInwards moves each end of a to the nearest number within it that differs from start by a multiple of step.
func roundInwards(a, start, step interval.Interval) interval.Interval {
	room := interval.Signed(62) // so that nothing below wraps
	if !start.IsSingle() || !step.IsSingle() || step.Lo == 0 || !a.Join(start).Join(step).Within(room) {
		return a
	}
	stride := max(step.Lo, -step.Lo)
	past := func(n int64) int64 { return (n%stride + stride) % stride }
	return interval.Between(a.Lo+past(start.Lo-a.Lo), a.Hi-past(a.Hi-start.Lo))
}
