package outside_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/store/shipped"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

var binaries string

func TestMain(m *testing.M) {
	binaries, _ = os.MkdirTemp("", "weft-test-")
	defer os.RemoveAll(binaries)
	m.Run()
}

var buildTool = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", binaries, filepath.Join(checkout, "cmd/weft")).CombinedOutput()
})

func tool(t *testing.T) string {
	if out, err := buildTool(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(binaries, "weft")
}

// fixture returns a module with the program in testdata/shipped, and what format 1 of weft gen made of it.
func fixture(t *testing.T) *module {
	m := newModule(t, nil)
	OK(t, os.CopyFS(m.dir, os.DirFS("testdata/shipped")))
	return m
}

const fixtureOutput = "[13 14] 10 [1.5] 720 [1 2 3] index out of range [9] with length 2 example.com/app/lib/lib.go"

// runAlone builds without the compiler, and runs the program where it finds neither source, nor Go, nor a toolkit.
func (m *module) runAlone(texts ...string) {
	m.Helper()
	app := filepath.Join(m.TempDir(), "app")
	m.want("", "go", "build", "-trimpath", "-tags=weft_nojit", "-o", app)
	out, _ := m.try(filepath.Dir(app), "env", "PATH=/nowhere", "CUDA_HOME=/nowhere", app)
	WantText(m, out, texts...)
}

func TestFormat1StillRuns(t *testing.T) {
	m := fixture(t)
	m.runAlone(fixtureOutput, "all generated", "!stale")
	dependencies := Must(m.try(m.dir, "go", "list", "-deps", "-tags=weft_nojit"))(t)
	WantText(t, dependencies, "!golang.org/x/tools", "!go/types", "!internal/compiler")
}

// Machine code in users' files expects these layouts.
func TestFormat1Layouts(t *testing.T) {
	var c record.Context
	var r record.Report
	Same(t, []uintptr{unsafe.Offsetof(c.Halt), unsafe.Offsetof(c.Report), unsafe.Sizeof(c)}, []uintptr{48, 56, 80})
	Same(t, []uintptr{unsafe.Offsetof(r.Sites), unsafe.Sizeof(r)}, []uintptr{64, 4560})
	Same(t, []uintptr{record.Tracing, record.NextLaunch}, []uintptr{1 << 23, 1 << 24})

	bundle := Must(shipped.Decode([]byte(read(t, "testdata/shipped", shipped.DataFile))))(t)
	chosen := map[string]string{ // the variant's architecture, and whether it is PTX
		"sm_80": "sm_80 false", "sm_86": "sm_80 false", "sm_90": "sm_80 true", "sm_120": "sm_80 true",
	}
	for arch, want := range chosen {
		v := bundle.Kernels[0].Choose(abi.Launch{}, nil, arch)
		Same(t, fmt.Sprint(v.Arch, " ", v.IsPTX), want)
	}
	Same(t, bundle.Kernels[0].Choose(abi.Usual, nil, "sm_75") == nil, true)
	_, err := shipped.Decode(fmt.Appendf(nil, "weft kernels, format %d\n", shipped.Version+1))
	WantError(t, err, "upgrade Weft")
	_, err = shipped.Decode([]byte(read(t, "testdata/shipped", shipped.DataFile)[:999]))
	WantError(t, err, "damaged")
}

func TestALaterPlanIsNotRun(t *testing.T) {
	m := fixture(t)
	bundle := Must(shipped.Decode([]byte(read(t, m.dir, shipped.DataFile))))(t)
	for _, k := range bundle.Kernels {
		k.PlanVersion = abi.PlanVersion + 1
	}
	m.write(shipped.DataFile, string(Must(bundle.Encode())(t)))

	m.runAlone(fmt.Sprint("takes its arguments by plan ", abi.PlanVersion+1), "upgrade Weft", "!all generated")
	m.wantFailure([]string{tool(t), "gen", "-check"}, "upgrade Weft")
}

func TestGenerate(t *testing.T) {
	NeedToolkit(t)
	m, weft := fixture(t), tool(t)
	OK(t, os.Remove(filepath.Join(m.dir, shipped.DataFile)))
	m.wantFailure([]string{weft, "gen", "-check"}, "stale")
	m.want("", weft, "gen", "-arch=sm_90")
	m.want("", weft, "gen", "-check")
	m.runAlone(fixtureOutput, "all generated")
	for _, k := range Must(shipped.Decode([]byte(read(t, m.dir, shipped.DataFile))))(t).Kernels {
		Same(t, k.PlanVersion, abi.PlanVersion)
	}

	m.write("main.go", read(t, m.dir, "main.go")+"\nfunc unrelated() {}\n")
	m.want("", weft, "gen", "-check")
	for _, edit := range [][3]string{
		{"lib/lib.go", "Step = 1", "Step = 2"},
		{"lib/lib.go", "{10, 11}", "{10, 12}"},
		{"main.go", "n * factorial", "n + factorial"},
		{"main.go", "FMA(false)", "FMA(true)"},
		{"half.h", "0.5f", "0.25f"},
		{"main.go", "scale[int64]", "scale[int32]"},
	} {
		m.edit(edit[0], edit[1], edit[2])
		m.wantFailure([]string{weft, "gen", "-check"}, "stale")
		m.edit(edit[0], edit[2], edit[1])
	}

	m.edit("lib/lib.go", "Step = 1", "Step = 2")
	m.runAlone("stale, as lib/lib.go has changed", "!"+fixtureOutput)
	out := Must(m.try(m.dir, "go", "run", "."))(t) // the compiler takes over
	WantText(t, out, "stale, as lib/lib.go has changed", "[14 15]")
}

func TestGenerateNamesAFunctionThatIsDeclaredTwice(t *testing.T) {
	m := newModule(t, map[string]string{"main.go": `package main

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

func kernel(gpu.Thread) {}
func kernel(gpu.Thread) {}

func main() { weft.JIT(kernel) }
`})
	m.wantFailure([]string{tool(t), "gen", "-check"}, "main.go:9:6: kernel redeclared")
}

func TestCommittedCodeIsFresh(t *testing.T) {
	m := &module{T: t, dir: checkout}
	for _, dir := range []string{"./examples/saxpy", "./examples/mandelbrot", "./cmd/weft"} {
		m.want("", tool(t), "gen", "-check", dir)
	}
}

func TestInspectCommand(t *testing.T) {
	NeedToolkit(t)
	m, weft := fixture(t), tool(t)
	WantText(t, Must(m.try(m.dir, weft, "inspect"))(t),
		"main.scale[int64]", "main.scale[uint8]", "main.apply for main.plus", "algo.sortPassKernel[int32,")
	m.want(".entry main_scale_uint8", weft, "inspect", "-show", "ptx", "scale[uint8]")
	m.want("lib.go:", weft, "inspect", ".", "main.apply for main.plus", "-show=checks")
	m.want("func(n int) int", weft, "inspect", "factorial")
	m.wantFailure([]string{weft, "inspect", "-show=sass", "factorial"}, "device function")
	m.wantFailure([]string{weft, "inspect", "nothing"}, "no function nothing")
}

func TestDoctor(t *testing.T) {
	NeedToolkit(t)
	m := &module{T: t, dir: t.TempDir()}
	out := Must(m.try(m.dir, tool(t), "doctor"))(t)
	t.Log(out)
	WantText(t, out, "Driver", "libnvvm", "works on simulator")
	Same(t, regexp.MustCompile(`libNVVM +1\d\.\d(?s:.*)nvJitLink +1\d\.\d`).MatchString(out), true)
	m.env = []string{"CUDA_HOME=" + m.dir}
	m.want("conda install", tool(t), "doctor")
}

const faultyMain = `package main

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

func grow(_ gpu.Thread, x []int) { go clear(x) }

type pair struct{ A, B []float32 }

func fine[T any](_ gpu.Thread, n uint8, x []T, p pair) {}

var kernel = weft.JIT(fine[float32])

func main() {
	weft.JIT(grow)
	weft.JIT(main)
	b, _ := weft.Alloc[float32](nil, 1)
	kernel.Launch(weft.Over(1), 1, b, struct{ B, A *weft.Buffer[float32] }{})
	kernel.Launch(weft.Over(1), 1, b)
	kernel.Launch(weft.Over(1), 1, []float64{}, pair{})
	kernel.Launch(weft.Over(1), 256, b, pair{})
}
`

func TestVet(t *testing.T) {
	m := newModule(t, map[string]string{
		"main.go": faultyMain,
		"main_test.go": "package main\n\nimport \"github.com/weft-gpu/weft\"\n\n" +
			"func init() { kernel.Launch(weft.Over(1), 1.5, nil, pair{}) }\n",
	})
	for _, command := range [][]string{{tool(t), "vet"}, {"go", "vet", "-vettool=" + tool(t)}} {
		out, err := m.try(m.dir, command...)
		Same(t, err != nil, true)
		WantText(t, out,
			"main.go:8:36: in kernel grow: a go statement", "main.go:18:10: main is not a kernel", "!main.go:20",
			"main.go:21:15: fine[float32] takes 3 arguments after the thread, and 2 are given",
			"parameter x of fine[float32] has type []float32, and the argument has type []float64",
			"cannot hold 256", "main_test.go:5:")
	}
}
