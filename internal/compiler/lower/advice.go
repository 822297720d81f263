package lower

import (
	"cmp"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
)

// Advice must be something that the user can do. "Launch more threads" is not, if the go statement is in a library.
// So a problem inside a library is reported at the user's call of it, with advice about that call.

const (
	hostAdvice    = "call it on the host, before or after the launch"
	libraryAdvice = hostAdvice + "; or write a version of your own that does without this"
	meetAdvice    = "threads meet through shared memory, Sync and atomics"
	randomAdvice  = "give each thread a generator of its own, from NewPhilox in " + gpuPath + "/rand"
	logAdvice     = "print with fmt.Printf, and stop with panic"
	clockAdvice   = "measure time with gpu.Nanotime, or pass the time of day as a number"
)

// alternatives says what to write in place of a function that a kernel cannot call.
// A key is the [qualifiedName] of a function, or the path of a package.
var alternatives = map[string]string{
	"fmt":             "a kernel can print and format; scan text on the host",
	"log":             logAdvice,
	"log/slog":        logAdvice,
	"math/rand":       randomAdvice,
	"math/rand/v2":    randomAdvice,
	"os.Exit":         "stop with panic, which comes back as the launch's error",
	"reflect":         "use a type switch, or a generic function",
	"runtime.Gosched": "call the thread's Yield",
	"sync":            meetAdvice,
	"sync/atomic":     "use its functions and types for integers and pointers",
	"testing":         "store the results, and check them on the host",
	"time.Now":        clockAdvice,
	"time.Since":      clockAdvice,
	"time.Sleep":      "call the thread's Nanosleep",
}

// insteadOf returns the advice for a call of fn that cannot run, or otherwise if there is none for fn in particular.
func insteadOf(fn *ssa.Function, otherwise string) string {
	pkg := packageOf(fn)
	if pkg == nil {
		return otherwise
	}
	return cmp.Or(alternatives[qualifiedName(fn)], alternatives[pkg.Path()], otherwise)
}

// isLibrary reports whether fn has source that the user cannot be asked to change.
// Weft's own packages do not count. What they refuse comes of how they are called, and has advice for the caller.
func (l *lowerer) isLibrary(fn *ssa.Function) bool {
	pkg := packageOf(fn)
	if pkg == nil || fn.Syntax() == nil {
		return false
	}
	return l.prog.IsLibrary(pkg) && !strings.HasPrefix(pkg.Path()+"/", abi.ModulePath+"/")
}

// variableAdvice says what to do about a package variable that a kernel cannot use.
func (l *lowerer) variableAdvice(g *ssa.Global) string {
	t := elemOf(g.Type())
	switch {
	case whyNoForm(t) != "":
		return "read it on the host, and pass what the kernel needs of it as numbers, or in slices of them"
	case l.Loop.IsSet():
		return "let the loop capture a local copy of it, or a pointer to it"
	case isPlain(t):
		return "pass it as an argument, by pointer if the kernel writes it"
	}
	return "pass it as an argument"
}
