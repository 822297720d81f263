package gotypes_test

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
)

// pair is one type, as the running program has it and as source does.
type pair struct {
	running reflect.Type
	source  types.Type
}

func (p pair) both() (running, source abi.Type) {
	return abi.TypeOf(p.running), gotypes.TypeOf(p.source)
}

// checkSamples type-checks samples_test.go.
var checkSamples = sync.OnceValues(func() (*types.Package, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "samples_test.go", nil, 0)
	if err != nil {
		return nil, err
	}
	openExport := func(path string) (io.ReadCloser, error) {
		out, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(out)))
	}
	config := types.Config{Importer: importer.ForCompiler(fset, "gc", openExport)}
	return config.Check(reflect.TypeFor[Samples]().PkgPath(), fset, []*ast.File{file}, nil)
})

// fieldsOf returns the types of the fields of a struct in samples_test.go.
func fieldsOf[T any](t *testing.T) []pair {
	pkg, err := checkSamples()
	if err != nil {
		t.Fatal(err)
	}
	running := reflect.TypeFor[T]()
	source := pkg.Scope().Lookup(running.Name()).Type().Underlying().(*types.Struct)

	var all []pair
	for i := range running.NumField() {
		all = append(all, pair{running: running.Field(i).Type, source: source.Field(i).Type()})
	}
	return all
}

// dump writes all that a form holds.
func dump(f *abi.Form) string {
	if f == nil {
		return "none"
	}
	flat := *f
	flat.Type, flat.Elem, flat.Fields = nil, nil, nil
	text := fmt.Sprintf("%+v %s align %d", flat, abi.TypeText(f.Type), f.Type.Align())
	return text + " elem (" + dump(f.Elem) + ")" + dumpMembers(f.Fields)
}

func dumpMembers(members []abi.Member) string {
	var text string
	for _, m := range members {
		text += fmt.Sprintf("\n%s at %d (%s)", m.Name, m.Offset, dump(m.Form))
	}
	return text
}

// describe writes all that the rule says about a type.
func describe(t abi.Type) string {
	text := dump(abi.FormOf(t))
	if t.Kind() == reflect.Func && abi.CheckKernel(t) == nil {
		plan := abi.PlanOf(t)
		text += fmt.Sprintf("\nkernel of %d bytes%s", plan.Size, dumpMembers(plan.Params))
	}
	return text
}

func wantAgreement(t *testing.T, p pair) {
	t.Helper()
	running, source := p.both()
	if a, b := describe(running), describe(source); a != b {
		t.Errorf("%v\nreflect:  %s\ngo/types: %s", running, a, b)
	}
}

func TestFormsAgree(t *testing.T) {
	seen := map[abi.Kind]bool{}
	for _, p := range fieldsOf[Samples](t) {
		wantAgreement(t, p)
		seen[abi.FormOf(abi.TypeOf(p.running)).Kind] = true
	}
	for kind := range abi.NumKinds {
		if !seen[kind] {
			t.Errorf("no sample is of kind %d", kind)
		}
	}
}

func TestFitsAgree(t *testing.T) {
	verdict := func(param, given abi.Type) string {
		way, err := abi.FormOf(param).Fit(&abi.Argument{Type: given})
		return fmt.Sprint(way, err == nil)
	}
	samples := fieldsOf[Samples](t)
	for _, param := range samples {
		for _, given := range samples {
			if given.running.Kind() == reflect.Interface {
				continue
			}
			runningParam, sourceParam := param.both()
			runningGiven, sourceGiven := given.both()
			if a, b := verdict(runningParam, runningGiven), verdict(sourceParam, sourceGiven); a != b {
				t.Errorf("%v for %v: reflect says %s, and go/types %s", runningGiven, runningParam, a, b)
			}
		}
	}
}

func TestBuffersAgree(t *testing.T) {
	for _, p := range fieldsOf[Buffers](t) {
		want := p.running.Implements(reflect.TypeFor[weft.AnyBuffer]())
		if got := gotypes.ArgumentOf(p.source).BufferOf != nil; got != want {
			t.Errorf("%v: source says that it is a buffer: %v", p.running, got)
		}
	}
}

// maker builds random types for reflect and go/types in step.
type maker struct {
	*rand.Rand
	leaves []pair
}

func (m maker) random(depth int) pair {
	if depth == 0 {
		return m.leaves[m.IntN(len(m.leaves))]
	}
	inner := m.random(m.IntN(depth))
	switch m.IntN(7) {
	case 0:
		return pair{reflect.PointerTo(inner.running), types.NewPointer(inner.source)}
	case 1:
		return pair{reflect.SliceOf(inner.running), types.NewSlice(inner.source)}
	case 2:
		n := m.IntN(4)
		return pair{reflect.ArrayOf(n, inner.running), types.NewArray(inner.source, int64(n))}
	case 3:
		return m.function(inner, depth)
	}
	return m.structure(depth)
}

func (m maker) structure(depth int) pair {
	var running []reflect.StructField
	var source []*types.Var
	for i := range m.IntN(5) {
		name, field := fmt.Sprint("F", i), m.random(m.IntN(depth))
		running = append(running, reflect.StructField{Name: name, Type: field.running})
		source = append(source, types.NewField(token.NoPos, nil, name, field.source, false))
	}
	return pair{reflect.StructOf(running), types.NewStruct(source, nil)}
}

func (m maker) function(first pair, depth int) pair {
	running := []reflect.Type{first.running}
	source := []*types.Var{types.NewParam(token.NoPos, nil, "", first.source)}
	for range m.IntN(6) {
		param := m.random(m.IntN(depth))
		running = append(running, param.running)
		source = append(source, types.NewParam(token.NoPos, nil, "", param.source))
	}
	signature := types.NewSignatureType(nil, nil, nil, types.NewTuple(source...), nil, false)
	return pair{reflect.FuncOf(running, nil, false), signature}
}

func sampleOf[T any](t *testing.T) pair {
	for _, p := range fieldsOf[Samples](t) {
		if p.running == reflect.TypeFor[T]() {
			return p
		}
	}
	t.Fatalf("%v is not a sample", reflect.TypeFor[T]())
	return pair{}
}

func TestRandomPlansAgree(t *testing.T) {
	samples, thread := fieldsOf[Samples](t), sampleOf[gpu.Thread](t)
	var plain []pair
	for _, p := range samples {
		if abi.NotPlain(abi.TypeOf(p.running)) == nil {
			plain = append(plain, p)
		}
	}

	for seed := range uint64(1000) {
		m := maker{Rand: rand.New(rand.NewPCG(seed, 0)), leaves: samples}
		if seed%2 == 0 {
			m.leaves = plain // or nearly all memory would be refused
		}
		wantAgreement(t, m.function(thread, 4))
		if t.Failed() {
			t.Fatal("with seed", seed)
		}
	}
}

func TestNotPlainNamesTheThread(t *testing.T) {
	thread := sampleOf[gpu.Thread](t).source
	if got := gotypes.NotPlain(types.NewArray(thread, 2)); got != thread {
		t.Errorf("got %v", got)
	}
}
