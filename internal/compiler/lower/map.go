package lower

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// A map is nil, or points to a table of package hashmap. That package has all that is the same for every type of map.
// The rest is in a few functions for each type (maptable.go), which give the number of an entry, or 0:
//
//	v, ok := m[k]    →    n = call find m k
//	                      ok = ne n 0
//	                      v = if ok, the value in entry n, and else zero

// needsHeap refuses an operation on a map in the first attempt, and reports whether it has. Where that is only on the way
// to a panic, the kernel is then cut off there, and does not pay for a heap.
func (f *function) needsHeap(result types.Type) (standIn value, isRefused bool) {
	if f.Heap {
		return nil, false
	}
	return f.refuse(result, reportAdvice, "maps need a heap"), true
}

// makeMap lowers make and literals. Only the header is made here, and so an empty map need not allocate.
func (f *function) makeMap(instr *ssa.MakeMap) value {
	if standIn, isRefused := f.needsHeap(instr.Type()); isRefused {
		return standIn
	}
	hint := f.Int64(0)
	if instr.Reserve != nil {
		hint = f.widened(instr.Reserve).Value
	}
	m := f.newMapHeader(instr.Type())
	f.callRuntime("MapStart", m, hint, f.currentAddressMask(f.mapType(instr.Type())))
	return value{m}
}

func (f *function) newMapHeader(t types.Type) *ir.Value {
	m := f.slot(f.mapHeaderType(), "this "+typeName(t))
	f.clear(f.mapHeaderType(), m)
	return m
}

// lookUp lowers m[k], with or without the second result.
func (f *function) lookUp(instr *ssa.Lookup) value {
	if standIn, isRefused := f.needsHeap(instr.Type()); isRefused {
		return standIn
	}
	t, m := f.mapType(instr.X.Type()), f.scalar(instr.X)
	n := f.callOnKey(f.findFunc(t), m, f.value(instr.Index))
	found := f.isNotZero(n)
	v := f.If(found,
		func() value { return f.load(t.Elem(), f.inEntry(t, m, n, t.layout.Value.Offset)) },
		func() value { return f.zero(t.Elem()) },
	)
	if instr.CommaOk {
		return append(v, found)
	}
	return v
}

// updateMap lowers m[k] = v. As in Go, it stores the key even if an equal one is there, which shows with +0 and -0.
func (f *function) updateMap(instr *ssa.MapUpdate) {
	if _, isRefused := f.needsHeap(nil); isRefused {
		return
	}
	t, m, key := f.mapType(instr.Map.Type()), f.scalar(instr.Map), f.value(instr.Key)
	f.checkThat(f.isNotZero(m), nilMapText)
	defer f.changingMap()()
	n := f.callOnKey(f.insertFunc(t), m, key)
	f.store(t.Key(), f.inEntry(t, m, n, t.layout.Key.Offset), key)
	f.store(t.Elem(), f.inEntry(t, m, n, t.layout.Value.Offset), f.value(instr.Value))
}

const nilMapText = "assignment to entry in nil map"

// changingMap marks the instructions that are built until done is called, so that a refusal can point at them.
func (f *function) changingMap() (done func()) {
	outer := f.Loc
	origin := &ir.Origin{Name: "map", Pos: outer.Pos, Hidden: true, ChangesMap: true}
	f.Loc = &ir.Loc{Origin: origin, Pos: outer.Pos, InlinedAt: outer}
	return func() { f.Loc = outer }
}

// mapBuiltin lowers len, delete and clear.
func (f *function) mapBuiltin(name string, site *ssa.CallCommon, args []value) value {
	if standIn, isRefused := f.needsHeap(site.Signature().Results()); isRefused {
		return standIn
	}
	t, m := f.mapType(site.Args[0].Type()), args[0].scalar()
	if name == "len" {
		return f.callRuntime("MapLen", m)
	}
	defer f.changingMap()()
	if name == "clear" {
		return f.callRuntime("MapClear", m, f.Int64(t.layout.Stride))
	}
	return f.callRuntime("MapRemove", m, f.Int64(t.layout.Stride), f.callOnKey(f.findFunc(t), m, args[1]))
}

// startMapRange returns an iterator: the map, the number of its last entry, and the address of that of the current one.
func (f *function) startMapRange(instr *ssa.Range) value {
	if _, isRefused := f.needsHeap(nil); isRefused {
		return nil
	}
	m := f.scalar(instr.X)
	position := f.slot(numberType, "the position in this map")
	f.Store(position, f.Const(ir.I32, 0))
	return value{m, f.callRuntime("MapLast", m).scalar(), position}
}

// nextEntry advances such an iterator. It returns ok, the key and the value.
func (f *function) nextEntry(instr *ssa.Next) value {
	t := f.mapType(instr.Iter.(*ssa.Range).X.Type())
	if standIn, isRefused := f.needsHeap(t.trip()); isRefused {
		return standIn
	}
	iterator := f.value(instr.Iter)
	m, last, position := iterator[0], iterator[1], iterator[2]
	n := f.callRuntime("MapAfter", m, f.Int64(t.layout.Stride), f.Load(ir.I32, position), last).scalar()
	f.Store(position, n)

	// A part that the loop does not use has no valid type in go/ssa, and is not worth a copy.
	ok, used := f.isNotZero(n), instr.Type().(*types.Tuple)
	trip := value{ok}
	for i, offset := range []int64{t.layout.Key.Offset, t.layout.Value.Offset} {
		part := t.trip().At(1 + i).Type()
		zero := func() value { return f.zero(part) }
		if used.At(1+i).Type() == types.Typ[types.Invalid] {
			trip = append(trip, zero()...)
			continue
		}
		trip = append(trip, f.If(ok, func() value { return f.load(part, f.inEntry(t, m, n, offset)) }, zero)...)
	}
	return trip
}

// partOfTrip returns one part of what [function.nextEntry] has given.
func (f *function) partOfTrip(next *ssa.Next, i int) value {
	t := f.mapType(next.Iter.(*ssa.Range).X.Type())
	return f.split(f.value(next), tupleTypes(t.trip()))[i]
}

// cloneMap expands maps.Clone, which Go leaves to its runtime.
func (f *function) cloneMap(c *call) value {
	if standIn, isRefused := f.needsHeap(c.resultType()); isRefused {
		return standIn
	}
	t, m := f.mapType(c.paramType(0)), c.args[0].scalar()
	clone := func() value {
		copied := f.newMapHeader(c.paramType(0))
		f.callRuntime("MapCloned", copied, m, f.copyEntries(t, m, f.callRuntime("MapCap", m).scalar()))
		return value{copied}
	}
	return f.If(f.isNotZero(m), clone, func() value { return f.zero(c.paramType(0)) })
}
