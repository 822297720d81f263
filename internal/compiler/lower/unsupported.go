package lower

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// With the option PanicIfUnsupported, what a GPU cannot run is no reason to refuse a kernel. Each block ends at its
// first refusal, with a panic that gives the reason:
//
//	if failed { os.Exit(1) }    →    if failed { panic("not supported on a GPU: os.Exit needs the Go runtime ...") }

// excusesProblems reports whether refusals become panics. The first attempt does not count, since much that it refuses
// can run in the next, which has a heap.
func (l *lowerer) excusesProblems() bool { return l.PanicIfUnsupported && l.Heap }

// panicAtRefusals leaves the module without instructions that hold a refusal.
func panicAtRefusals(m *ir.Module) {
	for _, f := range m.Funcs() {
		for _, b := range f.Blocks {
			i := slices.IndexFunc(b.Values, func(v *ir.Value) bool { return v.Refusal() != nil })
			if i < 0 {
				continue
			}
			message := ir.NewMessage("not supported on a GPU: " + b.Values[i].Refusal().Reason)
			message.Fatal = true // to carry on without that code would not be Go
			at := ir.At(b, b.Values[i].Loc)
			b.Values = b.Values[:i]
			b.Reopen()
			at.Record(message)
			at.End(ir.Unwind, nil)
		}
		f.Prune()
	}
}
