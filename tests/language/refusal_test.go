package language_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func everythingWrong(_ gpu.Thread, out []int) {
	counts := make(chan int) // want `channels need the Go scheduler`
	out[0] = <-counts        // want `channels need the Go scheduler`
	go fibonacci(1)          // want `go statement`
	out[1] = deepDown()
	_ = os.Getpid()          // want `os.Getpid needs the Go runtime`
	_, _ = fmt.Scan(&out[3]) // want `fmt.Scan needs the Go runtime`
}

func deepDown() int { return sending() }

func sending() int {
	return <-make(chan int) // want `channels need the Go scheduler.* < sending < deepDown < everythingWrong$`
}

func badShared(t gpu.Thread) {
	gpu.Shared[[4]struct{ name string }](t)       // want `shared memory cannot hold .*string is not plain data`
	gpu.Shared[[4]map[int]int](t)                 // want `map\[int\]int is not plain data`
	gpu.Shared[[4]any](t)                         // want `interface \{\} is not plain data`
	gpu.DynamicShared[*int](t)                    // want `\*int is not plain data`
	_, _ = gpu.Shared[int](t), gpu.Shared[int](t) // want `on one line`
}

//weft:constant
var tooLarge [1 << 15]float32

//weft:constant
var notConstant int

var done = make(chan bool)

func badVariables(_ gpu.Thread, x []int) { // want `language_test.done is a channel`
	x[0] = int(tooLarge[x[0]]) // want `constant memory to 131072 bytes, and the limit is 65536`
	notConstant = x[1]         // want `notConstant is written at refusal_test.go:\d+, so a kernel could see a stale value`
	x[2] = len(os.Args)        // want `os.Args is set by the Go runtime or the linker`
	if done != nil {
		x[3]++
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	Refused(t, func(fn any) error { return weft.JIT(fn).Compile(weft.Simulator()) },
		everythingWrong, badShared, badVariables,
		func(gpu.Thread, chan int) {}, // want `cannot be passed to a GPU`
	)
}
