package inspect_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/compiler"
	"github.com/weft-gpu/weft/internal/compiler/lower"
	"github.com/weft-gpu/weft/internal/compiler/source"
	"github.com/weft-gpu/weft/internal/nvidia/toolkit"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func scaled(x, by float32) float32 {
	product := x * by
	return product
}

func scale(t gpu.Thread, by float32, x []float32) {
	tile := gpu.Shared[[64]float32](t)
	i := t.ThreadIdx().X
	tile[i] = x[i]
	t.Sync()
	x[i] = scaled(tile[63-i], by)
}

func TestStages(t *testing.T) {
	code := Code(t, scale)
	WantText(t, Must(code.Types())(t), "func(t gpu.Thread, by float32, x []float32)",
		"// tile *[64]float32", "// i int", "// product float32")
	WantText(t, Must(code.LLVM())(t), "define void @inspect_test_scale(", "nvptx64-nvidia-cuda")
	WantText(t, Must(code.PTX())(t), ".entry inspect_test_scale(", ".target sm_90")
	WantText(t, Must(code.SASS())(t), "FMUL", "BAR.SYNC", "inspect_test.go:", ": product := x * by")
	WantText(t, Must(code.FlowGraph())(t), "digraph", "inspect_test_scale", "->")
	WantText(t, PTX(t, scale, weft.Arch("sm_100")), ".target sm_100")
}

func TestDeviceFunction(t *testing.T) {
	code := Code(t, scaled)
	WantText(t, Must(code.Types())(t), "func(x float32, by float32) float32")
	WantText(t, Must(code.LLVM())(t), "fmul float")
	WantText(t, Must(code.PTX())(t), ".func", "inspect_test_scaled", "mul.")
	_, err := code.SASS()
	WantError(t, err, "device function")
}

func TestMissingDisassembler(t *testing.T) {
	NeedToolkit(t)
	kit, root := Must(toolkit.Find())(t), t.TempDir()
	for _, entry := range Must(os.ReadDir(kit.Root))(t) {
		if entry.Name() != "bin" {
			OK(t, os.Symlink(filepath.Join(kit.Root, entry.Name()), filepath.Join(root, entry.Name())))
		}
	}
	t.Setenv("CUDA_HOME", root)
	_, err := Code(t, scale).SASS()
	WantError(t, err, "nvdisasm not found", "cuda-nvdisasm")
}

func TestDebugInformation(t *testing.T) {
	check := func(want bool, options ...weft.Option) {
		t.Helper()
		code := Code(t, scale, options...)
		Same(t, strings.Contains(Must(code.PTX())(t), ".debug_info"), want)
		Same(t, regexp.MustCompile(`define void @inspect_test_scale\(.*!dbg`).MatchString(Must(code.LLVM())(t)), want)
	}
	check(false)
	check(true, weft.Debug(true))
	t.Setenv("WEFT_DEBUG", "1")
	check(true)
	check(false, weft.Debug(false))
}

func machineCode(t *testing.T, fn any, lines bool) []byte {
	front := Must(compiler.Analyse(request(t, fn, lines)))(t)
	image := Must(Must(front.Variant(abi.Usual, nil, "sm_90"))(t).Link(nil))(t).Image
	for _, section := range Must(toolkit.OpenCubin(image))(t).Sections {
		if strings.HasPrefix(section.Name, ".text.inspect_test_") {
			return Must(section.Data())(t)
		}
	}
	t.Fatal("the cubin has no kernel")
	return nil
}

func request(t *testing.T, fn any, lines bool) lower.Request {
	value := executable.FuncOf(reflect.ValueOf(fn))
	return lower.Request{
		Workspace: Must(source.Running(value))(t),
		Find:      func(p *source.Program) (*ssa.Function, error) { return p.Func(value) },
		Options:   abi.Options{Optimize: true, BoundsChecks: true, FMA: true, ZeroShared: true, LineInfo: lines},
	}
}

func TestLineInfoChangesNoInstruction(t *testing.T) {
	WantText(t, PTX(t, scale, weft.LineInfo(true)), ".loc", "inspect_test.go")
	WantText(t, PTX(t, scale), "!.loc\t")
	for _, kernel := range []any{scale, hungry} {
		Same(t, machineCode(t, kernel, true), machineCode(t, kernel, false))
	}
}

// A debugger finds a called function's variables through the call frame table.
func TestCallFramesAreValid(t *testing.T) {
	NeedToolkit(t)
	_, err := exec.LookPath("llvm-dwarfdump")
	Need(t, err)
	job := request(t, scale, false)
	job.Debug, job.Optimize = true, false
	front := Must(compiler.Analyse(job))(t)
	for _, arch := range []string{"sm_90", "sm_100"} {
		path := filepath.Join(t.TempDir(), "kernel.cubin")
		unit := Must(front.Variant(abi.Launch{}, nil, arch))(t)
		OK(t, os.WriteFile(path, Must(unit.Link(nil))(t).Image, 0o600))
		table := string(Must(exec.Command("llvm-dwarfdump", "--debug-frame", path).CombinedOutput())(t))
		Same(t, []int{strings.Count(table, "FDE cie=0"), strings.Count(table, "invalid offset")}, []int{2, 0})
	}
}

func everyPlace(t gpu.Thread, n int, x, y []float32) {
	y[0] = x[0]
	t.Sync()
	for i := range n {
		y[i] += x[i]
	}
	for i := 1; i < n; i *= 2 {
		y[i] += x[i]
	}
	for i := 0; y[i] > 0; i++ {
		y[i] = 0
	}
}

func TestWhereChecksRemain(t *testing.T) {
	checks := regexp.MustCompile(`.*range; `).ReplaceAllString(Must(Must(weft.Inspect(everyPlace))(t).Checks())(t), "")
	Same(t, checks, "tested together with its neighbours\ntested outside its loop\n"+
		"tested for several trips at once\ntested on each trip of a loop\n")
}

func addSome(_ gpu.Thread, n int, x, y []int32) {
	for i := range n {
		if y[i] > 0 {
			y[i] += x[i]
		}
	}
}

func sumSome(_ gpu.Thread, n int, x, y []int32, out *int32) {
	var sum int32
	for i := range n {
		if y[i] > 0 {
			sum += x[i]
		}
	}
	if out != nil {
		*out = sum
	}
}

func TestCheckUnderAConditionIsNotHoisted(t *testing.T) {
	places := func(kernel any) string {
		checks := Must(Must(weft.Inspect(kernel))(t).Checks())(t)
		return regexp.MustCompile(`.*range; `).ReplaceAllString(checks, "")
	}
	Same(t, places(addSome), "tested outside its loop\ntested on each trip of a loop, without a branch\n")
	Same(t, places(sumSome), "tested outside its loop\ntested on each trip of a loop, without a branch\n")
}
