package intrinsic

import "github.com/weft-gpu/weft/internal/compiler/ir"

var clusterRows = []*ir.Intrinsic{
	clusterRegister("ClusterRank", "cluster_ctarank"), ClusterSize, ClusterBarrier, InBlock, AddInBlock,
	LeaveUnlessLast, LeaveClusterUnlessLast,
}

// ClusterSize gives the number of blocks in a cluster.
var ClusterSize = clusterRegister("ClusterSize", "cluster_nctarank")

func clusterRegister(method, name string) *ir.Intrinsic {
	return &ir.Intrinsic{
		Name:     name,
		Go:       []string{gpu + "Thread." + method},
		Results:  []ir.Type{ir.I32},
		Greatest: 16,
		Arch:     "sm_90",
		PTX:      "mov.u32 $0, %" + name + ";",
	}
}

// ClusterBarrier makes the threads of a cluster wait for each other. They may run different copies of it.
var ClusterBarrier = &ir.Intrinsic{
	Name:   "barrier.cluster",
	Go:     []string{gpu + "Thread.SyncCluster"},
	Effect: ir.Cooperate,
	Arch:   "sm_90",
	PTX:    "barrier.cluster.arrive; barrier.cluster.wait;",
}

// InBlock gives what a pointer into shared memory is in the block of some rank.
var InBlock = &ir.Intrinsic{
	Name:     shownAs + "ClusterShared",
	Go:       []string{gpu + "inBlock"},
	Operands: ir.OperandsOf(ir.Ptr, ir.I32),
	Results:  []ir.Type{ir.Ptr},
	Arch:     "sm_90",
	PTX:      "mapa.u64 $0, $1, $2;",
}

// AddInBlock adds 1 to a word of shared memory in the block of some rank.
var AddInBlock = &ir.Intrinsic{
	Name:     "red.cluster",
	Operands: ir.OperandsOf(ir.Ptr, ir.I32),
	Effect:   ir.Cooperate,
	Arch:     "sm_90",
	PTX:      "{ .reg .b64 there; mapa.u64 there, $0, $1; red.relaxed.cluster.add.u32 [there], 1; }",
}

// These count a thread in a word of shared memory, and end it unless it is the last of its block. That one then sees
// what the others have done in the block's memory, or in the cluster's.
//
// The exit is a part of the same text. After a branch, the assembler could keep the lanes that leave waiting for the
// rest of their warp, while those wait for them at a barrier.
var (
	LeaveUnlessLast        = leaveUnlessLast("cta")
	LeaveClusterUnlessLast = leaveUnlessLast("cluster")
)

func leaveUnlessLast(scope string) *ir.Intrinsic {
	return &ir.Intrinsic{
		Name:     "leave." + scope,
		Operands: []ir.Operand{inShared},
		Effect:   ir.Cooperate,
		Arch:     "sm_90",
		PTX: "{ .reg .b32 left, x, y, z; .reg .pred early; " +
			"atom.acq_rel." + scope + ".shared.add.u32 left, [$0], 1; add.u32 left, left, 1; " +
			"mov.u32 x, %ntid.x; mov.u32 y, %ntid.y; mov.u32 z, %ntid.z; mul.lo.u32 x, x, y; mul.lo.u32 x, x, z; " +
			"setp.ne.u32 early, left, x; @early exit; }",
	}
}
