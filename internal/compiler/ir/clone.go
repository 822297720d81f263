package ir

import (
	"cmp"
	"slices"
)

// Copier copies blocks into a function, which may be the one that they are in.
type Copier struct {
	To *Func
	// Values maps each original to its copy. An entry that is made beforehand substitutes: inlining maps the
	// callee's parameters to the call's arguments.
	Values map[*Value]*Value
	Blocks map[*Block]*Block
	// Caller, if it is set, is the call at which the copies count as inlined.
	Caller *Loc

	locs map[*Loc]*Loc
}

// NewCopier returns a copier into f.
func NewCopier(f *Func) *Copier {
	return &Copier{To: f, Values: map[*Value]*Value{}, Blocks: map[*Block]*Block{}, locs: map[*Loc]*Loc{}}
}

// Copy copies blocks and returns the copies. Where an edge enters or leaves the set, the copy lists the block
// outside, but that block does not list the copy. The caller must complete such edges.
func (c *Copier) Copy(blocks []*Block) []*Block {
	// A phi can use a value that comes later, so all copies are made before any gets its arguments.
	copies := make([]*Block, len(blocks))
	for i, b := range blocks {
		copies[i] = c.copyUnlinked(b)
	}
	for i, b := range blocks {
		copied := copies[i]
		for k, v := range b.Values {
			copied.Values[k].Args = c.values(v.Args)
		}
		copied.Args = c.values(b.Args)
		copied.Preds = c.blocks(b.Preds)
		copied.Succs = c.blocks(b.Succs)
	}
	return copies
}

// copyUnlinked copies a block and its instructions, without their arguments and edges.
func (c *Copier) copyUnlinked(b *Block) *Block {
	copied := c.To.NewBlock()
	copied.Exit = b.Exit
	copied.Loc = c.loc(b.Loc)
	copied.Cold = b.Cold
	copied.Unroll = b.Unroll
	copied.UnrollAll = b.UnrollAll
	c.Blocks[b] = copied

	copied.Values = make([]*Value, len(b.Values))
	for i, v := range b.Values {
		w := c.To.NewValue(v.Op, v.Type)
		w.Details = v.Details
		w.Block = copied
		w.Loc = c.loc(v.Loc)
		c.Values[v] = w
		copied.Values[i] = w
	}
	return copied
}

// Value returns what stands for v among the copies. That is v itself if it is computed outside what was copied.
func (c *Copier) Value(v *Value) *Value {
	if copied := c.Values[v]; copied != nil {
		return copied
	}
	switch v.Op { // each function has leaves of its own
	case OpConst:
		return c.To.Const(v.Type, v.Bits)
	case OpGlobal:
		return c.To.Addr(v.Global())
	case OpContext:
		return c.To.Context()
	case OpLaunchTag:
		return c.To.LaunchTag()
	}
	return v
}

func (c *Copier) values(originals []*Value) []*Value {
	copies := make([]*Value, len(originals))
	for i, v := range originals {
		copies[i] = c.Value(v)
	}
	return copies
}

func (c *Copier) blocks(originals []*Block) []*Block {
	copies := make([]*Block, len(originals))
	for i, b := range originals {
		copies[i] = cmp.Or(c.Blocks[b], b)
	}
	return copies
}

// loc returns the position of a copy: l, with the caller added at the outer end of its chain.
func (c *Copier) loc(l *Loc) *Loc {
	if c.Caller == nil {
		return l
	}
	if l == nil {
		return c.Caller
	}
	if c.locs[l] == nil {
		c.locs[l] = &Loc{Origin: l.Origin, Pos: l.Pos, InlinedAt: c.loc(l.InlinedAt)}
	}
	return c.locs[l]
}

// Clone returns a copy of m that passes can change without affecting m. The two share what no pass changes:
// globals, slots, messages and intrinsics.
func (m *Module) Clone() *Module {
	c := cloner{funcs: map[*Func]*Func{}, dispatches: map[*Dispatch]*Dispatch{}}
	return &Module{
		Entry: c.function(m.Entry),
		Runtime: Runtime{
			RecordPanic:     c.function(m.Runtime.RecordPanic),
			RecordLastPanic: c.function(m.Runtime.RecordLastPanic),
			RecordFrame:     c.function(m.Runtime.RecordFrame),
			Panicked:        c.function(m.Runtime.Panicked),
			SealPanic:       c.function(m.Runtime.SealPanic),
		},
	}
}

// cloner maps each original to its copy. An entry is made before the copy is filled, which ends recursion.
type cloner struct {
	funcs      map[*Func]*Func
	dispatches map[*Dispatch]*Dispatch
}

func (c cloner) function(f *Func) *Func {
	if f == nil {
		return nil
	}
	if copied := c.funcs[f]; copied != nil {
		return copied
	}
	copied := NewFunc(f.Name, f.Origin, nil, f.Results)
	c.funcs[f] = copied
	copied.Inlining = f.Inlining
	copied.Catchable = f.Catchable
	if f.Kernel != nil {
		kernel := *f.Kernel
		kernel.Params = slices.Clone(kernel.Params)
		copied.Kernel = &kernel
	}

	copier := NewCopier(copied)
	for _, p := range f.Params {
		copier.Values[p] = copied.AddParam(p.Type)
		copier.Values[p].Details = p.Details
	}
	copied.Blocks = nil // the copy of f's entry takes the place of the empty one
	copier.Copy(f.Blocks)

	for v := range copied.Values {
		switch v.Op {
		case OpCall:
			v.Aux = c.function(v.Callee())
		case OpDispatch:
			v.Aux = c.dispatch(v.Dispatch())
		}
	}
	return copied
}

func (c cloner) dispatch(d *Dispatch) *Dispatch {
	if copied := c.dispatches[d]; copied != nil {
		return copied
	}
	copied := &Dispatch{Results: d.Results}
	c.dispatches[d] = copied
	for _, each := range d.Cases {
		copied.Cases = append(copied.Cases, Case{Key: each.Key, Func: c.function(each.Func)})
	}
	copied.Default = c.function(d.Default)
	return copied
}
