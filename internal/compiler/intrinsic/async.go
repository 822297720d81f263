package intrinsic

import (
	"fmt"
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

var asyncRows = slices.Concat(CopyAsync, Family{
	IsShared, IsGlobal, CopyBulk, AwaitAllCopies, ArriveMany, AwaitPhase,
	{
		Name:   "cp.async.commit_group",
		Go:     []string{gpu + "Thread.CommitCopies"},
		Effect: ir.Cooperate,
		Arch:   "sm_80",
		PTX:    "cp.async.commit_group;",
	},
	{
		Name:     shownAs + "Thread.WaitCopies",
		Go:       []string{gpu + "waitCopies"},
		Operands: []ir.Operand{{Type: ir.I32, Immediate: true}},
		Effect:   ir.Cooperate,
		Arch:     "sm_80",
		PTX:      "cp.async.wait_group $0;",
	},
	{
		Name:     shownAs + "Barrier.Init",
		Go:       []string{gpu + "initBarrier"},
		Operands: []ir.Operand{inShared, {Type: ir.I32}},
		Effect:   ir.Cooperate,
		Arch:     "sm_80",
		PTX:      "mbarrier.init.shared.b64 [$0], $1;",
	},
	{
		Name:     shownAs + "Barrier.Arrive",
		Go:       []string{gpu + "arrive"},
		Operands: []ir.Operand{inShared},
		Effect:   ir.Cooperate,
		Arch:     "sm_80",
		PTX:      "{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [$0]; }",
	},
	phaseTest("hasEnded", "Barrier.Arrive"),
	since("sm_90", phaseTestBy("try_wait"), phaseTest("awaitEnd", "Barrier.Wait")),
})

var (
	inShared = ir.Operand{Type: ir.Ptr, Space: ir.SharedSpace}
	source   = ir.Operand{Type: ir.Ptr, Space: ir.GlobalSpace, OnlyRead: true}
)

// These tell whether a pointer points into the block's own shared memory, or into global memory. They are PTX for the
// same reason as [IsLoadedLocal].
var (
	IsShared = spaceTest("isShared", "shared")
	IsGlobal = spaceTest("isGlobal", "global")
)

func spaceTest(goName, space string) *ir.Intrinsic {
	return &ir.Intrinsic{
		Name:     "is-" + space,
		Go:       []string{gpu + goName},
		Operands: ir.OperandsOf(ir.Ptr),
		Results:  []ir.Type{ir.Bool},
		PTX:      "isspacep." + space + " $0, $1;",
	}
}

// CopyAsync has a row for each size. The last operand is how many of those bytes are read; the others become zeros.
// Only a copy of 16 bytes can pass by the first level of cache.
var CopyAsync = Family{copyAsync(4, "ca"), copyAsync(8, "ca"), copyAsync(16, "cg")}

func copyAsync(size int, cache string) *ir.Intrinsic {
	return &ir.Intrinsic{
		Name:     shownAs + "CopyAsync",
		Go:       []string{fmt.Sprint(gpu, "copyAsync", size)},
		Operands: []ir.Operand{inShared, source, {Type: ir.I32}},
		Effect:   ir.Cooperate,
		Arch:     "sm_80",
		PTX:      fmt.Sprintf("cp.async.%s.shared.global [$0], [$1], %d, $2;", cache, size),
	}
}

// AwaitAllCopies waits for the thread's copies by [CopyAsync], in a group or not.
var AwaitAllCopies = &ir.Intrinsic{
	Name: "cp.async.wait_all", Effect: ir.Cooperate, Arch: "sm_80", PTX: "cp.async.wait_all;",
}

// CopyBulk takes the destination, the source, the bytes and an mbarrier. Toolkits that know nothing after sm_90 can
// name the destination only as a part of the cluster's memory.
var CopyBulk = since("sm_100", bulkCopyTo("cta"), &ir.Intrinsic{
	Name:     shownAs + "CopyBulk",
	Go:       []string{gpu + "copyBulk"},
	Operands: []ir.Operand{inShared, source, {Type: ir.I32}, inShared},
	Effect:   ir.Cooperate,
	Arch:     "sm_90",
	PTX:      bulkCopyTo("cluster"),
})

// bulkCopyTo starts with a fence, since the unit that copies is not otherwise in order with earlier loads and stores.
func bulkCopyTo(scope string) string {
	return "fence.proxy.async; mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [$3], $2; " +
		"cp.async.bulk.shared::" + scope + ".global.mbarrier::complete_tx::bytes [$0], [$1], $2, [$3];"
}

// phaseTest makes a row that tells whether the phase of an mbarrier with some parity has ended.
func phaseTest(goName, forUser string) *ir.Intrinsic {
	return &ir.Intrinsic{
		Name:     shownAs + forUser,
		Go:       []string{gpu + goName},
		Operands: []ir.Operand{inShared, {Type: ir.I32}},
		Results:  []ir.Type{ir.I32},
		Effect:   ir.Cooperate,
		Arch:     "sm_80",
		PTX:      phaseTestBy("test_wait"),
	}
}

func phaseTestBy(instruction string) string {
	return "{ .reg .pred ended; mbarrier." + instruction + ".parity.shared.b64 ended, [$1], $2; " +
		"selp.u32 $0, 1, 0, ended; }"
}

// ArriveMany arrives at an mbarrier some number of times, which is not 0.
var ArriveMany = &ir.Intrinsic{
	Name:     "mbarrier.arrive",
	Operands: []ir.Operand{inShared, {Type: ir.I32}},
	Effect:   ir.Cooperate,
	Arch:     "sm_90",
	PTX:      "mbarrier.arrive.shared::cta.b64 _, [$0], $1;",
}

// AwaitPhase waits until the phase of an mbarrier with some parity has ended, even if a thread has panicked.
var AwaitPhase = &ir.Intrinsic{
	Name:     "mbarrier.wait",
	Operands: []ir.Operand{inShared, {Type: ir.I32}},
	Effect:   ir.Cooperate,
	Arch:     "sm_90",
	PTX:      "{ .reg .pred ended; again: mbarrier.try_wait.parity.shared.b64 ended, [$0], $1; @!ended bra again; }",
}
