package lower

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// typeAssert lowers x.(T) and "v, ok := x.(T)". go/ssa turns a type switch into a chain of the second form.
func (f *function) typeAssert(instr *ssa.TypeAssert) value {
	x := f.value(instr.X)
	target := instr.AssertedType
	ok := f.holds(x.key(), f.assertedType(target))

	// The data may be read only where ok holds. Otherwise it is nil, or points to something of another size.
	asserted := func() value {
		if types.IsInterface(target) {
			return x
		}
		return f.unbox(target, x.data())
	}
	if instr.CommaOk {
		v := f.If(ok, asserted, func() value { return f.zero(target) })
		return slices.Concat(v, value{ok})
	}

	f.When(f.Not(ok), func() {
		f.ask(f.failedAssertionQuery(instr.X.Type(), target), x.key())
		f.End(ir.Unreachable, nil) // every case panics
		f.continueUnreachable()
	})
	return asserted()
}

// holds builds the test of whether the type with that key is target, or if target is an interface, implements it.
func (f *function) holds(key *ir.Value, target types.Type) *ir.Value {
	if !types.IsInterface(target) {
		return f.Binary(ir.OpEq, key, f.Int64(f.typeKey(target)))
	}
	for _, t := range f.boxed {
		if key.Is(f.typeKey(t)) { // the dynamic type is known already
			return f.Bool(implements(t, target))
		}
	}
	return f.ask(f.implementsQuery(target), key).scalar()
}

// implementsQuery returns the dispatch that tells whether a type implements iface. A nil interface implements none.
func (l *lowerer) implementsQuery(iface types.Type) *query {
	return l.query("implements", iface, nil, []types.Type{boolType}, func(q *query) {
		yes := l.fixedAnswer("implements", nil, true)
		q.Default = l.fixedAnswer("implements", nil, false)
		q.forType = func(t types.Type) *ir.Func {
			if implements(t, iface) {
				return yes
			}
			return nil
		}
	})
}

// failedAssertionQuery returns the dispatch that panics because an interface of type from does not hold a target.
// The runtime's message names the dynamic type, so each type has a case, with the whole text as a constant.
func (l *lowerer) failedAssertionQuery(from, target types.Type) *query {
	// A query has one type for its subject, and this one depends on two.
	subject := types.NewTuple(types.NewParam(token.NoPos, nil, "", from), types.NewParam(token.NoPos, nil, "", target))

	return l.query("assertion", subject, nil, nil, func(q *query) {
		iface, toInterface := target.Underlying().(*types.Interface)
		if !toInterface {
			q.Default = l.assertionPanic("%s is nil, not %s", runtimeText(from), runtimeText(target))
			q.forType = func(t types.Type) *ir.Func {
				return l.assertionPanic("%s is %s, not %s%s",
					runtimeText(from), runtimeText(t), runtimeText(target), whyDistinct(t, target))
			}
			return
		}

		q.Default = l.assertionPanic("interface is nil, not %s", runtimeText(target))
		q.forType = func(t types.Type) *ir.Func {
			missing, _ := types.MissingMethod(t, iface, true)
			if missing == nil { // the assertion does not fail for this type
				return nil
			}
			return l.assertionPanic("%s is not %s: missing method %s", runtimeText(t), runtimeText(target), missing.Name())
		}
	})
}

// assertionPanic declares a function that panics with that reason for the failure of an assertion.
func (l *lowerer) assertionPanic(format string, args ...any) *ir.Func {
	return l.helper("assertion", nil, nil, func(f *function, _ []value) value {
		f.panicText(assertionText + fmt.Sprintf(format, args...))
		return nil
	})
}
