package host

import (
	"slices"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/abi/guard"
)

// sizeTest tells which launches a variant's guard lets pass. Testing one takes microseconds, and a program tends to
// launch the same few sizes again and again, so it remembers its last answers.
type sizeTest struct {
	guard  *guard.Guard
	inputs []guard.Step

	// Launches read the answers without a lock, so the list is replaced and never changed.
	answers atomic.Pointer[[]*answer]
}

// maxAnswers is how many it remembers. That is enough for the levels of a multigrid solver.
const maxAnswers = 16

// answer is the outcome of the test for the launches that have these inputs.
type answer struct {
	inputs []int64
	passes bool
	extras []uint64
}

// anySize is the answer of a variant that has no guard.
var anySize = &answer{passes: true}

func newSizeTest(g *guard.Guard) *sizeTest {
	t := &sizeTest{guard: g, inputs: g.Inputs()}
	t.answers.Store(new([]*answer))
	return t
}

// ask returns the answer for a launch. If sizes is nil, they are not known, and no guard passes.
func (t *sizeTest) ask(sizes *guard.Sizes) *answer {
	switch {
	case t.guard.IsEmpty():
		return anySize
	case sizes == nil:
		return &answer{}
	}
	known := *t.answers.Load()
	for _, a := range known {
		if t.isFor(a, sizes) {
			return a
		}
	}

	a := new(answer)
	a.extras, a.passes = t.guard.Test(sizes)
	for i := range t.inputs {
		a.inputs = append(a.inputs, t.inputs[i].Read(sizes))
	}
	longer := slices.Concat([]*answer{a}, known[:min(len(known), maxAnswers-1)])
	t.answers.Store(&longer) // of two at once, one is forgotten, which does no harm
	return a
}

func (t *sizeTest) isFor(a *answer, sizes *guard.Sizes) bool {
	for i := range t.inputs {
		if t.inputs[i].Read(sizes) != a.inputs[i] {
			return false
		}
	}
	return true
}

// sampleOf returns the sizes of a launch, in memory of their own. Of the arguments it keeps all bytes.
func sampleOf(sizes *guard.Sizes) *guard.Sizes {
	sample := *sizes
	sample.Frame = slices.Clone(sizes.Frame)
	return &sample
}
