package settings

import (
	"fmt"
	"os"
	"regexp"
	"strconv"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/record"
)

// What each option means to a user is told by the function of the same name in package weft.

// DefaultArch is the GPU that code is shown for when neither [Arch] nor a device names one.
const DefaultArch = "sm_90"

// Arch names the GPU to compile for.
var Arch = declare(Declaration[string]{
	name:  "Arch",
	check: checkArch,
	set:   func(s *Settings, name string) { s.Arch = name },
})

// MaxThreads promises a limit to the size of a block. No GPU has blocks of more than 1024 threads.
var MaxThreads = declare(Declaration[int]{
	name:  "MaxThreads",
	check: between(1, 1024),
	set:   func(s *Settings, n int) { s.MaxThreads = n },
})

// MinBlocks says how many blocks must fit on a multiprocessor. [Resolve] sees to it that [MaxThreads] is given too.
var MinBlocks = declare(Declaration[int]{
	name:  "MinBlocks",
	check: between(1, 32),
	set:   func(s *Settings, n int) { s.MinBlocks = n },
})

// MaxRegisters limits the registers of a thread.
var MaxRegisters = declare(Declaration[int]{
	name:  "MaxRegisters",
	check: between(16, 255),
	set:   func(s *Settings, n int) { s.MaxRegisters = n },
})

// Cluster groups blocks. Every GPU that has clusters allows 8 blocks in one.
var Cluster = declare(Declaration[int]{
	name:  "Cluster",
	check: between(1, 8),
	set:   func(s *Settings, blocks int) { s.Cluster = blocks },
})

// StackSize limits the bytes that recursion may take.
var StackSize = declare(Declaration[int]{
	name:      "StackSize",
	byDefault: always(8 << 10),
	check:     between(256, 256<<10),
	set:       func(s *Settings, bytes int) { s.StackSize = bytes },
})

// HeapSize limits the bytes that a thread may allocate.
var HeapSize = declare(Declaration[int]{
	name:  "HeapSize",
	check: between(8, record.MaxHeapSize),
	set:   func(s *Settings, bytes int) { s.HeapSize = bytes },
})

// Optimize turns optimisation on or off. [Resolve] lets [Debug] overrule it.
var Optimize = declare(Declaration[bool]{
	name:      "Optimize",
	byDefault: always(true),
	set:       func(s *Settings, on bool) { s.Optimize = on },
})

// BoundsChecks turns the checks of indices on or off.
var BoundsChecks = declare(Declaration[bool]{
	name:      "BoundsChecks",
	byDefault: always(true),
	set:       func(s *Settings, on bool) { s.BoundsChecks = on },
})

// FMA says whether a product and a sum may be rounded once.
var FMA = declare(Declaration[bool]{
	name:      "FMA",
	byDefault: always(true),
	set:       func(s *Settings, on bool) { s.FMA = on },
})

// ZeroShared says whether a block starts by zeroing its shared memory.
var ZeroShared = declare(Declaration[bool]{
	name:      "ZeroShared",
	byDefault: always(true),
	set:       func(s *Settings, on bool) { s.ZeroShared = on },
})

// Debug adds what a debugger needs.
var Debug = declare(Declaration[bool]{
	name:      "Debug",
	byDefault: fromEnvironment("WEFT_DEBUG", false),
	set:       func(s *Settings, on bool) { s.Debug = on },
})

// LineInfo adds Go lines for profilers.
var LineInfo = declare(Declaration[bool]{
	name: "LineInfo",
	set:  func(s *Settings, on bool) { s.LineInfo = on },
})

// FastMath trades accuracy for speed.
var FastMath = declare(Declaration[bool]{
	name: "FastMath",
	set:  func(s *Settings, on bool) { s.FastMath = on },
})

// Trace takes the bits of a diag.Category. The defaults of this option and the next two depend on each other,
// so [Settings.resolveDiagnostics] chooses them once all options have been applied.
var Trace = declare(Declaration[uint32]{
	name: "Trace",
	set:  func(s *Settings, categories uint32) { s.givenTrace = &categories },
})

// Assertions takes a diag.Level.
var Assertions = declare(Declaration[uint8]{
	name: "Assertions",
	set:  func(s *Settings, level uint8) { s.givenAssert = &level },
})

// Warnings takes a diag.Class.
var Warnings = declare(Declaration[uint8]{
	name: "Warnings",
	set:  func(s *Settings, class uint8) { s.givenWarn = &class },
})

// CheckLoops says whether a loop that runs without a GPU is refused where a GPU would refuse it.
var CheckLoops = declare(Declaration[bool]{
	name:      "CheckLoops",
	byDefault: fromEnvironment("WEFT_CHECK", true),
	set:       func(s *Settings, on bool) { s.CheckLoops = on },
})

// PanicIfUnsupported says whether what a GPU cannot run is a panic, and not a refusal.
var PanicIfUnsupported = declare(Declaration[bool]{
	name: "PanicIfUnsupported",
	set:  func(s *Settings, on bool) { s.PanicIfUnsupported = on },
})

// For adds one list of example arguments.
var For = declare(Declaration[[]any]{
	name: "For",
	set:  func(s *Settings, example []any) { s.Examples = append(s.Examples, example) },
})

// Link adds one input to link: the path of a file, or an [abi.Input] that is in memory.
var Link = declare(Declaration[any]{
	name: "Link",
	set:  addLink,
})

// always returns a default that does not depend on the environment.
func always[T any](value T) func(*Settings) T {
	return func(*Settings) T { return value }
}

// between returns a check that accepts the numbers from least to most, both included.
func between(least, most int) func(int) (want string) {
	return func(n int) string {
		if n < least || n > most {
			return fmt.Sprintf("%d to %d", least, most)
		}
		return ""
	}
}

var archPattern = regexp.MustCompile(`^sm_\d{2,3}[af]?$`)

func checkArch(name string) (want string) {
	if !archPattern.MatchString(name) {
		return "a name such as sm_90"
	}
	return ""
}

// fromEnvironment returns a default that a variable of the environment chooses, if that is set.
func fromEnvironment(name string, otherwise bool) func(*Settings) bool {
	return func(s *Settings) bool {
		text := os.Getenv(name)
		if text == "" {
			return otherwise
		}
		on, err := strconv.ParseBool(text)
		if err != nil {
			s.reject("%s is %q, and must be 0 or 1", name, text)
		}
		return on
	}
}

func addLink(s *Settings, input any) {
	switch input := input.(type) {
	case string:
		s.Links = append(s.Links, abi.Input{Name: input})
	case abi.Input:
		// The copy is not nil even if it is empty, since an input with nil data would be read from disk.
		input.Data = append([]byte{}, input.Data...)
		s.Links = append(s.Links, input)
	default:
		s.reject("Link: an input has type %T, and must be a path or a LinkData", input)
	}
}
