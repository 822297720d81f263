package lower

import (
	"bytes"
	"go/types"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/abi/hashmap"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// A key is hashed by the parts that package abi lists for its type. A launch does the same for the host's maps.

// hasher builds the code that hashes one key.
type hasher struct {
	*function
	mask    *ir.Value // the bits of an address that count
	isEmpty *ir.Value // the key is looked for in an empty map, for which Go words its panic differently
}

// hashKey returns the hash that a key has in m, which may be nil.
func (f *function) hashKey(t *mapType, m *ir.Value, key value, isEmpty *ir.Value) *ir.Value {
	h := hasher{function: f, mask: f.callRuntime("MapAddressMask", m).scalar(), isEmpty: isEmpty}
	return f.callRuntime("MapHash", h.mixParts(f.Int64(0), t.layout.Parts, f.inMemory(t.Key(), key))).scalar()
}

// mixParts adds to a hash the parts of the value at p.
func (h hasher) mixParts(sum *ir.Value, parts []hashmap.Part, p *ir.Value) *ir.Value {
	for _, part := range parts {
		sum = h.mixPart(sum, part, h.Offset(p, part.Offset))
	}
	return sum
}

func (h hasher) mixPart(sum *ir.Value, part hashmap.Part, p *ir.Value) *ir.Value {
	var word *ir.Value
	switch part.Kind {
	case hashmap.Bits:
		word = h.Load(ir.IntType(part.Size), p)
	case hashmap.Address:
		address := h.Unary(ir.OpPtrToInt, ir.I64, h.Load(ir.Ptr, p))
		word = h.Binary(ir.OpAnd, h.Resize(address, ir.I32, false), h.mask)
	case hashmap.Float:
		x := h.Load(floatType(part.Size), p)
		if x.Type != ir.F64 {
			x = h.Unary(ir.OpFConv, ir.F64, x)
		}
		return h.callRuntime("MapMixFloat", sum, x).scalar()
	case hashmap.String:
		s := h.part(stringType, p)
		return h.callRuntime("MapMixString", sum, s.start(), s.length()).scalar()
	case hashmap.Interface:
		x := h.part(anyType, p)
		return h.ask(h.hashQuery(), x.key(), x.data(), sum, h.mask, h.isEmpty).scalar()
	case hashmap.Array:
		return h.fold(h.Int64(part.Len), sum, func(i, sum *ir.Value) *ir.Value {
			return h.mixParts(sum, part.Parts, h.Index(p, i, part.Size))
		})
	}
	return h.callRuntime("MapMixWord", sum, h.Resize(word, ir.I64, false)).scalar()
}

// hashQuery returns the dispatch that adds the value in an interface to a hash. It panics if Go cannot compare that.
func (l *lowerer) hashQuery() *query {
	params, results := []types.Type{rawPointer, wordType, numberType, boolType}, []types.Type{wordType}
	target := func(t types.Type) *ir.Func {
		return l.helper("hash."+typeName(t), params, results, func(f *function, args []value) value {
			data, sum := args[0].scalar(), args[1].scalar()
			h := hasher{function: f, mask: args[2].scalar(), isEmpty: args[3].scalar()}
			if !types.Comparable(t) {
				f.checkThat(f.Not(h.isEmpty), "hash of unhashable type: "+runtimeText(t))
				f.panicText("hash of unhashable type " + runtimeText(t))
				return nil
			}
			if f.heldDirectly(t) {
				data = f.inMemory(t, value{data})
			} else {
				h.mask = f.Const(ir.I32, 0)
			}
			return value{h.mixParts(sum, abi.KeyParts(gotypes.TypeOf(t)), data)}
		})
	}
	return l.query("hash", anyType, params, results, func(q *query) {
		q.forType = target
		q.Default = l.helper("hash", params, results, func(_ *function, args []value) value { return args[1] })
	})
}

// currentAddressMask returns the [hashmap.MapHeader.AddressMask] for a new map. One function may run both in the
// compiler and on the device, so it reads that from a global, which is 0 until [lowerer.startHashingAddresses].
func (f *function) currentAddressMask(t *mapType) *ir.Value {
	if !hashmap.Has(t.layout.Parts, hashmap.Address, hashmap.Interface) {
		return f.Const(ir.I32, 0)
	}
	if f.addressMask == nil {
		size := ir.I32.Size()
		f.addressMask = &ir.Global{Name: "addressMask", Size: size, Align: size, Data: make([]byte, size)}
	}
	return f.Load(ir.I32, f.Addr(f.addressMask))
}

// startHashingAddresses comes when no more code will run in the compiler.
func (l *lowerer) startHashingAddresses() {
	if l.addressMask != nil {
		l.addressMask.Data = bytes.Repeat([]byte{0xff}, len(l.addressMask.Data))
	}
}
