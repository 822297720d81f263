package loops_test

import "testing"

// In these tests the host's data points into a struct, and the loop assigns another struct to it as a whole.

type shelf struct {
	items []int
	slots [2]*int
}

func TestFieldAssignedWithItsStruct(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		shelves := []shelf{{items: []int{1}}, {items: []int{2, 3}}}
		first, got := []*[]int{&shelves[0].items}, make([]int, 1)
		each(1, func(i int) {
			shelves[i], shelves[i+1] = shelves[i+1], shelves[i]
			got[i] = (*first[i])[1]
			(*first[i])[0] = 7
		})
		return [][]int{got, shelves[0].items, shelves[1].items}
	})
}

func TestFieldReslicedThroughPointer(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		all := []int{2, 3, 4, 5}
		shelves := []shelf{{items: []int{1}}, {items: all[:1]}}
		first := []*[]int{&shelves[0].items}
		each(1, func(i int) {
			n := shelves[i+1].items[0]
			shelves[i] = shelves[i+1]
			(*first[i])[:4][3] += n
		})
		return all
	})
}

func TestArrayCopiedWithItsStruct(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		x := []int{1, 2}
		shelves := []shelf{{slots: [2]*int{&x[0]}}, {slots: [2]*int{&x[1]}}}
		slots := shelves[0].slots[:]
		each(1, func(i int) {
			copy(shelves, shelves[1:])
			*slots[i] += 10
		})
		return x
	})
}
