package compiler

// A kernel that has a heap often reaches much of the standard library, and NVIDIA's compilers would take half a minute
// for it. So one that turns out large is compiled for size: it is inlined less, its code shares what records a panic,
// its loops that copy memory are unrolled less, and its functions are assembled apart.

import (
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/legalize"
	"github.com/weft-gpu/weft/internal/compiler/lower"
)

// largeBranches is the [analysis.Branches] above which a kernel is large. That many take the tools about two seconds.
const largeBranches = 500

func isLargeKernel(m *ir.Module) bool {
	if m.Heap == nil || m.Entry.Kernel == nil {
		return false
	}
	branches, frameBytes := 0, int64(0)
	for _, f := range m.Funcs() {
		branches += analysis.Branches(f)
		for v := range f.Values {
			if v.Op == ir.OpAlloca {
				frameBytes += v.Slot().Size
			}
		}
	}
	// Functions that are assembled apart may take more stack, which must not bring a thread to CUDA's limit.
	return branches > largeBranches && frameBytes < maxThreadBytes/4
}

// inlinedSparingly returns a front with less code than f, or else f. Lowered is what f has been made from.
//
// The analyses see less where less is inlined. So f has decided that the kernel is accepted, and stays if a user could
// tell the difference.
func (f *Front) inlinedSparingly(lowered *lower.Result) *Front {
	if f.switches.off["inline"] || f.switches.off["inline-sparingly"] {
		return f
	}
	spared := *f
	spared.Info, spared.spares = abi.Info{}, true
	if _, err := spared.accept(lowered.Program); err != nil || !spared.canReplace(f) {
		return f
	}
	return &spared
}

// canReplace reports whether f asks the same of a launch as full does, and has no other variables on the heap.
func (f *Front) canReplace(full *Front) bool {
	isNewVariable := func(a analysis.Allocation) bool { return a.IsVariable && !slices.Contains(full.allocations, a) }
	return reflect.DeepEqual(f.Info, full.Info) && !slices.ContainsFunc(f.allocations, isNewVariable)
}

func (f *Front) unrollLimits() legalize.UnrollLimits {
	switch {
	case f.isLarge:
		return legalize.UnrollLimits{NarrowWords: 64, RollsUnknown: true}
	case f.module.Heap != nil: // fewer, such as the padding of a hash, may stay in registers once they are unrolled
		return legalize.UnrollLimits{NarrowWords: 256}
	}
	return legalize.UnrollLimits{}
}
