package language_test

import (
	"math"
	"testing"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// floatExtremes has the shapes that an assembler could take for a saturation, or for a number that is never NaN.
func floatExtremes[T float32 | float64](x, y T) [8]T {
	return [8]T{
		min(x, y), max(x, -y, 2), min(max(x, 0), 1), max(min(x*y, 1), 0),
		max(x*x, 0), min(x, -x), max(x, -x), min(x, T(math.Inf(1))),
	}
}

// A GPU before sm_80 has no instruction that keeps a NaN, and gets a test for one.
func TestFloatMinAndMax(t *testing.T) {
	Binary(t, "float32", floatExtremes[float32], Floats[float32](), Floats[float32]())
	Binary(t, "float64", floatExtremes[float64], Floats[float64](), Floats[float64]())

	WantText(t, PTX(t, floatExtremes[float32], weft.Arch("sm_80")), "min.NaN.f32", "max.NaN.f32", "!setp", "!selp")
	WantText(t, PTX(t, floatExtremes[float32], weft.Arch("sm_75")), "setp.nan.f32", "!.NaN")
}
