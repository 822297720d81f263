package library_test

import (
	"os"
	"reflect"
	"testing"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func TestPanicIfUnsupported(t *testing.T) {
	t.Parallel()
	done, ways, out := make(chan int, 1), []int{0}, []int{0}
	body := func(i int) {
		switch ways[i] {
		case 1:
			out[i] = os.Getpid()
		case 2:
			out[i] = reflect.ValueOf(ways).Len()
		case 3:
			go func() {}()
		case 4:
			done <- i
		default:
			out[i] = 42
		}
	}
	option := weft.PanicIfUnsupported(true)
	reasons := []string{"os.Getpid needs", "reflect.ValueOf needs", "go statement", "channels need"}
	WantText(t, Must(Code(t, body, option).Unsupported())(t), append(reasons, "unsupported_test.go:18: ")...)

	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		WantError(t, dev.Each(1, body), "cannot compile")
		ways[0], out[0] = 0, 0
		OK(t, dev.Each(1, body, option))
		Same(t, out[0], 42)
		if dev == weft.Simulator() {
			return // which runs the Go as it is
		}
		for i, reason := range reasons {
			ways[0] = i + 1
			WantError(t, dev.Each(1, body, option), "not supported on a GPU: ", reason)
		}
	})
}
