package host

import (
	"math/bits"
	"strconv"
)

// class is the launches that share a choice.
type class struct {
	device   *Device
	bindings string // see [arguments.key]
	size     string // see [appendSizeClass]
}

// appendSizeClass describes a grid and the memory of the arguments, with sizes rounded up to powers of two:
//
//	Over(2^10,2^9).Threads(32,8,1), bytes 2^21 2^21
//
// Generated code holds these texts, so they must not change. Numbers among the arguments do not count, or a step
// counter would have the kernel timed again and again.
func appendSizeClass(text []byte, grid *gridSizes, regions []region) []byte {
	if grid.inBlocks {
		text = append(text, "Blocks("...)
	} else {
		text = append(text, "Over("...)
	}
	for _, extent := range grid.extent[:grid.dimensions] {
		text = append(appendPower(text, int64(extent)), ',')
	}
	text[len(text)-1] = ')'
	text = appendGridMethods(text, grid)

	text = append(text, ", bytes"...)
	for i := range regions {
		text = appendPower(append(text, ' '), regions[i].size)
	}
	return text
}

// appendGridMethods describes what a grid has besides its extent.
func appendGridMethods(text []byte, grid *gridSizes) []byte {
	if grid.threads[0] != 0 {
		text = append(text, ".Threads("...)
		for _, threads := range grid.threads {
			text = append(strconv.AppendInt(text, int64(threads), 10), ',')
		}
		text[len(text)-1] = ')'
	}
	if grid.shared > 0 {
		text = append(text, ".Shared("...)
		text = append(appendPower(text, int64(grid.shared)), ')')
	}
	if grid.cooperative {
		text = append(text, ".Cooperative()"...)
	}
	return text
}

// appendPower appends the least power of two that is not below n, which is positive.
func appendPower(text []byte, n int64) []byte {
	const digits = "0123456789"
	exponent := bits.Len64(uint64(n - 1))
	if exponent < 10 {
		return append(text, '2', '^', digits[exponent])
	}
	return append(text, '2', '^', digits[exponent/10], digits[exponent%10])
}
