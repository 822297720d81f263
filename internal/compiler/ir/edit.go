package ir

import "slices"

// A value keeps no list of its users. So a pass that replaces or removes values only marks them, and one sweep
// over the function, [Func.Commit], carries all of that out.

// ReplaceWith makes w stand for v. At the next [Func.Commit] the uses of v change, and v leaves its block.
func (v *Value) ReplaceWith(w *Value) {
	w = w.Current()
	if w != v {
		v.replacement = w
	}
}

// Remove drops a value that nothing uses, at the next [Func.Commit].
func (v *Value) Remove() {
	v.Op = OpInvalid
	v.Args = nil
}

// Current returns what stands for v, after all replacements so far.
func (v *Value) Current() *Value {
	last := v
	for last.replacement != nil {
		last = last.replacement
	}
	// Shorten the chain, so that a long one is walked only once.
	for v != last {
		next := v.replacement
		v.replacement = last
		v = next
	}
	return last
}

// refresh updates args in place to what stands for them.
func refresh(args []*Value) {
	for i, a := range args {
		args[i] = a.Current()
	}
}

func (v *Value) isGone() bool { return v.Op == OpInvalid || v.replacement != nil }

// Commit carries out the replacements and removals that are pending.
func (f *Func) Commit() {
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, (*Value).isGone)
		for _, v := range b.Values {
			refresh(v.Args)
		}
		refresh(b.Args)
	}
}

// NewPhi adds a phi to b, after those that it has.
func (b *Block) NewPhi(t Type, loc *Loc, args ...*Value) *Value {
	phi := b.Func.NewValue(OpPhi, t, args...)
	phi.Block = b
	phi.Loc = loc
	b.Values = slices.Insert(b.Values, len(b.Phis()), phi)
	return phi
}

// removePred forgets b's predecessor number i, and what the phis took from it.
func (b *Block) removePred(i int) {
	b.Preds = slices.Delete(b.Preds, i, i+1)
	for _, v := range b.Values {
		if v.Op == OpPhi {
			v.Args = slices.Delete(v.Args, i, i+1)
		}
	}
}

func (b *Block) setExit(exit Exit, args []*Value, succs []*Block) {
	b.Exit = exit
	b.Args = args
	b.Succs = succs
}

// Reopen removes b's exit and its edges, so that it can be ended anew.
func (b *Block) Reopen() {
	for _, s := range b.Succs {
		s.removePred(s.PredIndex(b))
	}
	b.setExit(Open, nil, nil)
}

// KeepSucc turns a branch into a jump to Succs[i].
func (b *Block) KeepSucc(i int) {
	kept, dropped := b.Succs[i], b.Succs[1-i]
	dropped.removePred(dropped.PredIndex(b))
	b.setExit(Jump, nil, []*Block{kept})
}

// Redirect points b's edge number i at another block, whose phis take args along that edge.
func (b *Block) Redirect(i int, to *Block, args []*Value) {
	old := b.Succs[i]
	old.removePred(old.PredIndex(b))
	b.Succs[i] = to
	b.edgeHints[i] = len(to.Preds)
	to.Preds = append(to.Preds, b)
	for k, phi := range to.Phis() {
		phi.Args = append(phi.Args, args[k])
	}
}

// MoveExitTo gives b's exit and edges to an open block, and leaves b open. The phis of the successors stay right,
// as the new predecessor takes the old one's place.
func (b *Block) MoveExitTo(to *Block) {
	to.setExit(b.Exit, b.Args, b.Succs)
	to.Loc = b.Loc
	for i, s := range to.Succs {
		to.edgeHints[i] = s.PredIndex(b)
		s.Preds[to.edgeHints[i]] = to
	}
	b.setExit(Open, nil, nil)
}

// SplitEdge puts a new, empty block on b's edge number i, and returns it.
func (b *Block) SplitEdge(i int) *Block {
	succ := b.Succs[i]
	middle := b.Func.NewBlock()
	middle.Preds = []*Block{b}
	middle.setExit(Jump, nil, []*Block{succ})
	middle.Loc = b.Loc

	succ.Preds[succ.PredIndex(b)] = middle
	b.Succs[i] = middle
	return middle
}

// Rewrite rebuilds b one instruction at a time. For each, visit appends what takes its place: the instruction
// itself, if it is to stay. Visit may branch and carry on in a new block. B's exit moves to where it ends up.
func (b *Block) Rewrite(visit func(at *Builder, v *Value)) {
	values := b.Values
	b.Values = make([]*Value, 0, len(values))
	parked := &Block{Func: b.Func} // holds the exit meanwhile
	b.MoveExitTo(parked)

	at := At(b, nil)
	for _, v := range values {
		refresh(v.Args)
		at.Loc = v.Loc
		visit(at, v)
	}
	parked.MoveExitTo(at.Block)
}

// Rewrite applies [Block.Rewrite] to each block that f has, but not to those that visit adds. Then it commits.
func (f *Func) Rewrite(visit func(at *Builder, v *Value)) {
	for _, b := range slices.Clone(f.Blocks) {
		b.Rewrite(visit)
	}
	f.Commit()
}

// Prune drops the blocks that cannot be reached, and puts the rest in reverse postorder.
func (f *Func) Prune() {
	order, reached := f.reversePostorder()
	for _, b := range order {
		b.keepPreds(reached)
	}
	f.Blocks = order
}

// keepPreds forgets the predecessors that are not reached, all in one sweep, and tells the others where they stand.
func (b *Block) keepPreds(reached []bool) {
	if slices.ContainsFunc(b.Preds, func(pred *Block) bool { return !reached[pred.ID] }) {
		for _, v := range b.Values {
			if v.Op == OpPhi {
				v.Args = ofReached(v.Args, b.Preds, reached)
			}
		}
		b.Preds = ofReached(b.Preds, b.Preds, reached)
	}
	for i, pred := range b.Preds {
		if edge := slices.Index(pred.Succs, b); edge >= 0 {
			pred.edgeHints[edge] = i
		}
	}
}

// ofReached takes a list with an element for each predecessor, and drops in place those of the unreached ones.
func ofReached[T any](list []T, preds []*Block, reached []bool) []T {
	kept := list[:0]
	for i, pred := range preds {
		if reached[pred.ID] {
			kept = append(kept, list[i])
		}
	}
	return kept
}
