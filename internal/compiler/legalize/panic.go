package legalize

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// ExpandPanics turns panics into ordinary control flow. Nothing traps, since that would ruin the CUDA context.
// A thread records the number of the site and its operands for the host, and then returns. A function that can
// panic gets one more result, which says that it did. A kernel just ends.
//
//	func f() i64:                 →    func f() (i64, bool):
//	    check ok i n "index..."            branch ok passed failed
//	    v1 = call g                    passed:
//	    return v1                          v1, panicked = call g
//	                                       if panicked { RecordFrame(site 1); jump leave }
//	                                       return v1, false
//	                                   failed:
//	                                       RecordPanic(site 0, i, n); jump leave
//	                                   leave:
//	                                       return 0, true
//
// It returns the sites, by their numbers.
func ExpandPanics(m *ir.Module) []record.Site {
	funcs := m.Funcs()
	e := &panicExpander{runtime: m.Runtime, panicking: analysis.Panicking(funcs)}
	for _, f := range funcs {
		if e.returnsStatus(f) {
			f.Results = append(slices.Clone(f.Results), ir.Bool)
		}
	}
	for _, f := range funcs {
		e.expand(f)
		// A kernel that makes no call needs fewer registers.
		f.InlineCalls(func(call *ir.Value) bool {
			if f == m.Entry && m.IsOfTiles() {
				return slices.Contains(m.Runtime.Funcs(), call.Callee())
			}
			return call.Callee() == m.Runtime.Panicked || call.Callee() == m.Runtime.RecordLastPanic
		})
	}
	return e.sites
}

type panicExpander struct {
	runtime   ir.Runtime
	panicking analysis.FuncSet
	sites     []record.Site

	// These two blocks belong to the function at hand. All its checks share them, to keep the code small.
	failed *ir.Block // records a panic, whose site and operands its phis take
	leave  *ir.Block // returns after a panic
}

func (e *panicExpander) returnsStatus(f *ir.Func) bool { return e.panicking[f] && f.Kernel == nil }

func (e *panicExpander) expand(f *ir.Func) {
	recordPanic := e.runtime.RecordPanic
	if f.Kernel != nil && !f.Contains(mayFollowPanic) {
		recordPanic = e.runtime.RecordLastPanic
	}

	body, loc := slices.Clone(f.Blocks), f.StartLoc()
	e.failed, e.leave = f.NewBlock(), f.NewBlock()
	e.failed.Cold, e.leave.Cold = true, true
	for _, param := range recordPanic.Params {
		e.failed.NewPhi(param.Type, loc)
	}
	for _, b := range body {
		e.expandBlock(b)
	}

	at := ir.At(e.failed, loc)
	at.Call(recordPanic, e.failed.Phis()...)
	at.Jump(e.leave)
	ir.At(e.leave, loc).Return(e.resultsAfterPanic(f)...)
	f.Commit()
	f.Prune()
}

func (e *panicExpander) resultsAfterPanic(f *ir.Func) []*ir.Value {
	var results []*ir.Value
	for _, t := range f.Results {
		results = append(results, f.Const(t, 0))
	}
	if e.returnsStatus(f) {
		results[len(results)-1] = f.Bool(true)
	}
	return results
}

func (e *panicExpander) expandBlock(b *ir.Block) {
	last := lastBeforeUnwinding(b)
	switch {
	case b.Exit == ir.Unwind:
		ir.At(b, b.Loc).Jump(e.leave)
	case b.Exit == ir.Return && e.returnsStatus(b.Func):
		b.Args = append(b.Args, b.Func.Bool(false))
	}

	b.Rewrite(func(at *ir.Builder, v *ir.Value) {
		switch {
		case v.Op == ir.OpCheck:
			e.passToFailed(e.recordArgs(at, v, v.Args[1:]))
			passed := at.NewBlock()
			at.Branch(v.Args[0], passed, e.failed)
			at.Block = passed
		case v.Op == ir.OpRecord && v == last:
			e.passToFailed(e.recordArgs(at, v, v.Args))
			at.Jump(e.failed)
			at.Block = at.NewBlock() // which takes the old exit, and is never reached
		case v.Op == ir.OpRecord: // the thread goes on, to record values or to run deferred calls
			at.Call(e.runtime.RecordPanic, e.recordArgs(at, v, v.Args)...)
		case v.Op == ir.OpSite:
			v.ReplaceWith(e.newSite(at, v.Message(), v.Loc))
		case v.Op == ir.OpFailed:
			v.ReplaceWith(e.status(at, v.Args[0]))
		case v.Op == ir.OpCall:
			e.expandCall(at, v)
		default:
			at.Append(v)
		}
	})
}

// newSite returns the number under which the host will find a message and its Go stack.
func (e *panicExpander) newSite(at *ir.Builder, message *ir.Message, loc *ir.Loc) *ir.Value {
	if message.OwnFrame {
		loc = &ir.Loc{Origin: loc.Origin, Pos: loc.Pos}
	}
	site := record.Site{Message: message.Message}
	for _, f := range loc.Frames() {
		site.Frames = append(site.Frames, record.Frame{Function: f.Function, File: f.File, Line: f.Line})
	}
	e.sites = append(e.sites, site)
	return at.Const(ir.I32, int64(len(e.sites)-1))
}

// recordArgs returns the arguments of RecordPanic for a check or a record: the site, and two operands or zeros.
func (e *panicExpander) recordArgs(at *ir.Builder, v *ir.Value, operands []*ir.Value) []*ir.Value {
	args := []*ir.Value{e.newSite(at, v.Message(), v.Loc), at.Int64(0), at.Int64(0)}
	copy(args[1:], operands)
	return args
}

// passToFailed gives the phis of the shared block their values for the edge that is added next.
func (e *panicExpander) passToFailed(args []*ir.Value) {
	for i, phi := range e.failed.Phis() {
		phi.Args = append(phi.Args, args[i])
	}
}

// status returns whether a call has panicked.
func (e *panicExpander) status(at *ir.Builder, call *ir.Value) *ir.Value {
	if !e.panicking[call.Callee()] {
		return at.Bool(false)
	}
	return at.Result(call, len(call.Callee().Results)-1)
}

// expandCall adds the call to the panic's stack if the callee has panicked, and passes the panic on.
func (e *panicExpander) expandCall(at *ir.Builder, call *ir.Value) {
	caught := call.Catches
	call.Catches = false
	at.Append(call)
	if !e.panicking[call.Callee()] {
		return
	}

	panicked, returned := at.NewBlock(), at.NewBlock()
	panicked.Cold = true
	at.Branch(e.status(at, call), panicked, returned)

	at.Block = panicked
	if len(call.Loc.Frames()) > 0 && !call.Callee().Catchable {
		at.Call(e.runtime.RecordFrame, e.newSite(at, new(ir.Message), call.Loc))
	}
	if caught { // the code after the call asks for the status itself
		at.Jump(returned)
	} else {
		at.Jump(e.leave)
	}
	at.Block = returned
}

// lastBeforeUnwinding returns the last instruction of b if a panic then leaves the function, and otherwise nil.
func lastBeforeUnwinding(b *ir.Block) *ir.Value {
	if b.Exit != ir.Unwind || len(b.Values) == 0 {
		return nil
	}
	return b.Values[len(b.Values)-1]
}

// mayFollowPanic reports whether the thread may go on after a panic at v, as it does to run deferred calls.
// It may then panic a second time.
func mayFollowPanic(v *ir.Value) bool {
	return v.Catches || v.Op == ir.OpRecord && v != lastBeforeUnwinding(v.Block)
}
