package lower

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file recognises the functions of goroutine.go. Such a function
//
//   - has a WaitGroup of its own, which it waits for and hands to no other code;
//   - starts goroutines by the group's Go, or by go statements whose function literals use the group;
//   - may limit how many run at once, by a channel of its own that gets a token for each and gives it back.
//
// Any other use of a channel or a WaitGroup is refused where it stands.

const waitGroup = "sync.WaitGroup"

// forkJoin is what such a function and its literals do that needs a scheduler.
type forkJoin struct {
	fn     *ssa.Function
	instrs []ssa.Instruction
}

// forkJoinOf reports whether fn is such a function.
func forkJoinOf(fn *ssa.Function) (found forkJoin, ok bool) {
	found.fn = fn
	for instr := range instructionsOf(fn) {
		if group, isAlloc := instr.(*ssa.Alloc); isAlloc && elemOf(group.Type()).String() == waitGroup {
			ok = found.addGroup(group) || ok
		}
	}
	if !ok {
		return found, false
	}
	for instr := range instructionsOf(fn) {
		if limit, isChannel := instr.(*ssa.MakeChan); isChannel {
			found.addLimit(limit)
		}
	}
	return found, true
}

// addGroup adds the calls of a WaitGroup's methods, and the go statements that it waits for, if those are all its uses.
func (j *forkJoin) addGroup(group *ssa.Alloc) bool {
	uses, isPrivate := privateUses(group)
	var starts []ssa.Instruction
	waits := false
	uses = slices.DeleteFunc(uses, j.isZeroing)
	for _, use := range uses {
		call, isCall := use.(ssa.CallInstruction)
		if !isCall || isGo(use) {
			return false
		}
		switch calleeName(call.Common()) {
		case waitGroup + ".Wait":
			if use.Parent() != j.fn {
				return false
			}
			waits = true
		case waitGroup + ".Done":
			if start := startOf(use.Parent(), j.fn); start != nil && endsGoroutine(use, start) {
				starts = append(starts, start)
			}
		case waitGroup + ".Add", waitGroup + ".Go":
		default:
			return false
		}
	}
	if !isPrivate || !waits {
		return false
	}
	j.instrs = slices.Concat(j.instrs, uses, starts)
	return true
}

// isZeroing reports whether a use is that in "wg := sync.WaitGroup{}".
func (j *forkJoin) isZeroing(use ssa.Instruction) bool {
	store, isStore := use.(*ssa.Store)
	if !isStore {
		return false
	}
	_, isZero := store.Val.(*ssa.Const)
	return isZero && store.Parent() == j.fn
}

// endsGoroutine reports whether a call is deferred, or is the last before a return, in each literal up to a goroutine's.
// One that went on after its Done might never end, though the function that waits for it does.
func endsGoroutine(call, start ssa.Instruction) bool {
	isCall := func(instr ssa.Instruction) bool {
		_, ok := instr.(ssa.CallInstruction)
		return ok
	}
	for ; call != start; call = callerOf(call.Parent()) {
		_, isDeferred := call.(*ssa.Defer)
		_, returns := lastInstruction(call.Block()).(*ssa.Return)
		if !isDeferred && (!returns || slices.ContainsFunc(instructionsAfter(call), isCall)) {
			return false
		}
	}
	return true
}

// addLimit adds the uses of a channel, if each goroutine takes out the one token that was put in for it.
func (j *forkJoin) addLimit(limit *ssa.MakeChan) {
	uses, isPrivate := privateUses(limit)
	isToken := types.Identical(elemOf(limit.Type()).Underlying(), types.NewStruct(nil, nil))
	if !isPrivate || !isToken || len(uses) != 2 {
		return
	}
	if _, isSend := uses[0].(*ssa.Send); !isSend {
		slices.Reverse(uses)
	}
	send, isSend := uses[0].(*ssa.Send)
	receive, isReceive := uses[1].(*ssa.UnOp)
	if !isSend || !isReceive || receive.Op != token.ARROW || receive.CommaOk {
		return
	}

	start := startOf(receive.Parent(), j.fn)
	if start == nil || !slices.Contains(j.instrs, start) || !runsOnceAtMost(receive, start.Parent()) {
		return
	}
	sentBefore := slices.Contains(instructionsAfter(send), start)
	isGoroutine := callerOf(send.Parent()) == start
	sentWithin := isGoroutine && !inLoop(send.Block()) && comesBefore(send, placeIn(send.Parent(), receive))
	if sentBefore || sentWithin {
		j.instrs = append(j.instrs, limit, send, receive)
	}
}

// privateUses returns the instructions that use v, also by way of a variable that holds nothing else, and within the
// literals that capture it or take it as an argument. It reports false if v may get anywhere else by such a way.
func privateUses(v ssa.Value) (uses []ssa.Instruction, isPrivate bool) {
	isPrivate = true
	for _, user := range throughLiterals(v, &isPrivate) {
		store, isStore := user.(*ssa.Store)
		if !isStore || store.Addr == v {
			uses = append(uses, user)
			continue
		}
		variable, isLocal := store.Addr.(*ssa.Alloc)
		if !isLocal || !types.Identical(store.Val.Type(), v.Type()) || inLoop(store.Block()) {
			return nil, false
		}
		for _, access := range throughLiterals(variable, &isPrivate) {
			if isLoad(access) && follows(access, store) {
				more, ok := privateUses(access.(ssa.Value))
				uses, isPrivate = append(uses, more...), isPrivate && ok
			} else if access != user {
				return nil, false
			}
		}
	}
	return uses, isPrivate
}

// follows reports whether an instruction, which may be in a literal, runs only after another.
func follows(instr, earlier ssa.Instruction) bool {
	return comesBefore(earlier, placeIn(earlier.Parent(), instr))
}

// throughLiterals returns the users of v, and in the place of a literal that gets it, the users there. It clears
// isPrivate if such a literal is used as a value, and so could run at any time.
func throughLiterals(v ssa.Value, isPrivate *bool) (found []ssa.Instruction) {
	enter := func(literal *ssa.Function, given []ssa.Value, inside func(i int) ssa.Value) {
		*isPrivate = *isPrivate && callerOf(literal) != nil
		for i, each := range given {
			if each == v {
				found = append(found, throughLiterals(inside(i), isPrivate)...)
			}
		}
	}
	for _, user := range users(v) {
		closure, isClosure := user.(*ssa.MakeClosure)
		call, isCall := user.(ssa.CallInstruction)
		switch {
		case isClosure:
			literal := closure.Fn.(*ssa.Function)
			enter(literal, closure.Bindings, func(i int) ssa.Value { return literal.FreeVars[i] })
		case isCall && call.Common().StaticCallee() != nil && call.Common().StaticCallee().Parent() != nil:
			literal := call.Common().StaticCallee()
			enter(literal, call.Common().Args, func(i int) ssa.Value { return literal.Params[i] })
		default:
			found = append(found, user)
		}
	}
	return found
}

// callerOf returns the one instruction that runs a function literal: a call, a go or defer statement, or a WaitGroup's
// Go. It is nil if fn is no literal, or has any other use.
func callerOf(fn *ssa.Function) ssa.Instruction {
	if fn.Parent() == nil {
		return nil
	}
	var literal ssa.Value = fn
	all := users(fn)
	if len(all) == 1 {
		if closure, isClosure := all[0].(*ssa.MakeClosure); isClosure {
			literal, all = closure, users(closure)
		}
	}
	if len(all) != 1 {
		return nil
	}
	call, isCall := all[0].(ssa.CallInstruction)
	if !isCall || call.Parent() != fn.Parent() {
		return nil
	}
	isCallee := call.Common().Value == literal && !slices.Contains(call.Common().Args, literal)
	if !isCallee && calleeName(call.Common()) != waitGroup+".Go" {
		return nil
	}
	return call
}

// startOf returns the instruction that starts the goroutine in which a literal of outer runs, or nil if none does.
func startOf(literal, outer *ssa.Function) ssa.Instruction {
	for ; literal != outer; literal = literal.Parent() {
		caller := callerOf(literal)
		if caller == nil || isGo(caller) || calleeName(caller.(ssa.CallInstruction).Common()) == waitGroup+".Go" {
			return caller
		}
	}
	return nil
}

// placeIn returns the instruction of fn that leads to instr, which may be in one of its literals. That may be nil.
func placeIn(fn *ssa.Function, instr ssa.Instruction) ssa.Instruction {
	for instr != nil && instr.Parent() != fn {
		instr = callerOf(instr.Parent())
	}
	return instr
}

// runsOnceAtMost reports whether there is no loop around instr, in any of the literals between it and outer.
func runsOnceAtMost(instr ssa.Instruction, outer *ssa.Function) bool {
	for ; instr.Parent() != outer; instr = callerOf(instr.Parent()) {
		if inLoop(instr.Block()) {
			return false
		}
	}
	return true
}

// comesBefore reports whether a is on every path to b, which is in the same function, or nil.
func comesBefore(a, b ssa.Instruction) bool {
	if b == nil || a.Block() == b.Block() {
		return slices.Contains(instructionsAfter(a), b)
	}
	return a.Block().Dominates(b.Block())
}

func isGo(instr ssa.Instruction) bool {
	_, ok := instr.(*ssa.Go)
	return ok
}

// calleeName returns the [qualifiedName] of the function that a call names, or "".
func calleeName(site *ssa.CallCommon) string {
	if fn, isNamed := site.Value.(*ssa.Function); isNamed {
		return qualifiedName(fn)
	}
	return ""
}
