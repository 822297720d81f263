//go:build race

package sim_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/internal/device/sim"
)

// A race fails the process that has it, so the test runs itself again for each, with this variable set.
const racingVariable = "WEFT_TEST_RACING_ITERATIONS"

func TestRacesBetweenIterations(t *testing.T) {
	if spec := os.Getenv(racingVariable); spec != "" {
		race(t, spec)
		return
	}

	// Each is the rows and columns of a loop, and the numbers of the only two iterations that race.
	specs := []string{"1 2 0 1", "1 100 0 99", "1 200000 70000 70001", "1 5000 8 4104", "300 127 500 627"}
	// Whether the first worker is done before the last has begun is up to the scheduler, so that case runs often.
	specs = append(specs, slices.Repeat([]string{"1 100 0 99"}, 20)...)
	for _, spec := range specs {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), racingVariable+"="+spec, "GOMAXPROCS=1", "GORACE=atexit_sleep_ms=0")
		output, err := child.CombinedOutput()
		if !strings.Contains(string(output), "DATA RACE") {
			t.Errorf("%s: no race was found: %v\n%s", spec, err, output)
		}
	}
}

func race(t *testing.T, spec string) {
	var rows, cols, a, b, shared int
	if _, err := fmt.Sscan(spec, &rows, &cols, &a, &b); err != nil {
		t.Fatal(err)
	}
	err := sim.RunLoop(func(r, c int) {
		if number := r*cols + c; number == a || number == b {
			shared++
		}
	}, rows, cols)
	if err != nil {
		t.Fatal(err)
	}
}
