package compiler

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/legalize"
	"github.com/weft-gpu/weft/internal/compiler/legalize/tiles"
	"github.com/weft-gpu/weft/internal/compiler/nvvm/errata"
	"github.com/weft-gpu/weft/internal/compiler/opt"
)

// pass is one row of the table.
type pass struct {
	name  string // as WEFT_PASSES knows it
	stage stage
	kind  kind
	when  func(p *pipeline) bool // nil if it always runs
	run   step
	why   string // it stands here, and not earlier or later
}

// step runs a pass. In a stage that repeats, it returns true to have the stage start again.
type step func(p *pipeline) (again bool)

// stage is a group of passes that the driver runs together.
type stage uint8

const (
	// These run once for a kernel.
	measuring stage = iota
	settling        // repeats, until it is known which function calls which
	accepting
	supporting // adds the run-time support that the passes for a variant take for ordinary code

	// These run for each variant. Specialising is left out if the option Optimize is off. A function of tiles has
	// tiling in its place.
	specialising
	tiling
	finishing

	// cleaning is run by other passes, on one function. It repeats until it finds nothing more.
	cleaning
)

// kind says what a pass is for, and so what happens if it is switched off.
type kind uint8

const (
	refusing kind = iota // package analysis: without it, code is accepted that would not run right
	faster               // package opt: without it, code is slower, and some may be refused
	runnable             // package legalize: without it, code is wrong, or cannot be emitted
	erratum              // package errata: without it, NVIDIA's tools make some code wrong
)

// allPasses returns the table. Within a stage, the passes run in the order of their rows.
//
// To add a pass, write it in the package of its kind and add a row. The tests then ask for a case that fails
// without it.
func allPasses() []pass {
	return slices.Concat(kernelPasses(), cleaningPasses(), variantPasses(), tilePasses(), finishingPasses())
}

func kernelPasses() []pass {
	return []pass{{
		name: "limit-depth", stage: measuring, kind: refusing,
		run: func(p *pipeline) bool { return p.refuse(analysis.TooDeep(p.module)...) },
		why: "First, so that no other pass spends its time on such a kernel.",
	}, {
		name: "inline-tiles", stage: settling, kind: runnable, when: isOfTiles,
		run: once(func(p *pipeline) { tiles.AskForInlining(p.module) }),
		why: "It only marks functions, for the next pass.",
	}, {
		name: "inline", stage: settling, kind: faster, when: optimising,
		run: func(p *pipeline) bool { return p.refuseUnless(opt.Inline(p.module.Entry, p.clean)) },
		why: "Before dispatches are expanded, as cleaning resolves most of them to one call.",
	}, {
		name: "inline-required", stage: settling, kind: runnable,
		when: func(p *pipeline) bool { return !optimising(p) || p.switches.off["inline"] },
		run:  func(p *pipeline) bool { return p.refuseUnless(legalize.InlineRequired(p.module)) },
		why:  "In the place of inline, which does this too.",
	}, {
		name: "unroll-over-tiles", stage: settling, kind: faster, when: isOfTiles,
		run: func(p *pipeline) bool { return opt.UnrollOverTiles(p.module.Entry, p.clean) },
		why: "After inlining has brought the counts. The copies may know what they call, so the stage starts again.",
	}, {
		name: "settle-shapes", stage: settling, kind: runnable, when: isOfTiles,
		run: func(p *pipeline) bool { return tiles.SettleShapes(p.module.Entry) },
		why: "After inlining has brought the constants. Code may choose by a shape, so the stage starts again.",
	}, {
		name: "expand-dispatches", stage: settling, kind: runnable,
		run: func(p *pipeline) bool { return legalize.ExpandDispatches(p.module) },
		why: "The calls that it makes can be inlined, so the stage starts again.",
	}, {
		name: "inline-leaking", stage: settling, kind: runnable,
		run: func(p *pipeline) bool { return legalize.InlineLeaking(p.module, p.analysePointers()) },
		why: "Pointers can be followed only through direct calls. It only marks functions, so the stage starts again.",
	}, {
		name: "move-to-heap", stage: settling, kind: runnable, when: hasHeap,
		run: once(func(p *pipeline) {
			for legalize.MoveToHeap(p.knownPointers()) {
				p.analysePointers()
			}
		}),
		why: "After all inlining, which keeps most variables from escaping.",
	}, {
		name: "refuse-map-writes", stage: accepting, kind: refusing,
		run: func(p *pipeline) bool { return p.refuse(analysis.SharedMapWrites(p.module, p.knownPointers())...) },
		why: "Before arguments are hoisted, which not every launch allows, and so must have no say.",
	}, {
		name: "hoist-arguments", stage: accepting, kind: faster,
		when: func(p *pipeline) bool { return p.hoists && isKernel(p) && p.module.Entry.Kernel.Reach != nil },
		run: once(func(p *pipeline) {
			p.pointers = opt.HoistArguments(p.module, p.knownPointers(), p.clean)
		}),
		why: "After all inlining, which brings the loads to the entry. Before appends are judged by lengths.",
	}, {
		name: "refuse-escapes", stage: accepting, kind: refusing,
		when: func(p *pipeline) bool { return len(p.problems) == 0 }, // a map that grows would be refused twice
		run:  func(p *pipeline) bool { return p.refuse(analysis.Escapes(p.module, p.knownPointers())...) },
		why:  "After all inlining, which keeps most variables from escaping.",
	}, {
		name: "refuse-appends", stage: accepting, kind: refusing,
		run: func(p *pipeline) bool { return p.refuse(analysis.GrowingAppends(p.module)...) },
		why: "After inlining, so that it sees the caller's tests. Before specialising, so that the launch has no say.",
	}, {
		name: "refuse-tiles", stage: accepting, kind: refusing,
		run: func(p *pipeline) bool { return p.refuse(tiles.Check(p.module, p.knownPointers())...) },
		why: "After all inlining, and before the launch or the GPU could have a say.",
	}, {
		name: "find-matrices", stage: accepting, kind: faster,
		when: func(p *pipeline) bool { return isOfTiles(p) && len(p.problems) == 0 },
		run:  once(func(p *pipeline) { tiles.FindMatrices(p.module.Entry) }),
		why:  "After hoist-arguments, which makes parameters of the views that are captured.",
	}, {
		name: "expand-allocations", stage: supporting, kind: runnable, when: hasHeap,
		run: once(func(p *pipeline) {
			heap := p.module.Heap
			for _, f := range []*ir.Func{heap.Start, heap.Allocate, heap.Regrow, heap.End} {
				opt.Inline(f, p.clean)
			}
			legalize.ExpandAllocations(p.module)
		}),
		why: "After the host has been told what the kernel does, as the run-time support's atomics are not the kernel's.",
	}, {
		name: "pass-local", stage: supporting, kind: runnable,
		run: once(func(p *pipeline) { legalize.PassLocal(p.module) }),
		why: "After the last pass that adds a use of it.",
	}}
}

func cleaningPasses() []pass {
	return []pass{{
		name: "simplify", stage: cleaning, kind: faster,
		run: eachFunc(opt.Simplify),
		why: "First, as the others need constant offsets and known conditions, and again after each that finds work.",
	}, {
		name: "promote", stage: cleaning, kind: faster,
		run: untilUnchanged(opt.Promote),
		why: "It finds the most, and the others see only values that are in registers.",
	}, {
		name: "thread-jumps", stage: cleaning, kind: faster,
		run: untilUnchanged(opt.ThreadJumps),
		why: "Last, as it copies code.",
	}}
}

func variantPasses() []pass {
	return []pass{{
		name: "use-launch", stage: specialising, kind: faster, when: isKernel,
		run: once(func(p *pipeline) { opt.UseLaunch(p.module.Entry, p.facts, p.launch) }),
		why: "First, as the ranges of the other passes start from what it notes.",
	}, {
		name: "rely-on-sizes", stage: specialising, kind: faster, when: hasSample,
		run: once(func(p *pipeline) { p.module.Entry.Kernel.Premises = guard.NewBuilder(p.sample) }),
		why: "It only lets the later passes add to the variant's guard.",
	}, {
		name: "forward-copies", stage: specialising, kind: faster,
		run: eachFuncWith(func(p *pipeline, f *ir.Func) { opt.ForwardCopies(f, p.module.Entry.Kernel, p.clean) }),
		why: "Once it is known which arguments never change, and before loops are unrolled for the sake of a copy.",
	}, {
		name: "sink-allocas", stage: specialising, kind: faster,
		run: eachFunc(opt.SinkAllocas),
		why: "Before loops are copied, which would give each use of an alloca several places.",
	}, {
		name: "unroll-as-asked", stage: specialising, kind: faster,
		run: eachFuncWith(func(p *pipeline, f *ir.Func) { opt.UnrollAsAsked(f, p.clean) }),
		why: "Once the block's shape is known, which may be a loop's count, and while a function has room for it.",
	}, {
		name: "unroll-over-locals", stage: specialising, kind: faster,
		run: eachFuncWith(func(p *pipeline, f *ir.Func) { opt.UnrollOverLocals(f, p.clean) }),
		why: "Before versioning, which would copy these loops and hide their counts.",
	}, {
		name: "narrow-floats", stage: specialising, kind: faster,
		run: eachFuncWith(func(p *pipeline, f *ir.Func) { opt.NarrowFloats(f, p.options.FastMath) }),
		why: "Before narrow-conversions, which then finds the clamps that are written with package math.",
	}, {
		name: "narrow-conversions", stage: specialising, kind: faster,
		run: eachFuncWithKernel(opt.NarrowConversions),
		why: "Before prove, to which it shows the range of an index.",
	}, {
		name: "unroll-steps", stage: specialising, kind: faster,
		run: eachFuncWith(func(p *pipeline, f *ir.Func) { opt.UnrollSteps(f, p.clean) }),
		why: "Before prove, which can then bound the indices of each trip.",
	}, {
		name: "prove", stage: specialising, kind: faster,
		run: eachFuncWithKernel(opt.ProveWithinTrips),
		why: "Before versioning, so that no loop is copied for a check that needs no test at all.",
	}, {
		name: "narrow-tested-conversions", stage: specialising, kind: faster,
		run: eachFuncWithKernel(opt.NarrowTestedConversions),
		why: "Before any value is moved ahead of the tests that bound it.",
	}, {
		name: "drop-single-strides", stage: specialising, kind: faster, when: hasRealSample,
		run: once(func(p *pipeline) { opt.DropSingleStrides(p.module.Entry, p.clean) }),
		why: "After prove has made the step plain, and before the loop is given a fast copy.",
	}, {
		name: "skip-zeroing", stage: specialising, kind: faster,
		when: func(p *pipeline) bool { return isKernel(p) && p.options.ZeroShared },
		run:  once(func(p *pipeline) { opt.SkipZeroing(p.module) }),
		why:  "After prove, as a check may leave an array unfilled, and before versioning hides the ranges of counters.",
	}, {
		name: "unroll-short-loops", stage: specialising, kind: faster,
		run: eachFuncWith(func(p *pipeline, f *ir.Func) { opt.UnrollShortLoops(f, p.clean) }),
		why: "After prove, so that only checks that stay count, and before versioning, which costs more for few trips.",
	}, {
		name: "unroll-windows", stage: specialising, kind: faster, when: hasPremises,
		run: once(func(p *pipeline) { opt.UnrollWindows(p.module.Entry, p.clean) }),
		why: "After prove, as it leaves loops with checks to the passes that deal with those.",
	}, {
		name: "lift-checks", stage: specialising, kind: faster,
		run: eachFunc(opt.LiftChecks),
		why: "After prove, which cannot see through a lifted check, and before the passes for the checks of every trip.",
	}, {
		name: "version-loops", stage: specialising, kind: faster,
		run: eachFunc(opt.VersionLoops),
		why: "Before checks are merged, which splits a loop's body, and before narrowing hides its 64-bit counters.",
	}, {
		name: "look-ahead", stage: specialising, kind: faster,
		run: eachFunc(opt.LookAhead),
		why: "For the checks that versioning has left, and before a proof may rest on a check of an earlier trip.",
	}, {
		name: "prove-again", stage: specialising, kind: faster,
		run: eachFuncWithKernel(opt.Prove),
		why: "After versioning: most of its tests against overflow follow from ranges, and all checks now count.",
	}, {
		name: "merge-checks", stage: specialising, kind: faster,
		run: eachFuncWithKernel(opt.MergeChecks),
		why: "After the passes that remove checks, so that it copies code only for those that stay.",
	}, {
		name: "join-bytes", stage: specialising, kind: faster,
		run: eachFunc(opt.JoinBytes),
		why: "After merging has taken the checks from between the bytes, and before narrowing hides the sums of indices.",
	}, {
		name: "gather-warp-once", stage: specialising, kind: faster,
		run: eachFunc(opt.GatherWarpOnce),
		why: "After the passes that unroll loops and remove checks, which bring products together.",
	}, {
		name: "narrow", stage: specialising, kind: faster,
		run: eachFuncWithKernel(opt.Narrow),
		why: "After every pass that moves values: what it does to one holds only under the tests before it.",
	}, {
		name: "divide-by-sizes", stage: specialising, kind: faster, when: hasPremises,
		run: once(func(p *pipeline) { opt.DivideBySizes(p.module.Entry) }),
		why: "After the passes that need the range of a quotient, which is hard to see in what takes its place.",
	}, {
		name: "strengthen-divisions", stage: specialising, kind: faster,
		run: eachFunc(opt.StrengthenDivisions),
		why: "After prove and narrow, which make divisions unsigned and 32 bits wide.",
	}, {
		name: "hint-unrolling", stage: specialising, kind: faster,
		run: eachFunc(opt.HintUnrolling),
		why: "Last, when a loop has its final size and has lost its checks.",
	}}
}

func finishingPasses() []pass {
	return []pass{{
		name: "zero-shared", stage: finishing, kind: runnable,
		when: func(p *pipeline) bool { return isKernel(p) && p.options.ZeroShared },
		run:  once(func(p *pipeline) { legalize.ZeroShared(p.module) }),
		why:  "After specialising, which tells it the block's shape, and may drop the last use of an array.",
	}, {
		name: "guard-stack", stage: finishing, kind: runnable, when: isKernel,
		run: once(func(p *pipeline) { legalize.GuardStack(p.module, p.options.StackSize) }),
		why: "It adds a check, so it comes before the passes that ask what can panic.",
	}, {
		name: "poll-in-spin-loops", stage: finishing, kind: runnable, when: isOfThreads,
		run: once(func(p *pipeline) { legalize.PollInSpinLoops(p.module) }),
		why: "After the last check is added or removed: a kernel that cannot panic needs no polling.",
	}, {
		name: "skip-after-panic", stage: finishing, kind: runnable, when: isOfThreads,
		run: once(func(p *pipeline) {
			loadsAreChecked := p.options.BoundsChecks
			legalize.SkipAfterPanic(p.module.Entry, optimising(p) && loadsAreChecked)
		}),
		why: "After the passes that add effects to the kernel's start, and while it can tell a check from an effect.",
	}, {
		name: "inline-runtime", stage: finishing, kind: faster,
		run: once(func(p *pipeline) {
			for _, f := range p.module.Runtime.Funcs() {
				opt.Inline(f, p.clean)
			}
		}),
		why: "Just before calls of the run-time support are added. That is not the user's code, so it always runs.",
	}, {
		name: "expand-panics", stage: finishing, kind: runnable,
		run: once(func(p *pipeline) { p.sites = legalize.ExpandPanics(p.module) }),
		why: "After every pass that adds a check or must recognise one.",
	}, {
		name: "keep-shared", stage: finishing, kind: runnable, when: isKernel,
		run: once(func(p *pipeline) { legalize.KeepShared(p.module) }),
		why: "After panics are expanded, when every way out of the kernel is a return.",
	}, {
		name: "bundle-threads", stage: finishing, kind: faster, when: isCrowded,
		run: once(func(p *pipeline) { opt.BundleThreads(p.module.Entry) }),
		why: "After panics are expanded, so that the code which records one can be told the program's thread.",
	}, {
		name: "free-block-size", stage: finishing, kind: faster, when: isCrowded,
		run: once(func(p *pipeline) { opt.FreeBlockSize(p.module.Entry) }),
		why: "After bundling, which does this too where it can.",
	}, {
		name: "share-addresses", stage: finishing, kind: faster, when: optimising,
		run: eachFunc(opt.ShareAddresses),
		why: "After bundling, which makes neighbours of most accesses.",
	}, {
		name: "guard-atomics", stage: finishing, kind: runnable,
		run: eachFunc(legalize.GuardAtomics),
		why: "After panics are expanded, as the code that records one has atomics too.",
	}, {
		name: "expand-block-memory", stage: finishing, kind: runnable,
		run: eachFunc(legalize.ExpandBlockMemory),
		why: "After zero-shared and the run-time support, which clear and copy memory too.",
	}, {
		name: "expand-hints", stage: finishing, kind: runnable,
		run: eachFunc(legalize.ExpandHints),
		why: "After the passes that move accesses or must recognise them.",
	}, {
		name: "rely-on-even-sizes", stage: finishing, kind: faster, when: hasRealSample,
		run: once(func(p *pipeline) { opt.RelyOnEvenSizes(p.module.Entry) }),
		why: "Just before raise-alignment, when all neighbouring accesses share an address.",
	}, {
		name: "raise-alignment", stage: finishing, kind: faster, when: optimising,
		run: eachFunc(opt.RaiseAlignment),
		why: "After block memory is expanded, so that those loads and stores can be merged too.",
	}, {
		name: "simplify-shifts", stage: finishing, kind: faster, when: optimising,
		run: eachFunc(opt.SimplifyShifts),
		why: "After the passes that find a count to be small, and need the range of what is shifted.",
	}, {
		name: "chain-carries", stage: finishing, kind: faster, when: optimising,
		run: eachFunc(opt.ChainCarries),
		why: "After the passes that copy code, which cannot copy an instruction with two results.",
	}, {
		name: "keep-loads-together", stage: finishing, kind: faster,
		when: func(p *pipeline) bool { return isOfThreads(p) && optimising(p) },
		run:  once(func(p *pipeline) { opt.KeepLoadsTogether(p.module.Entry) }),
		why:  "After raise-alignment, which shows the loads that could be merged.",
	}, {
		// Without optimisation NVIDIA's optimisers are off too, and these faults are theirs.
		name: "keep-wrapping-loops-rolled", stage: finishing, kind: erratum, when: optimising,
		run: eachFunc(errata.KeepWrappingLoopsRolled),
		why: "After checks have become exits of their loops, and after hint-unrolling, which it overrules.",
	}, {
		name: "mark-read-only-loads", stage: finishing, kind: erratum,
		when: func(p *pipeline) bool { return isKernel(p) && optimising(p) },
		run:  once(func(p *pipeline) { errata.MarkReadOnlyLoads(p.module.Entry) }),
		why:  "After the last pass that makes a load, or asks whether a parameter's memory changes.",
	}, {
		name: "forget-stored-noalias", stage: finishing, kind: erratum,
		when: func(p *pipeline) bool { return isKernel(p) && optimising(p) },
		run:  once(func(p *pipeline) { errata.ForgetStoredNoAlias(p.module.Entry) }),
		why:  "After mark-read-only-loads, the last pass that asks whether a parameter is noalias.",
	}, {
		name: "fence-negations", stage: finishing, kind: erratum, when: optimising,
		run: eachFunc(errata.FenceNegations),
		why: "After the last pass that can make a bitcast, or cancel one.",
	}, {
		name: "hide-float-comparisons", stage: finishing, kind: erratum, when: optimising,
		run: eachFuncWith(func(p *pipeline, f *ir.Func) { errata.HideFloatComparisons(f, p.options.FastMath) }),
		why: "Last, as no pass can fold a comparison afterwards.",
	}}
}

func optimising(p *pipeline) bool { return p.options.Optimize }

// isKernel is false for a device function that is compiled by itself, to be inspected.
func isKernel(p *pipeline) bool { return p.module.Entry.Kernel != nil }

func isOfTiles(p *pipeline) bool { return p.module.IsOfTiles() }

// isOfThreads is for a pass that lets a thread leave by itself, or that looks at the accesses of a program's own
// threads.
func isOfThreads(p *pipeline) bool { return isKernel(p) && !isOfTiles(p) }

func hasHeap(p *pipeline) bool { return p.module.Heap != nil }

func hasSample(p *pipeline) bool { return isKernel(p) && p.sample != nil }

func hasPremises(p *pipeline) bool { return isKernel(p) && p.module.Entry.Kernel.Premises != nil }

// hasRealSample is for a pass that relies on what only some launches have in common.
func hasRealSample(p *pipeline) bool { return hasPremises(p) && !p.sample.MadeUp }

func isCrowded(p *pipeline) bool { return hasPremises(p) && p.launch.Crowded }

// The functions below make a step of a pass, by the shape that the pass has.

func once(do func(p *pipeline)) step {
	return func(p *pipeline) bool {
		do(p)
		return false
	}
}

func eachFuncWith(do func(p *pipeline, f *ir.Func)) step {
	return once(func(p *pipeline) {
		for _, f := range p.funcs() {
			do(p, f)
		}
	})
}

func eachFunc(do func(f *ir.Func)) step {
	return eachFuncWith(func(_ *pipeline, f *ir.Func) { do(f) })
}

func eachFuncWithKernel(do func(f *ir.Func, kernel *ir.Kernel)) step {
	return eachFuncWith(func(p *pipeline, f *ir.Func) { do(f, p.module.Entry.Kernel) })
}

// untilUnchanged is for a pass of the cleaning stage that reports whether it has changed the function.
func untilUnchanged(do func(f *ir.Func) bool) step {
	return func(p *pipeline) bool { return do(p.cleaning) }
}
