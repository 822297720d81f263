package analysis

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Divergence says how some neighbouring threads fare if they go through a kernel side by side, one instruction at a
// time. It looks only at the usual ways through the kernel, and takes cold blocks for ways out.
type Divergence struct {
	// Blocks are those that the threads may come to together, in reverse postorder.
	Blocks []*ir.Block
	// Varies holds the values that may differ among the threads.
	Varies map[*ir.Value]bool
	// Partings holds the branches at which the threads go on one by one. At any other branch that varies they nearly
	// always agree, as at the edge of an image, and nothing has been written yet.
	Partings map[*ir.Block]*Parting

	isUsual    map[*ir.Block]bool
	hasWritten map[*ir.Block]bool // by its end, on some way there
	inLoop     map[*ir.Block]bool
	rank       map[*ir.Block]int
	isIndex    func(v *ir.Value) bool
}

// NewDivergence analyses a kernel whose panics have been expanded. IsIndex tells the values that count the threads.
//
// It returns nil if the threads cannot stay together: they may make different numbers of trips in a loop, or one may
// have to take a way out after something has been written.
func NewDivergence(f *ir.Func, isIndex func(v *ir.Value) bool) *Divergence {
	d := &Divergence{Varies: map[*ir.Value]bool{}, isIndex: isIndex, inLoop: blocksInCycles(f)}
	d.findUsualBlocks(f)
	if !d.isUsual[f.Blocks[0]] || !d.findWrites(f) {
		return nil
	}
	for {
		known := len(d.Varies)
		if !d.spread(f) {
			return nil
		}
		if len(d.Varies) == known {
			return d
		}
	}
}

// IsUsual reports whether b lies on a way from the kernel's start to its end that has no cold block.
func (d *Divergence) IsUsual(b *ir.Block) bool { return d.isUsual[b] }

func (d *Divergence) findUsualBlocks(f *ir.Func) {
	flood := func(from []*ir.Block, next func(b *ir.Block) []*ir.Block, may func(b *ir.Block) bool) map[*ir.Block]bool {
		reached := map[*ir.Block]bool{}
		for work := slices.Clone(from); len(work) > 0; work = work[1:] {
			if b := work[0]; may(b) && !reached[b] {
				reached[b] = true
				work = append(work, next(b)...)
			}
		}
		return reached
	}
	succs := func(b *ir.Block) []*ir.Block { return b.Succs }
	preds := func(b *ir.Block) []*ir.Block { return b.Preds }
	isWarm := flood(f.Blocks[:1], succs, func(b *ir.Block) bool { return !b.Cold })
	ends := slices.DeleteFunc(slices.Clone(f.Blocks), func(b *ir.Block) bool { return b.Exit != ir.Return })
	d.isUsual = flood(ends, preds, func(b *ir.Block) bool { return isWarm[b] })

	d.rank = map[*ir.Block]int{}
	for i, b := range f.Blocks {
		d.rank[b] = i
	}
}

// usualSuccs returns the successors of b that are no way out.
func (d *Divergence) usualSuccs(b *ir.Block) []*ir.Block {
	return slices.DeleteFunc(slices.Clone(b.Succs), func(succ *ir.Block) bool { return !d.isUsual[succ] })
}

func (d *Divergence) hasWayOut(b *ir.Block) bool { return len(d.usualSuccs(b)) < len(b.Succs) }

func hasEffect(b *ir.Block) bool { return slices.ContainsFunc(b.Values, (*ir.Value).HasEffect) }

// findWrites reports whether all ways out come before the first write.
func (d *Divergence) findWrites(f *ir.Func) bool {
	d.hasWritten = map[*ir.Block]bool{}
	work := slices.DeleteFunc(slices.Clone(f.Blocks), func(b *ir.Block) bool { return !d.isUsual[b] || !hasEffect(b) })
	for ; len(work) > 0; work = work[1:] {
		if b := work[0]; !d.hasWritten[b] {
			if d.hasWayOut(b) {
				return false
			}
			d.hasWritten[b] = true
			work = append(work, b.Succs...)
		}
	}
	return true
}

// spread goes through the kernel once, and marks what varies given what is marked so far.
func (d *Divergence) spread(f *ir.Func) (staysTogether bool) {
	d.Blocks, d.Partings = nil, map[*ir.Block]*Parting{}
	isReached := map[*ir.Block]bool{f.Blocks[0]: true}
	for _, b := range f.Blocks {
		if !isReached[b] {
			continue
		}
		d.Blocks = append(d.Blocks, b)
		for _, v := range b.Values {
			if d.isIndex(v) || v.Op == ir.OpAtomic || slices.ContainsFunc(v.Args, d.varies) {
				d.Varies[v] = true
			}
		}

		next := d.usualSuccs(b)
		if len(next) == 2 && d.Varies[b.Args[0]] && !d.mostlyAgree(b) {
			p := d.partingAt(b)
			if p == nil {
				return false
			}
			d.Partings[b] = p
			next = []*ir.Block{p.Join}
			d.markJoin(b, p)
		}
		for _, succ := range next {
			if succ != nil && !isReached[succ] && d.rank[succ] < d.rank[b] {
				return false // only goto enters a loop like this
			}
			isReached[succ] = true
		}
	}
	return true
}

func (d *Divergence) varies(v *ir.Value) bool { return d.Varies[v] }

// mostlyAgree reports whether the threads may leave the usual way if they differ at b's branch. That must be seldom.
// It is not if a loop changes the condition: j != i fails for each thread on some trip.
func (d *Divergence) mostlyAgree(b *ir.Block) bool {
	cond := b.Args[0]
	return !d.hasWritten[b] && d.isSteady(cond, maxSteadyDepth) && !d.followsLoop(cond, maxSteadyDepth)
}

// followsLoop reports whether v may depend on which trip of a loop computes it.
func (d *Divergence) followsLoop(v *ir.Value, depth int) bool {
	follows := func(a *ir.Value) bool { return d.followsLoop(a, depth-1) }
	return d.inLoop[v.Block] && (!v.IsPure() || depth == 0 || slices.ContainsFunc(v.Args, follows))
}

const maxSteadyDepth = 10

// isSteady reports whether v only rises or only falls from each thread to the next, or compares such values.
func (d *Divergence) isSteady(v *ir.Value, depth int) bool {
	if !d.Varies[v] || d.isIndex(v) {
		return true
	}
	isUnsteady := func(a *ir.Value) bool { return !d.isSteady(a, depth-1) }
	if depth == 0 || !v.IsPure() && v.Op != ir.OpPhi || slices.ContainsFunc(v.Args, isUnsteady) {
		return false
	}
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul:
		return !d.Varies[v.Args[0]] || !d.Varies[v.Args[1]]
	case ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpSDiv, ir.OpUDiv:
		return !d.Varies[v.Args[1]]
	case ir.OpTrunc:
		return v.Type == ir.I32
	case ir.OpSExt, ir.OpZExt, ir.OpSelect:
		return true
	}
	return v.Type == ir.Bool && !v.Op.IsFloatCompare()
}
