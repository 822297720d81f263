package kerneltest

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Tolerance lets the floats of [Unary] and [Binary] differ, as [Case.Tolerance] does.
type Tolerance float64

// Large is a setting of [Unary] and [Binary], for [Case.Large].
type Large struct{}

// Unary checks that f gives the Go compiler's results, and its panics, for each input.
// Settings are [weft.Option]s, a [Tolerance] or [Large]; FMA is off unless they turn it on.
func Unary[A, R any](t *testing.T, name string, f func(A) R, inputs []A, settings ...any) {
	t.Helper()
	calls[R]{
		count:    len(inputs),
		template: newTemplate(apply1[A, R], settings),
		onHost:   func(i int) R { return f(inputs[i]) },
		args: func(chosen []int) []any {
			return []any{f, pick(chosen, func(i int) A { return inputs[i] })}
		},
	}.run(t, name)
}

// Binary is [Unary] for each pair of inputs.
func Binary[A, B, R any](t *testing.T, name string, f func(A, B) R, as []A, bs []B, settings ...any) {
	t.Helper()
	a := func(i int) A { return as[i%len(as)] }
	b := func(i int) B { return bs[i/len(as)] }
	calls[R]{
		count:    len(as) * len(bs),
		template: newTemplate(apply[A, B, R], settings),
		onHost:   func(i int) R { return f(a(i), b(i)) },
		args:     func(chosen []int) []any { return []any{f, pick(chosen, a), pick(chosen, b)} },
	}.run(t, name)
}

// apply1 is the kernel of [Unary]. Each thread makes one call.
func apply1[A, R any](t gpu.Thread, f func(A) R, a []A, out []R) {
	if i := t.Global().X; i < len(out) {
		out[i] = f(a[i])
	}
}

// apply is the kernel of [Binary].
func apply[A, B, R any](t gpu.Thread, f func(A, B) R, a []A, b []B, out []R) {
	if i := t.Global().X; i < len(out) {
		out[i] = f(a[i], b[i])
	}
}

// pick returns one input of each chosen call.
func pick[T any](chosen []int, input func(call int) T) []T {
	return Fill(len(chosen), func(k int) T { return input(chosen[k]) })
}

func newTemplate(kernel any, settings []any) Case {
	template := Case{Kernel: kernel, Options: []weft.Option{weft.FMA(false)}}
	for _, setting := range settings {
		switch setting := setting.(type) {
		case Tolerance:
			template.Tolerance = float64(setting)
		case Large:
			template.Large = true
		default:
			template.Options = append(template.Options, setting.(weft.Option))
		}
	}
	return template
}

// calls is all the calls of one function that a test makes. They are numbered from 0.
type calls[R any] struct {
	count    int
	template Case                     // what all the launches share
	onHost   func(i int) R            // makes one call
	args     func(chosen []int) []any // of the kernel that makes some of them, without the slice for the results
}

// A panic ends a launch, so each takes one of its own. These limits keep the launches few.
const (
	maxPanics        = 12
	maxPanicsOfAKind = 2 // whose messages differ only in their numbers
)

var digits = regexp.MustCompile(`[0-9]+`)

// run makes one launch of all the calls that return, and one each of some that panic.
func (c calls[R]) run(t *testing.T, name string) {
	t.Helper()
	var launches []Case
	var returning []int
	var results []R
	panicsOfKind := map[string]int{}
	for i := range c.count {
		result, message := Try(func() R { return c.onHost(i) })
		if message == "" {
			returning = append(returning, i)
			results = append(results, result)
			continue
		}
		kind := digits.ReplaceAllString(message, "")
		panicsOfKind[kind]++
		if panicsOfKind[kind] <= maxPanicsOfAKind && len(launches) < maxPanics {
			launches = append(launches, c.launch([]int{i}, make([]R, 1), message))
		}
	}
	launches = append(launches, c.launch(returning, results, ""))

	t.Run(name, func(t *testing.T) {
		t.Parallel()
		runAll(t, launches)
	})
}

func (c calls[R]) launch(chosen []int, want []R, message string) Case {
	launch := c.template
	launch.Grid = weft.Over(len(chosen))
	launch.Args = append(c.args(chosen), make([]R, len(chosen)))
	launch.Want = []any{want}
	launch.Panic = message
	return launch
}

// Try returns f's result, or the message of its panic as a [weft.PanicError] has it.
func Try[R any](f func() R) (result R, message string) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case runtime.Error:
			message = strings.TrimPrefix(r.Error(), "runtime error: ")
		default:
			message = fmt.Sprint(r)
		}
	}()
	return f(), ""
}
