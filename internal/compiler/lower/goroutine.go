package lower

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Libraries spread large jobs over goroutines, and their users cannot take that out:
//
//	var wg sync.WaitGroup
//	for part := range runtime.NumCPU() {
//		wg.Add(1)
//		go func() { defer wg.Done(); work(part) }()
//	}
//	wg.Wait()
//
// To run each goroutine to its end at its go statement is one of the schedules that Go allows, so long as none has to
// wait. So that is what a GPU does, where forkjoin.go has found a function that only starts goroutines and waits for
// them. The thread is then a machine with one processor.

// goroutines holds what is known of such functions.
type goroutines struct {
	joined map[ssa.Instruction]bool // their go statements, and what they do with a limit
	direct map[*ssa.CallCommon]bool // their calls that would need the runtime
	starts []goroutineStart
}

// goroutineStart is a go statement that has become a call. It is refused until [lowerer.allowGoroutines] has seen it.
type goroutineStart struct{ refusal, call *ir.Value }

// findForkJoin notes the goroutines of f.fn that can run one after another.
func (f *function) findForkJoin() {
	if !f.Heap || !f.Origin.Library {
		return
	}
	found, ok := forkJoinOf(f.fn)
	if !ok {
		return
	}
	for _, instr := range found.instrs {
		if call, isCall := instr.(ssa.CallInstruction); isCall && !isGo(instr) {
			f.direct[call.Common()] = true
		} else {
			f.joined[instr] = true
		}
	}
	for instr := range instructionsOf(f.fn) {
		if call, isCall := instr.(*ssa.Call); isCall && countsProcessors(&call.Call) {
			f.direct[&call.Call] = true
		}
	}
}

// countsProcessors reports whether a call is runtime.NumCPU() or runtime.GOMAXPROCS(0).
func countsProcessors(site *ssa.CallCommon) bool {
	name := calleeName(site)
	if name != "runtime.GOMAXPROCS" {
		return name == "runtime.NumCPU"
	}
	limit, isConstant := site.Args[0].(*ssa.Const)
	return isConstant && constant.Sign(limit.Value) <= 0
}

// joinedInstruction lowers one of [goroutines.joined]. A limit on how many goroutines run at once has nothing to do.
func (f *function) joinedInstruction(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Go:
		f.startGoroutine(func() { f.call(&instr.Call, f.callOperands(&instr.Call)) })
	case *ssa.MakeChan:
		f.checkThat(f.isNotNegative(f.widened(instr.Size).Value), "makechan: size out of range")
		f.define(instr, f.zero(instr.Type()))
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			f.define(instr, f.zero(instr.Type()))
		}
	}
}

// directCall lowers one of [goroutines.direct]. The first word of a WaitGroup is its counter.
func (f *function) directCall(site *ssa.CallCommon, args []value) value {
	count := func(delta *ir.Value) {
		counter := args[0].scalar()
		sum := f.Binary(ir.OpAdd, f.Load(ir.I64, counter), delta)
		f.checkThat(f.isNotNegative(sum), "sync: negative WaitGroup counter")
		f.Store(counter, sum)
	}
	switch calleeName(site) {
	case waitGroup + ".Add":
		count(args[1].scalar())
	case waitGroup + ".Done":
		count(f.Int64(-1))
	case waitGroup + ".Go":
		sig := site.Args[1].Type().Underlying().(*types.Signature)
		f.startGoroutine(func() { f.callFuncValue(sig, args[1].scalar(), nil) })
	case waitGroup + ".Wait": // all have ended
	default:
		return value{f.Int64(1)}
	}
	return nil
}

// startGoroutine adds the call that a function emits, with a refusal before it.
func (f *function) startGoroutine(emitCall func()) {
	f.refuseGoroutine()
	refusal := f.Block.Values[len(f.Block.Values)-1]
	emitCall()
	for _, v := range slices.Backward(f.Block.Values) {
		if v.IsCall() {
			f.starts = append(f.starts, goroutineStart{refusal: refusal, call: v})
			return
		}
	}
}

func (f *function) refuseGoroutine() {
	f.refuse(nil, "each GPU thread already runs the kernel; launch more threads instead",
		"a go statement needs the Go scheduler")
}

// allowGoroutines takes back the refusals of the goroutines that a call can stand for. That leaves those which might
// wait by a lock or an atomic, and those whose panics a caller could recover, as Go would not let it.
func (l *lowerer) allowGoroutines() {
	if len(l.starts) == 0 {
		return
	}
	catchable := map[*ir.Func]bool{}
	for _, f := range l.all {
		if l.recovers && l.mayRecover(f) {
			for _, callee := range ir.Reachable(f) {
				catchable[callee] = true
			}
		}
	}
	cooperates := func(f *ir.Func) bool { return f.Contains((*ir.Value).Cooperates) }
	mayWait := func(f *ir.Func) bool { return slices.ContainsFunc(ir.Reachable(f), cooperates) }

	for _, start := range l.starts {
		b := start.refusal.Block
		switch {
		case catchable[b.Func]:
			start.refusal.Refusal().Reason += ", if a caller may recover"
		case slices.ContainsFunc(start.call.Callees(), mayWait):
			start.refusal.Refusal().Reason += ", if the goroutine uses locks or atomics"
		default:
			b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return v == start.refusal })
		}
	}
}
