package language_test

import (
	"math"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/kerneltest"
)

func choose(first bool) int {
	if first {
		return 123
	}
	return 456
}

type negated struct {
	F64 float64
	F32 float32
	I64 int64
	I32 int32
}

// Each negates an argument of the kernel, and tests the sign of its bits as the other kind of number.
var signTests = [...]func(x negated) bool{
	func(x negated) bool { return math.Signbit(-x.F64) },
	func(x negated) bool { return math.Signbit(x.F64 * -1) },
	func(x negated) bool { return int32(math.Float32bits(-x.F32)) < 0 },
	func(x negated) bool { return int32(math.Float32bits(-gpu.Abs(x.F32))) < 0 },
	func(x negated) bool { return math.Float64frombits(uint64(-x.I64)) < 0 },
	func(x negated) bool { return math.Float32frombits(uint32(-x.I32)) < 0 },
}

func testSign(_ gpu.Thread, test func(negated) bool, x negated, out *int) { *out = choose(test(x)) }

func TestBitsOfANegatedArgument(t *testing.T) {
	minusZero := math.Copysign(0, -1)
	inputs := []negated{{0, 0, 1, 1}, {minusZero, float32(minusZero), -1, -1}, {2, 2, 1 << 62, 1 << 30}, {-2, -2, -1 << 62, -1 << 30}}
	for _, test := range signTests {
		for _, x := range inputs {
			Run(t, Case{Kernel: testSign, Args: []any{test, x, new(int)}, Want: []any{new(choose(test(x)))}})
		}
		WantText(t, Instructions(t, testSign, weft.For(test, negated{}, new(int))), "PRMT") // for a machine without a GPU
	}
}

func libraryOfNegated[T gpu.Float](_ gpu.Thread, x, y T, out *[36]T) { *out = libraryOf(-x, -y) }

// The functions of libdevice test signs too.
func TestLibraryOfNegatedArguments(t *testing.T) {
	for _, x := range [][2]float64{{0, 0}, {math.Copysign(0, -1), math.Copysign(0, -1)}, {0, 3}, {0.5, 0}} {
		Run(t, Case{Name: "float32", Kernel: libraryOfNegated[float32], Args: []any{float32(x[0]), float32(x[1]), new([36]float32)}, Tolerance: 1e-5})
		Run(t, Case{Name: "float64", Kernel: libraryOfNegated[float64], Args: []any{x[0], x[1], new([36]float64)}, Tolerance: 1e-13})
	}
}
