package device_test

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// These tests are of loops whose checks are put off or tested ahead.

// far is an index at which a load finds no memory.
const far = 1 << 44

func resetAndCount(_ gpu.Thread, table *[16]int32, keys []int, counts []int32) {
	for i := range keys {
		j := keys[i]
		if uint(j) >= 16 {
			keys[i] = 0
			j = 0
		}
		gpu.AtomicAdd(&counts[table[j]], 1)
	}
}

// Once a check has failed, later trips write nothing. What the if does to the index must still happen.
func TestIfThatWritesStillBoundsAnIndex(t *testing.T) {
	compareCrowded(t, resetAndCount, func() (weft.Grid, []any) {
		return One, []any{&[16]int32{1: 100}, []int{0, 1, far, far, 2}, make([]int32, 4)}
	})
}

// In each of these, only the check would make the test against 255 needless.

func cursorWithMin(_ gpu.Thread, table *[256]int32, limits []uint8, step uint32, out []int32) {
	var row [256]int8
	i, sum := 0, int32(0)
	for k := range limits {
		sum += table[i]
		next := i + int(step)
		_ = row[:limits[k]][next]
		i = min(next, 255)
	}
	out[0] = sum
}

func cursorWithIf(_ gpu.Thread, table *[256]int32, limits []uint8, step uint32, out []int32) {
	var row [256]int8
	i, sum := 0, int32(0)
	for k := range limits {
		sum += table[i]
		i += int(step)
		_ = row[:limits[k]][i]
		if i > 255 {
			i = int(limits[k])
		}
	}
	out[0] = sum
}

func cursorWithBreak(_ gpu.Thread, table *[256]uint8, limits []uint8, step uint32, out []int32) {
	var row [256]int8
	i := 0
	for k := range limits {
		limit := table[i]
		i += int(step)
		_ = row[:limit][i]
		out[k] = int32(limit)
		if i > 255 {
			break
		}
	}
}

// The next trip may load before a check of this one is tested. Its index must be in range all the same.
func TestCounterKeepsItsBoundsAfterAFailedCheck(t *testing.T) {
	for _, c := range []struct {
		name          string
		kernel, table any
	}{
		{"min", cursorWithMin, new([256]int32)},
		{"if", cursorWithIf, new([256]int32)},
		{"break", cursorWithBreak, new([256]uint8)},
	} {
		t.Run(c.name, func(t *testing.T) {
			compareCrowded(t, c.kernel, func() (weft.Grid, []any) {
				return One, []any{c.table, make([]uint8, 4000), uint32(1 << 31), make([]int32, 4000)}
			})
		})
	}
}

func moveWindow(_ gpu.Thread, s []uint8, from, to int, out []int32) {
	for k := range out {
		size := s[0]
		out[k] = int32(size)
		s = s[:size:size][from:to:to]
	}
}

// A slice that one trip hands to the next may be read only once its bounds have been checked.
func TestSliceIsNotReadAheadOfItsChecks(t *testing.T) {
	compareCrowded(t, moveWindow, func() (weft.Grid, []any) {
		return One, []any{make([]uint8, 64), far, far + 4, make([]int32, 40)}
	})
}
