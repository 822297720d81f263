package lower

import (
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
	e := l.newEntry(body, abi.LoopFrameSize)
	cols := e.param(ir.I64, abi.Param{Name: "cols", Offset: abi.LoopCols, Length: true})
	call := e.self(body)

	col := e.globalIndex(0)
	inside := e.Binary(ir.OpSLt, col, cols)
	if l.Options.Loop.Rows > 0 {
		rows := e.param(ir.I64, abi.Param{Name: "rows", Offset: abi.LoopRows, Length: true})
		layer := e.Binary(ir.OpMul, e.globalIndex(2), e.Int64(int64(record.LayerBlocks*l.Options.Loop.Rows)))
		row := e.Binary(ir.OpAdd, e.globalIndex(1), layer)
		e.When(inside, func() { e.When(e.Binary(ir.OpSLt, row, rows), func() { call([]value{{row}, {col}}) }) })
	} else {
		e.When(inside, func() { call([]value{{col}}) })
	}
	return e.finish()
}

// globalIndex is Thread.Global along one axis.
func (f *function) globalIndex(axis int) *ir.Value {
	blockStart := f.Binary(ir.OpMul, f.register(ir.BlockIdx, axis), f.register(ir.BlockDim, axis))
	return f.Binary(ir.OpAdd, blockStart, f.register(ir.ThreadIdx, axis))
}
