package executable

// Go promises nothing about closures. The types of their fields are checked for each one (locate.go), but that cannot
// show two variables of one type in another order. So a release that Weft has not been tested with must first lay out
// the closures below as expected.

import (
	"errors"
	"fmt"
	"go/version"
	"iter"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// verifiedReleases are those with which the tests of closures have passed.
var verifiedReleases = []string{"go1.26", "go1.27"}

// checkRelease returns an error if the closures of this release of Go cannot be read.
var checkRelease = sync.OnceValue(func() error {
	release, _, _ := strings.Cut(runtime.Version(), " ")
	if slices.Contains(verifiedReleases, version.Lang(release)) {
		return nil
	}
	if err := checkProbes(); err != nil {
		return fmt.Errorf("%s lays out closures in a way that this release of Weft does not know (%w); "+
			"update Weft, or build with %s", release, err, verifiedReleases[len(verifiedReleases)-1])
	}
	return nil
})

// probe is a closure whose variables all have the size of an int, and hold 1, 2, 3 and so on in the expected order.
type probe struct {
	fn        func() int
	count     int
	hasDict   bool
	isWrapper bool
}

func checkProbes() error {
	for i, p := range probes(1, 2, 3, 4) {
		escape(wordOf(p.fn))
		if err := p.check(); err != nil {
			return fmt.Errorf("probe %d: %w", i, err)
		}
	}
	return nil
}

func wordOf(fn func() int) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&fn)) }

func (p probe) check() error {
	value := wordOf(p.fn)
	c, err := findClosure(value)
	if err != nil {
		return err
	}
	if c.isWrapper != p.isWrapper {
		return errors.New("the runtime does not tell wrappers from literals")
	}
	places, err := c.Locate(slices.Repeat([]Variable{{Name: "n", Kind: reflect.Int, Size: wordSize}}, p.count))
	if err != nil {
		return err
	}
	for i, place := range places {
		if got := *(*int)(place.Address(value)); got != i+1 {
			return fmt.Errorf("variable %d is in the place of variable %d", got, i+1)
		}
	}

	f := Func{PC: *(*uintptr)(value), Closure: c, Dict: c.Dict(value)}
	want := []reflect.Type{reflect.TypeFor[probeInt](), reflect.TypeFor[int]()}
	if got := f.DictTypes(); p.hasDict && !slices.Equal(got[:min(len(got), len(want))], want) {
		return fmt.Errorf("the dictionary has %v", got)
	}
	return nil
}

type probeInt int

func (n probeInt) get() int { return int(n) }

// probes returns a closure for each rule of the order.
//
//go:noinline
func probes(a, b, c, d int) []probe {
	const never = false
	last, first := 2, 1 // which are declared in the other order than they are captured
	return []probe{
		{count: 2, fn: func() int { first = last; return first }},
		{count: 4, fn: func() int { return a + func() int { return b - a + c }() + d }},
		{count: 4, fn: func() (sum int) {
			for i := a; i < b; i += c {
				sum += d
			}
			return sum
		}},
		{count: 2, fn: func() int {
			if never && d > 0 {
				return c + b
			}
			return int(unsafe.Sizeof(d)) + a + b
		}},
		{count: 3, fn: func() (sum int) {
			for n := range once(c) {
				sum += n + a*b
			}
			return sum
		}},
		{count: 1, fn: probeInt(a).get, isWrapper: true},
		{count: 2, fn: genericProbe(probeInt(b), a), hasDict: true},
	}
}

func once(n int) iter.Seq[int] { return func(yield func(int) bool) { yield(n) } }

func genericProbe[B, A ~int](b B, a A) func() int { return func() int { return int(a) + int(b) } }
