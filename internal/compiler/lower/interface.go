package lower

import (
	"go/types"
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// An interface is the key of its dynamic type, and a pointer, its data. If the dynamic value is one pointer, the data
// is that value. Otherwise it points to a copy, the box, which lies in the frame and never changes.
//
//	var s Shape = Circle{r}    →    box = alloca
//	                                store box r
//	                                s is (the key of Circle, box)
//
//	s.Area()                   →    check key != 0
//	                                dispatch key data

// heldDirectly reports whether the data of an interface is the t itself, and not the address of a box.
func (l *lowerer) heldDirectly(t types.Type) bool {
	// A struct that ends in an empty field is padded, and so Go boxes it.
	return l.layout(t).size == ir.Ptr.Size() && slices.Equal(l.scalars(t), []ir.Type{ir.Ptr})
}

// makeInterface returns an interface that holds x, which is a t. It notes that interfaces can hold that type.
func (f *function) makeInterface(t types.Type, x value) value {
	t = types.Default(t)
	f.noteBoxed(t)

	key := f.Int64(f.typeKey(t))
	switch {
	case f.heldDirectly(t):
		return interfaceValue(key, x.scalar())
	case len(x) == 0:
		return interfaceValue(key, f.emptyAddress())
	}
	box := f.slot(t, "the "+typeName(t)+" in this interface")
	box.Slot().Frozen = true
	f.store(t, box, x)
	return interfaceValue(key, box)
}

func (l *lowerer) noteBoxed(t types.Type) {
	if !containsType(l.boxed, t) {
		l.boxed = append(l.boxed, t)
	}
}

// unbox returns the value in an interface whose dynamic type is known to be t.
func (f *function) unbox(t types.Type, data *ir.Value) value {
	if f.heldDirectly(t) {
		return value{data}
	}
	return f.load(t, data)
}

// invoke calls a method of x, which is an interface of type iface.
func (f *function) invoke(iface types.Type, method *types.Func, x value, args []value) value {
	targets := f.methodQuery(iface, method)
	f.checkNotNil(x.key())
	return f.ask(targets, x.key(), append(value{x.data()}, slices.Concat(args...)...)...)
}

// methodQuery returns the dispatch over that method of all types that implement iface. Each case takes the data of the
// interface and then the arguments, and unboxes the receiver.
func (l *lowerer) methodQuery(iface types.Type, method *types.Func) *query {
	params := afterPointer(tupleTypes(method.Signature().Params()))
	results := tupleTypes(method.Signature().Results())
	target := func(t types.Type) *ir.Func {
		if !implements(t, iface) {
			return nil
		}
		fn := l.prog.LookupMethod(t, method.Pkg(), method.Name())
		l.unseen[fn] = true
		l.methodsCalled[l.typeKey(t)] = append(l.methodsCalled[l.typeKey(t)], fn)
		return l.helper(fn.String()+".call", params, results, func(f *function, args []value) value {
			receiver := f.unbox(t, args[0].scalar())
			return f.callFunction(fn, append([]value{receiver}, args[1:]...))
		})
	}
	return l.query("method "+method.Id(), iface, params, results, func(q *query) { q.forType = target })
}

// equalInterfaces builds x == y. "Two interface values are equal if they have identical dynamic types and equal dynamic
// values or if both have value nil."
func (f *function) equalInterfaces(x, y value) *ir.Value {
	equalValues := f.equalityQuery()
	sameType := f.Binary(ir.OpEq, x.key(), y.key())
	return f.and(sameType, func() *ir.Value {
		return f.ask(equalValues, x.key(), x.data(), y.data()).scalar()
	})
}

// equalityQuery returns the dispatch that takes the data of two interfaces with the same dynamic type, and tells
// whether they are equal. It panics if Go cannot compare values of that type, such as slices.
func (l *lowerer) equalityQuery() *query {
	params := []types.Type{rawPointer, rawPointer}
	results := []types.Type{boolType}
	target := func(t types.Type) *ir.Func {
		return l.helper("equal."+typeName(t), params, results, func(f *function, args []value) value {
			if !types.Comparable(t) {
				f.panicText("comparing uncomparable type " + runtimeText(t))
				return nil
			}
			// Boxes never change. Copies of large ones would soon fill the stack, as comparing nested interfaces recurses.
			if l.Heap && l.layout(t).indirect {
				return value{f.equal(t, args[0], args[1])}
			}
			x := f.unbox(t, args[0].scalar())
			y := f.unbox(t, args[1].scalar())
			return value{f.equal(t, x, y)}
		})
	}
	return l.query("equal", anyType, params, results, func(q *query) {
		q.forType = target
		q.Default = l.fixedAnswer("equal", params, true) // both are nil
	})
}

// fixedAnswer declares a function that ignores its parameters and returns answer.
func (l *lowerer) fixedAnswer(name string, params []types.Type, answer bool) *ir.Func {
	return l.helper(name, params, []types.Type{boolType}, func(f *function, _ []value) value {
		return value{f.Bool(answer)}
	})
}
