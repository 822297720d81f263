package lower

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/abi/hashmap"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// numberType is that of the number of an entry, of a hash, and of the mask for addresses.
var numberType = types.Type(types.Typ[types.Uint32])

// mapTables holds what the maps of one module share.
type mapTables struct {
	mapTypes    typeutil.Map // of *mapType
	addressMask *ir.Global   // see [function.currentAddressMask]
}

// mapType is a type of map, with those of its functions that have been declared.
type mapType struct {
	*types.Map
	layout       *hashmap.Layout
	find, insert *ir.Func
}

func (l *lowerer) mapType(t types.Type) *mapType {
	t = t.Underlying()
	known, _ := l.mapTypes.At(t).(*mapType)
	if known == nil {
		known = &mapType{Map: t.(*types.Map), layout: abi.MapLayout(gotypes.TypeOf(t))}
		l.mapTypes.Set(t, known)
	}
	return known
}

// trip returns the types of what each trip of a range loop gets.
func (t *mapType) trip() *types.Tuple {
	part := func(t types.Type) *types.Var { return types.NewVar(token.NoPos, nil, "", t) }
	return types.NewTuple(part(boolType), part(t.Key()), part(t.Elem()))
}

func (l *lowerer) mapHeaderType() types.Type {
	return elemOf(l.prog.Runtime("MapLen").Signature.Params().At(0).Type())
}

// inEntry returns the address at some offset of entry n.
func (f *function) inEntry(t *mapType, m, n *ir.Value, offset int64) *ir.Value {
	return f.Offset(f.callRuntime("MapEntryAt", m, f.Int64(t.layout.Stride), n).scalar(), offset)
}

func (f *function) callOnKey(fn *ir.Func, m *ir.Value, key value) *ir.Value {
	return f.Call(fn, slices.Concat(value{m}, key)...)[0]
}

// keyFunc declares a function that takes a map and a key, and returns the number of an entry.
func (l *lowerer) keyFunc(name string, t *mapType, body func(f *function, m *ir.Value, key value) *ir.Value) *ir.Func {
	params, results := []types.Type{t.Map, t.Key()}, []types.Type{numberType}
	return l.helper(name+"."+typeName(t.Map), params, results, func(f *function, args []value) value {
		return value{body(f, args[0].scalar(), args[1])}
	})
}

// findFunc returns the function that gives the entry of a key, or 0. The map may be nil.
func (l *lowerer) findFunc(t *mapType) *ir.Func {
	if t.find == nil {
		t.find = l.keyFunc("find", t, func(f *function, m *ir.Value, key value) *ir.Value {
			isEmpty := f.isZero(f.callRuntime("MapLen", m).scalar())
			f.returnIfFound(t, m, key, f.hashKey(t, m, key, isEmpty))
			return f.Const(ir.I32, 0)
		})
	}
	return t.find
}

// insertFunc returns the function that gives the entry of a key, and takes a new one if there is none.
func (l *lowerer) insertFunc(t *mapType) *ir.Func {
	if t.insert == nil {
		t.insert = l.keyFunc("insert", t, func(f *function, m *ir.Value, key value) *ir.Value {
			hash := f.hashKey(t, m, key, f.Bool(false))
			f.returnIfFound(t, m, key, hash)
			f.makeRoom(t, m)
			if hashmap.Has(t.layout.Parts, hashmap.Float, hashmap.Interface) {
				hash = f.Select(f.equal(t.Key(), key, key), hash, f.callRuntime("MapScatter", m).scalar())
			}
			return f.callRuntime("MapAdd", m, f.Int64(t.layout.Stride), hash).scalar()
		})
	}
	return t.insert
}

// returnIfFound goes through the key's bucket. If an entry has the key, the function returns its number.
func (f *function) returnIfFound(t *mapType, m *ir.Value, key value, hash *ir.Value) {
	stride, cursor := f.Int64(t.layout.Stride), f.temporary(numberType)
	f.Store(cursor, f.callRuntime("MapFirst", m, stride, hash).scalar())
	header, body, found, missing := f.NewBlock(), f.NewBlock(), f.NewBlock(), f.NewBlock()
	f.Jump(header)

	f.Block = header
	n := f.Load(ir.I32, cursor)
	f.Branch(f.isNotZero(n), body, missing)

	f.Block = body
	results := f.callRuntime("MapNext", m, stride, n, hash)
	next, isAlike := results[0], results[1]
	f.Store(cursor, next)
	isSame := f.and(isAlike, func() *ir.Value {
		return f.equal(t.Key(), key, f.part(t.Key(), f.inEntry(t, m, n, t.layout.Key.Offset)))
	})
	f.Branch(isSame, found, header)

	f.Block = found
	f.Return(n)
	f.Block = missing
}

// makeRoom lets a map grow if it is full.
func (f *function) makeRoom(t *mapType, m *ir.Value) {
	params := []types.Type{t.Map, numberType}
	grow := f.helper("grow."+typeName(t.Map), params, nil, func(f *function, args []value) value {
		m, capacity := args[0].scalar(), args[1].scalar()
		return f.callRuntime("MapMoved", m, f.Int64(t.layout.Stride), f.copyEntries(t, m, capacity), capacity)
	})
	grow.Inlining = ir.InlineNever // it seldom runs, and is larger than all the rest of an assignment

	capacity := f.callRuntime("MapGrowth", m).scalar()
	f.If(f.isNotZero(capacity), func() value { return f.Call(grow, m, capacity) }, func() value { return nil })
}

// copyEntries allocates that many entries, which start with a copy of all those of m.
func (f *function) copyEntries(t *mapType, m, capacity *ir.Value) *ir.Value {
	bytesOf := func(count *ir.Value) *ir.Value {
		return f.Binary(ir.OpMul, f.Resize(count, ir.I64, false), f.Int64(t.layout.Stride))
	}
	entries := f.allocate(bytesOf(capacity), "this "+typeName(t.Map))
	hasPointers := f.layout(t.Key()).pointers || f.layout(t.Elem()).pointers
	old := f.inEntry(t, m, f.Const(ir.I32, 1), 0)
	f.Move(entries, old, bytesOf(f.callRuntime("MapCap", m).scalar()), t.layout.Align, hasPointers)
	return entries
}
