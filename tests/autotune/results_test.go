package autotune_test

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// onGPUs runs a test on a scripted device, where axpyStride is fastest, and on a real GPU.
func onGPUs(t *testing.T, test func(t *testing.T, dev *weft.Device)) {
	t.Run("scripted", func(t *testing.T) {
		dev, _ := newGPU(t, fastFunc("axpyStride"))
		test(t, dev)
	})
	t.Run("gpu", func(t *testing.T) {
		t.Setenv("WEFT_CACHE", "off")
		test(t, GPU(t))
	})
}

func tunedAxpy() *weft.Kernel {
	return weft.Autotune(axpyKernel, weft.Candidate{Kernel: strideKernel, Grid: quarter})
}

// wantAllTimed checks that a kernel has made one choice, for which every candidate has given the default's results.
func wantAllTimed(t *testing.T, k *weft.Kernel) {
	t.Helper()
	Same(t, len(k.Choices()), 1)
	WantText(t, report(k), "(timed)", "!differs", "!panic")
	if trials := k.Choices()[0].Trials; len(trials) < 3 || trials[0].Time <= 0 || trials[1].Time <= 0 {
		t.Errorf("too little has been timed: %s", report(k))
	}
}

func TestLaunchActsOnce(t *testing.T) {
	onGPUs(t, func(t *testing.T, dev *weft.Device) {
		k := tunedAxpy()
		wantAxpy(t, dev, k, n)
		wantAllTimed(t, k)

		// These slices are not aligned, and lie between elements that are not the launch's.
		k = tunedAxpy()
		all := upload(t, dev, count(n))
		OK(t, k.Launch(weft.Over(400), 1, all.Slice(1, 401), all.Slice(501, 901)))
		want := count(n)
		for i := range 400 {
			want[501+i] += want[1+i]
		}
		Same(t, Must(all.Download())(t), want)
		wantAllTimed(t, k)

		k = tunedAxpy()
		pinned := Must(weft.AllocPinned[float32](dev, n))(t)
		copy(pinned.Host(), count(n))
		s := newStream(t, dev)
		OK(t, s.Launch(k, weft.Over(n), 2, count(n), pinned.Host()))
		OK(t, s.Wait(t.Context()))
		Same(t, pinned.Host(), times(3, n))
		wantAllTimed(t, k)
		OK(t, pinned.Free())
	})
}

// sameMemory panics unless x[1:] is y.
func sameMemory(t gpu.Thread, x, y []float32) {
	if i := t.Global().X; i < len(y) {
		y[i] += 0.5
		if x[i+1] != float32(i+1)+0.5 {
			panic("the arguments are not the launch's")
		}
	}
}

func TestOverlappingArgumentsOverlapInTrials(t *testing.T) {
	plain := weft.JIT(sameMemory)
	onGPUs(t, func(t *testing.T, dev *weft.Device) {
		x, k := count(n), weft.Autotune(plain)
		OK(t, dev.Launch(k, weft.Over(n), x, x[1:]))
		wantAllTimed(t, k)

		buffer, k := upload(t, dev, count(n)), weft.Autotune(plain)
		OK(t, k.Launch(weft.Over(n), buffer, buffer.Slice(1, n)))
		wantAllTimed(t, k)
		Same(t, Must(buffer.Download())(t), x)
	})
}

func TestPanicIsTheLaunchsOwn(t *testing.T) {
	onGPUs(t, func(t *testing.T, dev *weft.Device) {
		k, y := tunedAxpy(), upload(t, dev, count(n))
		err := k.Launch(weft.Over(n), 2, count(n-1), y)
		if _, ok := errors.AsType[*weft.PanicError](err); !ok {
			t.Fatalf("got %v, want a panic", err)
		}
		for i, got := range Must(y.Download())(t) { // a thread has run once, or not at all
			if got != float32(i) && got != float32(3*i) {
				t.Fatalf("y[%d] is %v", i, got)
			}
		}

		Same(t, len(k.Choices()), 0)
		wantAxpy(t, dev, k, n)
		wantAllTimed(t, k)
	})
}

func TestNoRoomForCopies(t *testing.T) {
	dev, script := newGPU(t, nil)
	k, x, y := tunedAxpy(), upload(t, dev, count(n)), upload(t, dev, count(n))
	script.room = 100
	OK(t, k.Launch(weft.Over(n), 2, x, y))
	Same(t, Must(y.Download())(t), times(3, n))
	WantText(t, report(k), "no room for copies of the arguments: out of device memory")
}

func greet(t gpu.Thread) {
	if t.Global().X == 0 {
		fmt.Println("hello")
	}
}

func addAt(t gpu.Thread, address uintptr) {
	if t.Global().X == 0 {
		**(**float32)(unsafe.Pointer(&address))++
	}
}

func signal(t gpu.Thread, flag []int32) {
	if t.Global().X == 0 {
		atomic.AddInt32(&flag[0], 1)
	}
}

func TestKernelsThatReachOutAreNotRepeated(t *testing.T) {
	greetKernel, addKernel, signalKernel := weft.JIT(greet), weft.JIT(addAt), weft.JIT(signal)
	onGPUs(t, func(t *testing.T, dev *weft.Device) {
		k := weft.Autotune(greetKernel)
		WantLines(t, Output(t, func() { OK(t, dev.Launch(k, weft.Over(1))) }), "hello")
		WantText(t, report(k), "the kernel may print")

		k = weft.Autotune(addKernel)
		x := upload(t, dev, []float32{0})
		OK(t, dev.Launch(k, weft.Over(1), Must(x.Pointer())(t)))
		Same(t, Must(x.Download())(t), []float32{1})
		WantText(t, report(k), "through a raw address")

		k = weft.Autotune(signalKernel)
		flag := Must(weft.AllocPinned[int32](dev, 1))(t)
		OK(t, k.Launch(weft.Over(1), flag))
		Same(t, flag.Host(), []int32{1})
		WantText(t, report(k), "may wait for the host")
		OK(t, flag.Free())
	})
}

func TestTrialsSeeWhatTheStreamHasQueued(t *testing.T) {
	onGPUs(t, func(t *testing.T, dev *weft.Device) {
		k := weft.Autotune(axpyKernel, weft.Candidate{Kernel: weft.JIT(offByOne)}) // which is right for zeros
		x, y, s := upload(t, dev, make([]float32, n)), upload(t, dev, count(n)), newStream(t, dev)
		OK(t, x.CopyFromAsync(s, count(n)))
		OK(t, s.Launch(k, weft.Over(n), 2, x, y))
		Same(t, Must(y.Download())(t), times(3, n))
		WantText(t, report(k), "element 999 of y differs")
	})
}

func TestGraphTakesAChoiceAndMakesNone(t *testing.T) {
	dev, script := newGPU(t, fastFunc("axpyStride"))
	k, x, y, s := tunedAxpy(), upload(t, dev, count(n)), upload(t, dev, count(n)), newStream(t, dev)
	replayed := func() string {
		graph := Must(dev.Capture(func(s *weft.Stream) error { return s.Launch(k, weft.Over(n), 1, x, y) }))(t)
		OK(t, errors.Join(s.Replay(graph), s.Wait(t.Context()), graph.Close()))
		launches, _ := script.take()
		Same(t, len(launches), 1)
		return launches[0].Func
	}
	Same(t, replayed(), "axpy")
	OK(t, k.Launch(weft.Over(n), 1, x, y))
	script.take()
	Same(t, replayed(), "axpyStride")
	Same(t, Must(y.Download())(t), times(4, n))
}

func TestConcurrentLaunchesShareAChoice(t *testing.T) {
	onGPUs(t, func(t *testing.T, dev *weft.Device) {
		k := tunedAxpy()
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				y := count(n)
				if err := dev.Launch(k, weft.Over(n), 2, count(n), y); err != nil {
					t.Error(err)
				}
				Same(t, y, times(3, n))
			})
		}
		group.Wait()
		wantAllTimed(t, k)
	})
}

func TestGPUReusesItsChoice(t *testing.T) {
	dev := GPU(t)
	t.Setenv("WEFT_CACHE", t.TempDir())
	var choices []weft.Choice
	for range 2 {
		k := weft.Autotune(weft.JIT(axpy), weft.Candidate{Kernel: weft.JIT(axpyStride), Grid: quarter})
		wantAxpy(t, dev, k, 1<<20)
		wantAxpy(t, dev, k, 1<<20-3)
		choices = append(choices, k.Choices()...)
	}
	Same(t, len(choices), 2)
	Same(t, []string{choices[0].Source, choices[1].Source}, []string{"timed", "cache"})
	Same(t, choices[1].Trials, choices[0].Trials)
}
