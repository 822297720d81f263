package each

import (
	"testing"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func TestCostsAtSmallSizes(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		c := &costs{dev: dev}
		c.withoutGPU(100, 1)
		c.waiting(1)
		c.flat(1 << 10)
		c.linked(100)
		OK(t, c.err)
		Same(t, len(c.ratios), 6)
	})
}

func TestDeepCopyKeepsAliasing(t *testing.T) {
	const n = 50
	original := newRing(n)
	copies := map[*node]*node{}
	for p, q := original, deepCopy(original); copies[p] == nil; p, q = p.next, q.next {
		copies[p] = q
	}
	Same(t, len(copies), n)
	for p, q := range copies {
		if p == q || q.value != p.value || q.next != copies[p.next] || q.other != copies[p.other] {
			t.Fatalf("node %d is not copied as it was", p.value)
		}
	}
}
