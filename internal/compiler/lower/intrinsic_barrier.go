package lower

import (
	"go/types"
	"slices"
)

// The passes must find every gpu.Barrier of a block, to clear it and to wait for its copies. So shared memory may hold
// one only by itself, or in arrays.

func isBarrierType(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == "Barrier" && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == gpuPath
}

// countBarriers returns how many barriers t consists of, or 0 if it holds anything else.
func countBarriers(t types.Type) int64 {
	if array, ok := t.Underlying().(*types.Array); ok {
		return array.Len() * countBarriers(array.Elem())
	}
	if isBarrierType(t) {
		return 1
	}
	return 0
}

// holdsBarrier reports whether some part of t is a barrier, or is of a type that is declared as one.
func holdsBarrier(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Array:
		return t.Len() > 0 && holdsBarrier(t.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(field *types.Var) bool {
			isOfBarrier := field.Name() == "tickets" && field.Pkg() != nil && field.Pkg().Path() == gpuPath
			return isOfBarrier || holdsBarrier(field.Type())
		})
	}
	return false
}

// refuseBarrier refuses shared memory of type t, which holds a barrier where the passes would not find it.
func (f *function) refuseBarrier(c *call, t types.Type) value {
	return f.refuse(c.resultType(), "use gpu.Shared[gpu.Barrier], or gpu.Shared[[n]gpu.Barrier]",
		"this shared memory of type %s cannot hold a gpu.Barrier", typeName(t))
}
