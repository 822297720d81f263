package analysis

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// A variable gets one slot in the frame of its function, unless that would be wrong: if the variable is still reachable
// when the function has returned, or when a loop makes the variable anew. Then it needs the heap.

// maxLocalBytes is the most that one variable of a thread may take. The GPU sets that much aside for every
// thread that it can hold.
const maxLocalBytes = 128 << 10

// Leaks reports whether a variable of f can still be reached when f has returned.
func (all Pointers) Leaks(f *ir.Func) bool { return len(all[f].leaked()) > 0 }

// leaked returns the allocas that can be reached from the function's results, or from its caller's memory.
func (p *pointsTo) leaked() []*ir.Value {
	var outside objects
	if p.f.Kernel != nil { // only the host's data is left after it
		outside.Copy(&p.published)
	} else {
		outside.Copy(&p.returned)
		for o := range directObject(p.globals()) {
			outside.Insert(o)
		}
		outside.Insert(directObject(p.local()))
		outside.Insert(deepObject(p.local()))
	}
	var leaks []*ir.Value
	for _, o := range p.reach(&outside, nil).AppendTo(nil) {
		if alloca := p.alloca(o); alloca != nil && alloca.Slot().Size > 0 {
			leaks = append(leaks, alloca)
		}
	}
	return leaks
}

// Escapes returns a problem for each variable that needs the heap, for each pointer into a global that meets the host's
// data, and for what the host's data would keep when its thread has ended.
func Escapes(m *ir.Module, pointers Pointers) []ir.Problem {
	refusals := maps.Clone(pointers[m.Entry].mixed)
	for alloca, reason := range pointers.Unfit() {
		refusals[alloca] = &ir.Refusal{Reason: alloca.Slot().What + " " + reason}
	}
	if entry := pointers[m.Entry]; m.Entry.Kernel != nil {
		for _, alloca := range entry.leaked() {
			reason := alloca.Slot().What + " is stored in the host's data, but ends with its thread"
			refusals[alloca] = &ir.Refusal{Reason: reason, Advice: storeAdvice}
		}
		entry.findStoredGlobals(refusals)
		entry.findStoredHeap(refusals)
	}
	return m.Problems(func(v *ir.Value) *ir.Refusal { return refusals[v] })
}

func (p *pointsTo) findUnfit(found func(alloca *ir.Value, reason string)) {
	inLoop := blocksInCycles(p.f)
	liveness := sync.OnceValue(func() *Liveness { return NewLiveness(p.f) }) // most functions never need it
	kept := p.reach(only(directObject(p.local())), nil)                      // for as long as the thread runs
	for i, alloca := range p.allocas {
		size, o := alloca.Slot().Size, p.firstAlloca()+i
		switch {
		case size > maxLocalBytes:
			found(alloca, fmt.Sprintf("takes %d bytes, which is too many for a frame", size))
		case size > 0 && inLoop[alloca.Block] && (kept.Has(o) || p.outlivesIteration(o, liveness())):
			found(alloca, "is still in use when the loop makes the next one")
		}
	}
	if p.f.Kernel == nil {
		for _, alloca := range p.leaked() {
			found(alloca, "outlives its function")
		}
	}
}

// outlivesIteration reports whether a pointer to object o may be used after its alloca has run again. That is so if
// some pointer that is live across the alloca leads to o.
func (p *pointsTo) outlivesIteration(o int, live *Liveness) bool {
	holders := p.holders(o)

	// In f(&x), with a variadic f, the array of the arguments is made first, and so is live across the alloca of x.
	// But that array is new on each trip, and holds only what was live when it was made. So the search does not
	// look inside such a fresh holder, and instead asks the same question at the holder's alloca.
	var fresh objects
	for _, h := range holders.AppendTo(nil) {
		if h != o && p.alloca(h) != nil && alwaysBetween(p.alloca(h), p.alloca(o)) {
			fresh.Insert(h)
		}
	}

	var asked objects
	for points := []*ir.Value{p.alloca(o)}; len(points) > 0; points = points[1:] {
		for v, targets := range p.targets {
			if v.Type != ir.Ptr || !targets.Intersects(holders) || !live.Across(v, points[0]) {
				continue
			}
			reached := p.reach(targets, fresh.Has)
			if reached.Has(o) {
				return true
			}
			for _, h := range reached.AppendTo(nil) {
				if fresh.Has(h) && asked.Insert(h) {
					points = append(points, p.alloca(h))
				}
			}
		}
	}
	return false
}

// holders returns o, and the objects from which it can be reached.
func (p *pointsTo) holders(o int) *objects {
	holders := new(objects)
	holders.Insert(o)
	for grew := true; grew; {
		grew = false
		for other, contents := range p.contents {
			if contents.Intersects(holders) && holders.Insert(other) {
				grew = true
			}
		}
	}
	return holders
}

// alwaysBetween reports whether a runs between any two runs of b.
func alwaysBetween(a, b *ir.Value) bool {
	if a.Block == b.Block {
		return true
	}
	// Look for a way from b back to b that avoids a.
	seen := map[*ir.Block]bool{a.Block: true}
	for work := slices.Clone(b.Block.Succs); len(work) > 0; work = work[1:] {
		block := work[0]
		if block == b.Block {
			return false
		}
		if !seen[block] {
			seen[block] = true
			work = append(work, block.Succs...)
		}
	}
	return true
}
