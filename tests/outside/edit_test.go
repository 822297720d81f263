package outside_test

// After a rebuild the disk cache serves a kernel whose source is the same, and no other.

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// editCase is a package whose kernel stores ONE, and an edit to it. In the texts, ONE and TWO are numbers that can be
// seen in machine code, and APP is the module's path. A file without a package clause gets one, and "// host" marks
// a place for code that no kernel needs.
type editCase struct {
	name  string
	files map[string]string // with a function Value, or else a file kernel.go
	edit  [3]string         // a file, a text in it, and what takes its place; without the text, all of the file
	want  string            // after the edit, if it is not that the code has TWO
}

const (
	plainKernel = "import \"github.com/weft-gpu/weft/gpu\"\n\nfunc Kernel() any { return kernel }\n\n" +
		"func kernel(_ gpu.Thread, x []int32) {\n\tx[0] = Value()\n}\n"
	layered = "var v int32 = ONE\n\ntype inner struct{}\n\nfunc (inner) get() int32 { return v }\n\n" +
		"type outer struct{ inner }\n\nfunc Value() int32 { return min(outer{}.get(), 1<<30) }\n\n// end\n"
	literalKernel = `import "github.com/weft-gpu/weft/gpu"

const v = ONE

func Kernel() any {
	// host
	const base = ONE
	const local = base
	// shadow
	kernel := func(_ gpu.Thread, x []int32) {
		x[0] = v & local
	}
	// host
	return kernel
}
`
	twinKernels = `import "github.com/weft-gpu/weft/gpu"

func Kernel() any {
	var all []any
	{
		const v = ONE
		all = append(all, func(_ gpu.Thread, x []int32) { x[0] = v })
	}
	// host
	{
		const v = TWO
		all = append(all, func(_ gpu.Thread, x []int32) { x[0] = v })
	}
	return all[0]
}
`
	genericKernel = `import "github.com/weft-gpu/weft/gpu"

type one struct{}
type two struct{}

func (one) get() int32 { return ONE }
func (two) get() int32 { return TWO }

func kernel[T interface{ get() int32 }](_ gpu.Thread, x []int32) { x[0] = (*new(T)).get() }

func Kernel() any { return kernel[one] }
`
	written = "error <nil>" // and the code lacks ONE, since it takes the variable from the launch
)

func inFile(text string) map[string]string   { return map[string]string{"a.go": text} }
func asKernel(text string) map[string]string { return map[string]string{"kernel.go": text} }

// twoModules takes its value from a module that is in two folders.
var twoModules = map[string]string{
	"a.go":       "import \"example.com/other\"\n\nfunc Value() int32 { return other.Value() }\n",
	"one/go.mod": "module example.com/other\n",
	"one/a.go":   "package other\n\n//go:noinline\nfunc Value() int32 { return ONE }\n",
	"two/go.mod": "module example.com/other\n",
	"two/a.go":   "package other\n\n//go:noinline\nfunc Value() int32 { return TWO }\n",
}

var editCases = []editCase{
	{name: "body", files: inFile("func Value() int32 { return ONE }\n"), edit: [3]string{"a.go", "ONE", "TWO"}},
	{
		name: "constant", edit: [3]string{"b.go", "ONE", "TWO"},
		files: map[string]string{"a.go": ofConstant, "b.go": "const (\n\tv = w\n\tw = ONE\n\tforHost = 1\n)\n"},
	},
	{
		name: "iota", edit: [3]string{"a.go", "\tv\n", "\t_\n\tv\n"},
		files: inFile("const (\n\t_ = iota * ONE\n\tv\n)\n\n" + ofConstant),
	},
	{
		name: "types", edit: [3]string{"a.go", "[1]", "[2]"},
		files: inFile("type row [1]int\n\nfunc Value() int32 { return int32(len(row{})) * ONE }\n"),
	},
	{name: "initial", files: inFile(layered), edit: [3]string{"a.go", "ONE", "TWO"}},
	{name: "initAdded", files: inFile(layered), edit: [3]string{"new.go", "", "func init() { v = TWO }"}},
	{
		name: "initRemoved", edit: [3]string{"b.go", "", ""},
		files: map[string]string{"a.go": "var v int32 = TWO\n\n" + ofConstant, "b.go": "func init() { v = ONE }\n"},
	},
	{name: "writer", files: inFile(layered), edit: [3]string{"a.go", "// end", "func Set() { v = 2 }"}, want: written},
	{
		name: "helperWrites", edit: [3]string{"a.go", "_ = x[0]", "x[0] = 2"}, want: written,
		files: inFile("var v = []int32{ONE}\n\nfunc Value() int32 { return v[0] }\n\n" +
			"func Check() { look(v) }\n\nfunc look(x []int32) { _ = x[0] }\n"),
	},
	{
		name: "writerElsewhere", want: written,
		files: map[string]string{
			"a.go":     "import (\n\t\"APP/PKG/lib\"\n\t_ \"APP/PKG/far\"\n)\n\nfunc Value() int32 { return lib.Far }\n",
			"lib/a.go": "package lib\n\nvar Far int32 = ONE\n",
			"far/a.go": "package far\n",
		},
		edit: [3]string{"far/a.go", "", "package far\n\nimport \"APP/PKG/lib\"\n\nfunc init() { lib.Far = 2 }\n"},
	},
	{
		name: "method", files: inFile(layered),
		edit: [3]string{"a.go", "// end", "func (outer) get() int32 { return TWO }"},
	},
	{
		name: "methodOfAlias", files: inFile(layered),
		edit: [3]string{"new.go", "", "type same = outer\n\nfunc (same) get() int32 { return TWO }"},
	},
	{
		name: "methodSet", edit: [3]string{"new.go", "", "func (thing) mark() {}"},
		files: inFile("type thing struct{}\n\nfunc Value() int32 {\n" +
			"\tif _, ok := any(thing{}).(interface{ mark() }); ok {\n\t\treturn TWO\n\t}\n\treturn ONE\n}\n"),
	},
	{
		name: "builtin", files: inFile(layered),
		edit: [3]string{"new.go", "", "func min(a, b int32) int32 { return TWO }"},
	},
	{
		name: "imports", edit: [3]string{"a.go", "/v1", "/v2"},
		files: map[string]string{
			"a.go":    "import \"APP/PKG/v1\"\n\nfunc Value() int32 { return lib.V }\n",
			"v1/a.go": "package lib\n\nconst V = ONE\n",
			"v2/a.go": "package lib\n\nconst V = TWO\n",
		},
	},
	{
		name: "directive", edit: [3]string{"a.go", "ONE", "TWO"},
		files: inFile("//weft:ptx mov.b32 $0, ONE;\nfunc Value() int32 { return 0 }\n"),
	},
	{
		name: "constraint", edit: [3]string{"b.go", "go:build never", "go:build !never"},
		files: map[string]string{"a.go": layered, "b.go": "//go:build never\n\npackage PKG\n\nfunc init() { v = TWO }\n"},
	},
	{
		name: "localConstant", files: asKernel(strings.Replace(literalKernel, "v & local", "local", 1)),
		edit: [3]string{"kernel.go", "base = ONE", "base = TWO"},
	},
	{
		name: "shadowed", files: asKernel(strings.Replace(literalKernel, "v & local", "v", 1)),
		edit: [3]string{"kernel.go", "// shadow", "const v = TWO"},
	},
	{
		name: "captured", files: asKernel(strings.Replace(literalKernel, "v & local", "v", 1)), want: "translating",
		edit: [3]string{"kernel.go", "// shadow", "v := int32(2)"},
	},
	{
		name: "localType", edit: [3]string{"kernel.go", "[1]int", "[2]int"},
		files: asKernel(strings.NewReplacer(
			"// shadow", "type row [1]int", "v & local", "int32(len(row{})) * local").Replace(literalKernel)),
	},
	{
		name: "embedded", edit: [3]string{"a.go", "struct{ inner }", "struct{ other }"},
		files: inFile(layered + "\ntype other struct{}\n\nfunc (other) get() int32 { return TWO }\n"),
	},
	{
		name: "dotImport", edit: [3]string{"lib/a.go", "// end", "func (Outer) Get() int32 { return TWO }"},
		files: map[string]string{
			"a.go": "import . \"APP/PKG/lib\"\n\nfunc Value() int32 { return Outer{}.Get() }\n",
			"lib/a.go": "package lib\n\ntype inner struct{}\n\nfunc (inner) Get() int32 { return ONE }\n\n" +
				"type Outer struct{ inner }\n\n// end\n",
		},
	},
	{
		name: "renamedImports", edit: [3]string{"a.go", "a \"APP/PKG/v1\"\n\tb", "b \"APP/PKG/v1\"\n\ta"},
		files: map[string]string{
			"a.go": "import (\n\ta \"APP/PKG/v1\"\n\tb \"APP/PKG/v2\"\n)\n\n" +
				"func Value() int32 { return a.V + 0*b.V }\n",
			"v1/a.go": "package lib\n\nconst V = ONE\n",
			"v2/a.go": "package lib\n\nconst V = TWO\n",
		},
	},
	{name: "twin", files: asKernel(twinKernels), edit: [3]string{"kernel.go", "all[0]", "all[1]"}},
	{name: "instance", files: asKernel(genericKernel), edit: [3]string{"kernel.go", "[one]", "[two]"}},

	// The executable's list of modules stays the same.
	{name: "workspace", files: twoModules, edit: [3]string{"../go.work", "/one", "/two"}},
}

// editedMain prints, for each kernel, which numbers are in its machine code and on which lines it can panic.
const editedMain = `package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/testing/pretend"
	// imports
)

func describe(binary *abi.Binary, err error) {
	if err != nil {
		return
	}
	for digits, name := range map[byte]string{0x11: "one", 0x22: "two"} {
		if bytes.Contains(binary.Image, bytes.Repeat([]byte{digits}, 4)) {
			fmt.Print("has ", name, ", ")
		}
	}
	for _, site := range binary.Table.Sites {
		for _, frame := range site.Frames {
			fmt.Printf("%s:%d, ", filepath.Base(frame.File), frame.Line)
		}
	}
	fmt.Printf("image %x, ", sha256.Sum256(binary.Image))
}

func show(name string, kernel any, options ...weft.Option) {
	dev := pretend.GPU(describe)
	fmt.Println("kernel", name)
	fmt.Println("error", weft.JIT(kernel, options...).Compile(dev))
}

func main() {
	_ = os.Args
	// host
	// kernels
}
`

// editedApp is a program with the kernels of some cases.
type editedApp struct {
	*module
	flags []string // of go build
}

func newEditedApp(t *testing.T, cases ...editCase) *editedApp {
	NeedToolkit(t)
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has the times of change that the cache needs")
	}
	m := &editedApp{module: newModule(t, map[string]string{"main.go": editedMain}), flags: []string{"-ldflags=-s -w"}}
	m.edit("go.mod", "example.com/app", "github.com/weft-gpu/weft/app")
	m.env = append(m.env, "WEFT_CACHE="+t.TempDir(), "WEFT_PROGRESS=1")

	for _, c := range cases {
		c.write(m, "kernel.go", plainKernel)
		for name, text := range c.files {
			c.write(m, name, text)
		}
		m.edit("main.go", "// imports", c.expand("// imports\n\tcase_PKG \"APP/PKG\""))
		m.edit("main.go", "// kernels", c.expand("// kernels\n\tshow(\"PKG\", case_PKG.Kernel())"))
	}
	return m
}

func (c editCase) expand(text string) string {
	return strings.NewReplacer("ONE", "0x11111111", "TWO", "0x22222222", "PKG", c.name,
		"APP", "github.com/weft-gpu/weft/app").Replace(text)
}

func (c editCase) write(m *editedApp, name, text string) {
	if filepath.Ext(name) == ".go" && !strings.Contains(text, "package ") {
		text = "package PKG\n\n" + text
	}
	m.write(filepath.Join(c.name, name), c.expand(text))
}

// apply makes the case's edit. One that leaves nothing of a file removes it.
func (c editCase) apply(m *editedApp) {
	switch file, old, replacement := c.edit[0], c.edit[1], c.edit[2]; {
	case old != "":
		m.edit(filepath.Join(c.name, file), c.expand(old), c.expand(replacement))
	case replacement != "":
		c.write(m, file, replacement)
	default:
		OK(m, os.Remove(m.path(filepath.Join(c.name, file))))
	}
}

func (m *editedApp) build() {
	m.Helper()
	m.want("", slices.Concat([]string{"go", "build", "-o", "app"}, m.flags)...)
}

// run returns what the program prints and logs about each kernel.
func (m *editedApp) run() map[string]string {
	m.Helper()
	out := Must(m.try(m.dir, "./app"))(m)
	byKernel := map[string]string{}
	for _, text := range strings.Split("\n"+out, "\nkernel ")[1:] {
		name, _, _ := strings.Cut(text, "\n")
		byKernel[name] = text
	}
	return byKernel
}

func (m *editedApp) rebuild() map[string]string {
	m.Helper()
	m.build()
	return m.run()
}

// editHostCode changes every file of the packages in ways that no kernel depends on, and moves all of their lines.
func (m *editedApp) editHostCode() {
	m.edit("main.go", "// host", "// host\n\tdefer func() { _ = os.Args }()")
	for i, path := range Must(filepath.Glob(m.path("*/*.go")))(m) {
		name := Must(filepath.Rel(m.dir, path))(m)
		if strings.Contains(read(m.T, path), "go:build never") {
			continue // an edit to it might bring it into the build
		}
		text := strings.NewReplacer(
			"\npackage ", "\n\npackage ",
			"forHost = 1", "forHost = 2",
			"\t// host\n", "\t{\n\t\tconst n = 1\n\t\tdefer func() { println(n) }()\n\t}\n",
		).Replace("\n" + read(m.T, path))
		m.write(name, text+fmt.Sprintf("\ntype host%d int\n\nfunc (host%[1]d) get() int { v := 2; return v }\n", i))

		dir := filepath.Dir(name)
		m.write(dir+"/host.go", "package "+dir+"\n\nimport \"container/ring\"\n\nvar Ring ring.Ring\n\nfunc init() {}\n")
	}
}

// panicLine returns where a case's kernel indexes its slice.
func (m *editedApp) panicLine(name string) string {
	text := read(m.T, m.dir, name, "kernel.go")
	before, _, _ := strings.Cut(text, "x[0]")
	if strings.Contains(text, "all[1]") { // the second of twinKernels
		before = text[:strings.LastIndex(text, "x[0]")]
	}
	return fmt.Sprintf("kernel.go:%d,", strings.Count(before, "\n")+1)
}

const (
	hasOne, hasTwo = "has one", "has two"
	noCompiler     = "!weft: " // which starts each line that WEFT_PROGRESS logs
)

func TestEditsAndTheCache(t *testing.T) {
	m := newEditedApp(t, editCases...)
	m.write("go.work", "go 1.26.0\n\nuse (\n\t.\n\t./workspace/one\n)\n")
	m.env = append(m.env, "GOWORK="+m.path("go.work"))
	m.edit("main.go", "// kernels", `show("lines", case_body.Kernel(), weft.LineInfo(true))`)
	first := m.rebuild()
	for _, c := range editCases {
		WantText(t, first[c.name], hasOne, "!"+hasTwo, "translating")
	}

	m.editHostCode()
	got := m.rebuild()
	for _, c := range editCases {
		WantText(t, got[c.name], hasOne, m.panicLine(c.name), noCompiler)
	}
	// With LineInfo the machine code itself has lines, which cannot be moved.
	_, oldImage, _ := strings.Cut(lineWith(first["lines"], "image"), "image")
	WantText(t, got["lines"], hasOne, m.panicLine("body"), "!"+oldImage)

	for _, c := range editCases {
		c.apply(m)
	}
	got = m.rebuild()
	for _, c := range editCases {
		if c.want == "" {
			WantText(t, got[c.name], hasTwo, "!"+hasOne, m.panicLine(c.name))
		} else {
			WantText(t, got[c.name], c.want, "!"+hasOne)
		}
	}
}

// lateFile is host code that adds a file to a package once Weft has listed it. The file is in the next build.
const lateFile = `weft.Inspect(case_late.Kernel())
	if _, err := os.Stat("late/new.go"); err != nil {
		os.WriteFile("late/new.go", []byte("package late\n\nfunc init() { v = 0x22222222 }\n"), 0o644)
	}
	show("late", case_late.Kernel())
`

// What the cache knows of some source must not reach an executable that was built from another.
func TestCacheAndEditsAfterTheBuild(t *testing.T) {
	c := editCase{name: "late", files: inFile(layered)}
	m := newEditedApp(t, c)
	m.edit("main.go", `show("late", case_late.Kernel())`, lateFile)
	WantText(t, m.rebuild()["late"], hasOne)
	m.edit("main.go", lateFile, `show("late", case_late.Kernel())`)
	WantText(t, m.rebuild()["late"], hasTwo)
	m.rename("late/new.go", "../new.go")
	WantText(t, m.rebuild()["late"], hasOne)

	// The source is again what the cache knows, and the executable is not.
	m.edit("late/a.go", "0x11111111", "0x22222222")
	m.build()
	m.edit("late/a.go", "0x22222222", "0x11111111")
	WantText(t, m.run()["late"], edited, "!"+hasOne)

	c.write(m, "min.go", "func min(a, b int32) int32 { return TWO }")
	m.build()
	m.rename("late/min.go", "../min.go")
	WantText(t, m.run()["late"], edited, "!"+hasOne)

	// The very files that the cache knows come back, with their old times.
	OK(t, os.CopyFS(m.path("../other"), os.DirFS(m.path("late"))))
	m.edit("../other/a.go", "0x11111111", "0x22222222")
	m.swap("late", "../other")
	m.build()
	m.swap("late", "../other")
	WantText(t, m.run()["late"], edited, "!"+hasOne)
}

// These changes touch no file of the kernel's package.
func TestCacheAndChangesToTheBuild(t *testing.T) {
	cases := []editCase{
		{name: "tag", files: map[string]string{
			"a.go":     ofConstant,
			"small.go": "//go:build !big\n\npackage PKG\n\nconst v = ONE\n",
			"big.go":   "//go:build big\n\npackage PKG\n\nconst v = TWO\n",
		}},
		{name: "linker", files: inFile("var v = \"a\"\n\nfunc Value() int32 { return int32(len(v)) * ONE }\n")},
		{name: "plugin", files: map[string]string{
			"a.go":     "var Table = [1]int32{ONE}\n\nfunc Value() int32 { return Table[0] }\n",
			"new/a.go": "package new\n\nimport \"APP/PKG\"\n\nfunc init() { PKG.Table[0] = 2 }\n",
		}},
		{name: "replaced", files: twoModules},
		{name: "language", files: map[string]string{
			"a.go":       "import \"example.com/loop\"\n\nfunc Value() int32 { return loop.Value() }\n",
			"lib/go.mod": "module example.com/loop\n\ngo 1.21\n",
			"lib/a.go": "package loop\n\nfunc Value() int32 {\n\tvar p *int32\n" +
				"\tfor i := int32(0); i < 1; i++ {\n\t\tp = &i\n\t}\n\treturn *p * ONE\n}\n",
		}},
		{name: "linked", files: map[string]string{
			"a.go": "//weft:extern value a.cu\nfunc Value() int32 { return 0 }\n",
			"a.cu": "extern \"C\" __device__ int value() { return ONE; }",
		}},
	}
	m := newEditedApp(t, cases...)
	m.write("go.mod", read(t, m.dir, "go.mod")+"\nrequire (\n\texample.com/other v0.0.0\n\texample.com/loop v0.0.0\n)\n\n"+
		"replace example.com/other => ./replaced/one\n\nreplace example.com/loop => ./language/lib\n")

	// A copy of a package that the compiler imports stands for all of Weft, which would take long to build again.
	original := strings.TrimSpace(Must(m.try(m.dir, "go", "list", "-f={{.Dir}}", "golang.org/x/sync/errgroup"))(t))
	m.write("sync/errgroup/errgroup.go", read(t, original, "errgroup.go"))
	m.write("sync/go.mod", "module golang.org/x/sync\n\ngo 1.26.0\n")
	m.want("", "go", "mod", "edit", "-replace=golang.org/x/sync=./sync")

	first := m.rebuild()
	for _, c := range cases {
		WantText(t, first[c.name], hasOne)
	}

	m.flags = []string{"-ldflags=-s -w -X github.com/weft-gpu/weft/app/linker.v=ab"}
	m.edit("main.go", "// imports", `_ "github.com/weft-gpu/weft/app/plugin/new"`)
	m.edit("language/lib/go.mod", "1.21", "1.22")
	m.edit("linked/a.cu", "0x11111111", "0x22222222")
	got := m.rebuild()
	WantText(t, got["linker"], written, "translating")
	WantText(t, got["plugin"], written, "!"+hasOne)
	WantText(t, got["language"], "translating")
	WantText(t, got["linked"], hasTwo, "!"+hasOne)
	WantText(t, got["replaced"], hasOne, noCompiler)

	m.write("sync/errgroup/errgroup.go", read(t, original, "errgroup.go")+"\n// edited\n")
	m.edit("main.go", "// host", "// host, edited")
	WantText(t, m.rebuild()["replaced"], hasOne, "translating", "!running go build")

	m.edit("go.mod", "replaced/one", "replaced/two")
	m.flags = append(m.flags, "-tags=big")
	got = m.rebuild()
	WantText(t, got["replaced"], hasTwo, "!"+hasOne)
	WantText(t, got["tag"], hasTwo, "!"+hasOne)
}

// The executable of "go build a.go b.go" does not list its files, and others may lie beside them.
func TestProgramsOfListedFiles(t *testing.T) {
	m := newEditedApp(t)
	m.edit("main.go", "// kernels", `show("own", own)
	show("set", set)
	show("sized", sized)`)
	for name, text := range map[string]string{
		"kernels.go": "import \"github.com/weft-gpu/weft/gpu\"\n\nvar v int32 = ONE\n\n" +
			"func own(_ gpu.Thread, x []int32) { x[0] = value() }\n\n" +
			"func set(_ gpu.Thread, x []int32) { x[0] = v }\n\n" +
			"func sized(_ gpu.Thread, x []int32) { x[0] = size }\n",
		"one.go":   "//go:noinline\nfunc value() int32 { return ONE }\n",
		"two.go":   "//go:noinline\nfunc value() int32 { return TWO }\n",
		"init.go":  "func init() { v = TWO }\n",
		"small.go": "const size = ONE\n",
		"tall.go":  "const size = TWO\n",
	} {
		editCase{}.write(m, name, "package main\n\n"+text)
	}

	m.flags = []string{"-ldflags=-s -w", "main.go", "kernels.go", "small.go", "one.go"}
	got := m.rebuild()
	WantText(t, got["own"], hasOne, "!"+hasTwo)
	WantText(t, got["set"], hasOne, "!"+hasTwo)
	WantText(t, got["sized"], "size is declared in small.go and tall.go", "!"+hasTwo)

	m.edit("main.go", "// host", "// host, edited")
	WantText(t, m.rebuild()["own"], hasOne, noCompiler)

	m.flags = []string{"-ldflags=-s -w", "main.go", "kernels.go", "small.go", "two.go", "init.go"}
	got = m.rebuild()
	WantText(t, got["own"], hasTwo, "!"+hasOne)
	WantText(t, got["set"], hasTwo, "!"+hasOne)
}
