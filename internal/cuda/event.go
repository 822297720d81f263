package cuda

import (
	"time"

	"github.com/weft-gpu/weft/internal/backend"
	"github.com/weft-gpu/weft/internal/driver"
)

type event struct {
	driver.Event
	home *freeList[driver.Event]
}

// spinTime is how long a waiter polls before it sleeps. Waking up costs more than most small kernels take.
const spinTime = 200 * time.Microsecond

func (q *queue) Mark(timed bool) (backend.Event, error) {
	home := &q.events[0]
	if timed {
		home = &q.events[1]
	}
	e, err := home.get(func() (driver.Event, error) { return q.Device.context.NewEvent(timed) })
	if err != nil {
		return nil, err
	}
	return &event{e, home}, q.stream.Record(e)
}

func (q *queue) After(e backend.Event) error { return q.stream.After(e.(*event).Event) }

func (q *queue) wait() error { return backend.Drain(q) }

func (e *event) Wait() error {
	for start := time.Now(); time.Since(start) < spinTime; {
		if done, err := e.Done(); done || err != nil {
			return err
		}
	}
	return e.Synchronize()
}

func (e *event) Since(start backend.Event) (time.Duration, error) {
	return e.Event.Since(start.(*event).Event)
}

func (e *event) Release() { e.home.put(e.Event) }
