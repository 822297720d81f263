package driver

import (
	"errors"
	"time"
	"unsafe"
)

var (
	cuStreamCreate      = bind("cuStreamCreate")
	cuStreamDestroy     = bind("cuStreamDestroy_v2")
	cuStreamSynchronize = bind("cuStreamSynchronize")
	cuStreamWaitEvent   = bind("cuStreamWaitEvent")
	cuEventCreate       = bind("cuEventCreate")
	cuEventDestroy      = bind("cuEventDestroy_v2")
	cuEventRecord       = bind("cuEventRecord")
	cuEventQuery        = bind("cuEventQuery")
	cuEventSynchronize  = bind("cuEventSynchronize")
	cuEventElapsedTime  = bind("cuEventElapsedTime")
)

// Stream is a queue of work.
type Stream struct {
	*Context
	Handle uintptr
}

// NewStream returns a stream that does not wait for CUDA's default one.
func (c *Context) NewStream() (Stream, error) {
	const nonBlocking = 1
	s := Stream{Context: c}
	err := c.call(cuStreamCreate, uintptr(unsafe.Pointer(&s.Handle)), nonBlocking)
	return s, err
}

// Destroy releases the stream.
func (s Stream) Destroy() error { return s.call(cuStreamDestroy, s.Handle) }

// Synchronize waits for the stream's work, and may spin meanwhile.
func (s Stream) Synchronize() error { return s.call(cuStreamSynchronize, s.Handle) }

// Record sets e to happen after the stream's work so far.
func (s Stream) Record(e Event) error { return s.call(cuEventRecord, e.handle, s.Handle) }

// After makes the stream's later work wait for e.
func (s Stream) After(e Event) error { return s.call(cuStreamWaitEvent, s.Handle, e.handle, 0) }

// Event is a point in a stream's work.
type Event struct {
	context *Context
	handle  uintptr
}

// NewEvent returns an event whose waiters sleep.
func (c *Context) NewEvent(timed bool) (Event, error) {
	const blocking, untimed = 1, 2
	flags := uintptr(blocking | untimed)
	if timed {
		flags = blocking
	}
	e := Event{context: c}
	err := c.call(cuEventCreate, uintptr(unsafe.Pointer(&e.handle)), flags)
	return e, err
}

// Destroy releases the event.
func (e Event) Destroy() error { return e.context.call(cuEventDestroy, e.handle) }

// Done reports whether the event has happened.
func (e Event) Done() (bool, error) {
	err := e.context.call(cuEventQuery, e.handle)
	if errors.Is(err, NotReady) {
		return false, nil
	}
	return err == nil, err
}

// Synchronize sleeps until the event has happened.
func (e Event) Synchronize() error { return e.context.call(cuEventSynchronize, e.handle) }

// Since returns the time from start to e.
func (e Event) Since(start Event) (time.Duration, error) {
	var milliseconds float32
	err := e.context.call(cuEventElapsedTime, uintptr(unsafe.Pointer(&milliseconds)), start.handle, e.handle)
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), err
}
