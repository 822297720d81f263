package errata

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// MarkReadOnlyLoads says of each load, and not of a kernel's parameter, that its memory never changes.
//
// libNVVM takes memory for unchanging if its pointer may come from a parameter that is noalias and never written, and
// not only if it must. It even makes such pointers itself, by merging the two loads of
//
//	if first { v = in[i] } else { v = out[i] }
//
// and then misses the thread's own stores to out. A mark on a load is dropped when that is merged with another.
// A parameter that stays noalias is mentioned, so that it counts as written even if libNVVM finds its stores dead.
//
//	func k(in noalias readonly, out noalias)    →    func k(in, out noalias)
//	v1 = load in[i]                                  mention out
//	                                                 v1 = load in[i] unchanging
func MarkReadOnlyLoads(kernel *ir.Func) {
	unchanging := unchangingPointers(kernel)
	for v := range kernel.Values {
		if v.Op == ir.OpLoad && unchanging[v.Args[0].Root()] {
			v.Unchanging = true
		}
	}
	kernel.Prepend(func(at *ir.Builder) {
		for i, v := range kernel.Params {
			param := &kernel.Kernel.Params[i]
			param.NoAlias = param.NoAlias && !param.ReadOnly
			if param.NoAlias {
				at.Intrinsic(intrinsic.Mention.For(ir.Ptr), v)
			}
		}
	})
}

// unchangingPointers returns the parameters, phis and selects that can only point to memory which never changes.
func unchangingPointers(kernel *ir.Func) map[*ir.Value]bool {
	unchanging := map[*ir.Value]bool{}
	for i, param := range kernel.Kernel.Params {
		unchanging[kernel.Params[i]] = param.ReadOnly && param.NoAlias
	}

	// Take every choice of pointers for one, and then strike out those that may give another.
	var doubtful []*ir.Value
	chosenBy := map[*ir.Value][]*ir.Value{}
	for v := range kernel.Values {
		if v.Type != ir.Ptr || v.Op != ir.OpPhi && v.Op != ir.OpSelect {
			continue
		}
		unchanging[v] = true
		doubtful = append(doubtful, v)
		for _, a := range v.Args {
			chosenBy[a.Root()] = append(chosenBy[a.Root()], v)
		}
	}
	mayChange := func(a *ir.Value) bool { return a.Type == ir.Ptr && !unchanging[a.Root()] }
	for ; len(doubtful) > 0; doubtful = doubtful[1:] {
		if v := doubtful[0]; unchanging[v] && slices.ContainsFunc(v.Args, mayChange) {
			unchanging[v] = false
			doubtful = append(doubtful, chosenBy[v]...)
		}
	}
	return unchanging
}
