package shipped

// A kernel that takes package variables from the program needs their addresses. A stripped program without its source
// has no other way to tell them, so the generated Go file names those that it can.

import (
	"regexp"
	"sync"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi/executable"
)

// variables holds an executable.Symbol for each of those, by its name in the stored plans.
var variables sync.Map

// RegisterVariable notes where a package variable is.
func RegisterVariable(name string, address unsafe.Pointer, size uintptr) {
	variables.Store(name, executable.SymbolAt(address, size))
}

// Variable returns a package variable that generated code has registered.
func Variable(name string) (executable.Symbol, bool) {
	found, _ := variables.Load(name)
	symbol, ok := found.(executable.Symbol)
	return symbol, ok
}

// ReleaseOf returns the release of Go that a version belongs to: "go1.26" for "go1.26.8".
func ReleaseOf(version string) string { return releasePattern.FindString(version) }

var releasePattern = regexp.MustCompile(`go\d+\.\d+`)
