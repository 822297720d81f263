package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// combiner applies the function of a reduction or a scan.
type combiner func(left, right *ir.Value) *ir.Value

func (e *emitter) combinerOf(v *ir.Value) combiner {
	a := e.applied[v]
	return func(left, right *ir.Value) *ir.Value {
		return e.unlessPanicked(a, 1, func() []*ir.Value {
			return []*ir.Value{e.call(a, a.body, []*ir.Value{left, right}, a.sameForAll(v))}
		})[0]
	}
}

// reduce combines within each thread, then within each warp, and then between warps.
func (e *emitter) reduce(v *ir.Value) *held {
	axis, combine := e.applied[v].axis, e.combinerOf(v)
	h := reduceRegisters(e.spread(e.held[v.Args[0]]), axis, combine)

	// What is left along the axis is a short tile, with an element for each warp that has a part of it.
	h.layout.threads = slices.Clone(h.layout.threads)
	h.shape[axis] = 1
	for bit, s := range h.layout.threads {
		switch {
		case s[axis] == 0:
		case bit < laneBits:
			for i, x := range h.registers {
				h.registers[i] = combine(x, e.fromOtherLane(x, bit))
			}
			h.layout.threads[bit] = step{}
		default:
			h.layout.threads[bit] = along(axis, h.shape[axis])
			h.shape[axis] *= 2
		}
	}

	gathered := h.layout.within(e.forms[v].shape)
	gathered.registers = append(gathered.registers, powers(axis, 1, h.shape[axis])...)
	h = reduceRegisters(e.laidOut(h, gathered), axis, combine)
	h.form = e.forms[v]
	return h
}

// reduceRegisters combines the elements along an axis that one thread holds. Pairs of pairs wait less for each other
// than a chain would.
func reduceRegisters(h *held, axis int, combine combiner) *held {
	out := &held{form: h.form, layout: layout{threads: h.layout.threads}}
	out.layout.registers = slices.DeleteFunc(slices.Clone(h.layout.registers),
		func(s step) bool { return s[axis] != 0 })
	for _, numbers := range h.layout.groups(without(h.layout.registers, out.layout.registers)) {
		values := pick(h.registers, numbers)
		for ; len(values) > 1; values = values[2:] {
			values = append(values, combine(values[0], values[1]))
		}
		out.registers = append(out.registers, values[0])
	}
	return out
}

// fromOtherLane returns x of the lane whose number differs in one bit.
func (e *emitter) fromOtherLane(x *ir.Value, bit int) *ir.Value {
	shuffle := func(word *ir.Value) *ir.Value {
		return e.do(intrinsic.ShuffleXor, word, e.word(1<<bit), e.word(warpSize-1), e.word(-1))
	}
	word := e.pack([]*ir.Value{x})[0]
	if word.Type == ir.I32 {
		return e.unpack([]*ir.Value{shuffle(word)}, x.Type, 1)[0]
	}
	half := func(shift int64) *ir.Value {
		moved := shuffle(e.Resize(e.Binary(ir.OpLShr, word, e.Int64(shift)), ir.I32, false))
		return e.Binary(ir.OpShl, e.Resize(moved, ir.I64, false), e.Int64(shift))
	}
	return e.FromBits(e.Binary(ir.OpOr, half(0), half(32)), x.Type)
}

// fromOtherThread returns the values of the thread whose number differs in one bit.
func (e *emitter) fromOtherThread(values []*ir.Value, bit int) (others []*ir.Value) {
	if bit < laneBits {
		for _, x := range values {
			others = append(others, e.fromOtherLane(x, bit))
		}
		return others
	}

	const atOnce = 4
	elem, threads := values[0].Type, e.warps*warpSize
	piece := pieceOf(elem, 1)
	for some := range slices.Chunk(values, atOnce) {
		room := e.scratchTile(form{step{len(some), threads}, elem}, across, 0).address
		place := func(i int, thread *ir.Value) *ir.Value {
			place := e.Binary(ir.OpAdd, thread, e.word(i*threads))
			return e.Binary(ir.OpAdd, room, e.Binary(ir.OpMul, place, e.word(piece.Bytes)))
		}
		e.meet()
		for i, x := range some {
			e.Intrinsic(intrinsic.StoreShared(piece), e.Bool(true), place(i, e.thread), e.pack([]*ir.Value{x})[0])
		}
		e.meet()
		for i := range some {
			words := e.Intrinsic(intrinsic.LoadShared(piece), place(i, e.Binary(ir.OpXor, e.thread, e.word(1<<bit))))
			others = append(others, e.unpack(words, elem, 1)...)
		}
	}
	return others
}

// scan doubles the length of the runs that are scanned, until one is the whole axis. Each element knows the total of
// its run. When two runs are joined, the elements of the second get the first's total before them.
func (e *emitter) scan(v *ir.Value) *held {
	axis, combine := e.applied[v].axis, e.combinerOf(v)
	h := e.laidOut(e.held[v.Args[0]], e.layouts[v])
	prefixes, totals := slices.Clone(h.registers), slices.Clone(h.registers)
	// The bits of a register's number that no longer tell runs apart; a run's total is in its first register.
	joined := 0

	for _, s := range powers(axis, 1, h.shape[axis]) {
		if bit := slices.Index(h.layout.registers, s); bit >= 0 {
			second := 1 << bit
			for i := range prefixes {
				if i&second != 0 {
					prefixes[i] = combine(totals[i&^joined&^second], prefixes[i])
				}
			}
			joined |= second
			for _, i := range firstsOf(len(totals), joined) {
				totals[i] = combine(totals[i], totals[i|second])
			}
			continue
		}

		bit, firsts := slices.Index(h.layout.threads, s), firstsOf(len(totals), joined)
		others := make([]*ir.Value, len(totals))
		put(others, firsts, e.fromOtherThread(pick(totals, firsts), bit))
		isSecond := e.Binary(ir.OpNe, e.masked(e.thread, 1<<bit), e.word(0))
		before := prefixes
		prefixes = e.If(isSecond, func() (after []*ir.Value) {
			for i, x := range before {
				after = append(after, combine(others[i&^joined], x))
			}
			return after
		}, func() []*ir.Value { return before })
		for _, i := range firsts {
			totals[i] = combine(e.Select(isSecond, others[i], totals[i]), e.Select(isSecond, totals[i], others[i]))
		}
	}
	return &held{form: h.form, layout: h.layout, registers: prefixes}
}

// firstsOf returns the numbers below n that have none of some bits.
func firstsOf(n, bits int) (firsts []int) {
	for i := range n {
		if i&bits == 0 {
			firsts = append(firsts, i)
		}
	}
	return firsts
}
