package sim

import (
	"reflect"
	"runtime"
	"slices"
	"time"
	"unsafe"
)

// block is the scheduler of one worker, with the state of the block that it is running.
// Its threads, fibers and shared memory are reused for the worker's next block.
//
// A thread that has started and has not ended is either running, or in one of ready, yielded, atBarrier, atWarp and
// atPhase. None of this needs a lock, as the scheduler and the threads take turns.
type block struct {
	launch  *launch
	cluster *cluster
	rank    int      // in the cluster
	index   [3]int   // in the grid
	threads []Thread // by Linear
	fibers  fibers

	started int // how many threads have started, which they do in order
	alive   int // how many have not ended, including those that have not started

	ready     []*Thread        // have their reply, and can be resumed
	yielded   []*Thread        // become ready when no other thread can run
	atBarrier []*Thread        // wait at a barrier of the block, the cluster or the grid
	atPhase   []*Thread        // wait for a phase of a gpu.Barrier
	atWarp    [maxWarps]uint32 // for each warp, a bit for each lane that waits in a warp operation
	present   [maxWarps]uint32 // for each warp, a bit for each lane that has not ended

	sawFailure time.Time // when this block first woke threads after the launch had failed; see grace

	sharedCallers []sharedCaller
	phases        map[*uint64]*phases

	progress progress // for the watchdog
}

// newBlock returns a scheduler for the blocks of a launch.
func newBlock(l *launch) *block {
	b := &block{
		launch:  l,
		threads: make([]Thread, l.BlockThreads()),
		phases:  map[*uint64]*phases{},
	}

	// This package cannot name gpu.Thread, since gpu imports it. But that is the type of the kernel's first parameter,
	// and it consists of one pointer, so a variable that holds a *Thread can be read as one.
	handleType := l.Func.Type().In(0)
	for i := range b.threads {
		t := &b.threads[i]
		t.Index = position(int64(i), l.Block)
		t.Linear = i
		t.block = b
		t.handle = reflect.NewAt(handleType, unsafe.Pointer(&t)).Elem()
	}
	return b
}

// run runs the block with that number in the grid, until all its threads have ended.
func (b *block) run(number int64) {
	b.reset(number)

	// The order of the cases matters. Lanes may ask which of them are active only when no more can come, and a thread
	// that has yielded is waiting for what the others do, so both come after all that can run without help.
	yieldRounds := 0
	for b.alive > 0 {
		if len(b.ready) > 0 {
			b.resumeReady()
			continue
		}
		if b.started < len(b.threads) {
			b.settle(b.start())
			continue
		}
		if answered := b.answerActiveMasks(); answered {
			continue
		}
		if len(b.yielded) > 0 {
			yieldRounds++
			b.wakeYielded(yieldRounds)
			continue
		}
		b.abort(b.deadlock)
	}

	b.progress.noteNoThread()
	b.raceJoinEnded()
}

// reset prepares b for another block. The lists of threads are empty already, as all threads have ended.
func (b *block) reset(number int64) {
	b.index = position(number, b.launch.Grid)
	b.started = 0
	b.alive = len(b.threads)
	b.sawFailure = time.Time{}
	b.progress.block.Store(number)

	for i := range b.threads {
		t := &b.threads[i]
		b.present[t.warp()] |= t.laneBit()
	}
	clear(b.phases)
}

// resumeReady gives one turn to each thread that is ready now. Those that become ready meanwhile are left for later.
func (b *block) resumeReady() {
	batch := b.ready
	b.ready = nil
	for _, t := range batch {
		b.settle(b.resume(t))
	}
}

// patience is how often a block may find that only its yielding threads can run, before one more block is started.
const patience = 16

// wakeYielded makes the threads that have yielded ready, for the round-th time in this block.
//
// Such threads are usually spinning until some value changes. The thread that is to change it may be in a block that
// no worker has taken, and that a GPU would be running by now. So from time to time another worker is added. After a
// failure the value may never change, and they are aborted.
func (b *block) wakeYielded(round int) {
	if round%patience == 0 {
		b.launch.addWorker()
		runtime.Gosched()
	}
	b.wake(b.yielded, reply{abort: b.launch.failed()})
	b.yielded = nil
}

// settle acts on the request of a thread that has just stopped.
// T is nil if a fiber has stopped with no thread, after seeing to the end of those that it ran.
func (b *block) settle(t *Thread) {
	if t == nil {
		return
	}
	switch t.request.kind {
	case noRequest:
		b.end(t)
	case yield:
		b.yielded = append(b.yielded, t)
	case sharedMemory:
		b.addSharedCaller(t.request.caller, t.request.shared)
		b.wake([]*Thread{t}, reply{})
	case warpMeeting:
		b.arriveAtWarp(t)
	case phaseBarrier:
		b.settlePhase(t)
	case blockBarrier, clusterSync, gridSync:
		b.atBarrier = append(b.atBarrier, t)
		b.tryBarrier()
	}
}

// end notes that t has ended. As on a GPU, nothing waits for it any more, which may be all that others were lacking.
func (b *block) end(t *Thread) {
	b.alive--
	b.present[t.warp()] &^= t.laneBit()

	if b.atWarp[t.warp()] != 0 {
		b.retryWarp(t.warp())
	}
	if len(b.atBarrier) > 0 {
		b.tryBarrier()
	}
}

// wake gives threads their reply, and makes them ready. The caller removes them from where they were waiting.
func (b *block) wake(threads []*Thread, r reply) {
	if b.launch.failed() && b.graceIsOver() {
		r.abort = true
	}
	for _, t := range threads {
		t.reply = r
	}
	b.ready = append(b.ready, threads...)
}

// grace is how long a block's threads may go on meeting after the launch has failed.
//
// On a GPU the other threads run to their end, and so they should here. But they may be in a loop of barriers that
// only the failed thread would have ended. Each block has its own grace, or what a launch writes would depend on the
// speed of the machine. Once one block has used it up, though, the others get none.
const grace = time.Second

// graceIsOver reports whether to abort the threads of a launch that has failed. The first call starts the clock.
func (b *block) graceIsOver() bool {
	if b.sawFailure.IsZero() {
		b.sawFailure = time.Now()
	} else if time.Since(b.sawFailure) > grace {
		b.launch.givenUp.Store(true)
	}
	return b.launch.givenUp.Load()
}

// abort fails the launch, and unwinds the threads that wait at a barrier or in a warp operation.
func (b *block) abort(describe func() error) {
	b.launch.fail(describe)
	b.wake(b.waiting(), reply{abort: true})
	b.atBarrier, b.atPhase = nil, nil
	clear(b.atWarp[:])
}

// waiting returns the threads that wait at a barrier or in a warp operation.
func (b *block) waiting() []*Thread {
	threads := slices.Concat(b.atBarrier, b.atPhase)
	for warp, lanes := range b.atWarp {
		threads = append(threads, b.threadsOf(warp, lanes)...)
	}
	return threads
}
