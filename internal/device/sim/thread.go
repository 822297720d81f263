package sim

import (
	"reflect"
	"runtime"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/device/sim/callstack"
)

// Thread is one thread of a launch. A gpu.Thread points to one, and package gpu implements its functions with these
// methods. They run on the thread's fiber.
//
// The race detector must see no order between threads but that of their barriers. So a thread does not synchronise
// with its scheduler, and the methods that talk to it are hidden from the detector, by go:norace. The directive does
// not extend to the functions that they call, so what they read and write must stay in their own bodies.
type Thread struct {
	Index  [3]int // within the block, along each axis
	Linear int    // the same as one number

	block   *block
	handle  reflect.Value // this thread as a gpu.Thread, the kernel's first argument
	fiber   *fiber        // on which it runs, once it has started
	request request       // what it waits for; the zero value while it runs
	reply   reply         // the scheduler's answer to its latest request

	copies []pendingCopy // that it has started and not waited for, in order
	groups int           // how many groups of those it has committed

	// history is where the thread tells the race detector what it has done so far. Only its address is used.
	history byte
}

// requestKind says what a thread waits for.
type requestKind uint8

const (
	noRequest    requestKind = iota // nothing: a thread that stops without a request has ended
	yield                           // the other threads having had a turn
	blockBarrier                    // all threads of the block
	clusterSync                     // all threads of the cluster
	phaseBarrier                    // the scheduler, which keeps the state of a gpu.Barrier, or a phase of that
	gridSync                        // all threads of the grid
	warpMeeting                     // some lanes of its warp
	sharedMemory                    // the scheduler, which is to find or make an array in shared memory
)

// request is what a thread asks of its scheduler.
type request struct {
	kind requestKind
	site site // where it asks, if it meets others; in the memory of its fiber

	vote   bool         // for blockBarrier
	op     WarpOp       // for warpMeeting: the operation,
	mask   uint32       // the lanes that are to take part,
	value  any          // and what this lane brings
	shared reflect.Type // for sharedMemory: the type of the array,
	caller uintptr      // and the program counter of the call of gpu.Shared
	phase  phaseOp      // for phaseBarrier
}

// reply is the scheduler's answer to a request.
type reply struct {
	abort bool // the launch has failed, and the thread is to unwind

	votes   int   // after a barrier: how many threads voted yes,
	members int   // and how many came
	warp    *Warp // after a warp operation

	// order is where the race detector learns what the threads that have met did before. It is nil without the
	// detector, or if the request orders nothing.
	order *byte
}

// aborted is the value of the panic that unwinds a thread whose launch has failed.
type aborted struct{}

// BlockIndex returns the place of the thread's block in the grid.
func (t *Thread) BlockIndex() [3]int { return t.block.index }

// BlockDim returns the shape of a block.
func (t *Thread) BlockDim() [3]int { return t.block.launch.Block }

// GridDim returns the shape of the grid, in blocks.
func (t *Thread) GridDim() [3]int { return t.block.launch.Grid }

// Diagnostics returns the settings for package diag.
func (t *Thread) Diagnostics() abi.Diagnostics { return t.block.launch.Options.Diagnostics }

// Tracing reports whether tracing is not paused.
func (t *Thread) Tracing() bool { return t.block.launch.Tracing }

// call runs the kernel, and makes a panic in it the failure of the launch.
// It changes args, which must be a copy of the launch's that no other running thread uses.
func (t *Thread) call(args []reflect.Value) {
	l := t.block.launch
	defer func() {
		value := recover()
		if value != nil && value != (aborted{}) {
			l.fail(func() error { return l.panicOf(t, value) })
		}
	}()

	t.copies = nil // those of its last block
	args[0] = t.handle
	if l.Func.Type().IsVariadic() { // its last argument is a slice already
		l.Func.CallSlice(args)
		return
	}
	l.Func.Call(args)
}

// ask hands a request to the scheduler, and returns when that has been settled.
//
//go:norace
func (t *Thread) ask(r request) reply {
	meetsOthers := r.kind != yield && r.kind != sharedMemory
	if meetsOthers {
		t.fiber.site = callstack.Read(t.fiber.site)
		r.site = t.fiber.site
		raceRelease(&t.history)
	}

	t.request = r
	t.fiber.suspend()
	t.request = request{}

	if t.reply.abort {
		panic(aborted{})
	}
	if t.reply.order != nil {
		raceAcquire(t.reply.order)
	}
	return t.reply
}

// Yield lets the other threads run.
func (t *Thread) Yield() {
	t.ask(request{kind: yield})
}

// Barrier waits for the block. It returns how many threads voted yes, and how many came.
func (t *Thread) Barrier(vote bool) (count, members int) {
	r := t.ask(request{kind: blockBarrier, vote: vote})
	return r.votes, r.members
}

// SyncGrid waits for the whole grid.
func (t *Thread) SyncGrid() {
	t.ask(request{kind: gridSync})
}

// Meet waits until the lanes of mask are in the same operation, and returns the values that they have brought.
func (t *Thread) Meet(op WarpOp, mask uint32, value any) *Warp {
	r := t.ask(request{kind: warpMeeting, op: op, mask: mask, value: value})
	return r.warp
}

// Shared returns the block's memory for the line that called package gpu.
//
// Only the first call from each place goes to the scheduler, which adds the place to those that are known. If the
// thread made the memory itself, the race detector would take that for a write that races with all other threads.
//
//go:norace
func (t *Thread) Shared(of reflect.Type) unsafe.Pointer {
	const skip = 3 // runtime.Callers, Shared, and the function of package gpu
	var caller [1]uintptr
	runtime.Callers(skip, caller[:])

	for {
		for _, known := range t.block.sharedCallers {
			if known.pc == caller[0] && known.array.typ == of {
				return unsafe.Pointer(&known.array.memory[t.block.rank][0])
			}
		}
		t.ask(request{kind: sharedMemory, caller: caller[0], shared: of})
	}
}

// DynamicShared returns the block's memory that is sized at launch.
func (t *Thread) DynamicShared() []byte {
	return t.block.cluster.dynamic.memory[t.block.rank][:t.block.launch.Shared]
}
