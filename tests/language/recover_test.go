package language_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// trail notes what has happened, a decimal digit for each event.
type trail struct{ digits int }

func (t *trail) add(digit int) { t.digits = t.digits*10 + digit }

// note adds a digit for what recover has given.
func (t *trail) note(r any) {
	switch r := r.(type) {
	case nil:
		t.add(1)
	case int:
		t.add(r)
	case string:
		t.add(len(r))
	case *runtime.PanicNilError:
		t.add(8)
	case runtime.Error:
		t.add(9)
	}
}

type catcher struct{ *trail }

func (c catcher) catch() { c.note(recover()) }

func (c catcher) catchIndirectly() { c.catch() }

type embedsCatcher struct{ catcher }

func giveUp() { panic("no") }

// whoRecovers tries the ways of deferring a call of recover. Some of them count.
func whoRecovers(way int, t *trail) {
	c := catcher{t}
	switch way {
	case 0:
		defer c.catch()
	case 1:
		method := c.catch
		defer method()
	case 2:
		var promoted interface{ catch() } = &embedsCatcher{c}
		defer promoted.catch()
	case 3:
		defer (*catcher).catch(&c)
	case 4:
		defer c.catchIndirectly()
	case 5:
		defer recover() //nolint:errcheck // it does not recover, which is the point
	case 6:
		defer func() { defer recover() }() //nolint:errcheck // and this does
	case 7:
		defer func() { defer c.catch() }()
	case 8:
		var none interface{ catch() }
		defer t.add(7)
		defer none.catch()
		t.add(6)
	}
	giveUp()
}

// repeatedPanics has panics that replace others, and some that start and end while another waits.
func repeatedPanics(way int, t *trail) {
	defer func() {
		t.note(recover())
		t.note(recover())
		if way == 0 {
			panic(5)
		}
	}()
	defer func() {
		defer catcher{t}.catch()
		if way == 1 {
			panic(nil)
		}
	}()
	defer func() {
		if way == 2 {
			panic(4)
		}
	}()
	if way < 4 {
		panic(3)
	}
}

// defersInLoops defers more calls than it has statements, also from the body of a loop over a function.
func defersInLoops(n int, t *trail) {
	defer t.add(7)
	for i := range n {
		defer func() {
			if t.add(i); i == 1 {
				t.note(recover())
			}
		}()
	}
	for i := range func(yield func(int) bool) { _ = yield(2) && yield(3) } {
		defer t.add(i)
		if i+n == 7 {
			defer panic(6)
		}
		if i == n {
			panic(5)
		}
	}
}

func trailOf(f func(int, *trail), way int) (digits int) {
	var t trail
	defer func() {
		t.note(recover())
		digits = t.digits
	}()
	f(way, &t)
	return -1
}

func TestRecover(t *testing.T) {
	t.Parallel()
	trails := func(way int) [3]int {
		return [3]int{trailOf(whoRecovers, way), trailOf(repeatedPanics, way), trailOf(defersInLoops, way)}
	}
	Unary(t, "trails", trails, []int{0, 1, 2, 3, 4, 5, 6, 7, 8}, Large{})
}

// failureOf returns the message of a run-time error, and what had been written by then.
func failureOf(way, i int) (out struct {
	Text    [100]byte
	Written [6]int
},
) {
	defer func() {
		if err, ok := recover().(runtime.Error); ok {
			copy(out.Text[:], err.Error())
		}
	}()
	s := out.Written[:]
	switch way {
	case 0:
		for k := range 9 {
			s[k] = k + 1
			s[k+i]++
		}
	case 1:
		s[0], s[1] = len(s[i:]), len(s[:uint(i)])
	case 2:
		s[0] = 1
		s[1] = 12 / i << i
	case 3:
		s[0] = []any{nil, 1, []any{}, struct{ f func(...byte) }{}}[i&3].(int)
	case 4:
		var none *[2]struct{ array [3]int }
		for k := range none[i].array {
			s[k] = 1
		}
		s[3] = len(make([]int, i, 4))
	}
	return out
}

func TestRuntimeErrors(t *testing.T) {
	t.Parallel()
	Binary(t, "messages", failureOf, []int{0, 1, 2, 3, 4}, []int{-2, 0, 1, 19}, Large{})
}

//weft:noinline
func elementAt(s []int32, i int) int32 { return s[i] }

func orZero(s []int32, i int) int32 {
	defer func() { _ = recover() }()
	return elementAt(s, i)
}

// recoversSome lets a panic go on if i is above 3, after another has come and gone.
func recoversSome(s []int32, i int) {
	defer func() {
		if s[0] = orZero(s, -1); i <= 3 {
			_ = recover()
		}
	}()
	if i == 5 {
		panic(struct{ I int }{i})
	}
	s[1] = elementAt(s, i)
}

func TestPanicsThatAreNotRecovered(t *testing.T) {
	t.Parallel()
	kernel := weft.JIT(func(_ gpu.Thread, s []int32, i int) { recoversSome(s, i) })
	failure := func(dev *weft.Device, i int) error { return dev.Launch(kernel, One, []int32{1, 2}, i) }
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		OK(t, failure(dev, 3))
		for _, i := range []int{4, 5} {
			got, want := failure(dev, i), failure(weft.Simulator(), i)
			if got == nil || got.Error() != want.Error() {
				t.Errorf("got %v\nbut on the simulator, %v", got, want)
			}
		}
	})
}

// waitsForRecovered has one warp spin until another has recovered from a panic.
func waitsForRecovered(t gpu.Thread, flag, out []int32) {
	i := t.Global().X
	if i == 0 {
		gpu.AtomicStore(&flag[0], 1+orZero(flag, 1))
	}
	for i >= gpu.WarpSize && gpu.AtomicLoad(&flag[0]) == 0 {
	}
	out[i] = 1
}

func TestRecoveredPanicsLeaveNoTrace(t *testing.T) {
	t.Parallel()
	const threads = 2 * gpu.WarpSize
	Run(t, Case{
		Name: "spinning", Kernel: waitsForRecovered, Grid: weft.Blocks(1).Threads(threads),
		Args: []any{[]int32{0}, make([]int32, threads)},
		Want: []any{Fill(threads, func(int) int32 { return 1 })},
	})
}

// loopsAfterPanic has loops that look as if they waited for another thread, and that run after its own panic.
func loopsAfterPanic(_ gpu.Thread, s []int32, n int) {
	defer func() {
		if n == 4 { // for a thread that is not there
			for gpu.AtomicLoad(&s[3]) == 0 {
			}
		}
	}()
	defer func() {
		for gpu.AtomicLoad(&s[0]) < 5 {
			gpu.AtomicAdd(&s[0], 1)
		}
	}()
	defer func() {
		// To allocate is not to wait, so this loop has no limit on its trips.
		var kept []int32
		for s[1] < 70_000 {
			kept = append(kept, 1)
			s[1] = int32(len(kept))
		}
	}()
	for range n {
		defer gpu.AtomicAdd(&s[2], 1)
	}
	s[n+1]++
}

func TestDeferredLoopsOutliveTheirPanic(t *testing.T) {
	t.Parallel()
	kernel := weft.JIT(loopsAfterPanic)
	for name, device := range map[string]func(testing.TB) *weft.Device{"lli": Host, "gpu": GPU} {
		t.Run(name, func(t *testing.T) {
			dev := device(t)
			s, err := weft.Alloc[int32](dev, 4)
			OK(t, err)
			defer func() { OK(t, s.Free()) }()
			for _, n := range []int{3, 4} {
				OK(t, s.CopyFrom(make([]int32, 4)))
				WantError(t, dev.Launch(kernel, One, s, n), "index out of range")
				got, err := s.Download()
				OK(t, err)
				if want := []int32{5, 70_000, int32(n), 0}; !slices.Equal(got, want) {
					t.Errorf("got %v, want %v", got, want)
				}
			}
		})
	}
}

func defersOnlyInALoop(n int, log *int) (named int) {
	for i := range slices.Values([]int{1, 2, 3}[:n]) {
		defer func() { named, *log = named*10+i, *log+i }()
		if i == 3 {
			return 8
		}
	}
	return 7
}

func TestDefersOnlyInALoopOverAFunction(t *testing.T) {
	Unary(t, "results", func(n int) (all [3]int) {
		all[0] = defersOnlyInALoop(n, &all[1])
		unnamed := func() int {
			for i := range slices.Values([]int{n, 4}) {
				defer func() { all[2] = all[2]*10 + i }()
			}
			return all[2] + 5
		}()
		all[1] += 100 * unnamed
		return all
	}, Count(0, 5), Large{})
}

func TestDeferSelectsAMethodAtOnce(t *testing.T) {
	t.Parallel()
	kernel := weft.JIT(func(_ gpu.Thread, steps []int32) {
		var c interface{ peek() int }
		steps[0] = 1
		defer c.peek()
		steps[0] = 2
	})
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		steps := Must(weft.Alloc[int32](dev, 1))(t)
		WantError(t, dev.Launch(kernel, One, steps), "nil pointer")
		Same(t, Must(steps.Download())(t), []int32{1})
		OK(t, steps.Free())
	})
}

func bottomless(n int) int {
	defer func() { _ = recover() }()
	if n == 0 {
		return 0
	}
	return bottomless(n-1) + 1
}

func TestStackOverflowIsFatal(t *testing.T) {
	t.Parallel()
	kernel := weft.JIT(func(_ gpu.Thread, n int, out *int) { *out = bottomless(n) })
	for name, device := range map[string]func(testing.TB) *weft.Device{"lli": Host, "gpu": GPU} {
		t.Run(name, func(t *testing.T) { WantError(t, device(t).Launch(kernel, One, 100_000, new(int)), "stack overflow") })
	}
}
