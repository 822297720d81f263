package diag_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/gpu/diag"
)

func ExampleTrace() {
	kernel := weft.JIT(func(t gpu.Thread, n int) {
		if t.Global().X == 37 {
			diag.Trace(t, diag.Loop, "%d trips", n)
			diag.Trace(t, diag.Memory, "this is not compiled in")
		}
	}, weft.Trace(diag.Loop))
	if err := kernel.Launch(weft.Over(64), 3); err != nil {
		log.Fatal(err)
	}
	// Output: <b  0, t   37, w  1, l  5> 3 trips
}

func ExampleAssert() {
	kernel := weft.JIT(func(t gpu.Thread, step float32) {
		diag.Assert(t, diag.AssertSafety, step > 0, "the step is %v", step)
	}, weft.Assertions(diag.AssertSafety))
	if p, ok := errors.AsType[*weft.PanicError](kernel.Launch(weft.Over(1), -0.5)); ok {
		fmt.Println(p.Message)
	}
	// Output: assertion failed: the step is -0.5
}
