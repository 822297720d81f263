package closures_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// editCase is a package whose function Make returns a func(), and an edit to it.
type editCase struct {
	name     string
	source   string
	old, new string
	isServed bool // after the edit, by the cache
}

const (
	capturing = `
type number int8

func first() (number, error) { return 1, nil }

func host() int { return 1 }

func Make() func() {
	size := host()
	x := make([]int16, size)
	var y float32 = 1
	n, _ := first()
	// before
	for _, v := range [1]uint8{} {
		// inside
		return func() { println(x[0], y, n, v) }
	}
	return nil
}
`
	redeclaring = `
func Make() func() { return build(1) }

func build(x int8) func() {
	var other any
	// before
	other, y := x, 2
	return func() { println(other, y) }
}
`
	methodValue = `
type a struct{ x int8 }
type b struct{ x int8 }

func (r a) run() { println(r.x + 1) }
func (r b) run() { println(r.x + 2) }
func (r a) host() { println(3) }

type generic[T any] struct{ x T }

func (g generic[T]) run() { println(g.x) }

func Make() func() { return a{}.run }
`
	genericLiteral = `
type one struct{}
type two struct{}

func (one) get() int { return 1 }
func (two) get() int { return 2 }

//go:noinline
func build[T interface{ get() int }](map[string]T) func() { return func() { println((*new(T)).get()) } }

//go:noinline
func method[T interface{ run() }](x T) func() { return x.run }

func (one) run() { println(3) }
func (two) run() { println(4) }

func Make() func() {
	// host
	return build[one](nil)
}
`
	twins = `
func Make() func() { return []any{func() { println(1) }, func(int) {}}[0].(func()) }
`
)

var editCases = []editCase{
	{name: "hostBody", source: capturing, old: "int { return 1 }", new: "int { return 2 }", isServed: true},
	{name: "hostLine", source: capturing, old: "// before", new: "go func() { println(size) }()\n", isServed: true},
	{name: "length", source: capturing, old: "int16, size)", new: "int16, size+1)", isServed: true},
	{name: "value", source: capturing, old: "float32 = 1", new: "float32 = 2", isServed: true},
	{name: "byReference", source: capturing, old: "// before", new: "println(&y)", isServed: true},
	{name: "element", source: capturing, old: "[]int16", new: "[]uint16"},
	{name: "declared", source: capturing, old: "y float32", new: "y int32"},
	{name: "result", source: capturing, old: "(number, error)", new: "(uint8, error)"},
	{name: "named", source: capturing, old: "number int8", new: "number uint8"},
	{name: "ranged", source: capturing, old: "[1]uint8", new: "[1]int8"},
	{name: "hidden", source: capturing, old: "// inside", new: "y := int32(y)"},
	{name: "hiddenByConstant", source: capturing, old: "// inside", new: "_ = y; const y = 1"},
	{name: "redeclared", source: redeclaring, old: "var other any", new: ""},
	{name: "parameter", source: redeclaring, old: "x int8", new: "x uint8"},

	{name: "otherMethod", source: methodValue, old: "println(3)", new: "println(4)", isServed: true},
	{name: "method", source: methodValue, old: "x + 1", new: "x + 3"},
	{name: "field", source: methodValue, old: "a struct{ x int8", new: "a struct{ x uint8"},
	{name: "receiver", source: methodValue, old: "a{}.run", new: "b{}.run"},
	{
		name: "receiverArgument", source: strings.Replace(methodValue, "a{}.run", "generic[int8]{}.run", 1),
		old: "[int8]", new: "[uint8]",
	},

	{name: "caller", source: genericLiteral, old: "// host", new: "println()\n", isServed: true},
	{name: "typeArgument", source: genericLiteral, old: "build[one]", new: "build[two]"},
	{name: "argumentsMethod", source: genericLiteral, old: "return 1", new: "return 5"},
	{
		name: "methodOfParameter", source: strings.Replace(genericLiteral, "build[one](nil)", "method(one{})", 1),
		old: "method(one{})", new: "method(two{})",
	},
	{name: "twins", source: twins, old: "println(1)", new: "println(2)"},
}

func TestCacheAfterEdits(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only there does the cache outlast a build")
	}
	t.Parallel()
	m := newModule(t, "recall")
	var imports, entries string
	for _, c := range editCases {
		m.write(t, c.name+"/a.go", "package "+c.name+"\n"+c.source)
		imports += fmt.Sprintf("import %q\n", modulePath+"/"+c.name)
		entries += fmt.Sprintf("%q: %s.Make(),\n", c.name, c.name)
	}
	m.write(t, "cases.go", "package main\n"+imports+"var cases = map[string]func(){\n"+entries+"}\n")

	memo := t.TempDir()
	m.run(t, "-ldflags=-s -w", ".", memo)
	for _, c := range editCases {
		if !strings.Contains(c.source, c.old) {
			t.Fatalf("%s has no %q", c.name, c.old)
		}
		m.write(t, c.name+"/a.go", "package "+c.name+"\n"+strings.Replace(c.source, c.old, c.new, 1))
	}

	out := "\n" + m.run(t, "-ldflags=-s -w", ".", memo)
	for _, c := range editCases {
		for _, typed := range []bool{true, false} {
			if !strings.Contains(out, "\n"+fmt.Sprintln(c.name, typed, c.isServed)) {
				t.Errorf("%s, with typed %v: served is not %v", c.name, typed, c.isServed)
			}
		}
	}
}
