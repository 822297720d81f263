package host_test

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// The stand-in runs no kernel and fills no memory, so only the tests whose names start so run on it.
func TestPinningOnTheStandIn(t *testing.T) {
	t.Parallel()
	NeedToolkit(t)
	onStandIn(t, "TestPinCopies.*/gpu")
}

// wantPinned checks that a queued copy can write a slice, which it can only if that is pinned.
func wantPinned(t *testing.T, dev *weft.Device, data []int) {
	t.Helper()
	want := Count(7, 7+len(data))
	s, source := newStream(t, dev), Must(weft.Upload(dev, want))(t)
	OK(t, errors.Join(source.CopyToAsync(s, data), s.Wait(t.Context()), source.Free()))
	Same(t, data, want)
}

var packageArray [1000]int

func TestPinCopiesInPlace(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		var local [3]int
		for _, data := range [][]int{make([]int, 1<<16), make([]int, 3000)[1:2222], local[:], packageArray[5:]} {
			copy(data, Count(0, len(data)))
			b := Must(weft.Pin(dev, data))(t)
			Same(t, &b.Host()[0] == &data[0], true)
			Same(t, contents(t, b), Count(0, len(data)))
			wantPinned(t, dev, data)

			OK(t, b.Free())
			Same(t, data, Count(7, 7+len(data)))
			Same(t, b.Host() == nil, true)
			other := Must(weft.Alloc[int](dev, len(data)))(t)
			WantError(t, other.CopyToAsync(newStream(t, dev), data), "only pinned memory")
			OK(t, other.Free())
		}
	})
}

func TestPinCopiesOnASharedPage(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		all := make([]int, 12)
		var buffers []*weft.Buffer[int]
		for part := range slices.Chunk(all, 4) {
			buffers = append(buffers, Must(weft.Pin(dev, part))(t))
		}
		for i, b := range buffers { // each stays pinned when those before it are freed
			wantPinned(t, dev, all[4*i:][:4])
			OK(t, b.Free())
		}
	})
}

// Free returns while the driver still has the memory.
func TestPinCopiesAfterAFree(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		data, s := make([]int, 100), newStream(t, dev)
		for _, inUse := range []bool{false, true} {
			b, source := Must(weft.Pin(dev, data))(t), Must(weft.Alloc[int](dev, len(data)))(t)
			release := hold(t, s)
			if inUse {
				OK(t, b.CopyFromBufferAsync(s, source))
			}
			OK(t, b.Free())
			time.AfterFunc(20*time.Millisecond, release)

			again := Must(weft.Pin(dev, data[50:]))(t)
			OK(t, s.Wait(t.Context()))
			wantPinned(t, dev, data[50:])
			OK(t, errors.Join(again.Free(), source.Free()))
		}
	})
}

func TestPinCopiesFromManyGoroutines(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		var group errgroup.Group
		for part := range slices.Chunk(make([]int, 8*100), 100) {
			group.Go(func() error {
				for range 10 {
					b, err := weft.Pin(dev, part)
					if err != nil {
						return err
					}
					if err := errors.Join(b.CopyFrom(Count(0, len(part))), b.Free()); err != nil {
						return err
					}
				}
				return nil
			})
		}
		OK(t, group.Wait())
	})
}

func TestWaitingCallReadsPinnedMemoryAfterStreams(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		s, data := newStream(t, dev), make([]int, 10)
		b, grid := Must(weft.Pin(dev, data))(t), weft.Over(len(data))
		launch := func() error { return dev.Launch(addOne, grid, data) }
		loop := func() error { return dev.Each(len(data), func(i int) { data[i]++ }) }
		for i, addAgain := range []func() error{launch, loop, launch, loop} { // the first two also compile
			OK(t, s.Callback(func() { time.Sleep(10 * time.Millisecond) }))
			OK(t, errors.Join(s.Launch(addOne, grid, data), addAgain()))
			Same(t, data[9], 2*(i+1))
		}
		OK(t, b.Free())
	})
}

func TestPinCopiesUntilForgotten(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		data := make([]int, 1357)
		var leak atomic.Pointer[weft.Leak]
		weft.ReportLeaks(func(l weft.Leak) {
			if l.Bytes == int64(8*len(data)) {
				leak.Store(&l)
			}
		})
		defer weft.ReportLeaks(nil)

		b := Must(weft.Pin(dev, data))(t)
		collectGarbage()
		wantPinned(t, dev, b.Host())
		runtime.KeepAlive(b)

		eventually(t, "the buffer is found", func() bool { return leak.Load() != nil })
		Same(t, leak.Load().Kept, false)
		Same(t, strings.Contains(leak.Load().Stack[0].Function, "weft.Pin"), true)
		Same(t, data, Count(7, 7+len(data)))
		OK(t, Must(weft.Pin(dev, data))(t).Free())
	})
}

func TestPinRefusals(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		data := make([]int, 100)
		b := Must(weft.Pin(dev, data[40:60]))(t)
		for _, overlapping := range [][]int{data, data[40:60], data[:41], data[59:], data[45:46]} {
			WantError(t, errorOf(weft.Pin(dev, overlapping)), "pinning", "pinned or managed already")
			WantError(t, errorOf(weft.Pin(weft.Simulator(), overlapping)), "already")
		}
		OK(t, b.Free())

		for _, kind := range []string{"pinned", "managed"} {
			b := Must(allocators[kind](dev, 10))(t)
			WantError(t, errorOf(weft.Pin(dev, b.Host()[3:])), "already")
			OK(t, b.Free())
		}
		WantError(t, errorOf(weft.Pin(dev, []*int{nil})), "plain data")
		WantError(t, errorOf(weft.Pin(nil, data)), "device")
	})
}

func TestPinNothing(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		for _, data := range [][]int{nil, make([]int, 0, 8)} {
			b := Must(weft.Pin(dev, data))(t)
			Same(t, len(b.Host()), 0)
			OK(t, errors.Join(addOne.Launch(one, b), b.Free()))
		}
		b := Must(weft.Pin(dev, make([]struct{}, 5)))(t)
		Same(t, len(b.Host()), 5)
		OK(t, b.Free())
	})
}

func TestKernelsOnPinnedSlices(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		all, s := Count(0, 2000), newStream(t, dev)
		before, data := Must(weft.Pin(dev, all[:1]))(t), all[1:1999]
		b := Must(weft.Pin(dev, data))(t)
		OK(t, before.Free()) // which must leave their page mapped

		grid := weft.Over(len(data))
		OK(t, errors.Join(s.Launch(addOne, grid, b), s.Launch(addOne, grid, data)))
		OK(t, errors.Join(dev.Launch(addOne, grid, data), b.Free()))
		Same(t, all, slices.Concat([]int{0}, Count(4, 2002), []int{1999}))

		bytes := make([]byte, 9)
		odd := Must(weft.Pin(dev, bytes[1:8]))(t)
		OK(t, errors.Join(odd.Fill(3), odd.Free()))
		Same(t, bytes, []byte{0, 3, 3, 3, 3, 3, 3, 3, 0})
	})
}
