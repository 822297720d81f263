package outside_test

import (
	"cmp"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/testing/fuzz"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

var (
	fuzzCount = flag.Int("fuzz.count", 0, "how many random functions to compare, if not a quick batch")
	fuzzFirst = flag.Int("fuzz.first", 0, "the seed of the first")
)

type fuzzLeg struct {
	name              string
	need              func(testing.TB) *weft.Device
	perKernel, inputs int
}

func TestRandomFunctions(t *testing.T) {
	compareRandom(t, fuzz.Source, 40, 625, fuzzLeg{"lli", Host, 2, 4}, fuzzLeg{"gpu", GPU, 5, 8})
}

func TestRandomFormulas(t *testing.T) {
	compareRandom(t, fuzz.FormulaSource, 500, 5000, fuzzLeg{"lli", Host, 50, 3}, fuzzLeg{"gpu", GPU, 25, 48})
}

func TestRandomGrids(t *testing.T) {
	compareRandom(t, fuzz.GridSource, 24, 500, fuzzLeg{"lli", Host, 1, 6}, fuzzLeg{"gpu", GPU, 1, 12})
}

// Lli has no barriers. The simulator can show all the same that a kernel counts on zeros which it would not get.
func TestRandomSharedMemory(t *testing.T) {
	simulator := func(testing.TB) *weft.Device { return weft.Simulator() }
	compareRandom(t, fuzz.SharedSource, 30, 1000, fuzzLeg{"sim", simulator, 1, 2}, fuzzLeg{"gpu", GPU, 1, 2})
}

// The count is that of the bodies. Each runs on several graphs.
func TestRandomGraphs(t *testing.T) {
	compareRandom(t, fuzz.GraphSource, 6, 72, fuzzLeg{"lli", Host, 1, 2}, fuzzLeg{"gpu", GPU, 1, 5})
}

func TestRandomHeaps(t *testing.T) {
	compareRandom(t, fuzz.HeapSource, 20, 315, fuzzLeg{"lli", Host, 5, 32}, fuzzLeg{"gpu", GPU, 5, 64})
}

// An emulated GPU of each kind stands in for lli. Assembling takes too long for CI.
func TestRandomTiles(t *testing.T) {
	emulator := func(testing.TB) *weft.Device { return Emulated("sm_90") }
	assembler := func(t testing.TB) *weft.Device {
		Slow(t)
		NeedToolkit(t)
		return emulator(t)
	}
	compareRandom(t, fuzz.TileSource, 6, 100,
		fuzzLeg{"emulated", emulator, 1, 2}, fuzzLeg{"assembled", assembler, 1, 1}, fuzzLeg{"gpu", GPU, 1, 4})
}

// fuzzSource writes a program with the functions of some seeds.
type fuzzSource func(first, count, perKernel int) string

func compareRandom(t *testing.T, source fuzzSource, quickCount, perProgram int, legs ...fuzzLeg) {
	end := *fuzzFirst + cmp.Or(*fuzzCount, quickCount)
	for _, leg := range legs {
		for first := *fuzzFirst; first < end; first += perProgram {
			t.Run(fmt.Sprint(leg.name, "/", first), func(t *testing.T) {
				leg.need(t)
				leg.run(t, source(first, min(perProgram, end-first), leg.perKernel))
			})
		}
	}
}

func (leg fuzzLeg) run(t *testing.T, program string) {
	m := newModule(t, map[string]string{"main.go": program})
	m.edit("go.mod", "example.com/app", "github.com/weft-gpu/weft/generated") // which may import internal packages

	// Go 1.26's optimiser gets about one of these functions in 500 wrong, as by reloading an int64 from an int32's
	// slot. So it is off, but for the graphs: they have little arithmetic, and inlining changes their closures.
	flags := "-gcflags=-N -l"
	if strings.Contains(program, "fuzz.CheckGraphs") {
		flags = "-gcflags="
	}
	out, err := m.try(m.dir, "go", "run", flags, ".", leg.name, fmt.Sprint(leg.inputs))
	t.Log(out)
	if err != nil || !strings.Contains(out, " 0 differences") {
		t.Error("the run has failed:", err)
	}
}
