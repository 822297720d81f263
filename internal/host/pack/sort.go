package pack

import (
	"cmp"
	"math/bits"
	"slices"
)

// sorted is an object's index, with what is needed of it in the order of addresses. Fetching that would be slow.
type sorted struct {
	address uintptr
	object  int32
	size    uint16 // 0 if it is larger
	flags   flags
}

const (
	digitBits = 11

	// minRadixSort is the count from which sorting by digits is quicker than by comparing.
	minRadixSort = 1 << 10
)

// sortByAddress returns the list in order. It takes linear time, since a launch may have tens of millions of objects.
func sortByAddress(list []sorted) []sorted {
	if len(list) < minRadixSort {
		slices.SortFunc(list, func(a, b sorted) int { return cmp.Compare(a.address, b.address) })
		return list
	}

	var differing uintptr // the bits in which any two addresses differ
	for _, each := range list {
		differing |= each.address ^ list[0].address
	}
	spare := make([]sorted, len(list))
	for differing != 0 {
		shift := bits.TrailingZeros64(uint64(differing))
		differing &^= (1<<digitBits - 1) << shift

		var next [1 << digitBits]int
		for _, each := range list {
			next[each.address>>shift%(1<<digitBits)]++
		}
		total := 0
		for digit, count := range next {
			next[digit] = total
			total += count
		}
		for _, each := range list {
			digit := each.address >> shift % (1 << digitBits)
			spare[next[digit]] = each
			next[digit]++
		}
		list, spare = spare, list
	}
	return list
}
