package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This file unrolls loops completely, for the passes in unrollall.go.
//
// It puts as many copies of the body before the loop as it expects trips. Each keeps its tests, so the code is right
// even if that number is not. Cleaning then folds the tests, and drops the loop.

// maxPeeledDepth is that of loops within loops, each level of which takes a round.
const maxPeeledDepth = 8

// countedLoop is a loop whose trips are known.
type countedLoop struct {
	simpleLoop
	trips int64
}

// unrolledSize is the instructions that the copies have together.
func (l countedLoop) unrolledSize() int64 { return l.trips * int64(l.Size()) }

// unrollChoice reports whether to unroll l, which is one of all the counted loops of its function.
type unrollChoice func(l countedLoop, all []countedLoop) bool

// unrollCompletely unrolls the chosen loops from the inside out, and cleans f after each level.
func unrollCompletely(f *ir.Func, clean func(*ir.Func), isWanted unrollChoice) {
	for range maxPeeledDepth {
		unrolled := unrollInnermost(f, isWanted)
		clean(f)
		if !unrolled {
			return
		}
	}
}

// unrollInnermost unrolls the chosen loops that hold no other such loop. It reports whether there were any.
func unrollInnermost(f *ir.Func, isWanted unrollChoice) bool {
	loops, dom := simpleLoops(f)
	var counted []countedLoop
	for _, l := range slices.Backward(loops) {
		if trips := constantTrips(l.Loop, dom); 0 < trips && trips < manyTrips {
			counted = append(counted, countedLoop{simpleLoop: l, trips: trips})
		}
	}

	room := int64(fullCaller - f.Size())
	copied := regions{}
	var chosen []countedLoop
	for _, l := range counted {
		if l.unrolledSize() <= room && !slices.ContainsFunc(l.Blocks, copied.has) && isWanted(l, counted) {
			room -= l.unrolledSize()
			copied.add(l.Blocks...)
			chosen = append(chosen, l)
		}
	}

	demote(f, copied)
	for _, l := range chosen {
		l.Header.Unroll = 0 // what was asked of the loop is not asked of its copies
		l.Header.UnrollAll = false
		for range l.trips + 1 { // a loop that tests first needs one more copy to leave, or it would itself be reached
			l.peel()
		}
	}
	return len(chosen) > 0
}

// peel puts a copy of one trip between the preheader and the loop, whose values must have been demoted.
func (l simpleLoop) peel() *ir.Copier {
	before := l.preheader()
	entry, back := l.edges()
	copier := l.copy()
	head, tail := copier.Blocks[l.Header], copier.Blocks[l.latch()]

	before.Succs[slices.Index(before.Succs, l.Header)] = head
	head.Preds = []*ir.Block{before}
	tail.Succs[slices.Index(tail.Succs, head)] = l.Header
	l.Header.Preds[entry] = tail

	// The copy starts with what the loop started with, and the loop with what the copy would have carried back.
	for i, phi := range head.Phis() {
		l.Header.Values[i].Args[entry] = phi.Args[back]
		phi.Args = []*ir.Value{phi.Args[entry]}
	}
	return copier
}
