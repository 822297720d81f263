package lower

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// loopEntry returns the function that the GPU starts for the body of a loop. Each thread runs one iteration, the one
// that [record.Loop.Index] gives:
//
//	entry(cols i64, ...):
//		if i := t.Global().X; i < cols { body(i) }
func (l *lowerer) loopEntry(body *ssa.Function) (*ir.Func, error) {
	e, shape := l.newEntry(body, abi.LoopFrameSize), l.Loop
	call := e.self(body)

	var indices []value
	outside := e.NewBlock()
	for axis, limit := range loopLimits[:shape.Axes()] {
		index := e.globalIndex(axis)
		if axis == 1 && shape.Axes() == 2 {
			firstBlock := e.Binary(ir.OpMul, e.globalIndex(2), e.Int64(record.LayerBlocks))
			layerStart := e.Binary(ir.OpMul, firstBlock, e.register(ir.BlockDim, 1))
			index = e.Binary(ir.OpAdd, index, layerStart)
		}
		inside := e.NewBlock()
		e.Branch(e.Binary(ir.OpSLt, index, e.param(ir.I64, limit)), inside, outside)
		e.Block = inside
		indices = slices.Insert(indices, 0, value{index})
	}
	call(indices)
	e.Jump(outside)
	e.Block = outside
	return e.finish()
}

// loopLimits has the parameter that ends each axis.
var loopLimits = []abi.Param{
	{Name: "cols", Offset: abi.LoopCols, Length: true},
	{Name: "rows", Offset: abi.LoopRows, Length: true},
	{Name: "planes", Offset: abi.LoopPlanes, Length: true},
}

// globalIndex is Thread.Global along one axis.
func (f *function) globalIndex(axis int) *ir.Value {
	blockStart := f.Binary(ir.OpMul, f.register(ir.BlockIdx, axis), f.register(ir.BlockDim, axis))
	return f.Binary(ir.OpAdd, blockStart, f.register(ir.ThreadIdx, axis))
}
