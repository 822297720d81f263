// Command saxpy is the README's first program, with its kernel compiled ahead of time.
package main

import (
	"fmt"
	"log"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

func saxpy(t gpu.Thread, a float32, x, y []float32) {
	if i := t.Global().X; i < len(y) {
		y[i] += a * x[i]
	}
}

//go:generate go run github.com/weft-gpu/weft/cmd/weft gen

var saxpyKernel = weft.JIT(saxpy)

func main() {
	x, y := []float32{1, 2, 3}, []float32{10, 20, 30}
	if err := saxpyKernel.Launch(weft.Over(len(y)), 2, x, y); err != nil {
		log.Fatal(err)
	}
	fmt.Println(y) // [12 24 36]
}
