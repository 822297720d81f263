package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// held is a tile as a thread has it: in registers, in shared memory, or both.
type held struct {
	form
	layout    layout
	registers []*ir.Value // nil if it has none

	same   *ir.Value   // if it is set, all elements are this
	shared *sharedTile // if it is set, fetchers have put the tile there
}

func (h *held) transposed() *held {
	out := *h
	out.shape, out.layout = h.shape.transposed(), h.layout.transposed()
	if h.shared != nil {
		out.shared = h.shared.transposed()
	}
	return &out
}

// likelyInner returns the axis along which the threads can best write the tile.
func (h *held) likelyInner() int {
	if h.registers != nil && h.layout.burst(down, h.size()) > h.layout.burst(across, h.size()) {
		return down
	}
	return across
}

// pick returns the registers that have those numbers, and put sets them.

func pick(registers []*ir.Value, numbers []int) []*ir.Value {
	picked := make([]*ir.Value, len(numbers))
	for i, n := range numbers {
		picked[i] = registers[n]
	}
	return picked
}

func put(registers []*ir.Value, numbers []int, values []*ir.Value) {
	for i, n := range numbers {
		registers[n] = values[i]
	}
}

// spread returns a tile in registers, in any layout.
func (e *emitter) spread(h *held) *held {
	if h.registers != nil {
		return h
	}
	inner := across
	if h.shared != nil {
		inner = h.shared.inner
	}
	return e.laidOut(h, streaming(h.form, inner, e.warps))
}

func (e *emitter) laidOut(h *held, l layout) *held {
	return &held{form: h.form, layout: l, registers: e.registersOf(h, l)}
}

// registersOf returns the thread's elements of a tile in some layout. It makes no branch. The caller must not change
// the result.
func (e *emitter) registersOf(h *held, want layout) []*ir.Value {
	switch {
	case h.same != nil:
		return slices.Repeat([]*ir.Value{h.same}, want.len())
	case h.registers == nil:
		return e.readShared(h.shared, want, step{})
	case !slices.Equal(h.layout.threads, want.threads):
		return e.exchange(h, want)
	}
	registers := make([]*ir.Value, want.len())
	for i := range registers {
		registers[i] = h.registers[h.layout.register(want.position(i))]
	}
	return registers
}

// maxExchanged is how many bytes go through the scratch memory at a time, if a tile can be divided.
const maxExchanged = 16 << 10

// exchange moves elements between threads, through shared memory.
func (e *emitter) exchange(h *held, want layout) []*ir.Value {
	// Halves can go one after the other if no thread has elements of only one.
	part := h.form
	var halves []step
	for axis := range part.shape {
		for part.bytes() > maxExchanged {
			half := along(axis, part.shape[axis]/2)
			if !slices.Contains(h.layout.registers, half) || !slices.Contains(want.registers, half) {
				break
			}
			part.shape[axis] /= 2
			halves = append(halves, half)
		}
	}

	from, to := h.layout.within(part.shape), want.within(part.shape)
	through := e.scratchTile(part, h.likelyInner(), 0)
	registers := make([]*ir.Value, want.len())
	for n := range 1 << len(halves) {
		first := sumOf(halves, n)
		written := &held{form: part, layout: from, registers: make([]*ir.Value, from.len())}
		for i := range written.registers {
			written.registers[i] = h.registers[h.layout.register(first.plus(from.position(i)))]
		}
		e.meet()
		e.writeShared(through, written)
		e.meet()
		for i, x := range e.readShared(through, to, step{}) {
			registers[want.register(first.plus(to.position(i)))] = x
		}
	}
	return registers
}

// pieceOf returns what an instruction moves for n neighbouring elements.
func pieceOf(elem ir.Type, n int) intrinsic.Piece {
	return intrinsic.Piece{Word: wordFor(elem), Bytes: n * int(elem.Size())}
}

// wordFor returns the type of the registers in which elements are moved.
func wordFor(elem ir.Type) ir.Type { return ir.IntType(max(elem.Size(), ir.I32.Size())) }

// pack returns the words that hold the bytes of some elements, in order.
func (e *emitter) pack(elements []*ir.Value) []*ir.Value {
	elem := elements[0].Type
	var words []*ir.Value
	for part := range slices.Chunk(elements, int(wordFor(elem).Size()/elem.Size())) {
		words = append(words, e.packWord(part))
	}
	return words
}

func (e *emitter) packWord(parts []*ir.Value) *ir.Value {
	elem := parts[0].Type
	if word := unpackedFrom(parts); word != nil {
		return word
	}
	if len(parts) == 2 && elem == ir.I16 {
		return e.do(intrinsic.PackHalves, parts...)
	}
	word := e.Resize(e.Bits(parts[0]), wordFor(elem), false)
	for i, part := range parts[1:] {
		word = e.Binary(ir.OpOr, word, e.Binary(ir.OpShl, e.Resize(part, ir.I32, false), e.word(8*(i+1))))
	}
	return word
}

// unpackedFrom returns the word of which [emitter.unpack] has made just these parts, or nil.
func unpackedFrom(parts []*ir.Value) *ir.Value {
	if parts[0].Op != ir.OpTrunc || parts[0].Args[0].Type != ir.I32 {
		return nil
	}
	word := parts[0].Args[0]
	for i, part := range parts[1:] {
		if part.Op != ir.OpTrunc {
			return nil
		}
		shifted := part.Args[0]
		if shifted.Op != ir.OpLShr || shifted.Args[0] != word || !shifted.Args[1].Is(int64(i+1)*part.Type.Bits()) {
			return nil
		}
	}
	return word
}

// unpack is the inverse of pack, for n elements.
func (e *emitter) unpack(words []*ir.Value, elem ir.Type, n int) []*ir.Value {
	each := int(wordFor(elem).Size() / elem.Size())
	elements := make([]*ir.Value, n)
	for i := range elements {
		word := words[i/each]
		shifted := e.Binary(ir.OpLShr, word, e.Const(word.Type, int64(i%each)*elem.Bits()))
		elements[i] = e.FromBits(e.Resize(shifted, ir.IntType(elem.Size()), false), elem)
	}
	return elements
}
