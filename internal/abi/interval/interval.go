// Package interval bounds the results of integer arithmetic, given bounds on the operands. The compiler uses it on
// what holds for all launches, and package guard on the numbers of one.
//
// It imports nothing of Weft.
package interval

import "math"

// Interval bounds an integer that is read as signed. Both ends belong to it.
// It is empty if Lo > Hi, as for a value in code that never runs.
type Interval struct{ Lo, Hi int64 }

// Some intervals that are often needed.
var (
	All         = Between(math.MinInt64, math.MaxInt64)
	None        = Between(math.MaxInt64, math.MinInt64)
	NotNegative = Between(0, math.MaxInt64)
)

// Between returns the interval from lo to hi.
func Between(lo, hi int64) Interval { return Interval{Lo: lo, Hi: hi} }

// Only returns the interval that holds n alone.
func Only(n int64) Interval { return Between(n, n) }

// Signed returns all integers of a width in bits.
func Signed(width int64) Interval { return Between(-1<<(width-1), ^(-1 << (width - 1))) }

// Unsigned returns all integers of a width below 64, read without a sign.
func Unsigned(width int64) Interval { return Between(0, 1<<width-1) }

// Within reports whether b holds all of a.
func (a Interval) Within(b Interval) bool { return b.Lo <= a.Lo && a.Hi <= b.Hi }

// IsSingle reports whether a holds one number.
func (a Interval) IsSingle() bool { return a.Lo == a.Hi }

// IsEmpty reports whether a holds none.
func (a Interval) IsEmpty() bool { return a.Lo > a.Hi }

// Meet returns what lies in both.
func (a Interval) Meet(b Interval) Interval { return Between(max(a.Lo, b.Lo), min(a.Hi, b.Hi)) }

// Join returns an interval that holds both.
func (a Interval) Join(b Interval) Interval { return Between(min(a.Lo, b.Lo), max(a.Hi, b.Hi)) }
