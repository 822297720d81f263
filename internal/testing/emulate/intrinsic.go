package emulate

import (
	"strings"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// namedPTX is what libNVVM makes of the functions that the host cannot compute.
var namedPTX = map[string]string{
	"llvm.nvvm.barrier0":       "bar.sync 0;",
	"llvm.nvvm.barrier0.or":    "bar.red.or.pred $0, 0, $1;",
	"llvm.nvvm.barrier0.and":   "bar.red.and.pred $0, 0, $1;",
	"llvm.nvvm.barrier0.popc":  "bar.red.popc.u32 $0, 0, $1;",
	"llvm.nvvm.bar.warp.sync":  "bar.warp.sync $0;",
	"llvm.nvvm.membar.cta":     "membar.cta;",
	"llvm.nvvm.membar.gl":      "membar.gl;",
	"llvm.nvvm.membar.sys":     "membar.sys;",
	"llvm.nvvm.isspacep.local": "isspacep.local $0, $1;",
	"__nv_fmaf":                "fma.rn.f32 $0, $1, $2, $3;",
}

// intrinsic makes the steps of a row, given the register of its first result.
func (tr *translator) intrinsic(row *ir.Intrinsic, first register, args []register) {
	tr.origin.instruction = row.Name
	special, isSpecial := strings.CutPrefix(row.Name, "llvm.nvvm.read.ptx.sreg.")
	switch {
	case row.PTX != "":
		tr.assemble(row.PTX, tr.bind(row, first, args))
	case namedPTX[row.Name] != "":
		tr.assemble(namedPTX[row.Name], tr.bind(row, first, args))
	case isSpecial:
		tr.assemble("mov.u32 $0, %"+special+";", []register{first})
	case row.Host != nil:
		tr.emit(onHost(row, first, args))
	default:
		tr.refuse("the function is unknown")
	}
}

func onHost(row *ir.Intrinsic, to register, args []register) step {
	values := make([]int64, len(args))
	return func(t *thread) {
		for i, arg := range args {
			values[i] = row.Operands[i].Type.Wrap(int64(t.r[arg]))
		}
		t.r[to] = row.Results[0].Unsigned(row.Host(values))
	}
}

// bind returns the registers that $0, $1, ... stand for, and makes the steps that fill them.
func (tr *translator) bind(row *ir.Intrinsic, first register, args []register) []register {
	var numbered, updated []register
	for i := range row.Results {
		numbered = append(numbered, first+register(i))
	}
	for i, operand := range row.Operands {
		r := args[i]
		switch {
		case operand.ReadWrite:
			r = numbered[len(updated)]
			updated = append(updated, args[i])
		case operand.Space == ir.SharedSpace:
			r = tr.newRegisters(1)
			tr.emit(toShared(r, args[i]))
		}
		numbered = append(numbered, r)
	}
	if len(updated) > 0 {
		tr.emit(func(t *thread) {
			for i, old := range updated {
				t.r[first+register(i)] = t.r[old]
			}
		})
	}
	return append(numbered, args[len(row.Operands):]...) // a row need not list its operands
}

// toShared converts a generic address. One that points elsewhere gives an address that no access accepts.
func toShared(to, generic register) step {
	return func(t *thread) {
		t.r[to] = 0
		if t.r[generic]>>regionShift == sharedRegion {
			t.r[to] = t.r[generic] & offsetMask
		}
	}
}
