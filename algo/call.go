package algo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/host"
)

// call is one use of the package. It queues work on a stream until its first error, and from then on every step does
// nothing. So an algorithm checks no errors on its way:
//
//	c := begin("Name", dst, src)
//	to, from := output[T](c, dst), input[T](c, src)
//	c.launch(k, grid, to, from)
//	return c.end()
type call struct {
	worker
	name     string // of the exported function, for errors
	device   *weft.Device
	isQueued bool           // the stream is the caller's, and the call does not wait for it
	waits    bool           // its operators lead to the program's data, so each launch waits
	err      error          // the first one
	results  []func() error // these copy to the host, once all has gone well
	cleanups []func() error // these free scratch memory, in any case
}

// worker is a stream, and pinned memory for small results. Both are slow to make, so workers are kept for later
// calls. Each call has one to itself, so that it neither waits for another's work nor gets its panics.
type worker struct {
	stream *weft.Stream
	pinned *weft.Buffer[byte]
}

const pinnedBytes = 4096

// idle holds the workers that no call is using.
var idle = struct {
	sync.Mutex
	workers map[*weft.Device][]worker
}{workers: map[*weft.Device][]worker{}}

// begin starts a call on the device of the buffers among its operands. Its work will wait for what is queued on those.
func begin(name string, operands ...any) *call {
	c := &call{name: name}
	c.chooseDevice(operands)
	if c.err == nil {
		c.takeWorker()
	}
	for _, operand := range operands {
		if buffer, ok := asBuffer(operand); ok && c.err == nil {
			c.err = (*host.Stream)(c.stream).Follow(buffer)
		}
	}
	return c
}

// beginOn starts a call that only queues its work, on the caller's stream.
func beginOn(name string, s *weft.Stream, operands ...any) *call {
	c := &call{name: name, isQueued: true}
	if s == nil || s.Device() == nil {
		c.fail("the stream is nil, or does not come from NewStream")
		return c
	}
	c.stream, c.device = s, s.Device()
	for _, operand := range operands {
		if _, ok := asBuffer(operand); !ok {
			c.fail("a call that does not wait takes only buffers and views of them, and not a %T", operand)
		}
	}
	return c
}

// chooseDevice sets c.device to the one that all buffers are on, or if there are no buffers, to the default one.
func (c *call) chooseDevice(operands []any) {
	for _, operand := range operands {
		buffer, ok := asBuffer(operand)
		if !ok {
			continue
		}
		_, err := buffer.Address() // which fails for a buffer that cannot be used, such as a freed one
		c.check(err)

		device := (*weft.Device)(buffer.Device())
		if c.err == nil && c.device != nil && c.device != device {
			c.fail("its buffers are on different devices, %s and %s", c.device, device)
		}
		c.device = device
	}
	if c.err == nil && c.device == nil {
		c.device, c.err = weft.Default()
	}
}

// asBuffer returns package host's form of an operand that is a *weft.Buffer of any type, which is the same pointer.
func asBuffer(operand any) (*host.Buffer, bool) {
	if _, ok := operand.(weft.AnyBuffer); !ok {
		return nil, false
	}
	pointer := reflect.ValueOf(operand).Convert(reflect.TypeFor[*host.Buffer]())
	return pointer.Interface().(*host.Buffer), true
}

// takeWorker gives the call an idle worker of its device, or else a new one.
func (c *call) takeWorker() {
	idle.Lock()
	workers := idle.workers[c.device]
	if last := len(workers) - 1; last >= 0 {
		c.worker = workers[last]
		idle.workers[c.device] = workers[:last]
	}
	idle.Unlock()
	if c.stream != nil {
		return
	}

	c.pinned, c.err = weft.AllocPinned[byte](c.device, pinnedBytes)
	if c.err == nil {
		c.stream, c.err = c.device.NewStream()
	}
}

// returnWorker leaves the call's worker for a later one.
func (c *call) returnWorker() {
	idle.Lock()
	defer idle.Unlock()
	idle.workers[c.device] = append(idle.workers[c.device], c.worker)
}

// check keeps the first error, and reports whether there is none.
func (c *call) check(err error) bool {
	c.err = cmp.Or(c.err, err)
	return c.err == nil
}

// fail gives the call an error, unless it has one.
func (c *call) fail(format string, args ...any) { c.check(fmt.Errorf(format, args...)) }

// sameLength fails unless the result and the input have one length.
func (c *call) sameLength(dst, src int) {
	if dst != src {
		c.fail("the result has length %d, and the input %d", dst, src)
	}
}

// needs fails if a function that the caller has passed is nil.
func (c *call) needs(functions ...any) {
	for _, f := range functions {
		if f != nil && reflect.ValueOf(f).IsNil() { // an untyped nil stands for a parameter that is unused
			c.fail("the function is nil")
		}
	}
}

// launch queues a kernel, unless the call's operators lead to data. Only a launch that waits brings back what those
// write, and comes after what other streams have queued on their buffers. It comes after the call's own work too.
func (c *call) launch(k *weft.Kernel, g weft.Grid, args ...any) {
	switch {
	case c.err != nil:
	case c.waits:
		c.err = c.device.Launch(k, g, args...)
	default:
		c.err = c.stream.Launch(k, g, args...)
	}
}

// leadsToData reports whether an operator, which may be nil, captures variables or holds more than plain data.
func leadsToData(operator any) bool {
	switch v := reflect.ValueOf(operator); {
	case operator == nil:
		return false
	case v.Kind() != reflect.Func:
		return abi.NotPlain(abi.TypeOf(v.Type())) != nil
	case v.IsNil():
		return false
	default:
		closure := (*[2]unsafe.Pointer)(unsafe.Pointer(&operator))[1] // an interface holds a func itself
		layout, err := executable.ClosureOf(closure)
		return err != nil || len(layout.Fields) > 0
	}
}

// end waits for the call's work, and returns its error. That names the function, unless it is a kernel's panic.
func (c *call) end() error {
	if c.isQueued {
		c.cleanUp() // memory is freed behind the work that uses it
	} else if c.stream != nil {
		c.finish()
		c.returnWorker()
	}
	_, panicked := errors.AsType[*weft.PanicError](c.err)
	if c.err == nil || panicked {
		return c.err
	}
	return fmt.Errorf("algo.%s: %w", c.name, c.err)
}

// finish waits for the stream, copies the results to the host, and frees the scratch memory.
func (c *call) finish() {
	// With no result to read from that memory, freeing it can be queued while the device still works.
	if c.results == nil {
		c.cleanUp()
	}
	c.check(c.stream.Wait(context.Background()))
	for _, result := range c.results {
		if c.err == nil {
			c.err = result()
		}
	}
	c.cleanUp()
}

func (c *call) cleanUp() {
	for _, cleanup := range c.cleanups {
		c.check(cleanup())
	}
	c.cleanups = nil
}
