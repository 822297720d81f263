package language_test

import (
	"testing"
	"unsafe"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

type embeddedPair struct{ a, b int32 }

type afterValue[T any] struct {
	first T
	embeddedPair
}

func offsetsIn[T any](first T) [2]uintptr {
	x := &afterValue[T]{first: first}
	return [2]uintptr{unsafe.Offsetof(x.b), unsafe.Offsetof(x.embeddedPair.a)} //nolint:staticcheck // they differ
}

func TestOffsetOfPromotedField(t *testing.T) {
	t.Parallel()
	Unary(t, "generic", func(x int64) [2]uintptr { return offsetsIn(x) }, []int64{1})
}
