package emulate

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// instruction is one statement of PTX, while its step is being made. The code that makes it takes the modifiers
// that it knows, and any that is left is an error.
type instruction struct {
	*translator
	opcode    string // such as ld.shared.b32
	name      string // ld
	modifiers []string
	operands  []operand
	follows   string // the opcode before it in the same text
}

// operand is a register, a vector of them in braces, or those of an address in brackets.
type operand struct {
	registers []register
	offset    uint64 // what an address adds to its first register
}

func (o operand) address(t *thread) uint64 { return t.r[o.registers[0]] + o.offset }

// step is the table of the instructions.
func (in *instruction) step() step {
	switch in.name {
	case "mov":
		return in.move()
	case "add", "sub", "mul", "fma", "min", "max", "neg", "abs", "div", "rcp", "sqrt", "rsqrt", "ex2", "lg2", "tanh":
		if in.isOnFloats() {
			return in.floatArithmetic()
		}
		return in.integerArithmetic()
	case "addc", "subc", "and", "or", "xor", "not", "shl", "shr", "bfe", "prmt":
		return in.integerArithmetic()
	case "setp":
		return in.compare()
	case "selp":
		r := in.scalars(4)
		return choose(r[0], r[3], r[1], r[2], in.takeType().mask())
	case "cvt":
		return in.convert()
	case "cvta", "isspacep":
		return in.addressSpace()
	case "mapa":
		return in.mapAddress()
	case "ld", "st":
		return in.loadOrStore()
	case "atom", "red":
		return in.atomic()
	case "fence", "membar":
		return in.fence()
	case "nanosleep":
		in.need("u32")
		return (*thread).poll
	case "exit":
		return func(t *thread) { t.block.exit(t) }
	case "trap":
		return func(t *thread) { t.failf("it traps") }
	case "shfl":
		return in.shuffle()
	case "vote", "match":
		return in.vote()
	case "activemask":
		return in.activeMask()
	case "bar", "barrier":
		return in.barrier()
	case "setmaxnreg":
		return in.setRegisters()
	case "mbarrier":
		return in.mbarrier()
	case "cp":
		return in.asyncCopy()
	case "prefetch":
		in.need("tensormap")
		at := in.scalars(1)[0]
		return func(t *thread) { t.tensor(t.r[at]) }
	case "ldmatrix", "stmatrix":
		return in.moveMatrices()
	case "mma":
		return in.warpProduct()
	case "wgmma":
		return in.groupInstruction()
	}
	in.refuse("the instruction is unknown")
	return nil
}

var (
	comment      = regexp.MustCompile(`//.*`)
	phaseTest    = regexp.MustCompile(`mbarrier\.(test|try)_wait\.parity[^;]*;`)
	loopBack     = regexp.MustCompile(`\bbra\b`)
	operandText  = regexp.MustCompile(`\[[^\]]*\]|\{[^}]*\}|[^,\s]+`)
	registerText = regexp.MustCompile(`[^,\s{}]+`)
	declaration  = regexp.MustCompile(`([\w%]+)(?:<(\d+)>)?\s*(?:,|$)`)
)

// assembler makes the steps of one text of PTX. A name that is declared again hides the earlier one from there on.
type assembler struct {
	*translator
	numbered []register
	named    map[string]register
	previous string // the opcode of the last statement
}

func (tr *translator) assemble(text string, numbered []register) {
	a := &assembler{translator: tr, numbered: numbered, named: map[string]register{"_": sink}}
	text = comment.ReplaceAllString(text, "")
	if test := phaseTest.FindString(text); test != "" && loopBack.MatchString(text) {
		a.awaitLoop(test)
		return
	}
	if strings.Trim(text, "{} ") == "" { // what a loop does to let other threads run
		tr.emit((*thread).poll)
	}
	for statement := range strings.SplitSeq(text, ";") {
		statement = strings.TrimSpace(strings.TrimLeft(statement, "{} \t\n"))
		if strings.HasPrefix(statement, ".reg") {
			a.declare(statement)
		} else if statement != "" {
			a.statement(statement)
		}
	}
}

// awaitLoop makes one wait of a loop around the test of a phase.
func (a *assembler) awaitLoop(test string) {
	opcode, operands := cutWord(strings.TrimSuffix(test, ";"))
	_, operands, _ = strings.Cut(operands, ",") // the predicate
	in := a.parse(opcode, operands)
	a.finish(in, in.awaitPhase())
}

func (a *assembler) declare(statement string) {
	for _, match := range declaration.FindAllStringSubmatch(statement, -1) {
		a.named[match[1]] = a.newRegisters(1)
		count, _ := strconv.Atoi(match[2])
		for i := range count {
			a.named[fmt.Sprint(match[1], i)] = a.newRegisters(1)
		}
	}
}

func (a *assembler) statement(text string) {
	guard := ""
	if text[0] == '@' {
		guard, text = cutWord(text[1:])
	}
	in := a.parse(cutWord(text))
	in.follows, a.previous = a.previous, in.opcode
	do := in.step()
	if guard == "" {
		a.finish(in, do)
		return
	}
	name, negated := strings.CutPrefix(guard, "!")
	predicate := a.lookUp(name)
	a.finish(in, func(t *thread) {
		if (t.r[predicate] == 0) == negated {
			do(t)
		}
	})
}

func (a *assembler) finish(in *instruction, do step) {
	if len(in.modifiers) > 0 {
		a.refuse("the modifier .%s is unknown", in.modifiers[0])
	}
	a.emit(do)
}

func cutWord(text string) (word, rest string) {
	if i := strings.IndexAny(text, " \t\n"); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

func (a *assembler) parse(opcode, operands string) *instruction {
	a.origin.instruction = opcode
	parts := strings.Split(opcode, ".")
	in := &instruction{translator: a.translator, opcode: opcode, name: parts[0], modifiers: parts[1:]}
	for _, text := range operandText.FindAllString(operands, -1) {
		var o operand
		text, offset, hasOffset := strings.Cut(strings.Trim(text, "[]"), "+")
		if hasOffset {
			o.offset = a.number(strings.TrimSpace(offset))
		}
		for _, name := range registerText.FindAllString(text, -1) {
			o.registers = append(o.registers, a.lookUp(name))
		}
		in.operands = append(in.operands, o)
	}
	return in
}

// lookUp returns the register that holds what a name or a number stands for.
func (a *assembler) lookUp(name string) register {
	if r, ok := a.named[name]; ok {
		return r
	}
	switch name[0] {
	case '$':
		i := a.number(name[1:])
		if i >= uint64(len(a.numbered)) {
			a.refuse("there is no operand %s", name)
		}
		return a.numbered[i]
	case '%':
		r, read := a.newRegisters(1), specialRegister(strings.TrimLeft(name, "%"))
		if read == nil {
			a.refuse("the register %s is unknown", name)
		}
		a.emit(func(t *thread) { t.r[r] = uint64(read(t)) })
		return r
	}
	return a.constant(a.number(name))
}

func (a *assembler) number(text string) uint64 {
	if strings.HasPrefix(text, "0f") || strings.HasPrefix(text, "0d") { // the bits of a float
		text = "0x" + text[2:]
	}
	digits, negative := strings.CutPrefix(text, "-")
	n, err := strconv.ParseUint(digits, 0, 64)
	if err != nil {
		a.refuse("the operand %s is unknown", text)
	}
	if negative {
		return -n
	}
	return n
}

// take removes the first modifier that is among the choices and returns it, or else "".
func (in *instruction) take(choices ...string) string {
	for i, modifier := range in.modifiers {
		if slices.Contains(choices, modifier) {
			in.modifiers = slices.Delete(in.modifiers, i, i+1)
			return modifier
		}
	}
	return ""
}

func (in *instruction) has(modifier string) bool { return in.take(modifier) != "" }

// need is take for a modifier that must be there.
func (in *instruction) need(choices ...string) string {
	found := in.take(choices...)
	if found == "" {
		in.refuse("it is known only with one of the modifiers %v", choices)
	}
	return found
}

func (in *instruction) needAll(modifiers ...string) {
	for _, modifier := range modifiers {
		in.need(modifier)
	}
}

func (in *instruction) takeSpace() ir.AddressSpace {
	switch in.take("global", "shared", "shared::cta") {
	case "":
		return ir.AnySpace
	case "global":
		return ir.GlobalSpace
	}
	return ir.SharedSpace
}

// expect refuses the instruction unless its operands have these numbers of registers.
func (in *instruction) expect(lengths ...int) {
	if !slices.EqualFunc(in.operands, lengths, func(o operand, n int) bool { return len(o.registers) == n }) {
		in.refuse("its operands should have %v registers", lengths)
	}
}

// scalars returns the operands, which must be n single registers.
func (in *instruction) scalars(n int) []register {
	in.expect(slices.Repeat([]int{1}, n)...)
	registers := make([]register, n)
	for i, o := range in.operands {
		if o.offset != 0 {
			in.refuse("it is known only without an offset")
		}
		registers[i] = o.registers[0]
	}
	return registers
}

// scalarType is a type of PTX.
type scalarType struct {
	class byte // 'b', 'u', 's' or 'f'
	bits  uint
}

func (in *instruction) takeType() scalarType {
	name := in.need("pred", "b8", "b16", "b32", "b64", "u8", "u16", "u32", "u64", "s8", "s16", "s32", "s64",
		"f32", "f64")
	if name == "pred" {
		return scalarType{'b', 1}
	}
	bits, _ := strconv.Atoi(name[1:])
	return scalarType{name[0], uint(bits)}
}

func (s scalarType) mask() uint64 { return 1<<s.bits - 1 }

// extend returns the 64 bits of the number that the low bits of x are.
func (s scalarType) extend(x uint64) uint64 {
	if s.class == 's' {
		return uint64(int64(x<<(64-s.bits)) >> (64 - s.bits))
	}
	return x & s.mask()
}

func (s scalarType) less(x, y uint64) bool {
	if s.class == 's' {
		return int64(s.extend(x)) < int64(s.extend(y))
	}
	return s.extend(x) < s.extend(y)
}
