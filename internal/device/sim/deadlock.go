package sim

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// ErrDeadlock is wrapped by the error for threads that wait for each other in vain.
var ErrDeadlock = errors.New("deadlock")

// deadlock is the error for a block in which threads are alive, and none can run.
func (b *block) deadlock() error {
	return fmt.Errorf("%w in block %v:%s", ErrDeadlock, b.index, b.describeWaits())
}

// differentBarriers is the error for a block whose threads have all come to a barrier, but not to the same one.
func (b *block) differentBarriers() error {
	return fmt.Errorf("%w in block %v: threads wait at different barriers:%s", ErrDeadlock, b.index, b.describeWaits())
}

// gridDeadlock is the error for a block that waits for the grid, of which another block has ended.
func (b *block) gridDeadlock(ended [3]int) error {
	return fmt.Errorf("%w: block %v has ended, and in block %v:%s", ErrDeadlock, ended, b.index, b.describeWaits())
}

// lanesEnded is the error for a shuffle of t that needs lanes which have ended.
func (b *block) lanesEnded(t *Thread, ended uint32) error {
	return fmt.Errorf("%w in block %v: the mask of a shuffle names lanes %s of warp %d, which have ended:%s",
		ErrDeadlock, b.index, formatRanges(laneNumbers(ended)), t.warp(), b.describeWaits())
}

// barrierTooEarly is the error for a thread that uses a gpu.Barrier while another initialises it.
func (b *block) barrierTooEarly(t *Thread) error {
	return fmt.Errorf("in block %v, thread %d does not wait for the Init of %s",
		b.index, t.Linear, b.describe(&t.request))
}

// maxPlaces keeps the error short where each thread waits at a place of its own.
const maxPlaces = 8

// describeWaits lists where the block's threads wait, with a new line for each place:
//
//	threads 0-7 wait at a block barrier, in main.kernel at main.go:19
//	threads 8-31 wait at a warp shuffle with mask 0xffffffff, in main.kernel at main.go:21
func (b *block) describeWaits() string {
	var places []string // the keys of threadsAt, in a fixed order
	threadsAt := map[string][]int{}
	for _, t := range b.waiting() {
		place := b.describe(&t.request)
		if threadsAt[place] == nil {
			places = append(places, place)
		}
		threadsAt[place] = append(threadsAt[place], t.Linear)
	}

	var text strings.Builder
	for _, place := range places[:min(len(places), maxPlaces)] {
		fmt.Fprintf(&text, "\n\tthreads %s wait at %s", formatRanges(threadsAt[place]), place)
	}
	if len(places) > maxPlaces {
		fmt.Fprintf(&text, "\n\tand others at %d more places", len(places)-maxPlaces)
	}
	return text.String()
}

// describe says what a request waits for, and through which calls it was made.
func (b *block) describe(r *request) string {
	var text string
	switch r.kind {
	case blockBarrier:
		text = "a block barrier"
	case gridSync:
		text = "SyncGrid"
	case clusterSync:
		text = "SyncCluster"
	case phaseBarrier:
		text = "a Barrier"
		if p := b.phases[r.phase.state]; p != nil {
			text += fmt.Sprintf(" that has had %d of %d arrivals", p.arrived, p.arrivals)
		}
	case warpMeeting:
		text = fmt.Sprintf("a warp %s with mask %#08x", r.op, r.mask)
	}

	if r.site.duringPanic() {
		text += " during a panic"
	}

	preposition := "in"
	for _, frame := range b.launch.kernelFrames(r.site) {
		text += fmt.Sprintf(", %s %s at %s:%d", preposition, frame.Function, frame.File, frame.Line)
		preposition = "from"
	}
	return text
}

// laneNumbers lists the lanes of a set.
func laneNumbers(lanes uint32) []int {
	var numbers []int
	for ; lanes != 0; lanes = withoutFirst(lanes) {
		numbers = append(numbers, bits.TrailingZeros32(lanes))
	}
	return numbers
}

// maxRanges keeps a list such as that of all odd threads short.
const maxRanges = 8

// formatRanges sorts numbers, and writes them as "0-3, 7".
func formatRanges(numbers []int) string {
	slices.Sort(numbers)

	var parts []string
	for len(numbers) > 0 && len(parts) < maxRanges {
		length := 1
		for length < len(numbers) && numbers[length] == numbers[0]+length {
			length++
		}

		if length == 1 {
			parts = append(parts, fmt.Sprint(numbers[0]))
		} else {
			parts = append(parts, fmt.Sprintf("%d-%d", numbers[0], numbers[length-1]))
		}
		numbers = numbers[length:]
	}

	if len(numbers) > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", len(numbers)))
	}
	return strings.Join(parts, ", ")
}
