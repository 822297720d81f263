package emit

import (
	"fmt"
	"strings"

	"github.com/weft-gpu/weft/internal/ir"
)

var effectAttributes = [...]string{ir.Pure: "readnone nounwind", ir.Reads: "readonly nounwind", ir.Writes: "nounwind", ir.Cooperate: "convergent nounwind"}

func (b *body) intrinsic(v *ir.Value, in *ir.Intrinsic) {
	if in.PTX != "" {
		b.assembly(v, in.PTX, in.Effect, v.Args...)
		return
	}
	params := make([]string, len(v.Args))
	for i, a := range v.Args {
		params[i] = typeNames[a.Type]
	}
	result := resultType(in.Results)
	b.declarations[in.Name] = fmt.Sprintf("declare %s @%s(%s) %s", result, in.Name, strings.Join(params, ", "), effectAttributes[in.Effect])
	b.define(v, "call %s @%s(%s)", result, in.Name, b.typed(v.Args...))
}

var constraintLetters = [...]string{ir.I16: "h", ir.I32: "r", ir.I64: "l", ir.Ptr: "l", ir.F32: "f", ir.F64: "d"}

// assembly defines v by inline PTX.
func (b *body) assembly(v *ir.Value, ptx string, effect ir.Effect, args ...*ir.Value) {
	results := v.ResultTypes()
	if v.Type != ir.Void {
		results = []ir.Type{v.Type}
	}
	var constraints []string
	for _, t := range results {
		constraints = append(constraints, "="+constraintLetters[t])
	}
	for _, a := range args {
		constraints = append(constraints, constraintLetters[a.Type])
	}
	keyword := "asm"
	if effect > ir.Reads {
		keyword, constraints = "asm sideeffect", append(constraints, "~{memory}")
	}
	b.define(v, "call %s %s %s, %q(%s) %s", resultType(results), keyword, quote(ptx), strings.Join(constraints, ","), b.typed(args...), effectAttributes[effect])
}

func (b *body) special(v *ir.Value) {
	switch s := ir.Special(v.Int); s {
	case ir.DynamicSharedSize:
		b.assembly(v, "mov.u32 $0, %dynamic_smem_size;", ir.Pure)
	case ir.LaneID:
		b.intrinsic(v, &ir.Intrinsic{Name: "llvm.nvvm.read.ptx.sreg.laneid", Results: []ir.Type{ir.I32}})
	default:
		name := fmt.Sprintf("llvm.nvvm.read.ptx.sreg.%s.%c", [...]string{"tid", "ctaid", "ntid", "nctaid"}[s/3], "xyz"[s%3])
		b.intrinsic(v, &ir.Intrinsic{Name: name, Results: []ir.Type{ir.I32}})
	}
}

// atomic uses LLVM's instructions where they will do, as libNVVM then picks the address space. It ignores their
// ordering, though, and refuses atomic loads and stores, and some versions refuse float addition.
func (b *body) atomic(v *ir.Value) {
	a, t := v.Aux.(ir.Atomic), v.Args[len(v.Args)-1].Type
	if v.Type != ir.Void {
		t = v.Type
	}
	portable := t.IsInt() && !a.Ordered
	switch kind := a.Kind; {
	case portable && kind == ir.AtomicCAS:
		pair := b.temp("cmpxchg %s, %s monotonic monotonic", b.pointerTo(typeNames[t], v.Args[0]), b.typed(v.Args[1:]...))
		b.define(v, "extractvalue { %s, i1 } %s, 0", typeNames[t], pair)
	case portable && kind != ir.AtomicLoad && kind != ir.AtomicStore && kind != ir.AtomicInc && kind != ir.AtomicDec:
		name := strings.Replace(string(kind), string(ir.AtomicSwap), "xchg", 1)
		b.define(v, "atomicrmw %s %s, %s monotonic", name, b.pointerTo(typeNames[t], v.Args[0]), b.typed(v.Args[1]))
	default:
		b.assembly(v, atomicPTX(a, t), ir.Cooperate, v.Args...)
	}
}

func atomicPTX(a ir.Atomic, t ir.Type) string {
	class, operands := "b", "$0, [$1], $2"
	opcode, order := "atom.%s."+string(a.Kind), "acq_rel"
	switch a.Kind {
	case ir.AtomicLoad:
		opcode, order, operands = "ld.%s", "acquire", "$0, [$1]"
	case ir.AtomicStore:
		opcode, order, operands = "st.%s", "release", "[$0], $1"
	case ir.AtomicCAS:
		operands += ", $3"
	case ir.AtomicAdd, ir.AtomicInc, ir.AtomicDec:
		if class = "u"; t.IsFloat() {
			class = "f"
		}
	}
	fence, semantics := "", "relaxed.gpu"
	if a.Ordered {
		fence, semantics = "fence.sc.sys; ", order+".sys"
	}
	return fmt.Sprintf("%s%s.%s%d %s;", fence, fmt.Sprintf(opcode, semantics), class, t.Bits(), operands)
}
