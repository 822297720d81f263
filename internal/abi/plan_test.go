package abi_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/abi"
)

func typeFor[T any]() abi.Type { return abi.TypeOf(reflect.TypeFor[T]()) }

// flatten lists what a form puts in a frame.
func flatten(f *abi.Form, offset int64) []string {
	var all []string
	switch f.Kind {
	case abi.Plain:
		all = append(all, fmt.Sprint(offset, " plain ", f.Size))
		if f.EndsInStride {
			all = append(all, fmt.Sprint(offset+f.Size-abi.WordSize, " last stride"))
		}
	case abi.Memory:
		names := [abi.NumSlots]string{abi.Address: "address", abi.Length: "length", abi.Capacity: "capacity"}
		for i, slot := range f.Slots {
			all = append(all, fmt.Sprint(offset+int64(i)*abi.WordSize, " ", names[slot]))
		}
	case abi.Bound:
		all = append(all, fmt.Sprint(offset, " bound ", f.Size))
	case abi.Struct:
		for _, field := range f.Fields {
			all = append(all, flatten(field.Form, offset+field.Offset)...)
		}
	case abi.Array:
		for i := range f.Len {
			all = append(all, flatten(f.Elem, offset+i*f.Elem.Size)...)
		}
	default:
		panic(abi.Unknown(f.Kind))
	}
	return all
}

// Stored code reads its arguments at these offsets. They must not change: see abi.PlanVersion.
func TestPlan1(t *testing.T) {
	//nolint:unused // the fields are read as parts of a type
	type mixed struct {
		on   bool
		gain float32
		data []int16
		ops  [2]func()
		tail int8
	}
	type kernel func(gpu.Thread, int8, float32, struct{}, [3]int32, complex128, *int, []float32,
		func(int) int, any, mixed, gpu.View2[float64], bool)

	want := []string{
		"0 plain 1", "8 plain 4", "16 plain 0", "16 plain 12", "32 plain 16",
		"48 address",
		"56 address", "64 length", "72 capacity",
		"80 bound 8", "88 bound 16",
		"104 plain 1", "108 plain 4", "112 address", "120 length", "128 capacity",
		"136 bound 8", "144 bound 8", "152 plain 1",
		"160 address", "168 length", "176 capacity", "184 plain 64", "240 last stride",
		"248 plain 1",
	}
	plan := abi.PlanOf(typeFor[kernel]())
	var got []string
	for _, param := range plan.Params {
		got = append(got, flatten(param.Form, param.Offset)...)
	}
	if !slices.Equal(got, want) || plan.Size != 256 || abi.PlanVersion != 1 {
		t.Errorf("plan %d has %d bytes:\n%s", abi.PlanVersion, plan.Size, strings.Join(got, "\n"))
	}
}

//nolint:unused // the fields are read as parts of a type
type node struct {
	next *node
	n    int
}

// Stored code is looked up by these texts.
func TestTypeText(t *testing.T) {
	const gpuPath, here = "github.com/weft-gpu/weft/gpu", "github.com/weft-gpu/weft/internal/abi_test"
	for _, c := range []struct {
		typ  abi.Type
		want string
	}{
		{typeFor[func(gpu.Thread, []byte, any) error](), "(" + gpuPath + ".Thread,[]uint8,interface,)(interface,)"},
		{typeFor[[2]node](), "[2]" + here + ".node={next:*" + here + ".node,n:int,}"},
		{typeFor[gpu.Vec2[map[int]int]](), gpuPath + ".Vec2[map[int]int]={X:map,Y:map,}"},
	} {
		if got := abi.TypeText(c.typ); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestEachKindHasARule(t *testing.T) {
	examples := [abi.NumKinds]abi.Type{
		abi.Plain:  typeFor[gpu.Dim](),
		abi.Memory: typeFor[[]int](),
		abi.Bound:  typeFor[func()](),
		abi.Struct: typeFor[struct{ x *int }](),
		abi.Array:  typeFor[[2]*int](),
		abi.Linked: typeFor[*node](),
	}
	for kind := range abi.NumKinds {
		if examples[kind] == nil {
			t.Fatalf("kind %d has no example", kind)
		}
		form := abi.FormOf(examples[kind])
		_, err := form.Fit(&abi.Argument{Type: form.Type})
		if form.Kind != kind || err != nil {
			t.Errorf("%v is of kind %d, and as its own argument gives %v", form.Type, form.Kind, err)
		}
	}

	defer func() {
		if text := fmt.Sprint(recover()); !strings.Contains(text, "no case for abi.Kind") {
			t.Errorf("an unknown kind gives %s", text)
		}
	}()
	unknown := abi.Form{Kind: abi.NumKinds}
	_, _ = unknown.Fit(new(abi.Argument))
}

func TestAssign(t *testing.T) {
	type flag bool
	for _, c := range []struct {
		from, want any
		fails      bool
	}{
		{from: true, want: flag(true)},
		{from: -128, want: int8(-128)},
		{from: 128, want: int8(0), fails: true},
		{from: -1, want: uint64(0), fails: true},
		{from: 3.0, want: uintptr(3)},
		{from: 3.5, want: 0, fails: true},
		{from: float64(1 << 63), want: int64(0), fails: true},
		{from: float64(1 << 63), want: uint64(1 << 63)},
		{from: float64(1 << 64), want: uint64(0), fails: true},
		{from: math.NaN(), want: 0, fails: true},
		{from: 0.1, want: float32(0.1)},
		{from: 1e300, want: float32(0), fails: true},
		{from: math.Inf(-1), want: float32(math.Inf(-1))},
		{from: 1<<60 + 1<<36 + 1, want: float32(1<<60 + 1<<36 + 1)}, // by way of float64 it would round down
		{from: 2, want: complex64(2)},
		{from: 2 + 0i, want: uint8(2)},
		{from: 2i, want: 0.0, fails: true},
		{from: 1e300i, want: complex64(0), fails: true},
		{from: int32(1), want: 0, fails: true},
		{from: 1, want: false, fails: true},
	} {
		to := reflect.New(reflect.TypeOf(c.want)).Elem()
		err := abi.Assign(to, reflect.ValueOf(c.from))
		if (err != nil) != c.fails || err == nil && to.Interface() != c.want {
			t.Errorf("%T(%v) as %T gives %v, %v", c.from, c.from, c.want, to, err)
		}
	}
}
