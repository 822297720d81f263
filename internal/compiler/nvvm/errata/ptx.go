package errata

import (
	"fmt"
	"slices"
	"strings"
)

// PTX rewrites the instructions that NVIDIA's assembler would turn into wrong code. Each remedy computes the same
// value as the original, so one too many costs only an instruction. It stays on its line, so that the assembler's
// messages name the right one.
func PTX(text string) string {
	lines := strings.Split(text, "\n")
	code := parse(lines)
	known := gatherFacts(code)
	// A remedy returns the code that takes an instruction's place, or "" if it does not apply.
	remedies := []func(instruction) string{known.widenNegation, known.fenceExtreme, known.fenceClamp, known.fenceInsert}
	for _, in := range code {
		for _, remedy := range remedies {
			if mended := remedy(in); mended != "" {
				lines[in.line] = "\t{ .reg .b32 %weft<2>; " + mended + " }"
			}
		}
	}
	return strings.Join(lines, "\n")
}

// temporary names one of the two registers that a remedy may use.
func temporary(i int) string { return fmt.Sprint("%weft", i) }

// spell writes an instruction.
func spell(op string, operands ...string) string {
	return op + " " + strings.Join(operands, ", ") + ";"
}

// fence copies a 32-bit value in a way that the assembler does not see through: it puts each byte in its own place.
func fence(to, from string) string { return spell("prmt.b32", to, from, "0", "0x3210") + " " }

// facts says what each operand may hold, anywhere in the text.
type facts struct {
	zero, one, negated map[string]bool
	complemented       map[string]bool // some of its bits have been flipped
	copied             map[string]bool // it is the source or the result of a move or a choice
}

func gatherFacts(code []instruction) *facts {
	flow := findCopies(code)
	f := &facts{
		zero:   flow.reach("0"),
		one:    flow.reach("0f3F800000", "1065353216"), // float32(1), and its bits as an integer
		copied: map[string]bool{},
	}
	var negations, complements []string
	for _, in := range code {
		if f.negates(in) {
			negations = append(negations, in.result())
		}
		if in.is("not", "xor") {
			complements = append(complements, in.result())
		}
		if in.is("mov", "selp") {
			for _, operand := range in.operands {
				f.copied[operand] = true
			}
		}
	}
	f.negated = flow.reach(negations...)
	f.complemented = flow.reach(complements...)
	return f
}

// negates reports whether the assembler may take the instruction for a negation: -x, 0 - x or x * -1.
func (f *facts) negates(in instruction) bool {
	switch in.name() {
	case "neg":
		return true
	case "sub":
		return f.zero[in.sources()[0]]
	case "mul":
		return slices.Contains(in.operands, "-1")
	}
	return false
}

// widenNegation negates a 16-bit integer in 32 bits, and then cuts the result down. The assembler widens it too,
// but forgets to cut, so that -x and |x| can be 32768.
func (f *facts) widenNegation(in instruction) string {
	changesSign := in.op == "abs.s16" || in.op == "neg.s16" || in.op == "sub.s16" && f.negates(in)
	if !changesSign || len(in.sources()) > 2 {
		return ""
	}
	var text string
	result := temporary(0)
	wide := []string{result}
	for i, source := range in.sources() {
		text += spell("cvt.s32.s16", temporary(i), source) + " "
		wide = append(wide, temporary(i))
	}
	text += spell(in.name()+".s32", wide...) + " "
	return text + fence(result, result) + spell("cvt.u16.u32", in.result(), result)
}

// fenceExtreme hides that an operand of an integer min or max is a negation. Where the assembler joins
// two of those into one instruction, as it does for sm_90 and sm_100, it can lose the sign.
func (f *facts) fenceExtreme(in instruction) string {
	if !in.is("min", "max") || !in.hasType("s32", "u32") || len(in.sources()) != 2 {
		return ""
	}
	var fences string
	operands := []string{in.result()}
	for i, source := range in.sources() {
		if f.negated[source] {
			fences += fence(temporary(i), source)
			source = temporary(i)
		}
		operands = append(operands, source)
	}
	if fences == "" {
		return ""
	}
	return fences + spell(in.op, operands...)
}

// fenceClamp hides that "x if x < 1, else 1" is a minimum. The assembler would join it and a maximum with zero into
// a saturation, which takes NaN to 0 and not to 1. The comparisons are those that [HideFloatComparisons] writes.
func (f *facts) fenceClamp(in instruction) string {
	testsBelow := strings.HasPrefix(in.op, "setp.geu.") || strings.HasPrefix(in.op, "setp.gtu.")
	if !testsBelow || !in.hasType("f32") || len(in.sources()) != 2 {
		return ""
	}
	x, limit := in.sources()[0], in.sources()[1]
	if !f.copied[x] || !f.one[limit] {
		return ""
	}
	return fence(temporary(0), x) + spell(in.op, in.result(), temporary(0), limit)
}

// fenceInsert hides that the bits which are put into a 64-bit word are a complement, as in ^x<<48 | y. If the word is
// then added to another, the assembler moves the complement across the shift, or loses it.
func (f *facts) fenceInsert(in instruction) string {
	if in.op != "bfi.b64" || !f.complemented[in.sources()[0]] {
		return ""
	}
	const wide = "%weftwide"
	low, high := temporary(0), temporary(1)
	halves := "{" + low + ", " + high + "}"
	return ".reg .b64 " + wide + "; " + spell("mov.b64", halves, in.sources()[0]) + " " + fence(low, low) + fence(high, high) +
		spell("mov.b64", wide, halves) + " " + spell(in.op, slices.Concat([]string{in.result(), wide}, in.sources()[1:])...)
}
