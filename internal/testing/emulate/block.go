package emulate

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// block is a block of threads that is running. It is used again for the next.
type block struct {
	launch   *launch
	cluster  *cluster
	number   int
	rank     int // in the cluster
	threads  []thread
	warps    []warp
	order    []*warp // in which they take turns
	reversed bool
	live     int // threads that have not ended

	shared    []byte
	chunks    []chunk
	barriers  [16]barrier
	groups    []warpgroup
	spare     int                // registers that warpgroups have given up, for each of their threads
	mbarriers map[uint64]*phases // by address
	transfers []*transfer        // all that have been started to or from its shared memory

	product product // room for the factors of one instruction
}

func newBlock(l *launch, c *cluster, rank int) *block {
	threads, bytes := volume(l.shape), l.dynamicStart+uint64(l.dynamicBytes)
	warps := (threads + warpSize - 1) / warpSize
	return &block{
		launch:    l,
		cluster:   c,
		rank:      rank,
		threads:   make([]thread, threads),
		warps:     make([]warp, warps),
		groups:    make([]warpgroup, (warps+groupWarps-1)/groupWarps),
		shared:    make([]byte, bytes),
		chunks:    make([]chunk, bytes/chunkBytes+1),
		mbarriers: map[uint64]*phases{},
	}
}

func (b *block) start(number int) {
	b.number, b.reversed, b.live = number, number%2 == 1, len(b.threads)
	b.spare, b.transfers = 0, nil
	fillWithJunk(b.shared)
	clear(b.chunks)
	clear(b.mbarriers)
	for i := range b.groups {
		b.groups[i] = warpgroup{registers: b.launch.registersAtStart()}
	}

	b.order = b.order[:0]
	for i := range b.warps {
		lanes := b.threads[i*warpSize : min((i+1)*warpSize, len(b.threads))]
		all := uint32(uint64(1)<<len(lanes) - 1)
		b.warps[i] = warp{number: i, lanes: lanes, live: all, ready: all}
		b.order = append(b.order, &b.warps[i])
	}
	if b.reversed {
		slices.Reverse(b.order)
	}

	for i := range b.threads {
		t := &b.threads[i]
		*t = thread{block: b, warp: &b.warps[i/warpSize], number: i, files: t.files, local: t.local[:0]}
		t.enter(b.launch.entry)
		copy(t.r[firstParam:], b.launch.arguments)
	}
}

// takeTurn runs each warp as far as it goes, and reports whether the block can go on by itself.
func (b *block) takeTurn() bool {
	for _, w := range b.order {
		w.ready, w.paused = w.ready|w.paused, 0
		for w.ready != 0 {
			lane := bits.TrailingZeros32(w.ready)
			if b.reversed {
				lane = bits.Len32(w.ready) - 1
			}
			w.lanes[lane].run()
		}
	}
	if b.live == 0 {
		b.finishTransfers()
		return false
	}
	return b.hasReady() || b.landAwaited()
}

func (b *block) hasReady() bool {
	return slices.ContainsFunc(b.order, func(w *warp) bool { return w.ready != 0 })
}

func (b *block) hasPaused() bool {
	return slices.ContainsFunc(b.order, func(w *warp) bool { return w.paused != 0 })
}

func (b *block) canGoOn() bool { return b.hasReady() || b.awaited() != nil }

// exit ends a thread. Those that wait for all others no longer wait for it.
func (b *block) exit(t *thread) {
	w := t.warp
	t.stop()
	w.live &^= t.bit()
	b.live--
	b.cluster.exit(t)
	for lanes := w.waiting; lanes != 0; lanes &= lanes - 1 {
		if other := w.first(lanes); w.waiting&other.bit() != 0 {
			w.tryMeeting(other)
		}
	}
	if w.live == 0 {
		for i := range b.barriers {
			b.tryBarrier(&b.barriers[i])
		}
	}
}

// describeWaits has a line for each run of threads that are in the same state.
func (b *block) describeWaits() string {
	var text strings.Builder
	for first, i := 0, 0; i < len(b.threads); i++ {
		state := b.threads[i].state()
		if i+1 == len(b.threads) || b.threads[i+1].state() != state {
			fmt.Fprintf(&text, "\n\tthreads %d to %d %s", first, i, state)
			first = i + 1
		}
	}
	return text.String()
}

func (t *thread) state() string {
	switch group := t.group(); {
	case t.warp.live&t.bit() == 0:
		return "have ended"
	case t.awaits != nil:
		return fmt.Sprintf("wait in %v for %v", t.place(), t.awaits)
	case t.passes != 0 && slices.Contains(t.block.cluster.waiters, t):
		return fmt.Sprintf("wait in %v for other threads of the cluster", t.place())
	case t.warp.waiting&t.bit() != 0:
		return fmt.Sprintf("wait in %v (step %d) for other lanes of their warp", t.place(), t.pc)
	case group.wanted > 0:
		return fmt.Sprintf("wait in %v for %d more registers, and others have given up %d",
			t.place(), group.wanted, t.block.spare)
	}
	return fmt.Sprintf("wait in %v for other warps", t.place())
}
