package passes_test

import (
	"math"
	"testing"

	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// The wrong results would show only on a GPU, where tests/language looks for them.
// These cases look for the wrong instruction, or for its remedy.
var errataCases = []passCase{{
	pass: "keep-wrapping-loops-rolled", claim: "the assembler may not unroll a loop that ends by wrapping",
	kernel: fallUntilWrap, holds: has(ptx, `"nounroll"`),
}, {
	pass: "mark-read-only-loads", claim: "a load that may be from written memory does not take the read-only cache",
	kernel: readEither, holds: lacks(ptx, `ld\.global\.nc\.u32`),
}, {
	pass: "mark-read-only-loads", claim: "nor does it if the stores to the other memory turn out dead",
	kernel: readEitherAfterDeadStore, holds: lacks(ptx, `ld\.global\.nc\.u32`),
}, {
	pass: "forget-stored-noalias", claim: "a store through a slice is seen through another load of that slice",
	kernel: storeThroughBoth, holds: has(ptx, `ld\.u32`),
}, {
	pass: "fence-negations", claim: "a float argument is negated as a float",
	kernel: signOfNegated, holds: has(sass, `FADD[^\n]*-(UR|R|c\[)`),
}, {
	pass: "fence-negations", claim: "the assembler cannot carry a negation into libdevice's test of a sign",
	kernel: angleOfNegated, holds: has(sass, `PRMT`),
}, {
	pass: "hide-float-comparisons", claim: "a choice that keeps the sign of zero is no minimum",
	kernel: keepNegative, holds: lacks(ptx, `min\.f32`),
}}

func fallUntilWrap(_ gpu.Thread, i, bound uint32, out *uint32) {
	var sum uint32
	for again := true; again; again = i < bound {
		sum = sum*sum + i
		i--
	}
	*out = sum
}

func readEither(t gpu.Thread, n int, in, out *[64]int32) {
	lane := t.Lane()
	out[n&63] = 5
	from := &out[lane]
	if lane == n {
		from = &in[lane]
	}
	out[32+lane] = *from
}

func readEitherAfterDeadStore(t gpu.Thread, n int, in, out *[64]int32) {
	if n<<1&1 == 1 {
		in[1] = 3
	}
	readEither(t, n, in, out)
}

type counted struct {
	n     int32
	owner *float32
}

func storeThroughBoth(_ gpu.Thread, j, k int, rows [][]counted, owner *float32, out *int32) {
	rows[j][0].owner, *owner = owner, 1
	first, second := rows[j], rows[j]
	first[j].n = 1
	second[k].n = 2
	*out = first[j].n
}

func signOfNegated(_ gpu.Thread, x float32, out *int32) {
	verdict := int32(123)
	if int32(math.Float32bits(-x)) < 0 {
		verdict = 456
	}
	*out = verdict
}

func angleOfNegated(_ gpu.Thread, x, y float32, out *float32) { *out = gpu.Atan2(-y, -x) }

func keepNegative(_ gpu.Thread, x *float32) {
	var kept float32
	if *x < 0 {
		kept = *x
	}
	*x = kept
}

func negateInt16(_ gpu.Thread, x *int16, out *int64) { *out = int64(-*x) }

func greatestOfThree(_ gpu.Thread, a int32, x *[2]int32) { x[0] = max(-a, x[0], x[1]) }

func clampToUnit(_ gpu.Thread, x *float32) {
	v := *x
	if !(v < 1) {
		v = 1
	}
	*x = max(v, 0)
}

// The mending of PTX is no row of the table, and cannot be switched off. Each kernel needs one of its remedies,
// which alone use the register %weft0.
func TestPTXIsMended(t *testing.T) {
	for _, c := range []struct {
		kernel any
		remedy string
	}{
		{negateInt16, "cvt.s32.s16 %weft0"},
		{greatestOfThree, "prmt.b32 %weft"},
		{clampToUnit, "prmt.b32 %weft0"},
	} {
		WantText(t, PTX(t, c.kernel), c.remedy)
	}
	WantText(t, PTX(t, increment), "!%weft")
}
