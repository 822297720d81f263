package modules_test

import (
	"runtime"
	"testing"

	"example.com/spread/asking"
	"example.com/spread/fast"
	"github.com/zeebo/xxh3"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// This version has assembly and no purego tag, and keeps its secret behind an unsafe.Pointer.
func TestLibraryWithAssembly(t *testing.T) {
	t.Parallel()
	text := Fill(2500, func(i int) byte { return byte(i * i >> 3) })
	var messages [][]byte
	for _, n := range []int{0, 1, 3, 8, 16, 17, 128, 240, 241, 1024, 1025, 2499} { // each way that it has
		messages = append(messages, text[1:][:n])
	}
	hash := func(i int) [3]uint64 {
		var streamed xxh3.Hasher
		_, _ = streamed.Write(messages[i]) // which cannot fail
		return [3]uint64{xxh3.Hash(messages[i]), xxh3.Hash128Seed(messages[i], 7).Hi, streamed.Sum64()}
	}
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		got := make([][3]uint64, len(messages))
		OK(t, dev.Each(len(got), func(i int) { got[i] = hash(i) }))
		Same(t, got, Fill(len(got), hash))
	})
}

func TestFilesOfAnotherProcessor(t *testing.T) {
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		*fast.Cell(2), *fast.Cell(3) = 5, 0
		OK(t, dev.Each(1, func(int) {
			if fast.Order() {
				*fast.Cell(3) = fast.Add(*fast.Cell(2), 64)
			}
		}))
		Same(t, *fast.Cell(3), 69)

		fast.Move(new(1))
		WantError(t, dev.Each(1, func(int) { *fast.Cell(3) = fast.Moved() }), "fast.moving is an unsafe.Pointer")
	})
}

func TestFilesThatWouldMeanSomethingElseAreRefused(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the assembly is for amd64")
	}
	t.Parallel()
	out := make([]int, 1)
	WantError(t, weft.Simulator().Each(1, func(i int) { out[i] = asking.Add(2, 3) }), "has no Go body")
	WantError(t, weft.Simulator().Each(1, func(int) { fast.Clear() }), "cannot compile", "fast.scratch")
}
