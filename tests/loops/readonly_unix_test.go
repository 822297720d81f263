//go:build unix

package loops_test

import (
	"syscall"
	"testing"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// The weights have the type of what the loop writes, but storing to them would fault.
func TestReadOnlyMemory(t *testing.T) {
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		const size = 5 << 20 // more than comes back at a time
		weights := Must(syscall.Mmap(-1, 0, size, syscall.PROT_READ, syscall.MAP_ANON|syscall.MAP_PRIVATE))(t)
		defer func() { OK(t, syscall.Munmap(weights)) }()

		out := make([]byte, size)
		tensors := [][]byte{weights, out, weights[:100]}
		step := func(i int) { tensors[2*i+1][size-1] += tensors[i][5] + tensors[i+2][5] + 1 }
		OK(t, dev.Each(1, step))
		Same(t, out[size-2:], []byte{0, 1})

		m := Must(weft.NewMirror(dev, tensors))(t)
		OK(t, dev.Each(1, step))
		OK(t, m.Fetch())
		OK(t, m.Free())
		Same(t, out[size-2:], []byte{0, 2})
	})
}
