package outside_test

import (
	"strings"
	"testing"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

const loopsMain = `package main

import (
	"fmt"
	"os"
	"reflect"
	"sort"

	"github.com/weft-gpu/weft"
)

type square struct {
	sort.IntSlice
	side int
}

type process struct{ sort.IntSlice }
type named struct{ sort.IntSlice }

func (s square) Len() int { return s.side * s.side }
func (process) Len() int  { return os.Getpid() }
func (named) Len() int    { return 1 }

var _ = sort.Interface(named{})

func measure(what string, all ...sort.Interface) {
	lengths := make([]int32, len(all))
	err := weft.Each(len(all), func(i int) { // line 28
		if all[i].Len() > least[what] {
			lengths[i*int(step)]--
		}
	})
	fmt.Printf("%s: %q\n", what, fmt.Sprint(err))
}

func main() {
	measure("own", square{side: 2})
	measure("of a library", sort.Reverse(square{side: 1}))
	measure("only named", reflect.Zero(reflect.TypeFor[named]()).Interface().(sort.Interface))
	measure("refused", square{side: 1}, process{})
	measure("own again", square{side: 3})
	// more
}

var step int32

var least = map[string]int{}

func init() { step, least[os.Args[0]] = int32(len(os.Args)), 1 }
`

func TestGeneratedLoops(t *testing.T) {
	NeedToolkit(t)
	m, weft := newModule(t, map[string]string{"main.go": loopsMain}), tool(t)
	Same(t, Must(m.try(m.dir, weft, "vet"))(t), "")
	Same(t, Must(m.try(m.dir, weft, "gen", "-arch=sm_90"))(t), "")
	onGPU := append(append([]string{"env"}, StandInDriver(t)...), "./app")

	m.want("", "go", "build", "-tags=weft_nojit", "-ldflags=-s", "-o", "app") // so only weft_gen.go tells where step is
	out := Must(m.try(m.dir, onGPU...))(t)
	WantText(t, out, `own: "<nil>"`, `of a library: "<nil>"`, `only named: "<nil>"`, `own again: "<nil>"`)
	WantText(t, lineWith(out, "refused:"), "holds main.process, first at all[]", "weft gen has left out")
	m.want(`refused: "<nil>"`, "env", "WEFT_DEVICE=sim", "./app")

	for _, edit := range [][3]string{
		{"// more", "_ = sort.Interface(&square{})", "may now hold *main.square"},
		{"s.side * s.side", "s.side + s.side", "has changed"},
		{"var step int32", "var step rune", "has changed"},
	} {
		m.edit("main.go", edit[0], edit[1])
		m.wantFailure([]string{weft, "gen", "-check"}, edit[2])
		m.write("main.go", loopsMain)
	}

	// The lines of the body stay, and so do the sizes of what it captures.
	m.edit("main.go", "make([]int32,", "make([]uint32,")
	m.want("", "go", "build", "-tags=weft_nojit", "-o", "app")
	WantText(t, Must(m.try(m.dir, onGPU...))(t), "stale, as main.go has changed", "!<nil>")
}

func TestInspectLoops(t *testing.T) {
	NeedToolkit(t)
	m, weft := newModule(t, map[string]string{"main.go": loopsMain}), tool(t)
	listed := Must(m.try(m.dir, weft, "inspect"))(t)
	name, _, _ := strings.Cut(lineWith(listed, "main.go:28"), "\t")
	Same(t, name, "main.measure$1")
	m.want(".entry main_measure", weft, "inspect", "-show=ptx", "main.go:28")
	m.want("main.go:29", weft, "inspect", "-show=checks", ".", "measure.func1")
}
