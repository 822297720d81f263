package lower

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// slot returns memory for a t in the thread's frame, which is not cleared. If its address turns out to outlive the
// frame, it moves to the heap. What is how messages name it.
func (f *function) slot(t types.Type, what string) *ir.Value {
	held := f.layout(t)
	return f.Alloca(ir.Slot{Size: held.size, Align: held.align, What: what})
}

// temporary returns a slot for a t that has no name in the source.
func (f *function) temporary(t types.Type) *ir.Value { return f.slot(t, "this "+typeName(t)) }

// alloc lowers the creation of a variable: one that is declared, or that new, make or a literal gives.
//
// Each gets a slot, even if go/ssa says that it is on the heap. go/ssa has no escape analysis, and says so of every
// array that is sliced and every variable that a closure captures. A later pass finds out which really escape.
func (f *function) alloc(instr *ssa.Alloc) value {
	t := elemOf(instr.Type())
	var p *ir.Value
	switch instr.Comment {
	case "new", "complit", "slicelit", "makeslice", "varargs", "": // go/ssa's words for what has no name
		p = f.temporary(t)
	default:
		p = f.slot(t, "variable "+instr.Comment)
	}

	// The type that errors.New makes has no method that writes. Knowing that, a kernel can use a package variable
	// such as io.EOF, wherever else in the program the pointer in it goes.
	p.Slot().Frozen = f.Origin.Name == "errors.New"
	if f.Variables {
		p.Slot().Var = f.variableAt(instr)
	}

	// In a loop the slot is the same on each trip, but the variable is new, and must start as zero again.
	f.clear(t, p)
	return value{p}
}

// pointer returns p after checking that it is not nil.
func (f *function) pointer(p ssa.Value) *ir.Value {
	switch p.(type) {
	case *ssa.Alloc, *ssa.Global, *ssa.FieldAddr, *ssa.IndexAddr:
		// These are never nil: the last two have checked what they are a part of.
	case *ssa.FreeVar:
		if isMethodValue(f.fn) { // any other is the address of a variable
			f.checkNotNil(f.scalar(p))
		}
	default:
		f.checkNotNil(f.scalar(p))
	}
	return f.scalar(p)
}

// dereference lowers *p.
func (f *function) dereference(instr *ssa.UnOp) value {
	if f.loadsGuard(instr) {
		return f.zero(instr.Type())
	}
	if text, ok := linknamedError(instr.X); ok {
		f.panicText(text)
		return f.zero(errorType)
	}
	return f.load(instr.Type(), f.pointer(instr.X))
}

// load reads the t at p. A large value is copied, as it must keep what it holds if the memory is written afterwards:
//
//	old := *p    →    v1 = alloca
//	                  move v1 p
func (f *function) load(t types.Type, p *ir.Value) value {
	if !f.layout(t).indirect {
		return f.part(t, p)
	}
	snapshot := f.slot(t, "this copy of a "+typeName(t))
	snapshot.Slot().Frozen = true
	f.store(t, snapshot, value{p})
	return value{snapshot}
}

// part is [function.load] from memory that will not change, such as the inside of an indirect value. It needs no copy.
func (f *function) part(t types.Type, p *ir.Value) value {
	held := f.layout(t)
	if held.indirect {
		return value{p}
	}
	v := make(value, len(held.leaves))
	for i, each := range held.leaves {
		v[i] = f.Load(each.typ, f.Offset(p, each.offset))
	}
	return v
}

// store writes v, which is a t, to p.
func (f *function) store(t types.Type, p *ir.Value, v value) {
	held := f.layout(t)
	if held.indirect {
		f.Move(p, v.address(), f.Int64(held.size), held.align, held.pointers)
		return
	}
	for i, each := range held.leaves {
		f.Store(f.Offset(p, each.offset), v[i])
	}
}

// clear sets the t at p to its zero value.
func (f *function) clear(t types.Type, p *ir.Value) {
	held := f.layout(t)
	f.Zero(p, f.Int64(held.size), held.align)
}

// inMemory returns the address of a copy of v, which is a t. The copy must not be changed.
func (f *function) inMemory(t types.Type, v value) *ir.Value {
	if f.layout(t).indirect {
		return v.address()
	}
	p := f.temporary(t)
	f.store(t, p, v)
	return p
}

// emptyAddress returns an address for something of size zero. It is not nil, and nothing is ever read there.
func (f *function) emptyAddress() *ir.Value { return f.Addr(f.stringData("")) }
