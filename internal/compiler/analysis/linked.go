package analysis

import (
	"cmp"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/reach"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

const storeAdvice = "store a value, or a pointer, slice, func or interface that has come from the host"

// MayWrite reports whether a kernel may write what a parameter points to directly, which is a link of its plan.
// Lowering has found that out by types, and this analysis by values. Either may rule it out.
func (all Pointers) MayWrite(kernel *ir.Func, param int) bool {
	entry := kernel.Kernel.Entry(param)
	link := cmp.Or(entry.Target, &entry.Link)
	return (link.Written || link.Kind == reach.Interface) && all[kernel].written.Has(directObject(param))
}

// Reach returns a kernel's plan with what the kernel does with each entry, or nil if it has no plan.
func Reach(m *ir.Module, pointers Pointers, options abi.Options) *reach.Plan {
	kernel, p := m.Entry.Kernel, pointers[m.Entry]
	if kernel == nil || kernel.Reach == nil {
		return nil
	}
	used := usedParams(m.Entry)
	asWritten := !options.Optimize // such code may still load what m has found no use for
	for i, param := range kernel.Params {
		entry := kernel.Entry(i)
		if entry == nil {
			continue
		}
		direct, deep := directObject(i), deepObject(i)

		// What a func or an interface holds must be found, even if the code that would use it is missing so far.
		isDynamic := entry.Kind == reach.Interface && entry.Target == nil
		entry.Accessed = used[param.Offset] || isDynamic || asWritten
		entry.Follows = p.linksRead.Has(direct) || isDynamic || asWritten
		entry.Written = pointers.MayWrite(m.Entry, i)
		entry.WritesDeep = p.written.Has(deep)
		if entry.Kind == reach.Slice && options.BoundsChecks && !kernel.OverrunsSlices { // then s[:n] reads the capacity
			entry.Resliced = entry.Resliced && used[entry.Offset+2*reach.WordSize]
		}
	}
	kernel.Reach.MovesLinks = p.linksWritten.Intersects(&p.linked)
	return kernel.Reach
}

// usedParams returns the offsets of the parameters with which a kernel does more than to compare them with nil.
func usedParams(entry *ir.Func) map[int64]bool {
	used := map[int64]bool{}
	note := func(args []*ir.Value) {
		for _, a := range args {
			if param := entry.KernelParam(a); param != nil {
				used[param.Offset] = true
			}
		}
	}
	isNil := func(v *ir.Value) bool { return v.Type == ir.Ptr && v.Is(0) }
	for _, b := range entry.Blocks {
		note(b.Args)
		for _, v := range b.Values {
			if !v.Op.IsEquality() || !slices.ContainsFunc(v.Args, isNil) {
				note(v.Args)
			}
		}
	}
	return used
}

// findStoredGlobals refuses the instructions of a kernel's entry that may leave the address of a global in the host's
// data. The device has its own copy of a package variable or a func, so that would mean nothing to the host.
func (p *pointsTo) findStoredGlobals(refusals map[*ir.Value]*ir.Refusal) {
	var globals objects
	globals.Insert(directObject(p.globals()))
	globals.Insert(deepObject(p.globals()))
	p.refuseStoring(&globals, refusals, "this stores in the host's data a func, or a pointer into a package variable or "+
		"into shared memory, which exists only on the device")
}

// findStoredHeap does the same for the address of what a thread has allocated.
func (p *pointsTo) findStoredHeap(refusals map[*ir.Value]*ir.Refusal) {
	own := only(directObject(p.heap()))
	own.Insert(directObject(p.local()))
	p.refuseStoring(own, refusals, "this may store in the host's data what the thread has allocated, which ends with it")
}

func (p *pointsTo) refuseStoring(private *objects, refusals map[*ir.Value]*ir.Refusal, reason string) {
	if !p.published.Intersects(private) {
		return
	}
	refusal := &ir.Refusal{Reason: reason, Advice: storeAdvice}
	var calls, others []*ir.Value
	for v := range p.f.Values {
		switch {
		case v.Op == ir.OpStore && p.of(v.Args[0]).Intersects(&p.linked) && p.of(v.Args[1]).Intersects(private):
			refusals[v] = refusal
			return
		case v.Op == ir.OpCall || v.Op == ir.OpMove || v.Op == ir.OpAtomic:
			if slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return p.reach(p.of(a), nil).Intersects(&p.linked) }) {
				calls = append(calls, v)
			} else if v.Op == ir.OpCall { // it may reach the data through the thread's Local
				others = append(others, v)
			}
		}
	}
	refusals[append(calls, others...)[0]] = refusal // one of these has done it
}
