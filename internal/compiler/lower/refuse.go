package lower

import (
	"fmt"
	"go/types"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Lowering does not stop at Go that a GPU cannot run. It leaves an instruction that holds the reason, and carries on.
// So the user learns of all problems at once. And some turn out not to be problems: the kernel may never reach the
// code, or only on its way to a panic. [lowerer.refusals] decides that, once the whole module is there.

// reportAdvice goes with a refusal that is a fault of Weft's, and not of the user's code.
const reportAdvice = "please report this"

// refuse notes that the code at the current position cannot run, for the reason that format and args give. Advice says
// what to write instead. It returns a stand-in of type t for the result, or nothing if t is nil.
func (f *function) refuse(t types.Type, advice, format string, args ...any) value {
	refusal := &ir.Refusal{Reason: fmt.Sprintf(format, args...), Advice: advice}
	f.Emit(ir.OpUnsupported, ir.Void, ir.Details{Aux: refusal})
	if t == nil {
		return nil
	}

	// Zeros would not do. A condition on them would be constant, and hide the problems in one of its branches.
	var standIn value
	for _, scalar := range f.scalars(t) {
		standIn = append(standIn, f.Emit(ir.OpUnsupported, scalar, ir.Details{Aux: refusal}))
	}
	return standIn
}

func (f *function) refuseChannel(t types.Type) value {
	return f.refuse(t, meetAdvice, "channels need the Go scheduler")
}

// refusals returns the problems that the module's entry can reach. If there are none, it leaves the module free of
// instructions that hold a refusal.
func (l *lowerer) refusals(m *ir.Module) []ir.Problem {
	funcs := m.Funcs()
	l.panicEarly(funcs)

	// An append that may grow gets its chance to be shown harmless only if nothing else is wrong. Otherwise the passes
	// never run, and it is listed among the problems. But not if it is in a library: that would tell the user to give
	// up a function such as slices.Delete, which is fine.
	listed := func(v *ir.Value) *ir.Refusal {
		if isGrowth(v) && v.Loc.Origin.Library {
			return nil
		}
		return v.Refusal()
	}
	isProblem := func(v *ir.Value) bool { return v.Refusal() != nil && !isGrowth(v) }
	for _, f := range m.Funcs() { // not funcs: some of those were called only from code that has been cut off
		if f.Contains(isProblem) {
			return m.Problems(listed)
		}
	}
	for _, f := range funcs {
		requireRoom(f)
	}
	return nil
}
