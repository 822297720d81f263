package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This is the part of [VersionLoops] for an index that is loaded, and so cannot be tested before the loop. If the loop
// changes no memory, the fast copy can skip a load whose check fails, remember that, and leave the panic to a second
// run, of the original:
//
//	for j := range n {           →    allPassed := true
//	    check cols[j] < len(x)        for j := range n {
//	    sum += x[cols[j]]                 ok := cols[j] < len(x)
//	}                                     allPassed = allPassed && ok
//	                                      if ok { sum += x[cols[j]] }
//	                                  }
//	                                  if !allPassed { the loop as it was, from its start }
//
// The loop then has one way out, and libNVVM can start the loads of several trips at once. A later trip's loads are
// safe after a failure only because no check of theirs was deleted on its account: see [ProveWithinTrips].

// canRerun reports whether the loop has such checks, and can be run again from its start.
func (p *versioning) canRerun() bool {
	isUntested := func(v *ir.Value) bool { return v.Op == ir.OpCheck && !slices.Contains(p.tested, v) }
	return p.Contains(isUntested) && p.Contains(isLoad) && !p.Contains(writes) && p.survivesJunk()
}

// survivesJunk reports whether the loop can go on after a failure. Its values are then junk, which must not decide
// when it ends or what is divided by.
func (p *versioning) survivesJunk() bool {
	isOtherExit := func(b *ir.Block) bool { return b != p.test && p.Leaves(b) }
	harmsWithJunk := func(v *ir.Value) bool {
		return v.Op == ir.OpIntrinsic && !v.IsPure() || v.Op.IsDivision() && !movable(v)
	}
	return !slices.ContainsFunc(p.Blocks, isOtherExit) && !p.Contains(harmsWithJunk)
}

// newVariable returns memory that holds first when the copy starts. [Promote] then moves it to a register.
func (c fastCopy) newVariable(first *ir.Value) *ir.Value {
	at := ir.At(c.entry, c.loc)
	variable := at.Alloca(ir.Slot{Size: first.Type.Size(), Align: first.Type.Size()})
	at.Store(variable, first)
	return variable
}

// deferChecks changes the fast copy so, or as remember.go says. Slow leads to the original.
func (p *versioning) deferChecks(fast fastCopy, slow *ir.Block) {
	f := fast.To
	allPassed, mayLoad := fast.newVariable(f.Bool(true)), fast.newVariable(f.Bool(true))

	// Each trip starts afresh, so that it need not wait for the checks of the last. But if one hands the next
	// something that may become an index, that may be junk, and no load may follow a failure.
	if p.carriesIndex() {
		mayLoad = allPassed
	}

	// Each of the loop's own accesses now needs a flag.
	needs := map[*ir.Value]*ir.Value{}
	for v := range p.Values {
		switch {
		case isLoad(v):
			needs[fast.Values[v]] = mayLoad
		case isPlainWrite(v):
			needs[fast.Values[v]] = allPassed
		case isCheck(v) && v.Cover == ir.NotCovered:
			v.Cover = ir.Deferred
		}
	}
	if mayLoad != allPassed {
		ir.At(fast.latch.Block, fast.loc).Store(mayLoad, f.Bool(true))
	}

	test := fast.Blocks[p.test]
	exit := test.SplitEdge(1 - p.stay)
	at := ir.At(exit, test.Loc)
	if p.remembered != nil {
		p.rememberOperands(fast, allPassed, at)
	} else {
		done := f.NewBlock()
		exit.MoveExitTo(done)
		at.Branch(at.Load(ir.Bool, allPassed), done, slow)
	}

	skipped := p.skipShortArms(fast, allPassed, mayLoad)
	for _, b := range p.Blocks {
		if skipped[b] {
			continue
		}
		fast.Blocks[b].Rewrite(func(at *ir.Builder, v *ir.Value) {
			switch {
			case v.Op == ir.OpCheck:
				clearUnless(at, allPassed, v.Args[0])
				clearUnless(at, mayLoad, v.Args[0])
			case needs[v] != nil:
				accessIf(at, at.Load(ir.Bool, needs[v]), v)
			case v.Op.IsShift():
				appendUntested(at, v)
			default:
				at.Append(v)
			}
		})
	}
}

// skipShortArms makes the fast copy leave out each short if without checks once it may not access memory, and returns
// those. That takes no further branch, where a test for each access within it would.
func (p *versioning) skipShortArms(fast fastCopy, allPassed, mayLoad *ir.Value) map[*ir.Block]bool {
	skipped := map[*ir.Block]bool{}
	decidesLoad := p.decidingLoads()
	for _, b := range p.Blocks {
		if b.Exit != ir.Branch || p.Leaves(b) {
			continue
		}
		arm := b.Succs[0]
		if !isShortArm(arm, b.Succs[1]) || slices.ContainsFunc(arm.Values, isCheck) {
			continue
		}
		flag := mayLoad
		if slices.ContainsFunc(arm.Values, writes) {
			flag = allPassed
		} else if !slices.ContainsFunc(arm.Values, isLoad) {
			continue
		}
		// A later trip loads again, though it writes nothing. If the arm brings an index into range, it must still run.
		givesIndex := slices.ContainsFunc(b.Succs[1].Phis(), func(phi *ir.Value) bool { return decidesLoad[phi] })
		if flag != mayLoad && givesIndex {
			continue
		}
		skipped[arm] = true
		copied := fast.Blocks[b]
		at := ir.At(copied, copied.Loc)
		copied.Args[0] = at.Binary(ir.OpAnd, copied.Args[0], at.Load(ir.Bool, flag))
	}
	return skipped
}

func clearUnless(at *ir.Builder, flag, cond *ir.Value) {
	at.Store(flag, at.Binary(ir.OpAnd, at.Load(ir.Bool, flag), cond))
}

// accessIf makes an access only if cond holds. Otherwise its result is zero.
func accessIf(at *ir.Builder, cond, access *ir.Value) {
	if access.Type == ir.Void {
		at.When(cond, func() { at.Append(access) })
		return
	}
	access.ReplaceWith(at.If(cond,
		func() []*ir.Value {
			return []*ir.Value{at.Emit(access.Op, access.Type, access.Details, access.Args...)}
		},
		func() []*ir.Value { return []*ir.Value{at.Const(access.Type, 0)} },
	)[0])
}

// carriesIndex reports whether an address or a branch depends on something that the loop carries, other than
// a counter or a float.
func (p *versioning) carriesIndex() bool {
	decidesLoad := p.decidingLoads()
	return slices.ContainsFunc(p.Header.Phis(), func(phi *ir.Value) bool {
		return decidesLoad[phi] && !phi.Type.IsFloat() && p.known[phi] == nil
	})
}

// decidingLoads returns the loop's values on which the address of a load, or a branch, depends.
func (p *versioning) decidingLoads() map[*ir.Value]bool {
	var work []*ir.Value
	for _, b := range p.Blocks {
		work = append(work, b.Args...)
		for _, v := range b.Values {
			if v.Op == ir.OpLoad {
				work = append(work, v.Args[0])
			}
		}
	}
	dependedOn := map[*ir.Value]bool{}
	for ; len(work) > 0; work = work[1:] {
		v := work[0]
		if !dependedOn[v] && !p.Invariant(v) {
			dependedOn[v] = true
			work = append(work, v.Args...)
		}
	}
	return dependedOn
}
