package tiles

import (
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// window is the part of a view that an access covers.
type window struct {
	form
	kind  abi.MatrixKind
	inner int

	corner [2]*ir.Value // the position in the view of the tile's first element
	first  *ir.Value    // the address that this has, or would have
	stride [2]*ir.Value
	inside [2]*ir.Value // how much of the tile lies in the view, as I32
}

// windowOf returns the window of an access. Args are its arguments, as the current threads have them.
func (e *emitter) windowOf(v *ir.Value, args []*ir.Value) *window {
	w := &window{form: e.forms[accessed(v)], kind: e.kindOf(v), inner: e.innerOf(v)}
	start := args[ir.TileViewStart]
	for axis, n := range w.shape {
		length, limit := e.Int64(int64(n)), args[ir.TileViewShape+axis]
		w.stride[axis] = args[ir.TileViewStride+axis]
		if axis == w.inner && w.kind != 0 {
			w.stride[axis] = e.Int64(1)
		}
		w.corner[axis] = e.Binary(ir.OpMul, args[ir.TileViewArgs+axis], length)
		start = e.Binary(ir.OpAdd, start, e.Binary(ir.OpMul, w.corner[axis], w.stride[axis]))

		// A corner is a multiple of the length, so a tile that starts before the view also ends before it.
		left := e.Binary(ir.OpSub, limit, w.corner[axis])
		inside := e.Resize(e.Select(e.Binary(ir.OpULt, left, length), left, length), ir.I32, false)
		w.inside[axis] = e.Select(e.Binary(ir.OpULt, w.corner[axis], limit), inside, e.word(0))
	}
	w.first = e.IndexUnchecked(args[ir.TileViewData], start, int64(w.size()))
	return w
}

// addressIn returns the address of the element that is some I32 steps from another.
func (e *emitter) addressIn(w *window, from *ir.Value, at [2]*ir.Value) *ir.Value {
	for axis, n := range at {
		from = e.IndexUnchecked(from, e.Binary(ir.OpMul, e.Resize(n, ir.I64, false), w.stride[axis]), int64(w.size()))
	}
	return from
}

// isAligned builds the test that each run of a window has its elements side by side, from a multiple of some bytes on.
func (e *emitter) isAligned(w *window, bytes int) *ir.Value {
	if w.kind.Has(abi.Packed) {
		return e.Bool(true)
	}
	starts := e.Bits(w.first)
	if w.shape[1-w.inner] > 1 {
		starts = e.Binary(ir.OpOr, starts, e.Binary(ir.OpMul, w.stride[1-w.inner], e.Int64(int64(w.size()))))
	}
	isMultiple := e.Binary(ir.OpEq, e.Binary(ir.OpAnd, starts, e.Int64(int64(bytes-1))), e.Int64(0))
	return e.Binary(ir.OpAnd, isMultiple, e.Binary(ir.OpEq, w.stride[w.inner], e.Int64(1)))
}

// adjacent returns a window whose runs have been found to have no gaps.
func (e *emitter) adjacent(w *window) *window {
	out := *w
	out.stride[w.inner] = e.Int64(1)
	return &out
}

// byVectors builds an access twice, if it must: with the longest vectors that a layout has, and with single elements
// for the windows that those do not fit.
func (e *emitter) byVectors(w *window, l layout, build func(w *window, vector int) []*ir.Value) []*ir.Value {
	vector := l.run(w.inner, vectorBytes/w.size())
	if vector == 1 {
		return build(w, 1)
	}
	fits := e.isAligned(w, vector*w.size())
	if !w.kind.Has(abi.Whole) {
		fits = e.Binary(ir.OpAnd, fits, e.Binary(ir.OpEq, e.masked(w.inside[w.inner], vector-1), e.word(0)))
	}
	return e.If(fits,
		func() []*ir.Value { return build(e.adjacent(w), vector) },
		func() []*ir.Value { return build(w, 1) })
}

// eachVector calls visit for each of a thread's vectors, with whether it lies in the view, and with its address.
func (e *emitter) eachVector(w *window, l layout, vector int, visit func(numbers []int, inside, address *ir.Value)) {
	own := e.position(l.threads)
	start := e.addressIn(w, w.first, own)
	left := [2]*ir.Value{e.Binary(ir.OpSub, w.inside[0], own[0]), e.Binary(ir.OpSub, w.inside[1], own[1])}
	for first, numbers := range l.groups(powers(w.inner, 1, vector)) {
		at := [2]*ir.Value{e.word(first[0]), e.word(first[1])}
		inside := e.Binary(ir.OpAnd, e.Binary(ir.OpSLt, at[0], left[0]), e.Binary(ir.OpSLt, at[1], left[1]))
		visit(numbers, inside, e.addressIn(w, start, at))
	}
}

// load has each thread read its own elements.
func (e *emitter) load(v *ir.Value) *held {
	w, l, unchanging := e.windowOf(v, v.Args), e.layouts[v], !e.order.mayChange(v)
	registers := e.byVectors(w, l, func(w *window, vector int) []*ir.Value {
		row, loaded := intrinsic.LoadGlobal(pieceOf(w.elem, vector), unchanging), make([]*ir.Value, l.len())
		e.eachVector(w, l, vector, func(numbers []int, inside, address *ir.Value) {
			put(loaded, numbers, e.unpack(e.Intrinsic(row, inside, address), w.elem, vector))
		})
		return loaded
	})
	return &held{form: w.form, layout: l, registers: registers}
}

// store has each thread write its own elements, or add them.
func (e *emitter) store(v *ir.Value) {
	w := e.windowOf(v, v.Args)
	h, best := e.spread(e.held[accessed(v)]), streaming(w.form, w.inner, e.warps)
	burst := h.layout.burst(w.inner, w.size())
	if burst*w.size() < vectorBytes && burst < best.burst(w.inner, w.size()) {
		h = e.laidOut(h, best) // as for a transpose, which would touch memory in many small places
	}

	isFirst := e.holdsFirstCopy(h.layout)
	if v.IsTile(ir.TileAdd) {
		e.eachVector(w, h.layout, 1, func(numbers []int, inside, address *ir.Value) {
			e.Intrinsic(intrinsic.AddGlobal(w.elem), e.Binary(ir.OpAnd, inside, isFirst), address,
				h.registers[numbers[0]])
		})
		return
	}
	e.byVectors(w, h.layout, func(w *window, vector int) []*ir.Value {
		row := intrinsic.StoreGlobal(pieceOf(w.elem, vector))
		e.eachVector(w, h.layout, vector, func(numbers []int, inside, address *ir.Value) {
			operands := []*ir.Value{e.Binary(ir.OpAnd, inside, isFirst), address}
			e.Intrinsic(row, append(operands, e.pack(pick(h.registers, numbers))...)...)
		})
		return nil
	})
}
