package outside_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/fuzz"
	. "github.com/weft-gpu/weft/internal/kerneltest"
)

var (
	fuzzCount = flag.Int("fuzz.count", 40, "how many random functions to compare")
	fuzzFirst = flag.Int("fuzz.first", 0, "the seed of the first")
)

func TestRandomFunctions(t *testing.T) {
	const perProgram = 625
	for _, leg := range []struct {
		name              string
		need              func(testing.TB) *weft.Device
		perKernel, inputs int
	}{{"lli", Host, 2, 4}, {"gpu", GPU, 5, 8}} {
		for first, end := *fuzzFirst, *fuzzFirst+*fuzzCount; first < end; first += perProgram {
			t.Run(fmt.Sprint(leg.name, "/", first), func(t *testing.T) {
				leg.need(t)
				m := newModule(t, map[string]string{"main.go": fuzz.Source(first, min(perProgram, end-first), leg.perKernel)})
				m.edit("go.mod", "example.com/app", "github.com/weft-gpu/weft/generated") // which may import internal packages
				// Go 1.26's optimiser gets about one of these functions in 500 wrong, as by reloading an int64 from an int32's slot.
				out, err := m.try(m.dir, "go", "run", "-gcflags=-N -l", ".", leg.name, fmt.Sprint(leg.inputs))
				if t.Log(out); err != nil || !strings.Contains(out, " 0 differences") {
					t.Error("the run has failed:", err)
				}
			})
		}
	}
}
