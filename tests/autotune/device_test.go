// Package autotune_test tests weft.Autotune. Its decisions are tested on a device whose clock the test controls.
package autotune_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/device/sim"
	"github.com/weft-gpu/weft/internal/host"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// launch is what a [scripted] device has been asked to run.
type launch struct {
	Func         string
	Block, Grid  [3]int
	MaxRegisters int
}

// scripted is the simulator, passed off as a GPU whose launches take the time that a test says.
type scripted struct {
	device.Device
	properties device.Properties
	cost       func(launch) time.Duration
	tamper     func(frame []byte) // may change the arguments of each launch

	mutex    sync.Mutex
	launches []launch
	marks    int   // timed events
	room     int64 // the largest allocation that succeeds; 0 for any
}

// newGPU returns a scripted device, and turns the disk cache off. Cost may be nil, for launches that all take the same.
func newGPU(t *testing.T, cost func(launch) time.Duration) (*weft.Device, *scripted) {
	NeedToolkit(t)
	t.Setenv("WEFT_CACHE", "off")
	t.Setenv("WEFT_AUTOTUNE", "")
	return another("scripted", cost)
}

// another returns a device of a model, as a later run of the program would find it.
func another(model string, cost func(launch) time.Duration) (*weft.Device, *scripted) {
	if cost == nil {
		cost = func(launch) time.Duration { return slow }
	}
	d := &scripted{Device: sim.New(), cost: cost}
	d.properties = *d.Device.Properties()
	d.properties.Name = model
	d.properties.Simulated = false
	return (*weft.Device)(host.NewDevice(d)), d
}

// These are long enough for a heat to end after its least number of rounds.
const (
	fast = 20 * time.Millisecond
	slow = 40 * time.Millisecond
)

// fastIf returns the cost by which some launches are fast.
func fastIf(is func(launch) bool) func(launch) time.Duration {
	return func(l launch) time.Duration {
		if is(l) {
			return fast
		}
		return slow
	}
}

func fastFunc(name string) func(launch) time.Duration {
	return fastIf(func(l launch) bool { return l.Func == name })
}

func (d *scripted) Properties() *device.Properties { return &d.properties }

type loaded struct{}

func (loaded) MaxThreads() int { return 512 }

func (d *scripted) Load(*abi.Info, device.Compiled) (device.Kernel, error) { return loaded{}, nil }

// take returns the launches since it was last called, and whether anything has been timed.
func (d *scripted) take() (launches []launch, timed bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	launches, timed = d.launches, d.marks > 0
	d.launches, d.marks = nil, 0
	return launches, timed
}

// last returns the latest launch.
func (d *scripted) last() launch {
	launches, _ := d.take()
	return launches[len(launches)-1]
}

func (d *scripted) NewQueue() (device.Queue, error) {
	q, err := d.Device.NewQueue()
	return &queue{Queue: q, device: d}, err
}

type queue struct {
	device.Queue
	device *scripted
	clock  time.Duration
}

func (q *queue) Alloc(bytes int64) (device.Ptr, error) {
	if room := q.device.room; room > 0 && bytes > room {
		return 0, device.ErrOutOfMemory
	}
	return q.Queue.Alloc(bytes)
}

func (q *queue) Launch(l *device.Launch) error {
	name := runtime.FuncForPC(l.Func.Pointer()).Name()
	seen := launch{name[strings.LastIndex(name, ".")+1:], l.Block, l.Grid, l.Options.MaxRegisters}

	q.device.mutex.Lock()
	defer q.device.mutex.Unlock()
	q.device.launches = append(q.device.launches, seen)
	q.clock += q.device.cost(seen)
	if q.device.tamper != nil {
		q.device.tamper(l.Frame)
	}
	return q.Queue.Launch(l)
}

func (q *queue) Replay(r *device.Recording) error { return r.Play(q) }

func (q *queue) Mark(timed bool) (device.Event, error) {
	e, err := q.Queue.Mark(timed)
	if !timed {
		return e, err
	}
	q.device.mutex.Lock()
	defer q.device.mutex.Unlock()
	q.device.marks++
	return event{e, q.clock}, err
}

type event struct {
	device.Event
	at time.Duration
}

func (e event) Since(start device.Event) (time.Duration, error) { return e.at - start.(event).at, nil }

// count returns 0, 1, 2 and so on.
func count(n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(i)
	}
	return x
}

// times returns count(n), multiplied by a factor.
func times(factor float32, n int) []float32 {
	x := count(n)
	for i := range x {
		x[i] *= factor
	}
	return x
}

func upload(t testing.TB, dev *weft.Device, x []float32) *weft.Buffer[float32] {
	b := Must(weft.Upload(dev, x))(t)
	t.Cleanup(func() { OK(t, b.Free()) })
	return b
}

func newStream(t testing.TB, dev *weft.Device) *weft.Stream {
	s := Must(dev.NewStream())(t)
	t.Cleanup(func() { OK(t, s.Wait(context.Background())); OK(t, s.Close()) })
	return s
}

// report returns the text of a kernel's choices.
func report(k *weft.Kernel) string { return fmt.Sprint(k.Choices()) }
