package legalize

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// KeepShared keeps a block alive for as long as a copy or another block may reach its shared memory. A GPU hands that
// on when the last thread ends. A later access then ruins the CUDA context, or the data of the next block.
//
// A thread that ends cannot simply wait for the others, as they may wait for it at a barrier. So all end as usual but
// the block's last, its keeper:
//
//	body      →    thread 0 clears the counts and the barriers
//	return         barrier
//	               body
//	               wait for the thread's own copies
//	               end, unless this is the last thread
//	               wait for the copies of each barrier
//	               wait until all blocks of the cluster have come this far
//
// A kernel gets only the parts that it needs. Panics must have become returns.
func KeepShared(m *ir.Module) {
	k := keeper{kernel: m.Entry, Visitors: intrinsic.VisitorsOf(m.Funcs())}
	for _, g := range ir.Globals(m.Funcs()) {
		if g.Barriers > 0 {
			k.barriers = append(k.barriers, g)
		}
	}
	if k.Copies || k.NeedKeeper() {
		k.endThreads()
	}
	if k.NeedKeeper() || len(k.barriers) > 0 {
		k.kernel.Prepend(k.start)
	}
}

type keeper struct {
	intrinsic.Visitors
	kernel   *ir.Func
	barriers []*ir.Global
}

// The words of [ir.Departures], by their offsets.
const (
	threadsLeft = 0
	blocksLeft  = 4
)

// start also runs in a launch that is skipped, and whatever the option ZeroShared says. In a cluster, its barrier shows
// that the other blocks have started.
func (k keeper) start(at *ir.Builder) {
	cleared := k.barriers
	if k.NeedKeeper() {
		cleared = append(slices.Clone(cleared), ir.Departures)
	}
	c := newClearer(at)
	for _, g := range cleared {
		c.clear(g)
	}
	at.Intrinsic(barrierFor(k.Visitors))
}

// barrierFor returns the barrier after which all that can reach a block's shared memory see it cleared.
func barrierFor(visitors intrinsic.Visitors) *ir.Intrinsic {
	if visitors.Blocks {
		return intrinsic.ClusterBarrier
	}
	return intrinsic.Barrier
}

func (k keeper) endThreads() {
	ends := waysOut(k.kernel)
	last := k.kernel.NewBlock()
	for _, b := range ends {
		b.Reopen()
		at := ir.At(b, k.kernel.StartLoc())
		if k.Copies {
			at.Intrinsic(intrinsic.AwaitAllCopies)
		}
		if k.NeedKeeper() {
			leave := intrinsic.LeaveUnlessLast
			if k.Blocks {
				leave = intrinsic.LeaveClusterUnlessLast
			}
			at.Intrinsic(leave, at.Offset(at.Addr(ir.Departures), threadsLeft))
			at.Jump(last)
		} else {
			at.Return()
		}
	}

	at := ir.At(last, k.kernel.StartLoc())
	if k.BulkCopies {
		for _, g := range k.barriers {
			at.Loop(at.Int64(0), at.Int64(g.Barriers), at.Int64(1), nil, func(i *ir.Value, _ []*ir.Value) []*ir.Value {
				drain(at, at.Index(at.Addr(g), i, ir.BarrierSize))
				return nil
			})
		}
	}
	if k.Blocks {
		awaitCluster(at)
	}
	at.Return()
	k.kernel.Prune()
}

// waysOut returns the blocks after which a thread does nothing more. Where ways join only to return, each gets its own.
// Otherwise a lane that ends early could be kept waiting there for the rest of its warp.
func waysOut(kernel *ir.Func) []*ir.Block {
	var ends []*ir.Block
	var add func(b *ir.Block)
	add = func(b *ir.Block) {
		if len(b.Values) > 0 || len(b.Preds) == 0 {
			ends = append(ends, b)
			return
		}
		for _, pred := range slices.Clone(b.Preds) {
			if pred.Exit == ir.Jump {
				add(pred)
			} else {
				ends = append(ends, pred.SplitEdge(slices.Index(pred.Succs, b)))
			}
		}
	}
	for _, b := range slices.Clone(kernel.Blocks) {
		if b.Exit == ir.Return {
			add(b)
		}
	}
	return ends
}

// drain waits for the copies of a barrier. Only the end of a phase shows that they are done, so the keeper makes the
// arrivals that are missing. It ends the next phase too, which may have copies and no arrival yet.
func drain(at *ir.Builder, barrier *ir.Value) {
	field := func(offset int64) *ir.Value { return at.Load(ir.I32, at.Offset(barrier, offset)) }
	zero, one := at.Const(ir.I32, 0), at.Const(ir.I32, 1)

	arrivals := field(ir.BarrierArrivals)
	at.When(at.Binary(ir.OpNe, arrivals, zero), func() {
		phase := field(ir.BarrierPhase)
		next := at.Binary(ir.OpAdd, phase, one)
		missing := at.Binary(ir.OpSub, at.Binary(ir.OpMul, next, arrivals), field(ir.BarrierTickets))
		at.When(at.Binary(ir.OpNe, missing, zero), func() { at.Intrinsic(intrinsic.ArriveMany, barrier, missing) })
		at.Intrinsic(intrinsic.AwaitPhase, barrier, at.Binary(ir.OpAnd, phase, one))
		at.Intrinsic(intrinsic.ArriveMany, barrier, arrivals)
		at.Intrinsic(intrinsic.AwaitPhase, barrier, at.Binary(ir.OpAnd, next, one))
	})
}

// awaitCluster tells every block that this one is done, and waits until it has been told so by all. Meanwhile the
// keeper joins each barrier of the cluster, which would otherwise wait for it.
func awaitCluster(at *ir.Builder) {
	count := at.Offset(at.Addr(ir.Departures), blocksLeft)
	size := at.Intrinsic(intrinsic.ClusterSize)[0]
	at.Intrinsic(intrinsic.FenceDevice) // the block's accesses must be over before another learns that it may end
	at.Loop(at.Const(ir.I32, 0), size, at.Const(ir.I32, 1), nil, func(rank *ir.Value, _ []*ir.Value) []*ir.Value {
		at.Intrinsic(intrinsic.AddInBlock, count, rank)
		return nil
	})

	again, done := at.NewBlock(), at.NewBlock()
	at.Jump(again)
	at.Block = again
	at.Intrinsic(intrinsic.ClusterBarrier)
	told := at.Atomic(ir.Atomic{Kind: ir.AtomicLoad}, ir.I32, count)
	at.Branch(at.Binary(ir.OpEq, told, size), done, again)
	at.Block = done
}
