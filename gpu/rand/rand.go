// Package rand makes random numbers, in kernels and on the host.
//
// The integers and the uniform floats are the same everywhere. Normal floats may differ in their last bits between a
// GPU and the host. Both generators are plain data, so a buffer can keep them from one launch to the next, and both
// are sources for math/rand/v2. Neither is fit for secrets.
package rand

import (
	"math"

	"github.com/weft-gpu/weft/gpu"
)

// The floats take the upper bits of an integer, so they are never 1.

func unit32(bits uint32) float32 { return float32(bits>>8) * 0x1p-24 }
func unit64(bits uint64) float64 { return float64(bits>>11) * 0x1p-53 }

// normal is Box and Muller's transform of two uniform numbers.
func normal[T gpu.Float](u, v T) T { return gpu.Sqrt(-2*gpu.Log(1-u)) * gpu.Cos(2*math.Pi*v) }
