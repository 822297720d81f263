package analysis

import "github.com/weft-gpu/weft/internal/compiler/ir"

// Memory is a set of places that an instruction of a kernel's entry may reach.
type Memory struct {
	Allocas []*ir.Value
	Globals bool

	given  objects // those that the launch gives, and that a kernel could write
	linked bool    // some of those may be reached in other ways too
}

// IsGiven reports whether any of the memory is the launch's.
func (m *Memory) IsGiven() bool { return !m.given.IsEmpty() }

// Add adds the other's places.
func (m *Memory) Add(other *Memory) {
	m.Allocas = append(m.Allocas, other.Allocas...)
	m.Globals = m.Globals || other.Globals
	m.given.UnionWith(&other.given)
	m.linked = m.linked || other.linked
}

// Overlaps reports whether both may hold one byte of the launch's memory. Distinct is as in abi.Launch.
func (m *Memory) Overlaps(other *Memory, distinct bool) bool {
	if !m.IsGiven() || !other.IsGiven() {
		return false
	}
	return !distinct || m.linked || other.linked || m.given.Intersects(&other.given)
}

// Touches returns what an instruction of a kernel's entry may read, and what it may write.
func (all Pointers) Touches(v *ir.Value) (reads, writes *Memory) {
	p := all[v.Block.Func]
	var read, written objects
	switch v.Op {
	case ir.OpLoad:
		read.Copy(p.of(v.Args[0]))
	case ir.OpStore, ir.OpZero:
		written.Copy(p.of(v.Args[0]))
	case ir.OpMove:
		written.Copy(p.of(v.Args[0]))
		read.Copy(p.of(v.Args[1]))
	case ir.OpAtomic:
		read.Copy(p.of(v.Args[0]))
		if v.Atomic().Kind != ir.AtomicLoad {
			written.Copy(&read)
		}
	case ir.OpIntrinsic:
		read.Copy(p.of(v))
		if v.HasEffect() {
			written.Copy(&read)
		}
	case ir.OpTile:
		if kind := v.Tile().Kind; kind.Writes() {
			written.Copy(p.of(v.Args[ir.TileViewData]))
		} else if kind.IsAccess() {
			read.Copy(p.of(v.Args[ir.TileViewData]))
		}
	case ir.OpCall:
		callee := all[v.Callee()]
		for i, a := range v.Args {
			read.UnionWith(p.reach(p.of(a), nil))
			if callee.written.Has(directObject(i)) {
				written.UnionWith(p.of(a))
			}
			if callee.written.Has(deepObject(i)) {
				written.UnionWith(p.reach(p.loaded(p.of(a)), nil))
			}
		}
	}
	return p.memoryOf(&read), p.memoryOf(&written)
}

func (p *pointsTo) memoryOf(set *objects) *Memory {
	m := &Memory{linked: set.Intersects(&p.linked)}
	for _, o := range set.AppendTo(nil) {
		switch param := o / 2; {
		case p.alloca(o) != nil:
			m.Allocas = append(m.Allocas, p.alloca(o))
		case param < p.globals() && p.f.Kernel.Params[param].Bytes == 0:
			m.given.Insert(o)
		case param <= p.globals(): // a large argument is as constant as those
			m.Globals = true
		}
	}
	return m
}
