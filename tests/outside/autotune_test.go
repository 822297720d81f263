package outside_test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weft-gpu/weft/internal/store/shipped"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

const autotunedMain = `package main

import (
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

func apply[T any](t gpu.Thread, f func(T) T, x []T) {
	if i := t.Global().X; i < len(x) {
		x[i] = f(x[i])
	}
}

var strided = weft.JIT(func(t gpu.Thread, f func(int32) int32, x []int32) {
	for i := range t.Stride(len(x)) {
		x[i] = f(x[i])
	}
})

const unrelated = 2

// A running program reads this function to find apply[T], and weft gen does not.
func tuned[T any](others ...weft.Candidate) *weft.Kernel {
	return weft.Autotune(weft.JIT(apply[T], weft.MaxThreads(512*unrelated)), others...)
}

var kernel = tuned[int32](weft.Candidate{Kernel: strided, Grid: half})

func half(extent gpu.Dim) weft.Grid { return weft.Over(extent.X / 2) }

func launch(n int) {
	x := make([]int32, n)
	err := kernel.Launch(weft.Over(n), func(v int32) int32 { return v + 7 }, x)
	choices := kernel.Choices()
	fmt.Println(n, err, choices[len(choices)-1], "\nlast:", x[n-1])
}

func main() {
	launch(1000)
}
`

func TestChoicesAreShipped(t *testing.T) {
	NeedToolkit(t)
	m := newModule(t, map[string]string{"main.go": autotunedMain})
	m.env = append(m.env, StandInDriver(t)...)
	m.want("(timed)", "env", "WEFT_AUTOTUNE="+shipped.ChoicesFile, "go", "run", ".")

	// Nothing takes time on the stand-in, so the default has won. Let another win.
	choices := Must(shipped.ReadChoices(filepath.Join(m.dir, shipped.ChoicesFile)))(t)
	block := [3]int{64, 1, 1}
	choices[0].Winner, choices[0].MaxRegisters, choices[0].Threads, choices[0].Block = 1, 24, block, block
	m.write(shipped.ChoicesFile, string(Must(json.Marshal(choices))(t)))

	m.edit("main.go", "\tlaunch(1000)", "\tlaunch(5000)\n\tlaunch(900)") // which is no reason to time again
	m.want("", tool(t), "gen", "-arch=sm_90")
	kernels := Must(shipped.Decode([]byte(read(t, m.dir, shipped.DataFile))))(t).Kernels
	Same(t, len(kernels), 3)
	winner := kernels[2].Variants[0]
	Same(t, []any{kernels[2].Options.MaxRegisters, winner.Assumes.Block}, []any{24, block})

	image := filepath.Join(t.TempDir(), "image")
	m.env = append(m.env, "DRIVER_IMAGE="+image)
	m.runAlone("900 <nil> stand-in 0, Over(2^10), bytes 2^12 (generated)",
		"5000 <nil> stand-in 0, Over(2^13), bytes 2^15: the default, as the generated code has no choice")
	isLoaded := func(v shipped.Variant) bool { return bytes.HasPrefix(v.Image, []byte(read(t, image))) }
	Same(t, slices.IndexFunc(kernels[2].Variants, isLoaded), 0)

	m.want("", tool(t), "gen", "-check")
	m.edit(shipped.ChoicesFile, `"stand-in 0"`, `"another"`)
	m.wantFailure([]string{tool(t), "gen", "-check"}, "has other choices in weft_choices.json")
	m.edit("main.go", "v + 7", "v + 8")
	m.wantFailure([]string{tool(t), "gen", "-check"}, "the choices for main.apply[int32] in weft_choices.json")
}

func TestChoicesAreShippedToAGPU(t *testing.T) {
	arch := GPU(t).Properties().Arch
	m := newModule(t, map[string]string{"main.go": autotunedMain})
	m.want("(timed)", "env", "WEFT_AUTOTUNE="+shipped.ChoicesFile, "go", "run", ".")
	m.want("", tool(t), "gen", "-arch="+arch)
	m.runAlone("1000 <nil>", "(generated)", "last: 7")
}

func TestVetFollowsAutotune(t *testing.T) {
	m := newModule(t, map[string]string{"main.go": autotunedMain + `
func other(gpu.Thread, []int32) {}

func chatty(_ gpu.Thread, f func(int32) int32, _ []int32) { go f(0) }

func mistakes() {
	weft.Autotune(strided, weft.Candidate{Kernel: weft.JIT(other)})
	kernel.Launch(weft.Over(1), nil, []int64{})

	candidates := append([]weft.Candidate{{Threads: []int{64}}}, weft.Candidate{Kernel: weft.JIT(chatty)})
	weft.Autotune(strided, candidates...).Launch(weft.Over(1), func(v int32) int32 { return v }, []int32{})
}
`})
	m.wantFailure([]string{tool(t), "vet"},
		"the candidate other has other parameters than", "the argument has type []int64", "in kernel chatty:")
}
