package language_test

import (
	"testing"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

type chainLink struct {
	next *chainLink
	ref  *int
}

//weft:noinline
func (l *chainLink) dropNext() { l.next = l.next.next }

//weft:noinline
func (l *chainLink) handDown() { l.next.next.ref = l.next.ref }

// In these two, n gets into kept only because a callee moves a pointer within what it is given.

//weft:noinline
func keepAfterDrop(kept *chainLink, n int) {
	head := chainLink{next: &chainLink{next: kept}}
	head.dropNext()
	head.next.ref = &n
}

//weft:noinline
func keepByHandingDown(kept *chainLink, n int) {
	head := chainLink{next: &chainLink{next: kept, ref: &n}}
	head.handDown()
}

func TestPointersThatACalleeMoves(t *testing.T) {
	t.Parallel()
	for name, f := range map[string]func(int) int{
		"to the argument": func(n int) int {
			var first, second chainLink
			keepAfterDrop(&first, n)
			keepAfterDrop(&second, -n)
			return *first.ref*3 + *second.ref
		},
		"behind the argument": func(n int) int {
			var first, second chainLink
			keepByHandingDown(&first, n)
			keepByHandingDown(&second, -n)
			return *first.ref*3 + *second.ref
		},
	} {
		Unary(t, name, f, []int{1, 70}, Large{})
	}
}
