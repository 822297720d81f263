package outside_test

import (
	"strings"
	"testing"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// The variable is not exported, so the program cannot pass it as an argument.
func TestProblemInAnotherModule(t *testing.T) {
	m := newModule(t, map[string]string{
		"lib/go.mod": "module example.com/lib\n\ngo 1.24\n",
		"lib/lib.go": `package lib

import "github.com/weft-gpu/weft/gpu"

//weft:constant
var count int
func Next() int { count++; return count }

func Kernel(_ gpu.Thread, out *int) { *out = count }
`,
		"main.go": `package main

import (
	"fmt"

	"example.com/lib"
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

func kernel(_ gpu.Thread, out *int) { *out = lib.Next() }

func main() {
	fmt.Println(weft.JIT(kernel).Compile(weft.Simulator()))
	fmt.Println(weft.JIT(lib.Kernel).Compile(weft.Simulator()))
}
`,
	})
	m.write("go.mod", read(t, m.dir, "go.mod")+"require example.com/lib v0.0.0\nreplace example.com/lib => ./lib\n")

	out := Must(m.try(m.dir, "go", "run", "."))(t)
	ofCall, ofKernel, _ := strings.Cut(out, "cannot compile lib.Kernel")
	WantText(t, ofCall,
		"GPU:\nmain.go:11:54: cannot call example.com/lib.Next, because of lib.go:7: package variable lib.count",
		"write a version of your own", "!as an argument")
	WantText(t, ofKernel, "lib.go:9:", "change a copy of this library's code: pass it as an argument")
}
