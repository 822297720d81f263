package lower

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// A GPU has no reflection, but the compiler knows every type that an interface can hold. So the little that packages
// errors and sort want of reflection is a dispatch on the type (dynamic.go). This file expands the functions that
// package standin declares for that, and format.go those for package fmt.

// typeCase builds the answer of a dispatch for an interface that holds a t and has that data. For a nil interface, t
// is nil.
type typeCase func(f *function, t types.Type, data *ir.Value, args []value) value

// byType returns the expansion of a function whose answer depends on the dynamic type of its argument number subject.
// The cases get the other arguments. Only the types that applies accepts get one of their own: the rest count as nil.
func byType(subject int, applies func(types.Type) bool, answer typeCase) expansion {
	return func(f *function, c *call) value {
		params := slices.Delete(paramTypes(c.fn.Signature), subject, subject+1)
		others := slices.Delete(slices.Clone(c.args), subject, subject+1)
		q := f.typeQuery(qualifiedName(c.fn), params, tupleTypes(c.fn.Signature.Results()), applies, answer)
		x := c.args[subject]
		return f.ask(q, x.key(), append(value{x.data()}, slices.Concat(others...)...)...)
	}
}

// typeQuery returns the dispatch of that name, which takes the data of an interface and then params.
func (l *lowerer) typeQuery(
	name string, params, results []types.Type, applies func(types.Type) bool, answer typeCase,
) *query {
	caseFor := func(t types.Type) *ir.Func {
		return l.helper(name, afterPointer(params), results, func(f *function, args []value) value {
			return answer(f, t, args[0].scalar(), args[1:])
		})
	}
	return l.query(name, anyType, afterPointer(params), results, func(q *query) {
		q.Default = caseFor(nil)
		q.forType = func(t types.Type) *ir.Func {
			if !applies(t) {
				return nil
			}
			return caseFor(t)
		}
	})
}

func isAnyType(types.Type) bool { return true }

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// typeQuestions holds the methods of reflect.Type that the standard library may call on the result of TypeOf.
var typeQuestions = map[string]typeCase{
	"String": (*function).typeText,
	"Comparable": func(f *function, t types.Type, _ *ir.Value, _ []value) value {
		return value{f.Bool(t != nil && types.Comparable(t))}
	},
	"Kind": func(f *function, t types.Type, _ *ir.Value, _ []value) value {
		if t == nil {
			return value{f.Int64(0)}
		}
		return value{f.Int64(int64(kindOf(t)))}
	},
}

// isAskedType reports whether v is the inner call of "reflect.TypeOf(x).Kind()", or of another of typeQuestions.
// Its result is then x itself.
func (f *function) isAskedType(v ssa.Value) bool {
	inner, ok := v.(*ssa.Call)
	if !ok || !f.Heap || inner.Call.StaticCallee() == nil {
		return false
	}
	name := qualifiedName(inner.Call.StaticCallee())
	if name != "reflect.TypeOf" && name != "internal/reflectlite.TypeOf" {
		return false
	}
	caller := packageOf(f.fn).Path()
	outer, ok := soleUser(inner, inner.Block()).(*ssa.Call)
	return ok && (caller == "errors" || caller == "fmt") &&
		outer.Call.Value == v && typeQuestions[outer.Call.Method.Name()] != nil
}

// askType lowers the outer call of those two.
func (f *function) askType(method *types.Func, x value) value {
	results := tupleTypes(method.Signature().Results())
	q := f.typeQuery("Type."+method.Name(), nil, results, isAnyType, typeQuestions[method.Name()])
	f.checkNotNil(x.key())
	return f.ask(q, x.key(), x.data())
}

// sliceLength is a case of reflectlite.length.
func (f *function) sliceLength(t types.Type, data *ir.Value, _ []value) value {
	if t == nil {
		f.panicText("sort: the argument is not a slice")
		return nil
	}
	return value{f.unbox(t, data).length()}
}

// swapElements is a case of reflectlite.swap.
func (f *function) swapElements(t types.Type, data *ir.Value, indices []value) value {
	if t == nil {
		return nil
	}
	f.writtenThrough = append(f.writtenThrough, t)
	elem := elemOf(t)
	start := f.unbox(t, data).start()
	p := f.Index(start, indices[0].scalar(), f.layout(elem).size)
	q := f.Index(start, indices[1].scalar(), f.layout(elem).size)
	x, y := f.load(elem, p), f.load(elem, q)
	f.store(elem, p, y)
	f.store(elem, q, x)
	return nil
}

// takesErrors reports whether t is a pointer that errors.As accepts.
func takesErrors(t types.Type) bool {
	return isPointer(t) && (types.IsInterface(elemOf(t)) || implements(elemOf(t), errorType))
}

// isErrorTarget is a case of errors.isTarget.
func (f *function) isErrorTarget(t types.Type, data *ir.Value, _ []value) value {
	if t == nil {
		return value{f.Bool(false), f.Bool(false)}
	}
	return value{f.isNotZero(data), f.Bool(takesErrors(t))}
}

// assignError is a case of errors.assign.
func (f *function) assignError(t types.Type, target *ir.Value, args []value) value {
	if t == nil {
		return value{f.Bool(false)}
	}
	f.writtenThrough = append(f.writtenThrough, t)
	wanted, err := elemOf(t), args[0]
	fits := f.holds(err.key(), wanted)
	f.When(fits, func() {
		if types.IsInterface(wanted) {
			f.store(wanted, target, err)
		} else {
			f.store(wanted, target, f.unbox(wanted, err.data()))
		}
	})
	return value{fits}
}
