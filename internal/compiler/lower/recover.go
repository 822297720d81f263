package lower

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// An ordinary panic claims the launch's report at once, and the passes take it that a failed check ends the thread.
// Neither will do for a panic that may be recovered. So a function that may recover, and all that it calls, get a
// second, catchable copy, in which a panic is plain stores and branches. Package devrt has what is stored, and
// catchable.go makes the copies. All other code stays as fast as it was.
//
// Both copies come from one lowering. Where they must differ, that loads from a [marker], and each copy puts its own
// value in the place of the load.

// noRecover is the reason for refusing recover. The front end then tries again with a heap.
const noRecover = "recover keeps the values of panics" + noHeap

// recovery holds what a module needs if it has a call of recover.
type recovery struct {
	recovers    bool // this attempt prepares for that; otherwise the code is as if there were no such function
	metRecover  bool
	markers     [numMarkers]ir.Global
	all         []*ir.Func              // every function that has been declared
	written     map[*ir.Func]bool       // those that stand in the source, unlike wrappers
	offers      map[*ir.Value]*ir.Value // for each deferred call that a panic makes, the address of its devrt.Pending
	reportValue *ir.Func                // adds an interface to the panic just recorded; nil if no panic has a value
}

// marker stands for something that only a catchable copy has. In the other it is false or nil.
type marker int

const (
	unwindingMarker marker = iota // the *devrt.Unwinding
	traceMarker                   // the *devrt.Trace
	offerMarker                   // the *devrt.Pending that recover may take in this call, or nil
	catchableMarker               // true
	numMarkers
)

func (f *function) marked(m marker) *ir.Value {
	if m == catchableMarker {
		return f.Load(ir.Bool, f.Addr(&f.markers[m]))
	}
	return f.Load(ir.Ptr, f.Addr(&f.markers[m]))
}

// markerOf reports whether v is the load of a marker, and returns that.
func (l *lowerer) markerOf(v *ir.Value) (marker, bool) {
	if v.Op == ir.OpLoad && v.Args[0].Op == ir.OpGlobal {
		for m := range numMarkers {
			if v.Args[0].Global() == &l.markers[m] {
				return m, true
			}
		}
	}
	return 0, false
}

// ifCatchable builds code for the catchable copy only. That may end its block.
func (f *function) ifCatchable(body func()) {
	if !f.recovers {
		return
	}
	f.When(f.marked(catchableMarker), func() {
		body()
		if !f.isOpen() {
			f.continueUnreachable()
		}
	})
}

// recover lowers a call of the built-in function.
func (f *function) recover() value {
	f.metRecover = true
	if !f.recovers {
		return f.refuse(anyType, "", "%s", noRecover)
	}
	return f.callRuntime("Recover", f.marked(offerMarker))
}

// missedRecover reports whether this attempt must be made again, prepared for recover.
func (l *lowerer) missedRecover() bool { return l.Heap && l.metRecover && !l.recovers }

func isRefusedRecover(v *ir.Value) bool { return v.Refusal() != nil && v.Refusal().Reason == noRecover }

// isRecover reports whether a call is of the built-in function.
func isRecover(site *ssa.CallCommon) bool {
	builtin, ok := site.Value.(*ssa.Builtin)
	return ok && builtin.Name() == "recover"
}

// raiseValue is the catchable part of a panic with the interface x, which is not nil.
func (f *function) raiseValue(x value, message ir.Message) {
	if f.reportValue == nil {
		f.reportValue = f.helper("report", []types.Type{anyType}, nil, func(f *function, args []value) value {
			f.ask(f.panicQuery(), args[0].key(), args[0].data())
			return nil
		})
	}
	message.OwnFrame = true
	f.callRuntime("RaiseValue", f.marked(unwindingMarker), f.Site(&message), x.key(), x.data())
	f.End(ir.Unwind, nil)
}

// preparePending gives a function that defers the place for its panic.
func (f *function) preparePending() {
	if f.recovers {
		t := f.runtimeType("Pending")
		f.caught = f.slot(t, "this function's panic")
		f.clear(t, f.caught)
	}
}

// catchPanic starts a handler. As in Go, a fatal failure makes no deferred calls.
func (f *function) catchPanic() {
	f.ifCatchable(func() {
		caught := f.callRuntime("Catch", f.marked(unwindingMarker), f.marked(traceMarker), f.caught).scalar()
		f.When(f.Not(caught), func() {
			f.End(ir.Unwind, nil)
			f.continueUnreachable()
		})
	})
}

// offerPanic lets the function that is called in these blocks recover the pending panic.
func (f *function) offerPanic(blocks []*ir.Block) {
	for _, b := range blocks {
		for _, v := range b.Values {
			if v.IsCall() {
				f.offers[v] = f.caught
			}
		}
	}
}

// returnIfRecovered follows the last handler. The function returns what its results hold by then.
func (f *function) returnIfRecovered() {
	f.ifCatchable(func() {
		goesOn := f.callRuntime("Resume", f.marked(unwindingMarker), f.caught).scalar()
		f.When(f.Not(goesOn), func() {
			f.returnResults()
			f.continueUnreachable()
		})
	})
}

// runtimeType returns the type of package devrt that has this name.
func (l *lowerer) runtimeType(name string) types.Type {
	return l.prog.Runtime("Recover").Pkg.Type(name).Type()
}

// raiseText starts the panic of a check or of a record, whose message is m.
func (l *lowerer) raiseText(at *ir.Builder, unwinding *ir.Value, m ir.Message, operands []*ir.Value) {
	constant := func(s string) value { return stringValue(at.Addr(l.stringData(s)), at.Int64(int64(len(s)))) }
	operands = slices.Concat(operands, value{at.Int64(0), at.Int64(0)})[:2]

	kind, text := recoveredAs(m)
	chosen := constant(text)
	if m.Negative != "" {
		isNegative := at.Binary(ir.OpSLt, operands[0], at.Int64(0))
		for i, scalar := range constant(negativeText(m)) {
			chosen[i] = at.Select(isNegative, scalar, chosen[i])
		}
	}
	m.OwnFrame = true
	args := value{unwinding, at.Const(ir.I32, int64(kind)), at.Site(&m)}
	at.Call(l.runtime("Raise"), slices.Concat(args, chosen, operands)...)
}
