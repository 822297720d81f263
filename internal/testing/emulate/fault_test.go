package emulate_test

import (
	"testing"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

var oneWord = intrinsic.Piece{Word: ir.I32, Bytes: 4}

func (b *builder) read(offset int) { b.do(intrinsic.LoadShared(oneWord), b.at(offset)) }
func (b *builder) write(offset int) {
	b.do(intrinsic.StoreShared(oneWord), b.below(1), b.at(offset), b.thread)
}

// startLoad has the first thread copy the matrix, and announce that many bytes.
func (b *builder) startLoad(bytes int) (full *ir.Value) {
	full = b.newPhases(1)
	b.When(b.below(1), func() {
		b.do(intrinsic.ArriveExpecting, full, b.word(bytes))
		b.loadBox(0, b.at(0), full)
	})
	return full
}

// shareRegisters is for 384 threads, which start with 168 each.
func (b *builder) shareRegisters(few, many int) {
	b.When(b.below(128), func() { b.do(intrinsic.SetRegisters(few, false)) })
	b.When(b.Not(b.below(128)), func() { b.do(intrinsic.SetRegisters(many, true)) })
}

func TestFaults(t *testing.T) {
	faults := map[string]func(b *builder){
		"load at kernel.go:7, in thread 32 of block 0: the 4 bytes at": func(b *builder) {
			b.Load(ir.I32, b.element(0, b.thread, 4))
		},
		"outside shared memory": func(b *builder) { b.read(sharedBytes) },
		"not a multiple of 4":   func(b *builder) { b.read(2) },
		"is an mbarrier": func(b *builder) {
			b.newPhases(1)
			b.write(sharedBytes - 4)
		},
		"still being filled by cp.async.bulk": func(b *builder) {
			b.startLoad(128)
			b.When(b.below(1), func() { b.read(0) })
		},
		"has followed the read of thread": func(b *builder) {
			b.read(0)
			b.await(b.startLoad(128))
		},
		"ended with this copy in flight": func(b *builder) { b.startLoad(128) },
		"lacks 0 arrivals and 16 bytes":  func(b *builder) { b.await(b.startLoad(144)) },
		"may still be read by the copy engine": func(b *builder) {
			b.storeBox(0, b.at(0))
			b.do(intrinsic.AwaitBoxesRead(1))
			b.write(0)
		},
		"no fence.proxy.async": func(b *builder) {
			b.do(intrinsic.FenceEngines)
			b.write(0)
			b.storeBox(0, b.at(0))
		},
		"needs the whole warp": func(b *builder) {
			b.When(b.below(31), func() { b.do(intrinsic.LoadMatrices(1, false), b.at(0)) })
		},
		"threads 0 to 95 wait in setmaxnreg": func(b *builder) {
			b.When(b.below(96), func() { b.do(intrinsic.SetRegisters(40, false)) })
		},
		"threads 0 to 63 wait in bar.sync": func(b *builder) {
			b.When(b.below(64), func() { b.do(intrinsic.PartialBarrier(128)) })
		},
		"for 72 more registers, and others have given up 56": func(b *builder) { b.shareRegisters(40, 240) },
		"brkpt at kernel.go:7: the instruction is unknown":   func(b *builder) { b.do(&ir.Intrinsic{PTX: "brkpt;"}) },
		"the modifier .sat is unknown": func(b *builder) {
			b.do(&ir.Intrinsic{PTX: "add.sat.s32 _, 1, 2;"})
		},
	}
	for want, build := range faults {
		WantError(t, launch(t, 384, build, newMatrix(8, 4, 4, func(_, _ int) uint64 { return 0 })), want)
	}
	OK(t, launch(t, 384, func(b *builder) { b.shareRegisters(40, 232) }))
}

// Without a barrier, the write of the first warp comes too late for the second in one of the two orders.
func TestMissingBarrierGivesJunk(t *testing.T) {
	got := newMatrix(1, 4, 4, func(_, _ int) uint64 { return 7 })
	OK(t, launch(t, 64, func(b *builder) {
		b.write(0)
		word := b.do(intrinsic.LoadShared(oneWord), b.at(0))[0]
		isLast := b.Not(b.below(63))
		b.do(intrinsic.StoreGlobal(oneWord), isLast, b.element(0, b.Special(ir.BlockIdx, 0), 4), word)
	}, got))
	Same(t, got.data[:8], []byte{0, 0, 0, 0, 0xFF, 0xFF, 0xFF, 0xFF})
}

func TestGatherWarp(t *testing.T) {
	got := newMatrix(8, 4, 4, func(_, _ int) uint64 { return 0 })
	OK(t, launch(t, 32, func(b *builder) {
		gather := func() { b.Store(b.element(0, b.thread, 4), b.do(intrinsic.GatherWarp)[0]) }
		b.When(b.below(4), gather)
		b.When(b.Binary(ir.OpULt, b.word(3), b.thread), gather)
	}, got))
	Same(t, got.data[12:20], []byte{0x0F, 0, 0, 0, 0xF0, 0xFF, 0xFF, 0xFF})
}

func TestEveryRowIsKnown(t *testing.T) {
	rows := append(intrinsic.All(),
		intrinsic.PackHalves, intrinsic.WidenFloat16, intrinsic.RoundToTF32, intrinsic.PrefetchMap,
		intrinsic.LoadGlobal(intrinsic.Piece{Word: ir.I64, Bytes: 16}, true), intrinsic.AddGlobal(ir.F32),
		intrinsic.StoreGlobal(intrinsic.Piece{Word: ir.I32, Bytes: 1}), intrinsic.AwaitParity("sm_80", false),
		intrinsic.WarpProduct(ir.FactorFloat64, "sm_80"), intrinsic.WarpProduct(ir.FactorFloat64, "sm_90"),
		intrinsic.GroupProduct{Factor: ir.FactorFloat16, Cols: 8, Blocks: 2, Steps: 2, FirstInWords: true}.Row())
	err := launch(t, 32, func(b *builder) {
		b.When(b.Not(b.below(32)), func() {
			for _, row := range rows {
				var args []*ir.Value
				for _, operand := range row.Operands {
					args = append(args, b.Const(operand.Type, 0))
				}
				b.do(row, args...)
			}
		})
	})
	OK(t, err)
}
