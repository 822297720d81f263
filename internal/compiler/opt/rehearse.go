package opt

import (
	"maps"
	"math"
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This file runs the start of a kernel inside the compiler, for each thread of a block, up to where that first reads
// a shared array. It knows only what follows from constants and the thread's index. At a branch on anything else it
// goes both ways, and keeps what the two have in common where they meet.
//
// A phase is the time between two barriers, and is known by how many of those lie before it.

// maxRehearsalSteps bounds the work for one block. Each thread gets an equal share.
const maxRehearsalSteps = 1 << 20

// rehearsal is the work on one array.
type rehearsal struct {
	f      *ir.Func
	array  sharedArray
	dom    *ir.DomTree
	loops  []*analysis.Loop
	events map[*ir.Block][]*ir.Value // the instructions that matter
	needed map[*ir.Block]int         // for the branches that [rehearsal.neededEdge] has been asked about

	// mayWait holds the headers of the loops in which a thread may wait for others. Such a loop ends it if one of
	// those has panicked, by a test that a later pass adds.
	mayWait map[*ir.Block]bool

	firstRead int // the earliest phase in which a thread may read the array

	// These are of the thread at hand.
	thread  [3]int64
	steps   int // that it has left
	pending map[*ir.Block]*way
	sure    stores // what it has written wherever it may end; nil before the first such place
}

// way is what is known of a thread that has come to some place.
type way struct {
	phis    map[*ir.Value]int64
	written stores
	phase   int
	passed  map[*ir.Block]bool // the branches that it may have come by
}

// stores holds the phase by which each extent of bytes has been written.
type stores map[extent]int

type extent struct{ from, to int64 }

// keepCommon leaves what the other has too.
func (s stores) keepCommon(other stores) {
	for bytes, phase := range s {
		if otherPhase, ok := other[bytes]; ok {
			s[bytes] = max(phase, otherPhase)
		} else {
			delete(s, bytes)
		}
	}
}

// rehearse tells for each byte of the array whether it is surely written in a phase before that of the first read.
func rehearse(kernel *ir.Func, array sharedArray) []bool {
	r := newRehearsal(kernel, array)
	shape := kernel.Kernel.Block
	threads := shape[0] * shape[1] * shape[2]
	var all []stores
	for i := 0; i < threads && r.firstRead > 0; i++ {
		r.thread = [3]int64{int64(i % shape[0]), int64(i / shape[0] % shape[1]), int64(i / shape[0] / shape[1])}
		r.steps = maxRehearsalSteps / max(threads, 64)
		r.runThread()
		all = append(all, r.sure)
	}

	isWritten := make([]bool, array.size())
	for _, ofThread := range all {
		for bytes, phase := range ofThread {
			if phase < r.firstRead {
				mark(isWritten, bytes.from, bytes.to)
			}
		}
	}
	return isWritten
}

func newRehearsal(f *ir.Func, array sharedArray) *rehearsal {
	r := &rehearsal{
		f: f, array: array, dom: f.Dominators(), firstRead: math.MaxInt,
		events: map[*ir.Block][]*ir.Value{}, needed: map[*ir.Block]int{}, mayWait: map[*ir.Block]bool{},
	}
	r.loops = analysis.Loops(f, r.dom)
	for _, l := range r.loops {
		r.mayWait[l.Header] = l.Contains((*ir.Value).Cooperates) && !l.IsCounted(r.dom)
	}
	for v := range f.Values {
		if _, isWrite := array.writtenBy(v); isWrite || v.Op == ir.OpCheck || r.mayRead(v) {
			r.events[v.Block] = append(r.events[v.Block], v)
		}
	}
	return r
}

var shuffles = []*ir.Intrinsic{intrinsic.Shuffle, intrinsic.ShuffleUp, intrinsic.ShuffleDown, intrinsic.ShuffleXor}

// mayRead reports whether v reads the array, or may wait at a barrier. If that is no plain one, the phase is not
// known after it, so all that follows is taken for a read.
func (r *rehearsal) mayRead(v *ir.Value) bool {
	if v.Op == ir.OpIntrinsic {
		return v.Cooperates() && !slices.Contains(shuffles, v.Intrinsic())
	}
	_, reads := r.array.readBy(v)
	return reads || v.IsCall()
}

func (r *rehearsal) runThread() {
	start := &way{phis: map[*ir.Value]int64{}, written: stores{}, passed: map[*ir.Block]bool{}}
	r.pending = map[*ir.Block]*way{r.f.Blocks[0]: start}
	r.sure = nil
	for len(r.pending) > 0 {
		// The earliest block goes first, so that all ways into a later one have met by its turn.
		var next *ir.Block
		for b := range r.pending {
			if next == nil || r.dom.Precedes(b, next) {
				next = b
			}
		}
		w := r.pending[next]
		delete(r.pending, next)
		r.steps--
		if r.steps > 0 && r.runBlock(next, w) {
			r.leave(next, w)
		} else {
			r.stop(w)
		}
	}
}

// runBlock reports whether the way goes on after the instructions of b.
func (r *rehearsal) runBlock(b *ir.Block, w *way) bool {
	for _, v := range r.events[b] {
		r.steps--
		switch {
		case v.Op == ir.OpCheck:
			if holds, known := r.evaluate(v.Args[0], w); !known || holds == 0 {
				r.mayEnd(w)
			}
		case v.Op == ir.OpIntrinsic && v.Intrinsic() == intrinsic.Barrier:
			w.phase++
		case r.mayRead(v):
			return false
		default:
			written, _ := r.array.writtenBy(v)
			from, known := r.evaluate(written.start, w)
			bytes := extent{from, from + written.size}
			if _, isOld := w.written[bytes]; known && !isOld {
				w.written[bytes] = w.phase
			}
		}
	}
	return true
}

// mayEnd notes that the thread may write nothing more.
func (r *rehearsal) mayEnd(w *way) {
	if r.sure == nil {
		r.sure = maps.Clone(w.written)
	}
	r.sure.keepCommon(w.written)
}

// stop follows a way no further, and so must take it that the thread reads the array here.
func (r *rehearsal) stop(w *way) {
	r.mayEnd(w)
	r.firstRead = min(r.firstRead, w.phase)
}

// leave follows the exit of b.
func (r *rehearsal) leave(b *ir.Block, w *way) {
	if len(b.Succs) == 0 {
		r.mayEnd(w)
		return
	}
	if b.Exit == ir.Jump {
		r.follow(b, b.Succs[0], w)
		return
	}
	isFirstTime := !w.passed[b]
	w.passed[b] = true
	if holds, known := r.evaluate(b.Args[0], w); known {
		r.follow(b, b.Succs[1-holds], w)
		return
	}
	if edge := r.neededEdge(b); edge >= 0 && isFirstTime {
		r.follow(b, b.Succs[edge], w)
		return
	}
	for _, l := range r.loops {
		if l.Has(b) && l.Leaves(b) {
			r.skipLoop(l, w)
			return
		}
	}
	r.follow(b, b.Succs[0], w.clone())
	r.follow(b, b.Succs[1], w)
}

// skipLoop goes on at each exit of a loop whose trips cannot be counted. Its further stores do not count.
func (r *rehearsal) skipLoop(l *analysis.Loop, w *way) {
	for _, b := range l.Blocks {
		if slices.ContainsFunc(r.events[b], r.mayRead) {
			r.stop(w)
			return
		}
		if r.mayWait[b] || slices.ContainsFunc(r.events[b], func(v *ir.Value) bool { return v.Op == ir.OpCheck }) {
			r.mayEnd(w)
		}
		for _, phi := range b.Phis() {
			delete(w.phis, phi)
		}
		w.passed[b] = true
	}
	for _, b := range l.Blocks {
		for _, succ := range b.Succs {
			if !l.Has(succ) {
				r.follow(b, succ, w.clone())
			}
		}
	}
}

// follow takes an edge, and joins the way with any that waits at its end.
func (r *rehearsal) follow(from, to *ir.Block, w *way) {
	entersLoop := from != to && r.dom.Dominates(from, to)
	if r.mayWait[to] && !entersLoop {
		r.mayEnd(w)
	}

	given := map[*ir.Value]int64{} // all phis take their values at once
	for i, arg := range to.PhiArgs(from) {
		if n, known := r.evaluate(arg, w); known {
			given[to.Values[i]] = n
		}
	}
	for _, phi := range to.Phis() {
		delete(w.phis, phi)
	}
	maps.Copy(w.phis, given)

	other := r.pending[to]
	switch {
	case other == nil:
		r.pending[to] = w
	case other.phase != w.phase:
		r.stop(w)
	default:
		other.written.keepCommon(w.written)
		maps.Copy(other.passed, w.passed)
		maps.DeleteFunc(other.phis, func(phi *ir.Value, n int64) bool {
			m, known := w.phis[phi]
			return !known || m != n
		})
	}
	r.steps -= len(w.written) / 8
}

func (w *way) clone() *way {
	return &way{phis: maps.Clone(w.phis), written: maps.Clone(w.written), phase: w.phase, passed: maps.Clone(w.passed)}
}

// evaluate computes an integer or a boolean, or how far into the array an address lies.
func (r *rehearsal) evaluate(v *ir.Value, w *way) (n int64, known bool) {
	r.steps--
	switch {
	case r.steps < 0:
		return 0, false
	case v == r.array.address:
		return 0, true
	case v.Type == ir.Ptr && v.Op != ir.OpOffset, v.Type.IsFloat():
		return 0, false
	case v.IsConst():
		return v.Bits, true
	case v.Op == ir.OpPhi:
		n, known = w.phis[v]
		return n, known
	case v.Op == ir.OpSpecial:
		return r.register(v.Special())
	case !v.IsPure() || v.Op == ir.OpIntrinsic:
		return 0, false
	}

	x, known := r.evaluate(v.Args[0], w)
	if !known {
		return 0, false
	}
	if v.Op == ir.OpSelect {
		return r.evaluate(v.Args[2-x], w)
	}
	y := x
	if len(v.Args) > 1 {
		y, known = r.evaluate(v.Args[1], w)
	}
	switch {
	case !known:
		return 0, false
	case v.Op == ir.OpOffset:
		return x + y*v.Scale, true
	}
	return ir.Eval(v.Op, v.Type, v.Args[0].Type, x, y)
}

func (r *rehearsal) register(s ir.Special) (n int64, known bool) {
	const warpSize = 32
	shape := r.f.Kernel.Block
	switch s.Register {
	case ir.ThreadIdx:
		return r.thread[s.Axis], true
	case ir.BlockDim:
		return int64(shape[s.Axis]), true
	case ir.LaneID:
		return (r.thread[0] + int64(shape[0])*(r.thread[1]+int64(shape[1])*r.thread[2])) % warpSize, true
	}
	return 0, false
}

// neededEdge returns the edge that all threads take when they first come to b's branch, if any is ever to read the
// array. It returns -1 if there is none. A loop that may make no trip has such a branch, and so has
//
//	if t.BlockIdx().X >= rows { return }
//
// Every read lies behind the branch, none behind its other edge, and all threads decide alike.
func (r *rehearsal) neededEdge(b *ir.Block) int {
	edge, isKnown := r.needed[b]
	if isKnown {
		return edge
	}
	var reading []*ir.Block
	for v := range r.f.Values {
		if _, reads := r.array.readBy(v); reads {
			reading = append(reading, v.Block)
		}
	}
	edge = -1
	liesApart := func(other *ir.Block) bool { return other == b || !r.dom.Dominates(b, other) }
	if !slices.ContainsFunc(reading, liesApart) && r.isUniformAtFirst(b.Args[0], b, maxUniformDepth) {
		for i, succ := range b.Succs {
			if !leadsTo(succ, reading) {
				edge = 1 - i
			}
		}
	}
	r.needed[b] = edge
	return edge
}

const maxUniformDepth = 10

// isUniformAtFirst reports whether v is the same for all threads of a block, when each first comes to b.
func (r *rehearsal) isUniformAtFirst(v *ir.Value, b *ir.Block, depth int) bool {
	args := v.Args
	switch {
	case v.Op == ir.OpSpecial:
		return v.Special().Register != ir.ThreadIdx && v.Special().Register != ir.LaneID
	case v.Op == ir.OpPhi && v.Block == b:
		args = nil
		for i, pred := range b.Preds {
			if !r.dom.Dominates(b, pred) {
				args = append(args, v.Args[i])
			}
		}
		if len(args) != 1 {
			return false
		}
	case v.Op.IsLeaf():
		return true
	case !v.IsPure() || v.Op == ir.OpIntrinsic:
		return false
	}
	varies := func(arg *ir.Value) bool { return !r.isUniformAtFirst(arg, b, depth-1) }
	return depth > 0 && !slices.ContainsFunc(args, varies)
}

// leadsTo reports whether control can get from a block to one of the targets.
func leadsTo(from *ir.Block, targets []*ir.Block) bool {
	seen := map[*ir.Block]bool{}
	for work := []*ir.Block{from}; len(work) > 0; work = work[1:] {
		if b := work[0]; !seen[b] {
			seen[b] = true
			work = append(work, b.Succs...)
		}
	}
	return slices.ContainsFunc(targets, func(b *ir.Block) bool { return seen[b] })
}
