//go:build unix

package host_test

import (
	"errors"
	"syscall"
	"testing"
	"unsafe"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func TestPinCopiesOutsideTheHeap(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		const n = 10_000
		for range 2 { // the second mapping is likely to have the address of the first
			memory := Must(syscall.Mmap(-1, 0, 8*n, syscall.PROT_READ|syscall.PROT_WRITE,
				syscall.MAP_ANON|syscall.MAP_PRIVATE))(t)
			data := unsafe.Slice((*int)(unsafe.Pointer(&memory[0])), n)
			b := Must(weft.Pin(dev, data))(t)
			wantPinned(t, dev, data)
			OK(t, errors.Join(b.Free(), syscall.Munmap(memory)))
		}
	})
}
