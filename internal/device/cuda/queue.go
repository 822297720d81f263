package cuda

import (
	"errors"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/nvidia/driver"
)

// queue implements [device.Queue]. Its methods are spread over the files of the package.
type queue struct {
	device *Device

	// The stream and its memory, which go back to the device when the queue is closed.
	*streamState
	// ownStream is the stream that the state came with. In a queue of WrapQueue, another stands in for it.
	ownStream driver.Stream

	log        []byte            // nil unless a kernel that may print has been queued since the last Collect
	hasLog     atomic.Bool       // for HasReport, which runs beside the other methods
	parameters driver.Parameters // reused by every launch
	tiles      tileArguments
}

// NewQueue implements [device.Device].
func (d *Device) NewQueue() (device.Queue, error) {
	q, err := d.newQueue()
	if err != nil {
		return nil, err
	}
	return q, nil
}

// newQueue returns a queue with the state of a closed one, if there is any, and otherwise with a new state.
func (d *Device) newQueue() (*queue, error) {
	if err := d.start(); err != nil {
		return nil, err
	}
	state, err := d.states.get(d.newStreamState)
	if err != nil {
		return nil, err
	}
	return &queue{device: d, streamState: state, ownStream: state.stream}, nil
}

// WrapQueue implements [device.Device].
func (d *Device) WrapQueue(stream uintptr) (device.Queue, error) {
	q, err := d.newQueue()
	if err != nil {
		return nil, err
	}
	streamErr := d.context.CheckStream(stream)

	// A new state is set up by a copy on its own stream, which the other stream would not wait for.
	drainErr := device.Drain(q)
	if err := errors.Join(streamErr, drainErr); err != nil {
		return nil, errors.Join(err, q.Close())
	}

	q.stream.Handle = stream
	return q, nil
}

func (q *queue) Callback(f func()) error {
	return q.stream.Callback(f)
}

func (q *queue) Native(f func(stream uintptr) error) error {
	return q.device.context.Within(func() error { return f(q.stream.Handle) })
}

// Close keeps the state for the next queue. It waits first, as Collect may have queued a reset of the state.
func (q *queue) Close() error {
	if err := device.Drain(q); err != nil {
		return err
	}
	q.stream = q.ownStream
	q.device.states.put(q.streamState)
	return nil
}
