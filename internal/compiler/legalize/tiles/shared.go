package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// sharedTile is a tile in shared memory, in the one arrangement that the copy engine, the tensor cores and the threads
// can all use.
//
// It is cut along its inner axis into panels of at most 128 bytes, which follow each other. Within a panel, each run of
// neighbours follows the last. A run's chunks of 16 bytes are then swizzled: permuted by the run's number. So a chunk
// of eight successive runs lies in eight different sets of banks.
type sharedTile struct {
	form
	inner   int
	address *ir.Value // a multiple of sharedAlign

	moved [2]*ir.Value // if set, it is added to all positions along that axis
}

const (
	maxPanelWidth = 128
	sharedAlign   = 8 * maxPanelWidth // after which the swizzle repeats
	swizzleShift  = 3                 // from the bits of an address that choose a permutation to those that it changes
)

func roundUp(n, to int) int { return (n + to - 1) / to * to }

func (t *sharedTile) transposed() *sharedTile {
	return &sharedTile{form: form{t.shape.transposed(), t.elem}, inner: 1 - t.inner, address: t.address}
}

// movedBy returns the tile from some position along an axis on. That must have no bit in common with those used within.
func (t *sharedTile) movedBy(axis int, n *ir.Value) *sharedTile {
	out := *t
	out.moved[axis] = n
	return &out
}

// width returns the bytes of a run.
func (t *sharedTile) width() int      { return min(t.shape[t.inner]*t.size(), maxPanelWidth) }
func (t *sharedTile) panelBytes() int { return t.shape[1-t.inner] * t.width() }

// swizzled returns the bits of an address that the swizzle may change.
func (t *sharedTile) swizzled() int { return (t.width() - 1) &^ (vectorBytes - 1) }

// plainOffset returns where an element would be without the swizzle.
func (t *sharedTile) plainOffset(at step) int {
	bytes := at[t.inner] * t.size()
	return bytes/t.width()*t.panelBytes() + at[1-t.inner]*t.width() + bytes%t.width()
}

// sharedAddress returns the address of the element at a position that the thread has computed.
func (e *emitter) sharedAddress(t *sharedTile, at [2]*ir.Value) *ir.Value {
	for axis, n := range t.moved {
		if n != nil {
			at[axis] = e.Binary(ir.OpOr, at[axis], n)
		}
	}
	times := func(x *ir.Value, n int) *ir.Value { return e.Binary(ir.OpShl, x, e.word(log2(n))) }
	bytes := times(at[t.inner], t.size())
	panel := times(e.Binary(ir.OpLShr, bytes, e.word(log2(t.width()))), t.panelBytes())
	plain := e.Binary(ir.OpOr, e.Binary(ir.OpOr, panel, times(at[1-t.inner], t.width())), e.masked(bytes, t.width()-1))
	permutation := e.masked(e.Binary(ir.OpLShr, plain, e.word(swizzleShift)), t.swizzled())
	return e.Binary(ir.OpAdd, t.address, e.Binary(ir.OpXor, plain, permutation))
}

// further returns the address of the element that is a known step from another. The step must have no bit in common
// with the other's position. Most of it then becomes a constant within the instruction.
func (e *emitter) further(t *sharedTile, address *ir.Value, s step) *ir.Value {
	offset := t.plainOffset(s)
	offset ^= offset >> swizzleShift & t.swizzled()
	flipped := e.Binary(ir.OpXor, address, e.word(offset&t.swizzled()))
	return e.Binary(ir.OpAdd, flipped, e.word(offset&^t.swizzled()))
}

// transfer is how a thread's registers go to or from shared memory.
type transfer struct {
	spanned []step // by the registers of one instruction
	threads []step // from the position of a group's first register to that whose address a thread gives

	matrices   int // of 8×8 halves, that a warp moves at a time; 0 if each thread moves its own vector
	transposed bool
}

// transferOf finds the widest instruction that fits a layout.
func transferOf(t *sharedTile, l layout, useMatrices bool) transfer {
	vector := l.run(t.inner, vectorBytes/t.size())
	plain := transfer{spanned: powers(t.inner, 1, vector), threads: l.threads}
	if !useMatrices || t.size() > 4 || len(l.registers) == 0 || slices.Contains(l.lanes(), step{}) {
		return plain
	}

	// Eight lanes each give the address of one row of a matrix, and the next eight do so for the next matrix.
	var found transfer
	each, lanes := 4/t.size(), l.lanes()
	switch {
	case vector == each && slices.Equal(lanes[:2], powers(t.inner, each, 4*each)):
		found = transfer{spanned: plain.spanned, threads: lanes[2:]}
	case each == 2 && slices.Equal(lanes[2:], powers(t.inner, 1, 8)):
		found = transfer{spanned: l.registers[:1], threads: slices.Concat(l.registers[:1], lanes[:2]), transposed: true}
	default:
		return plain
	}
	others := without(l.registers, found.spanned)
	others = others[:min(len(others), 2)]
	found.matrices = 1 << len(others)
	found.spanned = slices.Concat(found.spanned, others)
	found.threads = slices.Concat(found.threads, others, make([]step, 2-len(others)), l.warps())
	return found
}

// readShared returns the thread's elements in a layout, for the part of a tile that starts at some position.
func (e *emitter) readShared(t *sharedTile, l layout, from step) []*ir.Value {
	how := transferOf(t, l, true)
	row := intrinsic.LoadShared(pieceOf(t.elem, 1<<len(how.spanned)))
	if how.matrices > 0 {
		row = intrinsic.LoadMatrices(how.matrices, how.transposed)
	}

	own := e.sharedAddress(t, e.position(how.threads))
	registers := make([]*ir.Value, l.len())
	for first, numbers := range l.groups(how.spanned) {
		words := e.Intrinsic(row, e.further(t, own, first.plus(from)))
		put(registers, numbers, e.unpack(words, t.elem, len(numbers)))
	}
	return registers
}

// writeShared writes the thread's elements of a tile, unless another thread writes the same.
func (e *emitter) writeShared(t *sharedTile, h *held) {
	how := transferOf(t, h.layout, e.has("sm_90") && h.layout.copies() == 0)
	own, isFirst := e.sharedAddress(t, e.position(how.threads)), e.holdsFirstCopy(h.layout)
	for first, numbers := range h.layout.groups(how.spanned) {
		operands := append([]*ir.Value{e.further(t, own, first)}, e.pack(pick(h.registers, numbers))...)
		if how.matrices > 0 {
			e.Intrinsic(intrinsic.StoreMatrices(how.matrices, how.transposed), operands...)
		} else {
			e.Intrinsic(intrinsic.StoreShared(pieceOf(t.elem, len(numbers))),
				append([]*ir.Value{isFirst}, operands...)...)
		}
	}
}

// scratchTile returns a tile at some offset in the scratch memory. All uses share that, so the threads must meet before
// they write there.
func (e *emitter) scratchTile(f form, inner, offset int) *sharedTile {
	e.scratchUsed = max(e.scratchUsed, offset+f.bytes())
	return &sharedTile{form: f, inner: inner, address: e.sharedAt(e.room.scratch + offset)}
}
