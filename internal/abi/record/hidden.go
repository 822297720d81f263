package record

import "strings"

// HiddenPackage reports whether a package's frames are left out of stacks. The compiler and the simulator both go by
// it, so that a panic has the same stack on every device.
func HiddenPackage(path string) bool {
	const weft = "github.com/weft-gpu/weft"
	switch path {
	case weft + "/gpu", weft + "/gpu/diag", weft + "/tile", weft + "/internal/device/sim",
		weft + "/internal/abi/strided":
		return true // Weft's own
	case "sync/atomic", "math/bits":
		return true // the Go compiler turns their functions into instructions
	case "runtime":
		return true
	}
	return strings.HasPrefix(path, "internal/runtime/")
}
