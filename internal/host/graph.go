package host

import (
	"cmp"
	"errors"
	"runtime"
	"sync"

	"github.com/weft-gpu/weft/internal/device"
)

// Graph is recorded work that a stream can queue in one step.
type Graph struct {
	device *Device

	mutex     sync.Mutex // guards recording and its content, which two queues must not use at once
	recording *recording // nil once the graph is closed
}

// recording is a graph's steps, and the memory that they use. It is an object of its own so that the cleanup of a
// forgotten Graph can have it without keeping the Graph alive.
type recording struct {
	steps device.Recording

	// uses is not acquired between replays. The program may free a buffer, and the next replay then fails.
	uses []*allocation
}

var errNotInGraph = errors.New("a graph holds only launches, fills and copies, on buffers and pinned memory")

// Capture returns a graph of what record queues on the stream that it is given. None of that runs now.
func (d *Device) Capture(record func(s *Stream) error) (*Graph, error) {
	r, err := d.newRecording(record)
	if err != nil {
		return nil, err
	}

	g := &Graph{device: d, recording: r}
	destroy := func(r *recording) {
		r.freeCopies()
		_ = r.steps.Destroy() // it fails only on a lost device
	}
	runtime.AddCleanup(g, destroy, r)
	return g, nil
}

// newRecording calls record with a stream whose queue only notes the work. Record's error is returned as it is.
func (d *Device) newRecording(record func(s *Stream) error) (*recording, error) {
	const doing = "capturing a graph"
	if d == nil {
		return nil, failure(errNoDevice, doing)
	}
	r, c := new(recording), newCapture()
	b := &backlog{device: d, queue: r.steps.Recorder(errNotInGraph)}
	s := &Stream{device: d, backlog: b, capture: c}
	recordErr := c.watch(func() error { return record(s) })

	// The program may have kept the stream, and must not add to the graph through it later.
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.closed.Store(true)

	var err error
	r.uses, err = c.finish()
	if err = cmp.Or(recordErr, failure(err, doing)); err != nil {
		r.freeCopies()
	}
	return r, err
}

// freeCopies frees the graph's own copies of the host's data, once the replays that are queued are over.
func (r *recording) freeCopies() {
	for _, a := range r.uses {
		if a.ofGraph {
			logFreeError(a.free())
		}
	}
}

// Update records the graph anew. If record fails, the graph stays as it was.
func (g *Graph) Update(record func(s *Stream) error) error {
	r, err := g.device.newRecording(record)
	if err != nil {
		return err
	}

	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.recording == nil {
		r.freeCopies()
		return failure(ErrClosed, "updating a graph")
	}

	// Only the content changes. The old recording has what the device has built, which it may be able to patch.
	g.recording.steps.Replace(&r.steps)
	g.recording.freeCopies()
	g.recording.uses = r.uses
	return nil
}

// Replay queues a graph's work.
func (s *Stream) Replay(g *Graph) error {
	return failure(s.replay(g), "replaying a graph")
}

func (s *Stream) replay(g *Graph) error {
	if s == nil || g == nil || g.device != s.device {
		return errors.New("that takes a stream and a graph of one device")
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	r := g.recording
	if r == nil {
		return ErrClosed
	}

	work := func(q device.Queue) error { return q.Replay(&r.steps) }
	return holding(r.uses, func() error { return s.add(r.uses, work) })
}

// Close releases the graph. Replays that are queued go on.
func (g *Graph) Close() error {
	const doing = "closing a graph"

	g.mutex.Lock()
	defer g.mutex.Unlock()
	r := g.recording
	if r == nil {
		return failure(ErrClosed, doing)
	}

	g.recording = nil
	r.freeCopies()
	r.uses = nil // the cleanup still has r, and would keep forgotten buffers from being collected
	return failure(r.steps.Destroy(), doing)
}
