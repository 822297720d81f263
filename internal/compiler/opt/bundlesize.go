package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This is the part of [BundleThreads] that says how many threads a bundle should have. More of them hide more of the
// wait for memory, but need more registers, which leaves room for fewer bundles.

const (
	largestBundle = 4

	// maxBundledKernel is the size of the largest kernel that is looked at, with its cold blocks.
	maxBundledKernel = 2000
	// maxBundledWork is the most instructions that the threads of a bundle may have together.
	maxBundledWork = 1200
	// maxWorkPerAccess is that for each access of a thread. A kernel with more does not mostly wait for memory.
	maxWorkPerAccess = 64
	// maxBundledRegisters is the most that their own values may take at a time.
	maxBundledRegisters = 80

	// libraryWork stands for a function of NVIDIA's library, or for a division, of which a GPU has none.
	libraryWork = 20
)

// bestSize returns how many threads a bundle should have. It is 1 if the kernel would not gain.
func (b *bundling) bestSize() int {
	work, accesses := 0, 0
	for v := range b.usualValues {
		work += workOf(v)
		if b.Varies[v] && (v.Op == ir.OpLoad || v.Op == ir.OpStore) {
			accesses++
		}
	}
	if accesses == 0 || work > maxWorkPerAccess*accesses || !b.loopsShareLoads() || b.crowdsCache() {
		return 1
	}
	threads, registers := largestBundle, b.mostRegisters()
	for threads > 1 && (threads*work > maxBundledWork || threads*registers > b.registerLimit()) {
		threads /= 2
	}
	return threads
}

// registerLimit leaves a quarter of what a thread may have for the values that are not its own. Beyond that, the
// assembler would spill.
func (b *bundling) registerLimit() int {
	const registersOfBlock = 64 << 10
	k := b.f.Kernel
	allowed := registersOfBlock / (k.Block[0] * k.Block[1] * k.Block[2] * max(k.MinBlocks, 1))
	if k.MaxRegisters > 0 {
		allowed = min(allowed, k.MaxRegisters)
	}
	return min(maxBundledRegisters, allowed*3/4)
}

// workOf estimates the machine instructions of v.
func workOf(v *ir.Value) int {
	switch {
	case v.Op == ir.OpPhi, v.Op == ir.OpTrunc, v.Op == ir.OpSExt, v.Op == ir.OpZExt, v.Op == ir.OpBitcast:
		return 0
	case v.Op == ir.OpFDiv, v.Op.IsDivision() && !v.Args[1].IsConst(),
		v.Op == ir.OpIntrinsic && v.Intrinsic().PTX == "":
		return libraryWork * registersOf(v)
	}
	return 1
}

func registersOf(v *ir.Value) int {
	if v.Type == ir.Bool || v.Type == ir.Void {
		return 0
	}
	return int(v.Type.Size()+3) / 4
}

// loopsShareLoads reports whether each innermost loop has a load that serves all threads. Any other loop has enough
// loads under way by itself, or none, and would only take more registers.
func (b *bundling) loopsShareLoads() bool {
	isShared := func(v *ir.Value) bool { return v.Op == ir.OpLoad && !b.Varies[v] && slices.Contains(b.Blocks, v.Block) }
	return !slices.ContainsFunc(b.loops, func(l *analysis.Loop) bool {
		return b.IsUsual(l.Header) && !l.Nested && !l.Contains(isShared)
	})
}

// crowdsCache reports whether the threads need their cache lines to stay for a while. With several times as many threads
// under way those are lost, and that can make a kernel several times slower.
func (b *bundling) crowdsCache() bool {
	spreads := analysis.Spreads{}
	for v := range b.usualValues {
		isShared := !b.Varies[v] && slices.Contains(b.Blocks, v.Block)
		if v.Op != ir.OpLoad || isShared || v.Args[0].Root().Op == ir.OpGlobal {
			continue
		}
		// A warp that takes a small part of many lines comes back for the rest.
		address := v.Args[0]
		if spread := spreads.Of(address); spread > widestAccess && spread != analysis.Scattered {
			return true
		}
		for _, l := range b.loops {
			isScattered := spreads.Of(address) == analysis.Scattered
			if l.Has(v.Block) && (isScattered || !movesOn(l, address, map[*ir.Value]bool{})) {
				return true
			}
		}
	}
	return false
}

// movesOn reports whether v depends on the trip of a loop. If an address does not, each trip reads the same again.
func movesOn(l *analysis.Loop, v *ir.Value, seen map[*ir.Value]bool) bool {
	if seen[v] || !l.Has(v.Block) {
		return false
	}
	seen[v] = true
	return v.Op == ir.OpPhi && v.Block == l.Header ||
		slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return movesOn(l, a, seen) })
}

// mostRegisters estimates how many registers the values of one thread take at a time. It takes the blocks to run in
// their order, and a value to be needed from its place to its last use.
func (b *bundling) mostRegisters() int {
	place, lastUse := map[*ir.Value]int{}, map[*ir.Value]int{}
	var values []*ir.Value
	for v := range b.usualValues {
		place[v] = len(values)
		values = append(values, v)
	}
	for i, v := range values {
		for _, a := range v.Args {
			if a.Op == ir.OpSExt || a.Op == ir.OpZExt { // which is a part of the instruction that uses it
				a = a.Args[0]
			}
			lastUse[a] = max(lastUse[a], i)
			if v.Op == ir.OpPhi && place[a] > i { // the loop carries it, so the phi's register stays taken
				lastUse[v] = max(lastUse[v], place[a])
			}
		}
	}

	change := make([]int, len(values)+1)
	for i, v := range values {
		if b.Varies[v] && lastUse[v] > i {
			change[i] += registersOf(v)
			change[lastUse[v]] -= registersOf(v)
		}
	}
	taken, most := 0, 0
	for _, n := range change {
		taken += n
		most = max(most, taken)
	}
	return most
}
