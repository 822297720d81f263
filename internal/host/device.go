package host

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/host/pack"
)

// Device is a back end, such as a GPU or the simulator, with what the host must remember about it.
type Device struct {
	backend    device.Device
	properties *device.Properties // those of the back end

	// releasing counts the freed bytes that still wait for work to end. While there are any, memory is about to
	// come back, and an allocation that has failed is worth another try.
	releasing atomic.Int64
	postponed postponed

	mirrors atomic.Pointer[[]*pack.Mirror] // replaced under mutex, and never changed

	crowdsAll atomic.Bool // see [Device.CrowdAll]

	// working is held for reading by a call that waits, and while a stream is added. It is taken for writing only by
	// [Device.ifIdle], which never waits for it, so a reader may take it twice.
	working sync.RWMutex

	mutex    sync.Mutex        // guards the fields below
	mapped   []mapping         // the memory that the host reaches too, in the order of its host addresses
	backlogs map[*backlog]bool // of the streams that may have work

	// The queues for the calls that wait; see [Device.wait].
	idle     []device.Queue
	lent     int        // how many others there are
	returned *sync.Cond // lent has fallen
}

// NewDevice returns a device for a back end. Tests use it to bring one of their own.
func NewDevice(backend device.Device) *Device {
	d := &Device{backend: backend, properties: backend.Properties(), backlogs: map[*backlog]bool{}}
	d.returned = sync.NewCond(&d.mutex)
	return d
}

// String returns the device's name.
func (d *Device) String() string { return d.properties.Name }

// Properties returns what the device is and what it allows. The caller must not change them.
func (d *Device) Properties() *device.Properties { return d.properties }

// Allocated returns the bytes that are in use from the device's pool.
func (d *Device) Allocated() (int64, error) {
	bytes, err := d.backend.Allocated()
	return bytes, failure(err, "measuring memory")
}

// StartProfiler tells a profiler that is attached to start collecting.
func (d *Device) StartProfiler() error {
	return failure(d.backend.Profile(true), "starting the profiler")
}

// StopProfiler undoes [Device.StartProfiler].
func (d *Device) StopProfiler() error {
	return failure(d.backend.Profile(false), "stopping the profiler")
}

// submit queues work on s, or if s is nil, runs it and waits. Uses is the memory that the work touches.
func (d *Device) submit(s *Stream, uses []*allocation, work func(q device.Queue) error) error {
	if s != nil {
		return s.add(uses, work)
	}
	if err := checkNotCaptured(uses...); err != nil {
		return err
	}
	return d.wait(uses, work)
}

// wait runs work, after what streams have queued on the given memory, and waits for it.
//
// The call has a queue to itself. A kernel's panic is reported by its queue, so on a shared one it could reach
// another goroutine's call.
func (d *Device) wait(uses []*allocation, work func(q device.Queue) error) error {
	q, err := d.takeQueue()
	if err != nil {
		return err
	}

	d.working.RLock()
	defer d.working.RUnlock()

	awaited, err := orderAfterStreams(q, uses...)
	if err == nil {
		err = work(q)
	}

	// Work that has failed may have queued some of its steps, so the queue is drained in any case.
	// One that cannot be drained is not used again.
	if drainErr := device.Drain(q); drainErr != nil {
		d.returnQueue(nil)
		return drainErr
	}
	d.returnQueue(q)
	for _, use := range awaited {
		use.setDone()
	}
	return err
}

// newQueue returns an empty queue, which takes some of the device's memory.
func (d *Device) newQueue() (q device.Queue, err error) {
	err = d.retryIfShort(0, func() (err error) {
		q, err = d.backend.NewQueue()
		return err
	})
	return q, err
}

// takeQueue returns an empty queue that no one else uses.
func (d *Device) takeQueue() (device.Queue, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()

	if len(d.idle) == 0 {
		d.mutex.Unlock()
		q, err := d.newQueue()
		d.mutex.Lock()
		if err == nil {
			d.idle = append(d.idle, q)
		}

		// On a full device the calls take turns, so that the program can still get its results.
		for errors.Is(err, device.ErrOutOfMemory) && len(d.idle) == 0 && d.lent > 0 {
			d.returned.Wait()
		}
		if len(d.idle) == 0 {
			return nil, err
		}
	}

	last := len(d.idle) - 1
	q := d.idle[last]
	d.idle = d.idle[:last]
	d.lent++
	return q, nil
}

// returnQueue keeps a drained queue for the next call that waits. Nil stands for one that is lost.
func (d *Device) returnQueue(q device.Queue) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if q != nil {
		d.idle = append(d.idle, q)
	}
	d.lent--
	d.returned.Broadcast()
}

// load makes code ready to launch, which takes some of the device's memory.
func (d *Device) load(info *abi.Info, code *Code) (loaded device.Kernel, err error) {
	err = d.retryIfShort(0, func() (err error) {
		loaded, err = d.backend.Load(info, code)
		return err
	})
	return loaded, err
}
