package guard

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"
)

// divisors returns all small ones, those around each power of two, and some others, up to a limit.
func divisors(most uint64) []uint64 {
	random := rand.New(rand.NewPCG(1, 2))
	all := []uint64{most}
	for n := range uint64(1000) {
		all = append(all, n+1, 1+random.Uint64N(most)>>random.IntN(bits.Len64(most)))
	}
	for power := uint64(2); power < most; power *= 2 {
		all = append(all, power-1, power, power+1)
	}
	return all
}

// dividends returns those up to a limit for which an error would show first: around the ends, and the last multiple.
func dividends(n, most uint64) []uint64 {
	last := most / n * n
	return []uint64{0, 1, n - 1, n, min(n+1, most), last - 1, last, most - 1, most}
}

func extraOf(kind ExtraKind, n uint64) uint64 { return Extra{Kind: kind}.value(int64(n)) }

func TestMultiplierDividesExactly(t *testing.T) {
	for _, n := range divisors(math.MaxInt32) {
		multiplier, shift := extraOf(Multiplier, n), extraOf(Shift, n)
		if multiplier > math.MaxUint32 || shift > 63 {
			t.Fatalf("%d gets the multiplier %d and the shift %d, which are too large", n, multiplier, shift)
		}
		for _, x := range dividends(n, math.MaxInt32) {
			if got := x * multiplier >> shift; got != x/n {
				t.Fatalf("%d/%d gives %d, want %d", x, n, got, x/n)
			}
		}
	}
}

func TestReciprocalsFallShortByAtMostOne(t *testing.T) {
	wantNear := func(x, n, got uint64) {
		if got > x/n || x/n-got > 1 {
			t.Fatalf("%d/%d gives %d, want %d or one less", x, n, got, x/n)
		}
	}
	for _, n := range divisors(math.MaxInt32) {
		for _, x := range dividends(n, math.MaxUint32) {
			wantNear(x, n, x*uint64(uint32(extraOf(Reciprocal32, n)))>>32)
		}
	}
	for _, n := range divisors(math.MaxInt64) {
		for _, x := range dividends(n, math.MaxUint64) {
			high, _ := bits.Mul64(x, extraOf(Reciprocal64, n))
			wantNear(x, n, high)
		}
	}
}

// A launch that does not come to a division may have any divisor. The host must not divide by it either.
func TestExtrasOfDivisorsThatAreNotPositive(t *testing.T) {
	for _, kind := range []ExtraKind{Multiplier, Shift, Reciprocal32, Reciprocal64} {
		for _, n := range []int64{0, -1, math.MinInt64} {
			if got, want := (Extra{Kind: kind}).value(n), extraOf(kind, 1); got != want {
				t.Errorf("the %s of %d is %d, want %d as for 1", kind, n, got, want)
			}
		}
	}
}
