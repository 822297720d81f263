package gpu

// Barrier is a barrier at which arriving and waiting are apart: PTX's mbarrier. Some threads can thus fill memory
// while others use it. It needs sm_80.
//
// It goes through phases, which count from 0. One ends when it has had as many arrivals as [Barrier.Init] has set,
// and its copies by [CopyBulk] are done. Unlike [Thread.Sync], it does not notice that a thread has ended. If a phase
// never ends, that is an error on the simulator, and a GPU waits for ever, unless a thread has panicked.
//
// Get one from Shared[Barrier], or several from Shared[[n]Barrier]. It must not be copied or assigned.
type Barrier struct {
	_     noCopy
	state uint64 // the hardware's

	// The hardware ruins the CUDA context if its counts go out of range, and does not show them. So they are kept here
	// too. The compiler knows where, by ir.BarrierSize and the constants beside it.
	arrivals uint32 // of each phase; 0 before Init
	tickets  uint32 // how many arrivals there have been
	phase    uint32 // of the latest arrival
	bytes    uint32 // of the copies since the last arrival of a phase
}

// noCopy makes go vet report a copy.
type noCopy struct{}

func (*noCopy) Lock()   {}
func (*noCopy) Unlock() {}

// maxPhaseCount is the most arrivals, and the most bytes, that the hardware can wait for.
const maxPhaseCount = 1<<20 - 1

// Init sets how many arrivals each phase takes. One thread calls it, once. The others must wait for that, as with
// [Thread.Sync], before they use b.
func (b *Barrier) Init(t Thread, arrivals int) {
	b.checkPlace(t)
	if arrivals < 1 || arrivals > maxPhaseCount {
		panic("gpu: a Barrier needs 1 to 1048575 arrivals")
	}
	if AtomicCompareAndSwap(&b.arrivals, 0, uint32(arrivals)) != 0 {
		panic("gpu: the Barrier is initialised twice")
	}
	initBarrier(t, &b.state, arrivals)
}

// Arrive counts one arrival for the current phase, and does not wait. What the thread has written is visible to those
// that then wait for this phase.
//
// Some thread must have waited for a phase before any arrives for the next. It panics if the phase has had all its
// arrivals and has not ended.
func (b *Barrier) Arrive(t Thread) {
	arrivals := b.check(t)
	ticket := AtomicAdd(&b.tickets, 1)
	phase := AtomicLoad(&b.phase)
	earlier := ticket - phase*arrivals // the arrivals of that phase before this one
	if earlier >= arrivals {
		earlier -= arrivals
		if earlier >= arrivals || !hasEnded(t, &b.state, phase%2) {
			AtomicSub(&b.tickets, 1)
			panic("gpu: the Barrier has too many arrivals for its phase")
		}
		AtomicCompareAndSwap(&b.phase, phase, phase+1)
	}
	if earlier == arrivals-1 {
		AtomicStore(&b.bytes, 0)
	}
	arrive(t, &b.state)
}

// Wait waits until a phase has ended. That must be the current phase or the one before it, as the hardware knows only
// whether its number is odd. At the start, phase -1 counts as ended.
func (b *Barrier) Wait(t Thread, phase int) {
	b.check(t)
	for !awaitEnd(t, &b.state, uint32(phase)%2) { // the compiler ends such a loop if any thread has panicked
	}
}

// expect counts the bytes of a copy.
func (b *Barrier) expect(bytes int) {
	if AtomicAdd(&b.bytes, uint32(bytes))+uint32(bytes) > maxPhaseCount {
		panic("gpu: the copies of one phase of a Barrier have 1 MiB or more")
	}
}

// check panics unless b can be used, and returns the arrivals of each phase.
func (b *Barrier) check(t Thread) uint32 {
	b.checkPlace(t)
	arrivals := AtomicLoad(&b.arrivals)
	if arrivals == 0 {
		panic("gpu: the Barrier is not initialised")
	}
	return arrivals
}

func (b *Barrier) checkPlace(t Thread) {
	if !isShared(t, b) {
		panic("gpu: the Barrier is not in the block's shared memory")
	}
}

// The compiler replaces the functions below. Their bodies are the simulator's.

func initBarrier(t Thread, state *uint64, arrivals int) { t.sim().InitPhases(state, arrivals) }

func arrive(t Thread, state *uint64) { t.sim().Arrive(state) }

// hasEnded reports whether the current phase has another parity.
func hasEnded(t Thread, state *uint64, parity uint32) bool { return t.sim().HasEnded(state, parity) }

// awaitEnd is hasEnded, but may first wait for some time.
func awaitEnd(t Thread, state *uint64, parity uint32) bool {
	t.sim().AwaitEnd(state, parity)
	return true
}
