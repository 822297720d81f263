// These tests show that every pass of the compiler earns its place. Each has a kernel, and something that holds for
// that kernel with the pass, and does not without it.
//
//	passes_test.go        runs the cases, and asks for one for each pass
//	property_test.go      what a case can claim
//	faster_test.go        the cases of package opt
//	launch_test.go        those of its passes that need the sizes of a launch
//	arithmetic_test.go    those of its passes that choose instructions
//	zeroing_test.go       which shared memory is cleared
//	runnable_test.go      those of package legalize, and of the passes that refuse a kernel
//	errata_test.go        those of the workarounds for NVIDIA's tools
//	tiles_test.go         those of the passes for functions of tiles
//	proofs_test.go        the checks that ranges remove, and the tests that others imply
//	stepping_test.go      which addresses the fast copy of a loop moves on
//	unroll_test.go        the directive //weft:unroll
//	instructions_test.go  Go functions that become single instructions
//	switches_test.go      the variable WEFT_PASSES itself
//
// They are a package of their own, and none is parallel, because they set that variable.
package passes_test

import (
	"log"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// passCase says what a user would lose without a pass.
type passCase struct {
	pass    string
	claim   string
	kernel  any
	options []weft.Option
	holds   property
}

func allCases() []passCase {
	return slices.Concat(refusingCases, fasterCases, launchCases, arithmeticCases, zeroingCases, runnableCases,
		errataCases, tileCases)
}

func TestEachPassIsNeeded(t *testing.T) {
	for _, c := range allCases() {
		t.Run(c.pass+"/"+c.claim, func(t *testing.T) {
			setSwitches(t, "verify")
			if holds, seen := c.holds(t, c); !holds {
				t.Fatalf("the claim is false:\n%s", seen)
			}
			setSwitches(t, "off="+c.pass)
			if holds, seen := c.holds(t, c); holds {
				t.Errorf("the claim holds without the pass too:\n%s", seen)
			}
		})
	}
}

func TestEveryPassHasACase(t *testing.T) {
	names := passNames(t)
	for _, name := range names {
		if !slices.ContainsFunc(allCases(), func(c passCase) bool { return c.pass == name }) {
			t.Errorf("the pass %s has no case: add a kernel that is the worse without it", name)
		}
	}

	// Switching off an unknown pass is an error, under which many a claim would be false.
	for _, c := range allCases() {
		if !slices.Contains(names, c.pass) {
			t.Errorf("these tests name %s, which is no pass", c.pass)
		}
	}
}

// passNames returns the rows of the compiler's table, which the error for an unknown pass lists.
func passNames(t *testing.T) []string {
	setSwitches(t, "off=?")
	_, err := weft.Inspect(increment)
	const before = "the passes are "
	WantError(t, err, before)
	_, list, _ := strings.Cut(err.Error(), before)
	return strings.Split(list, ", ")
}

// setSwitches sets WEFT_PASSES for the rest of a test, and returns what is logged from then on.
func setSwitches(t *testing.T, words string) *strings.Builder {
	t.Setenv("WEFT_PASSES", words)
	t.Setenv("WEFT_CACHE", "off") // every kernel is to go through the compiler

	var logged strings.Builder
	usual := log.Writer()
	log.SetOutput(&logged)
	t.Cleanup(func() { log.SetOutput(usual) })
	return &logged
}
