package host

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/weft-gpu/weft/internal/device"
)

// A heat has a round to warm up, and then rounds in which each entrant runs once. It stops after maxRounds, or once
// it has had minRounds and the entrants have run for enoughTime in all.
const (
	minRounds  = 5
	maxRounds  = 31
	enoughTime = 100 * time.Millisecond
)

// timing is held during a heat, so that two contests do not slow each other's entrants.
var timing sync.Mutex

// timeInTurns sets the times of the entrants. They take turns, so that a change in the GPU's clock or in its load
// meets all alike.
func timeInTurns(q device.Queue, copies *argumentCopies, field []*entrant) error {
	timing.Lock()
	defer timing.Unlock()

	if _, err := timeRound(q, copies, field); err != nil {
		return err
	}
	for _, e := range field {
		e.times = nil
	}

	var spent time.Duration
	for round := 0; round < minRounds || round < maxRounds && spent < enoughTime; round++ {
		first := round % len(field) // so that none always starts on an idle GPU
		order := slices.Concat(field[first:], field[:first])
		times, err := timeRound(q, copies, order)
		if err != nil {
			return err
		}
		for i, e := range order {
			e.times = append(e.times, times[i])
			spent += times[i]
		}
	}
	for _, e := range field {
		slices.Sort(e.times)
	}
	return nil
}

// timeRound runs each entrant once, from the original arguments, and returns its time by the device's clock.
func timeRound(q device.Queue, copies *argumentCopies, order []*entrant) ([]time.Duration, error) {
	var events []device.Event // before and after each launch
	defer func() {
		for _, event := range events {
			event.Release()
		}
	}()
	mark := func() error {
		event, err := q.Mark(true)
		if err == nil {
			events = append(events, event)
		}
		return err
	}

	for _, e := range order {
		launch := func() error { return q.Launch(&e.prepared.launch) }
		for _, step := range []func() error{copies.reset, mark, launch, mark} {
			if err := step(); err != nil {
				return nil, err
			}
		}
	}
	if err := cmp.Or(device.Drain(q), q.Collect()); err != nil {
		return nil, err
	}

	var times []time.Duration
	for pair := range slices.Chunk(events, 2) {
		elapsed, err := pair[1].Since(pair[0])
		if err != nil {
			return nil, err
		}
		times = append(times, elapsed)
	}
	return times, nil
}

// A challenger must be faster by both of these. A GPU's events tell time to about half a microsecond.
const (
	leastGainPercent = 2
	leastGain        = 500 * time.Nanosecond
)

// fastest returns the winner of a heat. That is the first entrant, unless another is clearly faster.
func fastest(field []*entrant) *entrant {
	winner := field[0]
	for _, e := range field[1:] {
		if e.beats(field[0]) && e.median() < winner.median() {
			winner = e
		}
	}
	return winner
}

// beats reports whether e is faster than another by more than noise: the medians differ enough, and the middle halves
// of their times do not overlap.
func (e *entrant) beats(other *entrant) bool {
	gain := other.median() - e.median()
	isWorthIt := gain >= max(leastGain, other.median()*leastGainPercent/100)
	return isWorthIt && e.quartile(3) < other.quartile(1)
}

func (e *entrant) median() time.Duration { return e.quartile(2) }

func (e *entrant) quartile(n int) time.Duration { return e.times[len(e.times)*n/4] }
