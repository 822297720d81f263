//go:build go1.27

package language_test

import (
	"errors"
	"path"
	"testing"
	"unsafe"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

type scaler struct{ by int }

func (s scaler) Scale[T ~int | ~float32](x T) T { return T(s.by) * x }

// Only the type argument tells its instances apart.
func (s scaler) sized[T any](x int) int { return s.by*x + int(unsafe.Sizeof(*new(T))) }

func (s scaler) Error() string { return "scaler" }

type embedsScaler struct {
	_ int
	scaler
}

func (h holder[T]) plus[U ~int](x U) int { return int(h.held) + 100/int(x) }

func (h holder[T]) kernel[U ~int]() any {
	return func(_ gpu.Thread, a T, b U, x *int) { *x = int(a) - int(b) }
}

func applyTo[R any](_ gpu.Thread, f func(R, int) int, receiver R, x *int) { *x = f(receiver, 5) }

func applyThroughPointer(_ gpu.Thread, f func(*scaler, int) int, x *int) { *x = f(&scaler{3}, 5) }

func launchScale[T ~int](t *testing.T) {
	wantStored(t, 15, applyTo[scaler], scaler.Scale[T], scaler{3})
	wantStored(t, 21, applyTo[holder[T]], holder[T].plus[T], holder[T]{1})
}

func TestGenericMethodAsArgument(t *testing.T) {
	wantStored(t, 15, applyTo[scaler], scaler.Scale[int], scaler{3})
	wantStored(t, 16, applyTo[scaler], scaler.sized[int8], scaler{3})
	wantStored(t, 19, applyTo[scaler], scaler.sized[int32], scaler{3})
	wantStored(t, 15, applyTo[embedsScaler], embedsScaler.Scale[int], embedsScaler{scaler: scaler{3}})
	wantStored(t, 15, applyThroughPointer, (*scaler).Scale[int])
	wantStored(t, 21, applyTo[holder[int]], holder[int].plus[int], holder[int]{1})

	var inferred func(scaler, int) int = scaler.Scale
	wantStored(t, 15, applyTo[scaler], inferred, scaler{3})
	launchScale[int](t)
}

func TestLiteralInGenericMethod(t *testing.T) { wantStored(t, 4, holder[int]{}.kernel[int](), 7, 3) }

func TestGenericMethodsInKernel(t *testing.T) {
	Unary(t, "calls and values", func(x int) int {
		s := embedsScaler{scaler: scaler{x}}
		value, expression := s.sized[int16], scaler.Scale[float32]
		var boxed error = s
		return s.Scale(x) + value(1) + int(expression(s.scaler, 2)) + holder[int]{x}.plus(x) + len(boxed.Error())
	}, Count(-2, 3))
}

func TestStackNamesGenericMethod(t *testing.T) {
	kernel := weft.JIT(func(_ gpu.Thread, x *int) { *x = holder[int]{}.plus(*x) })
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		failed, ok := errors.AsType[*weft.PanicError](dev.Launch(kernel, One, new(int)))
		if !ok {
			t.Fatal("no PanicError")
		}
		Same(t, path.Base(failed.Stack[0].Function), "language_test.holder[...].plus[...]")
	})
}

func sizedBy[T any]() any {
	return scaler.sized[T] // want `does not determine T`
}

func TestGenericMethodsThatAreRefused(t *testing.T) {
	twins := []any{scaler.Scale[int], func(scaler, int) int { return 7 }} // want `cannot be told apart`
	inspect := func(fn any) error {
		_, err := weft.Inspect(fn)
		return err
	}
	Refused(t, inspect, twins[0], sizedBy[int8]())
	wantStored(t, 7, applyTo[scaler], twins[1], scaler{3})
}

func TestGenericMethodValue(t *testing.T) {
	apply := func(_ gpu.Thread, f func(int) int, x *int) { *x = f(5) }
	wantStored(t, 15, apply, scaler{3}.Scale[int])
}
