package language_test

// The package variables that a kernel takes from the program at each launch.

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// Each of these changes in another way, or has a value that the compiler cannot work out.
var (
	assigned     = 1
	throughCall  = []int{3, 1}
	throughAlias [2]int
	alias        = throughAlias[:]
	returned     = []int{1}
	inClosure    int
	byMethod     rectangle
	scanned      int
	fromOutside        = len(os.Args)
	withChannel        = cap(make(chan int, 2))
	capturing          = multiplier(3)
	behindFace   shape = &rectangle{}
	kept         []int
	keptLocally  = []int{1}
	counted      atomic.Int32
	later        func()
	pointedTo    int
	pointing     = &pointedTo
)

//go:embed live_test.go
var embedded string

func init() { later = func() { inClosure++ } }

func multiplier(by int) func(int) int { return func(x int) int { return by * x } }

func getter() []int { return returned }

func changeVariables() {
	assigned++
	slices.Reverse(throughCall)
	alias[0]++
	getter()[0]++
	byMethod.grow()
	_, _ = fmt.Sscan(fmt.Sprint(assigned), &scanned)
	behindFace.(*rectangle).grow()
	kept = keptLocally
	kept[0]++
	counted.Add(1)
	later()
	pointedTo++
}

func readVariables() [16]int {
	return [...]int{
		assigned, throughCall[0], throughAlias[0], returned[0], inClosure, byMethod.sides[0], scanned, fromOutside,
		withChannel, capturing(2), behindFace.area(), keptLocally[0], int(counted.Load()), len(embedded), *pointing,
		primes[assigned%len(primes)],
	}
}

func TestVariablesAreNeverStale(t *testing.T) {
	kernel := weft.JIT(func(_ gpu.Thread, out *[16]int) { *out = readVariables() })
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		for range 2 {
			changeVariables()
			var got [16]int
			OK(t, dev.Launch(kernel, weft.Blocks(1).Threads(1), &got))
			Same(t, got, readVariables())
		}
	})
}

var (
	visits  atomic.Int64
	depths  [8]int
	nothing struct{}
	chosen  shape
	step    func(int) int
	factor  int
	dropped = false
)

func visitDown(n int, _ *struct{}) int {
	visits.Add(1)
	if n == 0 {
		return step(chosen.area())
	}
	return visitDown(n-1, &nothing) + 1
}

// Of the two funcs that step holds, only one needs the address of factor.
func TestKernelWritesVariables(t *testing.T) {
	body := func(i int) { depths[i] = visitDown(i, nil) }
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		for round, optimise := range []bool{true, true, false} {
			chosen, step, factor = square{3}, bits64, round+2
			if round > 0 {
				chosen, step = &rectangle{sides: [2]int{2, 5}}, func(x int) int { return factor * x }
			}
			visits.Store(100)
			OK(t, dev.Each(len(depths), body, weft.Optimize(optimise)))
			Same(t, visits.Load(), int64(136))
			for i, got := range depths {
				Same(t, got, step(chosen.area())+i)
			}
		}

		// One object has two names.
		own := &factor
		OK(t, dev.Each(1, func(int) {
			if local := []int{1}; len(local) != 1 { // which the Go compiler sees through, so the program lacks dropped
				dropped = !dropped
			}
			*own = 7
			depths[0] = factor
		}))
		Same(t, [2]int{factor, depths[0]}, [2]int{7, 7})

		stream := Must(dev.NewStream())(t)
		defer stream.Close()
		WantError(t, stream.Each(1, func(int) { factor++ }), "language_test.factor is host memory that the kernel may write")
	})
}

type chain struct{ next *chain }

var (
	errNegative = errors.New("negative")
	errMissing  = errors.New("missing")
	lastError   = errMissing
	chainEnd    chain
)

func TestVariablesKeepTheirIdentity(t *testing.T) {
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		errs, links := []error{io.EOF, errors.New("EOF"), nil}, &chain{&chain{&chainEnd}}
		lastError = errMissing
		var found [3]bool
		var length int
		OK(t, dev.Each(1, func(int) {
			found = [...]bool{errs[0] == io.EOF, errs[1] == io.EOF, lastError == errMissing} //nolint:errorlint // identity is the point
			errs[2], lastError = errNegative, io.ErrUnexpectedEOF
			for c := links; c != &chainEnd; c = c.next {
				length++
			}
		}))
		Same(t, found, [...]bool{true, false, true})
		Same(t, length, 2)
		if errs[2] != errNegative || lastError != io.ErrUnexpectedEOF { //nolint:errorlint // identity is the point
			t.Errorf("got other errors back: %v and %v", errs[2], lastError)
		}
	})
}
