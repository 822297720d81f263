package lower

import (
	"go/constant"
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

	// These are refusals until the initialisation code has run, whose results must be those that the host has.
	harmless        []*ir.Value // those of starts that are to go
	processorCounts []*ir.Value // those that are to become 1
}

const deadlockText = "all goroutines are asleep - deadlock!"

// goroutineStart is a go statement that has become a call, with the refusal that stands until it has been judged.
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

// joinedInstruction lowers one of [goroutines.joined]. A channel points to the number of tokens that it has room for.
func (f *function) joinedInstruction(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Go:
		f.startGoroutine(func() { f.call(&instr.Call, f.callOperands(&instr.Call)) })
	case *ssa.MakeChan:
		size, room := f.widened(instr.Size).Value, f.slot(intType, "this channel")
		f.checkThat(f.isNotNegative(size), "makechan: size out of range")
		f.Store(room, size)
		f.define(instr, value{room})
	case *ssa.Send: // no other goroutine is left to make room
		f.checkFatally(f.addTo(f.scalar(instr.Chan), f.Int64(-1)), deadlockText)
	case *ssa.UnOp:
		f.addTo(f.scalar(instr.X), f.Int64(1))
		f.define(instr, f.zero(instr.Type()))
	}
}

// addTo changes a counter, and returns the test that it is not negative.
func (f *function) addTo(counter, delta *ir.Value) *ir.Value {
	sum := f.Binary(ir.OpAdd, f.Load(ir.I64, counter), delta)
	f.Store(counter, sum)
	return f.isNotNegative(sum)
}

// directCall lowers one of [goroutines.direct]. The first word of a WaitGroup is its counter.
func (f *function) directCall(site *ssa.CallCommon, args []value) value {
	count := func(delta *ir.Value) {
		f.checkThat(f.addTo(args[0].scalar(), delta), "sync: negative WaitGroup counter")
	}
	switch calleeName(site) {
	case waitGroup + ".Add":
		count(args[1].scalar())
	case waitGroup + ".Done":
		count(f.Int64(-1))
	case waitGroup + ".Go":
		sig := site.Args[1].Type().Underlying().(*types.Signature)
		f.startGoroutine(func() { f.callFuncValue(sig, args[1].scalar(), nil) })
	case waitGroup + ".Wait":
		if !f.panicking { // then the goroutine that has panicked is the news
			f.checkFatally(f.isZero(f.Load(ir.I64, args[0].scalar())), deadlockText)
		}
	default:
		refusal := &ir.Refusal{Reason: calleeName(site) + " needs the Go runtime", Advice: hostAdvice}
		count := f.Emit(ir.OpUnsupported, ir.I64, ir.Details{Aux: refusal})
		f.processorCounts = append(f.processorCounts, count)
		return value{count}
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

// judgeGoroutines finds the goroutines that a call can stand for. That leaves those which might
// wait by a lock or an atomic, and those whose panics a caller could recover, as Go would not let it.
func (l *lowerer) judgeGoroutines() {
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
		switch {
		case catchable[start.refusal.Block.Func]:
			start.refusal.Refusal().Reason += ", if a caller may recover"
		case slices.ContainsFunc(start.call.Callees(), mayWait):
			start.refusal.Refusal().Reason += ", if the goroutine uses locks or atomics"
		default:
			l.harmless = append(l.harmless, start.refusal)
		}
	}
}

// allowGoroutines takes back the refusals that were only for the initialisation code.
func (l *lowerer) allowGoroutines() {
	for _, refusal := range l.harmless {
		b := refusal.Block
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return v == refusal })
	}
	for _, count := range l.processorCounts {
		f := count.Block.Func
		count.ReplaceWith(f.Int64(1))
		f.Commit()
	}
}
