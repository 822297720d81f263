package main

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func TestLoopsAgreeWithTheirKernels(t *testing.T) {
	b := &bench{dir: Must(filepath.Abs("."))(t), scratch: t.TempDir(), sets: allSets}
	program, names, err := b.buildLoops()
	OK(t, err)
	run := exec.Command(program, append([]string{"-tiny"}, names...)...)
	run.Env = append(run.Environ(), "WEFT_DEVICE=sim", "WEFT_CHECK=0") // the check would double the time
	out, err := run.CombinedOutput()
	t.Logf("%s", out)
	OK(t, err)

	// A kernel must not drop out of the comparison for a reason that a better derivation would remove.
	cooperates := regexp.MustCompile(`Shared|Sync|Shuffle|Reduce|warpSum`)
	_, others, _ := strings.Cut(string(out), "|---|---|\n")
	for line := range strings.Lines(strings.TrimSpace(others)) {
		if !cooperates.MatchString(line) {
			t.Errorf("this kernel has no barrier, shared memory or warp operation: %s", line)
		}
	}
	WantText(t, string(out), "loops give their kernels' results", "| reduce |", "!| saxpy |")
}
