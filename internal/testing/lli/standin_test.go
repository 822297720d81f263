package lli

import (
	"os"
	"testing"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
)

// Few kernels use the rarer rows, so a mistake in one of their stand-ins could go unseen.
func TestEveryStandInIsValid(t *testing.T) {
	if err := Available(); err != nil {
		if os.Getenv("WEFT_TEST_TOOLS") == "required" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	s := newStandIns()
	for _, row := range intrinsic.All() {
		if row.StandIn != nil && !standsForItself(row) {
			s.define(row)
		}
	}
	kernel := "\ndefine void @kernel(ptr %context, i64 %tag) convergent { ret void }\n"
	program := checkAlignment(s.text()+kernel) + textWriter(kernel, false) + mainFunction(kernel, "kernel", nil)
	if _, err := New(t.TempDir()).optimise(program); err != nil {
		t.Error(err)
	}
}
