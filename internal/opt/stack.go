package opt

import (
	"fmt"

	"github.com/weft-gpu/weft/internal/ir"
)

// guardStack makes recursion panic when it has taken that many bytes. A GPU does not check its stack, and a
// fault there would ruin the context. Each function on the way gets the lowest allowed address as a parameter.
func guardStack(m *ir.Module, bytes int) {
	funcs := m.Funcs()
	recursive := recursiveFuncs(funcs)
	if m.Entry.Kernel == nil || len(recursive) == 0 {
		return
	}
	leads := spread(funcs, func(f *ir.Func) bool { return recursive[f] }, nil)
	overflow := &ir.Message{Text: fmt.Sprintf("stack overflow: recursion takes more than %d bytes; see weft.StackSize", bytes)}
	for _, f := range funcs {
		if !leads[f] {
			continue
		}
		var limit *ir.Value
		prepend(f, func(at *ir.Builder) {
			here := func() *ir.Value { return at.Bits(at.Alloca(ir.Slot{Size: 1, Align: 1})) }
			if f == m.Entry {
				limit = at.Binary(ir.OpSub, here(), at.Int64(int64(bytes)))
			} else if limit = f.AddParam(ir.I64); recursive[f] {
				at.Check(at.Binary(ir.OpSLe, limit, here()), overflow)
			}
		})
		for v := range f.Values {
			if v.Op == ir.OpCall && leads[v.Callee()] {
				v.Args = append(v.Args, limit)
			}
		}
	}
}
