package closures_test

import (
	"reflect"
	"testing"

	"github.com/weft-gpu/weft/internal/abi/executable"
)

// These have the shape of float32, so their instances share code.
type (
	meters  float32
	seconds float32
)

type number interface{ ~float32 | ~int8 }

func scale[T number](x []T, by T) func(int) { return func(i int) { x[i] *= by } }

func scaleTwice[T number](x []T) func(int) { return scale(x, 2) }

func onlyDictionary[T any]([]T) func() { return func() { sink = new(T) } }

func pairs[A, B any](_, _ []A, _ []A, a map[string]A, b *B) func() {
	return func() { sink = []any{b, a} }
}

func pointer[T any](p T) func() { return func() { sink = p } }

func reassigned[T any](p T) func() { return func() { p = *new(T) } }

func (b *box[T]) setter(v T) func() { return func() { b.held = v } }

type tag[T any] struct{}

func (tag[T]) maker() func() { return func() { sink = new(T) } }

func TestGenericLiterals(t *testing.T) {
	want(t, scale([]meters{1}, 2), "scale[meters]$ x=[1] by=2")
	want(t, scale([]seconds{3}, 4), "scale[seconds]$ x=[3] by=4")
	want(t, scaleTwice([]int8{5}), "scale[int8]$ x=[5] by=2")
	want(t, onlyDictionary([]box[meters]{}), "onlyDictionary[box[meters]]$")
	want(t, pairs(nil, nil, nil, map[string]meters{}, new(seconds(6))), "pairs[meters, seconds]$ b=&6 a=map")
	want(t, pointer(&point{}), "pointer[*point]$ p=ptr")
	want(t, reassigned(&point{}), "reassigned[*point]$ p=ptr")
	want(t, (&box[meters]{7}).setter(8), "(*box[meters]).setter$ b=&{7} v=8")
	want(t, tag[seconds]{}.maker(), "(tag[seconds]).maker$")

	type local float32
	want(t, scale([]local{1}, 2), "scale[local]$ x=[1] by=2")
}

type operator interface{ apply(a, b float32) float32 }

type (
	plus  struct{}
	times struct{}
)

func (plus) apply(a, b float32) float32  { return a + b }
func (times) apply(a, b float32) float32 { return a * b }

func fold[Op operator, T ~float32](x []T) func(int) {
	return func(i int) {
		first := x[0]
		var op Op
		x[i] = T(op.apply(float32(first), float32(x[i])))
	}
}

func convert[To, From number](x []From) func(int) { return func(i int) { sink = To(x[i]) } }

func twoOperators[A, B operator]() func() {
	return func() {
		var b B
		var a A
		sink = a.apply(b.apply(1, 2), 3)
	}
}

func applyOnce[Op operator]() float32 { return (*new(Op)).apply(1, 2) }

func passedOn[Op operator]() func() { return func() { sink = applyOnce[Op]() } }

func TestTypeArgumentsOutsideSignatures(t *testing.T) {
	want(t, fold[plus]([]meters{1}), "fold[plus, meters]$ x=[1]")
	want(t, fold[times]([]meters{1}), "fold[times, meters]$ x=[1]")
	want(t, convert[seconds]([]meters{2}), "convert[seconds, meters]$ x=[2]")
	want(t, twoOperators[plus, plus](), "twoOperators[plus, plus]$")
	wantRefusal(t, twoOperators[plus, times](), "does not determine A")
	wantRefusal(t, passedOn[plus](), "does not determine Op")
}

func instance[Op operator]() func() float32 { return applyOnce[Op] }

func setOf[T any](b *box[T]) func(T) { return b.set }

func sumOf[T any](b box[T]) func() int { return b.Sum }

func sumOfAny[T summer](s T) func() int { return s.Sum }

type getter[T any] interface{ get() T }

func (b box[T]) get() T { return b.held }

func getOf[T any](g getter[T]) func() T { return g.get }

func TestWrappersInGenericCode(t *testing.T) {
	want(t, instance[plus](), "applyOnce[plus]")
	want(t, instance[times](), "applyOnce[times]")
	want(t, setOf(&box[meters]{1}), "(*box[meters]).set$bound recv=&{1}")
	want(t, sumOf(box[seconds]{2}), "(box[seconds]).Sum$bound recv={2}")
	want(t, sumOf(box[huge]{}), "(box[huge]).Sum$bound recv={[0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0]}")
	want(t, sumOfAny(point{3, 4}), "(point).Sum$bound recv={3 4}")
	want(t, sumOfAny(box[meters]{5}), "(box[meters]).Sum$bound recv={5}")
	want(t, sumOfAny[summer](point{6, 7}), "(summer).Sum$bound recv={6 7}")
	want(t, getOf[meters](box[meters]{8}), "(getter[meters]).get$bound recv={8}")
	wantRefusal(t, sumOfAny(&point{}), "the method is declared for")
}

func TestKeysTellInstancesApart(t *testing.T) {
	keyOf := func(fn any) string { return executable.FuncOf(reflect.ValueOf(fn)).Key() }

	if a, b := keyOf(sharedCode[meters]()), keyOf(sharedCode[seconds]()); a == b {
		t.Errorf("two instances have the key %s", a)
	}
	if a, b := keyOf(sharedCode[meters]()), keyOf(sharedCode[meters]()); a != b {
		t.Errorf("values of one function have the keys %s and %s", a, b)
	}
}

// sharedCode is not inlined, so its instances share the literal's code.
//
//go:noinline
func sharedCode[T any]() func() { return func() { sink = new(T) } }
