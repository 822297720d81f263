package gpu

import "unsafe"

// ClusterRank returns the block's position in its cluster, from 0.
//
// The option weft.Cluster groups neighbouring blocks along X in clusters, whose blocks run at the same time. Without
// it, each block is a cluster by itself. All functions for clusters need sm_90.
func (t Thread) ClusterRank() int { return t.sim().ClusterRank() }

// ClusterSize returns the number of blocks in a cluster.
func (t Thread) ClusterSize() int { return t.sim().ClusterSize() }

// SyncCluster is [Thread.Sync] for all threads of the cluster. It does not wait for those that have ended.
func (t Thread) SyncCluster() { t.sim().SyncCluster() }

// ClusterShared returns what p is in the block of the cluster that has this rank. It panics unless p points into the
// shared memory of the thread's own block, and there is such a rank.
//
// The result serves loads, stores and atomics, which [Thread.SyncCluster] puts in order. It is valid from the start of
// the kernel to the end, even if the threads of the other block have ended or panicked.
func ClusterShared[T any](t Thread, p *T, rank int) *T {
	if uint(rank) >= uint(t.ClusterSize()) {
		panic("gpu: the cluster has no block of this rank")
	}
	if !isShared(t, p) {
		panic("gpu: ClusterShared needs a pointer into the block's own shared memory")
	}
	if rank == t.ClusterRank() {
		return p
	}
	return inBlock(t, p, rank)
}

// inBlock is replaced by the compiler. Its body is the simulator's.
func inBlock[T any](t Thread, p *T, rank int) *T {
	return (*T)(t.sim().InBlock(unsafe.Pointer(p), rank))
}
