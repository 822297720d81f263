package lower

import (
	"go/types"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Without a heap, a kernel may append only where the slice is sure to have room. Code that initialises a package
// variable runs in the compiler, and may let a slice grow. One function can serve both. So append is first lowered in
// full, and when the initialisation code has run, [requireRoom] takes the growing out:
//
//	branch fits inPlace grow        →    check fits "append has no room"
//	grow: allocate; move; jump ...       jump inPlace
//
// Unless the passes can show that this check never fails, the kernel is lowered again, with a heap.

// append lowers append(s, more...), where s has type t, and more is a slice or a string.
func (f *function) append(t types.Type, s, more value) value {
	elem := f.layout(elemOf(t))
	length := f.Binary(ir.OpAdd, s.length(), more.length())
	fits := f.Binary(ir.OpSLe, length, s.capacity())
	if f.Heap && elem.size == 0 {
		fits = f.Binary(ir.OpULe, length, s.capacity())
	}

	// Each branch gives a start and a capacity. The length is the same for both, and so needs no phi.
	inPlace := func() value { return value{s.start(), s.capacity()} }
	grow := func() value {
		// As in Go, the new capacity follows from the old one, and not from how much of that was used.
		doubled := f.Binary(ir.OpAdd, s.capacity(), s.capacity())
		capacity := f.Select(f.Binary(ir.OpSLt, doubled, length), length, doubled)
		if f.Heap && elem.size == 0 { // then nothing keeps the sums from wrapping
			f.checkThat(f.isNotNegative(length), "growslice: len out of range")
			capacity = length
		} else if f.Heap { // an allocation takes a word at least
			capacity = f.extreme("max", intType, value{capacity}, value{f.Int64(abi.WordSize / elem.size)}).scalar()
		}
		start := f.allocate(f.bytesOf(capacity, elem), "append")
		start.Allocation().Replaces = true
		start.Allocation().Grows = !f.Heap && !fits.IsConst() // otherwise there is no branch, and it is sure to allocate
		f.moveElements(start, s.start(), s.length(), elem)
		return value{start, capacity}
	}
	room := f.If(fits, inPlace, grow)
	start, capacity := room[0], room[1]

	end := f.Index(start, s.length(), elem.size)
	f.moveElements(end, more.start(), more.length(), elem)
	return sliceValue(start, length, capacity)
}

// requireRoom turns the branch of each append in f into a check that must be shown to pass.
func requireRoom(f *ir.Func) {
	for v := range f.Values {
		if !isGrowth(v) {
			continue
		}
		before := v.Block.Preds[0]
		fits := before.Args[0]
		inPlace := before.Succs[0]
		message := ir.NewMessage("append has no room")
		message.Unless = v.Refusal()

		before.Reopen()
		at := ir.At(before, v.Loc)
		at.Check(fits, message)
		at.Jump(inPlace)
	}
	f.Prune()
}

// isGrowth reports whether v is the allocation in the branch that an append takes if it has no room.
func isGrowth(v *ir.Value) bool { return v.Op == ir.OpAllocate && v.Allocation().Grows }
