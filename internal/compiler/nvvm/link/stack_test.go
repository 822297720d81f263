package link

import (
	"fmt"
	"testing"
)

func TestStackToReserve(t *testing.T) {
	assembled := func(own, callee int, total string) string {
		const frame = "ptxas info    : Function properties for %s\n" +
			"ptxas         .     %d bytes stack frame, 0 bytes spill stores\n"
		const usage = "ptxas info    : Used 24 registers, used 0 barriers%s\n"
		return fmt.Sprintf(frame+usage+frame, "kernel", own, total, "f", callee)
	}
	cumulative := func(n int) string { return fmt.Sprintf(", %d bytes cumulative stack size", n) }
	const linked = "info    : used 64 registers, used 0 barriers, 400 stack, 0 bytes smem\n"
	const warning = "warning : Stack size for entry function 'kernel' cannot be statically determined\n"
	for name, c := range map[string]struct {
		log        string
		goRecurses bool
		want       int
	}{
		"no frames":          {assembled(0, 0, ""), false, 0},
		"frames counted":     {assembled(400, 300, cumulative(700)), false, 0},
		"frames left out":    {assembled(400, 300, cumulative(400)), false, 8000 + 400 + 2*300 + 1024},
		"no total":           {assembled(0, 300, ""), false, 8000 + 2*300 + 1024},
		"dropped by linker":  {assembled(400, 300, "") + linked, false, 0},
		"linker cannot tell": {assembled(400, 300, "") + warning + linked, false, 8000 + 400 + 2*300 + 1024},
		"recursion in Go":    {assembled(0, 0, ""), true, 8000 + 1024},
	} {
		if got := stackToReserve(c.log, "kernel", c.goRecurses, 8000); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
