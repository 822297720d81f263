package lower

import (
	"go/types"
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// maxUpdatedBytes is what all the registers of a thread hold.
const maxUpdatedBytes = 255 * wordBytes

// ptxVariable is what inline PTX calls $*p: the variable that a parameter points to. It is loaded before the PTX, which
// updates it in the same registers, and is stored afterwards.
type ptxVariable struct {
	param   *types.Var
	address *ir.Value
	leaves  []leaf
}

func (v ptxVariable) types() []ir.Type {
	scalars := make([]ir.Type, len(v.leaves))
	for i, each := range v.leaves {
		scalars[i] = each.typ
	}
	return scalars
}

// updatedByPTX returns the variables that the lines update. If one cannot be, it refuses the function.
func (f *function) updatedByPTX(lines []directive, params []*types.Var, args []value) (all []ptxVariable, ok bool) {
	for i, param := range params {
		name := param.Name()
		line, isUpdated := firstMention(lines, "$*"+name)
		if !isUpdated || name == "" {
			continue
		}
		pointer, isPointer := param.Type().Underlying().(*types.Pointer)
		_, usesAddress := firstMention(lines, "$"+name)

		switch {
		case !isPointer:
			f.refuseDirective(line, "pass a pointer to the variable",
				"inline PTX cannot update $*%s, as %s is not a pointer", name, name)
		case usesAddress:
			f.refuseDirective(line, "keep one of them",
				"inline PTX cannot use both $*%s, which is in registers meanwhile, and its address $%s", name, name)
		case !f.fitsRegisters(pointer.Elem()):
			f.refuseDirective(line, "use numbers, booleans, and arrays and structs of them, of 1 to 1020 bytes",
				"inline PTX cannot hold a %s in registers", typeName(pointer.Elem()))
		default:
			all = append(all, ptxVariable{param: param, address: args[i][0], leaves: f.allLeaves(pointer.Elem())})
			continue
		}
		return nil, false
	}
	return all, true
}

// firstMention returns the first of the lines that has the operand.
func firstMention(lines []directive, operand string) (line directive, found bool) {
	for _, line := range lines {
		if slices.Contains(ptxOperand.FindAllString(line.arguments(), -1), operand) {
			return line, true
		}
	}
	return directive{}, false
}

func (f *function) fitsRegisters(t types.Type) bool {
	return notPlain(t) == nil && f.layout(t).size > 0 && f.layout(t).size <= maxUpdatedBytes
}

// loadUpdated returns the operands that hold v.
func (f *function) loadUpdated(v ptxVariable) (operands value) {
	f.checkNotNil(v.address)
	for _, each := range v.leaves {
		x := f.Load(each.typ, f.Offset(v.address, each.offset))
		operands = append(operands, f.toOperand(x, elemOf(v.param.Type()), inRegister(x.Type)))
	}
	return operands
}

// storeUpdated stores the first results in v, and returns the others.
func (f *function) storeUpdated(v ptxVariable, results value) (rest value) {
	for i, each := range v.leaves {
		f.Store(f.Offset(v.address, each.offset), results[i])
	}
	return results[len(v.leaves):]
}
