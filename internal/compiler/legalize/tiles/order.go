package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// A function of tiles means what it would in one goroutine. Its threads run ahead of each other, and the copy engine
// ahead of all, so this file finds the accesses to the launch's memory that must stay in order.

// access is an instruction that reaches the launch's memory.
type access struct {
	*ir.Value
	reads, writes *analysis.Memory
	fences        bool // it keeps all other accesses on their side of it, as other blocks see them
}

// ordering knows the accesses of a function whose walks are outlined.
type ordering struct {
	accesses map[*ir.Value]*access
	distinct bool

	after map[*ir.Block]map[*ir.Block]bool // the blocks that control can come to from each
}

// note adds to an instruction's access what some other instruction touches, or itself.
func (o *ordering) note(v *ir.Value, reads, writes *analysis.Memory) {
	if !reads.IsGiven() && !writes.IsGiven() {
		return
	}
	o.accessOf(v).reads.Add(reads)
	o.accessOf(v).writes.Add(writes)
}

// noteFences must be called when the walks are outlined. One thread fences for all, so the others must meet it there.
func (o *ordering) noteFences(m *ir.Module) {
	isFence := func(v *ir.Value) bool { return v.Fences() && !v.Loc.Origin.EndsWaits }
	fencing := analysis.LeadingTo(m.Funcs(), func(f *ir.Func) bool { return f.Contains(isFence) })
	for v := range m.Entry.Values {
		if isFence(v) || v.Op == ir.OpCall && fencing[v.Callee()] {
			o.accessOf(v).fences = true
		}
	}
}

func (o *ordering) accessOf(v *ir.Value) *access {
	if o.accesses[v] == nil {
		o.accesses[v] = &access{Value: v, reads: new(analysis.Memory), writes: new(analysis.Memory)}
	}
	return o.accesses[v]
}

// survey must be called when the blocks have changed.
func (o *ordering) survey(f *ir.Func) {
	o.after = map[*ir.Block]map[*ir.Block]bool{}
	for _, from := range f.Blocks {
		reached := map[*ir.Block]bool{}
		for work := slices.Clone(from.Succs); len(work) > 0; work = work[1:] {
			if b := work[0]; !reached[b] {
				reached[b] = true
				work = append(work, b.Succs...)
			}
		}
		o.after[from] = reached
	}
}

// leadsTo reports whether b may run after a, for the same block of the grid. Both may be one instruction.
func (o *ordering) leadsTo(a, b *ir.Value) bool {
	values := a.Block.Values
	return o.after[a.Block][b.Block] || a.Block == b.Block && slices.Index(values, a) < slices.Index(values, b)
}

func (o *ordering) isInLoop(v *ir.Value) bool { return o.after[v.Block][v.Block] }

// conflict reports whether the order of two accesses may matter.
func (o *ordering) conflict(a, b *access) bool {
	if a.IsTile(ir.TileAdd) && b.IsTile(ir.TileAdd) {
		return false
	}
	return a.fences || b.fences || a.writes.Overlaps(b.writes, o.distinct) ||
		a.writes.Overlaps(b.reads, o.distinct) || a.reads.Overlaps(b.writes, o.distinct)
}

// anyConflict reports whether v conflicts with an access that matches.
func (o *ordering) anyConflict(v *ir.Value, match func(other *access) bool) bool {
	own := o.accesses[v]
	if own == nil {
		return false
	}
	for _, other := range o.accesses {
		if o.conflict(own, other) && match(other) {
			return true
		}
	}
	return false
}

// waits reports whether v must wait for an earlier access.
func (o *ordering) waits(v *ir.Value) bool {
	return o.anyConflict(v, func(other *access) bool { return o.leadsTo(other.Value, v) })
}

// mayChange reports whether the kernel may write what v reads, in any block, or lets it see the writes of others.
func (o *ordering) mayChange(v *ir.Value) bool {
	return o.anyConflict(v, func(other *access) bool {
		reads := o.accesses[v].reads
		return other.writes.Overlaps(reads, o.distinct) || other.fences && reads.IsGiven()
	})
}
