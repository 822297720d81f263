package lower

import (
	"go/token"
	"go/types"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// readDim expands a method of gpu.Thread that gives the three axes of a register as a gpu.Dim.
func readDim(r ir.Register) expansion {
	return func(f *function, _ *call) value { return value{f.register(r, 0), f.register(r, 1), f.register(r, 2)} }
}

// readLane expands Thread.Lane.
func (f *function) readLane(*call) value { return value{f.register(ir.LaneID, 0)} }

// register reads one axis of a register as an int.
func (f *function) register(r ir.Register, axis int) *ir.Value {
	return f.Resize(f.Special(r, axis), ir.I64, false)
}

// syncGrid expands Thread.SyncGrid. Package devrt does the waiting, and gives up if another thread has panicked.
// Then this thread ends too.
func (f *function) syncGrid(*call) value {
	allArrived := f.Call(f.runtime("SyncGrid"))[0]
	f.When(f.Not(allArrived), func() {
		f.End(ir.Unwind, nil)
		f.Block = f.NewBlock() // When needs an open block to end, though nothing reaches it
	})
	return nil
}

// sharedAlign lets any shared array be read 128 bits at a time.
const sharedAlign = 16

// sharedKey identifies the memory that a call of gpu.Shared gives. The simulator can tell calls apart only by their
// line and their type, so the compiler does the same.
type sharedKey struct {
	file    string
	line    int
	typeKey int64
}

// sharedSite is the first call that was seen with some [sharedKey], and its memory.
type sharedSite struct {
	pos    token.Pos
	global *ir.Global
}

// sharedMemory expands gpu.Shared.
func (f *function) sharedMemory(c *call) value {
	t := elemOf(c.resultType())
	if c.site == nil {
		return f.refuse(c.resultType(), "call it directly",
			"gpu.Shared is known by the line that calls it, so it cannot be a func value")
	}
	if part := notPlain(t); part != nil {
		return f.refuseShared(c, t, part)
	}

	if holdsBarrier(t) && countBarriers(t) == 0 {
		return f.refuseBarrier(c, t)
	}

	key := sharedKey{file: f.Loc.Pos.Filename, line: f.Loc.Pos.Line, typeKey: f.typeKey(t)}
	site := f.shared[key]
	if site == nil {
		site = &sharedSite{pos: c.site.Pos(), global: f.newSharedGlobal(t)}
		f.shared[key] = site
	}
	if site.pos != c.site.Pos() {
		return f.refuse(c.resultType(), "put each on a line of its own",
			"two calls of gpu.Shared[%s] on one line cannot be told apart", typeName(t))
	}
	return value{f.Addr(site.global)}
}

// newSharedGlobal returns shared memory for a t. Its size is rounded up, as it is cleared in pieces of its alignment.
func (f *function) newSharedGlobal(t types.Type) *ir.Global {
	return &ir.Global{
		Name:    f.Origin.Name + ".shared",
		Space:   ir.Shared,
		Size:    (f.layout(t).size + sharedAlign - 1) &^ (sharedAlign - 1),
		Align:   sharedAlign,
		Scratch: f.Origin.Hidden, // Weft's own functions do not count on zeros

		Barriers: countBarriers(t),
	}
}

// refuseShared refuses shared memory of type t, because of the given part of it.
func (f *function) refuseShared(c *call, t, part types.Type) value {
	return f.refuse(c.resultType(), "use numbers, booleans, and arrays and structs of them",
		"shared memory cannot hold %s: %s is not plain data", typeName(t), typeName(part))
}

// dynamicShared is the shared memory whose size the launch gives. Every call of gpu.DynamicShared gives all of it.
var dynamicShared = &ir.Global{Name: "dynamic.shared", Space: ir.DynamicShared, Align: sharedAlign}

// dynamicSharedMemory expands gpu.DynamicShared, which gives a slice.
func (f *function) dynamicSharedMemory(c *call) value {
	t := elemOf(c.resultType())
	if part := notPlain(t); part != nil {
		return f.refuseShared(c, t, part)
	}
	if holdsBarrier(t) {
		return f.refuseBarrier(c, t)
	}
	size := f.layout(t).size
	if size == 0 {
		return f.refuse(c.resultType(), "use a type that takes space",
			"gpu.DynamicShared[%s] has no length, as its elements have no size", typeName(t))
	}
	length := f.Binary(ir.OpUDiv, f.register(ir.DynamicSharedSize, 0), f.Int64(size))
	return value{f.Addr(dynamicShared), length, length}
}
