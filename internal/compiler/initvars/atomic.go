package initvars

import "github.com/weft-gpu/weft/internal/compiler/ir"

// atomic runs an operation of package sync/atomic, and returns the old value. The machine has only one thread.
func (m *Machine) atomic(v *ir.Value, args []int64) int64 {
	p, t := args[0], v.Args[len(v.Args)-1].Type
	if v.Atomic().Kind == ir.AtomicLoad {
		return m.load(v.Type, p)
	}
	old, x := m.load(t, p), args[1]
	switch kind := v.Atomic().Kind; {
	case !v.Atomic().Ordered:
		fail("it uses an atomic operation of a GPU")
	case kind == ir.AtomicCAS && old != x:
		return old
	case kind == ir.AtomicCAS:
		x = args[2]
	case kind == ir.AtomicAdd:
		x += old
	case kind == ir.AtomicAnd:
		x &= old
	case kind == ir.AtomicOr:
		x |= old
	}
	m.store(t, p, x)
	return old
}
