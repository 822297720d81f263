package lower

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This file makes the catchable copies that recover.go describes. Each takes three more parameters, one for each marker
// that is an address. It has no checks, so no pass can move a failure across an effect.
//
//	check ok i n "index..."    →    if !ok { Raise(unwinding, site, "index...", i, n); unwind }
//
//	call g x                   →    v1 = call g' x unwinding trace nil catches
//	                                if failed v1 { NoteCall(unwinding, trace, site); unwind }
//
// The ordinary copy of a function that may recover is then only the way in:
//
//	func f(x):
//	    v1 = call f' x (new Unwinding) (new Trace) nil catches
//	    if failed v1 { report the panic; unwind }

// declareRecovery declares the functions of package devrt that the copies call. They are made when no more can be
// lowered.
func (l *lowerer) declareRecovery() {
	if !l.recovers {
		return
	}
	for _, name := range []string{"Raise", "NoteCall", "Unrecovered", "ReportPanic"} {
		l.runtime(name)
	}
}

// callerOfStringers is where fmt calls a value's own methods. On the host it recovers their panics itself, so a kernel
// must not get to: it calls the ordinary copies, whose panics end the thread.
const callerOfStringers = "(*fmt.pp).putByMethod"

// copier holds the copy of each function and dispatch. An entry is made before the copy is filled, which ends
// recursion.
type copier struct {
	*lowerer
	copies     map[*ir.Func]*ir.Func
	dispatches map[*ir.Dispatch]*ir.Dispatch
	safe       map[*ir.Func]bool
}

// makeCatchable makes the copies, and leaves no marker in any function.
func (l *lowerer) makeCatchable() {
	if !l.recovers {
		return
	}
	c := copier{
		lowerer:    l,
		copies:     map[*ir.Func]*ir.Func{},
		dispatches: map[*ir.Dispatch]*ir.Dispatch{},
		safe:       map[*ir.Func]bool{},
	}
	recovering := slices.DeleteFunc(slices.Clone(l.all), func(f *ir.Func) bool { return !l.mayRecover(f) })
	for _, f := range recovering {
		c.function(f)
	}
	for _, f := range l.all {
		l.resolveMarkers(f, make(value, numMarkers))
	}
	report := l.reporter()
	for _, f := range recovering {
		l.enterCatchable(f, c.copies[f], report)
	}
}

// mayRecover reports whether one of f's deferred calls may recover a panic.
func (l *lowerer) mayRecover(f *ir.Func) bool {
	takesOffer := func(v *ir.Value) bool {
		m, ok := l.markerOf(v)
		return ok && m == offerMarker
	}
	var work []*ir.Func
	for v := range f.Values {
		if l.offers[v] != nil {
			work = append(work, v.Callees()...)
		}
	}
	for seen := map[*ir.Func]bool{}; len(work) > 0; work = work[1:] {
		callee := work[0]
		if seen[callee] {
			continue
		}
		seen[callee] = true
		if callee.Contains(takesOffer) {
			return true
		}
		if !l.written[callee] {
			for v := range callee.Values {
				work = append(work, v.Callees()...)
			}
		}
	}
	return false
}

// resolveMarkers gives each marker in f its value, which is zero where values has nil, and drops what cannot run then.
func (l *lowerer) resolveMarkers(f *ir.Func, values value) {
	for v := range f.Values {
		if m, ok := l.markerOf(v); ok && values[m] != nil {
			v.ReplaceWith(values[m])
		} else if ok {
			v.ReplaceWith(f.Const(v.Type, 0))
		}
	}
	f.Commit()
	for _, b := range f.Blocks {
		if b.Exit == ir.Branch && b.Args[0].IsConst() {
			b.KeepSucc(int(1 - b.Args[0].Bits))
		}
	}
	f.Prune()
}

// isSafe reports whether f is a part of Weft that cannot panic, and so needs no copy.
func (c copier) isSafe(f *ir.Func) bool {
	needsCopy := func(f *ir.Func) bool {
		unwinds := slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool { return b.Exit == ir.Unwind })
		return !f.Origin.Hidden || unwinds || f.Contains(func(v *ir.Value) bool { return v.Op == ir.OpCheck })
	}
	safe, known := c.safe[f]
	if !known {
		safe = !needsCopy(f) && !slices.ContainsFunc(ir.Reachable(f), needsCopy)
		c.safe[f] = safe
	}
	return safe
}

// function returns the catchable copy of f.
func (c copier) function(f *ir.Func) *ir.Func {
	if f == nil || c.copies[f] != nil {
		return c.copies[f]
	}
	out := ir.NewFunc(f.Name, f.Origin, nil, f.Results)
	out.Inlining, out.Catchable = f.Inlining, true
	c.copies[f] = out

	blocks := ir.NewCopier(out)
	for _, p := range f.Params {
		blocks.Values[p] = out.AddParam(p.Type)
		blocks.Values[p].Details = p.Details
	}
	unwinding, trace, offer := out.AddParam(ir.Ptr), out.AddParam(ir.Ptr), out.AddParam(ir.Ptr)
	out.Blocks = nil // the copy of f's entry takes the place of the empty one
	blocks.Copy(f.Blocks)

	// Only a function that is called directly by a panic may recover it. As in Go, wrappers do not count.
	offers := map[*ir.Value]*ir.Value{}
	for v := range f.Values {
		switch {
		case c.offers[v] != nil:
			offers[blocks.Values[v]] = blocks.Values[c.offers[v]]
		case v.IsCall() && c.written[f]:
			offers[blocks.Values[v]] = out.Const(ir.Ptr, 0)
		case v.IsCall():
			offers[blocks.Values[v]] = offer
		}
	}

	c.resolveMarkers(out, value{unwinding, trace, offer, out.Bool(true)})
	out.Rewrite(func(at *ir.Builder, v *ir.Value) {
		switch {
		case v.Op == ir.OpCheck || v.Op == ir.OpRecord:
			c.raise(at, v, unwinding)
		case f.Name == callerOfStringers:
			at.Append(v)
		case v.Op == ir.OpDispatch || v.Op == ir.OpCall && !c.isSafe(v.Callee()):
			c.call(at, v, unwinding, trace, offers[v])
		default:
			at.Append(v)
		}
	})
	out.Prune()
	return out
}

func (c copier) dispatch(d *ir.Dispatch) *ir.Dispatch {
	if c.dispatches[d] == nil {
		out := &ir.Dispatch{Results: d.Results}
		c.dispatches[d] = out
		for _, each := range d.Cases {
			out.Cases = append(out.Cases, ir.Case{Key: each.Key, Func: c.function(each.Func)})
		}
		out.Default = c.function(d.Default)
	}
	return c.dispatches[d]
}

// raise appends what takes the place of a check or a record.
func (c copier) raise(at *ir.Builder, v, unwinding *ir.Value) {
	message := *v.Message()
	switch {
	case isFatal(&message):
		message.OwnFrame = true
		v.Aux = &message
		at.Append(v)
	case v.Op == ir.OpRecord:
		c.raiseText(at, unwinding, message, v.Args)
	default:
		onFailure(at, at.Not(v.Args[0]), true, func() { c.raiseText(at, unwinding, message, v.Args[1:]) })
	}
}

// call appends a call or a dispatch, and makes it lead to catchable copies.
func (c copier) call(at *ir.Builder, call, unwinding, trace, offer *ir.Value) {
	if call.Op == ir.OpCall {
		call.Aux = c.function(call.Callee())
	} else {
		call.Aux = c.dispatch(call.Dispatch())
	}
	call.Args = append(call.Args, unwinding, trace, offer)
	at.Append(call)
	if call.Loc.Origin.Hidden {
		return
	}

	leaves := !call.Catches // otherwise the code after it goes to the deferred calls
	call.Catches = true
	onFailure(at, at.Unary(ir.OpFailed, ir.Bool, call), leaves, func() {
		at.Call(c.runtime("NoteCall"), unwinding, trace, at.Site(&ir.Message{OwnFrame: true}))
	})
}

// onFailure builds a body that runs if failed holds. After it, the panic leaves the function if leaves is set.
func onFailure(at *ir.Builder, failed *ir.Value, leaves bool, body func()) {
	cold, next := at.NewBlock(), at.NewBlock()
	at.Branch(failed, cold, next)
	at.Block = cold
	body()
	if leaves {
		at.End(ir.Unwind, nil)
	} else {
		at.Jump(next)
	}
	at.Block = next
}

// reporter returns the function that takes a trace and the results of devrt.Unrecovered, and panics in the ordinary
// way. It is not inlined, so the calls around it are added to the stack like those that any panic leaves.
func (l *lowerer) reporter() *ir.Func {
	params := append([]ir.Type{ir.Ptr}, l.runtime("Unrecovered").Results...)
	f := ir.NewFunc("unrecovered", &ir.Origin{Name: "unrecovered", Hidden: true, EndsWaits: true}, params, nil)
	f.Inlining = ir.InlineNever

	at := ir.At(f.Blocks[0], f.StartLoc())
	reportPanic := l.runtime("ReportPanic")
	at.Call(reportPanic, f.Params[:len(reportPanic.Params)]...)
	if x := value(f.Params[len(reportPanic.Params):]); l.reportValue != nil {
		at.When(at.Binary(ir.OpNe, x.key(), at.Int64(0)), func() { at.Call(l.reportValue, x...) })
	}
	at.End(ir.Unwind, nil)
	f.Prune()
	return f
}

// enterCatchable replaces the body of f by a call of its catchable copy.
func (l *lowerer) enterCatchable(f, catchable, report *ir.Func) {
	f.Origin = &ir.Origin{Name: f.Origin.Name, Pos: f.Origin.Pos, Hidden: true}
	f.Inlining = ir.InlineAlways
	f.Blocks = nil
	at := &function{lowerer: l, Builder: ir.At(f.NewBlock(), f.StartLoc())}

	t := l.runtimeType("Unwinding")
	unwinding, trace := at.slot(t, "this function's panic"), at.slot(l.runtimeType("Trace"), "this panic's stack")
	at.clear(t, unwinding)
	args := slices.Concat(f.Params, value{unwinding, trace, f.Const(ir.Ptr, 0)})
	call := at.Emit(ir.OpCall, ir.Void, ir.Details{Aux: catchable, Catches: true}, args...)
	results := at.ResultsOf(call)
	onFailure(at.Builder, at.Unary(ir.OpFailed, ir.Bool, call), true, func() {
		at.Call(report, append(value{trace}, at.callRuntime("Unrecovered", unwinding)...)...)
	})
	at.Return(results...)
	f.Prune()
}
