package analysis

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/interval"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Ranges knows bounds on the integers of a function. They depend on the place: inside
//
//	if i < len(x) { ... }
//
// more is known of i than outside. So questions are asked during [Ranges.Walk], and the answers hold for the
// instruction that it has come to.
type Ranges struct {
	// AtExit, if it is set, is called after the instructions of each block have been visited.
	AtExit func(b *ir.Block)

	f      *ir.Func
	kernel *ir.Kernel // what is known of the launch; f need not be its entry
	dom    *ir.DomTree

	// What holds at the place that the walk has come to.
	bounds map[*ir.Value]Interval
	limits map[*ir.Value][]limit // what tests have shown each value not to exceed
	undo   []func()              // how to take each change to those two back, oldest first

	// A phi in a loop's header depends on itself, so its bounds are first guessed, and then tested by a walk.
	assumed  map[*ir.Value]Interval // the guess
	incoming map[*ir.Value]Interval // what the last walk found the edges to give to each phi

	ignoresChecks map[*ir.Block]bool // the blocks whose checks a walk learns nothing from

	spans *spans // nil unless the walk is one that may rely on the sizes of the launch
}

const (
	// maxWidenings is how many guesses are tried before all that loops carry is taken to be unbounded.
	maxWidenings = 32
	// narrowings is how many walks go into making sound bounds tighter.
	narrowings = 2
)

// NewRanges analyses f, which a kernel with the given facts runs. Kernel is nil if nothing is known of that.
func NewRanges(f *ir.Func, kernel *ir.Kernel) *Ranges {
	r := unboundedRanges(f, kernel)
	r.boundCarriedValues()
	return r
}

// NewRangesWithinTrips is [NewRanges] without what a check shows of the later trips of its loop. Its answers hold
// even if a loop goes on to its next trip after a check has failed.
func NewRangesWithinTrips(f *ir.Func, kernel *ir.Kernel) *Ranges {
	r := unboundedRanges(f, kernel)
	r.ignoresChecks = blocksInCycles(f)
	r.boundCarriedValues()
	r.ignoresChecks = nil
	return r
}

func unboundedRanges(f *ir.Func, kernel *ir.Kernel) *Ranges {
	if kernel == nil {
		kernel = new(ir.Kernel)
	}
	return &Ranges{f: f, kernel: kernel, dom: f.Dominators(), assumed: map[*ir.Value]Interval{}}
}

// boundCarriedValues finds bounds that hold for the phis of loops on every trip.
func (r *Ranges) boundCarriedValues() {
	// For "for i := 0; i < 10; i++", the first guess is [0, 0]. The walk finds that i is also given 1, so the guess
	// is widened to [0, 2^31 - 2]. That holds, and the walk under it finds that i is given 10 at most.
	for round := 0; ; round++ {
		r.Walk(nil)
		if !r.widen(round >= maxWidenings) {
			break
		}
	}
	if len(r.assumed) == 0 {
		return
	}
	r.narrow()
	for range narrowings {
		r.Walk(nil)
		r.narrow()
	}
}

// widen opens each guess on the side where the last walk went past it, and reports whether any has changed.
func (r *Ranges) widen(giveUp bool) (changed bool) {
	for phi, guess := range r.assumed {
		given, wider := r.incoming[phi], guess
		if given.Lo < guess.Lo {
			wider.Lo = phi.Type.MinInt()
		}
		if given.Hi > guess.Hi {
			wider.Hi = nextCeiling(phi.Type, given.Hi)
		}
		if giveUp {
			wider = Whole(phi.Type)
		}
		if wider != guess {
			r.assumed[phi] = wider
			changed = true
		}
	}
	return changed
}

// nextCeiling returns the upper bound to try for a value that has reached hi. A range loop adds 1 to its counter
// before it tests it. Under a guess that leaves no room for that the sum could wrap, and the lower bound be lost too.
func nextCeiling(t ir.Type, hi int64) int64 {
	for _, ceiling := range [...]int64{math.MaxInt32 - 1, t.MaxInt() - 1} {
		if hi <= ceiling && ceiling < t.MaxInt() {
			return ceiling
		}
	}
	return t.MaxInt()
}

// narrow cuts each guess, which must hold, down to what the last walk found.
func (r *Ranges) narrow() {
	for phi, guess := range r.assumed {
		r.assumed[phi] = guess.Meet(r.incoming[phi])
	}
}

// Walk goes through the function, down its dominator tree. If visit is not nil, it must append what takes each
// value's place, as for [ir.Block.Rewrite], but it may not branch.
func (r *Ranges) Walk(visit func(at *ir.Builder, v *ir.Value)) {
	r.spans = nil
	if kernel := r.f.Kernel; visit != nil && kernel != nil && kernel.Premises != nil {
		r.spans = newSpans(r, kernel.Premises)
	}
	r.bounds = map[*ir.Value]Interval{}
	r.limits = map[*ir.Value][]limit{}
	r.incoming = map[*ir.Value]Interval{}
	r.dom.Walk(r.f.Blocks[0], func(b *ir.Block) func() {
		mark := len(r.undo)
		r.walkBlock(b, visit)
		return func() { r.forget(mark) }
	})
}

// WalkIgnoringChecks is [Ranges.Walk] without what the checks in loops show. With [NewRangesWithinTrips], its answers
// hold even in a trip whose own check has failed.
func (r *Ranges) WalkIgnoringChecks(visit func(at *ir.Builder, v *ir.Value)) {
	r.ignoresChecks = blocksInCycles(r.f)
	r.Walk(visit)
	r.ignoresChecks = nil
}

func (r *Ranges) walkBlock(b *ir.Block, visit func(at *ir.Builder, v *ir.Value)) {
	if entry := r.onlyWayIn(b); entry != nil {
		r.assumeEdge(entry, b)
	}
	for _, phi := range b.Phis() {
		r.definePhi(phi)
	}
	if r.spans != nil {
		r.spans.definePhis(b)
	}

	values := b.Values
	if visit != nil {
		b.Values = nil
	}
	for _, v := range values {
		if v.Op != ir.OpPhi && v.Type.IsInt() {
			r.bounds[v] = r.compute(v)
			if r.spans != nil {
				r.spans.define(v)
			}
		}
		if visit != nil {
			visit(ir.At(b, v.Loc), v)
		}
		if v.Op == ir.OpCheck && !r.ignoresChecks[b] { // only after the visit, or every check would prove itself
			r.assume(v.Args[0], true)
		}
	}

	if r.AtExit != nil && visit != nil {
		r.AtExit(b)
	}
	for _, succ := range b.Succs {
		r.notePhiArgs(b, succ)
	}
}

// onlyWayIn returns the predecessor that every path to b has come from at some time, or nil if there is none.
// A loop's header has one, if its other edges all close the loop.
func (r *Ranges) onlyWayIn(b *ir.Block) (entry *ir.Block) {
	for _, pred := range b.Preds {
		if r.dom.Dominates(b, pred) {
			continue
		}
		if entry != nil {
			return nil
		}
		entry = pred
	}
	return entry
}

// notePhiArgs adds what an edge gives to the phis at its end.
func (r *Ranges) notePhiArgs(from, to *ir.Block) {
	defer r.forget(len(r.undo))
	r.assumeEdge(from, to)
	edge := to.PredIndex(from)
	for _, phi := range to.Phis() {
		if !phi.Type.IsInt() {
			continue
		}
		given := r.Of(phi.Args[edge])
		if earlier, ok := r.incoming[phi]; ok {
			given = given.Join(earlier)
		}
		r.incoming[phi] = given
		if r.spans != nil {
			r.spans.noteEdge(phi, phi.Args[edge])
		}
	}
}

func (r *Ranges) definePhi(phi *ir.Value) {
	if !phi.Type.IsInt() {
		return
	}
	// The walk has been through every predecessor but those that close a loop.
	closesLoop := func(pred *ir.Block) bool { return !r.dom.Precedes(pred, phi.Block) }
	if !slices.ContainsFunc(phi.Block.Preds, closesLoop) {
		r.bounds[phi] = r.incoming[phi]
		return
	}
	if _, guessed := r.assumed[phi]; !guessed {
		r.assumed[phi] = r.incoming[phi]
	}
	r.bounds[phi] = r.assumed[phi]
}

// Of returns the bounds of the integer v.
func (r *Ranges) Of(v *ir.Value) Interval {
	if known, ok := r.bounds[v]; ok {
		return known
	}
	if v.IsConst() {
		return Between(v.Bits, v.Bits)
	}
	if param := r.f.KernelParam(v); param != nil {
		return paramInterval(param, v.Type)
	}
	return Whole(v.Type)
}

// compute bounds v by its operands.
func (r *Ranges) compute(v *ir.Value) Interval {
	switch {
	case v.Op.IsIntBinary():
		return r.computeBinary(v)
	case v.Op.IsConversion():
		return r.computeConversion(v)
	case v.Op == ir.OpSpecial:
		return specialInterval(v.Special(), r.kernel)
	case v.Op == ir.OpIntrinsic && v.Intrinsic().Greatest > 0:
		return Between(0, v.Intrinsic().Greatest)
	case v.Op == ir.OpSelect:
		if chosen := r.choiceOf(v); chosen != nil {
			return r.Of(chosen)
		}
		cond := v.Args[0]
		return r.under(cond, true, v.Args[1]).Join(r.under(cond, false, v.Args[2]))
	}
	return Whole(v.Type)
}

// choiceOf returns the operand that a select is sure to give, or nil.
func (r *Ranges) choiceOf(v *ir.Value) *ir.Value {
	switch cond := r.Decide(v.Args[0].Current()); {
	case cond.Is(1):
		return v.Args[1]
	case cond.Is(0):
		return v.Args[2]
	}
	return nil
}

// roundedDown reports whether v is x - x%n for an x that is not negative. That is a multiple of n, from 0 up to x.
func (r *Ranges) roundedDown(v *ir.Value) (x, n *ir.Value, ok bool) {
	if v.Op != ir.OpSub {
		return nil, nil, false
	}
	x, rest := v.Args[0], v.Args[1]
	if !rest.Op.IsIntBinary() || rest.Args[0] != x || r.Of(x).Lo < 0 {
		return nil, nil, false
	}
	n = rest.Args[1]
	if rest.Op == ir.OpAnd && n.IsConst() && 0 <= n.Bits && n.Bits < v.Type.MaxInt() && n.Bits&(n.Bits+1) == 0 {
		return x, r.f.Const(n.Type, n.Bits+1), true
	}
	return x, n, (rest.Op == ir.OpSRem || rest.Op == ir.OpURem) && r.Of(n).Lo >= 0
}

func (r *Ranges) computeBinary(v *ir.Value) Interval {
	x, y := v.Args[0], v.Args[1]
	bounds := interval.Apply(intervalOp(v.Op), v.Type.Bits(), r.Of(x), r.Of(y))
	if v.Op == ir.OpSub && bounds.Lo < 0 && r.Of(y).Lo >= 0 && r.atMost(y, x, 0) { // the length of s[y:x]
		bounds = bounds.Meet(NotNegative)
	}
	if x, n, ok := r.roundedDown(v); ok {
		most := r.Of(x).Hi
		if n.IsConst() && n.Bits > 0 {
			most -= most % n.Bits
		}
		bounds = bounds.Meet(Between(0, most))
	}
	if v.Op == ir.OpMul && r.kernel.SmallGrid && spansGrid(x, y) {
		bounds = bounds.Meet(Between(0, abi.SmallGridThreads))
	}
	return bounds
}

func (r *Ranges) computeConversion(v *ir.Value) Interval {
	x := v.Args[0]
	switch {
	case r.keepsNumber(v):
		return r.Of(x)
	case v.Op == ir.OpZExt && x.Type == ir.Bool:
		return Between(0, 1)
	case v.Op == ir.OpZExt:
		return WholeUnsigned(x.Type)
	}
	return Whole(v.Type)
}

// keepsNumber reports whether v converts an integer to another that is the same number.
func (r *Ranges) keepsNumber(v *ir.Value) bool {
	switch v.Op {
	case ir.OpSExt:
		return v.Args[0].Type.IsInt()
	case ir.OpZExt:
		return v.Args[0].Type.IsInt() && r.Of(v.Args[0]).Lo >= 0
	case ir.OpTrunc:
		return v.Type.IsInt() && r.Of(v.Args[0]).Within(Whole(v.Type))
	}
	return false
}

// NeverWraps reports whether the Add, Sub or Mul v cannot overflow as signed numbers.
func (r *Ranges) NeverWraps(v *ir.Value) bool {
	_, fits := exact(v.Op, v.Type, r.Of(v.Args[0]), r.Of(v.Args[1]))
	return fits
}

// Decide returns the constant that the boolean cond must be, or cond itself if that is not known.
func (r *Ranges) Decide(cond *ir.Value) *ir.Value {
	switch {
	case !comparesInts(cond):
		return cond
	case r.proves(cond.Op, cond.Args[0], cond.Args[1]):
		return r.f.Bool(true)
	case r.proves(ir.Negate(cond.Op, cond.Args[0], cond.Args[1])):
		return r.f.Bool(false)
	}
	return cond
}

func comparesInts(v *ir.Value) bool { return v.Op.IsIntCompare() && v.Args[0].Type.IsInt() }

// proves reports whether x op y surely holds.
func (r *Ranges) proves(op ir.Op, x, y *ir.Value) bool {
	switch op {
	case ir.OpEq:
		return r.Of(x).IsSingle() && r.Of(x) == r.Of(y)
	case ir.OpNe:
		return r.proves(ir.OpSLt, x, y) || r.proves(ir.OpSLt, y, x)
	case ir.OpULt, ir.OpULe: // if x is not negative and y is above it, neither is, and the two orders agree
		return r.proves(op.Signed(), x, y) && r.atMost(r.f.Const(x.Type, 0), x, 0)
	case ir.OpSLt:
		return r.atMost(x, y, -1)
	}
	return r.atMost(x, y, 0)
}
