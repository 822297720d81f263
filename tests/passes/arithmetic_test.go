package passes_test

import (
	"math/bits"

	"github.com/weft-gpu/weft/gpu"
)

var arithmeticCases = []passCase{{
	pass: "chain-carries", claim: "a long sum takes one instruction for 32 bits",
	kernel: addLong, holds: hasExactly(sass, 11, `IADD3\.X R|IMAD\.X R`),
}}

func addLong(_ gpu.Thread, x, y *[6]uint64) {
	var carry uint64
	sum, other := *x, *y
	for i := range sum {
		sum[i], carry = bits.Add64(sum[i], other[i], carry)
	}
	*x = sum
}
