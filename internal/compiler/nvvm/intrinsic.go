package nvvm

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// effectAttributes tells LLVM what an intrinsic may do. Convergent keeps it from making the call depend on more
// conditions than it does, after which some threads would miss a barrier.
var effectAttributes = [...]string{
	ir.Pure:      "readnone nounwind",
	ir.Reads:     "nounwind", // as nvcc writes it; see inlineAssembly
	ir.Writes:    "nounwind",
	ir.Cooperate: "convergent nounwind",
}

// intrinsic defines v as row applied to args.
func (b *body) intrinsic(v *ir.Value, row *ir.Intrinsic, args ...*ir.Value) {
	if row.LLVM != "" {
		b.instructionsOf(v, row, args)
		return
	}
	operands := row.OperandsFor(args)
	if row.PTX != "" {
		row, operands = withWordsForBools(row, operands)
	}
	types := make([]string, len(args))
	texts := make([]string, len(args))
	for i, arg := range args {
		types[i] = operandType(operands[i])
		text := b.operand(arg)
		if operands[i].Space != ir.AnySpace {
			text = b.temp("addrspacecast %s to %s", b.typed(arg), types[i])
		}
		if operands[i].Type != arg.Type {
			text = b.temp("zext %s to %s", b.typed(arg), types[i])
		}
		texts[i] = types[i] + " " + text
	}

	result, attributes := intrinsic.LLVMResult(row.Results), effectAttributes[row.Effect]
	if row.PTX != "" {
		b.define(v, "call %s %s(%s) %s", result, inlineAssembly(row, operands), list(texts), attributes)
		return
	}
	b.declarations[row.Name] = fmt.Sprintf("declare %s @%s(%s) %s", result, row.Name, list(types), attributes)
	b.define(v, "call %s @%s(%s)", result, row.Name, list(texts))
}

// withWordsForBools returns the same PTX, but with an I32 for each Bool operand. libNVVM cannot pass it a predicate.
func withWordsForBools(row *ir.Intrinsic, operands []ir.Operand) (*ir.Intrinsic, []ir.Operand) {
	changed, operands := *row, slices.Clone(operands)
	for i, operand := range operands {
		if operand.Type != ir.Bool {
			continue
		}
		number := len(row.Results) + i
		uses := regexp.MustCompile(fmt.Sprintf(`\$%d\b`, number))
		changed.PTX = fmt.Sprintf("{ .reg .pred holds%[1]d; setp.ne.u32 holds%[1]d, $%[1]d, 0; %s }",
			number, uses.ReplaceAllLiteralString(changed.PTX, fmt.Sprint("holds", number)))
		operands[i].Type = ir.I32
	}
	return &changed, operands
}

var localName = regexp.MustCompile(`%\w+`)

// instructionsOf writes out [ir.Intrinsic.LLVM]. Its names start with that of v, which keeps them unique.
func (b *body) instructionsOf(v *ir.Value, row *ir.Intrinsic, args []*ir.Value) {
	rename := func(name string) string {
		if name == "%r" {
			return b.operand(v)
		}
		if i, err := strconv.Atoi(name[1:]); err == nil {
			return b.operand(args[i])
		}
		return b.operand(v) + "." + name[1:]
	}
	for line := range strings.Lines(row.LLVM) {
		b.line("%s", localName.ReplaceAllStringFunc(strings.TrimSpace(line), rename))
	}
}

// operandType returns the type in which an intrinsic gets an operand.
func operandType(operand ir.Operand) string {
	switch operand.Space {
	case ir.GlobalSpace:
		return pointerInto(globalSpace)
	case ir.SharedSpace:
		return pointerInto(sharedSpace)
	}
	return intrinsic.LLVMType(operand.Type)
}

// registerLetters holds, for each type, the constraint that asks for a PTX register of it.
var registerLetters = [...]string{
	ir.Bool: "b",
	ir.I16:  "h",
	ir.I32:  "r",
	ir.I64:  "l",
	ir.Ptr:  "l",
	ir.F32:  "f",
	ir.F64:  "d",
}

// inlineAssembly returns what stands in a call in the place of the function, such as
//
//	asm "min.f32 $0, $1, $2;", "=f,f,f"
//
// The second string has the constraints, which say what each of $0, $1, ... is.
func inlineAssembly(row *ir.Intrinsic, operands []ir.Operand) string {
	var constraints []string
	for _, t := range row.Results {
		constraints = append(constraints, "="+registerLetters[t])
	}
	updated := 0
	for _, operand := range operands {
		switch {
		case operand.Immediate:
			constraints = append(constraints, "n")
		case operand.ReadWrite: // a number asks for the register of that result
			constraints = append(constraints, strconv.Itoa(updated))
			// Without the &, another operand that starts with the same value would share the register, and change too.
			constraints[updated] = "=&" + registerLetters[operand.Type]
			updated++
		default:
			constraints = append(constraints, registerLetters[operand.Type])
		}
	}

	// libNVVM takes any other assembly for arithmetic, even if the call is marked as reading memory. It would then
	// reuse a load across a store, or make it ahead of the check that guards it.
	keyword := "asm"
	if row.Effect != ir.Pure {
		keyword = "asm sideeffect"
		constraints = append(constraints, "~{memory}")
	}
	return fmt.Sprintf("%s %s, %s", keyword, quote(row.PTX), quote(strings.Join(constraints, ",")))
}
