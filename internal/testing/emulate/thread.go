package emulate

import (
	"fmt"
	"slices"
	"strings"
)

// thread is one of the GPU's threads.
type thread struct {
	frame
	running bool // it has not yet stopped in this turn

	block  *block
	warp   *warp
	number int // in the block

	callers []frame
	files   [][]uint64 // the registers for each depth of calls, which are used again
	local   []byte
	carry   uint64
	jumps   int
	polls   int

	meeting *meeting // where it last waited for other lanes
	mask    uint32   // which those are
	offer   uint64   // what it has brought for them
	awaits  *phases  // the mbarrier that it waits for, if any
	tested  *phases  // the one that it has last tested, if that was in vain
	passes  int      // which pass of the cluster's barrier it has arrived for, until it has waited; or 0

	fenced int // the cluster's clock at its last fence.proxy.async
	copies copyGroups
	stores copyGroups
}

// frame is one call.
type frame struct {
	*function
	r          []uint64
	pc         int
	localStart int
	results    register // the first of the caller's that it fills
}

func (t *thread) lane() int   { return t.number % warpSize }
func (t *thread) bit() uint32 { return 1 << t.lane() }

// place returns the instruction that the thread has begun last.
func (t *thread) place() origin { return t.origins[t.pc-1] }

func (t *thread) failf(format string, args ...any) { t.failAt(t.place(), fmt.Sprintf(format, args...)) }

func (t *thread) failAt(place origin, problem string) {
	failf("%v, in thread %d of block %d: %s", place, t.number, t.block.number, problem)
}

// run goes on until the thread ends or has to wait.
func (t *thread) run() {
	t.running = true
	for t.running {
		t.pc++
		t.steps[t.pc-1](t)
	}
}

// stop takes the thread out of the schedule.
func (t *thread) stop() {
	t.running = false
	t.warp.ready &^= t.bit()
}

// poll is for the instructions with which a loop may wait for another thread. Now and then it lets the others run.
func (t *thread) poll() {
	t.polls++
	if t.polls%8 == 0 {
		t.pause()
	}
}

// pause takes the thread out of the schedule until the next turn.
func (t *thread) pause() {
	t.stop()
	t.warp.paused |= t.bit()
}

const (
	maxJumps  = 1 << 28 // of a launch; they take some seconds
	jumpBatch = 1 << 10
	maxDepth  = 1 << 14 // of calls
)

func (t *thread) jump(to int) {
	t.jumps++
	if t.jumps%jumpBatch == 0 {
		t.block.launch.jumps += jumpBatch
		if t.block.launch.jumps > maxJumps {
			t.failf("the launch has not ended after %d jumps", maxJumps)
		}
	}
	t.pc = to
}

// enter starts a function, but for its parameters.
func (t *thread) enter(f *function) {
	depth := len(t.callers)
	if depth == len(t.files) {
		t.files = append(t.files, nil)
	}
	if len(t.files[depth]) < int(f.registers) {
		t.files[depth] = make([]uint64, f.registers)
	}
	t.frame = frame{function: f, r: t.files[depth], localStart: len(t.local)}

	t.r[contextRegister], t.r[tagRegister] = t.block.launch.context, t.block.launch.tag
	for _, c := range f.constants {
		t.r[c.register] = c.bits
	}
	end := uint64(len(t.local))
	for _, a := range f.allocas {
		end = alignUp(end, uint64(max(a.Align, 1)))
		t.r[a.register] = localWindow + end
		end += uint64(max(a.Size, 1))
	}
	t.local = slices.Grow(t.local, int(end)-len(t.local))[:end]
	fillWithJunk(t.local[t.localStart:])
}

func (t *thread) call(f *function, args []register, results register) {
	if len(t.callers) == maxDepth {
		t.failf("more than %d calls are nested", maxDepth)
	}
	caller := t.frame
	t.callers = append(t.callers, caller)
	t.enter(f)
	t.results = results
	for i, arg := range args {
		t.r[firstParam+register(i)] = caller.r[arg]
	}
}

// leave returns from a call, or ends the thread.
func (t *thread) leave(results []register) {
	t.local = t.local[:t.localStart]
	last := len(t.callers) - 1
	if last < 0 {
		t.block.exit(t)
		return
	}
	caller := t.callers[last]
	for i, result := range results {
		caller.r[t.results+register(i)] = t.r[result]
	}
	t.frame, t.callers = caller, t.callers[:last]
}

// specialRegister returns what reads a register such as tid.x, or nil if there is none.
func specialRegister(name string) func(t *thread) int {
	name, letter, _ := strings.Cut(name, ".")
	axis := max(strings.Index("xyz", letter), 0)
	switch name {
	case "tid":
		return func(t *thread) int { return indexIn(t.block.launch.shape, t.number)[axis] }
	case "ctaid":
		return func(t *thread) int { return indexIn(t.block.launch.grid, t.block.number)[axis] }
	case "ntid":
		return func(t *thread) int { return t.block.launch.shape[axis] }
	case "nctaid":
		return func(t *thread) int { return t.block.launch.grid[axis] }
	case "cluster_ctarank":
		return func(t *thread) int { return t.block.rank }
	case "cluster_nctarank":
		return func(t *thread) int { return len(t.block.cluster.blocks) }
	case "laneid":
		return (*thread).lane
	case "dynamic_smem_size":
		return func(t *thread) int { return t.block.launch.dynamicBytes }
	case "clock64", "globaltimer": // counted, so that a run can be repeated
		return func(t *thread) int { return 1000 * t.block.cluster.tick() }
	}
	return nil
}
