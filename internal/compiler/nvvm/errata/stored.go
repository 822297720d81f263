package errata

import "github.com/weft-gpu/weft/internal/compiler/ir"

// ForgetStoredNoAlias no longer says that a kernel's parameter is noalias if its value may be stored.
//
// libNVVM follows such a pointer into memory, and takes each pointer that is loaded near that place for a noalias one
// of its own. Two loads of the same slice then seem to point to different memory, and a store through one is missed
// through the other.
//
//	func k(name noalias, rows)    →    func k(name, rows)
//	store rows[i][k].name name
func ForgetStoredNoAlias(kernel *ir.Func) {
	var stored []*ir.Value
	loadsPointers := false
	for v := range kernel.Values {
		switch v.Op {
		case ir.OpStore, ir.OpAtomic:
			stored = append(stored, v.Args[1:]...)
		case ir.OpCall:
			stored = append(stored, v.Args...)
		case ir.OpLoad:
			loadsPointers = loadsPointers || v.Type == ir.Ptr && v.Args[0].Root().Op != ir.OpContext
		case ir.OpMove: // which libNVVM may turn into loads
			loadsPointers = loadsPointers || !v.PlainData
		}
	}
	if !loadsPointers {
		return
	}

	seen := map[*ir.Value]bool{}
	for ; len(stored) > 0; stored = stored[1:] {
		v := stored[0]
		if seen[v] || v.Type != ir.Ptr && v.Op != ir.OpPtrToInt {
			continue
		}
		seen[v] = true
		if param := kernel.KernelParam(v); param != nil {
			param.NoAlias = false
		} else if v.Op != ir.OpLoad {
			stored = append(stored, v.Args...)
		}
	}
}
