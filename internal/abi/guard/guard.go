package guard

import "github.com/weft-gpu/weft/internal/abi/interval"

// Sizes is what a guard reads of a launch.
type Sizes struct {
	Frame  []byte // the arguments
	Grid   [3]int // blocks along each axis
	Shared int    // the bytes of dynamic shared memory

	// MadeUp says that a sample is no real launch, and so does not tell how its grid compares with its other sizes.
	MadeUp bool `json:",omitempty"`
}

// Guard is what must hold for a launch to use some code. The zero value lets all pass.
type Guard struct {
	Steps  []Step  `json:",omitempty"`
	Claims []Claim `json:",omitempty"`
	Extras []Extra `json:",omitempty"` // which the kernel takes after its own parameters
}

// Claim says that no number of one step's interval is greater than any of another's.
type Claim struct {
	Low, High Ref
	Strictly  bool `json:",omitempty"` // and none is equal either
}

func (c Claim) holds(results []interval.Interval) bool {
	low, high := results[c.Low], results[c.High]
	return low.IsEmpty() || high.IsEmpty() || low.Hi < high.Lo || low.Hi == high.Lo && !c.Strictly
}

// IsEmpty reports whether the guard asks nothing of a launch.
func (g *Guard) IsEmpty() bool { return len(g.Steps) == 0 }

// Test reports whether all claims hold for a launch, and if so, returns the values of the extras.
func (g *Guard) Test(sizes *Sizes) (extras []uint64, holds bool) {
	results := make([]interval.Interval, len(g.Steps))
	for i := range g.Steps {
		results[i] = g.Steps[i].evaluate(sizes, results)
	}
	for _, c := range g.Claims {
		if !c.holds(results) {
			return nil, false
		}
	}
	for _, e := range g.Extras {
		extras = append(extras, e.value(results[e.Of].Lo))
	}
	return extras, true
}

// Inputs returns the steps that read the launch. Two launches that give them the same numbers fare alike.
func (g *Guard) Inputs() []Step {
	var inputs []Step
	for _, s := range g.Steps {
		if s.isInput() {
			inputs = append(inputs, s)
		}
	}
	return inputs
}
