package kerneltest

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/weft-gpu/weft"
)

// One is the grid of a single thread.
var One = weft.Blocks(1).Threads(1)

// Case is a launch and its outcome.
type Case struct {
	Name    string
	Kernel  any
	Options []weft.Option
	Grid    weft.Grid // one thread if it is not set
	Args    []any     // host memory is copied for each run

	// Want holds what the last arguments are after the launch. The others must be as on the simulator.
	Want      []any
	Panic     string  // the message, if the launch must panic
	Tolerance float64 // of floats, relative to the larger of 1 and the right value

	// Cooperates says that threads meet, or that an instruction has no stand-in, so lli cannot run it.
	Cooperates bool
	// Large says that assembling the kernel is [Slow].
	Large bool
}

// Run runs each case as a subtest. That has a subtest of its own for each device and for each architecture:
// sim, lli, gpu, sm_90 and sm_100.
func Run(t *testing.T, cases ...Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			runAll(t, []Case{c})
		})
	}
}

// outcome is what a launch leaves behind.
type outcome struct {
	args  []any
	panic *weft.PanicError
}

// runAll runs launches of one kernel, which is compiled only once for each device.
func runAll(t *testing.T, launches []Case) {
	t.Helper()
	first := launches[0]
	kernel := weft.JIT(first.Kernel, first.Options...)

	// Any subtest may be the first to need these, as the flag -run can leave out that of the simulator.
	simulated := make([]*outcome, len(launches))
	reference := func(t *testing.T, i int) *outcome {
		if simulated[i] == nil {
			simulated[i] = launches[i].launch(t, weft.Simulator(), kernel)
		}
		return simulated[i]
	}
	compare := func(t *testing.T, dev *weft.Device) {
		for i, c := range launches {
			want := reference(t, i)
			c.check(t, c.launch(t, dev, kernel), want)
		}
	}

	t.Run("sim", func(t *testing.T) {
		for i, c := range launches {
			c.check(t, reference(t, i), nil)
		}
	})
	if !first.Cooperates {
		t.Run("lli", func(t *testing.T) { compare(t, Host(t)) })
	}
	t.Run("gpu", func(t *testing.T) { compare(t, GPU(t)) })
	for _, arch := range []string{"sm_90", "sm_100"} {
		t.Run(arch, func(t *testing.T) { first.assemble(t, arch) })
	}
}

// assemble shows that NVIDIA's tools take the kernel, which needs no GPU.
func (c *Case) assemble(t *testing.T, arch string) {
	t.Helper()
	if c.Large {
		Slow(t)
	}
	options := append([]weft.Option{weft.Arch(arch), weft.For(c.Args...)}, c.Options...)
	resources := Must(Code(t, c.Kernel, options...).Resources())(t)
	if resources.Registers == 0 {
		t.Error("the assembler reports no registers")
	}
}

// launch ends the test on any error but a panic of the kernel.
func (c *Case) launch(t *testing.T, dev *weft.Device, kernel *weft.Kernel) *outcome {
	t.Helper()
	grid := c.Grid
	if reflect.ValueOf(grid).IsZero() {
		grid = One
	}
	args := copyArguments(c.Args)
	err := dev.Launch(kernel, grid, args...)
	failure, panicked := errors.AsType[*weft.PanicError](err)
	if !panicked {
		OK(t, err)
	}
	return &outcome{args: args, panic: failure}
}

// check holds an outcome against what the case wants, and against that on the simulator, unless reference is nil.
func (c *Case) check(t *testing.T, got, reference *outcome) {
	t.Helper()
	switch {
	case got.panic == nil && c.Panic != "":
		t.Fatalf("no panic, want %q; arguments %.200s", c.Panic, fmt.Sprint(c.Args))
	case got.panic != nil && got.panic.Message != c.Panic:
		t.Fatalf("want panic %q for arguments %.200s, got %v", c.Panic, fmt.Sprint(c.Args), got.panic)
	case reference != nil && !reflect.DeepEqual(got.panic, reference.panic):
		t.Errorf("got %v\nbut on the simulator, %v", got.panic, reference.panic)
	}

	firstWanted := len(got.args) - len(c.Want)
	for i, arg := range got.args {
		var want any
		switch {
		case i >= firstWanted:
			want = c.Want[i-firstWanted]
		case reference != nil:
			want = reference.args[i]
		default:
			continue
		}
		if difference := Diff(arg, want, c.Tolerance); difference != "" {
			t.Errorf("argument %d%s", i, difference)
		}
	}
}
