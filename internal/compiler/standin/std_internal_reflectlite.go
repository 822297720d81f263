//go:build ignore

package reflectlite

// Package sort needs only the length of a slice, and a way to swap its elements.

type Value struct{ slice any }

// length returns the length of x, and panics if that is not a slice.
func length(x any) int

// swap exchanges two elements of the slice x. It does not check the indices.
func swap(x any, i, j int)

func ValueOf(x any) Value { return Value{x} }

func (v Value) Len() int { return length(v.slice) }

func Swapper(x any) func(i, j int) {
	n := uint(length(x))
	return func(i, j int) {
		if uint(i) >= n || uint(j) >= n {
			panic("reflect: slice index out of range")
		}
		swap(x, i, j)
	}
}
