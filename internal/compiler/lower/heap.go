package lower

import (
	"fmt"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// maxAllocation is the most bytes that Go lets a slice have, on the systems that Weft supports.
const maxAllocation = 1 << 48

// noHeap ends the reason for refusing what allocates. Users never see it, as the next attempt has a heap.
const noHeap = ", and this attempt has no heap"

// allocate returns cleared memory on the heap. Without [Request.Heap], only code that initialises a package variable
// can have that, since it runs in the compiler. For a kernel it is then a refusal.
func (f *function) allocate(bytes *ir.Value, what string) *ir.Value {
	allocation := &ir.Allocation{What: what}
	if !f.Heap {
		allocation.Refusal = &ir.Refusal{Reason: what + " allocates" + noHeap}
	}
	return f.Emit(ir.OpAllocate, ir.Ptr, ir.Details{Aux: allocation}, bytes)
}

// fitsInMemory builds the test that Go would let a slice have n elements. A negative n fails it too.
func (f *function) fitsInMemory(n *ir.Value, elem *layout) *ir.Value {
	if elem.size == 0 {
		return f.isNotNegative(n)
	}
	return f.Binary(ir.OpULe, n, f.Int64(maxAllocation/elem.size))
}

// heapRuntime declares the functions that allocations turn into.
func (l *lowerer) heapRuntime() *ir.HeapRuntime {
	start := "StartHeap"
	if l.ofTiles {
		start = "RestartHeap"
	}
	return &ir.HeapRuntime{
		Start:    l.runtime(start),
		Allocate: l.runtime("Allocate"),
		Regrow:   l.runtime("Regrow"),
		End:      l.runtime("EndHeap"),
	}
}

func (f *function) devrtLocal(c *call) value {
	size := f.layout(elemOf(c.resultType())).size
	return value{f.Emit(ir.OpLocal, ir.Ptr, ir.Details{}, f.Int64(size))}
}

func (f *function) devrtHeapSize(*call) value { return value{f.Int64(f.HeapBytes())} }

func (f *function) devrtCheckHeapSize(c *call) value {
	text := fmt.Sprintf("out of memory: a thread allocates more than %d bytes; see weft.HeapSize", f.HeapBytes())
	f.Check(c.args[0].scalar(), ir.NewMessage(text))
	return nil
}

func (f *function) devrtCheckGotSlot(c *call) value {
	const text = "out of memory: the threads that hold the launch's heap do not end; " +
		"threads that wait for each other must allocate less, and weft.HeapSize does not raise that limit"
	f.Check(c.args[0].scalar(), ir.NewMessage(text))
	return nil
}

// convertRunes lowers a conversion between a string and a []rune.
func (f *function) convertRunes(instr *ssa.Convert) value {
	x := f.value(instr.X)
	if isString(instr.Type()) {
		return f.callRuntime("StringOfRunes", x...)
	}
	return f.callRuntime("RunesOfString", x...)
}
