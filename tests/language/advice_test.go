package language_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"math/rand"
	randv2 "math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	gpurand "github.com/weft-gpu/weft/gpu/rand"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

var errEmpty = errors.New("empty")

func callsLibraries(_ gpu.Thread, x []int) {
	var value atomic.Value

	x[0] = rand.Intn(10)         // want `^cannot call math/rand.Intn, because of .*; give each thread a generator.* < \w+$`
	x[1] = rand.Intn(20)         // want `^cannot call math/rand.Intn, `
	_, _ = filepath.Abs("a")     // want `^cannot call path/filepath.Abs, .*; call it on the host.*version of your own`
	_, _ = fmt.Sscan("1", &x[4]) // want `^fmt.Sscan needs .*; a kernel can print`
	x[5] = len(os.Args)          // want `; pass it as an argument`
	value.Store(1)               // want `^cannot call sync/atomic.\(\*Value\).Store, .*; use its functions`
	time.Sleep(time.Microsecond) // want `^time.Sleep has no Go body; call the thread's Nanosleep`
	_ = slices.Clone(x)          // which is fine, with a heap

	slices.SortFunc(x, func(a, _ int) int {
		go fibonacci(a) // want `^a go statement .*; each GPU thread.* < callsLibraries$`
		return a
	})
}

func repeatsItself(_ gpu.Thread, x []int64, m *int) {
	var group sync.WaitGroup
	group.Add(1)           // want `; threads meet`
	go fibonacci(1)        // want `go statement`
	x[0] = rand.Int63()    // want `^cannot call math/rand.Int63, .*; give each thread`
	go fibonacci(*m)       // want `go statement`
	x[1] = rand.Int63()    // want `Int63`
	x[2] = rand.Int63n(10) // want `Int63n`
	go fibonacci(2)        // want `go statement`
	group.Wait()           // want `; threads meet`
}

func compileForSimulator(fn any) error { return weft.JIT(fn).Compile(weft.Simulator()) }

func TestProblemsInLibraries(t *testing.T) {
	t.Parallel()
	Refused(t, compileForSimulator, callsLibraries, repeatsItself)
}

func TestProblemsAreGrouped(t *testing.T) {
	t.Parallel()
	text := fmt.Sprint(compileForSimulator(repeatsItself))
	varying := regexp.MustCompile(`(:\d+)+|, because of .*`)
	Same(t, varying.ReplaceAllString(text, ""), `weft: cannot compile language_test.repeatsItself for the GPU:
advice_test.go: sync.(*WaitGroup).Add needs the Go runtime or the operating system
advice_test.go: sync.(*WaitGroup).Wait needs the Go runtime or the operating system
	threads meet through shared memory, Sync and atomics
	in language_test.repeatsItself
advice_test.go: a go statement needs the Go scheduler
	also at advice_test.go, advice_test.go
	each GPU thread already runs the kernel; launch more threads instead
	in language_test.repeatsItself
advice_test.go: cannot call math/rand.Int63
	also at advice_test.go
advice_test.go: cannot call math/rand.Int63n
	give each thread a generator of its own, from NewPhilox in github.com/weft-gpu/weft/gpu/rand
	in language_test.repeatsItself`)
}

// followsAdvice calls all that is advised in place of some library's function.
func followsAdvice(t gpu.Thread, x []uint64) {
	slices.SortFunc(x, cmp.Compare[uint64])
	slices.SortStableFunc(x, cmp.Compare[uint64])
	if !slices.IsSortedFunc(x, cmp.Compare[uint64]) {
		panic(errEmpty)
	}

	philox := gpurand.NewPhilox(1, uint64(t.Global().X))
	order := [...]uint64{0, 1, 2}
	randv2.New(&philox).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	high, low := bits.Mul64(x[0], order[0])
	x[0], x[1] = bits.Add64(high, low, 0)

	var pointer atomic.Pointer[uint64]
	pointer.Store(&x[0])
	t.Yield()
	t.Nanosleep(1)
	fmt.Printf("%d %d\n", *pointer.Load(), gpu.Nanotime())
}

func TestAdviceCanBeFollowed(t *testing.T) {
	t.Parallel()
	OK(t, compileForSimulator(followsAdvice))
}
