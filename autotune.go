package weft

import (
	"fmt"
	"strings"
	"time"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/host"
)

// Autotune returns a kernel that does what k does, in the fastest way that it finds. It tries the candidates, other
// shapes of block if the grid and the kernel leave that open, and limits on registers. For a function of tiles it tries
// only the candidates.
//
// The first launch on each model of GPU, for each size class of grid and arguments, times them on copies of what
// the kernel writes. That launch waits, even on a stream. A candidate is chosen only if its results are those of k.
// The choice is kept in the disk cache, and "weft gen" can ship it. On the simulator k is launched as it is.
func Autotune(k *Kernel, candidates ...Candidate) *Kernel {
	var listed []host.Candidate
	for _, c := range candidates {
		converted := host.Candidate{Kernel: c.Kernel.impl(), Threads: c.Threads, Tolerance: c.Tolerance}
		if c.Grid != nil {
			converted.Grid = func(extent [3]int) host.Grid { return host.Grid(c.Grid(toDim(extent))) }
		}
		listed = append(listed, converted)
	}
	return (*Kernel)(host.Autotune(k.impl(), listed))
}

// Candidate is another way to do the work of a kernel. It must be right for all arguments that the kernel gets:
// [Autotune] compares the results of only one launch in each size class.
type Candidate struct {
	// Kernel has the same parameters as the default, and another function or other options. Nil means the default.
	Kernel *Kernel

	// Threads replaces the size of the launch's blocks, as [Grid.Threads] does.
	Threads []int

	// Grid replaces the launch's grid. It is called for each launch, with the sizes given to [Over] or [Blocks].
	Grid func(extent gpu.Dim) Grid

	// Tolerance is how far a float of 16 bits or more may be from the default's, as a fraction of the largest one
	// in its argument. With 0 all bits must be equal. A candidate that has nothing else sets the tolerance for the
	// blocks and limits that Autotune tries on the default, which a kernel with float atomics needs.
	Tolerance float64
}

// Choice is what [Autotune] launches on one device for one size class, and why.
type Choice struct {
	Device string
	Size   string  // the size class: the grid, and the bytes of each slice, rounded up to powers of two
	Source string  // "timed" in this run, "cache" or "generated"; empty if nothing was timed
	Note   string  // why the default is launched without a contest, if it is
	Trials []Trial // the default's comes first
}

// Trial is how one candidate has fared.
type Trial struct {
	Name     string
	Time     time.Duration // the median of its launches; 0 if it is rejected
	Chosen   bool
	Rejected string // why it could not be chosen, or ""
}

// Choices returns the choices that launches have used so far, oldest first. Only a kernel from [Autotune] has any.
func (k *Kernel) Choices() []Choice {
	var choices []Choice
	for _, made := range k.impl().Choices() {
		c := Choice{Device: made.Device, Size: made.Size, Source: made.Source, Note: made.Note}
		for _, trial := range made.Trials {
			c.Trials = append(c.Trials, Trial(trial))
		}
		choices = append(choices, c)
	}
	return choices
}

// String lists the trials, with a star before the chosen one.
func (c Choice) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, %s", c.Device, c.Size)
	if c.Source != "" {
		fmt.Fprintf(&text, " (%s)", c.Source)
	}
	if c.Note != "" {
		fmt.Fprintf(&text, ": the default, as %s", c.Note)
	}
	for _, trial := range c.Trials {
		switch {
		case trial.Rejected != "":
			fmt.Fprintf(&text, "\n  %10s  %s: %s", "rejected", trial.Name, trial.Rejected)
		case trial.Chosen:
			fmt.Fprintf(&text, "\n* %10v  %s", trial.Time, trial.Name)
		default:
			fmt.Fprintf(&text, "\n  %10v  %s", trial.Time, trial.Name)
		}
	}
	return text.String()
}
