package analysis

import "github.com/weft-gpu/weft/internal/compiler/ir"

// Branches estimates how many branches f will have as machine code. The time that NVIDIA's compilers take follows
// that number far more than the size: they need as long for one instruction of fmt as for eight of a hash.
func Branches(f *ir.Func) (n int) {
	for _, b := range f.Blocks {
		if b.Exit == ir.Branch {
			n++
		}
		for _, v := range b.Values {
			n += branchesIn(v)
		}
	}
	return n
}

func branchesIn(v *ir.Value) int {
	switch v.Op {
	case ir.OpCheck:
		return 1
	case ir.OpCall, ir.OpDispatch: // it may have panicked
		return 2
	case ir.OpMove, ir.OpZero:
		if bytes := v.Args[len(v.Args)-1]; !bytes.IsConst() { // a loop
			return 3
		}
	case ir.OpAllocate:
		return 4
	}
	return 0
}
