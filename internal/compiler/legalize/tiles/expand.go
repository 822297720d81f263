package tiles

import (
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Expand turns a function of tiles that [Check] has accepted into a kernel of threads:
//
//	set up the rings' barriers
//	if the thread is a fetcher:
//	    for each block of the program's grid that falls to this one: the scalar code, and the loads that have rings
//	else:
//	    for each such block: the scalar code, and the thread's part of each operation
//
// It refuses one whose tiles do not fit into the target's shared memory.
func Expand(m *ir.Module, target Target) []ir.Problem {
	// The rings get what the scratch memory leaves, and only making the code shows how much of that it takes.
	trial, _ := expand(m.Clone(), target, 0)
	target.Relay = target.Relay && !trial.relayMeets
	if _, refusal := expand(m, target, trial.scratchUsed); refusal != nil {
		return []ir.Problem{{Refusal: *refusal, Pos: m.Entry.Origin.Pos}}
	}
	return nil
}

// allShared is the block's shared memory.
var allShared = &ir.Global{Name: "tiles.shared", Space: ir.DynamicShared, Align: sharedAlign, Scratch: true}

func expand(m *ir.Module, target Target, scratchBytes int) (*emitter, *ir.Refusal) {
	e := &emitter{
		plan:     newPlan(m, target),
		bodies:   map[*ir.Func]bool{},
		turns:    map[*ring]turn{},
		held:     map[*ir.Value]*held{},
		outcomes: map[*ir.Value][]*ir.Value{},
	}
	e.limitMinBlocks()
	var refusal *ir.Refusal
	e.room, refusal = e.divideRoom(scratchBytes)
	if e.lag != nil && slices.ContainsFunc(e.lag.rings, func(r *ring) bool { return r.stages == 1 }) {
		e.lag = nil // the next trip would wait for the stage that this one still holds
	}
	e.describeLaunch()

	f, body := e.entry, e.entry.Blocks
	setUp, computing := f.NewBlock(), f.NewBlock()
	e.Builder = ir.At(setUp, f.StartLoc())
	for axis := range e.grid {
		e.grid[axis] = e.Resize(e.addParam(ir.I64, abi.Param{Name: "grid"}), ir.I32, false)
	}
	e.sharedStart = e.word(0)
	if e.room.bytes > 0 {
		e.sharedStart = e.do(intrinsic.SharedAddress, e.Addr(allShared))
	}
	thread := e.Special(ir.ThreadIdx, 0)
	// The shuffle lets the assembler know that all lanes have the same number.
	warp := e.Binary(ir.OpLShr, thread, e.word(laneBits))
	warp = e.do(intrinsic.Shuffle, warp, e.word(0), e.word(warpSize-1), e.word(-1))

	var fetching *ir.Block
	if len(e.rings) > 0 {
		fetching = f.NewBlock()
		e.Block = fetching
		e.startFetchers(thread, body)
	}
	e.Builder = ir.At(computing, f.StartLoc())
	e.thread, e.warp = thread, warp
	e.startComputing(body)

	e.Builder = ir.At(setUp, f.StartLoc())
	healthy := e.isHealthy() // first, so that its load is under way meanwhile
	e.prepareRings(thread)
	e.returnUnless(healthy)
	if fetching == nil {
		e.Jump(computing)
	} else {
		e.Branch(e.Binary(ir.OpULt, warp, e.word(e.warps)), computing, fetching)
	}

	f.Blocks = append([]*ir.Block{setUp}, f.Blocks...)
	f.Prune()
	f.Commit()
	f.InlineCalls(func(call *ir.Value) bool { return e.bodies[call.Callee()] })
	return e, refusal
}

// The registers of a thread, where the fetchers hand most of theirs to the others. All start with the same number.
const (
	startingRegisters = 168

	engineRegisters  = 40
	copyingRegisters = 56
)

// tradesRegisters reports whether they do. The assembler does not allow it in a kernel with calls.
func (p *plan) tradesRegisters() bool {
	hasCalls := len(p.module.Funcs()) > 1
	for _, a := range p.applied {
		hasCalls = hasCalls || len(ir.Reachable(a.body)) > 1
	}
	isLimited := p.MinBlocks > 1 || p.FixedRegisters
	return len(p.rings) > 0 && p.warps == maxProductWarps && p.isHopper() && !isLimited && !hasCalls
}

// limitMinBlocks lowers that until a thread has the registers for the sums of a warpgroup's product, which cannot
// spill.
func (p *plan) limitMinBlocks() {
	const allRegisters, besidesSums = 1 << 16, 32
	threads := p.warps * warpSize
	if len(p.rings) > 0 {
		threads += copyingThreads // a multiprocessor deals out registers to four warps at a time
	}
	for _, each := range p.products {
		if each.unit == byGroups {
			needed := each.m*each.n/(p.warps*warpSize) + besidesSums
			p.MinBlocks = min(p.MinBlocks, max(allRegisters/(threads*needed), 1))
		}
	}
}

func (p *plan) fetcherRegisters() int {
	if p.fetchersCopy() {
		return copyingRegisters
	}
	return engineRegisters
}

func (e *emitter) describeLaunch() {
	e.trades = e.tradesRegisters()
	launch := &abi.TileLaunch{Threads: e.warps * warpSize, Shared: e.room.bytes, Persistent: len(e.rings) > 0}
	switch {
	case e.fetchersCopy() || e.trades: // which only a whole warpgroup can do
		launch.Threads += copyingThreads
	case len(e.rings) > 0:
		launch.Threads += warpSize
	}

	kernel := e.entry.Kernel
	kernel.TileLaunch, kernel.Block, kernel.MaxThreads = launch, [3]int{launch.Threads, 1, 1}, 0
	if e.trades {
		kernel.TradedRegisters = startingRegisters
	}
	if e.pairing != nil {
		kernel.Cluster, launch.Paired = pairSize, true
	}
	if len(e.products) > 0 || e.MinBlocks > 0 { // the assembler then takes all the registers that it may
		kernel.MaxThreads, kernel.MinBlocks = launch.Threads, max(e.MinBlocks, 1)
	}
}

func (e *emitter) startFetchers(thread *ir.Value, body []*ir.Block) {
	if e.trades {
		e.Intrinsic(intrinsic.SetRegisters(e.fetcherRegisters(), false))
	}
	e.thread = e.Binary(ir.OpSub, thread, e.word(e.warps*warpSize))
	if !e.fetchersCopy() {
		e.returnUnless(e.Binary(ir.OpEq, e.thread, e.word(0)))
		e.thread = e.word(0)
	}
	e.eachBlock(func(finished *ir.Block) *ir.Block {
		// The fetchers record no panic themselves, but a function that they call may.
		if len(e.module.Funcs()) > 1 {
			at := ir.At(e.NewBlock(), e.StartLoc())
			at.Call(e.module.Runtime.SealPanic, e.block[:]...)
			at.Jump(finished)
			finished = at.Block
		}
		return e.copyForFetchers(body, finished)
	})
	e.outlivePartner()
	e.Return()
}

func (e *emitter) startComputing(body []*ir.Block) {
	if e.trades {
		spare := (startingRegisters - e.fetcherRegisters()) * groupWarps / e.warps
		e.Intrinsic(intrinsic.SetRegisters(startingRegisters+spare, true))
	}
	e.startRelay()
	e.startLag()
	e.eachBlock(func(finished *ir.Block) *ir.Block {
		ir.At(e.finished, e.StartLoc()).Jump(finished)
		e.compute(body)
		return body[0]
	})
	e.endRelay()
	if len(e.boxed) > 0 { // shared memory ends with the block
		e.Intrinsic(intrinsic.AwaitBoxesRead(0))
	}
	e.Return()
}

// prepareRings has one fetcher set up the barriers, before any thread uses them.
func (e *emitter) prepareRings(thread *ir.Value) {
	if len(e.rings) == 0 {
		return
	}
	e.When(e.Binary(ir.OpEq, thread, e.word(e.warps*warpSize)), func() {
		for _, tensorMap := range e.maps {
			e.Intrinsic(intrinsic.PrefetchMap, tensorMap)
		}
		for _, r := range e.rings {
			fillers, emptiers := copyingThreads, e.warps
			if e.isCommon(r) {
				emptiers *= pairSize
			}
			if r.byEngine {
				fillers = 1
			}
			for stage := range r.stages {
				full := r.barriers + stage*2*barrierBytes
				e.Intrinsic(intrinsic.InitPhases, e.sharedAt(full), e.word(fillers))
				e.Intrinsic(intrinsic.InitPhases, e.sharedAt(full+barrierBytes), e.word(emptiers))
			}
		}
		if len(e.maps) > 0 {
			e.Intrinsic(intrinsic.FenceEngines)
		}
	})
	if e.pairing != nil {
		e.Intrinsic(intrinsic.PairBarrier)
	} else {
		e.Intrinsic(intrinsic.Barrier)
	}
}

// isHealthy builds the test of legalize.SkipAfterPanic, that no earlier kernel has panicked. All threads get one
// answer.
func (e *emitter) isHealthy() *ir.Value {
	field := e.Offset(e.Context(), int64(unsafe.Offsetof(record.Context{}.Failed)))
	return e.Binary(ir.OpULe, e.LaunchTag(), e.do(intrinsic.LoadGlobal(pieceOf(ir.I64, 1), true), e.Bool(true), field))
}

func (e *emitter) returnUnless(cond *ir.Value) {
	run, skip := e.NewBlock(), e.NewBlock()
	e.Branch(cond, run, skip)
	ir.At(skip, e.Loc).Return()
	e.Block = run
}
