package pack

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

// nothingOutside is the host of a device that has no memory but the piece.
type nothingOutside struct{ Outside }

func (nothingOutside) Mapped([]byte) (uint64, bool) { return 0, false }
func (nothingOutside) Mirrors() []*Mirror           { return nil }

// piece is a device's memory that lies on the host, so that the copy can be read as Go values.
type piece []uint64

func (m piece) base() uint64 { return uint64(uintptr(unsafe.Pointer(&m[0]))) }

func (m piece) Upload(address uint64, host []byte) error {
	copy(bytesAt(unsafe.Pointer(&m[0]), int64(8*len(m)))[address-m.base():], host)
	return nil
}

func (m piece) Download([]byte, uint64) error { return nil }

// packed returns a copy of all that root leads to, and the mirror that it is made from.
func packed[T any](t testing.TB, root *T) (*T, *Packer) {
	m, err := NewMirror(root, nothingOutside{}, false)
	if err != nil {
		t.Fatal(err)
	}
	memory, p := make(piece, m.Size()/8+1), m.packed
	p.Frame = slices.Clone(p.Frame)
	if err := p.Send(memory.base(), memory); err != nil {
		t.Fatal(err)
	}
	return (*T)(unsafe.Add(unsafe.Pointer(&memory[0]), p.word(8)-memory.base())), p
}

type node struct {
	value       int
	next, other *node
}

func ring(n int) *node {
	random, nodes := rand.New(rand.NewPCG(1, 2)), make([]*node, n)
	for i := range nodes {
		nodes[i] = &node{value: i}
	}
	for i, p := range nodes {
		p.next, p.other = nodes[(i+1)%n], nodes[random.IntN(n)]
	}
	return nodes[0]
}

// So many objects are sorted by digits, and copied by several goroutines.
func TestLargeGraph(t *testing.T) {
	const n = 4 * minParallel
	original := ring(n)
	first, p := packed(t, original)
	if want := int64(n * unsafe.Sizeof(node{})); p.Size() > want+vectorAlignment {
		t.Errorf("the copy takes %d bytes, want %d", p.Size(), want)
	}

	copied := first
	for range n {
		if copied == original || copied.value != original.value || copied.other.value != original.other.value {
			t.Fatalf("node %d differs", original.value)
		}
		copied, original = copied.next, original.next
	}
	if copied != first {
		t.Error("the ring is not closed")
	}
}

func TestSlicesOfOneArrayAreScannedOnce(t *testing.T) {
	const n = 2000
	all, tails := make([]*int, n), make([][]*int, n)
	for i := range all {
		all[i], tails[i] = new(i), all[i:]
	}
	copied, p := packed(t, &tails)
	if p.Links() > 4*n {
		t.Errorf("%d links have been followed for %d elements", p.Links(), n)
	}
	for i, tail := range *copied {
		if *tail[0] != i || &tail[len(tail)-1] != &(*copied)[0][n-1] {
			t.Fatalf("tail %d is wrong", i)
		}
	}
}

func TestOnlyChangedBytesAreStored(t *testing.T) {
	host, sent, left := []byte("HOST-OWN-BYTES-HERE"), []byte("0000000000000000000"), []byte("0a000000bcdefghi00j")
	storeChanged(host, sent, left)
	if want := "HaST-OWNbcdefghiERj"; string(host) != want {
		t.Errorf("got %s, want %s", host, want)
	}
}

func BenchmarkMillionObjects(b *testing.B) {
	root := ring(1_000_000)
	for b.Loop() {
		packed(b, root)
	}
}
