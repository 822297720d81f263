package language_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"math/bits"
	"math/rand"
	randv2 "math/rand/v2"
	"os"
	"regexp"
	"slices"
	"sort"
	"strings"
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
	less := func(i, j int) bool { return x[i] < x[j] }
	var value atomic.Value
	generator := randv2.New(randv2.NewPCG(1, 2))

	sort.Slice(x, less)           // want `^cannot call sort.Slice, because of slice.go:\d+: .*; use slices.SortFunc < \w+$`
	x[0] = rand.Intn(10)          // want `^cannot call math/rand.Intn, .*; give each thread a generator`
	x[1] = rand.Intn(20)          // want `^cannot call math/rand.Intn, `
	x[2] = generator.Perm(3)[0]   // want `^cannot call .*Perm, .*; fill an array`
	_ = strings.Fields("a b")     // want `^cannot call strings.Fields, .*; call it on the host.*version of your own`
	_ = fmt.Sprintf("%d", x[4])   // want `^fmt.Sprintf needs .*; a kernel can call Print`
	_ = errors.Is(nil, errEmpty)  // want `; compare errors with ==`
	x[5] = len(os.Args)           // want `; pass it as an argument`
	value.Store(1)                // want `^cannot call sync/atomic.\(\*Value\).Store, .*; use its functions`
	time.Sleep(time.Microsecond)  // want `^time.Sleep has no Go body; call the thread's Nanosleep`
	_ = slices.Delete(x, 0, x[6]) // which is fine, though its append has yet to be shown to have room

	slices.SortFunc(x, func(a, _ int) int {
		return len(make([]int, a)) // want `^make with .*; give make a constant capacity.* < callsLibraries$`
	})
}

// The library's append is refused only after inlining.
func clones(_ gpu.Thread, x []int) {
	x[0] = slices.Clone(x)[1] // want `^cannot call slices.Clone.*append may allocate.*; copy the elements`
}

func repeatsItself(_ gpu.Thread, x []int64, m *int) {
	var mutex sync.Mutex
	mutex.Lock()    // want `; threads meet`
	go fibonacci(1) // want `go statement`
	a := big.NewInt(x[0])
	a.Mul(a, a)              // want `^cannot call math/big.\(\*Int\).Mul, .*; use numbers of a fixed size`
	go fibonacci(*m)         // want `go statement`
	a.Mul(a, a)              // want `Mul`
	a.Exp(a, a, nil)         // want `Exp`
	go fibonacci(a.BitLen()) // want `go statement`
	mutex.Unlock()           // want `; threads meet`
}

func compileForSimulator(fn any) error { return weft.JIT(fn).Compile(weft.Simulator()) }

func TestProblemsInLibraries(t *testing.T) {
	t.Parallel()
	Refused(t, compileForSimulator, callsLibraries, clones, repeatsItself)
}

func TestProblemsAreGrouped(t *testing.T) {
	t.Parallel()
	text := fmt.Sprint(compileForSimulator(repeatsItself))
	varying := regexp.MustCompile(`(:\d+)+|, because of .*`)
	Same(t, varying.ReplaceAllString(text, ""), `weft: cannot compile language_test.repeatsItself for the GPU:
advice_test.go: sync.(*Mutex).Lock needs the Go runtime or the operating system
advice_test.go: sync.(*Mutex).Unlock needs the Go runtime or the operating system
	threads meet through shared memory, Sync and atomics
	in language_test.repeatsItself
advice_test.go: a go statement needs the Go scheduler
	also at advice_test.go, advice_test.go
	each GPU thread already runs the kernel; launch more threads instead
	in language_test.repeatsItself
advice_test.go: cannot call math/big.(*Int).Mul
	also at advice_test.go
advice_test.go: cannot call math/big.(*Int).Exp
	use numbers of a fixed size, with Add64 and Mul64 of math/bits; or compute on the host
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
