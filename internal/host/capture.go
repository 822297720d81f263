package host

import (
	"context"
	"errors"
	"runtime/pprof"
	"slices"
	"sync"
	"unsafe"
)

// capture watches a program's function while that records a graph.
//
// Only what is queued on the function's stream gets into the graph. A call that waits would run at once, ahead of
// the steps before it, and never again. So the function must not give one memory both to the graph and to such a call.
// The rest of the program may: it can download the results of a graph while another goroutine updates that.
type capture struct {
	outer *capture // the one whose function has begun this one, or nil

	mutex    sync.Mutex           // guards the fields below
	recorded map[*allocation]bool // what the graph's steps use
	waitedOn map[*allocation]bool // what calls that wait have asked for

	heapMutex sync.Mutex
	heap      *allocation // the largest that a step has needed so far
}

var errWaitInCapture = errors.New("while a graph is captured, its buffers cannot go to a call that waits or to " +
	"another library, as that would run at once and be missing from the graph; queue the work on the stream that " +
	"is being captured, or do it before or after the capture")

// Go gives a goroutine one value of its own, which the goroutines that it starts inherit: its labels for the
// profiler. So a capture gives its function new labels, and is found by their address. Package pprof can only set
// them, but the runtime promises to keep these two functions for other packages.

//go:linkname goroutineLabels runtime/pprof.runtime_getProfLabel
func goroutineLabels() unsafe.Pointer

//go:linkname restoreGoroutineLabels runtime/pprof.runtime_setProfLabel
func restoreGoroutineLabels(labels unsafe.Pointer)

// captures maps the labels of each function that is recording a graph to its *capture.
var captures sync.Map

// currentCapture returns the capture that the calling goroutine works for, or nil.
func currentCapture() *capture {
	found, _ := captures.Load(goroutineLabels())
	c, _ := found.(*capture)
	return c
}

func newCapture() *capture {
	return &capture{outer: currentCapture(), recorded: map[*allocation]bool{}, waitedOn: map[*allocation]bool{}}
}

// watch calls record, and notes the calls that wait, in it and in the goroutines that it starts.
func (c *capture) watch(record func() error) error {
	defer restoreGoroutineLabels(goroutineLabels())
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("weft", "capture")))

	labels := goroutineLabels()
	captures.Store(labels, c)
	defer captures.Delete(labels)
	return record()
}

// record notes the memory of a step of the graph.
func (c *capture) record(uses []*allocation) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, a := range uses {
		c.recorded[a] = true
	}
}

// allocate returns memory that is not cleared, and lasts as long as the graph.
func (c *capture) allocate(d *Device, bytes int64) (*allocation, error) {
	memory, err := d.allocate(nil, bytes, leaveAsIs)
	if err != nil {
		return nil, err
	}
	memory.ofGraph = true
	c.record([]*allocation{memory})
	return memory, nil
}

// checkNotCaptured comes before a call that waits. It refuses memory of a graph that the caller is recording.
func checkNotCaptured(uses ...*allocation) error {
	for c := currentCapture(); c != nil; c = c.outer {
		if c.noteWaiting(uses) {
			return errWaitInCapture
		}
	}
	return nil
}

// noteWaiting notes the memory of a call that waits, and reports whether the graph has some of it already.
func (c *capture) noteWaiting(uses []*allocation) (inGraph bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, a := range uses {
		c.waitedOn[a] = true
	}
	return slices.ContainsFunc(uses, func(a *allocation) bool { return c.recorded[a] })
}

// finish returns the memory that the graph uses, each piece once. It fails if a call that waits has asked for some
// of that. If the call came before the graph's first use of the memory, this is the only error that tells.
func (c *capture) finish() ([]*allocation, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()

	var uses []*allocation
	var err error
	for a := range c.recorded {
		if c.waitedOn[a] {
			err = errWaitInCapture
		}
		uses = append(uses, a)
	}
	clear(c.recorded) // the program may keep the stream, which must not keep the buffers
	clear(c.waitedOn)
	return uses, err
}
