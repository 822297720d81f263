package emulate_test

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/abi/float8"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

var encoders = map[ir.Factor]func(n int) uint64{
	ir.FactorFloat16:  func(n int) uint64 { return uint64(gpu.NewFloat16(float32(n)).Bits()) },
	ir.FactorBFloat16: func(n int) uint64 { return uint64(gpu.NewBFloat16(float32(n)).Bits()) },
	ir.FactorE4M3:     func(n int) uint64 { return uint64(float8.E4M3.Encode(float32(n))) },
	ir.FactorE5M2:     func(n int) uint64 { return uint64(float8.E5M2.Encode(float32(n))) },
	ir.FactorTF32:     func(n int) uint64 { return uint64(math.Float32bits(float32(n))) },
	ir.FactorInt8:     func(n int) uint64 { return uint64(n) },
}

// The factors have small integers, which every type holds exactly.
func first(row, k int) int  { return (row*row+3*k+row*k)%13 - 6 }
func second(col, k int) int { return (5*col+k*k+col/3*k)%11 - 5 }

func factorOf(f ir.Factor, lines, depth int, across bool, element func(line, k int) int) matrix {
	if across {
		return newMatrix(depth, lines, f.Size(), func(k, line int) uint64 { return encoders[f](element(line, k)) })
	}
	return newMatrix(lines, depth, f.Size(), func(line, k int) uint64 { return encoders[f](element(line, k)) })
}

func productOf(f ir.Factor, rows, cols, depth int) matrix {
	return newMatrix(rows, cols, 4, func(row, col int) uint64 {
		sum := 0
		for k := range depth {
			sum += first(row, k) * second(col, k)
		}
		if f.Sum() == ir.I32 {
			return uint64(sum)
		}
		return uint64(math.Float32bits(float32(sum)))
	})
}

// storeSums writes the sums of each warp to its 16 rows of matrix 2.
func (b *builder) storeSums(sums []*ir.Value, cols int) {
	start := b.plus(b.plus(b.plus(b.word(0), 16*cols, b.digit(32, 4)), cols, b.digit(4, 8)), 2, b.digit(1, 4))
	for i, sum := range sums {
		b.Store(b.element(2, b.plus(start, 1, b.word(i/2%2*8*cols+i/4*8+i%2)), 4), sum)
	}
}

// describe gives the descriptor of one step's part of a box.
func (b *builder) describe(start, step int, m matrix, across bool) *ir.Value {
	width := m.cols * m.size
	offset := 32 * step
	if across {
		offset = 16 * width * step
	}
	mode := int64(9 - bits.Len(uint(width))) // 1 for 128 bytes
	address := b.Resize(b.Binary(ir.OpLShr, b.at(start+offset), b.word(4)), ir.I64, false)
	return b.Binary(ir.OpOr, address, b.Int64(mode<<62|int64(8*width/16)<<32))
}

func groupProduct(t *testing.T, f ir.Factor, width int, across bool) {
	const rows, secondAt = 64, 16 << 10
	cols, depth := width/4, width/f.Size()
	if across {
		cols = width / f.Size()
	}
	cols = min(cols, 32)
	x, y := factorOf(f, rows, depth, false, first), factorOf(f, max(cols, depth), depth, across, second)
	got := newMatrix(rows, cols, 4, func(_, _ int) uint64 { return 0 })
	g := intrinsic.GroupProduct{Factor: f, Cols: cols, Blocks: 1, Steps: width / 32, FromZero: true}
	g.Across[1] = across

	OK(t, launch(t, 128, func(b *builder) {
		full := b.newPhases(1)
		b.When(b.below(1), func() {
			b.do(intrinsic.ArriveExpecting, full, b.word(len(x.data)+len(y.data)))
			b.loadBox(0, b.at(0), full)
			b.loadBox(1, b.at(secondAt), full)
		})
		b.await(full)
		var descriptors []*ir.Value
		for step := range g.Steps {
			descriptors = append(descriptors, b.describe(0, step, x, false), b.describe(secondAt, step, y, across))
		}
		b.storeSums(b.do(g.Row(), descriptors...), cols)
	}, x, y, got))
	Same(t, got.data, productOf(f, rows, cols, depth).data)
}

func TestGroupProduct(t *testing.T) {
	for f := range encoders {
		for _, width := range []int{32, 64, 128} {
			t.Run(fmt.Sprint(f, "/", width), func(t *testing.T) {
				groupProduct(t, f, width, false)
				if f.Size() == 2 {
					groupProduct(t, f, width, true)
				}
			})
		}
	}
}

func warpProduct(t *testing.T, f ir.Factor, across bool) {
	const secondAt = 512
	depth := 32 / f.Size()
	x, y := factorOf(f, 16, depth, false, first), factorOf(f, 8, depth, across, second)
	got := newMatrix(16, 8, 4, func(_, _ int) uint64 { return 0 })

	OK(t, launch(t, 32, func(b *builder) {
		full := b.newPhases(32)
		b.do(intrinsic.CopyChunk, b.plus(b.at(0), 16, b.thread), b.element(0, b.thread, 16), b.word(16))
		b.When(b.below(16), func() {
			b.do(intrinsic.CopyChunk, b.plus(b.at(secondAt), 16, b.thread), b.element(1, b.thread, 16), b.word(16))
		})
		b.do(intrinsic.HoldUntilCopied, full)
		b.do(intrinsic.ArriveIf, b.Bool(true), full)
		b.await(full)

		rowOfX := b.plus(b.plus(b.at(0), 32, b.digit(1, 16)), 16, b.digit(16, 2))
		rowOfY := b.plus(b.plus(b.at(secondAt), 32, b.digit(1, 8)), 16, b.digit(8, 2))
		if across {
			rowOfY = b.plus(b.at(secondAt), 16, b.thread)
		}
		operands := slices.Concat(slices.Repeat([]*ir.Value{b.Const(f.Sum(), 0)}, 4),
			b.do(intrinsic.LoadMatrices(4, false), rowOfX), b.do(intrinsic.LoadMatrices(2, across), rowOfY))
		b.storeSums(b.do(intrinsic.WarpProduct(f, "sm_90"), operands...), 8)
	}, x, y, got))
	Same(t, got.data, productOf(f, 16, 8, depth).data)
}

func TestWarpProduct(t *testing.T) {
	for f := range encoders {
		t.Run(f.String(), func(t *testing.T) {
			warpProduct(t, f, false)
			if f.Size() == 2 {
				warpProduct(t, f, true)
			}
		})
	}
}

func TestStoreBox(t *testing.T) {
	got := newMatrix(8, 8, 2, func(_, _ int) uint64 { return 0 })
	OK(t, launch(t, 32, func(b *builder) {
		pair := b.plus(b.word(1<<16), 2<<16+2, b.thread) // 2*thread, and the next number
		b.do(intrinsic.StoreMatrices(1, true), b.plus(b.at(0), 16, b.thread), pair)
		b.do(intrinsic.FenceEngines)
		b.do(intrinsic.WarpBarrier)
		b.storeBox(0, b.at(0))
		b.do(intrinsic.AwaitBoxesRead(0))
	}, got))
	Same(t, got.data, newMatrix(8, 8, 2, func(row, col int) uint64 { return uint64(8*col + row) }).data)
}

// BenchmarkBlock runs two blocks of the size that a product of large tiles has.
func BenchmarkBlock(bench *testing.B) {
	g := intrinsic.GroupProduct{Factor: ir.FactorBFloat16, Cols: 256, Blocks: 1, Steps: 4, FromZero: true}
	for bench.Loop() {
		OK(bench, launch(bench, 384, func(b *builder) {
			x := b.thread
			for range 5000 {
				x = b.plus(b.thread, 3, x)
			}
			descriptor := b.describe(0, 0, matrix{cols: 64, size: 2}, false)
			for range 2 {
				b.do(g.Row(), slices.Repeat([]*ir.Value{descriptor}, 2*g.Steps)...)
			}
		}))
	}
}
