package emulate_test

import (
	"encoding/binary"
	"go/token"
	"testing"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/testing/emulate"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// matrix is an argument of a kernel, which gets both its address and a tensor map whose box is all of it.
type matrix struct {
	data             []byte
	rows, cols, size int
}

func newMatrix(rows, cols, size int, element func(row, col int) uint64) matrix {
	m := matrix{rows: rows, cols: cols, size: size}
	for i := range rows * cols {
		m.data = append(m.data, binary.LittleEndian.AppendUint64(nil, element(i/cols, i%cols))[:size]...)
	}
	return m
}

// builder writes a kernel as it is once tiles have become the work of threads.
type builder struct {
	*ir.Builder
	kernel         *ir.Kernel
	thread, shared *ir.Value
	pointers, maps []*ir.Value
}

const sharedBytes = 64 << 10

// launch runs two blocks of a kernel, and copies the matrices back.
func launch(t testing.TB, threads int, build func(b *builder), matrices ...matrix) error {
	dev := emulate.New("sm_90")
	queue := Must(dev.NewQueue())(t)
	plan := &abi.TileLaunch{Threads: threads, Shared: sharedBytes}
	l := &device.Launch{Info: &abi.Info{Tiles: &abi.Tiles{}}, Grid: [3]int{2, 1, 1}}
	origin := &ir.Origin{Name: "kernel", Pos: token.Position{Filename: "kernel.go", Line: 7}}
	f := ir.NewFunc("kernel", origin, nil, nil)
	f.Kernel = &ir.Kernel{TileLaunch: plan}
	b := &builder{Builder: ir.At(f.Blocks[0], f.StartLoc()), kernel: f.Kernel}

	var addresses []device.Ptr
	for i, m := range matrices {
		address, offset := Must(queue.Alloc(int64(len(m.data))))(t), int64(len(l.Frame))
		OK(t, queue.Upload(address, m.data))
		addresses = append(addresses, address)
		l.Frame = binary.NativeEndian.AppendUint64(l.Frame, uint64(address))
		l.Info.Params = append(l.Info.Params, abi.Param{Offset: offset})
		l.Info.Tiles.Matrices = append(l.Info.Tiles.Matrices, abi.Matrix{
			Data: offset, ElemSize: int64(m.size),
			Shape:  [2]abi.Number{{Times: int64(m.rows)}, {Times: int64(m.cols)}},
			Stride: [2]abi.Number{{Times: int64(m.cols)}, {Times: 1}},
		})
		plan.Maps = append(plan.Maps, abi.TensorMap{Matrix: i, Inner: 1, Box: [2]int{m.cols, m.rows}})
		b.pointers = append(b.pointers, f.AddParam(ir.Ptr))
	}
	for range l.Grid {
		f.AddParam(ir.I64)
	}
	for range matrices {
		b.maps = append(b.maps, f.AddParam(ir.Ptr))
	}

	b.thread = b.Special(ir.ThreadIdx, 0)
	b.shared = b.do(intrinsic.SharedAddress, f.Addr(&ir.Global{Space: ir.DynamicShared, Align: 1024}))[0]
	build(b)
	b.Return()

	var err error
	if l.Kernel, err = dev.LoadModule(&ir.Module{Entry: f}, &record.Table{}); err != nil {
		return err
	}
	err = queue.Launch(l)
	for i, m := range matrices {
		OK(t, queue.Download(m.data, addresses[i]))
	}
	return err
}

func (b *builder) do(row *ir.Intrinsic, args ...*ir.Value) []*ir.Value {
	return b.Intrinsic(row, args...)
}
func (b *builder) word(n int) *ir.Value    { return b.Const(ir.I32, int64(n)) }
func (b *builder) at(offset int) *ir.Value { return b.plus(b.shared, 1, b.word(offset)) }
func (b *builder) below(n int) *ir.Value   { return b.Binary(ir.OpULt, b.thread, b.word(n)) }

// plus gives x + scale*y.
func (b *builder) plus(x *ir.Value, scale int, y *ir.Value) *ir.Value {
	return b.Binary(ir.OpAdd, x, b.Binary(ir.OpMul, y, b.word(scale)))
}

// digit gives thread / unit % base.
func (b *builder) digit(unit, base int) *ir.Value {
	return b.Binary(ir.OpURem, b.Binary(ir.OpUDiv, b.thread, b.word(unit)), b.word(base))
}

// element gives the address of an element of a matrix.
func (b *builder) element(matrix int, index *ir.Value, size int) *ir.Value {
	return b.Index(b.pointers[matrix], b.Resize(index, ir.I64, false), int64(size))
}

// newPhases gives an mbarrier at the end of shared memory.
func (b *builder) newPhases(arrivals int) *ir.Value {
	address := b.at(sharedBytes - 8)
	b.When(b.below(1), func() { b.do(intrinsic.InitPhases, address, b.word(arrivals)) })
	b.do(intrinsic.Barrier)
	return address
}

func (b *builder) await(phases *ir.Value) {
	b.do(intrinsic.AwaitParity("sm_90", true), phases, b.word(0))
}

func (b *builder) loadBox(matrix int, to, phases *ir.Value) {
	b.do(intrinsic.LoadBox, to, b.maps[matrix], b.word(0), b.word(0), b.word(0), phases)
}

func (b *builder) storeBox(matrix int, from *ir.Value) {
	b.do(intrinsic.StoreBox, b.below(1), b.maps[matrix], b.word(0), b.word(0), b.word(0), from)
}
