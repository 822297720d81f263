package legalize

import (
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/legalize/tiles"
)

// MoveToHeap allocates the variables for which one slot in a frame is not enough:
//
//	v1 = alloca 16    →    v1 = allocate 16
//	return v1              return v1
//
// It reports whether there were any. Others may then turn out to escape, as the heap holds pointers to them.
func MoveToHeap(pointers analysis.Pointers) (moved bool) {
	for alloca, reason := range pointers.Unfit() {
		slot := alloca.Slot()
		alloca.Op = ir.OpAllocate
		alloca.Args = []*ir.Value{alloca.Block.Func.Int64(slot.Size)}
		alloca.Details = ir.Details{Aux: &ir.Allocation{What: slot.What + " " + reason, Uncleared: true}}
		moved = true
	}
	return moved
}

// ExpandAllocations turns allocations into calls of the run-time support:
//
//	func kernel():            →    func kernel(heap):
//	    v1 = allocate n                StartHeap(heap, room in the frame)
//	    ...                            v1 = Allocate(n, rounded up to 8)
//	                                   zero v1
//	                                   ...
//	                                   EndHeap()
//
// A thread that panics does not end its heap. The others see that, and stop waiting for its slots.
// In a function of tiles, the heap starts and ends with each application of a function to elements.
func ExpandAllocations(m *ir.Module) {
	funcs := m.Funcs()
	allocates := false
	for _, f := range funcs {
		if !f.Contains(isAllocation) {
			continue
		}
		allocates = true
		filled := filledAllocations(f)
		f.Rewrite(func(at *ir.Builder, v *ir.Value) {
			switch allocation := filled[v]; {
			case allocation == v: // it waits for its move
			case allocation != nil:
				allocation.ReplaceWith(at.Call(m.Heap.Regrow, v.Args[1], v.Args[2], wholeWords(at, allocation.Args[0]))[0])
			case isAllocation(v):
				v.ReplaceWith(allocate(at, m.Heap, v))
			default:
				at.Append(v)
			}
		})
	}
	if allocates && m.Entry.Kernel != nil {
		startAndEnd(m)
	}
	for _, f := range funcs {
		f.InlineCalls(func(call *ir.Value) bool {
			callee := call.Callee()
			return callee == m.Heap.Allocate || callee == m.Heap.Start || callee == m.Heap.End
		})
	}
}

func isAllocation(v *ir.Value) bool { return v.Op == ir.OpAllocate }

// filledAllocations finds the appends that allocate and then move the old elements, which one call can do. It maps both
// instructions to the allocation.
func filledAllocations(f *ir.Func) map[*ir.Value]*ir.Value {
	filled := map[*ir.Value]*ir.Value{}
	for _, b := range f.Blocks {
		for i, v := range b.Values {
			if !isAllocation(v) || !v.Allocation().Replaces {
				continue
			}
			rest := b.Values[i+1:]
			first := slices.IndexFunc(rest, func(user *ir.Value) bool { return slices.Contains(user.Args, v) })
			if first >= 0 && rest[first].Op == ir.OpMove && rest[first].Args[0] == v && !rest[first].Args[2].IsConst() {
				filled[v], filled[rest[first]] = v, v
			}
		}
	}
	return filled
}

func wholeWords(at *ir.Builder, bytes *ir.Value) *ir.Value {
	return at.Binary(ir.OpAnd, at.Binary(ir.OpAdd, bytes, at.Int64(abi.WordSize-1)), at.Int64(-abi.WordSize))
}

func allocate(at *ir.Builder, heap *ir.HeapRuntime, v *ir.Value) *ir.Value {
	bytes := wholeWords(at, v.Args[0])
	p := at.Call(heap.Allocate, bytes)[0]
	if !v.Allocation().Uncleared {
		at.Zero(p, bytes, abi.WordSize)
	}
	return p
}

// startAndEnd gives a kernel the parameter that describes the heap. That lies after all others in the frame.
func startAndEnd(m *ir.Module) {
	entry, kernel, heap := m.Entry, m.Entry.Kernel, m.Heap
	kernel.Params = append(kernel.Params, abi.Param{
		Name:   "heap",
		Offset: (kernel.FrameEnd() + abi.WordSize - 1) &^ (abi.WordSize - 1),
		Bytes:  int64(unsafe.Sizeof(record.Heap{})),
		Align:  abi.WordSize,
		IsHeap: true,
	})
	described := entry.AddParam(ir.Ptr)

	var room *ir.Value
	entry.Prepend(func(at *ir.Builder) {
		room = at.Alloca(ir.Slot{Size: record.FrameRoom, Align: abi.WordSize, What: "the start of the heap"})
		if !m.IsOfTiles() {
			at.Call(heap.Start, described, room)
		}
	})
	if m.IsOfTiles() {
		allocates := func(v *ir.Value) bool {
			return v.Op == ir.OpCall && (v.Callee() == heap.Allocate || v.Callee() == heap.Regrow)
		}
		tiles.AroundApplications(m, allocates,
			func(at *ir.Builder) { at.Call(heap.Start, described, room) },
			func(at *ir.Builder) { at.Call(heap.End) })
		return
	}
	for _, b := range entry.Blocks {
		if b.Exit == ir.Return {
			ir.At(b, b.Loc).Call(heap.End)
		}
	}
}

// PassLocal gives a thread its devrt.Local, and hands that down to the functions that ask for it:
//
//	func kernel():      →    func kernel():
//	    call f()                 v1 = alloca; zero v1
//	func f():                    call f(v1)
//	    v2 = local           func f(v2):
func PassLocal(m *ir.Module) {
	var size int64
	isLocal := func(v *ir.Value) bool {
		if v.Op == ir.OpLocal {
			size = v.Args[0].Bits
		}
		return v.Op == ir.OpLocal
	}
	funcs := m.Funcs()
	onTheWay := analysis.LeadingTo(funcs, func(f *ir.Func) bool { return f.Contains(isLocal) })

	for _, f := range funcs {
		if !onTheWay[f] {
			continue
		}
		var local *ir.Value
		if f.Kernel == nil {
			local = f.AddParam(ir.Ptr)
		} else {
			f.Prepend(func(at *ir.Builder) {
				local = at.Alloca(ir.Slot{Size: size, Align: abi.WordSize, What: "the thread's run-time support"})
				at.Zero(local, at.Int64(size), abi.WordSize)
			})
		}
		for v := range f.Values {
			if v.Op == ir.OpLocal {
				v.ReplaceWith(local)
			} else if v.Op == ir.OpCall && onTheWay[v.Callee()] {
				v.Args = append(v.Args, local)
			}
		}
		f.Commit()
	}
}
