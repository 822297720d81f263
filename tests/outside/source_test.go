package outside_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

const inspectingMain = `package main

import (
	"fmt"
	"log"
	"strings"

	"example.com/app/lib"
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

func main() {
	const offset = 1000
	kernel := func(_ gpu.Thread, out *int) { *out = lib.Réponse() + offset }
	var got int
	if err := weft.JIT(kernel).Launch(weft.Blocks(1).Threads(1), &got); err != nil {
		log.Fatal(err)
	}
	fmt.Println("ran", got)
	code, err := weft.Inspect(kernel)
	if err != nil {
		log.Fatal(err)
	}
	text, _ := code.LLVM()
	fmt.Println("compiled the same:", strings.Contains(text, fmt.Sprint("store i64 ", got)))
}
`

const same = "compiled the same: true"

func inspecting(t *testing.T) *module {
	return newModule(t, map[string]string{
		"main.go": inspectingMain,
		"lib/lib.go": "package lib\n\nimport \"example.com/app/lib/deep\"\n\n" +
			"//go:noinline\nfunc Réponse() int { return deep.Value() }\n",
		"lib/deep/é.go": "//go:build !other\r\n\r\npackage deep\r\n\r\n" +
			"//go:noinline\r\nfunc Value() int { return 42 }\r\n",
		"lib/deep/to.go": "\uFEFF//go:build other\n\npackage deep\n\nfunc Value() int { return 77 }\n",
	})
}

func TestEditedSourceIsRefused(t *testing.T) {
	m := inspecting(t)
	m.want("", "go", "build", "-o", "app")
	m.want(same, "./app")
	m.edit("lib/deep/é.go", "42", "43")
	m.wantFailure([]string{"./app"}, "edited after the build", "é.go")

	// Neither an old time on the file nor a new one on the executable hides the edit.
	past := time.Now().Add(-time.Hour)
	OK(t, os.Chtimes(filepath.Join(m.dir, "lib/deep/é.go"), past, past))
	OK(t, os.WriteFile(filepath.Join(m.dir, "copy"), []byte(read(t, m.dir, "app")), 0o755))
	m.wantFailure([]string{"./app"}, "edited after the build")
	m.wantFailure([]string{"./copy"}, "edited after the build")

	m.edit("lib/deep/é.go", "43", "42")
	m.want(same, "./app")
}

func TestUndoneEditIsNoEdit(t *testing.T) {
	m := inspecting(t)
	for _, step := range [][3]string{{"42", "42", "ran 1042"}, {"42", "43", "ran 1043"}, {"43", "42", "ran 1042"}} {
		m.edit("lib/deep/é.go", step[0], step[1]) // in the last step, go run reuses the first executable
		m.want(step[2]+"\n"+same, "go", "run", ".")
	}
}

func TestEditDuringATest(t *testing.T) {
	m := inspecting(t)
	m.write("main_test.go", `package main

import ("os"; "strings"; "testing")

func TestMain(*testing.M) {
	text, _ := os.ReadFile("main.go")
	os.WriteFile("main.go", []byte(strings.Replace(string(text), "1000", os.Getenv("OFFSET"), 1)), 0o644)
	main()
}
`)
	m.env = append(m.env, "OFFSET=1000")
	m.want(same, "go", "test")
	m.env = append(m.env, "OFFSET=2000")
	m.wantFailure([]string{"go", "test"}, "edited after the build")
}

// The go command writes a test's main package when Weft lists it, after the build. The executable does not
// record -coverpkg, so building again cannot show that nothing has changed.
func TestGeneratedTestMainIsNoEdit(t *testing.T) {
	m := inspecting(t)
	unseen := fmt.Sprint(time.Now().UnixNano()) // so that the build cache lacks that package
	m.write("table_test.go", `package main

import ("testing"; "github.com/weft-gpu/weft"; "github.com/weft-gpu/weft/gpu")

var table [2]int

func Test`+unseen+`(t *testing.T) {
	table[0]++ // to learn when this runs, Weft reads the main package
	_, err := weft.Inspect(func(_ gpu.Thread, i *int) { *i = table[*i] })
	t.Log("refusal:", err)
}
`)
	m.want("refusal: <nil>", "go", "test", "-v", "-coverpkg=./lib")
}

func TestMissingSource(t *testing.T) {
	m := inspecting(t)
	app, moved := filepath.Join(t.TempDir(), "app"), filepath.Join(t.TempDir(), "moved")
	m.want("", "go", "build", "-trimpath", "-o", app)
	m.want(same, app)
	OK(t, os.Rename(m.dir, moved))
	OK(t, os.Mkdir(m.dir, 0o755))
	m.env = append(m.env, "WEFT_DEVICE=sim")
	// The simulator needs no source, so the kernel still runs there.
	m.wantFailure([]string{app}, "ran 1042", "source is missing", "Looked in", "WEFT_SOURCE")
	m.env = append(m.env, "WEFT_SOURCE="+moved)
	m.want(same, app)
}

func TestBuildModes(t *testing.T) {
	m := inspecting(t)
	for flags, want := range map[string]string{
		"-tags=other":    "ran 1077",
		"-cover":         "ran 1042",
		"-gcflags=-N -l": "ran 1042",
		"-ldflags=-s -w": "ran 1042",
	} {
		m.want("", "go", "build", flags, "-o", "app")
		if out := Must(m.try(m.dir, "./app"))(t); !strings.Contains(out, want) || !strings.Contains(out, same) {
			t.Errorf("with %s:\n%s", flags, out)
		}
	}
	m.write("../go.work", "go 1.26.0\n\nuse \"./mon projet é\"\n")
	m.wantIn(filepath.Dir(m.dir), same, "env", "-u", "GOWORK", "go", "run", "example.com/app")
}

// The go command compiles Weft and its dependencies again, as they are in other folders.
func TestVendoredSource(t *testing.T) {
	Slow(t)
	m := inspecting(t)
	m.want("", "go", "mod", "vendor")
	m.want(same, "go", "run", "-mod=vendor", ".")
}
