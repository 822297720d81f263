package guard

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/weft-gpu/weft/internal/abi/interval"
)

func sizesOf(blocks int, args ...int64) *Sizes {
	frame, _ := binary.Append(nil, binary.NativeEndian, args)
	return &Sizes{Frame: frame, Grid: [3]int{blocks, 1, 1}}
}

// everyOther returns the guard that "if i < n { x[2*i] }" needs, for the arguments n, len(x) and one that it ignores.
// Blocks have 4 threads, and the one extra is n.
func everyOther(t *testing.T, b *Builder) Guard {
	n, length := b.Argument(0, 64), b.Argument(8, 64)
	b.Plus(length, 5) // which no claim needs
	threads := b.Apply(interval.Mul, 64, b.Blocks(0), b.Number(4))
	i := b.Meet(b.Join(b.Number(0), b.Plus(threads, -1)), b.UpTo(b.Plus(n, -1)))
	if !b.Claim(Claim{Low: b.Apply(interval.Mul, 64, i, b.Number(2)), High: length, Strictly: true}) {
		t.Fatal("the sample does not allow the claim")
	}
	b.Extra(Extra{Kind: Itself, Of: n})
	return b.Guard()
}

func TestGuardPassesJustTheLaunchesInRange(t *testing.T) {
	made := everyOther(t, NewBuilder(sizesOf(2, 7, 100, 0)))
	var stored Guard
	text, _ := json.Marshal(made)
	if err := json.Unmarshal(text, &stored); err != nil {
		t.Fatal(err)
	}

	for blocks := 1; blocks <= 3; blocks++ {
		for n := int64(-2); n < 15; n++ {
			for length := range int64(30) {
				want := true
				for i := range min(int64(4*blocks), n) {
					want = want && 2*i < length
				}
				extras, holds := stored.Test(sizesOf(blocks, n, length, 0))
				if holds != want || holds && !slices.Equal(extras, []uint64{uint64(n)}) {
					t.Fatalf("%d blocks, n = %d and a length of %d give %t and %v, want %t",
						blocks, n, length, holds, extras, want)
				}
			}
		}
	}
}

func TestSeenSampleGivesTheSameGuard(t *testing.T) {
	b := NewBuilder(sizesOf(2, 7, 100, 12345))
	first, seen := everyOther(t, b), b.Seen()
	if want := sizesOf(2, 7, 100, 0); !slices.Equal(seen.Frame, want.Frame) || seen.Grid != want.Grid {
		t.Errorf("got %v, want %v", seen, want)
	}
	if second := everyOther(t, NewBuilder(&seen)); !slices.Equal(first.Steps, second.Steps) {
		t.Errorf("got the steps %v, and then %v", first.Steps, second.Steps)
	}
	if inputs := first.Inputs(); len(inputs) != 3 {
		t.Errorf("got the inputs %v, want the grid and two arguments", inputs)
	}
}

func TestSteps(t *testing.T) {
	b := NewBuilder(sizesOf(1, -2, 0, math.MaxInt64))
	between := func(lo, hi int64) Ref { return b.Const(interval.Between(lo, hi)) }
	low, high, none := between(1, 3), between(5, 9), b.Const(interval.None)
	for name, c := range map[string]struct {
		step Ref
		want interval.Interval
	}{
		"8 bits":             {b.Argument(0, 8), interval.Only(-2)},
		"16 bits":            {b.Argument(0, 16), interval.Only(-2)},
		"32 bits":            {b.Argument(16, 32), interval.Only(-1)},
		"a pointer":          {b.IsSet(0), interval.Only(1)},
		"nil":                {b.IsSet(8), interval.Only(0)},
		"a sum that wraps":   {b.Plus(b.Argument(16, 64), 1), interval.All},
		"meet of two apart":  {b.Meet(low, high), interval.None},
		"join":               {b.Join(low, high), interval.Between(1, 9)},
		"join with none":     {b.Join(none, high), interval.Between(5, 9)},
		"sum with none":      {b.Apply(interval.Add, 64, low, none), interval.None},
		"up to":              {b.UpTo(high), interval.Between(math.MinInt64, 9)},
		"from":               {b.From(high), interval.Between(5, math.MaxInt64)},
		"fits":               {b.Fit(low, interval.Unsigned(3)), interval.Between(1, 3)},
		"does not fit":       {b.Fit(high, interval.Unsigned(3)), interval.Between(0, 7)},
		"given what holds":   {b.Given(low, Claim{Low: low, High: high}), interval.Between(1, 3)},
		"given what may not": {b.Given(low, Claim{Low: low, High: low}), interval.All},
		"unknown steps":      {b.InSteps(high, low, b.Number(4)), interval.Between(5, 9)},
		"steps without end":  {b.InSteps(b.Const(interval.All), b.Number(1), b.Number(4)), interval.All},
	} {
		if got := b.Sample(c.step); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestRoundingToSteps(t *testing.T) {
	for _, step := range []int64{-7, -2, -1, 1, 3, 4} {
		for start := int64(-9); start < 9; start++ {
			for lo := int64(-9); lo < 9; lo++ {
				want := interval.None
				for hi := lo; hi < 9; hi++ {
					if (hi-start)%step == 0 {
						want = want.Join(interval.Only(hi))
					}
					got := roundInwards(interval.Between(lo, hi), interval.Only(start), interval.Only(step))
					if got != want && (!got.IsEmpty() || !want.IsEmpty()) {
						t.Fatalf("[%d, %d] in steps of %d from %d gives %v, want %v", lo, hi, step, start, got, want)
					}
				}
			}
		}
	}
}

func TestOnlyWhatTheSampleShowsIsClaimed(t *testing.T) {
	b := NewBuilder(sizesOf(1, 5))
	n, five := b.Argument(0, 64), b.Number(5)
	neverRuns := b.Meet(n, b.Number(6))
	if b.Claim(Claim{Low: n, High: five}, Claim{Low: n, High: five, Strictly: true}) {
		t.Error("5 is claimed to be below 5")
	}
	if b.Claim(Claim{Low: neverRuns, High: five}) {
		t.Error("a claim is made of code that the sample does not run")
	}
	if g := b.Guard(); !g.IsEmpty() {
		t.Errorf("claims that were refused have left %v", g)
	}
}

func TestFullGuardKeepsItsAnswers(t *testing.T) {
	b := NewBuilder(sizesOf(1, 0))
	atMost := func(n int64) Claim { return Claim{Low: b.Argument(0, 64), High: b.Number(n)} }
	for n := range int64(maxClaims) {
		if !b.Claim(atMost(n)) {
			t.Fatalf("claim %d is refused", n)
		}
	}
	if b.Claim(atMost(maxClaims)) {
		t.Error("a full guard takes a new claim")
	}
	if !b.Claim(atMost(maxClaims-1), Claim{Low: b.Number(1), High: b.Number(2)}) {
		t.Error("a full guard refuses what it need not add")
	}
}
