package language_test

import (
	"math"
	"regexp"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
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
	inputs := []negated{
		{0, 0, 1, 1},
		{minusZero, float32(minusZero), -1, -1},
		{2, 2, 1 << 62, 1 << 30},
		{-2, -2, -1 << 62, -1 << 30},
	}
	for _, test := range signTests {
		for _, x := range inputs {
			Run(t, Case{Kernel: testSign, Args: []any{test, x, new(int)}, Want: []any{new(choose(test(x)))}})
		}
		// A machine without a GPU can at least look at the code.
		WantText(t, Instructions(t, testSign, weft.For(test, negated{}, new(int))), "PRMT")
	}
}

func libraryOfNegated[T gpu.Float](_ gpu.Thread, x, y T, out *[36]T) { *out = libraryOf(-x, -y) }

// The functions of libdevice test signs too.
func TestLibraryOfNegatedArguments(t *testing.T) {
	for _, x := range [][2]float64{{0, 0}, {math.Copysign(0, -1), math.Copysign(0, -1)}, {0, 3}, {0.5, 0}} {
		Run(t, Case{
			Name:      "float32",
			Kernel:    libraryOfNegated[float32],
			Args:      []any{float32(x[0]), float32(x[1]), new([36]float32)},
			Tolerance: 1e-5,
		})
		Run(t, Case{
			Name:      "float64",
			Kernel:    libraryOfNegated[float64],
			Args:      []any{x[0], x[1], new([36]float64)},
			Tolerance: 1e-13,
		})
	}
}

// Each negates a 16-bit integer, or leads libNVVM to, and then uses the result's sign.
var narrowNegations = map[string]func(x, y int16) int64{
	"widened":  func(x, _ int16) int64 { return int64(-x) },
	"compared": func(x, y int16) int64 { return int64(choose(-x < y)) },
	"shifted":  func(x, _ int16) int64 { return int64(-x >> 9) },
	"as float": func(x, _ int16) int64 { return int64(float32(-x)) },
	"product":  func(x, y int16) int64 { return int64(x * (y*2&1 - 1)) },
	"unsigned": func(x, y int16) int64 { return int64(choose(uint16(x)+uint16(y)+uint16(y) > 0)) },
	"absolute": func(x, _ int16) int64 {
		if x < 0 {
			x = -x
		}
		return int64(x)
	},
}

func negateNarrow(_ gpu.Thread, f func(x, y int16) int64, x []int16, out *int64) {
	*out = f(x[0], x[1])
}

func TestNegatedSmallestInt16Wraps(t *testing.T) {
	for name, f := range narrowNegations {
		Binary(t, name, f, Ints[int16](), Ints[int16]())
		WantText(t, PTX(t, negateNarrow, weft.For(f, make([]int16, 2), new(int64))), "!neg.s16", "!abs.s16")
	}
}

// Each has a negation in a min or max of three, which some GPUs have as one instruction. Only x is an argument.
var extremes = map[string]func(x, a, b int32) int32{
	"max":        func(x, a, b int32) int32 { return max(-x, a, b) },
	"min":        func(x, a, b int32) int32 { return min(a, -x, b) },
	"unsigned":   func(x, a, b int32) int32 { return int32(max(-uint32(x), uint32(a), uint32(b))) },
	"complement": func(x, a, b int32) int32 { return max(^x+1, a, b) },
	"distance":   func(_, a, b int32) int32 { a = a << 18 >> 18; return max(b, max(a, -a)) },
}

func extreme(_ gpu.Thread, f func(x, a, b int32) int32, x int32, in []int32) {
	in[0] = f(x, in[0], in[1])
}

func TestMinAndMaxOfThreeKeepANegation(t *testing.T) {
	for name, f := range extremes {
		for _, in := range [][3]int32{{5, -9, -7}, {-5, 1, 2}, {5, 1, 2}, {-5, 9, 7}} {
			Run(t, Case{
				Name:   name,
				Kernel: extreme,
				Args:   []any{f, in[0], []int32{in[1], in[2]}},
				Want:   []any{[]int32{f(in[0], in[1], in[2]), in[2]}},
			})
		}
		sass := Instructions(t, extreme, weft.BoundsChecks(false), weft.For(f, int32(0), make([]int32, 2)))
		if !signChange.MatchString(sass) {
			t.Errorf("%s: nothing is negated in\n%s", name, sass)
		}
	}
}

var signChange = regexp.MustCompile(`-U?R\d|IABS`)

func addInsertedComplement(x uint64, low uint32) uint64 {
	flipped := ^int(x)
	word := flipped<<48 + int(low)
	return uint64(max(flipped+flipped+word, math.MinInt+int(low)))
}

func addInsertedComplements(t gpu.Thread, low uint32, x []uint64) {
	x[t.Lane()] = addInsertedComplement(x[t.Lane()], low)
}

func TestInsertedComplement(t *testing.T) {
	t.Parallel()
	const x, low = 0xa4dda9ddd88356b6, 912068013
	Run(t, Case{
		Kernel: addInsertedComplements, Args: []any{uint32(low), []uint64{x}},
		Want: []any{[]uint64{addInsertedComplement(x, low)}},
	})
	WantText(t, Instructions(t, addInsertedComplements), "PRMT")
}
