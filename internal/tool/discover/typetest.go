package discover

// A function such as algo.MatMul takes operands of any type, and has kernels for each that it supports:
//
//	if isArrayOf[gpu.Float16](a) { ... launch productKernel[gpu.Float16] ... }
//
// To compile them all would take an hour. So the walk enters a side of such a branch only once it has found a value
// that takes it.

import (
	"errors"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// isTypeTest reports whether a call is of one of algo's functions that take an interface, and report whether it passes
// any of their type assertions.
func isTypeTest(call *ssa.CallCommon) bool {
	callee := call.StaticCallee()
	if callee == nil || callee.Object() == nil || packagePath(callee) != algoPath {
		return false
	}
	name := callee.Object().Name()
	return name == "holds" || name == "isArrayOf"
}

// whenReached calls visit once all tests of types that stand before a block can lead to it. Without any, that is now.
func (fl *flow) whenReached(block *ssa.BasicBlock, in *frame, visit func()) {
	if packagePath(in.fn) != algoPath {
		visit()
		return
	}
	for ; block != nil; block = block.Idom() {
		if len(block.Preds) != 1 {
			continue
		}
		before := block.Preds[0]
		branch, isBranch := before.Instrs[len(before.Instrs)-1].(*ssa.If)
		if !isBranch {
			continue
		}
		if test, ok := branch.Cond.(*ssa.Call); ok && isTypeTest(test.Common()) {
			outcome := block == before.Succs[0]
			fl.whenTestGives(site{CallInstruction: test, in: in}, outcome, func() { fl.whenReached(before, in, visit) })
			return
		}
	}
	visit()
}

// whenTestGives calls then once, when a test has a value for which it has that outcome.
// What source does not show is taken to fail.
func (fl *flow) whenTestGives(test site, outcome bool, then func()) {
	callee := test.Common().StaticCallee()
	if err := fl.prog.Body(callee); err != nil { // if it is merely not loaded, the next walk will have it
		return
	}
	var passing []types.Type
	for instr := range instructionsOf(callee) {
		if assertion, ok := instr.(*ssa.TypeAssert); ok {
			passing = append(passing, assertion.AssertedType)
		}
	}

	isDone := false
	fl.originSet(test.arguments()[0]).each(func(origin value) {
		box, isBox := origin.Value.(*ssa.MakeInterface)
		isHeld := func(t types.Type) bool { return types.Identical(t, box.X.Type()) }
		passes := isBox && slices.ContainsFunc(passing, isHeld)
		if passes == outcome && !isDone {
			isDone = true
			then()
		}
	})
}

// whyUntold returns an error if source does not show all the types that a test may meet.
func (f *finder) whyUntold(test site) error {
	origins := f.origins(test.arguments()[0])
	isUnknown := func(origin value) bool {
		_, isBox := origin.Value.(*ssa.MakeInterface)
		return !isBox && !isNil(origin)
	}
	if len(origins) > 0 && !slices.ContainsFunc(origins, isUnknown) {
		return nil
	}
	return errors.New("source does not show the types of its operands; assert them, as in a.(*weft.Buffer[float32])")
}
