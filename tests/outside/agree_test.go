package outside_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/internal/compiler/source"
	"github.com/weft-gpu/weft/internal/store/shipped"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/internal/tool/discover"
)

// copyOf returns a module with a program from testdata.
func copyOf(t *testing.T, program string) *module {
	m := newModule(t, nil)
	OK(t, os.CopyFS(m.dir, os.DirFS("testdata/"+program)))
	return m
}

func TestToolsAcceptWhatLaunchAccepts(t *testing.T) {
	NeedToolkit(t)
	m, weft := copyOf(t, "accepted"), tool(t)
	m.want("all launched", "go", "run", ".")
	Same(t, Must(m.try(m.dir, weft, "vet"))(t), "")
	Same(t, Must(m.try(m.dir, weft, "gen", "-arch=sm_90"))(t), "")

	// Of two kernels with one key, the first would run in the place of the second.
	kernels := Must(shipped.Decode([]byte(read(t, m.dir, shipped.DataFile))))(t).Kernels
	for i, k := range kernels {
		if slices.ContainsFunc(kernels[:i], func(other *shipped.Kernel) bool { return other.Serves(k.Key) }) {
			t.Errorf("%s has the key of another kernel", k.Info.Name)
		}
	}

	// Unlike the simulator, a driver needs code for every launch.
	m.env = append(m.env, StandInDriver(t)...)
	m.want("all launched", "go", "run", "-tags=weft_nojit", ".")

	// The kernel's own lines stay, and so do the line and the type by which a launch knows it.
	m.edit("main.go", "stepping[T, adder]", "stepping[T, struct{ adder }]")
	m.wantFailure([]string{"go", "run", "-tags=weft_nojit", "."}, "stale, as main.go has changed")
}

func TestToolsRefuseWhatLaunchRefuses(t *testing.T) {
	m, weft := copyOf(t, "refused"), tool(t)
	launched := Must(m.try(m.dir, "go", "run", "."))(t)
	vetted, _ := m.try(m.dir, weft, "vet")
	generated, _ := m.try(m.dir, weft, "gen", "-check")

	wants := map[string]int{}
	want := regexp.MustCompile(`// want "(.*)"`)
	for i, line := range strings.Split(read(t, m.dir, "main.go"), "\n") {
		place := fmt.Sprintf("main.go:%d:", i+1)
		if strings.HasSuffix(line, "// accepted") {
			WantText(t, lineWith(launched, place), "<nil>")
			WantText(t, vetted+generated, "!"+place)
		}
		if strings.HasSuffix(line, "// needs source") {
			WantText(t, lineWith(launched, place), "<nil>")
			WantText(t, vetted, "!"+place)
			WantText(t, lineWith(generated, place), "warning: no code is generated")
		}
		if match := want.FindStringSubmatch(line); match != nil {
			WantText(t, lineWith(launched, place), match[1])
			WantText(t, lineWith(vetted, place), match[1])
			wants[match[1]]++
		}
	}
	for reason, count := range wants {
		if got := strings.Count(generated, reason); got < count {
			t.Errorf("weft gen says %q %d times, want %d:\n%s", reason, got, count, generated)
		}
	}
}

// One launch that source does not explain must not hide behind others that it does.
func TestGenWarnsOfEachLaunchWithoutCode(t *testing.T) {
	m := newModule(t, map[string]string{"main.go": `package main

import (
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
)

func negate(x int) int { return -x }

func main() {
	x, hidden := []int{1}, slices.Clone([]func(int) int{negate})[0]
	algo.Map(x, negate, x)
	algo.Map(x, hidden, x)
	kernel := weft.JIT(func(_ gpu.Thread, f func(int) int) {})
	kernel.Launch(weft.Over(1), negate)
	kernel.Launch(weft.Over(1), hidden)
}
`})
	var lines []int
	for _, doubt := range Must(discover.Find(Must(source.Open(m.dir, ".", "", ""))(t)))(t).Unknown {
		lines = append(lines, doubt.Pos.Line)
	}
	Same(t, lines, []int{16, 19})
}

// algoCalls are calls of package algo. In each, N stands for a number that gives it functions of its own.
var algoCalls = []string{
	"algo.Map2(x, func(a, b float32) float32 { return a + N*b }, x, x)",
	"algo.Reduce(x, 0, func(a, b float32) float32 { return a + b + N })",
	"algo.InclusiveScan(x, x, func(a, b float32) float32 { return a + b - N })",
	"algo.Filter(x, x, func(a float32) bool { return a > N })",
	"algo.Sort[float32](x)",
}

func TestFindingKernelsTakesWorkInProportion(t *testing.T) {
	m := newModule(t, nil)
	find := func(calls int) *discover.Findings {
		text := "package main\n\nimport \"github.com/weft-gpu/weft/algo\"\n\nfunc main() {\n"
		for i := range calls {
			call := strings.ReplaceAll(algoCalls[i%len(algoCalls)], "N", fmt.Sprint(i))
			text += "\t{\n\t\tx := []float32{1}\n\t\t" + call + "\n\t}\n"
		}
		m.write("main.go", text+"}\n")

		found := Must(discover.Find(Must(source.Open(m.dir, ".", "", ""))(t)))(t)
		Same(t, len(found.Unknown), 0)
		return found
	}

	few, more, many := find(5), find(10), find(50)
	t.Log("steps:", few.Steps, more.Steps, many.Steps)
	if limit := few.Steps + 10*(more.Steps-few.Steps); many.Steps > limit { // in proportion, that would be 9 times
		t.Errorf("5 calls take %d steps, 10 take %d, and 50 take %d", few.Steps, more.Steps, many.Steps)
	}
	Same(t, len(many.Instances)-len(few.Instances), 9*(len(more.Instances)-len(few.Instances)))
}

// Each function calls the next twice, with new values, so there are 2^30 paths to the launch.
func TestFindingKernelsBelowDeepCalls(t *testing.T) {
	text := `package main

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

type node struct{ f func() }

func main() { f0(&node{func() {}}) }

func f30(n *node) { weft.JIT(func(gpu.Thread, func()) {}).Launch(weft.Over(1), n.f) }
`
	for i := range 30 {
		text += fmt.Sprintf("func f%d(n *node) { f%d(&node{n.f}); f%[2]d(&node{n.f}) }\n", i, i+1)
	}
	m := newModule(t, map[string]string{"main.go": text})
	found := Must(discover.Find(Must(source.Open(m.dir, ".", "", ""))(t)))(t)
	Same(t, []int{len(found.Instances), len(found.Unknown)}, []int{1, 0})
	if found.Steps > 1e6 {
		t.Errorf("it takes %d steps", found.Steps)
	}
}
