package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This file holds the reasons to unroll a loop completely. libNVVM would unroll many of these too, but too late for
// the passes that deal with checks.

// UnrollAsAsked unrolls completely each loop whose //weft:unroll asks for a copy of every trip, if their number is
// known. Other counts are left to libNVVM.
//
//	//weft:unroll           →    hash = mix(hash, x[0])
//	for i := range 3 {           hash = mix(hash, x[1])
//	    hash = mix(hash, x[i])   hash = mix(hash, x[2])
//	}
func UnrollAsAsked(f *ir.Func, clean func(*ir.Func)) {
	asks := func(b *ir.Block) bool { return b.UnrollAll || b.Unroll > 1 }
	if !slices.ContainsFunc(f.Blocks, asks) {
		return
	}
	unrollCompletely(f, clean, func(l countedLoop, _ []countedLoop) bool {
		return l.Header.UnrollAll || int64(l.Header.Unroll) >= l.trips
	})
}

const (
	maxLocalsSize = 8000 // the instructions that the copies of a loop over a local array may have together
	fewTrips      = 32   // a loop with more is unrolled only if its array is then sure to leave memory
	maxIndexDepth = 4    // the instructions between a counter and an index that follows from it
	// maxRegisterArray is the bytes of the largest array for which that is so. It takes half of a thread's registers.
	maxRegisterArray = 512
)

// UnrollOverLocals unrolls completely each loop with few trips whose counter indexes a local array. Registers cannot
// be indexed, so until then the array lives in slow local memory.
//
//	for i := range 3 {      →    sum[0] += x
//	    sum[i] += x              sum[1] += x
//	}                            sum[2] += x
func UnrollOverLocals(f *ir.Func, clean func(*ir.Func)) {
	if !f.Contains(indexesLocal) {
		return
	}
	unrollCompletely(f, clean, freesLocalArray)
}

func freesLocalArray(l countedLoop, all []countedLoop) bool {
	if l.Header.Unroll != 0 || l.unrolledSize() > maxLocalsSize {
		return false
	}
	var staying map[*ir.Value]bool
	if l.trips > fewTrips {
		staying = arraysThatStay(l.Header.Func, all)
	}
	return l.Contains(func(v *ir.Value) bool {
		return indexesLocal(v) && l.followsCounter(v.Args[1], maxIndexDepth) && !staying[v.Root()]
	})
}

// indexesLocal reports whether v is an address in local memory that depends on an index.
func indexesLocal(v *ir.Value) bool {
	return v.Op == ir.OpOffset && !v.Args[1].IsConst() && v.Root().Op == ir.OpAlloca
}

// followsCounter reports whether v is computed, in at most depth steps, from a value that the loop carries.
func (l simpleLoop) followsCounter(v *ir.Value, depth int) bool {
	if v.Op == ir.OpPhi {
		return v.Block == l.Header
	}
	return v.IsPure() && depth > 0 &&
		slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return l.followsCounter(a, depth-1) })
}

// arraysThatStay returns the allocas that no unrolling moves to registers: they are too large for that, or one of
// their indices depends on more than the counters of these loops.
func arraysThatStay(f *ir.Func, loops []countedLoop) map[*ir.Value]bool {
	isCounter := map[*ir.Value]bool{}
	for _, l := range loops {
		entry, back := l.edges()
		for _, phi := range l.Header.Phis() {
			first := phi.Args[entry]
			_, steps := evaluateAt(phi.Args[back], phi, first.Bits)
			isCounter[phi] = first.IsConst() && steps && l.unrolledSize() <= maxLocalsSize
		}
	}
	var becomesConstant func(v *ir.Value, depth int) bool
	becomesConstant = func(v *ir.Value, depth int) bool {
		if v.IsConst() || isCounter[v] {
			return true
		}
		staysVariable := func(a *ir.Value) bool { return !becomesConstant(a, depth-1) }
		return depth > 0 && v.IsPure() && len(v.Args) > 0 && !slices.ContainsFunc(v.Args, staysVariable)
	}

	staying := map[*ir.Value]bool{}
	for v := range f.Values {
		if !indexesLocal(v) {
			continue
		}
		if array := v.Root(); array.Slot().Size > maxRegisterArray || !becomesConstant(v.Args[1], maxIndexDepth) {
			staying[array] = true
		}
	}
	return staying
}

// UnrollShortLoops unrolls completely each loop of a few trips that checks and loads, so that [MergeChecks] can test
// all its indices at once. They need not move by a fixed step, as they must for [VersionLoops].
//
//	for i := range 2 {            →    check id%8 < len(x)
//	    check (id+i)%8 < len(x)        sum += x[id%8]
//	    sum += x[(id+i)%8]             check (id+1)%8 < len(x)
//	}                                  sum += x[(id+1)%8]
func UnrollShortLoops(f *ir.Func, clean func(*ir.Func)) {
	if !f.Contains(isCheck) || len(analysis.Loops(f, f.Dominators())) == 0 {
		return
	}
	unrollCompletely(f, clean, gainsByMerging)
}

const (
	maxWindowTrips = 9
	maxWindowSize  = 400 // of the copies together
)

// UnrollWindows unrolls completely each loop of a few trips that only loads and computes, as one over the neighbours of
// a cell does. The later passes then know each offset, and can bundle what is left.
//
//	for dx := -1; dx <= 1; dx++ {    →    sum += row[x-1]
//	    sum += row[x+dx]                  sum += row[x]
//	}                                     sum += row[x+1]
func UnrollWindows(f *ir.Func, clean func(*ir.Func)) {
	if len(analysis.Loops(f, f.Dominators())) == 0 {
		return
	}
	loadsArgument := func(v *ir.Value) bool { return isLoad(v) && v.Args[0].Root().Op == ir.OpParam }
	unrollCompletely(f, clean, func(l countedLoop, _ []countedLoop) bool {
		isSmall := l.trips <= maxWindowTrips && l.unrolledSize() <= maxWindowSize && !l.Nested
		return isSmall && l.Header.Unroll == 0 && l.Contains(loadsArgument) && !l.Contains((*ir.Value).HasEffect)
	})
}

func gainsByMerging(l countedLoop, all []countedLoop) bool {
	if l.Header.Unroll != 0 || !l.isShort() || !isStraight(l.Loop) || !l.hasOnlyMergeableChecks() {
		return false
	}
	// Versioning needs fewer tests. But in a nest, as over 3×3 pixels, it makes them for each row, and the loads of
	// one row would wait for those of the last.
	surrounds := func(outer countedLoop) bool { return outer != l && outer.Has(l.Header) && outer.isShort() }
	return !l.checksAreAffine() || slices.ContainsFunc(all, surrounds)
}

// isShort reports whether one merged test can cover all the loop's trips.
func (l countedLoop) isShort() bool {
	var checks int64
	for v := range l.Values {
		if isCheck(v) {
			checks++
		}
	}
	return l.trips*checks <= maxMergedIndices && l.unrolledSize() <= maxMerged
}

// checksAreAffine reports whether [VersionLoops] could test all of them before the loop. It leaves unused values in
// the preheader.
func (l simpleLoop) checksAreAffine() bool {
	e := newEvolution(l)
	return !l.Contains(func(v *ir.Value) bool {
		if !isCheck(v) || l.Invariant(v.Args[0]) {
			return false
		}
		cond := v.Args[0]
		if !cond.Op.IsIntCompare() {
			return true
		}
		_, _, isAffine := e.sides(cond.Op, cond.Args[0], cond.Args[1])
		return !isAffine
	})
}

func isCheck(v *ir.Value) bool { return v.Op == ir.OpCheck }

func isLoad(v *ir.Value) bool { return v.Op == ir.OpLoad }

// hasOnlyMergeableChecks reports whether the loop has loads, and checks that wait for none of them.
func (l simpleLoop) hasOnlyMergeableChecks() bool {
	waits := map[*ir.Value]bool{}
	// The second round sees what a phi takes from the trip before.
	for range 2 {
		for v := range l.Values {
			waits[v] = isLoad(v) || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return waits[a] })
		}
	}
	splitsRun := func(v *ir.Value) bool {
		return isCheck(v) && waits[v.Args[0]] || v.Op != ir.OpPhi && !mayBeCopied(v)
	}
	return l.Contains(isCheck) && l.Contains(isLoad) && !l.Contains(splitsRun)
}
