package closures_test

import (
	"iter"
	"reflect"
	"sort"
	"testing"

	"github.com/weft-gpu/weft/internal/abi/executable"
)

var sink any

func adder(n int) func(int) int { return func(i int) int { return i + n } }

// counter holds n by reference, unless the first literal is inlined.
func counter(start int) func() int {
	n := 0
	func() { n = start }()
	return func() int { return n }
}

var initialised = func(a, b int) func() int {
	return func() int { return b - a }
}(1, 2)

func TestLiterals(t *testing.T) {
	x, n, total, big := []int{1, 2}, 3, 4, [17]int{16: 5}
	p := &n
	want(t, func(i int) { total += x[i] * *p }, "TestLiterals$ total=4 x=[1 2] p=&3")
	want(t, func() int { return big[16] }, "TestLiterals$ big=[0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 5]")
	want(t, func() int { return len(big) }, "TestLiterals$")
	want(t, func() {
		for i := range big {
			x[i] = 0
		}
	}, "TestLiterals$ x=[1 2]")
	want(t, func() { p = nil }, "TestLiterals$ p=&3")
	want(t, adder(6), "adder$ n=6")
	want(t, adder(7), "adder$ n=7")
	want(t, counter(8), "counter$ n=8")
	want(t, initialised, "_$ b=2 a=1")
}

// A pointer to an array of uintptr has the type of a dictionary.
func TestLiteralWithLikeOfDictionary(t *testing.T) {
	words := [2]uintptr{1, 2}
	want(t, func() { words[0]++ }, "TestLiteralWithLikeOfDictionary$ words=[1 2]")
}

func once(n int) iter.Seq[int] { return func(yield func(int) bool) { yield(n) } }

func TestLiteralsInScopes(t *testing.T) {
	for i := 1; i < 2; i++ {
		for _, s := range []string{"s"} {
			for n := range once(2) {
				want(t, func() { sink = []any{n, s, i} }, "TestLiteralsInScopes$ n=2 s=s i=1")
			}
		}
	}
}

func TestLiteralsInClauses(t *testing.T) {
	c := make(chan float32, 1)
	c <- 1.5
	if a, ok := any(3).(int); !ok {
		t.Fatal()
	} else if b := a + 1; b > 0 {
		switch d := int8(b); v := any(d).(type) {
		case string:
		case int8:
			select {
			case <-t.Context().Done():
			case e, open := <-c:
				want(t, func() { sink = []any{open, e, v, b, a} }, "TestLiteralsInClauses$ open=true e=1.5 v=4 b=4 a=3")
			}
		}
	}
}

func TestLiteralsThatShadow(t *testing.T) {
	x := 1
	{
		const size = 2
		var grid [size]int8
		type row [len(grid)]int16
		x, y := row{int16(x)}, x
		func(z uint8) {
			x, w := x[0], x
			want(t, func() { sink = []any{w, z, y, x} }, "TestLiteralsThatShadow$ w=[1 0] z=3 y=1 x=1")
		}(3)
	}
}

func TestLoopBodyIsRefused(t *testing.T) {
	for range func(yield func() bool) { wantRefusal(t, yield, "the body of a loop") } {
	}
}

func TestUnreachableMentionIsRefused(t *testing.T) {
	a, b := 1, 2
	wantRefusal(t, func() {
		const skips = true
		for range once(1) {
			if skips {
				continue
			}
			sink = a
		}
		sink = b + a
	}, "cannot tell whether the function literal captures a")
}

type point struct{ x, y int }

func (p point) Sum() int     { return p.x + p.y }
func (p *point) move(by int) { p.x += by }

type summer interface{ Sum() int }

type marker struct {
	_ string
	point
}

type huge [20]int

func (h huge) Sum() int { return h[0] }

type box[T any] struct{ held T }

func (b *box[T]) set(v T) { b.held = v }
func (b box[T]) Sum() int { return 0 }

func TestMethodValues(t *testing.T) {
	p, m := point{1, 2}, &marker{point: point{3, 4}}
	want(t, p.Sum, "(point).Sum$bound recv={1 2}")
	want(t, p.move, "(*point).move$bound recv=&{1 2}")
	want(t, m.Sum, "(point).Sum$bound recv={3 4}")
	want(t, m.move, "(*point).move$bound recv=&{3 4}")
	want(t, summer(p).Sum, "(summer).Sum$bound recv={1 2}")
	want(t, huge{5}.Sum, "(huge).Sum$bound recv=[5 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0]")
	want(t, (&box[int8]{6}).set, "(*box[int8]).set$bound recv=&{6}")
	want(t, sort.IntSlice{7}.Len, "(sort.IntSlice).Len$bound recv=[7]")
	want(t, error(failure(8)).Error, "(error).Error$bound recv=failed")
	want(t, point.Sum, "(point).Sum")
	wantRefusal(t, reflect.ValueOf(p).Method(0).Interface(), "made by package reflect")
}

type empty struct{}

func (empty) run() {}

var runEmpty = empty{}.run

func TestValuesOfNoSize(t *testing.T) {
	var nothing struct{}
	n := 1
	want(t, runEmpty, "(empty).run$bound recv={}")
	want(t, func() { sink = []any{nothing, n} }, "TestValuesOfNoSize$ nothing={} n=1")
	want(t, func() { sink = nothing }, "TestValuesOfNoSize$ nothing={}")
}

func TestDeclaredFunctions(t *testing.T) {
	want(t, adder, "adder")
	want(t, scale[meters], "scale[meters]")
	want(t, applyOnce[plus], "applyOnce[plus]")
	want(t, (*point).Sum, "(*point).Sum")
}

type failure int

func (failure) Error() string { return "failed" }

func TestFuncOfUnexportedField(t *testing.T) {
	direct := struct{ fn func(int) }{scale([]meters{1}, 2)}
	indirect := struct {
		fn func(int)
		_  int
	}{fn: direct.fn}

	for _, holder := range []any{direct, indirect} {
		got := executable.FuncOf(reflect.ValueOf(holder).Field(0))
		if got != executable.FuncOf(reflect.ValueOf(direct.fn)) || got.Dict == 0 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestKnownClosureAllocatesNothing(t *testing.T) {
	value := wordOf(adder(1))
	if n := testing.AllocsPerRun(10, func() { _, _ = executable.ClosureOf(value) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkClosureOf(b *testing.B) {
	value := wordOf(adder(1))
	for b.Loop() {
		_, _ = executable.ClosureOf(value)
	}
}
