package emulate_test

import (
	"slices"
	"testing"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

var (
	arriveAt = &ir.Intrinsic{
		Operands: ir.OperandsOf(ir.Bool, ir.I32, ir.I32),
		PTX: "{ .reg .u32 there; mapa.shared::cluster.u32 there, $1, $2; " +
			"@$0 mbarrier.arrive.shared::cluster.b64 _, [there]; }",
	}
	multicastBox = &ir.Intrinsic{
		Operands: intrinsic.LoadBox.Operands,
		PTX: "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster " +
			"[$0], [$1, {$2, $3, $4}], [$5], 3;",
	}
)

const boxBytes = 128

func newBox(first int) matrix {
	return newMatrix(8, 4, 4, func(row, col int) uint64 { return uint64(first + 4*row + col) })
}

func (b *builder) inBlock(rank int, build func()) {
	b.When(b.Binary(ir.OpEq, b.Special(ir.BlockIdx, 0), b.word(rank)), build)
}

func (b *builder) multicast(matrix int, to, phases *ir.Value) {
	b.When(b.below(1), func() { b.do(multicastBox, to, b.maps[matrix], b.word(0), b.word(0), b.word(0), phases) })
}

// pair makes the two blocks a cluster, and gives an mbarrier that both have set up.
func (b *builder) pair(arrivals int) *ir.Value {
	b.kernel.Cluster = 2
	phases := b.newPhases(arrivals)
	b.do(intrinsic.ClusterBarrier)
	return phases
}

// relay has one block send matrices 0 and 1 through the same memory of both, which write them to matrix 2.
func (b *builder) relay(sender int, awaitsReaders bool) {
	empty := b.at(sharedBytes - 16)
	b.When(b.below(1), func() { b.do(intrinsic.InitPhases, empty, b.word(2)) })
	full := b.pair(1)
	for round := range 2 {
		b.inBlock(sender, func() { b.multicast(round, b.at(0), full) })
		b.When(b.below(1), func() { b.do(intrinsic.ArriveExpecting, full, b.word(boxBytes)) })
		b.do(intrinsic.AwaitParity("sm_90", false), full, b.word(round))
		word := b.do(intrinsic.LoadShared(oneWord), b.plus(b.at(0), 4, b.thread))[0]
		index := b.plus(b.plus(b.thread, 32, b.word(round)), 64, b.Special(ir.BlockIdx, 0))
		b.Store(b.element(2, index, 4), word)
		b.do(intrinsic.FenceEngines)
		b.do(intrinsic.Barrier)
		if round == 0 && awaitsReaders {
			b.do(arriveAt, b.below(2), empty, b.thread) // the other threads have ranks that no block has
			b.await(empty)
		}
	}
}

func TestMulticast(t *testing.T) {
	for sender := range 2 {
		x, y, got := newBox(0), newBox(100), newMatrix(32, 4, 4, func(_, _ int) uint64 { return 0 })
		OK(t, launch(t, 32, func(b *builder) { b.relay(sender, true) }, x, y, got))
		Same(t, got.data, slices.Concat(x.data, y.data, x.data, y.data))

		err := launch(t, 32, func(b *builder) { b.relay(sender, false) }, x, y, got)
		WantError(t, err, "is still being filled by cp.async.bulk")
	}
}

// The sender's other threads wait while its first is at the cluster's barrier, so the bytes land unexpected.
func TestBytesBeforeTheyAreExpected(t *testing.T) {
	x, got := newBox(0), newBox(100)
	OK(t, launch(t, 64, func(b *builder) {
		full := b.pair(1)
		b.inBlock(1, func() { b.multicast(0, b.at(0), full) })
		b.do(&ir.Intrinsic{PTX: "barrier.cluster.arrive;"})
		b.When(b.below(1), func() {
			b.do(&ir.Intrinsic{PTX: "barrier.cluster.wait;"})
			b.do(intrinsic.ArriveExpecting, full, b.word(boxBytes))
		})
		b.await(full)
		b.inBlock(0, func() {
			b.storeBox(1, b.at(0))
			b.do(intrinsic.AwaitBoxesRead(0))
		})
	}, x, got))
	Same(t, got.data, x.data)
}

func TestClusterFaults(t *testing.T) {
	toOther := func(b *builder, phases *ir.Value) {
		b.do(arriveAt, b.below(1), phases, b.plus(b.word(1), -1, b.Special(ir.BlockIdx, 0)))
	}
	faults := map[string]func(b *builder){
		"which has ended": func(b *builder) { toOther(b, b.pair(1)) },
		"no mbarrier has been initialised at": func(b *builder) {
			b.kernel.Cluster = 2
			b.multicast(0, b.at(0), b.newPhases(1))
		},
		"no barrier.cluster has followed": func(b *builder) {
			b.kernel.Cluster = 2
			phases := b.newPhases(1)
			b.inBlock(1, func() { toOther(b, phases) })
			b.do(intrinsic.ClusterBarrier)
		},
		"a cluster of 2 has no block of rank 2": func(b *builder) { b.do(arriveAt, b.below(3), b.pair(9), b.thread) },
		"a cluster of 1 has no block of rank 1": func(b *builder) { b.multicast(0, b.at(0), b.newPhases(1)) },
		"block 0 has ended with this copy in flight": func(b *builder) {
			full := b.pair(1)
			b.inBlock(1, func() {
				b.multicast(0, b.at(0), full)
				b.When(b.below(1), func() { b.do(intrinsic.ArriveExpecting, full, b.word(boxBytes)) })
				b.await(full)
			})
			b.do(intrinsic.ClusterBarrier)
		},
		"of block 0 may still be read by the copy engine": func(b *builder) {
			b.inBlock(0, func() { b.storeBox(0, b.at(0)) })
			full := b.pair(1)
			b.inBlock(1, func() { b.multicast(0, b.at(0), full) })
			b.do(intrinsic.ClusterBarrier)
		},
		"for other threads of the cluster\nand in block 1": func(b *builder) {
			phases := b.pair(1)
			b.inBlock(1, func() { b.await(phases) })
			b.do(intrinsic.ClusterBarrier)
		},
		"2 blocks along X do not make clusters of 4": func(b *builder) { b.kernel.Cluster = 4 },
	}
	for want, build := range faults {
		WantError(t, launch(t, 32, build, newBox(0)), want)
	}
}
