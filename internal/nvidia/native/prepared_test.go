//go:build linux

package native

import (
	"strings"
	"testing"
	"unsafe"
)

// These are on the heap, as a prepared call needs.
var (
	printed = make([]byte, 64)
	format  = CString("%ld %ld %ld %ld %ld %ld %ld %ld")
	call    = new(Prepared)
)

// The C library's snprintf takes any number of arguments, and shows each in its place.
func TestPreparedPassesAllArguments(t *testing.T) {
	libc, err := Open("libc.so.6")
	if err != nil {
		t.Skip(err)
	}
	call.Func = libc.Find("snprintf")
	call.Args = [...]uintptr{
		uintptr(unsafe.Pointer(&printed[0])), uintptr(len(printed)), uintptr(unsafe.Pointer(format)),
		4, 5, 6, 7, 8, 9, 10, 1 << 40,
	}
	const want = "4 5 6 7 8 9 10 1099511627776"
	length := call.Call()
	if got, _, _ := strings.Cut(string(printed), "\x00"); got != want || int(length) != len(want) {
		t.Errorf("got %q and the length %d, want %q", got, length, want)
	}
}
