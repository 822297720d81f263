package ir

import "slices"

// End closes the current block, and adds its edges to succs.
func (b *Builder) End(exit Exit, args []*Value, succs ...*Block) {
	block := b.Block
	block.Exit = exit
	block.Args = slices.Clone(args)
	block.Loc = b.Loc
	for i, s := range succs {
		block.edgeHints[i] = len(s.Preds)
		block.Succs = append(block.Succs, s)
		s.Preds = append(s.Preds, block)
	}
}

// Jump closes the current block with a jump.
func (b *Builder) Jump(to *Block) { b.End(Jump, nil, to) }

// Branch closes the current block with a choice.
func (b *Builder) Branch(cond *Value, then, otherwise *Block) {
	b.End(Branch, []*Value{cond}, then, otherwise)
}

// Return closes the current block by returning.
func (b *Builder) Return(results ...*Value) { b.End(Return, results) }

// If builds a choice between two bodies, and carries on after it. Both bodies must give values of the same types,
// and the result is those of the one that ran. A nil body does nothing and gives nothing.
func (b *Builder) If(cond *Value, then, otherwise func() []*Value) []*Value {
	build := func(body func() []*Value) []*Value {
		if body == nil {
			return nil
		}
		return body()
	}
	if cond.Is(1) {
		return build(then)
	}
	if cond.Is(0) {
		return build(otherwise)
	}

	yes, no, join := b.NewBlock(), b.NewBlock(), b.NewBlock()
	b.Branch(cond, yes, no)

	b.Block = yes
	fromYes := build(then)
	b.Jump(join)

	b.Block = no
	fromNo := build(otherwise)
	b.Jump(join)

	b.Block = join
	var merged []*Value
	for i, x := range fromYes {
		merged = append(merged, join.NewPhi(x.Type, b.Loc, x, fromNo[i]))
	}
	return merged
}

// When builds a body that runs only if cond holds.
func (b *Builder) When(cond *Value, body func()) {
	b.If(cond, func() []*Value {
		body()
		return nil
	}, nil)
}

// LoopBody builds one trip of a loop. It is given the counter and the state, and returns the state for the next trip.
type LoopBody func(i *Value, state []*Value) []*Value

// Loop builds "for i := start; i < end; i += step", and carries on after it. It returns the last state.
// The loop's header is the first block that it adds to the function.
func (b *Builder) Loop(start, end, step *Value, state []*Value, body LoopBody) []*Value {
	header, trip, done := b.NewBlock(), b.NewBlock(), b.NewBlock()
	b.Jump(header)

	b.Block = header
	i := header.NewPhi(start.Type, b.Loc, start)
	var carried []*Value
	for _, first := range state {
		carried = append(carried, header.NewPhi(first.Type, b.Loc, first))
	}
	b.Branch(b.Binary(OpSLt, i, end), trip, done)

	b.Block = trip
	for k, next := range body(i, carried) {
		carried[k].Args = append(carried[k].Args, next)
	}
	i.Args = append(i.Args, b.Binary(OpAdd, i, step))
	b.Jump(header)

	b.Block = done
	return carried
}

// Prepend puts the code that build makes at the very start of f.
func (f *Func) Prepend(build func(at *Builder)) {
	body := f.Blocks[0]
	entry := f.NewBlock()
	f.Blocks[0], f.Blocks[len(f.Blocks)-1] = entry, body

	at := At(entry, f.StartLoc())
	build(at)
	at.Jump(body)
	f.Prune()
}
