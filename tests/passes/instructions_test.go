package passes_test

import (
	"math/bits"
	"testing"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// The GPU has one instruction for each of these, which libNVVM does not find from their Go bodies.
func TestFunctionsOfBitsAreOneInstruction(t *testing.T) {
	for name, c := range map[string]passCase{
		"ReverseBytes32": {kernel: bits.ReverseBytes32, holds: hasExactly(ptx, 1, `prmt|sh[lr]\.`)},
		"ReverseBytes64": {kernel: bits.ReverseBytes64, holds: hasExactly(ptx, 2, `prmt|sh[lr]\.`)},
		"RotateLeft32":   {kernel: bits.RotateLeft32, holds: hasExactly(ptx, 1, `shf\.l\.wrap|sh[lr]\.|selp`)},
		"RotateLeft16":   {kernel: bits.RotateLeft16, holds: hasExactly(ptx, 1, `shf\.l\.wrap|sh[lr]\.|selp`)},
		"Reverse16":      {kernel: bits.Reverse16, holds: hasExactly(ptx, 1, `brev`)},
	} {
		t.Run(name, func(t *testing.T) {
			if holds, seen := c.holds(t, c); !holds {
				t.Error(seen)
			}
		})
	}
}

func TestCountOfBitsIsSmall(t *testing.T) {
	lookUp := func(table [33]int32, x uint32) int32 { return table[bits.OnesCount32(x)] + table[bits.Len32(x)] }
	WantText(t, checks(t, passCase{kernel: lookUp}), "!index out of range")

	tooShort := func(table [32]int32, x uint32) int32 { return table[bits.TrailingZeros32(x)] }
	WantText(t, checks(t, passCase{kernel: tooShort}), "index out of range")
}

// The Go bodies divide twice in 64 bits, which the GPU has no instruction for either.
func TestLongDivisionIsOneRoutine(t *testing.T) {
	for _, kernel := range []any{bits.Div64, bits.Rem64} {
		WantText(t, PTX(t, kernel), "!div.u64", "!rem.u64", "!.extern .func")
	}
}
