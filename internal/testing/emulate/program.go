package emulate

import (
	"fmt"
	"path/filepath"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// program is a module, ready to run.
type program struct {
	entry        *function
	functions    map[*ir.Func]*function
	addresses    map[*ir.Global]uint64
	dynamicStart uint64 // the address in shared memory after the static variables
}

// register is an index into the registers of a call. Each holds its value extended with zeros.
type register int32

// The registers that every function has.
const (
	sink register = iota // takes results that nothing reads
	contextRegister
	tagRegister
	firstParam
)

// function is the steps of an [ir.Func].
type function struct {
	source    *ir.Func
	steps     []step
	origins   []origin // one for each step
	registers register // how many there are
	constants []constant
	allocas   []alloca
}

// step does one instruction for a thread, whose program counter is already at the next.
type step func(t *thread)

// origin is what errors say of a step.
type origin struct {
	instruction string
	loc         *ir.Loc
}

func (o origin) String() string {
	if frames := o.loc.Frames(); len(frames) > 0 {
		return fmt.Sprintf("%s at %s:%d", o.instruction, filepath.Base(frames[0].File), frames[0].Line)
	}
	return o.instruction
}

type constant struct {
	register register
	bits     uint64
}

type alloca struct {
	register register
	*ir.Slot
}

// translate puts the module's globals in memory, and makes its steps.
func translate(m *ir.Module, global *memory) *program {
	p := &program{functions: map[*ir.Func]*function{}, addresses: map[*ir.Global]uint64{}}
	funcs := m.Funcs()
	p.place(ir.Globals(funcs), global)
	for _, f := range funcs {
		p.functions[f] = &function{source: f, registers: firstParam + register(len(f.Params))}
	}
	for _, f := range funcs {
		tr := &translator{
			program:    p,
			function:   p.functions[f],
			ofValue:    map[*ir.Value]register{},
			ofConstant: map[uint64]register{},
			starts:     make([]int, f.NumBlocks()),
		}
		tr.body()
	}
	p.entry = p.functions[m.Entry]
	return p
}

func (p *program) place(globals []*ir.Global, global *memory) {
	end, dynamicAlign := uint64(sharedStart), uint64(chunkBytes)
	for _, g := range globals {
		switch g.Space {
		case ir.Shared:
			end = alignUp(end, uint64(max(g.Align, 1)))
			p.addresses[g] = sharedWindow + end
			end += uint64(g.Size)
		case ir.DynamicShared:
			dynamicAlign = max(dynamicAlign, uint64(g.Align))
		default:
			data := make([]byte, g.Size)
			copy(data, g.Data)
			p.addresses[g] = global.add(region{data: data, readOnly: true})
		}
	}
	p.dynamicStart = alignUp(end, dynamicAlign)

	for _, g := range globals {
		if g.Space == ir.DynamicShared {
			p.addresses[g] = sharedWindow + p.dynamicStart
		}
		for offset, target := range g.Pointers {
			word, _ := global.find(p.addresses[g]+uint64(offset), 8)
			put(word, p.addresses[target.Global]+uint64(target.Offset))
		}
	}
}

// translator makes the steps of one function.
type translator struct {
	*program
	*function
	ofValue    map[*ir.Value]register
	ofConstant map[uint64]register
	starts     []int  // the first step of each block, by its ID
	origin     origin // of the steps that are being made
}

func (tr *translator) emit(s step) {
	tr.steps = append(tr.steps, s)
	tr.origins = append(tr.origins, tr.origin)
}

func (tr *translator) refuse(format string, args ...any) {
	failf("cannot run %v: %s", tr.origin, fmt.Sprintf(format, args...))
}

// newRegisters returns the first of n.
func (tr *translator) newRegisters(n int) register {
	tr.registers += register(n)
	return tr.registers - register(n)
}

func (tr *translator) constant(bits uint64) register {
	r, ok := tr.ofConstant[bits]
	if !ok {
		r = tr.newRegisters(1)
		tr.ofConstant[bits] = r
		tr.constants = append(tr.constants, constant{r, bits})
	}
	return r
}

// register returns where a value is. If it has several results, the others follow.
func (tr *translator) register(v *ir.Value) register {
	switch v.Op {
	case ir.OpConst:
		return tr.constant(v.Type.Unsigned(v.Bits))
	case ir.OpGlobal:
		return tr.constant(tr.addresses[v.Global()])
	case ir.OpParam:
		return firstParam + register(v.Index)
	case ir.OpContext:
		return contextRegister
	case ir.OpLaunchTag:
		return tagRegister
	case ir.OpResult:
		return tr.register(v.Args[0]) + register(v.Index)
	}
	r, ok := tr.ofValue[v]
	if !ok {
		r = tr.newRegisters(max(len(v.ResultTypes()), 1))
		tr.ofValue[v] = r
	}
	return r
}

func (tr *translator) registersOf(values []*ir.Value) []register {
	registers := make([]register, len(values))
	for i, v := range values {
		registers[i] = tr.register(v)
	}
	return registers
}

func (tr *translator) body() {
	for _, b := range tr.source.Blocks {
		tr.starts[b.ID] = len(tr.steps)
		for _, v := range b.Values {
			tr.origin = origin{v.Op.String(), v.Loc}
			tr.value(v)
		}
		tr.origin = origin{"the end of " + b.String(), b.Loc}
		tr.exit(b)
	}
}

func (tr *translator) exit(b *ir.Block) {
	args := tr.registersOf(b.Args)
	switch b.Exit {
	case ir.Jump:
		tr.emit(tr.edge(b, b.Succs[0]))
	case ir.Branch:
		cond, then, otherwise := args[0], tr.edge(b, b.Succs[0]), tr.edge(b, b.Succs[1])
		tr.emit(func(t *thread) {
			if t.r[cond] != 0 {
				then(t)
			} else {
				otherwise(t)
			}
		})
	case ir.Return:
		tr.emit(func(t *thread) { t.leave(args) })
	default:
		tr.emit(func(t *thread) { t.failf("this was taken to be unreachable") })
	}
}

// edge returns a step that goes from one block to another.
func (tr *translator) edge(from, to *ir.Block) step {
	phis, args := tr.registersOf(to.Phis()), tr.registersOf(to.PhiArgs(from))
	start := &tr.starts[to.ID]
	incoming := make([]uint64, len(phis)) // one phi may read another
	return func(t *thread) {
		for i, arg := range args {
			incoming[i] = t.r[arg]
		}
		for i, phi := range phis {
			t.r[phi] = incoming[i]
		}
		t.jump(*start)
	}
}
