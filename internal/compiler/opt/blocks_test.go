package opt_test

import (
	"testing"

	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/opt"
)

// The switch has more cases than Simplify has rounds. Only one of them gives another result than the default.
func TestEmptyCasesGoAtOnce(t *testing.T) {
	const cases, useful = 200, 2
	f := ir.NewFunc("switch", &ir.Origin{}, []ir.Type{ir.I64}, []ir.Type{ir.I64})
	at, done := ir.At(f.Blocks[0], nil), f.NewBlock()
	var results []*ir.Value
	for i := range int64(cases) {
		body, next := f.NewBlock(), f.NewBlock()
		at.Branch(at.Binary(ir.OpEq, f.Params[0], f.Const(ir.I64, i)), body, next)
		ir.At(body, nil).Jump(done)
		results = append(results, f.Const(ir.I64, 0))
		at.Block = next
	}
	at.Jump(done)
	results[useful] = f.Const(ir.I64, 1)
	ir.At(done, nil).Return(done.NewPhi(ir.I64, nil, append(results, f.Const(ir.I64, 0))...))

	opt.Simplify(f)
	tests := 0
	for v := range f.Values {
		if v.Op == ir.OpEq {
			tests++
		}
	}
	if err := f.Verify(); err != nil || tests != useful+1 {
		t.Errorf("%d tests are left, want %d; %v:\n%s", tests, useful+1, err, f)
	}
}
