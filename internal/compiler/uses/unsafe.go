package uses

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi/gotypes"
)

// For a *T of the host's, a launch copies one T. If that is an element of an array, Go lets package unsafe get at the
// others, and on a device those are not there:
//
//	row := unsafe.Slice(matrix.first, matrix.cols)
//
// The address of an element that the code itself takes is no such pointer, as all of its slice is there.

// startLeaving marks the pointers from which an instruction may go on to other memory.
func (f *flow) startLeaving(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Call:
		if builtin, ok := instr.Call.Value.(*ssa.Builtin); ok && mayGoOn(builtin.Name(), instr.Call.Args) {
			f.mark(instr.Call.Args[0], left)
		}
	case *ssa.Convert:
		from, to := pointee(beforeConversions(instr).Type()), pointee(instr.Type())
		if from != nil && to != nil && gotypes.TypeOf(to).Size() > gotypes.TypeOf(from).Size() {
			f.mark(beforeConversions(instr), left)
		}
		if isAddress(instr.X.Type()) && !isAddress(instr.Type()) && isMadeAnAddress(instr) {
			f.mark(instr.X, left)
		}
	}
}

// mayGoOn reports whether a call of a built-in function gives other memory than its first argument points to.
func mayGoOn(name string, args []ssa.Value) bool {
	if name != "Slice" && name != "String" {
		return name == "Add"
	}
	n, isConstant := args[1].(*ssa.Const)
	return !isConstant || n.Int64() > 1
}

func beforeConversions(v ssa.Value) ssa.Value {
	if convert, ok := v.(*ssa.Convert); ok {
		return beforeConversions(convert.X)
	}
	return v
}

// isMadeAnAddress reports whether arithmetic on an integer gives a pointer. Go allows that only within one expression.
func isMadeAnAddress(number ssa.Value) bool {
	return slices.ContainsFunc(*number.Referrers(), func(user ssa.Instruction) bool {
		switch user := user.(type) {
		case *ssa.BinOp:
			return isMadeAnAddress(user)
		case *ssa.Convert:
			_, isComputed := number.(*ssa.BinOp)
			return isComputed && isAddress(user.Type())
		}
		return false
	})
}

// staysWithin reports whether a pointer that is converted to an unsafe.Pointer leads to an array. Offsets from it are
// taken to be those of its elements.
func staysWithin(pointer types.Type) bool {
	target := pointee(pointer)
	if target == nil {
		return false
	}
	_, isArray := target.Underlying().(*types.Array)
	return isArray
}
