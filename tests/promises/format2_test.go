package promises_test

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// format2 has the program of format1, and kernels whose meaning depends on the packages around them.
var format2 = fixture{name: "format2", command: "./app"}

func TestFormat2Runs(t *testing.T) { format2.wantItRuns(t) }

func TestFormat2KernelsAreFound(t *testing.T) {
	t.Parallel()
	format2.wantLaunches(t, map[string]string{})
}

// The check works out the outline of each file anew, so this holds their text to what is stored.
func TestFormat2IsNotStale(t *testing.T) {
	t.Parallel()
	run(t, format2.module(t), nil, tool(t), "gen", "-check", format2.command)
}

func TestFormat2NoticesItsSurroundings(t *testing.T) {
	t.Parallel()
	dir := format2.module(t)
	for _, name := range []string{"app/additions.go", "app/kernels.go", "lib/lib.go"} {
		write(t, filepath.Join(dir, name), append(read(t, dir, name), "\n// This changes no kernel.\n"...))
	}
	_, log := run(t, dir, []string{"WEFT_DEVICE=sim"}, "go", "run", "-trimpath", "-tags=weft_nojit,big", "./app")
	WantText(t, log, "main.surroundings.func1: the generated code is stale, as ../lib/big.go is part of this build")
	Same(t, strings.Count(log, "stale"), 1)
}

func TestFormat2ServesEveryLaunch(t *testing.T) { format2.wantEveryLaunchServed(t) }

func TestFormat2DecodesWhole(t *testing.T) { format2.wantItDecodesWhole(t) }

// format2Loops has loops, closures that capture, and linked data. Its spare kernels read in place.
var format2Loops = fixture{name: "format2loops", command: ".", spare: 14}

func TestFormat2LoopsRun(t *testing.T) { format2Loops.wantItRuns(t) }

func TestFormat2LoopsAreFound(t *testing.T) {
	t.Parallel()
	format2Loops.wantLaunches(t, map[string]string{})
}

func TestFormat2LoopsAreNotStale(t *testing.T) {
	t.Parallel()
	run(t, format2Loops.module(t), nil, tool(t), "gen", "-check")
}

func TestFormat2LoopsServeEveryLaunch(t *testing.T) { format2Loops.wantEveryLaunchServed(t) }

func TestFormat2LoopsDecodeWhole(t *testing.T) { format2Loops.wantItDecodesWhole(t) }
