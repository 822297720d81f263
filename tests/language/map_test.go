package language_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// churnMap grows a map, frees entries and takes them again, and changes it while it ranges over it.
func churnMap(n int) (out [8]int) {
	m := make(map[int]int, n-5)
	for i := range n {
		m[i*i%97] += i
		if i%3 == 0 {
			delete(m, i/2)
		}
	}
	for k, v := range m {
		out[0] += (k + 1) * (v + 7)
	}
	v, ok := m[4]
	out[1], out[2] = len(m), 2*v+oneIf(ok)

	// Each old key comes once, however often the table grows on the way.
	for k := range m {
		if k < 1000 {
			out[3] += k + 1
			m[k+1000], m[k+2000], m[k+3000] = 1, 1, 1
		}
	}
	// A key that is deleted before its turn does not come, so just one of each pair does.
	pairs := maps.Clone(m)
	for k := range pairs {
		out[4]++
		delete(pairs, (k+2000)%4000)
	}
	out[5] = len(m) - len(pairs)
	for range m {
		out[6]++
		clear(m)
	}
	m[4]++
	out[7] = m[4] + 10*len(m) + 100*m[1004]
	return out
}

type paddedKey struct {
	small int8
	_     int16
	on    bool
	name  string
	parts [2]complex64
}

func keysOfAllKinds(x float64) (out [9]int) {
	floats := map[float64]int{0: 1, 1: 2}
	for range 3 {
		floats[x] += 10
	}
	delete(floats, math.NaN())
	for k, v := range floats {
		out[0] += v + 1000*oneIf(k == 0 && math.Signbit(k))
	}
	out[1] = len(floats)
	clear(floats)

	text := "abcabc"
	structs := map[paddedKey]int{{1, 0, true, text[:3], [2]complex64{}}: 5}
	out[2] = structs[paddedKey{small: 1, on: x < 2, name: text[3:], parts: [2]complex64{1: complex(0, float32(x))}}]

	var cells [3]int
	pointers := map[*int]struct{}{&cells[0]: {}, &cells[1]: {}, nil: {}}
	pointers[&cells[oneIf(x > 0)+1]] = struct{}{}
	out[3] = len(pointers) + len(floats)

	anything := map[any]int{}
	for _, k := range []any{x, 0.0, float32(x), nil, 1, int8(1), text[:3], text[3:], &cells, &cells, [1]any{x}, [1]any{1.0}} {
		anything[k]++
	}
	out[4] = 100*len(anything) + 10*anything["abc"] + anything[[1]any{x}]

	// A value that is read is a copy.
	large := map[[40]uint8][50]int{{39: 1}: {49: 7}}
	before := large[[40]uint8{39: 1}]
	large[[40]uint8{39: 1}] = [50]int{49: 8}
	out[5] = 100*before[49] + 10*large[[40]uint8{39: 1}][49] + large[[40]uint8{}][49]

	groups := map[bool]map[string][]int{false: {}, true: {}}
	for i := range 5 {
		inner := groups[float64(i) > x]
		inner[text[i:i+1]] = append(inner[text[i:i+1]], i)
	}
	out[6] = 10*len(groups[true]["a"]) + len(groups[false])
	for _, k := range slices.Sorted(maps.Keys(groups[true])) {
		out[7] = 31*out[7] + digest(k)
	}
	out[8] = oneIf(maps.EqualFunc(groups[true], groups[false], slices.Equal))
	return out
}

func misuseMap(how int) (n int) {
	var none map[any]int
	var key any = how
	if how%2 == 1 {
		key = [1]any{[]int{how}}
	}
	switch how / 2 {
	case 0:
		none[key] = 1 //nolint:staticcheck // it must panic
	case 1:
		delete(none, how)
		clear(none)
		for range none {
			n++
		}
		n += len(none) + none[how] + oneIf(maps.Clone(none) == nil)
	case 2:
		n = map[any]int{4: 9}[key]
	}
	return n
}

var (
	mapCells  [2]int
	byName    = map[string][]int{"one": {1}, "two": {2, 2}}
	byAddress = map[any]int{&mapCells[0]: 3, &mapCells[1]: 4, "five": 5}
	squaresOf = map[int]int{}
)

func init() {
	for i := range 100 {
		squaresOf[i] = i * i
	}
	delete(squaresOf, 3)
}

func readPackageMaps(i int) [4]int {
	own := maps.Clone(squaresOf)
	own[i]++
	return [4]int{len(byName["two"]) + len(byName[""]), byAddress[&mapCells[i&1]] + byAddress["five"], squaresOf[i], own[i]}
}

func TestMaps(t *testing.T) {
	Unary(t, "churn", churnMap, []int{0, 1, 4, 5, 9, 70, 300})
	Unary(t, "keys", keysOfAllKinds, []float64{0, math.Copysign(0, -1), 1, 2.5, math.NaN(), math.Inf(1)}, Large{})
	Unary(t, "misuse", misuseMap, Count(0, 6), Large{})
	Unary(t, "variables", readPackageMaps, []int{0, 3, 7, 99, 100}, Large{})
}

var updatedMap, deletedMap, clearedMap = map[int]int{1: 1}, map[int]int{1: 1}, map[int]int{1: 1}

func readChangedMaps(k int) [3]int { return [3]int{updatedMap[k], deletedMap[k], len(clearedMap)} }

func TestMapsThatTheHostChanges(t *testing.T) {
	updatedMap[1]++
	copied := deletedMap
	delete(copied, 1)
	clear(struct{ m map[int]int }{clearedMap}.m)
	Unary(t, "read", readChangedMaps, []int{0, 1}, Large{})
}

var mapOfKernel = map[int]int{}

func TestSharedMapsAreNotChanged(t *testing.T) {
	t.Parallel()
	Refused(t, func(fn any) error { return weft.JIT(fn).Compile(weft.Simulator()) },
		func(_ gpu.Thread, counts map[int]int) {
			counts[1]++ // want `may change counts, which is a map of the host`
		},
		func(gpu.Thread) {
			delete(mapOfKernel, 1) // want `may change language_test.mapOfKernel`
		},
	)
}
